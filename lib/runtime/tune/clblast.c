/* CLBlast checks little, indexes with int, and prints some of its errors. So everything is checked here first. */
#include "runtime/tune/clblast.h"

#include "base/arith.h"
#include "runtime/core/buffer.h"
#include "runtime/core/queue.h"
#include "runtime/tune/clblast_library.h"

#include <inttypes.h>

#define OP "CLBlast"

enum {
    FIRST_OWN_CODE = -1000 /* The codes above this are OpenCL's. */
};

kiln_status kn_clblast_load(kiln_context *context, const char *path)
{
    kn_proxy *proxy = context->device.proxy;
    KILN_TRY(proxy ? kn_proxy_load_clblast(proxy, path) : kn_clblast_library_open(&context->clblast, path));
    context->has_clblast = true;
    return KILN_OK;
}

void kn_clblast_release(kiln_context *context)
{
    kn_clblast_library_close(&context->clblast);
}

kiln_status kn_clblast_check(const kiln_context *context)
{
    KN_REQUIRE("CLBlast", context);
    return context->has_clblast ? KILN_OK : KN_FAIL(KILN_ERR_UNSUPPORTED, "%s", context->clblast_error);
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

static kiln_status own_failure(cl_int code)
{
    return KN_FAIL(KILN_ERR_UNSUPPORTED, OP ": it refuses the call with its status %d", (int)code);
}

static cl_int run(const kn_queue *queue, const kn_clblast_call *call, kiln_buffer *const *buffers, cl_event *event,
                  uint64_t *bytes)
{
    const kiln_context *context = queue->context;
    cl_mem memories[KN_CLBLAST_BUFFERS];
    for (int i = 0; i < KN_CLBLAST_BUFFERS; i++)
        memories[i] = kn_buffer_memory(buffers[i]);
    if (context->device.proxy)
        return kn_proxy_run_clblast(queue->handle, (kn_span){call, sizeof *call}, memories, event, bytes);
    kn_signals_keep();
    cl_int code = kn_clblast_library_run(context->clblast, queue->handle, call, memories, event, bytes);
    kn_signals_restore();
    return code;
}

static kiln_status enqueue(kn_queue *queue, const char *name, const kn_clblast_call *call, kiln_buffer *const *buffers)
{
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_LAUNCH_OF_KERNEL, name);
    cl_int code = run(queue, call, buffers, event, &(uint64_t){0});
    if (code == CL_BUILD_PROGRAM_FAILURE || code <= FIRST_OWN_CODE) {
        kn_queueing_end(queue->context);
        if (code == CL_BUILD_PROGRAM_FAILURE)
            return KN_FAIL(KILN_ERR_BUILD_FAILED, OP ": its kernels do not compile for this device");
        return own_failure(code);
    }
    KILN_TRY(kn_command_end(&command, queue, code, false));
    kn_count(queue->context, &queue->context->counters.launches);
    return KILN_OK;
}

kiln_status kn_clblast_gemm_workspace(kiln_queue *queue, uint64_t *bytes, const kn_clblast_product *product)
{
    KN_REQUIRE(OP, bytes);
    *bytes = 0;
    kn_queue *state = NULL;
    KILN_TRY(check_queue(&state, queue));
    KILN_TRY(check_product(NULL, product));
    uint64_t size = 0;
    cl_int code = run(state, &(kn_clblast_call){KN_CLBLAST_WORKSPACE, .product = *product},
                      (kiln_buffer *[KN_CLBLAST_BUFFERS]){NULL}, NULL, &size);
    KILN_TRY(code <= FIRST_OWN_CODE ? own_failure(code) : kn_context_status(state->context, code, OP));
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
    kiln_buffer *const buffers[] = {product->a.buffer, product->b.buffer, product->c.buffer,
                                    needed > 0 ? workspace : NULL};
    return enqueue(state, "CLBlast gemm", &(kn_clblast_call){KN_CLBLAST_PRODUCT, .product = *product}, buffers);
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
    KILN_TRY(check_convolution(state, convolution));
    kiln_buffer *const buffers[] = {convolution->images, convolution->weights, convolution->out, NULL};
    return enqueue(state, "CLBlast convgemm", &(kn_clblast_call){KN_CLBLAST_CONVOLUTION, .convolution = *convolution},
                   buffers);
}
