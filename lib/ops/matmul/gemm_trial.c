#include "ops/matmul/gemm_trial.h"

#include "base/memory.h"
#include "ops/matmul/reference.h"

#define PERIOD UINT64_C(61)

/* Any well-mixed function would do. */
static float value_at(uint64_t line, uint64_t k)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = (k * 2 * PERIOD + line + 1) * golden_ratio;
    bits = (bits ^ bits >> 32) * golden_ratio;
    return (float)(bits >> 40) * 0x1p-23f - 1;
}

float kn_trial_left(uint64_t row, uint64_t k)
{
    return value_at(row % PERIOD, k);
}

float kn_trial_right(uint64_t column, uint64_t k)
{
    return value_at(PERIOD + column % PERIOD, k);
}

static double dot(const float *a, const float *b, uint64_t depth)
{
    const kiln_tensor row = kiln_tensor_dense(NULL, KILN_F32, 2, (int64_t[]){1, (int64_t)depth});
    kiln_matmul_params params = KILN_MATMUL_PARAMS_INIT;
    params.transpose_b = true;
    return kn_matmul_reference(0, &row, a, &row, b, 0, &params).value;
}

/* Computes the results of one period. The operands are held as its rows, followed by its columns. */
static kiln_status compute_expected(kn_gemm_trial *trial, double gamma)
{
    uint64_t rows = KN_MIN(trial->size.rows, PERIOD);
    uint64_t count = rows + KN_MIN(trial->size.columns, PERIOD);
    uint64_t depth = trial->size.depth;
    double squares[2 * PERIOD] = {0};
    float *values = NULL;
    KILN_TRY(KN_NEW(values, count * depth));
    for (uint64_t i = 0; i < count; i++) {
        for (uint64_t k = 0; k < depth; k++)
            values[i * depth + k] = i < rows ? kn_trial_left(i, k) : kn_trial_right(i - rows, k);
        squares[i] = dot(values + i * depth, values + i * depth, depth);
        for (uint64_t row = 0; i >= rows && row < rows; row++) {
            double product = dot(values + row * depth, values + i * depth, depth);
            trial->expected[row * PERIOD + i - rows] =
                gamma == 0 ? product : exp(-gamma * (squares[row] + squares[i] - 2 * product));
        }
    }
    free(values);
    return KILN_OK;
}

kiln_status kn_gemm_trial_init(kn_gemm_trial *trial, kiln_context *context, kn_gemm_size size, uint64_t pitch,
                               double gamma)
{
    *trial = (kn_gemm_trial){.size = size, .pitch = pitch, .scale = gamma == 0 ? sqrt((double)size.depth) : 1};
    KILN_TRY(kiln_buffer_create(context, &trial->out, kn_saturating_mul(size.rows * pitch, sizeof(float)), NULL));
    KILN_TRY(KN_NEW(trial->expected, PERIOD * PERIOD));
    return compute_expected(trial, gamma);
}

void kn_gemm_trial_release(kn_gemm_trial *trial)
{
    kiln_buffer_destroy(&trial->out);
    free(trial->expected);
}

static double error_of(const kn_gemm_trial *trial, const float *results)
{
    double worst = 0;
    for (uint64_t row = 0; row < trial->size.rows; row++) {
        const double *expected = trial->expected + row % PERIOD * PERIOD;
        for (uint64_t column = 0; column < trial->size.columns; column++) {
            double error = fabs((double)results[row * trial->pitch + column] - expected[column % PERIOD]);
            if (isnan(error))
                return error;
            worst = KN_MAX(worst, error);
        }
    }
    return worst / trial->scale;
}

kiln_status kn_gemm_trial_check(const kn_gemm_trial *trial, kiln_queue *queue, double *error)
{
    float *results = NULL;
    KILN_TRY(KN_NEW(results, trial->size.rows * trial->pitch));
    kiln_status status = kiln_read(queue, results, trial->out, 0, kiln_buffer_size(trial->out));
    if (status == KILN_OK)
        *error = error_of(trial, results);
    free(results);
    return status;
}

void kn_gemm_trial_candidates(kn_gemm_candidates *candidates, const kn_gemm_trial *trial, const kn_gemm_class *products)
{
    const kiln_context *context = kiln_buffer_context(trial->out);
    const kn_tile_config *tile = NULL;
    candidates->count = 0;
    do {
        size_t index = candidates->count++;
        tile = candidates->tiles[index] = kn_tile_config_usable(context, products, index);
        kiln_candidate *candidate = &candidates->at[index];
        *candidate = (kiln_candidate)KILN_CANDIDATE_INIT;
        candidate->name = tile ? tile->name : KN_CLBLAST_NAME;
        candidate->output = trial->out;
        candidate->is_default = tile == kn_tile_config_default(context, products);
    } while (tile);
}
