/* A convolution's plan: picking the algorithm, preparing it, and running it. */
#include "ops/conv/conv.h"

#include "base/memory.h"
#include "ops/common/tensor.h"
#include "ops/conv/check.h"

#include <kiln/verify.h>

#include <inttypes.h>

extern const kiln_source kn_conv_direct_cpu;
extern const kiln_source kn_conv_direct_gpu;
extern const kiln_source kn_conv_patches_cpu;
extern const kiln_source kn_conv_patches_gpu;
extern const kiln_source kn_conv_winograd_cpu;
extern const kiln_source kn_conv_winograd_gpu;
static const kn_specialization specialization = {"", false, KN_TYPE_BIT(KILN_F16) | KN_TYPE_BIT(KILN_F32)};
const kn_builtin kn_conv_direct_program = {&kn_conv_direct_cpu, &kn_conv_direct_gpu, &specialization, 1, true,
                                           KILN_SUB_GROUPS_NONE};
const kn_builtin kn_conv_patches_program = {&kn_conv_patches_cpu, &kn_conv_patches_gpu, &specialization, 1, true,
                                            KILN_SUB_GROUPS_NONE};
const kn_builtin kn_conv_winograd_program = {&kn_conv_winograd_cpu, &kn_conv_winograd_gpu, &specialization, 1, true,
                                             KILN_SUB_GROUPS_NONE};

struct kiln_conv_plan {
    kiln_conv_plan_info info;
    kn_conv_problem problem;
    const kn_conv_method *method; /* An empty output has no method. */
    kn_conv_packing packing;
    kn_conv_job job;           /* The job has as many images as one run of the method takes. */
    kn_host_tensor weights[2]; /* The filters and the bias, if a plan's runs can be verified. */
};

static const kn_conv_family *family_of(const kiln_conv_plan *plan)
{
    const kiln_context *context = plan->job.context;
    if (kiln_context_hints(context)->family != KILN_FAMILY_GPU)
        return &kn_conv_cpu_family;
    return kn_should_avoid_local_memory(kiln_context_device(context)) ? &kn_conv_unstaged_gpu_family
                                                                      : &kn_conv_gpu_family;
}

static bool is_plain_3x3(const conv_shape *shape)
{
    return shape->y.taps == 3 && shape->y.stride == 1 && shape->y.dilation == 1 && shape->x.taps == 3 &&
           shape->x.stride == 1 && shape->x.dilation == 1;
}

/* Takes this algorithm, if it applies and fits. */
static kiln_status try_algo(kiln_conv_plan *plan, kiln_conv_algo algo)
{
    const char *name = kiln_conv_algo_name(algo);
    const kn_conv_method *method = algo == KILN_CONV_CLBLAST ? &kn_conv_clblast : family_of(plan)->methods[algo];
    if (!method)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: %s does not apply: this kernel family lacks it", name);
    if (algo == KILN_CONV_WINOGRAD && !is_plain_3x3(&plan->job.shape))
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "conv2d: %s does not apply: it needs 3 x 3 filters, with a stride and a dilation of 1", name);
    kn_conv_needs needs = {0, KN_CONV_PACK_GROUPS};
    bool empty = kn_element_count(&plan->info.out) == 0;
    if (!empty && method->measure)
        KILN_TRY(method->measure(&needs, &plan->job));
    uint64_t limit =
        KN_MIN(plan->problem.params.workspace_limit, kiln_context_device(plan->job.context)->max_buffer_bytes);
    if (needs.workspace_bytes > limit)
        return KN_FAIL(KILN_ERR_OUT_OF_MEMORY,
                       "conv2d: too little workspace: %s needs %" PRIu64
                       " bytes on the device, and the limit is %" PRIu64,
                       name, needs.workspace_bytes, limit);
    plan->method = empty ? NULL : method;
    plan->packing = needs.packing;
    plan->info.algo = algo;
    plan->info.workspace_bytes = needs.workspace_bytes;
    return KILN_OK;
}

/* Takes an algorithm that the caller did not name. Its maths is judged here and not by a stored ranking, since those of
 * release 1.0 give Winograd's as full. */
static bool try_unnamed(kiln_conv_plan *plan, kiln_conv_algo algo)
{
    return (plan->problem.params.relaxed || kn_conv_math_of(algo) == KILN_MATH_FULL) && try_algo(plan, algo) == KILN_OK;
}

/* A stored choice of CLBlast is passed over on a no-wait queue, which it cannot serve. */
static bool try_stored(void *user, const char *name)
{
    kiln_conv_plan *plan = user;
    int end = kiln_queue_no_wait(plan->job.kernels.queue) ? KILN_CONV_CLBLAST : KN_CONV_ALGO_END;
    for (int algo = KILN_CONV_DIRECT; algo < end; algo++)
        if (strcmp(name, kiln_conv_algo_name((kiln_conv_algo)algo)) == 0)
            return try_unnamed(plan, (kiln_conv_algo)algo);
    return false;
}

static kiln_status choose(kiln_conv_plan *plan, bool use_stored)
{
    if (plan->problem.params.algo != KILN_CONV_AUTO)
        return try_algo(plan, plan->problem.params.algo);
    if (use_stored)
        KILN_TRY(kn_conv_offer_stored(&plan->problem, plan->job.context, try_stored, plan));
    if (plan->info.algo != KILN_CONV_AUTO)
        return KILN_OK;
    const kn_conv_family *family = family_of(plan);
    if (family->winograd_pays(&plan->job) && try_unnamed(plan, KILN_CONV_WINOGRAD))
        return KILN_OK;
    if (try_unnamed(plan, family->guess(&plan->job)))
        return KILN_OK;
    return try_algo(plan, KILN_CONV_IMPLICIT_GEMM);
}

static void set_geometry(kiln_conv_plan *plan, kiln_context *context)
{
    plan->job.context = context;
    plan->info.out = plan->problem.out;
    plan->job.layout = plan->problem.params.layout;
    conv_shape *shape = &plan->job.shape;
    *shape = plan->problem.shape;
    shape->images = KN_MIN(shape->images, INT32_MAX / (shape->y.out * shape->x.out));
}

kiln_status kn_conv_plan_estimate(kiln_conv_plan_info *info, const kn_conv_problem *problem, kiln_context *context)
{
    kiln_conv_plan plan = {.problem = *problem};
    set_geometry(&plan, context);
    KILN_TRY(choose(&plan, false));
    *info = plan.info;
    return KILN_OK;
}

/* Does all that may refuse the call or have to wait for a program, and queues nothing. */
static kiln_status set_up(kiln_conv_plan *plan, kiln_queue *queue, const kiln_tensor *filters, const kiln_tensor *bias)
{
    KILN_TRY(kn_check_input("conv2d", "filters", queue, filters));
    if (bias)
        KILN_TRY(kn_check_input("conv2d", "bias", queue, bias));
    set_geometry(plan, kiln_queue_context(queue));
    plan->job.kernels.queue = queue;
    KILN_TRY(choose(plan, true));
    if (!plan->method)
        return KILN_OK;
    if (plan->method->program)
        KILN_TRY(kn_kernels_get(&plan->job.kernels, queue, plan->method->program, 0));
    return plan->method->prepare ? plan->method->prepare(&plan->job) : KILN_OK;
}

static kiln_status check_tensors(const kn_conv_problem *problem, const kiln_queue *queue, const kiln_tensor *out,
                                 const kiln_tensor *in)
{
    KILN_TRY(kn_check_input("conv2d", "in", queue, in));
    if (in->type != problem->in.type || !kn_same_shape(in, &problem->in))
        return KN_INVALID("conv2d: in is %s of shape %s, and the plan is for %s of shape %s", kiln_type_name(in->type),
                          kn_shape_of(in).text, kiln_type_name(problem->in.type), kn_shape_of(&problem->in).text);
    KILN_TRY(kn_check_output("conv2d", "out", queue, out, &problem->out));
    return kn_check_apart("conv2d", "out", out, "in", in);
}

static kiln_status run_images(const kiln_conv_plan *plan, kiln_queue *queue, const kiln_tensor *out,
                              const kiln_tensor *in, kiln_buffer *workspace)
{
    kn_conv_job job = plan->job;
    job.kernels.queue = job.product.queue = queue;
    kn_kernels_update_slices(&job.kernels);
    kn_kernels_update_slices(&job.product);
    job.in = kn_element_count(in) ? in->buffer : NULL;
    job.out = out->buffer;
    job.workspace = workspace;
    job.shape.in = kn_conv_view_of(in, job.layout);
    job.shape.out = kn_conv_view_of(out, job.layout);
    for (uint32_t left = plan->problem.shape.images; left > 0; left -= job.shape.images) {
        job.shape.images = KN_MIN(job.shape.images, left);
        KILN_TRY(plan->method->run(&job));
        job.shape.in.offset += job.shape.images * job.shape.in.image;
        job.shape.out.offset += job.shape.images * job.shape.out.image;
    }
    return KILN_OK;
}

static kiln_status run(const kiln_conv_plan *plan, kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in,
                       kiln_buffer *workspace)
{
    kiln_buffer *scratch = NULL;
    if (!workspace && plan->info.workspace_bytes > 0)
        KILN_TRY(kiln_scratch_borrow(queue, &scratch, plan->info.workspace_bytes));
    kiln_status status = run_images(plan, queue, out, in, scratch ? scratch : workspace);
    kiln_scratch_return(queue, &scratch);
    return status;
}

kiln_status kiln_conv2d(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in, const kiln_tensor *filters,
                        const kiln_tensor *bias, const kiln_conv_params *params)
{
    kiln_conv_plan plan = {0};
    KILN_TRY(kn_conv_describe(&plan.problem, kn_device_of(queue), in, filters, bias, params));
    KILN_TRY(check_tensors(&plan.problem, queue, out, in));
    KILN_TRY(kn_check_apart("conv2d", "out", out, "filters", filters));
    if (bias)
        KILN_TRY(kn_check_apart("conv2d", "out", out, "bias", bias));
    KILN_TRY(set_up(&plan, queue, filters, bias));
    if (!plan.method)
        return KILN_OK;
    kn_op_check check;
    kn_op_check_begin(&check, queue, "conv2d", (const kiln_tensor *[]){in, filters, bias}, 3);
    kiln_status status = kn_conv_prepare_filters(&plan.job, plan.packing, filters, bias, true);
    if (status == KILN_OK)
        status = run(&plan, queue, out, in, NULL);
    kiln_scratch_return(queue, &plan.job.filters);
    kiln_scratch_return(queue, &plan.job.bias);
    if (kn_op_check_fetch(&check, status, "out", out))
        kn_conv_compare(&check, check.in + 1, &plan.problem.params, plan.info.algo);
    return kn_op_check_end(&check, status);
}

static void drop_weights(kiln_conv_plan *plan)
{
    for (size_t i = 0; i < KN_COUNT_OF(plan->weights); i++) {
        free(plan->weights[i].values);
        plan->weights[i].values = NULL;
    }
}

/* A plan works without these copies, and the queue keeps any failure of its own. */
static void keep_weights(kiln_conv_plan *plan, kiln_queue *queue, const kiln_tensor *filters, const kiln_tensor *bias)
{
    if (kn_host_tensor_read(&plan->weights[0], queue, filters) != KILN_OK ||
        kn_host_tensor_read(&plan->weights[1], queue, bias) != KILN_OK)
        drop_weights(plan);
}

kiln_status kiln_conv_plan_create(kiln_queue *queue, kiln_conv_plan **plan, const kiln_tensor *in,
                                  const kiln_tensor *filters, const kiln_tensor *bias, const kiln_conv_params *params)
{
    KN_REQUIRE("conv2d", plan);
    KILN_TRY(KN_NEW(*plan, 1));
    kiln_conv_plan *made = *plan;
    kiln_status status = kn_conv_describe(&made->problem, kn_device_of(queue), in, filters, bias, params);
    if (status == KILN_OK)
        status = set_up(made, queue, filters, bias);
    if (status == KILN_OK && made->method)
        status = kn_conv_prepare_filters(&made->job, made->packing, filters, bias, false);
    if (status == KILN_OK && made->method && kiln_queue_verifies(queue))
        keep_weights(made, queue, filters, bias);
    made->info.filter_bytes = kiln_buffer_size(made->job.filters) + kiln_buffer_size(made->job.bias);
    if (status != KILN_OK)
        kiln_conv_plan_destroy(plan);
    return status;
}

void kiln_conv_plan_destroy(kiln_conv_plan **plan)
{
    if (!plan || !*plan)
        return;
    kiln_buffer_destroy(&(*plan)->job.filters);
    kiln_buffer_destroy(&(*plan)->job.bias);
    drop_weights(*plan);
    free(*plan);
    *plan = NULL;
}

const kiln_conv_plan_info *kiln_conv_plan_describe(const kiln_conv_plan *plan)
{
    return plan ? &plan->info : NULL;
}

static kiln_status check_workspace(const kiln_conv_plan *plan, const kiln_buffer *workspace, const kiln_tensor *out,
                                   const kiln_tensor *in)
{
    if (kiln_buffer_context(workspace) != plan->job.context)
        return KN_INVALID("conv2d: the workspace belongs to another context");
    bool holds_in = kiln_buffer_shares_memory(workspace, NULL, in->buffer);
    if (holds_in || kiln_buffer_shares_memory(workspace, NULL, out->buffer))
        return KN_INVALID("conv2d: the workspace is the buffer of %s", holds_in ? "in" : "out");
    if (kiln_buffer_size(workspace) < plan->info.workspace_bytes)
        return KN_INVALID("conv2d: too little workspace: the plan needs %" PRIu64 " bytes, and the buffer has %" PRIu64,
                          plan->info.workspace_bytes, kiln_buffer_size(workspace));
    return KILN_OK;
}

kiln_status kiln_conv_plan_run(kiln_queue *queue, const kiln_conv_plan *plan, const kiln_tensor *out,
                               const kiln_tensor *in, kiln_buffer *workspace)
{
    KN_REQUIRE("conv2d", plan);
    KILN_TRY(check_tensors(&plan->problem, queue, out, in));
    if (kiln_queue_context(queue) != plan->job.context)
        return KN_INVALID("conv2d: the plan belongs to another context than the queue");
    if (workspace)
        KILN_TRY(check_workspace(plan, workspace, out, in));
    if (!plan->method)
        return KILN_OK;
    kn_op_check check;
    kn_op_check_begin(&check, queue, "conv2d", &in, 1);
    kiln_status status = run(plan, queue, out, in, workspace);
    bool compares = kn_op_check_fetch(&check, status, "out", out);
    if (compares && plan->weights[0].values)
        kn_conv_compare(&check, plan->weights, &plan->problem.params, plan->info.algo);
    else if (compares)
        check.outcome = KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: the plan has no copy of its filters on the host");
    return kn_op_check_end(&check, status);
}
