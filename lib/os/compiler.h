/* What compilers spell differently. */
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

#if defined(_MSC_VER)
#define KN_THREAD_LOCAL __declspec(thread)
#else
#define KN_THREAD_LOCAL _Thread_local
#endif

#endif
