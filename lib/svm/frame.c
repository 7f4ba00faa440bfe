#include "svm/frame.h"

#include "base/arith.h"
#include "base/memory.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    CENTRE_SAMPLES = 63,
    LANES = 4 /* independent sums, which a compiler can keep in vectors */
};

/* Below this a dot product of a point with a well-scaled one is finite in float. */
static const double farthest = 1e30;

static kiln_status check_sparse_row(const char *op, const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    if (span.end < span.first)
        return KN_INVALID("%s: row_starts falls after row %" PRIu64, op, row);
    if (span.end > span.first && (!data->indices || !data->values))
        return KN_INVALID("%s: the data's indices or values are NULL", op);
    int64_t previous = -1;
    for (uint64_t at = span.first; at < span.end; previous = data->indices[at++])
        if (data->indices[at] <= previous || (uint64_t)data->indices[at] >= data->columns)
            return KN_INVALID("%s: row %" PRIu64 " has column %" PRId32 "; columns must ascend from 0, below %" PRIu64,
                              op, row, data->indices[at], data->columns);
    return KILN_OK;
}

kiln_status kn_svm_take_data(const char *op, kiln_svm_data *taken, const kiln_svm_data *given)
{
    if (!given)
        return KN_INVALID("%s: data is NULL", op);
    *taken = kiln_svm_dense(KILN_F64, NULL, 0, 0);
    KN_TRY(kn_take_params(op, taken, given));
    if (taken->type != KILN_F32 && taken->type != KILN_F64)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: the data is %s; it must be f32 or f64", op,
                       kiln_type_name(taken->type));
    if (taken->first_index != 0 && taken->first_index != 1)
        return KN_INVALID("%s: first_index is %" PRId32 "; it must be 0 or 1", op, taken->first_index);
    if (taken->columns > (uint64_t)INT32_MAX + 1 - (uint64_t)taken->first_index)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: %" PRIu64 " columns; the highest index is 2^31 - 1", op,
                       taken->columns);
    if (!taken->row_starts && taken->indices)
        return KN_INVALID("%s: the data has indices but no row_starts", op);
    if (!taken->row_starts && !taken->values && taken->rows > 0 && taken->columns > 0)
        return KN_INVALID("%s: the data's values are NULL", op);
    for (uint64_t row = 0; taken->row_starts && row < taken->rows; row++)
        KN_TRY(check_sparse_row(op, taken, row));
    return KILN_OK;
}

static int compare_indices(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static kiln_status list_features(kn_frame *frame, const kiln_svm_data *data)
{
    if (!data->row_starts) {
        frame->features = (size_t)data->columns;
        KN_TRY(KN_NEW(frame->indices, frame->features));
        for (size_t i = 0; i < frame->features; i++)
            frame->indices[i] = data->first_index + (int64_t)i;
        return KILN_OK;
    }
    kn_svm_row all = {data->row_starts[0], data->row_starts[data->rows]};
    KN_TRY(KN_NEW(frame->indices, KN_MIN(all.end - all.first, data->columns)));
    /* Of a very wide bitmap, only the pages that are touched take memory. */
    unsigned char *seen = NULL;
    KN_TRY(KN_NEW(seen, data->columns / 8 + 1));
    for (uint64_t at = all.first; at < all.end; at++) {
        int32_t column = data->indices[at];
        if (!(seen[column / 8] >> column % 8 & 1))
            frame->indices[frame->features++] = kn_svm_index(data, all, at);
        seen[column / 8] |= (unsigned char)(1 << column % 8);
    }
    free(seen);
    qsort(frame->indices, frame->features, sizeof *frame->indices, compare_indices);
    return KILN_OK;
}

/* Fills frame->row, and gives the squared length, scaled, of the features that the frame does not have. */
static double expand(kn_frame *frame, const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    size_t features = frame->features;
    if (!data->row_starts && features > 0 && data->columns == features && frame->indices[0] == data->first_index &&
        frame->indices[features - 1] == kn_svm_index(data, span, span.end - 1)) {
        for (size_t i = 0; i < features; i++)
            frame->row[i] = kn_svm_value(data, span.first + i);
        return 0;
    }
    memset(frame->row, 0, features * sizeof *frame->row);
    double outside = 0;
    size_t feature = 0;
    for (uint64_t at = span.first; at < span.end; at++) {
        int64_t index = kn_svm_index(data, span, at);
        double value = kn_svm_value(data, at);
        while (feature < features && frame->indices[feature] < index)
            feature++;
        if (feature < features && frame->indices[feature] == index)
            frame->row[feature] = value;
        else
            outside += value * frame->scale * value * frame->scale;
    }
    return outside;
}

/* A median, not a mean: one wild value must not cost all the others their precision. */
static kiln_status find_centre(kn_frame *frame, const kiln_svm_data *data)
{
    size_t count = (size_t)KN_MIN(data->rows, CENTRE_SAMPLES);
    double *samples = NULL;
    KN_TRY(KN_NEW(samples, (uint64_t)frame->features * count));
    for (size_t i = 0; i < count; i++) {
        expand(frame, data, i * data->rows / count);
        for (size_t feature = 0; feature < frame->features; feature++)
            samples[feature * count + i] = isfinite(frame->row[feature]) ? frame->row[feature] : 0;
    }
    for (size_t feature = 0; count > 0 && feature < frame->features; feature++) {
        qsort(samples + feature * count, count, sizeof *samples, kn_compare_doubles);
        frame->centre[feature] = samples[feature * count + count / 2];
    }
    free(samples);
    return KILN_OK;
}

kiln_status kn_frame_fit(kn_frame *frame, const kiln_svm_data *data, double gamma)
{
    int exponent = 0;
    (void)frexp(gamma, &exponent);
    *frame = (kn_frame){.scale = gamma > 0 ? ldexp(1, exponent / 2) : 0, .gamma = ldexp(gamma, -exponent / 2 * 2)};
    KN_TRY(list_features(frame, data));
    KN_TRY(KN_NEW(frame->centre, frame->features));
    KN_TRY(KN_NEW(frame->row, frame->features));
    return find_centre(frame, data);
}

void kn_frame_release(kn_frame *frame)
{
    free(frame->indices);
    free(frame->centre);
    free(frame->row);
    *frame = (kn_frame){0};
}

/* Centres and scales frame->row, and gives its squared length. */
static double centre_row(const kn_frame *frame)
{
    double *restrict row = frame->row;
    const double *restrict centre = frame->centre;
    double scale = frame->scale;
    for (size_t i = 0; i < frame->features; i++)
        row[i] = (row[i] - centre[i]) * scale;
    double sums[LANES] = {0};
    size_t i = 0;
    for (; i + LANES <= frame->features; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += row[i + lane] * row[i + lane];
    for (; i < frame->features; i++)
        sums[0] += row[i] * row[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static kiln_status explain_bad_row(const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    for (uint64_t at = span.first; at < span.end; at++)
        if (!isfinite(kn_svm_value(data, at)))
            return KN_INVALID("svm: row %" PRIu64 ", column %" PRId64 " (counting from 0) is %s; values must be finite",
                              row, kn_svm_index(data, span, at) - data->first_index,
                              kn_number(kn_svm_value(data, at)).text);
    return KN_FAIL(KILN_ERR_UNSUPPORTED,
                   "svm: row %" PRIu64
                   " (counting from 0) lies more than 1e30 kernel widths from the others; scale the data",
                   row);
}

kiln_status kn_frame_write(kn_frame *frame, float *point, size_t depth, double *norm, const kiln_svm_data *data,
                           uint64_t row)
{
    double outside = expand(frame, data, row);
    *norm = centre_row(frame) + outside;
    if (!(*norm <= farthest * farthest))
        return explain_bad_row(data, row);
    for (size_t i = 0; i < frame->features; i++)
        point[i] = (float)frame->row[i];
    for (size_t i = frame->features; i < depth; i++)
        point[i] = i == frame->features ? (float)sqrt(outside) : 0;
    return KILN_OK;
}
