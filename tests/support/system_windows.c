#include "os/win32.h"

#include "support/check.h"

#include <aclapi.h>
#include <sddl.h>
#include <wchar.h>

void change_dir(const char *path)
{
    wchar_t *wide = kn_wide_path(path);
    require(wide && SetCurrentDirectoryW(wide), "cannot enter %s", path);
    free(wide);
}

char *current_dir(void)
{
    wchar_t wide[KN_PATH_BYTES];
    require(GetCurrentDirectoryW(KN_PATH_BYTES, wide), "there is no current folder");
    return kn_narrow(wide);
}

void backdate(const char *path, int64_t seconds)
{
    const ULARGE_INTEGER ticks = {.QuadPart = (uint64_t)(seconds + INT64_C(11644473600)) * 10000000};
    wchar_t *wide = kn_wide_path(path);
    HANDLE file = CreateFileW(wide, FILE_WRITE_ATTRIBUTES, 0, NULL, OPEN_EXISTING, 0, NULL);
    assert_true(SetFileTime(file, NULL, NULL, &(FILETIME){ticks.LowPart, ticks.HighPart}));
    CloseHandle(file);
    free(wide);
}

/* No entry is for everyone, for all users or for all who have logged in. */
bool is_private(const char *dir)
{
    wchar_t *wide = kn_wide_path(dir);
    PSECURITY_DESCRIPTOR rights = NULL;
    char *text = NULL;
    assert_int_equal(
        GetNamedSecurityInfoW(wide, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, NULL, NULL, &rights), 0);
    require(ConvertSecurityDescriptorToStringSecurityDescriptorA(rights, SDDL_REVISION_1, DACL_SECURITY_INFORMATION,
                                                                 &text, NULL),
            "cannot print the rights of %s", dir);
    bool alone = strstr(text, "(A;") && !strstr(text, ";WD)") && !strstr(text, ";BU)") && !strstr(text, ";AU)");
    LocalFree(text);
    LocalFree(rights);
    free(wide);
    return alone;
}

void let_everyone_write(const char *dir)
{
    wchar_t *wide = kn_wide_path(dir);
    PSECURITY_DESCRIPTOR rights = NULL;
    assert_true(
        ConvertStringSecurityDescriptorToSecurityDescriptorA("D:(A;OICI;FA;;;WD)", SDDL_REVISION_1, &rights, NULL));
    assert_true(SetFileSecurityW(wide, DACL_SECURITY_INFORMATION, rights));
    LocalFree(rights);
    free(wide);
}

void *share_with_children(const char *variable, size_t bytes)
{
    (void)variable;
    return test_alloc(bytes, 1);
}

void *library_variable(void *library, const char *name)
{
    FARPROC found = GetProcAddress(library, name);
    void *variable = NULL;
    memcpy(&variable, &found, sizeof variable);
    return variable;
}

void unload_library(void *library)
{
    assert_true(FreeLibrary(library));
}

/* No helper outlives its context here. */
void close_and_wait_for_helpers(kiln_context **context)
{
    kiln_close(context);
}
