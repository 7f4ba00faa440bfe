#include "svm/wave.h"

enum {
    /* LIBSVM's limit on iterations is the greater of these two. */
    LEAST_ITERATION_LIMIT = 10000000,
    ITERATIONS_PER_VARIABLE = 100,
    FLAG_PADDING = 16 /* they are read a vector at a time */
};

static svm_problem place_problem(kn_wave *wave, const kn_problem *problem)
{
    uint64_t count = kn_variable_count(problem);
    svm_problem state = {.first = wave->variable_count,
                         .max_iterations = KN_MAX(count * ITERATIONS_PER_VARIABLE, LEAST_ITERATION_LIMIT)};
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

static void describe_side(kn_wave *wave, const kn_side *own, unsigned side, const svm_problem *state)
{
    const kn_svm_device *device = &wave->engine->device;
    size_t first = state->first + (side ? state->sides[0].count : 0);
    unsigned grow = side ? SVM_CAN_FALL : SVM_CAN_RISE;
    for (uint32_t i = 0; i < own->count; i++) {
        svm_variable variable = {kn_to_wide(device, own->alphas[i]), kn_to_wide(device, kn_bound_of(own, i))};
        double alpha = kn_from_wide(device, variable.alpha);
        wave->host_variables[first + i] = variable;
        wave->host_flags[first + i] = (unsigned char)((alpha < kn_from_wide(device, variable.bound) ? grow : 0) |
                                                      (alpha > 0 ? SVM_FREE ^ grow : 0));
        wave->host_sums[state->sides[side].first_sum + i] = kn_to_wide(device, own->sums[i]);
    }
}

static kiln_status upload_problems(kn_wave *wave)
{
    const kn_svm_device *device = &wave->engine->device;
    KN_TRY(KN_NEW(wave->host_states, wave->count));
    for (uint32_t p = 0; p < wave->count; p++)
        wave->host_states[p] = place_problem(wave, wave->problems[p]);
    uint64_t flag_count = (uint64_t)wave->variable_count + FLAG_PADDING;
    KN_TRY(KN_NEW(wave->host_variables, wave->variable_count));
    KN_TRY(KN_NEW(wave->host_flags, flag_count));
    KN_TRY(KN_NEW(wave->host_sums, wave->sum_count));
    for (uint32_t p = 0; p < wave->count; p++)
        for (unsigned side = 0; side < 2; side++)
            describe_side(wave, &wave->problems[p]->sides[side], side, &wave->host_states[p]);
    KN_TRY(kn_svm_upload(device, &wave->states, wave->host_states, wave->count, sizeof(svm_problem)));
    KN_TRY(kn_svm_upload(device, &wave->variables, wave->host_variables, wave->variable_count, sizeof(svm_variable)));
    KN_TRY(kn_svm_upload(device, &wave->sums, wave->host_sums, wave->sum_count, sizeof(wide)));
    return kn_svm_upload(device, &wave->flags, wave->host_flags, flag_count, 1);
}

static kiln_status reserve_sets(kn_wave *wave)
{
    const kn_svm_device *device = &wave->engine->device;
    uint32_t set_size = wave->engine->rules.set_size;
    uint64_t places = (uint64_t)wave->count * set_size;
    /* The gpu family's sets start as holes. */
    if (device->kernels.gpu)
        KN_TRY(kn_svm_filled(device, &wave->sets, SVM_NONE, places, sizeof(uint32_t)));
    else
        KN_TRY(kn_svm_reserve(device, &wave->sets, places, sizeof(uint32_t)));
    if (wave->engine->has_cache)
        KN_TRY(kn_svm_reserve(device, &wave->members, places, sizeof(uint32_t)));
    KN_TRY(kn_svm_reserve(device, &wave->member_counts, wave->count, sizeof(uint32_t)));
    KN_TRY(kn_svm_reserve(device, &wave->terms, places, sizeof(svm_term)));
    return kn_svm_reserve(device, &wave->lists, wave->count, sizeof(svm_list));
}

kiln_status kn_wave_begin(kn_wave *wave, kn_engine *engine, kn_problem **problems, uint32_t count)
{
    *wave = (kn_wave){.engine = engine, .problems = problems, .count = count};
    KN_TRY(kn_engine_admit(engine, problems, &wave->count));
    KN_TRY(upload_problems(wave));
    return reserve_sets(wave);
}

void kn_wave_release(kn_wave *wave)
{
    kiln_buffer **buffers[] = {&wave->states,  &wave->variables,     &wave->flags, &wave->sums, &wave->sets,
                               &wave->members, &wave->member_counts, &wave->lists, &wave->terms};
    for (size_t i = 0; i < KN_COUNT_OF(buffers); i++)
        kiln_buffer_destroy(buffers[i]);
    free(wave->host_states);
    free(wave->host_variables);
    free(wave->host_flags);
    free(wave->host_sums);
    *wave = (kn_wave){0};
}

static kiln_status read_all(const kn_wave *wave, void *to, kiln_buffer *from)
{
    return kiln_read(wave->engine->device.kernels.queue, to, from, 0, kiln_buffer_size(from));
}

kiln_status kn_wave_read_states(kn_wave *wave)
{
    return read_all(wave, wave->host_states, wave->states);
}

static void take_side(const kn_wave *wave, const kn_side *own, unsigned side, const svm_problem *state)
{
    const kn_svm_device *device = &wave->engine->device;
    const svm_variable *variables = wave->host_variables + state->first + (side ? state->sides[0].count : 0);
    for (uint32_t i = 0; i < own->count; i++) {
        double alpha = kn_from_wide(device, variables[i].alpha);
        double bound = kn_bound_of(own, i);
        /* A bound that a float pair could not hold exactly comes back as the one that was given. */
        own->alphas[i] = alpha <= 0                                          ? 0
                         : alpha >= kn_from_wide(device, variables[i].bound) ? bound
                                                                             : KN_MIN(alpha, bound);
        own->sums[i] = kn_from_wide(device, wave->host_sums[state->sides[side].first_sum + i]);
    }
}

kiln_status kn_wave_read_solution(kn_wave *wave)
{
    KN_TRY(read_all(wave, wave->host_variables, wave->variables));
    KN_TRY(read_all(wave, wave->host_sums, wave->sums));
    for (uint32_t p = 0; p < wave->count; p++) {
        kn_problem *problem = wave->problems[p];
        const svm_problem *state = &wave->host_states[p];
        for (unsigned side = 0; side < 2; side++)
            take_side(wave, &problem->sides[side], side, state);
        problem->converged = state->status == SVM_CONVERGED;
        problem->gap = (double)state->gap;
        problem->iterations = state->iterations;
    }
    return KILN_OK;
}
