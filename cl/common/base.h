/* What every built-in program starts from. The host defines VEC for the cpu family, or GROUP for the gpu family. */

/* A program is also built as SPIR-V, with no device's macros, so only the host's defines may decide a result. These
 * pick between spellings that give the same bits, and only the compiler knows which of those it accepts. */
#define KILN_ALLOW_SPIRV
#ifdef __clang__
#define CLANG
#endif
#if defined(__x86_64__) || defined(__aarch64__)
#define NATIVE_CPU
#endif
#ifdef __x86_64__
#define NATIVE_X86
#endif

/* The headers that the host shares use its names for types. */
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong

/* Oclgrind cannot run what LLVM leaves behind when it inlines a function that returns a struct. */
#ifdef NO_INLINING
#define INLINE static
#else
#define INLINE static inline __attribute__((always_inline))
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

/* For a short or scalar loop. A GPU needs it unrolled, to keep its arrays in registers. On a CPU, unrolling or
 * vectorising it would only take the compiler seconds. */
#ifndef VEC
#define SHORT_LOOP _Pragma("unroll")
#elif defined(CLANG)
#define SHORT_LOOP _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#else
#define SHORT_LOOP
#endif

#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

/* a * b + c, rounded the same way wherever it stands in a program. The host defines SLOW_FMA for a CPU that would
 * emulate fma. */
#ifdef SLOW_FMA
#define multiply_add(a, b, c) ((a) * (b) + (c))
#else
#define multiply_add(a, b, c) fma(a, b, c)
#endif

/* Where the nth byte in memory lies in a uint, counted from the least significant. Compilers fold the test. */
#define BYTE_PLACE(nth) (as_uchar4(1u).x ? (nth) : 3 - (nth))

/* An integer that orders as the float does, with -0 equal to 0, whether or not the device flushes denormals. */
#define ORDER_KEY(bits) ((bits) < 0 ? -((bits)&INT_MAX) : (bits))
#define INFINITY_BITS 0x7f800000
