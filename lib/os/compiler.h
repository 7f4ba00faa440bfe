/* Macros for the features that compilers spell differently. */
#ifndef KN_OS_COMPILER_H
#define KN_OS_COMPILER_H

#if defined(__MINGW32__) && !defined(__clang__)
/* Plain "printf" would mean the system's, which has no %zu. The build asks for MinGW's own. */
#define KN_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#elif defined(__GNUC__)
#define KN_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define KN_PRINTF(format_at, first_at)
#endif

/* Tells whether this is an x86 that must emulate fma in code with vectors of this many floats. Every x86 with the
 * instruction has vectors of 8, so code with vectors of 4 was compiled for an older one. */
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
#define KN_EMULATES_FMA(vector_width) ((vector_width) == 4 || !__builtin_cpu_supports("fma"))
#else
#define KN_EMULATES_FMA(vector_width) false
#endif

#if defined(_MSC_VER)
#define KN_THREAD_LOCAL __declspec(thread)
#else
#define KN_THREAD_LOCAL _Thread_local
#endif

#endif
