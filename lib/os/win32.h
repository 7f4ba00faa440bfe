/* The system's header, and the helpers that the Windows files of lib/os share. */
#ifndef KN_OS_WIN32_H
#define KN_OS_WIN32_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "os/system.h"

/* Returns the errno value for the thread's last error, which is never 0. */
int kn_last_errno(void);

/* These return memory that the caller frees, or NULL with the last error set. */
void *kn_win32_allocate(size_t size);
wchar_t *kn_widen(const char *text);
char *kn_narrow(const wchar_t *text);

/* Returns a full path, in the long form if it would pass MAX_PATH. */
wchar_t *kn_wide_path(const char *path);

/* Returns false if the text does not fit. */
bool kn_narrow_into(char *text, size_t capacity, const wchar_t *wide);

/* Frees the memory and keeps the last error, which free need not. */
void kn_win32_free(void *memory);

/* Converts a file time to nanoseconds since 1970. */
int64_t kn_nanoseconds_of(FILETIME time);

/* Tells whether an ordinary user other than this one can change the file or folder. */
bool kn_is_shared(const char *path);

typedef struct kn_process {
    const char *path;
    const char *const *arguments; /* The list starts with the program's name, and ends with NULL. */
    bool is_helper; /* The helper has the channel as its input. Any other program has it as its output and error. */
    double seconds;
} kn_process;

int kn_process_run(const kn_process *process, const kn_child_io *io, kn_child_report *report, int *exit_status);

#endif
