/* An instant for each type of argument, at its extremes. It is C and C++ both. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include <tracer.h>

#include "stage.h"

#ifdef __cplusplus
#include <atomic>
#define ATOMIC(type) std::atomic<type>
#define ATOMIC_VALUE(value) \
    {                       \
        value               \
    }
#else
#define ATOMIC(type) _Atomic(type)
#define ATOMIC_VALUE(value) = value
#endif

#define SHOW(name, value) TRACER_INSTANT(types, name, TRACER_ARG("v", value))
#define SHOW_RANGE(type, least, most) \
    TRACER_INSTANT(types, #type, TRACER_ARG("min", (type)(least)), TRACER_ARG("max", (type)(most)))

enum colour {
    INFRARED = -3,
    BLUE = 7
};

struct __attribute__((packed)) fields {
    bool flag : 1;
    int s1 : 1;
    unsigned u1 : 1;
    int s31 : 31;
    unsigned u32 : 32;
    long long s33 : 33;
    unsigned long long u33 : 33;
    unsigned long long u63 : 63;
    long long s64 : 64;
    unsigned long long u64 : 64;
    unsigned long long unaligned;
};

struct label {
    char text[16];
};

static struct label make_label(void)
{
    struct label label = {"temporary"};

    return label;
}

static void numbers(void)
{
    SHOW_RANGE(bool, 0, 1);
    SHOW_RANGE(char, 0, 'A');
    SHOW_RANGE(signed char, SCHAR_MIN, SCHAR_MAX);
    SHOW_RANGE(unsigned char, 0, UCHAR_MAX);
    SHOW_RANGE(short, SHRT_MIN, SHRT_MAX);
    SHOW_RANGE(unsigned short, 0, USHRT_MAX);
    SHOW_RANGE(int, INT_MIN, INT_MAX);
    SHOW_RANGE(unsigned, 0, UINT_MAX);
    SHOW_RANGE(long, LONG_MIN, LONG_MAX);
    SHOW_RANGE(unsigned long, 0, ULONG_MAX);
    SHOW_RANGE(long long, LLONG_MIN, LLONG_MAX);
    SHOW_RANGE(unsigned long long, 0, ULLONG_MAX);
    SHOW_RANGE(float, -FLT_MAX, 0.5);
    SHOW_RANGE(double, -DBL_MAX, 5e-324);
    SHOW_RANGE(long double, -0.25, 1e300);
#ifdef __x86_64__
    SHOW_RANGE(__float128, -0.25, 1.5);
#endif
    SHOW_RANGE(enum colour, INFRARED, BLUE);
    SHOW("nan", NAN);
    SHOW("infinity", INFINITY);
    SHOW("-infinity", -INFINITY);
}

static void awkward_operands(void)
{
    const struct fields all = {true, -1,        1,         -(1 << 30), UINT_MAX,  -(1LL << 32),
                               ~0U,  LLONG_MAX, LLONG_MIN, ULLONG_MAX, ULLONG_MAX};
    static ATOMIC(unsigned long) count ATOMIC_VALUE(ULONG_MAX);
    static ATOMIC(bool) flag ATOMIC_VALUE(true);
    static ATOMIC(double) ratio ATOMIC_VALUE(0.5);
    static ATOMIC(int *) pointer ATOMIC_VALUE((int *)16);
    const volatile short shaky = -2;

    TRACER_INSTANT(types, "narrow fields", TRACER_ARG("flag", all.flag), TRACER_ARG("s1", all.s1),
                   TRACER_ARG("u1", all.u1), TRACER_ARG("s31", all.s31),
                   TRACER_ARG("u32", all.u32));
    TRACER_INSTANT(types, "wide fields", TRACER_ARG("s33", all.s33), TRACER_ARG("u33", all.u33),
                   TRACER_ARG("u63", all.u63), TRACER_ARG("s64", all.s64),
                   TRACER_ARG("u64", all.u64));
    TRACER_INSTANT(types, "atomic", TRACER_ARG("count", count), TRACER_ARG("flag", flag),
                   TRACER_ARG("ratio", ratio), TRACER_ARG("pointer", pointer));
    SHOW("unaligned", all.unaligned);
    SHOW("volatile", shaky);
}

static void pointers(void)
{
    int row[2] = {1, 2};

    SHOW("pointer", (const volatile void *)UINTPTR_MAX);
    SHOW("null pointer", (int *)NULL);
    SHOW("function pointer", (void (*)(void))32);
    SHOW("bytes", (unsigned char *)48);
    TRACER_INSTANT(decay, "array", TRACER_ARG("is", row), TRACER_ARG("address", &row[0]));
    TRACER_INSTANT(decay, "function", TRACER_ARG("is", numbers), TRACER_ARG("address", &numbers));
}

static void strings(void)
{
    char array[8] = "array";
    const char *missing = NULL;

    SHOW("literal", "caf\xc3\xa9");
    SHOW("empty", "");
    SHOW("null string", missing);
    SHOW("char array", array);
    SHOW("temporary", make_label().text);
    SHOW("any bytes", "\"\\\n\t\x01\x7f\xff.");
    TRACER_INSTANT(types, "eight", TRACER_ARG("a", 1), TRACER_ARG("b", "2"), TRACER_ARG("c", 3.5),
                   TRACER_ARG("d", 4U), TRACER_ARG("e", "eight by"), TRACER_ARG("f", (bool)0),
                   TRACER_ARG("g", -7), TRACER_ARG("h", "nine byte"));
}

/* The text ends where its mapping does, in pages that this process has not touched. */
static void untouched_string(void)
{
    const char text[] = "from a file";
    size_t page = (size_t)getpagesize();
    int file = memfd_create("text", 0);
    char *pages = (char *)mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE, file, 0);

    if (pwrite(file, text, sizeof(text), (off_t)(page - sizeof(text))) > 0)
        SHOW("untouched", pages + page - sizeof(text));
}

static void long_strings(void)
{
    static char text[2000];

    memset(text, 'x', 1024);
    TRACER_INSTANT(lengths, "fits", TRACER_ARG("v", text));
    text[1024] = 'x';
    TRACER_INSTANT(lengths, "too long", TRACER_ARG("v", text));
    memcpy(text + 1022, "\xe2\x82\xac", 4); /* a euro sign, across the limit */
    TRACER_INSTANT(lengths, "cut in a character", TRACER_ARG("v", text));
    TRACER_INSTANT(fullest, "", TRACER_ARG("a", text), TRACER_ARG("b", text), TRACER_ARG("c", text),
                   TRACER_ARG("d", text), TRACER_ARG("e", text), TRACER_ARG("f", text),
                   TRACER_ARG("g", text), TRACER_ARG("h", text), TRACER_NAME(text),
                   TRACER_DEVICE(text, text));
}

static void counters(void)
{
    TRACER_COUNTER(counters, "signed", LLONG_MIN);
    TRACER_COUNTER(counters, "unsigned", UINT_MAX);
    TRACER_COUNTER(counters, "floating", 0.25F, TRACER_LEVEL(2));
    TRACER_COUNTER(counters, "replaced", BLUE, TRACER_NAME("named late"));
}

int main(void)
{
    say_and_wait("ready");
    numbers();
    awkward_operands();
    pointers();
    strings();
    untouched_string();
    long_strings();
    counters();
    return 0;
}
