/* What only Windows has: drivers in the registry, drives, a search for DLLs, and the filter of exceptions. */
#include "os/win32.h"

#include "support/check.h"

#include "base/file.h"
#include "base/hash.h"

#include <errno.h>

/* It stands in for HKEY_LOCAL_MACHINE in this process, so the machine's own settings stay as they are. */
#define MOCK_MACHINE L"Software\\KilnTestMachine"
#define DISPLAY L"SYSTEM\\CurrentControlSet\\Control\\Class\\{4d36e968-e325-11ce-bfc1-08002be10318}\\"
#define COMPONENT L"SYSTEM\\CurrentControlSet\\Control\\Class\\{5c4c3332-344d-483c-8739-259e934c9cc8}\\"
#define VENDORS L"SOFTWARE\\Khronos\\OpenCL\\Vendors"

static HKEY machine;

static int mock_the_registry(void **state)
{
    RegDeleteTreeW(HKEY_CURRENT_USER, MOCK_MACHINE);
    return RegCreateKeyW(HKEY_CURRENT_USER, MOCK_MACHINE, &machine) ||
           RegOverridePredefKey(HKEY_LOCAL_MACHINE, machine) || enter_scratch_dir(state);
}

static int restore_the_registry(void **state)
{
    return RegOverridePredefKey(HKEY_LOCAL_MACHINE, NULL) || RegCloseKey(machine) ||
           RegDeleteTreeW(HKEY_CURRENT_USER, MOCK_MACHINE) || leave_scratch_dir(state);
}

#define SET_TEXT(key, name, type, text) \
    assert_int_equal(RegSetKeyValueW(machine, key, name, type, text, sizeof(text)), 0)
#define SET_NUMBER(key, name, number) \
    assert_int_equal(RegSetKeyValueW(machine, key, name, REG_DWORD, &(DWORD){number}, sizeof(DWORD)), 0)

typedef struct findings {
    char libraries[512];
    kn_hash stamp;
} findings;

static void note_library(void *user, const char *name)
{
    findings *found = user;
    size_t length = strlen(found->libraries);
    snprintf(found->libraries + length, sizeof found->libraries - length, "%s|", name);
}

static void note_stamp(void *user, kn_span bytes)
{
    kn_hash_add(&((findings *)user)->stamp, bytes.bytes, bytes.size);
}

static findings find_drivers(void)
{
    findings found = {0};
    kn_drivers_visit(&(kn_driver_visitor){note_library, note_stamp, note_stamp, &found, NULL});
    return found;
}

static void drivers_come_from_the_variable_the_devices_and_vendors_once_each(void **state)
{
    (void)state;
    assert_string_equal(find_drivers().libraries, "");
    SET_TEXT(DISPLAY L"0000", L"OpenCLDriverName", REG_SZ, L"C:\\caf\u00e9\\card.dll");
    SET_TEXT(DISPLAY L"0000", L"OpenCLDriverNameWow", REG_SZ, L"C:\\card32.dll");
    SET_TEXT(DISPLAY L"0001", L"OpenCLDriverName", REG_SZ, L"C:\\CAF\u00c9\\CARD.DLL");
    SET_TEXT(DISPLAY L"0002", L"DriverVersion", REG_SZ, L"1");
    SET_NUMBER(DISPLAY L"0003", L"OpenCLDriverName", 0);
    SET_TEXT(COMPONENT L"0000", L"OpenCLDriverName", REG_MULTI_SZ, L"C:\\component.dll\0second.dll\0");
    SET_TEXT(VENDORS, L"a text.dll", REG_SZ, L"longer than a number");
    SET_NUMBER(VENDORS, L"C:\\component.dll", 0);
    SET_NUMBER(VENDORS, L"disabled.dll", 1);
    SET_NUMBER(VENDORS, L"vendor.dll", 0);
    kn_env_set("OCL_ICD_FILENAMES", "C:\\one.dll;D:\\two.dll");
    findings found = find_drivers();
    kn_env_set("OCL_ICD_FILENAMES", "");
    assert_string_equal(found.libraries,
                        "C:\\one.dll|D:\\two.dll|C:\\caf\xc3\xa9\\card.dll|C:\\component.dll|vendor.dll|");
}

static void an_update_of_the_version_or_of_the_library_changes_the_stamp(void **state)
{
    (void)state;
    write_text("card.dll", "old");
    SET_TEXT(DISPLAY L"0000", L"OpenCLDriverName", REG_SZ, L".\\card.dll");
    SET_TEXT(DISPLAY L"0000", L"DriverVersion", REG_SZ, L"31.0.1");
    findings first = find_drivers();
    findings again = find_drivers();
    SET_TEXT(DISPLAY L"0000", L"DriverVersion", REG_SZ, L"31.0.2");
    findings new_version = find_drivers();
    write_text("card.dll", "newer");
    findings new_library = find_drivers();
    assert_true(kn_hash_equal(&first.stamp, &again.stamp));
    assert_false(kn_hash_equal(&first.stamp, &new_version.stamp));
    assert_false(kn_hash_equal(&new_version.stamp, &new_library.stamp));
}

static void a_library_in_the_current_folder_is_loaded_only_by_its_path(void **state)
{
    (void)state;
    kn_bytes code;
    assert_ok(kn_load_file(&code, kn_env("KILN_PLUG_IN_1")));
    assert_ok(kn_save_text("planted.dll", &code));
    assert_null(kn_library_open("planted.dll"));
    assert_non_null(strstr(kn_library_error(), "planted.dll: "));
    void *library = kn_library_open("./planted.dll");
    assert_non_null(library);
    unload_library(library);
}

static LONG WINAPI own_filter(EXCEPTION_POINTERS *exception)
{
    (void)exception;
    return EXCEPTION_CONTINUE_SEARCH;
}

static void a_drivers_exception_filter_is_undone_and_the_applications_stays(void **state)
{
    (void)state;
    LPTOP_LEVEL_EXCEPTION_FILTER earlier = SetUnhandledExceptionFilter(NULL);
    kn_signals_keep();
    SetUnhandledExceptionFilter(own_filter);
    kn_signals_restore();
    kn_signals_keep();
    /* Any address in a library that is loaded from here on will do: nothing calls it. */
    void *driver = kn_library_open(kn_env("KILN_PLUG_IN_2"));
    SetUnhandledExceptionFilter((LPTOP_LEVEL_EXCEPTION_FILTER)kn_library_function(driver, "plug_in_source"));
    kn_signals_restore();
    assert_true(SetUnhandledExceptionFilter(earlier) == own_filter);
}

static void require_dir(kn_user_dir which, const char *ending)
{
    char *dir = NULL;
    assert_ok(kn_find_dir(&dir, NULL, "KILN_TEST_UNSET", which));
    require(dir && strlen(dir) >= strlen(ending), "the folder is %s", dir ? dir : "missing");
    assert_string_equal(dir + strlen(dir) - strlen(ending), ending);
    free(dir);
}

static void the_folders_are_in_the_local_application_data_with_or_without_the_variable(void **state)
{
    (void)state;
    kn_env_set("LOCALAPPDATA", "D:\\Zo\xc3\xab");
    require_dir(KN_USER_CACHE, "D:\\Zo\xc3\xab\\kiln\\cache");
    require_dir(KN_USER_STATE, "D:\\Zo\xc3\xab\\kiln\\state");
    kn_env_set("LOCALAPPDATA", "");
    require_dir(KN_USER_CACHE, "\\AppData\\Local\\kiln\\cache");
}

static void paths_have_drives_backslashes_devices_and_no_case(void **state)
{
    (void)state;
    assert_string_equal(kn_path_name("C:\\a/b\\c.cl"), "c.cl");
    assert_string_equal(kn_path_name("C:c.cl"), "c.cl");
    assert_true(kn_path_is_absolute("c:\\a") && kn_path_is_absolute("\\\\server\\share") &&
                !kn_path_is_absolute("a\\b"));
    assert_true(kn_file_is_same("new.npy", ".\\NEW.npy"));
    assert_int_equal(kn_file_replace("NUL", &(kn_span){"x", 1}, 1, true), 0);
    assert_int_equal(kn_file_replace("not UTF-8 \xff", NULL, 0, false), EILSEQ);
    char *remote = kn_format("//server/share/%0300d", 0);
    wchar_t *wide = kn_wide_path(remote);
    assert_memory_equal(wide, L"\\\\?\\UNC\\server\\share\\0", 22 * sizeof *wide);
    free(wide);
    free(remote);
}

static void *close_soon(void *file)
{
    kn_sleep(0.1);
    kn_raw_close(*(int *)file, false);
    return NULL;
}

static void replacing_a_file_outwaits_a_reader(void **state)
{
    (void)state;
    int file = -1;
    int64_t old_size = 0;
    uint64_t new_size = 0;
    kn_thread reader;
    write_text("file", "old");
    assert_int_equal(kn_raw_open("file", &file, &old_size), 0);
    assert_int_equal(kn_thread_start(&reader, close_soon, &file), 0);
    write_text("file", "newer");
    kn_thread_join(reader);
    assert_true(kn_file_size("file", &new_size) == 0 && new_size == 5);
}

int main(void)
{
#define registry_test(function) cmocka_unit_test_setup_teardown(function, mock_the_registry, restore_the_registry)
    const struct CMUnitTest tests[] = {
        registry_test(drivers_come_from_the_variable_the_devices_and_vendors_once_each),
        registry_test(an_update_of_the_version_or_of_the_library_changes_the_stamp),
        scratch_test(a_library_in_the_current_folder_is_loaded_only_by_its_path),
        cmocka_unit_test(a_drivers_exception_filter_is_undone_and_the_applications_stays),
        cmocka_unit_test(the_folders_are_in_the_local_application_data_with_or_without_the_variable),
        scratch_test(paths_have_drives_backslashes_devices_and_no_case),
        scratch_test(replacing_a_file_outwaits_a_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
