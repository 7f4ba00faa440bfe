/* The calls of tool.h on Windows. */
#include "os/tool.h"
#include "os/win32.h"

#include <errno.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEMPORARY_NAME_TRIES = 1000
};

/* Only an .exe will do: the system would hand a batch file, and the arguments, to a shell. */
static bool is_program(char path[KN_PATH_BYTES], const char *dir, const char *name)
{
    size_t length = strlen(name);
    const char *suffix = length > 4 && _stricmp(name + length - 4, ".exe") == 0 ? "" : ".exe";
    uint64_t size = 0;
    return snprintf(path, KN_PATH_BYTES, "%s%s%s%s", dir, *dir ? "\\" : "", name, suffix) < KN_PATH_BYTES &&
           kn_file_size(path, &size) == 0;
}

/* The system's own search would try the current folder first. */
static bool find_program(char path[KN_PATH_BYTES], const char *name)
{
    if (kn_path_name(name) != name)
        return is_program(path, "", name);
    char dir[KN_PATH_BYTES];
    for (const char *dirs = kn_env("PATH"); kn_path_list_next(dir, &dirs);) {
        char *unquoted = dir + (*dir == '"');
        unquoted[strcspn(unquoted, "\"")] = '\0';
        if (*unquoted && is_program(path, unquoted, name))
            return true;
    }
    return false;
}

int kn_tool_run(const char *const *arguments, const kn_child_io *io, kn_child_end *end, int *exit_status)
{
    char path[KN_PATH_BYTES];
    if (!find_program(path, arguments[0]))
        return ENOENT;
    kn_child_io listening = *io;
    listening.request = (kn_span){NULL, 0};
    kn_child_report report;
    int error = kn_process_run(&(kn_process){path, arguments, false, DBL_MAX}, &listening, &report, exit_status);
    *end = report.end;
    return error;
}

int kn_dir_create_temporary(char *path, size_t capacity)
{
    wchar_t wide[MAX_PATH + 1];
    char dir[3 * (MAX_PATH + 1)];
    DWORD letters = GetTempPathW(MAX_PATH + 1, wide);
    if (letters == 0 || letters > MAX_PATH || !kn_narrow_into(dir, sizeof dir, wide))
        return ENOENT;
    int error = EEXIST;
    for (int attempt = 0; attempt < TEMPORARY_NAME_TRIES && error == EEXIST; attempt++) {
        int length = snprintf(path, capacity, "%skiln-%ld-%d", dir, kn_process_id(), attempt);
        error = length < 0 || (size_t)length >= capacity ? ENAMETOOLONG : kn_raw_make_dir(path, true);
    }
    return error;
}

int kn_dir_remove(const char *path)
{
    wchar_t *wide = kn_wide_path(path);
    int error = wide && RemoveDirectoryW(wide) ? 0 : kn_last_errno();
    free(wide);
    return error;
}

/* This sets the system's variables as well as the C library's copy. */
void kn_env_set(const char *name, const char *value)
{
    wchar_t *wide[] = {kn_widen(name), kn_widen(value)};
    if (wide[0] && wide[1])
        _wputenv_s(wide[0], wide[1]);
    free(wide[0]);
    free(wide[1]);
}

void kn_survive_file_limit(void)
{
}

void kn_stdin_silence(void)
{
}

/* Windows does not say where a text is broken, so this converts one character at a time. */
/* NOLINTNEXTLINE(readability-non-const-parameter) */
int kn_convert_to_utf8(char **to, char *from, size_t size, kn_encoding encoding)
{
    bool is_big = encoding == KN_UTF16_BE;
    for (size_t at = 0; at < size;) {
        wchar_t units[2] = {0};
        int count = 0;
        if (encoding == KN_WINDOWS_1252)
            count = MultiByteToWideChar(1252, 0, from + at++, 1, units, 1);
        else
            for (; size - at >= 2 && count <= (int)IS_HIGH_SURROGATE(units[0]); at += 2)
                units[count++] = MAKEWORD(from[at + is_big], from[at + !is_big]);
        int written = count ? WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, units, count, *to, 4, NULL, NULL) : 0;
        if (written == 0)
            return EILSEQ;
        *to += written;
    }
    return 0;
}
