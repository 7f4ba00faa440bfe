/* The cpu family's vectors, which have VEC lanes, and their loads and stores. */
#pragma once

#include "common/base.h"
#include "common/fold.h"

typedef PASTE(float, VEC) floatv;
typedef PASTE(int, VEC) intv;
#define as_floatv PASTE(as_float, VEC)
#define as_intv PASTE(as_int, VEC)
#define to_floatv PASTE(convert_float, VEC)
#define to_intv PASTE(convert_int, VEC)

/* PoCL's vload and vstore are made of halves, which LLVM does not always put together again. */
#ifdef NATIVE_CPU
#define loadv(pointer)                                       \
    ({                                                       \
        __typeof__(PASTE(vload, VEC)(0, pointer)) loaded_;   \
        __builtin_memcpy(&loaded_, pointer, sizeof loaded_); \
        loaded_;                                             \
    })
#define storev(value, pointer)                                       \
    ({                                                               \
        __typeof__(PASTE(vload, VEC)(0, pointer)) stored_ = (value); \
        (void)__builtin_memcpy(pointer, &stored_, sizeof stored_);   \
    })
#else
#define loadv(pointer) PASTE(vload, VEC)(0, pointer)
#define storev(value, pointer) PASTE(vstore, VEC)(value, 0, pointer)
#endif

/* Names the vector at any element's address. PoCL's vload and vstore move narrow types a byte at a time. */
#define unaligned(space, type, pointer) (((space struct __attribute__((packed)) { type all; } *)(pointer))->all)

/* Combines a vector's lanes, pairwise. */
#define fold(op, v) PASTE(FOLD_, VEC)(op, v)

#define LANES_4 (int4)(0, 1, 2, 3)
#define LANES_8 (int8)(LANES_4, LANES_4 + 4)
#define LANES_16 (int16)(LANES_8, LANES_8 + 8)
#define LANES PASTE(LANES_, VEC)

/* A streaming store goes past the cache, which spares reading the line first. It needs an aligned address. */
#ifdef NATIVE_CPU
#define stream_as(type, value, pointer) __builtin_nontemporal_store(value, (global type *)(pointer))
#define prefetch_line(pointer) __builtin_prefetch((const char *)(size_t)(pointer))
#else
#define stream_as(type, value, pointer) (void)(*(global type *)(pointer) = (value))
#define prefetch_line(pointer)
#endif
#define stream(value, pointer) stream_as(floatv, value, pointer)

/* Wrapped memory may start anywhere, and then no element may ever be at an aligned address. */
#define can_stream(pointer, element_bytes) (((size_t)(pointer) & ((element_bytes)-1)) == 0)

/* Streaming stores are weakly ordered, so a kernel that made any must end with this fence. */
#ifdef NATIVE_X86
#define end_streaming() __builtin_ia32_sfence()
#else
#define end_streaming()
#endif

/* Loads the first `count` lanes from memory, and fills the rest with `padding`. */
INLINE floatv load_partial(const global float *from, long stride, long count, float padding)
{
    if (stride == 1 && count >= VEC)
        return loadv(from);
    float lanes[VEC];
    for (int i = 0; i < VEC; i++)
        lanes[i] = i < count ? from[i * stride] : padding;
    return loadv(lanes);
}

INLINE void store_partial(floatv value, global float *to, long stride, long count)
{
    if (stride == 1 && count >= VEC) {
        storev(value, to);
        return;
    }
    float lanes[VEC];
    storev(value, lanes);
    for (int i = 0; i < VEC && i < count; i++)
        to[i * stride] = lanes[i];
}
