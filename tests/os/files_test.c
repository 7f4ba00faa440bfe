/* Files, folders and paths, on every system. */
#include "support/check.h"

#include "base/file.h"

#include <errno.h>
#include <time.h>

/* No one code page of Windows has all of these. */
#define ODD_NAME "caf\xc3\xa9 \xd0\xb6 \xe6\x97\xa5 \xf0\x9f\x94\xa5"

static void require_text(const char *path, const char *expected)
{
    kn_bytes text;
    assert_ok(kn_load_file(&text, path));
    assert_string_equal(text.data, expected);
    free(text.data);
}

static bool list_name(void *names, const char *name)
{
    if (*name != '.')
        kn_bytes_print(names, "%s;", name);
    return true;
}

static void require_entries(const char *dir, const char *expected)
{
    kn_bytes names = bytes_of("", 0);
    assert_int_equal(kn_dir_visit(dir, list_name, &names), 0);
    assert_string_equal(names.size ? names.data : "", expected);
    free(names.data);
}

static void a_long_path_with_any_letters_is_written_replaced_listed_and_removed(void **state)
{
    (void)state;
    char *dir = kn_format(ODD_NAME "/%0200d/%0200d", 1, 2);
    char *path = kn_format("%s/" ODD_NAME, dir);
    assert_int_equal(kn_dir_create(dir), 0);
    assert_int_equal(kn_dir_create(dir), 0);
    assert_int_equal(kn_file_check_writable(path), 0);
    write_text(path, "first");
    write_text(path, "line\r\nends\n\x1a stay");
    require_text(path, "line\r\nends\n\x1a stay");
    require_entries(dir, ODD_NAME ";");
    assert_int_equal(kn_file_remove(path), 0);
    require_entries(dir, "");
    free(path);
    free(dir);
}

static void each_failure_has_its_errno_value(void **state)
{
    (void)state;
    char *bytes = NULL;
    size_t size = 0;
    assert_int_equal(kn_dir_create("dir"), 0);
    write_text("file", "12345");
    assert_int_equal(kn_file_read("absent", 9, &bytes, &size), ENOENT);
    assert_int_equal(kn_file_read("", 9, &bytes, &size), ENOENT);
    assert_int_equal(kn_file_read("dir", 9, &bytes, &size), EISDIR);
    assert_int_equal(kn_file_read("file", 4, &bytes, &size), EFBIG);
    assert_int_equal(kn_file_replace("dir", NULL, 0, false), EISDIR);
    assert_int_equal(kn_file_replace("absent/file", NULL, 0, false), ENOENT);
    assert_int_equal(kn_file_check_writable("dir"), EISDIR);
    assert_int_equal(kn_file_check_writable("absent/file"), ENOENT);
    assert_int_equal(kn_file_remove("absent"), ENOENT);
    assert_int_equal(kn_dir_visit("absent", list_name, NULL), ENOENT);
}

static void a_file_has_its_size_and_time_and_is_known_under_another_name(void **state)
{
    (void)state;
    kn_file_facts facts;
    assert_int_equal(kn_dir_create("dir"), 0);
    write_text("file", "12345");
    write_text("other", "12345");
    backdate("file", 1000);
    assert_int_equal(kn_file_describe("file", &facts), 0);
    assert_true(facts.size == 5 && facts.modified == INT64_C(1000000000000) && !facts.is_dir && !facts.is_shared);
    assert_int_equal(kn_file_touch("file"), 0);
    assert_int_equal(kn_file_describe("file", &facts), 0);
    assert_near((double)facts.modified / 1e9, (double)time(NULL), 60);
    assert_true(kn_file_is_same("file", "dir/../file") && kn_file_is_same("new", "./new"));
    assert_false(kn_file_is_same("file", "other") || kn_file_is_same("new", "dir/new") ||
                 kn_file_is_same("dir", "dir"));
}

static void a_marker_is_held_until_it_is_let_go_and_can_be_removed_first(void **state)
{
    (void)state;
    int handle = -1;
    int second = -1;
    assert_int_equal(kn_file_create_locked("marker", &handle), 0);
    assert_int_equal(kn_file_create_locked("marker", &second), EEXIST);
    assert_true(kn_file_is_locked("marker"));
    kn_file_close(handle);
    assert_false(kn_file_is_locked("marker"));
    assert_int_equal(kn_file_remove("marker"), 0);
    assert_int_equal(kn_file_create_locked("marker", &handle), 0);
    assert_int_equal(kn_file_remove("marker"), 0);
    kn_file_close(handle);
    require_entries(".", "");
    assert_int_equal(kn_file_create_locked("absent/marker", &handle), ENOENT);
}

static void a_variable_keeps_its_letters_and_an_empty_one_is_unset(void **state)
{
    (void)state;
    kn_env_set("KILN_TEST_VARIABLE", ODD_NAME);
    assert_string_equal(kn_env("KILN_TEST_VARIABLE"), ODD_NAME);
    kn_env_set("KILN_TEST_VARIABLE", "");
    assert_null(kn_env("KILN_TEST_VARIABLE"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_long_path_with_any_letters_is_written_replaced_listed_and_removed),
        scratch_test(each_failure_has_its_errno_value),
        scratch_test(a_file_has_its_size_and_time_and_is_known_under_another_name),
        scratch_test(a_marker_is_held_until_it_is_let_go_and_can_be_removed_first),
        cmocka_unit_test(a_variable_keeps_its_letters_and_an_empty_one_is_unset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
