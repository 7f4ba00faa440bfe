/* LIBSVM's data files, and the datasets that are read from them. */
#include "support/check.h"

#include "base/file.h"
#include "support/data_text.h"

static const char clean_data[] = "1 1:0.5 3:-2 \n-1 \n2 0:7 \n";

/* On success, the data must be that of clean_data. */
static kiln_status parse_data(const char *bytes, size_t size)
{
    kn_bytes text = bytes_of(bytes, size);
    kn_libsvm_data data;
    kiln_status status = kn_libsvm_data_parse(&data, &text, "f", true);
    if (status == KILN_OK) {
        text.size = 0;
        print_libsvm_data(&text, &data);
        assert_string_equal(text.data, clean_data);
    }
    kn_libsvm_data_release(&data);
    free(text.data);
    return status;
}

static void ordinary_files_give_what_the_clean_one_does(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "+1 1:.5 3:-2\n-1\n2.0 0:7",
        "\xEF\xBB\xBF+1 1:0.5 3:-2\r\n-1\r\n2 0:7\r\n\x1A",
        "1 1:0.5 3:-2\r-1\r2 0:7\r",
        "# made today\n\n  1\t1:5E-1 \xC2\xA0 3:-2 # first\n \n-1#none\n2 0:7\n\n",
        "1 qid:4 3:-2 1:0.5\n-1 qid:4\n2 qid:5 0:7\n",
        "1 1: 0.5 3:\t-2\n-1\n2 0: 7\n",
        "1 +1:+0.5 0000000000003:-2.000000000000000000000\n-1\n2e0 0:7#end",
        "1 1:0.5 3:-2\n\xEF\xBB\xBF-1\n\xEF\xBB\xBF\n2 0:7\n",
    };
    for (size_t i = 0; i < KN_COUNT_OF(forms); i++)
        assert_ok(parse_data(forms[i], strlen(forms[i])));
    for (size_t low_byte = 0; low_byte < 2; low_byte++) {
        char utf16[2 * sizeof clean_data] = {0};
        utf16[low_byte] = '\xFF';
        utf16[1 - low_byte] = '\xFE';
        for (size_t i = 0; clean_data[i]; i++)
            utf16[2 + 2 * i + low_byte] = clean_data[i];
        utf16[4 + low_byte] = '\xA0';
        assert_ok(parse_data(utf16, sizeof utf16));
        assert_fails(parse_data(utf16, sizeof utf16 - 1), KILN_ERR_BAD_FORMAT, "f is truncated");
    }
}

static void broken_data_gets_its_place_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"1 1:1\n1 0.5 0.2\n", "f:2:3: \"0.5\" is not of the form index:value"},
        {"1 1:1\n#N/A 1:2", "f:2:1: \"#N/A\" is not a"},
        {"1 1:1 #DIV/0! 3:1", "f:1:7: "},
        {"1 1:nan", "f:1:5: \"nan\" is not a finite number"},
        {"1 1:1e999", "f:1:5: \"1e999\" is too large"},
        {"1 1:0,5", "use a decimal point"},
        {"1 1:", "f:1:5: a feature's value is missing"},
        {"1 2:1 1:1 2:3", "f:1:11: \"2:3\" repeats index 2"},
        {"1 1:1 1:1 ", "f:1:7: \"1:1\" repeats index 1"},
        {"1 1: 2:3", "f:1:5: a feature's value is missing"},
        {"1 1:2:3", "f:1:5: \"2:3\" is not a finite number"},
        {"1 1:-inf 2:1", "f:1:5: \"-inf\" is not a finite number"},
        {"1 :1", "f:1:3: an index is missing"},
        {"1 qid:1,2:3", "f:1:3: \"qid\" is not a whole number"},
        {"1 4294967297:1", "f:1:3: \"4294967297\" is not a whole number"},
        {"1,0.5,0.2", "separate fields with spaces"},
        {"1 1:1\r\n\r\nnan 1:1", "f:3:1: \"nan\" is not a finite number, as a label must be"},
        {"1 -1:1", "f:1:3: \"-1\" is not a whole number from 0"},
        {"1 2147483648:1", "to 2147483647"},
        {"1:1 2:1", "f:1:1: \"1:1\" is a feature, but a row starts with its label"},
        {"1.5 1:1", "as the label of a class must be"},
        {"\x1B[2J 1:1", "\"?[2J\""},
        {"\x1F\x8B\x08", "f is compressed"},
    };
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++)
        assert_fails(parse_data(cases[i][0], strlen(cases[i][0])), KILN_ERR_BAD_FORMAT, cases[i][1]);
    assert_fails(parse_data("1\n1 1:1\0 2:2", 12), KILN_ERR_BAD_FORMAT, "f:2:6: a NUL byte");
}

/* Frees the text. */
static kiln_status count_rows(uint64_t *rows, kn_bytes text, bool classes)
{
    assert_ok(kn_bytes_status(&text));
    kn_libsvm_data data;
    kiln_status status = kn_libsvm_data_parse(&data, &text, "f", classes);
    *rows = data.features.rows;
    kn_libsvm_data_release(&data);
    free(text.data);
    return status;
}

/* Each comes twice, in no order. */
static kn_bytes rows_with_labels(int count)
{
    kn_bytes text = {0};
    for (int i = 0; i < 2 * count; i++)
        kn_bytes_print(&text, "%d\n", i * 101 % count - count / 2);
    return text;
}

static void one_class_too_many_is_refused_where_it_stands(void **state)
{
    (void)state;
    uint64_t rows = 0;
    assert_ok(count_rows(&rows, rows_with_labels(KILN_SVM_MAX_CLASSES), true));
    assert_int_equal(rows, 2 * KILN_SVM_MAX_CLASSES);
    assert_ok(count_rows(&rows, rows_with_labels(KILN_SVM_MAX_CLASSES + 1), false));
    assert_fails(count_rows(&rows, rows_with_labels(KILN_SVM_MAX_CLASSES + 1), true), KILN_ERR_BAD_FORMAT,
                 "f:4097:1: \"1948\" is one class more than the limit of 4096");
}

static kn_bytes a_row_and_a_comment_of(size_t length)
{
    kn_bytes text = bytes_of("1\n", 2);
    char *line = kn_bytes_reserve(&text, length);
    require(line, "there is no memory for the line");
    kn_bytes_commit(&text, (char *)memset(line, '#', length) + length);
    return text;
}

static void too_long_a_line_is_refused_before_any_is_read(void **state)
{
    (void)state;
    uint64_t rows = 0;
    assert_ok(count_rows(&rows, a_row_and_a_comment_of(KN_MAX_LINE_BYTES), true));
    assert_int_equal(rows, 1);
    assert_fails(count_rows(&rows, a_row_and_a_comment_of(KN_MAX_LINE_BYTES + 1), true), KILN_ERR_BAD_FORMAT,
                 "f:2:1: the line is longer than the limit of 256 MiB");
    assert_int_equal(rows, 0);
}

static void reserved_rows_mix_with_added_ones(void **state)
{
    (void)state;
    kn_sparse sparse = {0};
    kn_sparse_room room;
    assert_ok(kn_sparse_reserve(&sparse, &room, 100));
    room.indices[0] = INT32_MAX;
    room.values[0] = 0.5;
    assert_ok(kn_sparse_commit_row(&sparse, 1));
    assert_ok(kn_sparse_commit_row(&sparse, 0));
    kn_sparse_add(&sparse, 2, -1);
    assert_ok(kn_sparse_end_row(&sparse));
    assert_true(sparse.rows == 3 && sparse.columns == UINT64_C(1) << 31);
    kn_bytes text = {0};
    for (uint64_t row = 0; row < sparse.rows; row++)
        kn_sparse_print_line(&text, NULL, 0, &sparse, row);
    assert_string_equal(text.data, "2147483647:0.5 \n\n2:-1 \n");
    assert_fails(kn_sparse_reserve(&sparse, &room, UINT64_MAX / 2), KILN_ERR_OUT_OF_MEMORY, "out of host memory");
    free(text.data);
    kn_sparse_release(&sparse);
}

/* Destroys the dataset. */
static void expect_clean_dataset(kiln_svm_dataset **dataset)
{
    const kiln_svm_dataset_info *info = kiln_svm_dataset_describe(*dataset);
    const kiln_svm_data *data = info->data;
    assert_true(data->type == KILN_F64 && data->first_index == 0 && data->rows == 3 && data->columns == 4);
    assert_memory_equal(info->labels, ((double[]){1, -1, 2}), 3 * sizeof(double));
    assert_memory_equal(data->row_starts, ((uint64_t[]){0, 2, 2, 3}), 4 * sizeof(uint64_t));
    assert_memory_equal(data->indices, ((int32_t[]){1, 3, 0}), 3 * sizeof(int32_t));
    assert_memory_equal(data->values, ((double[]){0.5, -2, 7}), 3 * sizeof(double));
    kiln_svm_dataset_destroy(dataset);
    assert_null(*dataset);
}

static void a_dataset_is_read_from_a_file_or_from_constant_bytes(void **state)
{
    (void)state;
    static const char with_more[] = "1 1:0.5 3:-2\n-1\n2 0:7123";
    static const char utf16[] =
        "\xFE\xFF\0001\0 \0001\0:\0.\0005\0 \0003\0:\0-\0002\0\n\0-\0001\0\n\0002\0 \0000\0:\0007";
    kiln_svm_dataset *dataset = NULL;
    kiln_svm_dataset_params params = KILN_SVM_DATASET_PARAMS_INIT;
    params.is_terminated = true;
    assert_ok(kiln_svm_dataset_parse(&dataset, with_more, strlen(with_more) - 3, NULL));
    expect_clean_dataset(&dataset);
    assert_ok(kiln_svm_dataset_parse(&dataset, with_more, strlen(with_more) - 3, &params));
    expect_clean_dataset(&dataset);
    assert_ok(kiln_svm_dataset_parse(&dataset, clean_data, strlen(clean_data), &params));
    expect_clean_dataset(&dataset);
    assert_ok(kiln_svm_dataset_parse(&dataset, utf16, sizeof utf16 - 1, &params));
    expect_clean_dataset(&dataset);
    assert_ok(kn_save_file("data", &(kn_span){clean_data, strlen(clean_data)}, 1));
    assert_ok(kiln_svm_dataset_load(&dataset, "data", NULL));
    expect_clean_dataset(&dataset);
    assert_ok(kiln_svm_dataset_parse(&dataset, NULL, 0, &params));
    assert_int_equal(kiln_svm_dataset_describe(dataset)->data->rows, 0);
    kiln_svm_dataset_destroy(&dataset);
}

static void a_dataset_that_fails_is_null_and_the_message_has_its_name(void **state)
{
    (void)state;
    kiln_svm_dataset *dataset = NULL;
    kiln_svm_dataset_params params = KILN_SVM_DATASET_PARAMS_INIT;
    params.classes = true;
    assert_fails(kiln_svm_dataset_parse(&dataset, "1.5", 3, &params), KILN_ERR_BAD_FORMAT, "data:1:1: \"1.5\"");
    params.name = "mine";
    assert_fails(kiln_svm_dataset_parse(&dataset, "1\nx", 3, &params), KILN_ERR_BAD_FORMAT, "mine:2:1: \"x\"");
    assert_fails(kiln_svm_dataset_parse(&dataset, NULL, 1, NULL), KILN_ERR_INVALID_ARGUMENT, "bytes is NULL");
    assert_fails(kiln_svm_dataset_load(&dataset, "absent", NULL), KILN_ERR_IO, "cannot read absent");
    assert_null(dataset);
    assert_null(kiln_svm_dataset_describe(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_files_give_what_the_clean_one_does),
        cmocka_unit_test(broken_data_gets_its_place_and_cause),
        cmocka_unit_test(one_class_too_many_is_refused_where_it_stands),
        cmocka_unit_test(too_long_a_line_is_refused_before_any_is_read),
        cmocka_unit_test(reserved_rows_mix_with_added_ones),
        scratch_test(a_dataset_is_read_from_a_file_or_from_constant_bytes),
        cmocka_unit_test(a_dataset_that_fails_is_null_and_the_message_has_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
