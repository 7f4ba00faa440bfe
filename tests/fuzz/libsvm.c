/* LIBSVM's data, model and range files. What is read must survive being written and read again. */
#include "fuzz.h"

#include "../support/data_text.h"
#include "svm/model/model.h"

#include <math.h>

#define NAME "fuzzed"

static void check_rows(const kn_sparse *sparse)
{
    kiln_svm_data view = kn_sparse_view(sparse);
    for (uint64_t row = 0; row < view.rows; row++) {
        int64_t previous = -1;
        for (uint64_t i = view.row_starts[row]; i < view.row_starts[row + 1]; previous = view.indices[i++]) {
            expect(view.indices[i] > previous && (uint64_t)view.indices[i] < view.columns);
            expect(isfinite(((const double *)view.values)[i]));
        }
    }
}

static bool same_rows(const kn_sparse *a, const kn_sparse *b)
{
    return a->rows == b->rows && a->columns == b->columns && same_bytes(&a->row_starts, &b->row_starts) &&
           same_bytes(&a->indices, &b->indices) && same_bytes(&a->values, &b->values);
}

static void expect_data(kn_bytes *text, const kn_libsvm_data *expected, bool taken, bool classes)
{
    kn_libsvm_data data;
    expect(was_taken(kn_libsvm_data_parse(&data, text, NAME, classes), NAME) == taken);
    expect(!taken || (same_bytes(&data.labels, &expected->labels) && same_rows(&data.features, &expected->features)));
    kn_libsvm_data_release(&data);
}

/* A form feed is a blank that the quick way through a row does not know, so this reads it the general way. */
static void expect_the_same_with_form_feeds(kn_bytes *text, const kn_libsvm_data *data, bool taken, bool classes)
{
    for (size_t i = 0; i < text->size; i++)
        if (text->data[i] == ' ')
            text->data[i] = '\f';
    expect_data(text, data, taken, classes);
}

static bool run_data(kn_bytes *input)
{
    bool classes = input->size % 2;
    kn_libsvm_data data;
    bool taken = was_taken(kn_libsvm_data_parse(&data, input, NAME, classes), NAME);
    expect_the_same_with_form_feeds(input, &data, taken, classes);
    if (taken) {
        check_rows(&data.features);
        kn_bytes text = {0};
        print_libsvm_data(&text, &data);
        expect_data(&text, &data, true, classes);
        free(text.data);
    }
    kn_libsvm_data_release(&data);
    return taken;
}

static void make_data(kn_bytes *seed, size_t index)
{
    static const char *const texts[] = {"1 1:0.5 3:-2e-7 2147483647:1\n-1\n+2 0:0.30000000000000004 \n",
                                        "\xEF\xBB\xBF# note\r\n\r\n1 qid:3 9:1\t2: 4 # late\r\n2\xC2\xA0"
                                        "1:1",
                                        NULL};
    static const char utf16[] = {'\xFF', '\xFE', '1', 0, ' ', 0, '2', 0, ':', 0, '3', 0};
    if (index == 0)
        kn_bytes_append(seed, utf16, sizeof utf16);
    else
        pick_text(seed, texts, index - 1);
}

static void check_model(const kn_preamble *preamble, const kn_libsvm_model *model)
{
    check_rows(&model->vectors);
    kn_bytes texts[2] = {{0}};
    kn_preamble preamble_again;
    kn_libsvm_model again;
    expect(kn_model_file_print(&texts[0], preamble, model) == KILN_OK);
    expect(kn_model_file_parse(&preamble_again, &again, &texts[0], NAME) == KILN_OK);
    expect(kn_model_file_print(&texts[1], &preamble_again, &again) == KILN_OK);
    expect(same_bytes(&texts[0], &texts[1]) && same_rows(&model->vectors, &again.vectors));
    for (size_t i = 0; i < model->vectors.rows * (model->classes - 1); i++)
        expect(model->coefficients[i] == again.coefficients[i]);
    kn_preamble_release(&preamble_again);
    kn_libsvm_model_release(&again);
    free(texts[0].data);
    free(texts[1].data);
}

/* A model that is made from a file's arrays must give that file again. */
static void check_arrays(const kn_libsvm_model *contents)
{
    kiln_svm_model parsed = {.contents = *contents};
    kn_model_describe(&parsed);
    kiln_svm_model *made = NULL;
    kn_bytes texts[2] = {{0}};
    expect(kiln_svm_model_create(&made, kiln_svm_model_arrays(&parsed), NULL) == KILN_OK);
    expect(kn_libsvm_model_print(&texts[0], contents) == KILN_OK);
    expect(kn_libsvm_model_print(&texts[1], &made->contents) == KILN_OK && same_bytes(&texts[0], &texts[1]));
    kiln_svm_model_destroy(&made);
    free(texts[0].data);
    free(texts[1].data);
}

static bool run_model(kn_bytes *input)
{
    kn_libsvm_model model;
    kn_preamble preamble;
    bool taken = was_taken(kn_model_file_parse(&preamble, &model, input, NAME), NAME);
    if (taken) {
        check_model(&preamble, &model);
        check_arrays(&model);
    }
    kn_preamble_release(&preamble);
    kn_libsvm_model_release(&model);
    return taken;
}

/* Each type, with the kernel of the same number. Two are self-contained. */
static void make_model(kn_bytes *seed, size_t index)
{
    if (index > KILN_SVM_NU_SVR)
        return;
    double numbers[KILN_SVM_DENSITY_MARKS] = {0, 0.1, 0.5, 1, 1, 2, 3, 4, 5, 1e30};
    kn_libsvm_model model = {.type = (kiln_svm_type)index,
                             .kernel = (kiln_svm_kernel)index,
                             .degree = 3,
                             .gamma = 0.1,
                             .classes = index == KILN_SVM_C_SVC ? 3 : 2,
                             .labels = (int32_t[]){1, -1, 7},
                             .class_sizes = (uint64_t[]){1, 1, 0},
                             .rho = numbers,
                             .sigmoid_a = numbers,
                             .sigmoid_b = numbers,
                             .density_marks = numbers,
                             .coefficients = numbers};
    for (int32_t row = 1; row <= 2; row++) {
        kn_sparse_add(&model.vectors, 0, row);
        if (model.kernel != KILN_SVM_PRECOMPUTED)
            kn_sparse_add(&model.vectors, 5 * row, -0.25);
        expect(kn_sparse_end_row(&model.vectors) == KILN_OK);
    }
    if (index == KILN_SVM_NU_SVC)
        kn_bytes_print(seed,
                       "kiln_svm_model 1\ncolumn text \"a%%20\" 1 \"\" \"%%C3%%A9\"\ncolumn label \"\"\nlibsvm\n");
    if (index == KILN_SVM_EPSILON_SVR)
        kn_bytes_print(seed, "kiln_svm_model 2\ncolumn id \"\"\ncolumn text \"k\" 0 \"a\"\nspelling 0 \"b\"\ncolumn "
                             "number \"x\" 0.5\nformat date-dmy\nx\n0 1\n1 2 3\nlibsvm\n");
    expect(kn_libsvm_model_print(seed, &model) == KILN_OK);
    kn_sparse_release(&model.vectors);
}

static bool same_interval(kiln_svm_interval a, kiln_svm_interval b)
{
    return a.lower == b.lower && a.upper == b.upper;
}

/* Scaling divides by its width. */
static bool is_proper(kiln_svm_interval interval)
{
    return isfinite(interval.lower) && isfinite(interval.upper) && interval.lower < interval.upper;
}

static void check_range(const kiln_svm_scaling *scaling)
{
    const kiln_svm_scaling_info *range = &scaling->info;
    kn_bytes text = {0};
    kiln_svm_scaling reread;
    kn_scaling_print(&text, scaling);
    expect(kn_scaling_parse(&reread, &text, NAME) == KILN_OK);
    const kiln_svm_scaling_info again = reread.info;
    expect(is_proper(range->target) && same_interval(range->target, again.target));
    expect(range->scales_labels == again.scales_labels && (!range->scales_labels || is_proper(range->label_target)));
    expect(same_interval(range->label_target, again.label_target));
    expect(same_interval(range->labels_seen, again.labels_seen));
    expect(range->feature_count == again.feature_count);
    for (size_t i = 0; i < range->feature_count; i++) {
        const kiln_svm_range *feature = &range->features[i];
        expect(feature->index > (i > 0 ? feature[-1].index : -1) && feature->index == again.features[i].index);
        expect(is_proper(feature->seen) && same_interval(feature->seen, again.features[i].seen));
    }
    kn_scaling_release(&reread);
    free(text.data);
}

static bool run_range(kn_bytes *input)
{
    kiln_svm_scaling range;
    bool taken = was_taken(kn_scaling_parse(&range, input, NAME), NAME);
    if (taken)
        check_range(&range);
    kn_scaling_release(&range);
    return taken;
}

static void make_range(kn_bytes *seed, size_t index)
{
    static const char *const texts[] = {"x\n-1 1\n0 0 0.30000000000000004\n3 2 2\n2147483647 -1e300 5e-324\n",
                                        "# note\r\ny\r\n0 1\r\n-7.5 20\r\n\r\nx\r\n0\t1\r\n1 0 4", NULL};
    pick_text(seed, texts, index);
}

const fuzz_target fuzz_libsvm_data = {"libsvm_data", run_data, make_data};
const fuzz_target fuzz_libsvm_model = {"libsvm_model", run_model, make_model};
const fuzz_target fuzz_libsvm_range = {"libsvm_range", run_range, make_range};
