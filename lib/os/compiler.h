/* What compilers spell differently. */
#ifndef KN_OS_COMPILER_H
#define KN_OS_COMPILER_H

#if defined(__GNUC__)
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
