/* Applying the feature transform to one row. */
#include "svm/kernel/transform.h"

#include <math.h>

enum {
    LANES = KN_QUAD_FLOATS, /* This many sums are independent, so that a compiler can keep them in a vector. */
    PIECE = 256             /* A dense point is made this many features at a time, on the stack. */
};

/* The part of a row that has not been read yet. */
typedef struct reader {
    const kn_transform *transform;
    kiln_svm_data data;
    kn_svm_row span;
    uint64_t at;
    double outside; /* The scaled squared norm of the features that the transform does not have. */
} reader;

static bool has_just_the_features(const reader *row)
{
    const kn_data_stats *stats = row->transform->stats;
    return !row->data.row_starts && stats->features > 0 && row->data.columns == stats->features &&
           stats->indices[0] == row->data.first_index &&
           stats->indices[stats->features - 1] == kn_svm_index(&row->data, row->span, row->span.end - 1);
}

static void copy_piece(double *piece, reader *row, size_t count)
{
    size_t given = (size_t)KN_MIN(count, row->span.end - row->at);
    kn_svm_widen(piece, &row->data, row->at, given);
    memset(piece + given, 0, (count - given) * sizeof *piece);
    row->at += given;
}

/* Reads on until it meets a feature that lies past the piece. */
static void scatter_piece(double *restrict piece, reader *restrict row, size_t first, size_t count)
{
    const kn_data_stats stats = *row->transform->stats;
    double scale = row->transform->scale;
    memset(piece, 0, count * sizeof *piece);
    for (; row->at < row->span.end; row->at++) {
        uint32_t number = kn_feature_number(&stats, kn_svm_index(&row->data, row->span, row->at));
        double value = kn_svm_value(&row->data, row->at);
        if (number > first + count)
            return;
        if (number)
            piece[number - 1 - first] = value;
        else
            row->outside += value * scale * value * scale;
    }
}

static void narrow_piece(float *restrict to, double *restrict sums, const double *restrict piece,
                         const double *restrict centre, double scale, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            double value = (piece[i + lane] - centre[i + lane]) * scale;
            sums[lane] += value * value;
            to[i + lane] = (float)value;
        }
    }
}

/* The centre is padded with zeros. */
static void write_dense(float *to, kn_written_point *written, reader *row)
{
    const kn_transform *transform = row->transform;
    size_t width = LANES * (size_t)kn_transform_quads(transform, 0);
    bool is_plain = has_just_the_features(row);
    double sums[LANES] = {0};
    size_t first = 0;
    do {
        double piece[PIECE];
        size_t count = KN_MIN(width - first, PIECE);
        if (is_plain)
            copy_piece(piece, row, count);
        else
            scatter_piece(piece, row, first, count);
        narrow_piece(to + first, sums, piece, transform->centre + first, transform->scale, count);
        first += count;
    } while (first < width);
    written->norm = (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* A sparse point while it is written. */
typedef struct entries {
    svm_entry *to;
    uint32_t centred; /* The number of centred features that have been passed. */
    kn_written_point written;
} entries;

static void put_entry(const kn_transform *transform, entries *point, uint32_t feature, double value)
{
    kn_written_point *written = &point->written;
    written->is_whole = written->is_whole && fabs(value) < KN_GREATEST_EXACT_NORM && value == (int32_t)value;
    value *= transform->scale;
    written->norm += value * value;
    if (value != 0)
        point->to[written->count++] = (svm_entry){feature, (float)value};
}

/* A centred feature that a row lacks is not zero after the transform. */
static void put_absent_before(const kn_transform *transform, entries *point, uint32_t end)
{
    for (; point->centred < transform->centred_count && transform->centred[point->centred] <= end; point->centred++)
        if (transform->centred[point->centred] < end)
            put_entry(transform, point, transform->centred[point->centred],
                      -transform->centre[transform->centred[point->centred]]);
}

static void write_sparse(svm_entry *to, kn_written_point *written, reader *row)
{
    const kn_transform *transform = row->transform;
    entries point = {.to = to, .written = *written};
    for (uint64_t at = row->span.first; at < row->span.end; at++) {
        double value = kn_svm_value(&row->data, at);
        if (value == 0)
            continue;
        uint32_t number = kn_feature_number(transform->stats, kn_svm_index(&row->data, row->span, at));
        if (!number) {
            row->outside += value * transform->scale * value * transform->scale;
            continue;
        }
        put_absent_before(transform, &point, number - 1);
        put_entry(transform, &point, number - 1, transform->centre ? value - transform->centre[number - 1] : value);
    }
    put_absent_before(transform, &point, UINT32_MAX);
    *written = point.written;
}

kiln_status kn_transform_write(const kn_transform *transform, void *to, kn_written_point *written,
                               const kiln_svm_data *data, uint64_t row)
{
    bool sparse = kn_transform_is_sparse(transform);
    kn_svm_row span = kn_svm_row_of(data, row);
    reader from = {transform, *data, span, span.first, 0};
    *written = (kn_written_point){.is_whole = transform->is_whole};
    if (sparse)
        write_sparse(to, written, &from);
    else
        write_dense(to, written, &from);
    if (!isfinite(written->norm + from.outside))
        KILN_TRY(kn_svm_check_row(data, row));
    if (!(written->norm <= transform->greatest_norm))
        return kn_transform_refuse(transform, data, row);
    if (!transform->has_outside || from.outside == 0)
        return KILN_OK;
    svm_entry last = {(uint32_t)transform->stats->features, (float)KN_MIN(sqrt(from.outside), (double)SVM_FARTHEST)};
    if (sparse)
        ((svm_entry *)to)[written->count++] = last;
    else
        ((float *)to)[last.feature] = last.value;
    return KILN_OK;
}
