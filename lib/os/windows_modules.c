/* Loading and listing libraries on Windows, and restoring the filter of unhandled exceptions if a driver's library
 * replaces it. That filter is the application's crash reporter. A driver that mends faults, as Intel's does, uses a
 * vectored handler, which runs before the filter and is left alone. */
#include "os/compiler.h"
#include "os/win32.h"

#include <psapi.h>
#include <stdlib.h>
#include <wchar.h>

enum {
    MAX_MODULES = 1024,
    CAUSE_LETTERS = 200
};

static KN_THREAD_LOCAL char library_error[512];

static void note_error(const char *name, DWORD error)
{
    wchar_t wide[CAUSE_LETTERS];
    char cause[3 * CAUSE_LETTERS];
    DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    DWORD length = FormatMessageW(flags, NULL, error, 0, wide, CAUSE_LETTERS, NULL);
    while (length > 0 && wcschr(L" .\r\n", wide[length - 1]))
        wide[--length] = L'\0';
    if (length == 0 || !kn_narrow_into(cause, sizeof cause, wide))
        snprintf(cause, sizeof cause, "error %lu", error);
    snprintf(library_error, sizeof library_error, "%.200s: %.300s", name, cause);
}

/* The default folders are the program's and the system's: neither the current one nor those of PATH. */
void *kn_library_open(const char *name)
{
    bool is_bare = kn_path_name(name) == name;
    DWORD folders = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | (is_bare ? 0 : LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
    wchar_t *wide = is_bare ? kn_widen(name) : kn_wide_path(name);
    /* A damaged library would bring up a dialog. */
    DWORD mode = GetThreadErrorMode();
    HMODULE library = NULL;
    if (wide) {
        SetThreadErrorMode(mode | SEM_FAILCRITICALERRORS, NULL);
        library = LoadLibraryExW(wide, NULL, folders);
    }
    if (!library)
        note_error(name, GetLastError());
    SetThreadErrorMode(mode, NULL);
    free(wide);
    return library;
}

const char *kn_library_error(void)
{
    return library_error;
}

kn_function kn_library_function(void *library, const char *name)
{
    return (kn_function)GetProcAddress(library, name);
}

static HMODULE module_at(const void *address)
{
    HMODULE module = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, address,
                       &module);
    return module;
}

void kn_library_pin(const void *address)
{
    static const char anchor = 0;
    HMODULE module = NULL;
    if (module_at(address) != module_at(&anchor))
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, address, &module);
}

static bool path_of(char path[KN_PATH_BYTES], HMODULE module)
{
    wchar_t wide[KN_PATH_BYTES];
    DWORD length = GetModuleFileNameW(module, wide, KN_PATH_BYTES);
    return length > 0 && length < KN_PATH_BYTES && kn_narrow_into(path, KN_PATH_BYTES, wide);
}

bool kn_library_path(char path[KN_PATH_BYTES])
{
    static const char anchor = 0;
    return path_of(path, module_at(&anchor));
}

bool kn_program_path(char path[KN_PATH_BYTES])
{
    return path_of(path, NULL);
}

static size_t list_modules(HMODULE modules[MAX_MODULES])
{
    DWORD size = 0;
    if (!EnumProcessModules(GetCurrentProcess(), modules, MAX_MODULES * sizeof(HMODULE), &size))
        return 0;
    return size / sizeof(HMODULE) < MAX_MODULES ? size / sizeof(HMODULE) : MAX_MODULES;
}

size_t kn_module_count(void)
{
    HMODULE modules[MAX_MODULES];
    return list_modules(modules);
}

bool kn_module_find(uintptr_t address, size_t *index, bool *is_llvm)
{
    HMODULE wanted = address ? module_at((const void *)address) : NULL; /* NOLINT(performance-no-int-to-ptr) */
    HMODULE modules[MAX_MODULES];
    size_t count = list_modules(modules);
    *is_llvm = false; /* On Windows each driver has its own copy of LLVM. */
    for (*index = 0; *index < count; ++*index)
        if (modules[*index] == wanted)
            return true;
    return false;
}

static kn_mutex filter_lock = KN_MUTEX_INIT;
static LPTOP_LEVEL_EXCEPTION_FILTER kept_filter;
static unsigned keepers;

/* The only way to read the filter is to replace it. */

void kn_signals_keep(void)
{
    kn_lock(&filter_lock);
    if (keepers++ == 0) {
        kn_note_modules(false);
        kept_filter = SetUnhandledExceptionFilter(NULL);
        SetUnhandledExceptionFilter(kept_filter);
    }
    kn_unlock(&filter_lock);
}

void kn_signals_restore(void)
{
    kn_lock(&filter_lock);
    kn_note_modules(true);
    LPTOP_LEVEL_EXCEPTION_FILTER current = SetUnhandledExceptionFilter(kept_filter);
    /* Another thread of the application may set a filter meanwhile, and that one must stay. */
    if (current != kept_filter && !kn_is_drivers_code((uintptr_t)current)) {
        kept_filter = current;
        SetUnhandledExceptionFilter(current);
    }
    keepers--;
    kn_unlock(&filter_lock);
}
