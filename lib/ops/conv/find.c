/* Convolution and the finder: the search, and looking up what it stored. */
#include "ops/conv/conv.h"

#include "ops/common/tensor.h"
#include "ops/conv/sample.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    ALGO_COUNT = KN_CONV_ALGO_END - KILN_CONV_DIRECT
};

typedef struct conv_key {
    kiln_find_key key; /* The key points to `problem`. */
    char problem[384];
} conv_key;

/* The bias and the ReLU cost every algorithm the same, so they are no part of the key. It names no sources, so that a
 * choice outlasts an upgrade. */
static void make_key(conv_key *made, const kn_conv_problem *problem)
{
    const kiln_conv_params *params = &problem->params;
    const conv_shape *shape = &problem->shape;
    snprintf(made->problem, sizeof made->problem,
             "%s %s %.64s filters [%" PRIu64 ", %u, %u, %u] stride %u,%u dilation %u,%u pad %d,%d,%d,%d groups %u",
             kiln_type_name(problem->in.type), params->layout == KILN_CONV_NHWC ? "nhwc" : "nchw",
             kn_shape_of(&problem->in).text, (uint64_t)shape->groups * shape->out_channels,
             (unsigned)shape->in_channels, (unsigned)shape->y.taps, (unsigned)shape->x.taps, (unsigned)shape->y.stride,
             (unsigned)shape->x.stride, (unsigned)shape->y.dilation, (unsigned)shape->x.dilation, (int)params->pad[0],
             (int)params->pad[1], (int)params->pad[2], (int)params->pad[3], (unsigned)shape->groups);
    made->key = (kiln_find_key)KILN_FIND_KEY_INIT;
    made->key.name = "conv2d";
    made->key.problem = made->problem;
}

kiln_status kn_conv_offer_stored(const kn_conv_problem *problem, kiln_context *context,
                                 bool (*accept)(void *user, const char *name), void *user)
{
    conv_key made;
    make_key(&made, problem);
    kiln_choice_params wanted = KILN_CHOICE_PARAMS_INIT;
    wanted.requirements = KILN_FIND_ALLOW_RELAXED; /* `accept` judges the maths */
    wanted.accept = accept;
    wanted.accept_user = user;
    char name[KILN_CANDIDATE_NAME_BYTES];
    return kiln_choice_get(context, name, &made.key, &wanted);
}

typedef struct search {
    kn_conv_problem problem;
    kiln_find_params params;
    kn_conv_sample sample;
} search;

typedef struct candidate_state {
    const search *search;
    kiln_conv_algo algo;
    kiln_conv_plan *plan;
} candidate_state;

/* An algorithm that is over the workspace limit reports its need, and is not built. */
static kiln_status prepare(void *user, kiln_queue *queue, uint64_t *workspace_bytes)
{
    candidate_state *self = user;
    const kn_conv_sample *sample = &self->search->sample;
    kn_conv_problem problem = self->search->problem;
    problem.params.algo = self->algo;
    problem.params.workspace_limit = KILN_BYTES_AUTO;
    kiln_conv_plan_info info;
    KILN_TRY(kn_conv_plan_estimate(&info, &problem, kiln_queue_context(queue)));
    *workspace_bytes = info.workspace_bytes;
    if (info.workspace_bytes > self->search->params.workspace_limit)
        return KILN_OK;
    return kiln_conv_plan_create(queue, &self->plan, &sample->in, &sample->filters, &sample->bias, &problem.params);
}

static kiln_status run(void *user, kiln_queue *queue, kiln_buffer *workspace)
{
    const candidate_state *self = user;
    return kiln_conv_plan_run(queue, self->plan, &self->search->sample.out, &self->search->sample.in, workspace);
}

static kiln_status check(void *user, kiln_queue *queue, double *error)
{
    const candidate_state *self = user;
    return kn_conv_sample_error(&self->search->sample, queue, error);
}

static void release(void *user)
{
    candidate_state *self = user;
    kiln_conv_plan_destroy(&self->plan);
}

static kiln_status try_all(search *state, kiln_queue *queue, kiln_findings **findings, kiln_conv_algo guessed)
{
    candidate_state states[ALGO_COUNT];
    kiln_candidate candidates[ALGO_COUNT];
    for (int i = 0; i < ALGO_COUNT; i++) {
        kiln_conv_algo algo = (kiln_conv_algo)(KILN_CONV_DIRECT + i);
        states[i] = (candidate_state){state, algo, NULL};
        candidates[i] = (kiln_candidate){.size = sizeof(kiln_candidate),
                                         .name = kiln_conv_algo_name(algo),
                                         .user = &states[i],
                                         .prepare = prepare,
                                         .run = run,
                                         .check = check,
                                         .release = release,
                                         .output = state->sample.out.buffer,
                                         .math = kn_conv_math_of(algo),
                                         .deterministic = true,
                                         .is_default = algo == guessed,
                                         .uses_clblast = algo == KILN_CONV_CLBLAST};
    }
    if (state->params.tolerance == KILN_TOLERANCE_AUTO)
        state->params.tolerance = kn_conv_sample_tolerance(&state->sample);
    conv_key made;
    make_key(&made, &state->problem);
    return kiln_find(queue, findings, &made.key, candidates, ALGO_COUNT, &state->params);
}

kiln_status kiln_conv2d_find(kiln_queue *queue, kiln_findings **findings, const kiln_tensor *in,
                             const kiln_tensor *filters, const kiln_conv_params *params,
                             const kiln_find_params *find_params)
{
    KN_REQUIRE("conv2d", findings);
    *findings = NULL;
    KILN_TRY(kn_check_queue("conv2d", queue));
    search state = {.params = KILN_FIND_PARAMS_INIT};
    KILN_TRY(kn_take_params("conv2d", &state.params, find_params));
    KILN_TRY(kn_conv_describe(&state.problem, kn_device_of(queue), in, filters, NULL, params));
    kiln_conv_params *own = &state.problem.params;
    own->workspace_limit = state.params.workspace_limit = KN_MIN(own->workspace_limit, state.params.workspace_limit);
    state.params.requirements |= own->relaxed ? KILN_FIND_ALLOW_RELAXED : 0;
    own->relaxed = state.params.requirements & KILN_FIND_ALLOW_RELAXED;
    own->algo = KILN_CONV_AUTO;
    own->relu = false; /* The check needs a linear op. */
    kiln_conv_plan_info guessed;
    KILN_TRY(kn_conv_plan_estimate(&guessed, &state.problem, kiln_queue_context(queue)));

    kiln_status status = kn_conv_sample_create(&state.sample, queue, &state.problem.out, in, filters, own);
    if (status == KILN_OK)
        status = try_all(&state, queue, findings, guessed.algo);
    kn_conv_sample_destroy(&state.sample);
    return status;
}
