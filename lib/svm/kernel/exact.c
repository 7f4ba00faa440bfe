#include "svm/kernel/exact.h"

#include "base/arith.h"
#include "base/scheduler.h"

#include <math.h>
#include <string.h>

enum {
    LANES = 4,
    NARROWEST_COPY = 32,
    WIDEST_COPY = 1024,
    FUNCTION_COST = 16, /* The cost of an exponential and of finding two rows, in multiplications. */
    VALUE_COST = 8,     /* The cost of bringing a value from memory and converting it. */
    TASK_COST = 1 << 22 /* A task of this cost takes some milliseconds, which is worth starting a thread. */
};

kn_exact_kernel kn_exact_kernel_for(kn_svm_kernel kernel, kn_float_error error, double weight)
{
    /* A double has 29 more bits than a float. */
    bool double_is_enough = error.bound * weight < 0x1p29 * 1e-9 && !error.is_shifted;
    bool is_bounded = kernel.kind == KILN_SVM_RBF || kernel.kind == KILN_SVM_SIGMOID;
    return (kn_exact_kernel){kernel, !is_bounded && !double_is_enough};
}

double kn_median_deviation(double *values, size_t count, double *median)
{
    for (size_t sorted = 1; sorted < count; sorted++) {
        double next = values[sorted];
        size_t at = sorted;
        for (; at > 0 && values[at - 1] > next; at--)
            values[at] = values[at - 1];
        values[at] = next;
    }
    size_t middle = count / 2;
    if (median)
        *median = values[middle];
    /* The values that are nearest to the median lie side by side. */
    double deviation = HUGE_VAL;
    for (size_t first = 0; first + middle < count; first++)
        deviation = fmin(deviation, fmax(values[middle] - values[first], values[first + middle] - values[middle]));
    return deviation;
}

/* A position within a row. */
typedef struct cursor {
    const kiln_svm_data *data;
    kn_svm_row row;
    uint64_t at;
} cursor;

static cursor start_of(const kiln_svm_data *data, uint64_t row)
{
    kn_svm_row span = kn_svm_row_of(data, row);
    return (cursor){data, span, span.first};
}

static inline int64_t index_at(const cursor *own)
{
    return own->at < own->row.end ? kn_svm_index(own->data, own->row, own->at) : INT64_MAX;
}

/* Gives the next feature that either row has, and sets their values of it. At the end it gives INT64_MAX. */
static inline int64_t next_values(double *x, double *y, cursor *a, cursor *b)
{
    int64_t in_a = index_at(a);
    int64_t in_b = index_at(b);
    if (in_a == INT64_MAX && in_b == INT64_MAX)
        return INT64_MAX;
    *x = in_a <= in_b ? kn_svm_value(a->data, a->at++) : 0;
    *y = in_b <= in_a ? kn_svm_value(b->data, b->at++) : 0;
    return KN_MIN(in_a, in_b);
}

static inline double term_of(double x, double y, bool differences)
{
    return differences ? (x - y) * (x - y) : x * y;
}

/* Adds whole runs of LANES terms, and gives how many terms that was. The compiler makes vectors of the inner loops. */
#define DEFINE_ADD_RUNS(name, type)                                                                           \
    static uint64_t name(double lanes[LANES], const type *x, const type *y, uint64_t count, bool differences) \
    {                                                                                                         \
        double sums[LANES] = {0};                                                                             \
        uint64_t at = 0;                                                                                      \
        for (; differences && at + LANES <= count; at += LANES)                                               \
            for (unsigned i = 0; i < LANES; i++)                                                              \
                sums[i] += term_of((double)x[at + i], (double)y[at + i], true);                               \
        for (; !differences && at + LANES <= count; at += LANES)                                              \
            for (unsigned i = 0; i < LANES; i++)                                                              \
                sums[i] += term_of((double)x[at + i], (double)y[at + i], false);                              \
        memcpy(lanes, sums, sizeof sums);                                                                     \
        return at;                                                                                            \
    }

DEFINE_ADD_RUNS(add_float_runs, float)
DEFINE_ADD_RUNS(add_double_runs, double)

/* Gives the length of a dense copy of the row, in which every feature keeps its lane. */
static uint64_t end_of_copy(cursor row, int32_t first_index)
{
    row.at = KN_MAX(row.row.end, row.at + 1) - 1;
    return row.at < row.row.end ? (uint64_t)(index_at(&row) - first_index + LANES + 1) : 0;
}

static void make_copy(double *copy, uint64_t width, cursor row, int32_t first_index)
{
    memset(copy, 0, (size_t)width * sizeof *copy);
    for (; row.at < row.row.end; row.at++)
        copy[kn_svm_index(row.data, row.row, row.at) - first_index + LANES] = kn_svm_value(row.data, row.at);
}

/* Merging two well-filled rows mispredicts a branch at every other value, so short ones are made dense instead. */
static bool add_as_dense(double lanes[LANES], cursor a, cursor b, bool differences)
{
    int32_t first_index = a.data->first_index;
    uint64_t width = kn_divide_up(KN_MAX(end_of_copy(a, first_index), end_of_copy(b, first_index)), LANES) * LANES;
    if (width < NARROWEST_COPY || width > WIDEST_COPY || 8 * (a.row.end - a.at + b.row.end - b.at) < width)
        return false;
    double x[WIDEST_COPY];
    double y[WIDEST_COPY];
    make_copy(x, width, a, first_index);
    make_copy(y, width, b, first_index);
    add_double_runs(lanes, x, y, width, differences);
    return true;
}

/* Gives the sum of squared differences, or the dot product. A term's column picks its lane, so that dense and sparse
 * rows give the same bits. */
static double sum_terms(cursor a, cursor b, bool differences)
{
    const kiln_svm_data *data = a.data;
    double lanes[LANES] = {0};
    if (data == b.data && !data->row_starts) {
        const float *floats = data->values;
        const double *doubles = data->values;
        uint64_t done = data->type == KILN_F32
                            ? add_float_runs(lanes, floats + a.at, floats + b.at, data->columns, differences)
                            : add_double_runs(lanes, doubles + a.at, doubles + b.at, data->columns, differences);
        a.at += done;
        b.at += done;
    } else if (add_as_dense(lanes, a, b, differences)) {
        a.at = a.row.end;
        b.at = b.row.end;
    }
    double x = 0;
    double y = 0;
    for (int64_t index; (index = next_values(&x, &y, &a, &b)) != INT64_MAX;)
        lanes[(uint64_t)(index - data->first_index) % LANES] += term_of(x, y, differences);
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

static kn_dd extended_product(cursor a, cursor b)
{
    kn_dd sum = {0, 0};
    for (double x = 0, y = 0; next_values(&x, &y, &a, &b) != INT64_MAX;)
        if (x != 0 && y != 0)
            sum = kn_dd_add(sum, kn_dd_product(x, y));
    return sum;
}

static kn_dd power_of(kn_dd base, int32_t degree)
{
    kn_dd power = kn_dd_of(1);
    for (; degree > 1; degree /= 2) {
        power = degree % 2 ? kn_dd_multiply(power, base) : power;
        base = kn_dd_multiply(base, base);
    }
    return degree > 0 ? kn_dd_multiply(power, base) : power;
}

static double feature_at(cursor row, int64_t index)
{
    for (uint64_t end = row.row.end; row.at < end;) {
        uint64_t middle = row.at + (end - row.at) / 2;
        if (kn_svm_index(row.data, row.row, middle) < index)
            row.at = middle + 1;
        else
            end = middle;
    }
    return index_at(&row) == index ? kn_svm_value(row.data, row.at) : 0;
}

kn_dd kn_exact_value(const kn_exact_kernel *exact, const kiln_svm_data *samples, uint64_t sample,
                     const kiln_svm_data *vectors, uint64_t vector)
{
    const kn_svm_kernel *kernel = &exact->kernel;
    cursor a = start_of(samples, sample);
    cursor b = start_of(vectors, vector);
    if (kernel->kind == KILN_SVM_PRECOMPUTED)
        return kn_dd_of(feature_at(a, (int64_t)kn_svm_serial(vectors, vector)));
    if (kernel->kind == KILN_SVM_RBF)
        return kn_dd_of(kernel->gamma > 0 ? exp(-kernel->gamma * sum_terms(a, b, true)) : 1);
    kn_dd product = exact->is_extended ? extended_product(a, b) : kn_dd_of(sum_terms(a, b, false));
    if (kernel->kind == KILN_SVM_LINEAR)
        return product;
    if (kernel->kind == KILN_SVM_SIGMOID)
        return kn_dd_of(tanh(kernel->gamma * product.high + kernel->coef0));
    return power_of(kn_dd_add(kn_dd_multiply(kn_dd_of(kernel->gamma), product), kn_dd_of(kernel->coef0)),
                    kernel->degree);
}

double kn_exact_cost(const kiln_svm_data *data)
{
    return FUNCTION_COST + 2 * (double)kn_svm_stored(data) / (double)KN_MAX(data->rows, 1);
}

typedef struct sharing {
    const kn_host_job *job;
    uint64_t items_per_task;
} sharing;

static kiln_status run_task(void *user, size_t index, kn_chunk *chunk)
{
    (void)chunk;
    const sharing *shared = user;
    const kn_host_job *job = shared->job;
    uint64_t first = index * shared->items_per_task;
    return job->run(job->user, first, KN_MIN(first + shared->items_per_task, job->count));
}

size_t kn_job_threads(const kiln_queue *queue)
{
    const kiln_device_info *device = kiln_context_device(kiln_queue_context(queue));
    return device->has_compiler ? KN_THREADS_AUTO : device->compute_units;
}

kiln_status kn_run_on_host(const kn_host_job *job)
{
    sharing shared = {job, (uint64_t)(TASK_COST / KN_MAX(job->cost, 1)) + 1};
    size_t tasks = (size_t)kn_divide_up(job->count, shared.items_per_task);
    if (tasks < KN_LEAST_TASKS)
        return job->run(job->user, 0, job->count);
    return kn_run_tasks(&(kn_tasks){job->op, tasks, job->threads, run_task, &shared, job->proceed, job->proceed_user});
}

kiln_status kn_run_pass(kiln_status (*run)(void *user, uint64_t first, uint64_t end), void *user, uint64_t rows,
                        uint64_t values, size_t threads)
{
    double cost = VALUE_COST * (double)values;
    if (threads > 1 && rows >= KN_LEAST_TASKS && cost >= (double)KN_LEAST_TASKS * TASK_COST &&
        kn_run_on_host(&(kn_host_job){"svm", rows, cost / (double)rows, run, user, NULL, NULL, threads}) == KILN_OK)
        return KILN_OK;
    return run(user, 0, rows);
}
