/* Within lib/os, on Windows: the system's header, and what the files share. */
#ifndef KN_OS_WIN32_H
#define KN_OS_WIN32_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "os/child.h"
#include "os/system.h"

/* The errno value for the thread's last error. Never 0. */
int kn_last_errno(void);

/* These give memory that the caller frees, or NULL with the last error set. */
void *kn_win32_allocate(size_t size);
wchar_t *kn_widen(const char *text);
char *kn_narrow(const wchar_t *text);

/* A full path, in the form that may pass MAX_PATH if it needs to. */
wchar_t *kn_wide_path(const char *path);

/* False if it does not fit. */
bool kn_narrow_into(char *text, size_t capacity, const wchar_t *wide);

/* Frees the memory and keeps the last error, which free need not. */
void kn_win32_free(void *memory);

/* Since 1970. */
int64_t kn_nanoseconds_of(FILETIME time);

/* CreateFileW. The file is -1 after a failure. */
int kn_win32_open(int *file, const char *path, DWORD access, DWORD sharing, DWORD disposition, DWORD flags);

/* Whether an ordinary user other than this one can change the file or folder. */
bool kn_is_shared(const char *path);

typedef struct kn_process {
    const char *path;
    const char *const *arguments; /* from the program's name to a NULL */
    bool is_helper;               /* it has the channel as its input; any other has it as its output and its messages */
    double seconds;
} kn_process;

int kn_process_run(const kn_process *process, const kn_child_io *io, kn_child_report *report, int *exit_status);

#endif
