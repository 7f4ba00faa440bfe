#include "svm/data/sparse.h"

#include "base/arith.h"
#include "base/libsvm_number.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SAMPLE_BYTES = 1 << 16,
    PLAIN_INDEX_DIGITS = 9, /* An index of this many digits cannot overflow. */
    LEAST_FEATURE_BYTES = sizeof " 1:1" - 1,
    MOST_FEATURE_BYTES = sizeof "2147483647:" + KN_NUMBER_BYTES
};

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
    KILN_TRY(kn_bytes_status(&sparse->row_starts));
    KILN_TRY(kn_bytes_status(&sparse->indices));
    KILN_TRY(kn_bytes_status(&sparse->values));
    sparse->rows++;
    return KILN_OK;
}

kiln_status kn_sparse_reserve(kn_sparse *sparse, kn_sparse_room *room, uint64_t most)
{
    room->indices = (void *)kn_bytes_reserve(&sparse->indices, kn_saturating_mul(most, sizeof(int32_t)));
    room->values = (void *)kn_bytes_reserve(&sparse->values, kn_saturating_mul(most, sizeof(double)));
    KILN_TRY(kn_bytes_status(&sparse->indices));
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

void kn_sparse_commit_rows(kn_sparse *sparse)
{
    const uint64_t *starts = (const void *)sparse->row_starts.data;
    int32_t *indices = (void *)sparse->indices.data;
    sparse->rows = sparse->row_starts.size / sizeof *starts - 1;
    for (uint64_t row = 0; row < sparse->rows; row++)
        if (starts[row + 1] > starts[row])
            sparse->columns = KN_MAX(sparse->columns, (uint64_t)indices[starts[row + 1] - 1] + 1);
    kn_bytes_commit(&sparse->indices, indices + starts[sparse->rows]);
    kn_bytes_commit(&sparse->values, sparse->values.data + starts[sparse->rows] * sizeof(double));
}

/* SVMlight's files may have a query id, which means nothing to an SVM. */
static bool is_query(kn_word word)
{
    int64_t query = 0;
    return strncmp(word.start, "qid:", 4) == 0 && kn_parse_integer(&query, word.start + 4, word.end);
}

/* As in LIBSVM, blanks may follow the colon. */
static kn_word value_after(const char *colon, kn_word word, kn_scanner *scanner)
{
    kn_word value = {colon + 1, word.end};
    kn_word next;
    if (value.start == value.end && kn_scanner_next_word(scanner, &next) && !kn_word_find(next, ':'))
        return next;
    return value;
}

/* At the end of the line, `found` is false. */
static kiln_status scan_feature(feature *next, bool *found, kn_scanner *scanner)
{
    do
        *found = kn_scanner_next_word(scanner, &next->word);
    while (*found && is_query(next->word));
    if (!*found)
        return KILN_OK;
    kn_word word = next->word;
    const char *colon = kn_word_find(word, ':');
    if (!colon)
        return KN_SCAN_FAIL(scanner, word, "is not of the form index:value");
    int64_t index = 0;
    KILN_TRY(kn_scan_integer(scanner, &index, (kn_word){word.start, colon}, "an index", 0, INT32_MAX));
    next->index = (int32_t)index;
    return kn_scan_number(scanner, &next->value, value_after(colon, word, scanner), "a feature's value");
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t';
}

/* Takes a feature in its usual form, in one pass, and gives its end. NULL leaves the word to scan_feature. */
static inline const char *take_plain_feature(int32_t *index, double *value, const char *at, const char *line_end)
{
    const char *start = at;
    uint32_t digits = 0;
    for (; kn_is_digit(*at); at++)
        digits = 10 * digits + (uint32_t)(*at - '0');
    if (at == start || at - start > PLAIN_INDEX_DIGITS || *at != ':')
        return NULL;
    *index = (int32_t)digits;
    /* The values of one-hot data and of counts are not worth a call. */
    if (kn_is_digit(at[1]) && at[2] == ' ') {
        *value = at[1] - '0';
        return at + 2;
    }
    at = kn_read_double(value, at + 1, line_end);
    return at && (at == line_end || is_space(*at)) && fabs(*value) <= DBL_MAX ? at : NULL;
}

/* Writes the features of the rest of the line into the room, in the order in which they stand. */
static kiln_status scan_features(kn_sparse_room room, size_t *count, kn_scanner *scanner)
{
    const char *line_end = scanner->line_end;
    const char *at = scanner->at;
    for (size_t i = 0;; i++) {
        while (is_space(*at))
            at++;
        scanner->at = at;
        *count = i;
        if (at == line_end)
            return KILN_OK;
        at = take_plain_feature(&room.indices[i], &room.values[i], at, line_end);
        if (at)
            continue;
        feature next;
        bool found = false;
        KILN_TRY(scan_feature(&next, &found, scanner));
        if (!found)
            return KILN_OK;
        room.indices[i] = next.index;
        room.values[i] = next.value;
        at = scanner->at;
    }
}

static bool ascend(const int32_t *indices, size_t count)
{
    int faults = 0;
    for (size_t i = 1; i < count; i++)
        faults |= indices[i] <= indices[i - 1];
    return !faults;
}

static int by_index_then_position(const void *left, const void *right)
{
    const feature *a = left;
    const feature *b = right;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return a->word.start < b->word.start ? -1 : 1;
}

/* Reads the row again, since a message about a repeated index needs its position. */
static kiln_status scan_in_order(kn_sparse_room room, feature *features, size_t count, kn_scanner *scanner)
{
    bool found = false;
    for (size_t i = 0; i < count; i++)
        KILN_TRY(scan_feature(&features[i], &found, scanner));
    qsort(features, count, sizeof *features, by_index_then_position);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && features[i].index == features[i - 1].index)
            return KN_SCAN_FAIL(scanner, features[i].word, "repeats index %d", (int)features[i].index);
        room.indices[i] = features[i].index;
        room.values[i] = features[i].value;
    }
    return KILN_OK;
}

static kiln_status sort_row(kn_sparse_room room, size_t count, kn_scanner row_start)
{
    feature *features = NULL;
    KILN_TRY(KN_NEW(features, count));
    kiln_status status = scan_in_order(room, features, count, &row_start);
    free(features);
    return status;
}

/* Estimates from the colons of the next lines, with an eighth to spare, since growing by steps would copy the
 * values. */
static uint64_t expected_features(const kn_scanner *scanner)
{
    uint64_t rest = (uint64_t)(scanner->end - scanner->at);
    uint64_t sampled = KN_MIN(rest, SAMPLE_BYTES);
    uint32_t colons = 0;
    for (size_t i = 0; i < sampled; i++)
        colons += scanner->at[i] == ':';
    uint64_t expected = rest * colons / KN_MAX(sampled, 1);
    return KN_MIN(expected + expected / 8, rest / LEAST_FEATURE_BYTES);
}

kiln_status kn_sparse_scan_row(kn_sparse *sparse, kn_scanner *scanner)
{
    const kn_scanner row_start = *scanner;
    kn_sparse_room room;
    size_t count = 0;
    /* The first feature needs no blank before it, and one that turns out to be broken is written too. */
    uint64_t most = (uint64_t)(scanner->line_end - scanner->at) / LEAST_FEATURE_BYTES + 2;
    KILN_TRY(kn_sparse_reserve(sparse, &room, sparse->rows == 0 ? most + expected_features(scanner) : most));
    KILN_TRY(scan_features(room, &count, scanner));
    if (!ascend(room.indices, count))
        KILN_TRY(sort_row(room, count, row_start));
    return kn_sparse_commit_row(sparse, count);
}

void kn_sparse_print_line(kn_bytes *text, const double *numbers, size_t count, const kn_sparse *sparse, uint64_t row)
{
    kiln_svm_data view = kn_sparse_view(sparse);
    const double *values = view.values;
    size_t first = (size_t)view.row_starts[row];
    size_t end = (size_t)view.row_starts[row + 1];
    char *to = kn_bytes_reserve(text, kn_saturating_mul((uint64_t)count + (end - first) + 1, MOST_FEATURE_BYTES));
    if (!to)
        return;
    for (size_t i = 0; i < count; i++) {
        to = kn_put_number_with_digits(to, numbers[i], 17);
        *to++ = ' ';
    }
    for (size_t i = first; i < end; i++) {
        to = kn_put_integer(to, (uint64_t)view.indices[i]);
        *to++ = ':';
        to = kn_put_number(to, values[i]);
        *to++ = ' ';
    }
    *to++ = '\n';
    kn_bytes_commit(text, to);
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
