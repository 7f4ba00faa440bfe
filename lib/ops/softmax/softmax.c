/* Softmax and its gradient: their checks. */
#include "ops/common/tensor.h"
#include "ops/softmax/launch.h"

#define FORWARD "softmax"
#define GRADIENT "softmax gradient"

static kiln_status check_rows(const char *op, const char *role, const kiln_device_info *device, const kiln_tensor *in,
                              int axis, unsigned flags)
{
    KILN_TRY(kn_check_description(op, role, device, in));
    if (!kn_is_float(in->type))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: %s is %s; it must be f16, f32 or f64", op, role,
                       kiln_type_name(in->type));
    if (flags & ~(unsigned)(KILN_SOFTMAX_MASKED_ROWS_ZERO | KILN_SOFTMAX_LOG))
        return KN_INVALID("%s: flags are 0x%x, which has unknown bits", op, flags);
    return kn_check_axis(op, &axis, in);
}

static kiln_status check_source(const char *op, const kiln_queue *queue, const char *out_role, const kiln_tensor *out,
                                const char *role, const kiln_tensor *in)
{
    KILN_TRY(kn_check_input(op, role, queue, in));
    return kn_same_view(out, in) ? KILN_OK : kn_check_apart(op, out_role, out, role, in);
}

kiln_status kiln_softmax_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in, int axis,
                               unsigned flags)
{
    KILN_TRY(check_rows(FORWARD, "in", device, in, axis, flags));
    return kn_describe_output(FORWARD, device, out, in->type, in->rank, in->shape);
}

kiln_status kiln_softmax(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, int axis, unsigned flags)
{
    kiln_tensor expected;
    KILN_TRY(kiln_softmax_check(kn_device_of(queue), &expected, in, axis, flags));
    KILN_TRY(kn_check_output(FORWARD, "out", queue, out, &expected));
    KILN_TRY(check_source(FORWARD, queue, "out", out, "in", in));
    return kn_softmax_launch(queue, out, in, NULL, axis, flags);
}

kiln_status kiln_softmax_gradient_check(const kiln_device_info *device, kiln_tensor *dx, const kiln_tensor *y,
                                        const kiln_tensor *dy, int axis, unsigned flags)
{
    KILN_TRY(check_rows(GRADIENT, "y", device, y, axis, flags));
    KILN_TRY(kn_check_description(GRADIENT, "dy", device, dy));
    if (dy->type != y->type || !kn_same_shape(dy, y))
        return KN_INVALID(GRADIENT ": y is %s %s and dy is %s %s; they must have one type and shape",
                          kiln_type_name(y->type), kn_shape_of(y).text, kiln_type_name(dy->type), kn_shape_of(dy).text);
    return kn_describe_output(GRADIENT, device, dx, y->type, y->rank, y->shape);
}

kiln_status kiln_softmax_gradient(kiln_queue *queue, const kiln_tensor *dx, const kiln_tensor *y, const kiln_tensor *dy,
                                  int axis, unsigned flags)
{
    kiln_tensor expected;
    KILN_TRY(kiln_softmax_gradient_check(kn_device_of(queue), &expected, y, dy, axis, flags));
    KILN_TRY(kn_check_output(GRADIENT, "dx", queue, dx, &expected));
    KILN_TRY(check_source(GRADIENT, queue, "dx", dx, "y", y));
    KILN_TRY(check_source(GRADIENT, queue, "dx", dx, "dy", dy));
    return kn_softmax_launch(queue, dx, y, dy, axis, flags);
}
