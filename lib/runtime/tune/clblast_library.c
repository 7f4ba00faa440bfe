#include "runtime/tune/clblast_library.h"

#include "base/memory.h"

#include <clblast_c.h>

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

struct kn_clblast_library {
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

kiln_status kn_clblast_library_open(kn_clblast_library **library, const char *path)
{
    void *opened = NULL;
    KILN_TRY(open_library(&opened, path));
    const kn_clblast_library found = {(gemm_fn)kn_library_function(opened, "CLBlastSgemmWithTempBuffer"),
                                      (temp_size_fn)kn_library_function(opened, "CLBlastSGemmTempBufferSize"),
                                      (convgemm_fn)kn_library_function(opened, "CLBlastSconvgemm"),
                                      (clear_cache_fn)kn_library_function(opened, "CLBlastClearCache")};
    if (!found.gemm || !found.temp_size || !found.convgemm || !found.clear_cache)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s is not CLBlast 1.5.3 or later: it lacks a function",
                       path ? path : kn_clblast_library_names[0]);
    KILN_TRY(KN_NEW(*library, 1));
    **library = found;
    kn_lock(&users_lock);
    users++;
    kn_unlock(&users_lock);
    return KILN_OK;
}

void kn_clblast_library_close(kn_clblast_library **library)
{
    if (!*library)
        return;
    kn_lock(&users_lock);
    if (--users == 0)
        (*library)->clear_cache();
    kn_unlock(&users_lock);
    free(*library);
    *library = NULL;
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

static cl_int measure_workspace(const kn_clblast_library *library, cl_command_queue queue,
                                const kn_clblast_product *product, uint64_t *bytes)
{
    const kn_clblast_matrix *a = &product->a;
    const kn_clblast_matrix *b = &product->b;
    size_t size = 0;
    CLBlastStatusCode code = library->temp_size(
        layout_of(product), transpose_of(product, a), transpose_of(product, b), (size_t)product->m, (size_t)product->n,
        (size_t)product->k, (size_t)a->offset, (size_t)a->stride, (size_t)b->offset, (size_t)b->stride,
        (size_t)product->c.offset, (size_t)product->c.stride, &queue, &size);
    *bytes = size;
    return code;
}

static cl_int multiply(const kn_clblast_library *library, cl_command_queue queue, const kn_clblast_product *product,
                       const cl_mem *buffers, cl_event *event)
{
    const kn_clblast_matrix *a = &product->a;
    const kn_clblast_matrix *b = &product->b;
    const kn_clblast_matrix *c = &product->c;
    return library->gemm(layout_of(product), transpose_of(product, a), transpose_of(product, b), (size_t)product->m,
                         (size_t)product->n, (size_t)product->k, product->alpha, buffers[0], (size_t)a->offset,
                         (size_t)a->stride, buffers[1], (size_t)b->offset, (size_t)b->stride, product->beta, buffers[2],
                         (size_t)c->offset, (size_t)c->stride, &queue, event, buffers[3]);
}

static cl_int convolve(const kn_clblast_library *library, cl_command_queue queue, const kn_clblast_convolution *job,
                       const cl_mem *buffers, cl_event *event)
{
    return library->convgemm(
        CLBlastKernelModeCrossCorrelation, (size_t)job->channels, (size_t)job->image_size[0],
        (size_t)job->image_size[1], (size_t)job->filter_size[0], (size_t)job->filter_size[1], (size_t)job->padding[0],
        (size_t)job->padding[1], (size_t)job->stride[0], (size_t)job->stride[1], (size_t)job->dilation[0],
        (size_t)job->dilation[1], (size_t)job->filters, (size_t)job->batch, buffers[0], (size_t)job->images_offset,
        buffers[1], (size_t)job->weights_offset, buffers[2], (size_t)job->out_offset, &queue, event);
}

cl_int kn_clblast_library_run(const kn_clblast_library *library, cl_command_queue queue, const kn_clblast_call *call,
                              const cl_mem *buffers, cl_event *event, uint64_t *bytes)
{
    if (call->routine == KN_CLBLAST_WORKSPACE)
        return measure_workspace(library, queue, &call->product, bytes);
    return call->routine == KN_CLBLAST_PRODUCT ? multiply(library, queue, &call->product, buffers, event)
                                               : convolve(library, queue, &call->convolution, buffers, event);
}
