/* A seeded script of a made-up program that uses every kind of event.
 * Every begin and point has an argument `n` of its own, by which tests find it again. */
#pragma once

#include <stdio.h>

/* The same seed gives the same script. All threads are defined before the first event. */
void random_script_print(FILE *script, unsigned seed, unsigned events);
