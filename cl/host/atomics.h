/* The atomic functions. Local memory belongs to one thread, so plain accesses serve there; they stay volatile, which
 * keeps the compiler from running several work-items' at once. */
#pragma once

#include "host/define.h"

#define ATOMIC(T, name, in_global, updated, ...)     \
    BUILTIN T name(volatile global T *p __VA_ARGS__) \
    {                                                \
        return in_global;                            \
    }                                                \
    BUILTIN T name(volatile local T *p __VA_ARGS__)  \
    {                                                \
        T old = *p;                                  \
        *p = updated;                                \
        return old;                                  \
    }
#define FETCH(T, I, U, n, name, operation, updated) \
    ATOMIC(T, name, __atomic_##operation(p, x, __ATOMIC_SEQ_CST), updated, , T x)
#define COUNT(T, I, U, n, name, step) \
    ATOMIC(T, name, __atomic_fetch_add(p, step, __ATOMIC_SEQ_CST), (ulong)old + step, )
#define COMPARE(T, I, U, n, name, ...) \
    ATOMIC(T, name, __sync_val_compare_and_swap(p, expected, x), old == expected ? x : old, , T expected, T x)
#define EXCHANGE_BITS(T, I, U, n, name, ...) \
    ATOMIC(T, name, AS(T, __atomic_exchange_n((volatile global I *)p, AS(I, x), __ATOMIC_SEQ_CST)), x, , T x)

#define DEFINE_ATOMIC(name, ...)                         \
    DEFINE_FOR(SCALAR, atomic_##name, INTS, __VA_ARGS__) \
    DEFINE_FOR(SCALAR, atom_##name, INTS, __VA_ARGS__)   \
    DEFINE_FOR(SCALAR, atom_##name, LONGS, __VA_ARGS__)
DEFINE_ATOMIC(add, FETCH, fetch_add, (ulong)old + x)
DEFINE_ATOMIC(sub, FETCH, fetch_sub, (ulong)old - x)
DEFINE_ATOMIC(min, FETCH, fetch_min, MIN(old, x))
DEFINE_ATOMIC(max, FETCH, fetch_max, MAX(old, x))
DEFINE_ATOMIC(and, FETCH, fetch_and, (old & x))
DEFINE_ATOMIC(or, FETCH, fetch_or, old | x)
DEFINE_ATOMIC(xor, FETCH, fetch_xor, old ^ x)
DEFINE_ATOMIC(xchg, FETCH, exchange_n, x)
DEFINE_ATOMIC(inc, COUNT, 1)
DEFINE_ATOMIC(dec, COUNT, -1)
DEFINE_ATOMIC(cmpxchg, COMPARE, )
DEFINE_FOR(SCALAR, atomic_xchg, FLOAT, EXCHANGE_BITS, )
