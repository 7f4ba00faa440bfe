#include "columns.h"
#include "support/input.h"

#include "arrays/npy.h"
#include "base/number.h"
#include "ops/common/tensor.h"
#include "svm/data/libsvm_data.h"

#include <inttypes.h>
#include <math.h>

struct cli_column_kind {
    const char *one;
    const char *many;
    bool (*allows)(double value);
    const char *rule;
};

static bool is_label(double value)
{
    return isfinite(value);
}

static bool is_weight(double value)
{
    return isfinite(value) && value >= 0;
}

const cli_column_kind cli_label_column = {"a label", "labels", is_label, "a finite number"};
const cli_column_kind cli_class_column = {"a class", "labels", kn_is_class_label, "a whole number of 32 bits"};
const cli_column_kind cli_weight_column = {"a weight", "weights", is_weight, "a finite number of 0 or more"};

typedef struct column {
    const cli_column_kind *kind;
    const char *name;
    double *values;
    uint64_t rows;
} column;

static kiln_status take_vector(const column *wanted, kn_bytes *file)
{
    const cli_column_kind *kind = wanted->kind;
    cli_npy npy;
    KILN_TRY(cli_npy_parse(&npy, file, wanted->name));
    const kiln_tensor *layout = &npy.layout;
    if (layout->rank < 1 || layout->rank > 2 || (uint64_t)layout->shape[0] != wanted->rows || npy.count != wanted->rows)
        return KN_INVALID("%s has shape %s, but the data needs %s of shape [%" PRIu64 "]", wanted->name,
                          kn_shape_of(layout).text, kind->many, wanted->rows);
    for (int64_t row = 0; row < layout->shape[0]; row++) {
        wanted->values[row] = cli_npy_value(&npy, row * layout->strides[0]);
        if (!kind->allows(wanted->values[row]))
            return KN_INVALID("%s[%" PRId64 "]: %s is not %s, as %s must be", wanted->name, row,
                              kn_number(wanted->values[row]).text, kind->rule, kind->one);
    }
    return KILN_OK;
}

static kiln_status scan_value(kn_scanner *scanner, double *value, const cli_column_kind *kind)
{
    kn_word word;
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(kn_scan_number(scanner, value, word, kind->one));
    if (!kind->allows(*value))
        return KN_SCAN_FAIL(scanner, word, "is not %s, as %s must be", kind->rule, kind->one);
    if (kn_scanner_next_word(scanner, &word))
        return KN_SCAN_FAIL(scanner, word, "is one word too many: a line holds just %s", kind->one);
    return KILN_OK;
}

static kiln_status take_lines(const column *wanted, kn_bytes *file)
{
    kn_scanner scanner;
    KILN_TRY(kn_scanner_init(&scanner, file, wanted->name));
    uint64_t count = 0;
    for (double spare = 0; kn_scanner_next_line(&scanner); count++)
        KILN_TRY(scan_value(&scanner, count < wanted->rows ? &wanted->values[count] : &spare, wanted->kind));
    if (count != wanted->rows)
        return KN_INVALID("%s has %" PRIu64 " %s, but the data has %" PRIu64 " samples", wanted->name, count,
                          wanted->kind->many, wanted->rows);
    return KILN_OK;
}

kiln_status cli_column_load(double **values, const char *path, uint64_t rows, const cli_column_kind *kind)
{
    KILN_TRY(KN_NEW(*values, rows));
    const column wanted = {kind, cli_input_name(path), *values, rows};
    kn_bytes file;
    kiln_status status = cli_input_load(&file, path);
    if (status == KILN_OK)
        status = cli_is_npy(&file) ? take_vector(&wanted, &file) : take_lines(&wanted, &file);
    free(file.data);
    return status;
}
