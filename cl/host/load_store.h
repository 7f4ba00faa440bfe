/* vload, vstore and their forms for halves. A name has its width. */
#pragma once

#include "host/half.h"

#define LOAD_FROM(space, name, result, T, stored, n, step, finish)                 \
    BUILTIN result name(size_t index, const space T *from)                         \
    {                                                                              \
        stored loaded = 0;                                                         \
        __builtin_memcpy(&loaded, from + index * step, LANE_COUNT(n) * sizeof(T)); \
        return finish(loaded);                                                     \
    }
#define STORE_TO(space, name, given, T, stored, n, step, value)                \
    BUILTIN void name(given x, size_t index, space T *to)                      \
    {                                                                          \
        stored kept = value;                                                   \
        __builtin_memcpy(to + index * step, &kept, LANE_COUNT(n) * sizeof(T)); \
    }

/* clang-format off */
#define STORES(...) EACH_SPACE(STORE_TO, __VA_ARGS__)
#define LOADS(...) EACH_SPACE(LOAD_FROM, __VA_ARGS__) LOAD_FROM(constant, __VA_ARGS__)

#define VECTOR_LOADS(T, I, U, n, name) LOADS(name, T##n, T, T##n, n, n, )
#define VECTOR_STORES(T, I, U, n, name) STORES(name, T##n, T, T##n, n, n, x)
#define VECTOR_ACCESS(n) \
    IF_USED(vload##n, NUMBERS)(VECTOR_LOADS, n, vload##n) IF_USED(vstore##n, NUMBERS)(VECTOR_STORES, n, vstore##n)

#define HALF_STORES(T, I, U, n, name, step, mode) STORES(name, T##n, half, ushort##n, n, step, to_half(x, mode))
#define HALF_STORES_IN_MODE(name, n, step, mode) IF_USED(name##mode, REALS)(HALF_STORES, n, name##mode, step, MODE##mode)
#define HALF_ACCESS(load, store, n, step) \
    IF_USED(load##n, LOADS)(load##n, float##n, half, ushort##n, n, step, from_half) \
    HALF_STORES_IN_MODE(store##n, n, step, ) HALF_STORES_IN_MODE(store##n, n, step, _rte) \
    HALF_STORES_IN_MODE(store##n, n, step, _rtz) HALF_STORES_IN_MODE(store##n, n, step, _rtp) \
    HALF_STORES_IN_MODE(store##n, n, step, _rtn)

#define ACCESS(n, aligned_step) \
    VECTOR_ACCESS(n) HALF_ACCESS(vload_half, vstore_half, n, n) HALF_ACCESS(vloada_half, vstorea_half, n, aligned_step)
/* clang-format on */
HALF_ACCESS(vload_half, vstore_half, , 1)
HALF_ACCESS(vloada_half, vstorea_half, , 1)
ACCESS(2, 2)
ACCESS(3, 4)
ACCESS(4, 4)
ACCESS(8, 8)
ACCESS(16, 16)
