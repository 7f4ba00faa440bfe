/* Variables and the user's folders on Windows. */
#include "os/win32.h"

#include <stdlib.h>
#include <string.h>

enum {
    LOCAL_APPLICATION_DATA = 0x1c /* CSIDL_LOCAL_APPDATA */
};

/* Callers keep the result of kn_env, as they may with getenv, so each distinct value is converted once and never
 * freed. */
typedef struct kept_text {
    struct kept_text *next;
    char *text;
} kept_text;

static kn_mutex kept_lock = KN_MUTEX_INIT;
static kept_text *kept_texts;

static const char *keep(const wchar_t *wide)
{
    char *text = kn_narrow(wide);
    if (!text)
        return NULL;
    kn_lock(&kept_lock);
    kept_text *found = kept_texts;
    while (found && strcmp(found->text, text) != 0)
        found = found->next;
    if (!found && (found = malloc(sizeof *found)) != NULL) {
        *found = (kept_text){kept_texts, text};
        kept_texts = found;
        text = NULL;
    }
    kn_unlock(&kept_lock);
    free(text);
    return found ? found->text : NULL;
}

/* This reads the system's variables and not the C library's copy, since the application may have another C library. */
const char *kn_env(const char *name)
{
    wchar_t *wide_name = kn_widen(name);
    DWORD room = wide_name ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
    wchar_t *value = room > 1 ? malloc(room * sizeof *value) : NULL;
    DWORD length = value ? GetEnvironmentVariableW(wide_name, value, room) : 0;
    const char *text = length > 0 && length < room ? keep(value) : NULL;
    free(value);
    free(wide_name);
    return text;
}

void kn_env_visit(void (*visit)(void *user, const char *setting), void *user)
{
    wchar_t *block = GetEnvironmentStringsW();
    if (!block)
        return;
    for (const wchar_t *wide = block; *wide; wide += wcslen(wide) + 1) {
        char *setting = kn_narrow(wide);
        if (setting)
            visit(user, setting);
        free(setting);
    }
    FreeEnvironmentStringsW(block);
}

/* This serves a process with a bare environment. The shell's library is heavy, so it is loaded only then. */
static const char *ask_the_shell(void)
{
    typedef HRESULT(WINAPI * folder_fn)(HWND owner, int folder, HANDLE user, DWORD flags, wchar_t *path);
    void *shell = kn_library_open("shell32.dll");
    folder_fn find = shell ? (folder_fn)kn_library_function(shell, "SHGetFolderPathW") : NULL;
    wchar_t path[MAX_PATH];
    return find && find(NULL, LOCAL_APPLICATION_DATA, NULL, 0, path) == S_OK ? keep(path) : NULL;
}

/* Neither folder roams, since both describe this machine's drivers. */
bool kn_user_dir_find(kn_user_dir which, const char **base, const char **suffix)
{
    *base = kn_env("LOCALAPPDATA");
    if (!*base || !kn_path_is_absolute(*base))
        *base = ask_the_shell();
    *suffix = which == KN_USER_CACHE ? "\\kiln\\cache" : "\\kiln\\state";
    return *base != NULL;
}
