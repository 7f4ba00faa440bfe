#include "formats/sparse.h"

#include "base/arith.h"
#include "base/number.h"

#include <string.h>

typedef struct feature {
    int32_t index;
    double value;
    kn_word word;
} feature;

void kn_sparse_add(kn_sparse *sparse, int32_t index, double value)
{
    kn_bytes_append(&sparse->indices, &index, sizeof index);
    kn_bytes_append(&sparse->values, &value, sizeof value);
    sparse->columns = KN_MAX(sparse->columns, (uint64_t)index + 1);
}

kiln_status kn_sparse_end_row(kn_sparse *sparse)
{
    const uint64_t bounds[] = {0, sparse->indices.size / sizeof(int32_t)};
    if (sparse->rows == 0)
        kn_bytes_append(&sparse->row_starts, &bounds[0], sizeof *bounds);
    kn_bytes_append(&sparse->row_starts, &bounds[1], sizeof *bounds);
    KN_TRY(kn_bytes_status(&sparse->row_starts));
    KN_TRY(kn_bytes_status(&sparse->indices));
    KN_TRY(kn_bytes_status(&sparse->values));
    sparse->rows++;
    return KILN_OK;
}

kiln_status kn_sparse_reserve(kn_sparse *sparse, kn_sparse_room *room, uint64_t most)
{
    size_t count = (size_t)KN_MIN(most, SIZE_MAX / sizeof(double));
    room->indices = (void *)kn_bytes_reserve(&sparse->indices, count * sizeof(int32_t));
    room->values = (void *)kn_bytes_reserve(&sparse->values, count * sizeof(double));
    KN_TRY(kn_bytes_status(&sparse->indices));
    return kn_bytes_status(&sparse->values);
}

kiln_status kn_sparse_commit_row(kn_sparse *sparse, size_t count)
{
    if (count > 0) {
        int32_t *indices = (void *)(sparse->indices.data + sparse->indices.size);
        sparse->columns = KN_MAX(sparse->columns, (uint64_t)indices[count - 1] + 1);
        kn_bytes_commit(&sparse->indices, indices + count);
        kn_bytes_commit(&sparse->values, sparse->values.data + sparse->values.size + count * sizeof(double));
    }
    return kn_sparse_end_row(sparse);
}

/* At the end of the line, `found` is false. */
static kiln_status scan_feature(feature *next, bool *found, kn_scanner *scanner)
{
    do
        *found = kn_scanner_next_word(scanner, &next->word);
    while (*found && strncmp(next->word.start, "qid:", 4) == 0);
    if (!*found)
        return KILN_OK;
    kn_word word = next->word;
    const char *colon = memchr(word.start, ':', (size_t)(word.end - word.start));
    if (!colon)
        return KN_SCAN_FAIL(scanner, word, "is not of the form index:value");
    int64_t index = 0;
    KN_TRY(kn_scan_integer(scanner, &index, (kn_word){word.start, colon}, "an index", 0, INT32_MAX));
    next->index = (int32_t)index;
    return kn_scan_number(scanner, &next->value, (kn_word){colon + 1, word.end}, "a feature's value");
}

static int by_index_then_place(const void *left, const void *right)
{
    const feature *a = left;
    const feature *b = right;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return a->word.start < b->word.start ? -1 : 1;
}

static kiln_status add_in_order(kn_sparse *sparse, kn_scanner *scanner, kn_bytes *list)
{
    for (;;) {
        feature next;
        bool found = false;
        KN_TRY(scan_feature(&next, &found, scanner));
        if (!found)
            break;
        kn_bytes_append(list, &next, sizeof next);
    }
    KN_TRY(kn_bytes_status(list));
    feature *features = (void *)list->data;
    size_t count = list->size / sizeof *features;
    if (count > 1)
        qsort(features, count, sizeof *features, by_index_then_place);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && features[i].index == features[i - 1].index)
            return KN_SCAN_FAIL(scanner, features[i].word, "repeats index %d", (int)features[i].index);
        kn_sparse_add(sparse, features[i].index, features[i].value);
    }
    return kn_sparse_end_row(sparse);
}

kiln_status kn_sparse_scan_row(kn_sparse *sparse, kn_scanner *scanner)
{
    const char *row_text = scanner->at;
    size_t earlier_values = sparse->indices.size / sizeof(int32_t);
    for (int32_t previous = -1;;) {
        feature next;
        bool found = false;
        KN_TRY(scan_feature(&next, &found, scanner));
        if (!found)
            return kn_sparse_end_row(sparse);
        if (next.index <= previous)
            break;
        kn_sparse_add(sparse, next.index, next.value);
        previous = next.index;
    }
    /* The rare row that is out of order is read again, and sorted. */
    KN_TRY(kn_bytes_status(&sparse->values));
    sparse->indices.size = earlier_values * sizeof(int32_t);
    sparse->values.size = earlier_values * sizeof(double);
    scanner->at = row_text;
    kn_bytes list = {0};
    kiln_status status = add_in_order(sparse, scanner, &list);
    free(list.data);
    return status;
}

static void append_number(kn_bytes *text, kn_number_text number, char after)
{
    size_t length = strlen(number.text);
    number.text[length] = after;
    kn_bytes_append(text, number.text, length + 1);
}

void kn_sparse_print_row(kn_bytes *text, const kn_sparse *sparse, uint64_t row)
{
    kiln_svm_data view = kn_sparse_view(sparse);
    const double *values = view.values;
    for (uint64_t i = view.row_starts[row]; i < view.row_starts[row + 1]; i++) {
        append_number(text, kn_integer((uint64_t)view.indices[i]), ':');
        append_number(text, kn_number(values[i]), ' ');
    }
}

kiln_svm_data kn_sparse_view(const kn_sparse *sparse)
{
    static const uint64_t no_rows[] = {0};
    const void *row_starts = sparse->rows ? (const void *)sparse->row_starts.data : no_rows;
    kiln_svm_data view = kiln_svm_sparse(KILN_F64, sparse->values.data, (const void *)sparse->indices.data, row_starts,
                                         sparse->rows, sparse->columns);
    view.first_index = 0;
    return view;
}

void kn_sparse_release(kn_sparse *sparse)
{
    free(sparse->row_starts.data);
    free(sparse->indices.data);
    free(sparse->values.data);
    *sparse = (kn_sparse){0};
}
