/* The release that both programs report.
 * The Makefile reads it from here. */
#pragma once

#define TRACER_RELEASE "0.1.0"
