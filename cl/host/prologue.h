/* kiln-embed puts this before an application's source. It leaves no macro defined. */
#pragma once

/* Clang 14 declares the functions of half storage only with cl_khr_fp16, though they need no extension. */
#if __clang_major__ == 14
#define KILN_OVERLOAD __attribute__((overloadable))
#define KILN_LOAD(name, width, space) float##width KILN_OVERLOAD name##width(size_t, const space half *);
#define KILN_STORE_TO(name, width, space)                        \
    void KILN_OVERLOAD name(float##width, size_t, space half *); \
    void KILN_OVERLOAD name(double##width, size_t, space half *);
#define KILN_STORE(name, width) \
    KILN_STORE_TO(name, width, global) KILN_STORE_TO(name, width, local) KILN_STORE_TO(name, width, private)
#define KILN_HALVES(load, store, width)   \
    KILN_LOAD(load, width, global)        \
    KILN_LOAD(load, width, constant)      \
    KILN_LOAD(load, width, local)         \
    KILN_LOAD(load, width, private)       \
    KILN_STORE(store##width, width)       \
    KILN_STORE(store##width##_rte, width) \
    KILN_STORE(store##width##_rtz, width) KILN_STORE(store##width##_rtp, width) KILN_STORE(store##width##_rtn, width)
#define KILN_VECTORS(width) KILN_HALVES(vload_half, vstore_half, width) KILN_HALVES(vloada_half, vstorea_half, width)

KILN_HALVES(vload_half, vstore_half, )
KILN_VECTORS(2)
KILN_VECTORS(3)
KILN_VECTORS(4)
KILN_VECTORS(8)
KILN_VECTORS(16)

#undef KILN_OVERLOAD
#undef KILN_LOAD
#undef KILN_STORE_TO
#undef KILN_STORE
#undef KILN_HALVES
#undef KILN_VECTORS
#endif
