#include "svm/solver/wave.h"

enum {
    /* LIBSVM's limit on iterations is the greater of these two. */
    LEAST_ITERATION_LIMIT = 10000000,
    ITERATIONS_PER_VARIABLE = 100,
    /* For each two variables. A small problem that takes more is badly conditioned, and the host's solver is quicker.
     */
    SMALL_PROBLEM_ITERATIONS = 4,
    FLAG_PADDING = 16 /* they are read a vector at a time */
};

/* Where one kernel value's error, times a bound, is a good share of the margin, floats may never converge. */
static bool may_be_hopeless(const kn_engine *engine, const kn_problem *problem)
{
    return engine->float_error.bound * KN_MAX(problem->sides[0].cost, problem->sides[1].cost) > 1.0 / 16;
}

static svm_problem place_problem(kn_wave *wave, const kn_problem *problem)
{
    uint64_t count = kn_variable_count(problem);
    uint64_t least_limit = may_be_hopeless(wave->engine, problem)
                               ? 0
                               : KN_MIN(SMALL_PROBLEM_ITERATIONS * count * count, LEAST_ITERATION_LIMIT);
    uint64_t own_limit = KN_MAX(count * ITERATIONS_PER_VARIABLE, least_limit);
    svm_problem state = {.first = wave->variable_count,
                         .stall_iterations = KN_MIN(own_limit, problem->max_iterations),
                         .max_iterations = problem->max_iterations};
    wave->variable_count += (uint32_t)count;
    for (unsigned side = 0; side < 2; side++) {
        const kn_side *own = &problem->sides[side];
        bool shares = side >= kn_block_count(problem);
        state.sides[side] = (svm_side){kn_to_wide(&wave->engine->device, own->level), own->count, own->block,
                                       own->first, shares ? state.sides[0].first_sum : wave->sum_count};
        wave->sum_count += shares ? 0 : wave->engine->blocks[own->block].pitch;
    }
    return state;
}

/* A side's part of the wave's arrays, while those are mapped. */
typedef struct mapped_side {
    const kn_side *own;
    unsigned number;
    uint32_t pitch;
    svm_variable *variables;
    wide *sums;
    unsigned char *flags;
} mapped_side;

typedef void (*side_visitor)(const kn_svm_device *device, const mapped_side *side);

static void visit_mapped(const kn_wave *wave, void *const arrays[3], side_visitor visit)
{
    for (uint32_t p = 0; p < wave->count; p++) {
        const svm_problem *state = &wave->placed[p];
        for (unsigned side = 0; side < 2; side++) {
            const kn_side *own = &wave->problems[p]->sides[side];
            size_t first = state->first + (side ? state->sides[0].count : 0);
            visit(&wave->engine->device,
                  &(mapped_side){own, side, wave->engine->blocks[own->block].pitch, (svm_variable *)arrays[0] + first,
                                 (wide *)arrays[1] + state->sides[side].first_sum,
                                 arrays[2] ? (unsigned char *)arrays[2] + first : NULL});
        }
    }
    if (arrays[2])
        memset((unsigned char *)arrays[2] + wave->variable_count, 0, FLAG_PADDING);
}

/* The flags are never read. */
static kiln_status visit_sides(const kn_wave *wave, kiln_access access, side_visitor visit)
{
    kiln_queue *queue = wave->engine->device.kernels.queue;
    kiln_buffer *buffers[] = {wave->variables, wave->sums, wave->flags};
    void *arrays[] = {NULL, NULL, NULL};
    kiln_status status = KILN_OK;
    for (size_t i = 0; i < (access == KILN_ACCESS_READ ? 2U : 3U) && status == KILN_OK; i++)
        status = kiln_map(queue, &arrays[i], buffers[i], 0, kiln_buffer_size(buffers[i]), access);
    if (status == KILN_OK)
        visit_mapped(wave, arrays, visit);
    for (size_t i = 0; i < KN_COUNT_OF(arrays) && arrays[i]; i++) {
        kiln_status unmapped = kiln_unmap(queue, &arrays[i], buffers[i]);
        status = status == KILN_OK ? unmapped : status;
    }
    return status;
}

static void write_side(const kn_svm_device *device, const mapped_side *side)
{
    const kn_side *own = side->own;
    unsigned grow = side->number ? SVM_CAN_FALL : SVM_CAN_RISE;
    for (uint32_t i = 0; i < own->count; i++) {
        svm_variable variable = {kn_to_wide(device, own->alphas[i]), kn_to_wide(device, kn_bound_of(own, i))};
        double alpha = kn_from_wide(device, variable.alpha);
        side->variables[i] = variable;
        side->flags[i] = (unsigned char)((alpha < kn_from_wide(device, variable.bound) ? grow : 0) |
                                         (alpha > 0 ? SVM_FREE ^ grow : 0));
        side->sums[i] = kn_to_wide(device, own->sums[i]);
    }
    if (own->count > 0)
        memset(side->sums + own->count, 0, (side->pitch - own->count) * sizeof(wide));
}

static kiln_status upload_problems(kn_wave *wave)
{
    const kn_svm_device *device = &wave->engine->device;
    KILN_TRY(KN_NEW(wave->host_states, wave->count));
    KILN_TRY(KN_NEW(wave->placed, wave->count));
    for (uint32_t p = 0; p < wave->count; p++)
        wave->host_states[p] = wave->placed[p] = place_problem(wave, wave->problems[p]);
    KILN_TRY(kn_svm_upload(device, &wave->states, wave->host_states, wave->count, sizeof(svm_problem)));
    KILN_TRY(kn_svm_reserve(device, &wave->variables, wave->variable_count, sizeof(svm_variable)));
    KILN_TRY(kn_svm_reserve(device, &wave->sums, wave->sum_count, sizeof(wide)));
    KILN_TRY(kn_svm_reserve(device, &wave->flags, (uint64_t)wave->variable_count + FLAG_PADDING, 1));
    return visit_sides(wave, KILN_ACCESS_OVERWRITE, write_side);
}

static kiln_status reserve_sets(kn_wave *wave)
{
    const kn_svm_device *device = &wave->engine->device;
    uint32_t set_size = wave->engine->rules.set_size;
    uint64_t places = (uint64_t)wave->count * set_size;
    /* The gpu family's sets start as holes. */
    if (device->kernels.gpu)
        KILN_TRY(kn_svm_filled(device, &wave->sets, SVM_NONE, places, sizeof(uint32_t)));
    else
        KILN_TRY(kn_svm_reserve(device, &wave->sets, places, sizeof(uint32_t)));
    if (wave->engine->has_cache)
        KILN_TRY(kn_svm_reserve(device, &wave->members, places, sizeof(uint32_t)));
    KILN_TRY(kn_svm_reserve(device, &wave->member_counts, wave->count, sizeof(uint32_t)));
    KILN_TRY(kn_svm_reserve(device, &wave->terms, places, sizeof(svm_term)));
    return kn_svm_reserve(device, &wave->lists, wave->count, sizeof(svm_list));
}

kiln_status kn_wave_begin(kn_wave *wave, kn_engine *engine, kn_problem **problems, uint32_t count)
{
    *wave = (kn_wave){.engine = engine, .problems = problems, .count = count};
    KILN_TRY(kn_engine_admit(engine, problems, &wave->count));
    KILN_TRY(upload_problems(wave));
    return reserve_sets(wave);
}

void kn_wave_release(kn_wave *wave)
{
    kiln_buffer **buffers[] = {&wave->states,  &wave->variables,     &wave->flags, &wave->sums, &wave->sets,
                               &wave->members, &wave->member_counts, &wave->lists, &wave->terms};
    for (size_t i = 0; i < KN_COUNT_OF(buffers); i++)
        kiln_buffer_destroy(buffers[i]);
    free(wave->placed);
    free(wave->host_states);
    *wave = (kn_wave){0};
}

kiln_status kn_wave_read_states(kn_wave *wave)
{
    KILN_TRY(kiln_read(wave->engine->device.kernels.queue, wave->host_states, wave->states, 0,
                       kiln_buffer_size(wave->states)));
    for (uint32_t p = 0; p < wave->count; p++) {
        kn_problem *problem = wave->problems[p];
        const svm_problem *state = &wave->host_states[p];
        problem->converged = state->status == SVM_CONVERGED;
        problem->gap = (double)state->gap;
        problem->iterations = state->iterations;
        problem->float_error = wave->engine->float_error;
    }
    return KILN_OK;
}

static void read_side(const kn_svm_device *device, const mapped_side *side)
{
    const kn_side *own = side->own;
    for (uint32_t i = 0; i < own->count; i++) {
        double alpha = kn_from_wide(device, side->variables[i].alpha);
        double bound = kn_bound_of(own, i);
        /* A bound that a float pair could not hold exactly comes back as the one that was given. */
        bool bounded = alpha >= kn_from_wide(device, side->variables[i].bound);
        own->alphas[i] = alpha <= 0 ? 0 : bounded ? bound : KN_MIN(alpha, bound);
        own->sums[i] = kn_from_wide(device, side->sums[i]);
    }
}

kiln_status kn_wave_read_solution(const kn_wave *wave)
{
    return visit_sides(wave, KILN_ACCESS_READ, read_side);
}
