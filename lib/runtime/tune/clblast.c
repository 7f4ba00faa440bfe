/* CLBlast checks little, indexes with int, and prints some of its errors. So everything is checked here first. */
#include "runtime/tune/clblast.h"

#include "base/arith.h"
#include "runtime/core/buffer.h"
#include "runtime/core/queue.h"

#include <clblast_c.h>

#include <inttypes.h>

#define OP "CLBlast"

enum {
    FIRST_OWN_CODE = -1000 /* The codes above this are OpenCL's. */
};

typedef CLBlastStatusCode (*gemm_fn)(CLBlastLayout, CLBlastTranspose, CLBlastTranspose, size_t, size_t, size_t, float,
                                     cl_mem, size_t, size_t, cl_mem, size_t, size_t, float, cl_mem, size_t, size_t,
                                     cl_command_queue *, cl_event *, cl_mem);
typedef CLBlastStatusCode (*temp_size_fn)(CLBlastLayout, CLBlastTranspose, CLBlastTranspose, size_t, size_t, size_t,
                                          size_t, size_t, size_t, size_t, size_t, size_t, cl_command_queue *, size_t *);
typedef CLBlastStatusCode (*convgemm_fn)(CLBlastKernelMode, size_t, size_t, size_t, size_t, size_t, size_t, size_t,
                                         size_t, size_t, size_t, size_t, size_t, size_t, cl_mem, size_t, cl_mem, size_t,
                                         cl_mem, size_t, cl_command_queue *, cl_event *);
typedef CLBlastStatusCode (*clear_cache_fn)(void);

_Static_assert(_Generic(&CLBlastSgemmWithTempBuffer, gemm_fn : 1, default : 0) &&
                   _Generic(&CLBlastSGemmTempBufferSize, temp_size_fn : 1, default : 0) &&
                   _Generic(&CLBlastSconvgemm, convgemm_fn : 1, default : 0),
               "these types are those of CLBlast's header");

struct kn_clblast {
    gemm_fn gemm;
    temp_size_fn temp_size;
    convgemm_fn convgemm;
    clear_cache_fn clear_cache;
};

/* CLBlast has one cache for the process, and can only clear all of it. */
static kn_mutex users_lock = KN_MUTEX_INIT;
static size_t users;

static kiln_status open_library(void **library, const char *path)
{
    const char *const given[] = {path, NULL};
    const char *const *names = path ? given : kn_clblast_library_names;
    *library = kn_library_open(names[0]);
    if (!*library)
        kn_set_error("CLBlast %s: %s", path ? "cannot be loaded" : "is not installed", kn_library_error());
    for (size_t i = 1; !*library && names[i]; i++)
        *library = kn_library_open(names[i]);
    return *library ? KILN_OK : KILN_ERR_UNSUPPORTED;
}

kiln_status kn_clblast_load(kiln_context *context, const char *path)
{
    void *library = NULL;
    KILN_TRY(open_library(&library, path));
    const struct kn_clblast found = {(gemm_fn)kn_library_function(library, "CLBlastSgemmWithTempBuffer"),
                                     (temp_size_fn)kn_library_function(library, "CLBlastSGemmTempBufferSize"),
                                     (convgemm_fn)kn_library_function(library, "CLBlastSconvgemm"),
                                     (clear_cache_fn)kn_library_function(library, "CLBlastClearCache")};
    if (!found.gemm || !found.temp_size || !found.convgemm || !found.clear_cache)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s is not CLBlast 1.5.3 or later: it lacks a function",
                       path ? path : kn_clblast_library_names[0]);
    KILN_TRY(KN_NEW(context->clblast, 1));
    *context->clblast = found;
    kn_lock(&users_lock);
    users++;
    kn_unlock(&users_lock);
    return KILN_OK;
}

void kn_clblast_release(kiln_context *context)
{
    if (!context->clblast)
        return;
    kn_lock(&users_lock);
    if (--users == 0)
        context->clblast->clear_cache();
    kn_unlock(&users_lock);
    free(context->clblast);
}

kiln_status kn_clblast_check(const kiln_context *context)
{
    KN_REQUIRE("CLBlast", context);
    return context->clblast ? KILN_OK : KN_FAIL(KILN_ERR_UNSUPPORTED, "%s", context->clblast_error);
}

static kiln_status check_queue(kn_queue **state, kiln_queue *queue)
{
    KILN_TRY(kn_queue_check(state, queue, OP));
    KILN_TRY(kn_clblast_check((*state)->context));
    if (kiln_queue_no_wait(queue))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, OP ": it may compile at any call, so a no-wait queue cannot use it");
    return KILN_OK;
}

static kiln_status check_extents(const uint64_t *extents, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (extents[i] == 0)
            return KN_INVALID(OP ": an extent, a stride or a dilation is 0");
        if (extents[i] > INT32_MAX)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, OP ": %" PRIu64 " does not fit its 32-bit indices", extents[i]);
    }
    return KILN_OK;
}

/* Without a queue, this checks only the indices and not the buffer. */
static kiln_status check_span(const kn_queue *queue, const kiln_buffer *buffer, uint64_t offset, uint64_t elements)
{
    if (offset > INT32_MAX || elements > INT32_MAX - offset)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, OP ": %" PRIu64 " elements from %" PRIu64 " do not fit its 32-bit indices",
                       elements, offset);
    return queue ? kn_check_range(OP, &(cl_mem){NULL}, queue, buffer, offset * sizeof(float), elements * sizeof(float))
                 : KILN_OK;
}

static kiln_status check_matrix(const kn_queue *queue, const kn_clblast_matrix *matrix, uint64_t rows, uint64_t columns)
{
    uint64_t lines = matrix->column_major ? columns : rows;
    uint64_t length = matrix->column_major ? rows : columns;
    KILN_TRY(check_extents((const uint64_t[]){rows, columns, matrix->stride}, 3));
    if (matrix->stride < length)
        return KN_INVALID(OP ": a stride of %" PRIu64 " is less than the %" PRIu64 " elements of a %s", matrix->stride,
                          length, matrix->column_major ? "column" : "row");
    return check_span(queue, matrix->buffer, matrix->offset, (lines - 1) * matrix->stride + length);
}

static kiln_status check_product(const kn_queue *queue, const kn_clblast_product *product)
{
    KN_REQUIRE(OP, product);
    KILN_TRY(check_matrix(queue, &product->a, product->m, product->k));
    KILN_TRY(check_matrix(queue, &product->b, product->k, product->n));
    return check_matrix(queue, &product->c, product->m, product->n);
}

static kiln_status own_failure(CLBlastStatusCode code)
{
    return KN_FAIL(KILN_ERR_UNSUPPORTED, OP ": it refuses the call with its status %d", (int)code);
}

static kiln_status end_command(kn_command *command, kn_queue *queue, CLBlastStatusCode code)
{
    if (code == CLBlastOpenCLBuildProgramFailure || code <= (int)FIRST_OWN_CODE) {
        kn_queueing_end(queue->context);
        if (code == CLBlastOpenCLBuildProgramFailure)
            return KN_FAIL(KILN_ERR_BUILD_FAILED, OP ": its kernels do not compile for this device");
        return own_failure(code);
    }
    KILN_TRY(kn_command_end(command, queue, code, false));
    kn_count(queue->context, &queue->context->counters.launches);
    return KILN_OK;
}

/* The layout is the output's, and an input that has the other is transposed. */
static CLBlastLayout layout_of(const kn_clblast_product *product)
{
    return product->c.column_major ? CLBlastLayoutColMajor : CLBlastLayoutRowMajor;
}

static CLBlastTranspose transpose_of(const kn_clblast_product *product, const kn_clblast_matrix *input)
{
    return input->column_major == product->c.column_major ? CLBlastTransposeNo : CLBlastTransposeYes;
}

kiln_status kn_clblast_gemm_workspace(kiln_queue *queue, uint64_t *bytes, const kn_clblast_product *product)
{
    KN_REQUIRE(OP, bytes);
    *bytes = 0;
    kn_queue *state = NULL;
    KILN_TRY(check_queue(&state, queue));
    KILN_TRY(check_product(NULL, product));
    const kn_clblast_matrix *a = &product->a;
    const kn_clblast_matrix *b = &product->b;
    size_t size = 0;
    CLBlastStatusCode code = state->context->clblast->temp_size(
        layout_of(product), transpose_of(product, a), transpose_of(product, b), (size_t)product->m, (size_t)product->n,
        (size_t)product->k, (size_t)a->offset, (size_t)a->stride, (size_t)b->offset, (size_t)b->stride,
        (size_t)product->c.offset, (size_t)product->c.stride, &state->handle, &size);
    KILN_TRY(code <= (int)FIRST_OWN_CODE ? own_failure(code) : kn_context_status(state->context, code, OP));
    KILN_TRY(check_span(NULL, NULL, 0, size / sizeof(float)));
    *bytes = size;
    return KILN_OK;
}

kiln_status kn_clblast_gemm(kiln_queue *queue, const kn_clblast_product *product, kiln_buffer *workspace)
{
    uint64_t needed = 0;
    KILN_TRY(kn_clblast_gemm_workspace(queue, &needed, product));
    kn_queue *state = kn_handle_object(queue);
    KILN_TRY(check_product(state, product));
    if (kiln_buffer_size(workspace) < needed)
        return KN_INVALID(OP ": the workspace has %" PRIu64 " bytes, and %" PRIu64 " are needed",
                          kiln_buffer_size(workspace), needed);
    if (needed > 0)
        KILN_TRY(kn_check_range(OP, &(cl_mem){NULL}, state, workspace, 0, needed));
    const kn_clblast_matrix *a = &product->a;
    const kn_clblast_matrix *b = &product->b;
    const kn_clblast_matrix *c = &product->c;
    kn_command command;
    cl_event *event = kn_command_begin(&command, state, KN_LAUNCH_OF_KERNEL, "CLBlast gemm");
    kn_signals_keep();
    CLBlastStatusCode code = state->context->clblast->gemm(
        layout_of(product), transpose_of(product, a), transpose_of(product, b), (size_t)product->m, (size_t)product->n,
        (size_t)product->k, product->alpha, kn_buffer_memory(a->buffer), (size_t)a->offset, (size_t)a->stride,
        kn_buffer_memory(b->buffer), (size_t)b->offset, (size_t)b->stride, product->beta, kn_buffer_memory(c->buffer),
        (size_t)c->offset, (size_t)c->stride, &state->handle, event, needed > 0 ? kn_buffer_memory(workspace) : NULL);
    kn_signals_restore();
    return end_command(&command, state, code);
}

static uint64_t volume(uint64_t a, uint64_t b, const uint64_t size[2])
{
    return kn_saturating_mul(a * b, size[0] * size[1]);
}

static kiln_status check_convolution(const kn_queue *queue, const kn_clblast_convolution *job)
{
    uint64_t out_size[2];
    KILN_TRY(check_extents((const uint64_t[]){job->batch, job->channels, job->filters}, 3));
    for (int axis = 0; axis < 2; axis++) {
        KILN_TRY(check_extents(
            (const uint64_t[]){job->image_size[axis], job->filter_size[axis], job->stride[axis], job->dilation[axis]},
            4));
        uint64_t padded = job->image_size[axis] + 2 * KN_MIN(job->padding[axis], INT32_MAX);
        uint64_t reach = (job->filter_size[axis] - 1) * job->dilation[axis] + 1;
        KILN_TRY(check_extents(&padded, 1));
        if (reach > padded)
            return KN_INVALID(OP ": the filter spans %" PRIu64 ", and the padded image only %" PRIu64, reach, padded);
        out_size[axis] = (padded - reach) / job->stride[axis] + 1;
    }
    KILN_TRY(check_span(queue, job->images, job->images_offset, volume(job->batch, job->channels, job->image_size)));
    KILN_TRY(
        check_span(queue, job->weights, job->weights_offset, volume(job->filters, job->channels, job->filter_size)));
    return check_span(queue, job->out, job->out_offset, volume(job->batch, job->filters, out_size));
}

kiln_status kn_clblast_convgemm(kiln_queue *queue, const kn_clblast_convolution *convolution)
{
    kn_queue *state = NULL;
    KILN_TRY(check_queue(&state, queue));
    KN_REQUIRE(OP, convolution);
    const kn_clblast_convolution *job = convolution;
    KILN_TRY(check_convolution(state, job));
    kn_command command;
    cl_event *event = kn_command_begin(&command, state, KN_LAUNCH_OF_KERNEL, "CLBlast convgemm");
    kn_signals_keep();
    CLBlastStatusCode code = state->context->clblast->convgemm(
        CLBlastKernelModeCrossCorrelation, (size_t)job->channels, (size_t)job->image_size[0],
        (size_t)job->image_size[1], (size_t)job->filter_size[0], (size_t)job->filter_size[1], (size_t)job->padding[0],
        (size_t)job->padding[1], (size_t)job->stride[0], (size_t)job->stride[1], (size_t)job->dilation[0],
        (size_t)job->dilation[1], (size_t)job->filters, (size_t)job->batch, kn_buffer_memory(job->images),
        (size_t)job->images_offset, kn_buffer_memory(job->weights), (size_t)job->weights_offset,
        kn_buffer_memory(job->out), (size_t)job->out_offset, &state->handle, event);
    kn_signals_restore();
    return end_command(&command, state, code);
}
