/* A seeded script of a made-up program that uses every kind of event.
 * Every begin and point has an argument `n` of its own, by which tests find it again. */
#pragma once

enum {
    RANDOM_SCRIPT_THREADS = 4 /* the last is in a second process */
};

/* The same seed gives the same script, which the caller frees. Definitions come first. */
char *random_script(unsigned seed, unsigned events);
