/* Scatters the bits of a number, so that near inputs give unrelated outputs. */
#ifndef TRACER_MIX_H
#define TRACER_MIX_H

#include "abi.h"
#include "language.h"

/* One to one. The constants are SplitMix64's. */
TRACER_INLINE_ tracer_u64 tracer_mix_(tracer_u64 bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

#endif
