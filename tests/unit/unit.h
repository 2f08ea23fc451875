/* cmocka, after the headers that it needs.
 * Every unit test includes this in its place. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A test that has no use for cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))
