/* The types that softmax computes on. `numbers` has WIDTH independent lanes, and `integers` has as many of the same
 * size. The host defines the element type. */
#pragma once

#include "common/element.h"

#ifdef VEC
#include "common/vector.h"

/* An element must get the same bits from a loop's body as from its tail, since slicing can move it between them. */
#pragma OPENCL FP_CONTRACT OFF

/* A vector is a cache line of numbers, whatever VEC is. Where that takes several registers, their instructions
 * alternate, which hides the long chain of dependent ones in an exponential. */
#ifdef TYPE_F64
#define WIDTH 8
#else
#define WIDTH 16
#endif

#else
#define WIDTH 4

/* Here an element's index in its row decides which code it meets, so the compiler may choose whether to fuse. Without
 * the instruction, fma is a long routine, and rusticl takes a minute to compile its copies. */
#undef multiply_add
#define multiply_add(a, b, c) ((a) * (b) + (c))
#endif

/* `numbers` and `integers` are macros because conversions are pasted from them. */
#define numbers PASTE(number, WIDTH)
#ifdef TYPE_F64
#define LANE_INTEGER long
#else
#define LANE_INTEGER int
#endif
#define integers PASTE(LANE_INTEGER, WIDTH)
typedef PASTE(element, WIDTH) elements;
typedef PASTE(number, 2) number2;
