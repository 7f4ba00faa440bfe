/* Kernel values on the host, straight from the caller's numbers, in double or wider. They check the device's floats,
 * and take their place where those are not enough. */
#ifndef KN_SVM_KERNEL_EXACT_H
#define KN_SVM_KERNEL_EXACT_H

#include "svm/data/data.h"
#include "svm/kernel/double_double.h"

#include <kiln/context.h>

typedef struct kn_svm_kernel {
    kiln_svm_kernel kind;
    int32_t degree;
    double gamma;
    double coef0;
} kn_svm_kernel;

static inline kn_svm_kernel kn_kernel_of(const kiln_svm_params *params)
{
    return (kn_svm_kernel){params->kernel, params->degree, params->gamma, params->coef0};
}

/* The error that single precision causes in the kernel values between some rows. */
typedef struct kn_float_error {
    double bound;    /* The greatest error of one value. */
    double typical;  /* The usual error of one value. */
    bool is_uneven;  /* A few rows may have far greater errors than the rest, so a sample of rows says little. */
    bool is_shifted; /* The device's sums lack a constant, since the rows of a linear kernel were centred. */
} kn_float_error;

/* Gives the greatest error of a weighted sum, for each unit of error in its values. `total` is the sum of the weights'
 * magnitudes, and `length` their Euclidean norm. A few errors may all have one sign, while many add up like a random
 * walk. */
static inline double kn_error_gain(double total, double length)
{
    return total < 4 * length ? total : 4 * length;
}

/* Sorts the values, of which there must be some, and gives their median distance from their median. `median` may be
 * NULL. */
double kn_median_deviation(double *values, size_t count, double *median);

typedef struct kn_exact_kernel {
    kn_svm_kernel kernel;
    bool is_extended; /* Dot products, their powers and the sums of values are computed in double-double. */
} kn_exact_kernel;

/* Picks arithmetic that is enough for sums of values whose weights add up to `weight` in magnitude. */
kn_exact_kernel kn_exact_kernel_for(kn_svm_kernel kernel, kn_float_error error, double weight);

/* Gives the kernel value of two rows. With a precomputed kernel, only the serial number of `vector` is used. */
kn_dd kn_exact_value(const kn_exact_kernel *exact, const kiln_svm_data *samples, uint64_t sample,
                     const kiln_svm_data *vectors, uint64_t vector);

static inline kn_dd kn_add_term(const kn_exact_kernel *exact, kn_dd sum, double weight, kn_dd value)
{
    return exact->is_extended ? kn_dd_add(sum, kn_dd_multiply(kn_dd_of(weight), value))
                              : kn_dd_of(sum.high + weight * value.high);
}

/* Estimates the cost of one kernel value between rows of this data, in multiplications. */
double kn_exact_cost(const kiln_svm_data *data);

/* Work on the host for each of some items. */
typedef struct kn_host_job {
    const char *op;
    uint64_t count;
    double cost; /* The cost of one item, in multiplications. */
    kiln_status (*run)(void *user, uint64_t first, uint64_t end);
    void *user;
    kiln_progress_fn proceed; /* This can cancel the job, and may be NULL. */
    void *proceed_user;
    size_t threads; /* As kn_job_threads gives them. */
} kn_host_job;

/* Beside the host device, such work keeps to that device's cap on threads. */
size_t kn_job_threads(const kiln_queue *queue);

#define KN_LEAST_TASKS 3 /* Work of fewer tasks stays on the calling thread. */

/* Shares the items out among threads, if that pays. */
kiln_status kn_run_on_host(const kn_host_job *job);

/* A pass over rows that hold `values` in all. Threads take chunks of the rows, if that pays. `run` must keep each row's
 * result apart, so that none depends on the chunks. After a failure the calling thread runs all the rows again, and so
 * the first bad row is the one that is reported. */
kiln_status kn_run_pass(kiln_status (*run)(void *user, uint64_t first, uint64_t end), void *user, uint64_t rows,
                        uint64_t values, size_t threads);

#endif
