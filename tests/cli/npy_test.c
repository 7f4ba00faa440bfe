/* .npy files that NumPy would not write. The Python tests cover those that it does. */
#include "support/check.h"

#include "arrays/npy.h"

static kiln_status parse_exactly(const char *bytes, size_t size, double *first)
{
    kn_bytes file = {memcpy(test_alloc(size + 1, 1), bytes, size), size, size + 1, false};
    cli_npy array;
    kiln_status status = cli_npy_parse(&array, &file, "f");
    if (status == KILN_OK && array.count > 0)
        *first = cli_npy_value(&array, 0);
    free(file.data);
    return status;
}

static kiln_status parse_header(const char *dictionary, double *first)
{
    char file[256] = "\x93NUMPY\1";
    file[8] = (char)strlen(dictionary);
    snprintf(file + 10, sizeof file - 10, "%s\x3F\xC0", dictionary);
    return parse_exactly(file, 10 + strlen(dictionary) + 4, first);
}

static void other_writers_headers_are_read(void **state)
{
    (void)state;
    double first = 0;
    assert_ok(parse_header("{\"shape\":(1L,1L),\"fortran_order\" : True,\"descr\":\">f4\"}", &first));
    assert_true(first == 1.5);
}

static void bad_headers_are_refused_with_the_cause(void **state)
{
    (void)state;
#define START "{'descr': '<f4', 'fortran_order': False, "
    double first = 0;
    assert_fails(parse_header(START "'shape': (2,)}", &first), KILN_ERR_BAD_FORMAT, "promises 8 bytes, but 4 follow");
    assert_fails(parse_header(START "'shape': (4294967296, 4294967296)}", &first), KILN_ERR_BAD_FORMAT, "promises");
    assert_fails(parse_header(START "'shape': (-1,)}", &first), KILN_ERR_BAD_FORMAT, "not a tuple of sizes");
    assert_fails(parse_header(START "'shape': (1", &first), KILN_ERR_BAD_FORMAT, "not a tuple of sizes");
    assert_fails(parse_header(START "}", &first), KILN_ERR_BAD_FORMAT, "has no 'shape'");
    assert_fails(parse_header(START "'shape': (1,1,1,1,1,1,1,1,1)}", &first), KILN_ERR_UNSUPPORTED, "more than 8 axes");
    assert_fails(parse_header("{'descr': '<c8'}", &first), KILN_ERR_UNSUPPORTED, "not integers or floats");
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    (void)state;
    kn_bytes file = {0};
    cli_npy_print_header(&file, KILN_I16, 1, (int64_t[]){2});
    assert_int_equal(file.size % 64, 0);
    kn_bytes_append(&file, (int16_t[]){-7, 1}, 4);
    double first = 0;
    for (size_t size = 0; size < file.size; size++)
        assert_fails(parse_exactly(file.data, size, &first), KILN_ERR_BAD_FORMAT,
                     size < 6 ? "not a .npy" : "truncated");
    assert_ok(parse_exactly(file.data, file.size, &first));
    assert_true(first == -7);
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_writers_headers_are_read),
        cmocka_unit_test(bad_headers_are_refused_with_the_cause),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
