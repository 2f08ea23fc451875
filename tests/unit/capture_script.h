/* Writes the capture that a script describes, so that tests need no recording.
 * tests/programs/make_capture.c describes the script. */
#pragma once

#include <stdio.h>

#include "capture/writer.h"

/* A mistake in the script ends the program. */
void capture_script_run(FILE *input, FILE *capture);

/* Writes the file header, and sets up `writer` to append to `capture`. */
void capture_script_start(struct capture_writer *writer, FILE *capture);
