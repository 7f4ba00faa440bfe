/* The definitions that every built-in program starts from.
 *
 * The host defines VEC, the lanes of a vector, for the cpu family, or GROUP, the local size, for the gpu family. In
 * these files a lane is a component of a vector, a quad is a vector of four, and an item is a work-item.
 *
 * A file that another includes is a fragment. It has an include guard and includes what it uses, so it compiles alone
 * with only the host's defines. A layout header, which the host also includes, takes only its integer types from this
 * file. A template, which needs definitions from its includer, lists them in its opening comment: after a line that
 * ends in "Expects:" come an empty line and an example of each, as indented OpenCL C (see common/transpose.h). It may
 * name another template in place of a list (see elementwise/kernels_cpu.cl). tests/cli/test_fragments.py compiles each
 * fragment after that list alone. Kernels stand in .cl files.
 *
 * A program includes the fragments that several others share, lowest first. That only keeps its embedded text short:
 * Kiln's expansion of includes repeats a file that it has met only inside other files' guards. */
#pragma once

/* A program is also built as SPIR-V, with no device's macros, so only the host's defines may decide a result. The
 * macros below pick between spellings that give the same bits, and only the compiler knows which of those it accepts.
 * Each program therefore defines KILN_ALLOW_SPIRV, which counts only outside every include guard. */
#ifdef __clang__
#define CLANG
#endif
#if defined(__x86_64__) || defined(__aarch64__)
#define NATIVE_CPU
#endif
#ifdef __x86_64__
#define NATIVE_X86
#endif

/* The layout headers use the host's names for integers. These are macros, not typedefs, so that they cannot clash with
 * a declaration in a driver's own headers. */
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong

/* Oclgrind cannot run what LLVM leaves behind when it inlines a function that returns a struct. Mesa runs LLVM without
 * its optimiser and then inlines everything itself; whatever LLVM has inlined before that ends up in scratch memory.
 * The host defines INLINE_EARLY for a version of Mesa that gets its own inlining wrong. */
#ifdef NO_INLINING
#define INLINE static
#elif defined(VEC) || defined(__OPTIMIZE__) || defined(INLINE_EARLY)
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

/* A cpu-family group is one work-item, so a kernel written for any GROUP serves both families. */
#ifdef VEC
#define GROUP 1
#define group_barrier(memory)
#else
#define group_barrier(memory) barrier(memory)
#endif

/* SHORT_LOOP stands before a short or scalar loop. A GPU needs the loop unrolled, to keep its arrays in registers. On a
 * CPU, unrolling or vectorising it would only cost the compiler seconds. */
#ifndef VEC
#define SHORT_LOOP _Pragma("unroll")
#elif defined(CLANG)
#define SHORT_LOOP _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#else
#define SHORT_LOOP
#endif

#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

/* Computes a * b + c, rounded the same way wherever it stands in a program. The host defines SLOW_FMA for a CPU that
 * would emulate fma. */
#ifdef SLOW_FMA
#define multiply_add(a, b, c) ((a) * (b) + (c))
#else
#define multiply_add(a, b, c) fma(a, b, c)
#endif

/* Gives the position in a uint, from the least significant byte, of its nth byte in memory. Compilers fold the test. */
#define BYTE_POSITION(nth) (as_uchar4(1u).x ? (nth) : 3 - (nth))

/* Turns a float's bits into an integer that orders as the float does, with -0 equal to 0, whether or not the device
 * flushes denormals. */
#define ORDER_KEY(bits) ((bits) < 0 ? -((bits)&INT_MAX) : (bits))
#define INFINITY_BITS 0x7f800000
