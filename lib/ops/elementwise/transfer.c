/* Copies a tensor's elements to and from packed host memory. A strided view goes through kiln_convert. */
#include "base/arith.h"
#include "ops/common/tensor.h"

#include <kiln/elementwise.h>

#include <inttypes.h>

typedef struct transfer {
    kiln_tensor view;
    kiln_tensor packed; /* This is the view itself, or scratch memory of its shape. */
    kiln_buffer *scratch;
    uint64_t offset; /* The offset counts bytes. */
    uint64_t bytes;
} transfer;

static kiln_status begin(transfer *job, const char *op, kiln_queue *queue, const kiln_tensor *tensor, size_t host_bytes)
{
    KN_REQUIRE(op, tensor);
    *job = (transfer){.view = *tensor};
    if (tensor->type == KILN_F64)
        job->view.type = KILN_U64; /* Statistics are f64 even on a device without double. */
    KILN_TRY(kn_check_input(op, "the tensor", queue, &job->view));
    job->packed = kiln_tensor_dense(tensor->buffer, job->view.type, tensor->rank, tensor->shape);
    job->bytes = kn_saturating_mul(kn_element_count(tensor), kiln_type_size(tensor->type));
    if (job->bytes > host_bytes)
        return KN_INVALID("%s: the tensor has %" PRIu64 " bytes, and the host's array only %zu", op, job->bytes,
                          host_bytes);
    if (job->bytes == 0)
        return KILN_OK;
    if (kn_is_dense(tensor)) {
        job->offset = (uint64_t)tensor->offset * kiln_type_size(tensor->type);
        return KILN_OK;
    }
    KILN_TRY(kiln_scratch_borrow(queue, &job->scratch, job->bytes));
    job->packed.buffer = job->scratch;
    return KILN_OK;
}

kiln_status kiln_tensor_write(kiln_queue *queue, const kiln_tensor *to, const void *from, size_t host_bytes)
{
    transfer job;
    KILN_TRY(begin(&job, "write tensor", queue, to, host_bytes));
    if (job.bytes == 0)
        return kiln_finish(queue);
    kiln_status status = kiln_write(queue, job.packed.buffer, job.offset, from, job.bytes);
    if (status == KILN_OK && job.scratch)
        status = kiln_convert(queue, &job.view, &job.packed);
    kiln_scratch_return(queue, &job.scratch);
    return status;
}

kiln_status kiln_tensor_read(kiln_queue *queue, void *to, const kiln_tensor *from, size_t host_bytes)
{
    transfer job;
    KILN_TRY(begin(&job, "read tensor", queue, from, host_bytes));
    if (job.bytes == 0)
        return kiln_finish(queue);
    kiln_status status = job.scratch ? kiln_convert(queue, &job.packed, &job.view) : KILN_OK;
    if (status == KILN_OK)
        status = kiln_read(queue, to, job.packed.buffer, job.offset, job.bytes);
    kiln_scratch_return(queue, &job.scratch);
    return status;
}
