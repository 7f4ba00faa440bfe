/* A launch that is checked against the host. The device runs it as it would unchecked. */
#include "runtime/launch/launch.h"
#include "runtime/verify/judge.h"
#include "runtime/verify/verifier.h"

typedef struct check {
    kn_queue *queue;
    kn_ndrange shape; /* The launch, with a local size that is known, and that the host can take. */
    kn_judge judge;
} check;

static bool fits_host(const kn_ndrange *shape, const host_kernel *code)
{
    return shape->group[0] * shape->group[1] * shape->group[2] <= kn_host_max_group_size(code);
}

static kiln_status fix_group(kn_ndrange *shape, kiln_kernel *kernel, const host_kernel *code)
{
    if (shape->picker == KN_DRIVER_PICKS || (shape->picker == KN_KILN_PICKS && !fits_host(shape, code))) {
        KILN_TRY(kn_group_pick_small(shape, kernel));
        shape->picker = KN_CALLER_PICKS;
    }
    if (!fits_host(shape, code))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the group is over this kernel's limit of %zu on the host",
                       kn_host_max_group_size(code));
    return KILN_OK;
}

/* Does all that comes before the launch. Release the judge whether or not this succeeds. */
static kiln_status begin(check *work, kiln_kernel *kernel, const kiln_arg *args, const kiln_verify_params *params)
{
    KILN_TRY(kn_judge_prepare(&work->judge, kernel, args, params));
    KILN_TRY(fix_group(&work->shape, kernel, work->judge.code));
    kn_host_repetition *launch = &work->judge.launch;
    launch->axes = work->shape.axes;
    memcpy(launch->offset, work->shape.offset, sizeof launch->offset);
    memcpy(launch->items, work->shape.items, sizeof launch->items);
    memcpy(launch->group, work->shape.group, sizeof launch->group);
    return kn_copies_read_before(&work->judge.copies, work->queue);
}

static kiln_status decide(check *work, const kiln_arg *args)
{
    KILN_TRY(kn_copies_read_device(&work->judge.copies, work->queue, args));
    return kn_judge_decide(&work->judge);
}

/* The first run may differ because other work has changed its memory, or because the driver picked another local size.
 * So the device is accused only if it differs again, on memory of its own and with the host's local size. */
static kiln_status confirm(check *work)
{
    kn_stand_ins stand_ins = {0};
    kiln_status status = kn_stand_ins_make(&stand_ins, &work->judge.copies, work->queue);
    if (status == KILN_OK)
        status = kn_launch_enqueue(work->queue, work->judge.kernel, &work->shape, stand_ins.args);
    if (status == KILN_OK)
        status = decide(work, stand_ins.args);
    KN_KEEPING_MESSAGE(kn_queue_drain(work->queue));
    kn_stand_ins_release(&stand_ins, &work->judge.copies);
    return status;
}

static kiln_status finish(check *work)
{
    kiln_status status = decide(work, work->judge.copies.args);
    return status == KILN_ERR_MISMATCH ? confirm(work) : status;
}

static kiln_status name_kernel(const kiln_kernel *kernel, kiln_status status)
{
    return status == KILN_OK ? KILN_OK : KN_FAIL(status, "launch %s: %s", kernel->name, kiln_last_error());
}

bool kn_launch_is_sampled(const kn_queue *queue, kiln_kernel *kernel)
{
    return !kernel->program->skips_verification && !kn_verify_is_in_step(queue) &&
           kernel->launches++ % queue->context->verify_every == 0;
}

kiln_status kn_launch_sampled(kn_queue *queue, double *checking_seconds, kiln_kernel *kernel, const kn_ndrange *shape,
                              const kiln_arg *args)
{
    check work = {.queue = queue, .shape = *shape};
    atomic_bool *has_warned = &kernel->program->has_warned_unverified;
    double start = kn_now();
    kiln_status begun = name_kernel(kernel, begin(&work, kernel, args, &(kiln_verify_params)KILN_VERIFY_PARAMS_INIT));
    kiln_status status = begun == KILN_OK ? KILN_OK : kn_verify_conclude(queue, begun, has_warned);
    *checking_seconds = kn_now() - start;
    if (status == KILN_OK)
        status = kn_launch_counted(queue, kernel, shape, args);
    bool is_checked = status == KILN_OK && begun == KILN_OK;
    if (is_checked)
        kn_queue_drain(queue);
    start = kn_now();
    if (is_checked)
        status = kn_verify_conclude(queue, name_kernel(kernel, finish(&work)), has_warned);
    kn_judge_release(&work.judge);
    *checking_seconds += kn_now() - start;
    return status;
}

kiln_status kiln_launch_verified(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                                 size_t arg_count, const kiln_verify_params *params)
{
    kiln_verify_params resolved = KILN_VERIFY_PARAMS_INIT;
    KILN_TRY(kn_take_params("launch", &resolved, params));
    KILN_TRY(kn_verify_check_tolerance("launch", "the absolute tolerance", resolved.absolute));
    KILN_TRY(kn_verify_check_tolerance("launch", "the relative tolerance", resolved.relative));
    kn_queue *state = NULL;
    kn_ndrange shape;
    KILN_TRY(kn_launch_prepare(&state, &shape, queue, kernel, &range, args, arg_count));
    if (kn_ndrange_is_empty(&shape))
        return KILN_OK;
    if (state->context->device.is_host)
        return kn_launch_counted(state, kernel, &shape, args);

    check work = {.queue = state, .shape = shape};
    kiln_status status = name_kernel(kernel, begin(&work, kernel, args, &resolved));
    if (status == KILN_OK)
        status = kn_launch_counted(state, kernel, &shape, args);
    if (status == KILN_OK) {
        status = name_kernel(kernel, finish(&work));
        if (!state->has_failed && (status == KILN_OK || status == KILN_ERR_MISMATCH))
            kn_verify_record(state->context, status);
    }
    kn_judge_release(&work.judge);
    return status;
}
