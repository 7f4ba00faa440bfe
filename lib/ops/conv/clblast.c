/* Convolution by CLBlast, in both families. It takes only dense f32 NCHW, so other tensors go through the workspace, a
 * chunk of images at a time. The bias and the ReLU are elementwise ops. */
#include "ops/conv/conv.h"

#include "ops/common/tensor.h"
#include "runtime/tune/clblast_routines.h"

#include <kiln/elementwise.h>

enum {
    CHUNK_FLOATS = 1 << 23 /* A chunk of this size fills a GPU. */
};

static uint64_t in_floats(const conv_shape *shape)
{
    return kn_saturating_mul((uint64_t)shape->y.in * shape->x.in, shape->in_channels);
}

static uint64_t out_floats(const conv_shape *shape)
{
    return (uint64_t)shape->y.out * shape->x.out * shape->out_channels;
}

static uint64_t chunk_images(const conv_shape *shape)
{
    uint64_t images = CHUNK_FLOATS / (in_floats(shape) + out_floats(shape));
    return KN_MIN(KN_MAX(images, 1), shape->images);
}

static uint64_t padded_extent(const conv_axis *axis)
{
    return axis->in + 2 * (uint64_t)axis->pad;
}

/* The shape has 1 for a step that is never taken. */
static uint64_t stride_of(const conv_axis *axis)
{
    return axis->out == 1 ? padded_extent(axis) : axis->stride;
}

/* Tells whether the padding before the image, applied to both sides, gives these outputs. */
static bool pads_evenly(const conv_axis *axis)
{
    uint64_t reach = (uint64_t)(axis->taps - 1) * axis->dilation;
    return reach < padded_extent(axis) && (padded_extent(axis) - reach - 1) / stride_of(axis) + 1 == axis->out;
}

static const char *obstacle(const conv_shape *shape)
{
    if (shape->groups > 1)
        return "it has no groups";
    if (in_floats(shape) == 0)
        return "it takes no empty input";
    if (!pads_evenly(&shape->y) || !pads_evenly(&shape->x))
        return "it pads both sides alike";
    bool fits = in_floats(shape) <= INT32_MAX && in_floats(shape) + out_floats(shape) <= INT32_MAX &&
                KN_MAX(padded_extent(&shape->y), padded_extent(&shape->x)) <= INT32_MAX &&
                kn_conv_depth(shape) * shape->out_channels <= INT32_MAX;
    return fits ? NULL : "its indices have 32 bits";
}

static kiln_status measure(kn_conv_needs *needs, const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    const char *cause = kn_clblast_check(job->context) == KILN_OK ? obstacle(shape) : kiln_last_error();
    if (cause)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: clblast does not apply: %s", cause);
    *needs = (kn_conv_needs){chunk_images(shape) * (in_floats(shape) + out_floats(shape)) * sizeof(float),
                             KN_CONV_PACK_PLAIN};
    return KILN_OK;
}

static kiln_status prepare(kn_conv_job *job)
{
    if (kiln_queue_no_wait(job->kernels.queue))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: clblast does not apply: it cannot serve a no-wait queue");
    return KILN_OK;
}

/* Gives some of the images of a view, with their axes as NCHW. */
static kiln_tensor images_of(kiln_buffer *buffer, const conv_view *view, const conv_shape *shape, uint64_t first,
                             const int64_t extents[4])
{
    kiln_tensor images = kiln_tensor_dense(buffer, shape->is_half ? KILN_F16 : KILN_F32, 4, extents);
    const int64_t strides[] = {view->image, view->channel, view->row, view->column};
    images.offset = view->offset + (int64_t)first * view->image;
    memcpy(images.strides, strides, sizeof strides);
    return images;
}

/* Gives a dense f32 tensor in the workspace, with the shape of the images. */
static kiln_tensor in_workspace(kiln_buffer *workspace, uint64_t offset, const kiln_tensor *images)
{
    kiln_tensor dense = kiln_tensor_dense(workspace, KILN_F32, 4, images->shape);
    dense.offset = (int64_t)offset;
    return dense;
}

static kiln_status convolve(const kn_conv_job *job, const kiln_tensor *out, const kiln_tensor *in)
{
    const conv_shape *shape = &job->shape;
    const kn_clblast_convolution convolution = {.batch = (uint64_t)in->shape[0],
                                                .channels = shape->in_channels,
                                                .filters = shape->out_channels,
                                                .image_size = {shape->y.in, shape->x.in},
                                                .filter_size = {shape->y.taps, shape->x.taps},
                                                .padding = {shape->y.pad, shape->x.pad},
                                                .stride = {stride_of(&shape->y), stride_of(&shape->x)},
                                                .dilation = {shape->y.dilation, shape->x.dilation},
                                                .images = in->buffer,
                                                .weights = job->filters,
                                                .out = out->buffer,
                                                .images_offset = (uint64_t)in->offset,
                                                .out_offset = (uint64_t)out->offset};
    return kn_clblast_convgemm(job->kernels.queue, &convolution);
}

/* The zero is the workspace's first float, which the convolution has done with. */
static kiln_status add_bias_and_rectify(const kn_conv_job *job, const kiln_tensor *out)
{
    kiln_queue *queue = job->kernels.queue;
    kiln_tensor bias = kiln_tensor_dense(job->bias, KILN_F32, 3, (int64_t[]){job->shape.out_channels, 1, 1});
    kiln_tensor zero = kiln_tensor_dense(job->workspace, KILN_F32, 1, (int64_t[]){1});
    if (job->bias)
        KILN_TRY(kiln_elementwise(queue, out, out, &bias, KILN_OP_ADD));
    if (!job->shape.relu)
        return KILN_OK;
    KILN_TRY(kiln_fill(queue, job->workspace, 0, sizeof(float), &(float){0}, sizeof(float)));
    return kiln_elementwise(queue, out, out, &zero, KILN_OP_MAX);
}

static kiln_status run_chunk(const kn_conv_job *job, uint64_t first, int64_t images)
{
    const conv_shape *shape = &job->shape;
    kiln_tensor in =
        images_of(job->in, &shape->in, shape, first, (int64_t[]){images, shape->in_channels, shape->y.in, shape->x.in});
    kiln_tensor out = images_of(job->out, &shape->out, shape, first,
                                (int64_t[]){images, shape->out_channels, shape->y.out, shape->x.out});
    bool copy_in = shape->is_half || shape->in.end > INT32_MAX || !kn_is_dense(&in);
    bool copy_out = shape->is_half || shape->out.end > INT32_MAX || !kn_is_dense(&out);
    kiln_tensor dense_in = copy_in ? in_workspace(job->workspace, 0, &in) : in;
    kiln_tensor dense_out = copy_out ? in_workspace(job->workspace, (uint64_t)images * in_floats(shape), &out) : out;
    if (copy_in)
        KILN_TRY(kiln_convert(job->kernels.queue, &dense_in, &in));
    KILN_TRY(convolve(job, &dense_out, &dense_in));
    KILN_TRY(add_bias_and_rectify(job, &dense_out));
    return copy_out ? kiln_convert(job->kernels.queue, &out, &dense_out) : KILN_OK;
}

static kiln_status run(const kn_conv_job *job)
{
    uint64_t chunk = chunk_images(&job->shape);
    for (uint64_t first = 0; first < job->shape.images; first += chunk)
        KILN_TRY(run_chunk(job, first, (int64_t)KN_MIN(chunk, job->shape.images - first)));
    return KILN_OK;
}

const kn_conv_method kn_conv_clblast = {NULL, measure, prepare, run};
