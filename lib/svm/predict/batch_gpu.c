/* Predicting a batch of samples that is on the device, in the gpu family. */
#include "svm/predict/batch.h"

enum {
    PRODUCTS_PER_ACCESS = 32, /* Reading a float from memory takes about as long as this many multiply-adds. */
    ACCESSES_PER_TERM = 2,
    ACCESSES_PER_PAIR = 16, /* The sum and the svm_pair may each take a cache line for only a few samples. */
    ACCESSES_PER_CLASS = 8,
    ACCESSES_PER_ELEMENT = 3, /* A sweep of the coupling reads each element of the matrix twice, among other things. */
    WIDEST_SPARSE_THIN_BATCH = 16,
    WIDEST_FEW_RUNS = 16, /* With more samples, neighbouring work-items read whole cache lines of the pool anyway. */
    FEW_RUNS_SHARE = 8,   /* Runs are few if their work-items would be under this part of those that fill the device. */
    TOTALS_PER_SHARER = 8, /* Another work-item shares a merge for this many totals, up to the next limit. */
    MOST_SHARERS = 16,
    LONG_ROW = 8192, /* A whole work-group shares a row of a tensor that has more columns or features. */
    ITERATIONS_PER_FEATURE = 4,
    FIXED_ITERATIONS = 128 /* The loop iterations of a work-item that do not grow with the model. */
};

/* Launches this many work-items, each of which has about this many accesses to memory and loop iterations. */
static kiln_status launch(const kiln_svm_predictor *predictor, const char *name, uint64_t items, uint64_t accesses,
                          uint64_t iterations, kn_args *args)
{
    const kn_kernels *kernels = &predictor->device.kernels;
    if (items == 0)
        return KILN_OK;
    KILN_TRY(kn_check_iterations(kernels, "svm predict", FIXED_ITERATIONS + iterations));
    return kn_svm_launch_sliced(&predictor->device, name, kn_divide_up(items, kernels->group),
                                kn_saturating_mul(1 + accesses, (uint64_t)PRODUCTS_PER_ACCESS * kernels->group), args);
}

/* Memory */

/* Gives the columns of scratch that the coupling has for each sample. */
static uint32_t span_of(const kiln_svm_predictor *predictor)
{
    uint32_t group = predictor->device.kernels.group;
    return predictor->classes <= group ? 1u << kn_log2_up(predictor->classes)
                                       : (uint32_t)kn_round_up(predictor->classes, group);
}

static uint64_t scratch_bytes(const kiln_svm_predictor *predictor, bool probabilities)
{
    uint64_t classes = predictor->pair_count == 1 ? 0 : predictor->classes;
    if (probabilities && classes > 0)
        return sizeof(float) * (classes + SVM_COUPLING_ROWS) * span_of(predictor);
    return sizeof(float) * SVM_TALLY_ROWS * classes;
}

static uint64_t totals_bytes(const kiln_svm_predictor *predictor)
{
    return predictor->runs.merges ? sizeof(wide) * (uint64_t)predictor->runs.whole.run_count : 0;
}

/* A vote that goes back to the kernel values needs them all at once. */
static bool can_take_chunks(const kiln_svm_predictor *predictor)
{
    return predictor->runs.chunks && !predictor->matrix.function.keep_underflow;
}

uint64_t kn_gpu_bytes_per_sample(const kiln_svm_predictor *predictor, bool probabilities)
{
    const kn_model_chunk *chunk = can_take_chunks(predictor) ? predictor->runs.chunks : &predictor->runs.whole;
    return sizeof(float) * (uint64_t)chunk->vector_count + totals_bytes(predictor) +
           scratch_bytes(predictor, probabilities);
}

/* A narrow batch takes the whole model at once, which needs fewer launches and gives each more work-groups. */
static bool takes_chunks(const kiln_svm_predictor *predictor)
{
    uint64_t bytes = sizeof(float) * (uint64_t)predictor->vectors.count * predictor->pitch;
    return can_take_chunks(predictor) && (predictor->most_samples || bytes > kn_batch_budget(predictor));
}

/* Kernel values */

/* Gives the most loop iterations of a work-item for a thin batch, even if the compiler unrolls nothing. */
static uint64_t thin_iterations(const kiln_svm_predictor *predictor)
{
    if (predictor->matrix.function.layout == SVM_DENSE)
        return ITERATIONS_PER_FEATURE * (uint64_t)predictor->matrix.function.depth;
    return (uint64_t)predictor->vectors.longest * (2 + kn_log2_up(predictor->samples.longest));
}

/* Most of a tile of the matrix product would be wasted on a thin batch. */
static bool is_thin(const kiln_svm_predictor *predictor)
{
    uint32_t loop_cap = predictor->device.kernels.loop_cap;
    uint32_t half_a_tile = predictor->device.strip_columns / 2;
    bool is_dense = predictor->matrix.function.layout == SVM_DENSE;
    return predictor->samples.count <= (is_dense ? half_a_tile : KN_MIN(half_a_tile, WIDEST_SPARSE_THIN_BATCH)) &&
           (!loop_cap || FIXED_ITERATIONS + thin_iterations(predictor) <= loop_cap);
}

static kiln_status queue_thin_values(const kiln_svm_predictor *predictor, const kn_model_chunk *chunk)
{
    const svm_function *function = &predictor->matrix.function;
    uint64_t count = predictor->samples.count;
    uint64_t steps = thin_iterations(predictor);
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(predictor->store.pool), kiln_arg_u32(predictor->pitch),
                kiln_arg_u32(predictor->samples.count), kiln_arg_buffer(predictor->vectors.table),
                kiln_arg_u32(chunk->first_vector), kiln_arg_u32(chunk->vector_count), KN_ARG_STRUCT(*function));
    kn_points_add_shards(&args, &predictor->vectors, predictor->samples.table);
    if (function->layout == SVM_DENSE) {
        uint64_t items =
            kn_round_up(chunk->vector_count, predictor->device.kernels.group) * kn_divide_up(count, SVM_THIN_SAMPLES);
        return launch(predictor, "svm_thin_dense", items, function->depth + SVM_THIN_SAMPLES, steps, &args);
    }
    return launch(predictor, "svm_thin_sparse", chunk->vector_count * count, ACCESSES_PER_PAIR + steps, steps, &args);
}

static kiln_status plan_rows(kiln_svm_predictor *predictor, uint32_t rows)
{
    const kn_points *samples = &predictor->samples;
    if (samples->count == predictor->planned_count && samples->longest <= predictor->planned_longest)
        return KILN_OK;
    predictor->planned_count = 0;
    const svm_block block = {.width = samples->count, .pitch = predictor->pitch, .request_count = rows};
    kn_kernel_matrix_plan_block(&predictor->matrix, 0, block.width);
    KILN_TRY(kn_kernel_matrix_commit_plan(&predictor->matrix, &block, 1, rows, 0));
    predictor->planned_count = samples->count;
    predictor->planned_longest = samples->longest;
    return KILN_OK;
}

static kiln_status queue_values(const kiln_svm_predictor *predictor, const kn_model_chunk *chunk)
{
    if (is_thin(predictor))
        return queue_thin_values(predictor, chunk);
    const kn_row_store store = {.requests = chunk->requests, .pool = predictor->store.pool};
    return kn_kernel_matrix_compute_rows(&predictor->matrix, &store);
}

/* Sums */

/* Tells whether one work-item for each run and sample would leave most of the device idle. */
static bool has_few_runs(const kiln_svm_predictor *predictor, const kn_model_chunk *chunk)
{
    const kn_kernels *kernels = &predictor->device.kernels;
    uint64_t count = predictor->samples.count;
    return count <= WIDEST_FEW_RUNS && predictor->runs.longest_run > SVM_CLUSTER(kernels->group) &&
           count * chunk->run_count <= (uint64_t)kernels->filling_groups * kernels->group / FEW_RUNS_SHARE;
}

static kiln_status queue_runs(const kiln_svm_predictor *predictor, const kn_model_chunk *chunk)
{
    const kn_runs *runs = &predictor->runs;
    uint32_t count = predictor->samples.count;
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(runs->merges ? predictor->totals : predictor->sums),
                kiln_arg_buffer(predictor->store.pool), kiln_arg_u32(predictor->pitch), kiln_arg_u32(count),
                kiln_arg_buffer(runs->runs), kiln_arg_u32(chunk->first_run), kiln_arg_u32(chunk->run_count),
                kiln_arg_buffer(predictor->terms), kiln_arg_u32(chunk->first_vector));
    uint64_t terms = runs->longest_run;
    if (!has_few_runs(predictor, chunk))
        return launch(predictor, "svm_add_runs", kn_round_up(count, KN_MIN(count, SVM_RUN_COLUMNS)) * chunk->run_count,
                      ACCESSES_PER_TERM * (1 + terms), 2 * terms, &args);
    KN_ADD_ARGS(&args, kiln_arg_u32(runs->longest_run));
    uint64_t items = (uint64_t)count * chunk->run_count * SVM_CLUSTER(predictor->device.kernels.group);
    return launch(predictor, "svm_add_few_runs", items, terms, 3 * terms, &args);
}

static kiln_status queue_merges(const kiln_svm_predictor *predictor)
{
    const kn_runs *runs = &predictor->runs;
    uint32_t most = KN_MIN(MOST_SHARERS, predictor->device.kernels.group);
    uint32_t sharers = KN_MIN(1u << kn_log2_up(runs->longest_merge / TOTALS_PER_SHARER), most);
    uint64_t totals = kn_divide_up(runs->longest_merge, sharers);
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(predictor->sums), kiln_arg_buffer(predictor->totals),
                kiln_arg_u32(predictor->pitch), kiln_arg_u32(predictor->samples.count), kiln_arg_buffer(runs->merges),
                kiln_arg_u32(predictor->pair_count), kiln_arg_u32(sharers));
    return launch(predictor, "svm_merge_runs", (uint64_t)predictor->pair_count * predictor->samples.count * sharers,
                  ACCESSES_PER_TERM * (1 + totals), totals, &args);
}

/* Decisions */

/* The host cannot know when the samples converge without waiting, so it queues launches for the most sweeps that there
 * can be. Those after the last that was needed end at once. */
static kiln_status queue_coupling(const kiln_svm_predictor *predictor)
{
    const kn_kernels *kernels = &predictor->device.kernels;
    uint64_t classes = predictor->classes;
    uint32_t span = span_of(predictor);
    uint64_t cluster = KN_MIN(span, kernels->group);
    uint64_t items = cluster * predictor->samples.count;
    uint64_t accesses = ACCESSES_PER_ELEMENT * classes * (span / cluster);
    uint64_t iterations = (classes + 1) * (3 + 2 * (span / cluster));
    /* A work-group is no faster for having the device to itself. */
    uint64_t sweep_products =
        accesses * PRODUCTS_PER_ACCESS * KN_MAX(items, (uint64_t)kernels->filling_groups * kernels->group);
    uint64_t all = KN_MAX(classes, SVM_LEAST_SWEEPS);
    uint64_t each = KN_MIN(kernels->slice_products / sweep_products,
                           kernels->loop_cap ? (kernels->loop_cap - FIXED_ITERATIONS) / iterations : all);
    each = KN_MIN(KN_MAX(each, 1), all);
    for (uint64_t done = 0; done < all; done += each) {
        kn_args args = {0};
        KN_ADD_ARGS(&args, kiln_arg_buffer(predictor->scratch), kiln_arg_u32(predictor->samples.count),
                    kiln_arg_u32(predictor->classes), kiln_arg_u32(span),
                    kiln_arg_u32((uint32_t)KN_MIN(each, all - done)));
        KILN_TRY(launch(predictor, "svm_couple", items, each * accesses, each * iterations, &args));
    }
    return KILN_OK;
}

static kiln_status launch_deciding(const kiln_svm_predictor *predictor, const kn_batch_outputs *results,
                                   const char *name, uint64_t items, uint64_t accesses)
{
    /* A vote may go twice through the terms of each of a class's pairs. */
    uint64_t terms = results->outputs.keep_underflow ? 2 * kn_terms_of_a_class(predictor) : 0;
    kn_args args = {0};
    KN_ADD_ARGS(&args, KN_DECIDE_ARGS(predictor, results), kiln_arg_u32(span_of(predictor)));
    return launch(predictor, name, items, accesses + ACCESSES_PER_TERM * terms,
                  3 * (uint64_t)predictor->classes + terms, &args);
}

static kiln_status queue_decisions(const kiln_svm_predictor *predictor, const kn_batch_outputs *results)
{
    uint64_t count = predictor->samples.count;
    uint64_t classes = predictor->classes;
    if (predictor->pair_count != 1)
        KILN_TRY(
            launch_deciding(predictor, results, "svm_compare_classes", classes * count, ACCESSES_PER_PAIR * classes));
    if (predictor->pair_count > 1 && results->outputs.probabilities)
        KILN_TRY(queue_coupling(predictor));
    return launch_deciding(predictor, results, "svm_decide", count, ACCESSES_PER_CLASS * classes);
}

static kiln_status reserve_batch(kiln_svm_predictor *predictor, const kn_batch_outputs *results, uint32_t rows)
{
    const kn_svm_device *device = &predictor->device;
    uint64_t pitch = predictor->pitch;
    uint64_t scratch =
        results->labels || results->values ? scratch_bytes(predictor, results->outputs.probabilities) : 0;
    KILN_TRY(kn_svm_grow(device, &predictor->store.pool, rows * pitch * sizeof(float)));
    KILN_TRY(kn_svm_grow(device, &predictor->sums, predictor->pair_count * pitch * sizeof(wide)));
    if (predictor->runs.merges)
        KILN_TRY(kn_svm_grow(device, &predictor->totals, totals_bytes(predictor) * pitch));
    if (scratch > 0)
        KILN_TRY(kn_svm_grow(device, &predictor->scratch, scratch * pitch));
    return is_thin(predictor) ? KILN_OK : plan_rows(predictor, rows);
}

kiln_status kn_queue_gpu_batch(kiln_svm_predictor *predictor, kn_span contents, const kn_batch_outputs *results)
{
    const kn_runs *runs = &predictor->runs;
    uint32_t count = predictor->samples.count;
    uint32_t unit = !is_thin(predictor) ? predictor->device.pitch_unit : count > 1 ? KN_QUAD_FLOATS : 1;
    predictor->pitch = (uint32_t)kn_round_up(count, unit);
    bool is_chunked = takes_chunks(predictor);
    const kn_model_chunk *chunks = is_chunked ? runs->chunks : &runs->whole;
    KILN_TRY(reserve_batch(predictor, results, chunks->vector_count));
    KILN_TRY(kn_queue_contents(predictor, contents));
    KILN_TRY(kn_points_compute_norms(&predictor->samples, &predictor->device, predictor->matrix.function,
                                     predictor->samples.table));
    for (size_t i = 0; i < (is_chunked ? runs->chunk_count : 1); i++) {
        KILN_TRY(queue_values(predictor, &chunks[i]));
        KILN_TRY(queue_runs(predictor, &chunks[i]));
    }
    if (runs->merges)
        KILN_TRY(queue_merges(predictor));
    return results->labels || results->values ? queue_decisions(predictor, results) : KILN_OK;
}

kiln_status kn_queue_gpu_transform(const kiln_svm_predictor *predictor, svm_transform transform, kn_args *args)
{
    uint32_t group = predictor->device.kernels.group;
    uint32_t readers = KN_MAX(transform.columns, transform.features) > LONG_ROW ? group : SVM_CLUSTER(group);
    uint64_t values = kn_transform_is_sparse(&predictor->transform) ? 2 * (uint64_t)transform.features
                                                                    : KN_QUAD_FLOATS * (uint64_t)transform.quads;
    uint64_t steps =
        kn_divide_up(values, readers) + kn_divide_up(transform.columns, readers) * (2 + kn_log2_up(transform.features));
    KN_ADD_ARGS(args, kiln_arg_u32(readers));
    return launch(predictor, "svm_transform_samples", (uint64_t)readers * predictor->samples.count,
                  ACCESSES_PER_TERM * steps, steps + 2 * (uint64_t)readers, args);
}

kiln_status kn_queue_picking(kiln_svm_predictor *predictor, const uint32_t *columns, uint32_t count)
{
    const kn_svm_device *device = &predictor->device;
    uint64_t sums = (uint64_t)predictor->pair_count * count;
    KILN_TRY(kn_svm_grow(device, &predictor->totals, sums * sizeof(wide)));
    KILN_TRY(kn_svm_grow(device, &predictor->picked_columns, count * sizeof *columns));
    KILN_TRY(kiln_write_async(device->kernels.queue, predictor->picked_columns, 0, columns, count * sizeof *columns));
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(predictor->totals), kiln_arg_buffer(predictor->sums),
                kiln_arg_u32(predictor->pitch), kiln_arg_u32(count), kiln_arg_buffer(predictor->picked_columns),
                kiln_arg_u32(predictor->pair_count));
    return launch(predictor, "svm_pick_sums", sums, ACCESSES_PER_PAIR, 0, &args);
}
