#include "svm/wave.h"

#include <math.h>

enum {
    /* LIBSVM's limit on iterations is the greater of these two. */
    LEAST_ITERATION_LIMIT = 10000000,
    ITERATIONS_PER_VARIABLE = 100
};

static void describe_problem(kn_wave *wave, uint32_t index, wide *targets)
{
    const kn_svm_device *device = wave->device;
    const kn_problem *problem = &wave->problems[index];
    for (uint32_t i = 0; i < problem->count; i++) {
        const kn_variable *variable = &problem->variables[i];
        uint32_t at = wave->host_states[index].first + i;
        double beta = variable->sign * variable->alpha;
        double lower = variable->sign > 0 ? 0 : -variable->bound;
        double upper = variable->sign > 0 ? variable->bound : 0;
        wave->host_variables[at] = (svm_variable){kn_to_wide(device, beta), kn_to_wide(device, lower),
                                                  kn_to_wide(device, upper), variable->row, 0};
        wave->host_flags[at] = (beta < upper ? SVM_CAN_RISE : 0) | (beta > lower ? SVM_CAN_FALL : 0);
        wave->host_places[at] = wave->provider->place_of(wave->provider, index, variable->row);
        targets[at] = kn_to_wide(device, -variable->sign * variable->linear);
    }
}

static kiln_status upload_problems(kn_wave *wave)
{
    const kn_svm_device *device = wave->device;
    KN_TRY(KN_NEW(wave->host_states, wave->round.problems));
    for (uint32_t i = 0; i < wave->round.problems; i++) {
        uint32_t count = wave->problems[i].count;
        wave->host_states[i] =
            (svm_problem){.first = wave->variable_count,
                          .count = count,
                          .max_iterations = KN_MAX((uint64_t)count * ITERATIONS_PER_VARIABLE, LEAST_ITERATION_LIMIT)};
        wave->variable_count += count;
    }
    uint32_t count = wave->variable_count;
    KN_TRY(KN_NEW(wave->host_variables, count));
    KN_TRY(KN_NEW(wave->host_places, count));
    KN_TRY(KN_NEW(wave->host_flags, count));
    wide *targets = NULL;
    KN_TRY(KN_NEW(targets, count));
    for (uint32_t i = 0; i < wave->round.problems; i++)
        describe_problem(wave, i, targets);
    kiln_status status = kn_svm_upload(device, &wave->targets, targets, count, sizeof *targets);
    free(targets);
    KN_TRY(status);
    KN_TRY(kn_svm_upload(device, &wave->states, wave->host_states, wave->round.problems, sizeof(svm_problem)));
    KN_TRY(kn_svm_upload(device, &wave->variables, wave->host_variables, count, sizeof(svm_variable)));
    KN_TRY(kn_svm_upload(device, &wave->places, wave->host_places, count, sizeof(uint32_t)));
    return kn_svm_upload(device, &wave->flags, wave->host_flags, count, 1);
}

static kiln_status reserve_round(kn_wave *wave)
{
    const kn_svm_device *device = wave->device;
    kn_round *round = &wave->round;
    uint32_t set_size = wave->provider->set_size;
    uint64_t places = (uint64_t)round->problems * set_size;
    KN_TRY(kn_svm_filled(device, &wave->sets, SVM_NONE, places, sizeof(uint32_t)));
    KN_TRY(kn_svm_filled(device, &round->active, 1, round->problems, sizeof(uint32_t)));
    KN_TRY(kn_svm_filled(device, &round->sums, 0, wave->sum_count, sizeof(wide)));
    KN_TRY(kn_svm_reserve(device, &round->members, places, sizeof(uint32_t)));
    KN_TRY(kn_svm_reserve(device, &round->tiles, places * set_size, sizeof(float)));
    KN_TRY(kn_svm_reserve(device, &round->terms, places, sizeof(svm_term)));
    kn_bytes lists = {0};
    for (svm_list list = {0, 0}; list.first < places; list.first += set_size)
        kn_bytes_append(&lists, &list, sizeof list);
    return kn_svm_upload_bytes(device, &round->lists, &lists);
}

/* The host's copy of a round that makes given changes, and chooses nothing. */
typedef struct scripted_round {
    uint32_t *next; /* for each problem, the variable to go on from */
    uint32_t *members;
    svm_list *lists;
    svm_term *terms;
} scripted_round;

/* Lists each problem's next variables that do not start at zero. False if there are none. */
static bool script_round(const kn_wave *wave, const scripted_round *script)
{
    uint32_t set_size = wave->provider->set_size;
    bool any = false;
    for (uint32_t p = 0; p < wave->round.problems; p++) {
        const kn_problem *problem = &wave->problems[p];
        svm_list list = {p * set_size, 0};
        for (uint32_t *i = &script->next[p]; *i < problem->count && list.count < set_size; ++*i) {
            const svm_variable *variable = &wave->host_variables[wave->host_states[p].first + *i];
            if (problem->variables[*i].alpha != 0)
                script->terms[list.first + list.count++] = (svm_term){variable->beta, variable->row, 0};
        }
        for (uint32_t i = 0; i < set_size; i++)
            script->members[list.first + i] = i < list.count ? script->terms[list.first + i].row : SVM_NONE;
        script->lists[p] = list;
        any = any || list.count > 0;
    }
    return any;
}

static kiln_status run_script(kn_wave *wave, scripted_round *script)
{
    const kn_round *round = &wave->round;
    kiln_queue *queue = wave->device->kernels.queue;
    uint64_t places = (uint64_t)round->problems * wave->provider->set_size;
    KN_TRY(KN_NEW(script->next, round->problems));
    KN_TRY(KN_NEW(script->lists, round->problems));
    KN_TRY(KN_NEW(script->members, places));
    KN_TRY(KN_NEW(script->terms, places));
    while (script_round(wave, script)) {
        KN_TRY(kiln_write(queue, round->members, 0, script->members, kiln_buffer_size(round->members)));
        KN_TRY(kiln_write(queue, round->lists, 0, script->lists, kiln_buffer_size(round->lists)));
        KN_TRY(kiln_write(queue, round->terms, 0, script->terms, kiln_buffer_size(round->terms)));
        KN_TRY(wave->provider->fill_tiles(wave->provider, round));
        KN_TRY(wave->provider->add_changes(wave->provider, round));
    }
    return KILN_OK;
}

/* Brings the sums up to the starting alphas. */
static kiln_status add_start(kn_wave *wave)
{
    scripted_round script = {0};
    kiln_status status = run_script(wave, &script);
    free(script.next);
    free(script.members);
    free(script.lists);
    free(script.terms);
    return status;
}

kiln_status kn_wave_begin(kn_wave *wave, const kn_svm_device *device, kn_provider *provider, kn_problem *problems,
                          uint32_t count)
{
    *wave = (kn_wave){.device = device, .provider = provider, .problems = problems, .round = {.problems = count}};
    KN_TRY(provider->begin_wave(provider, problems, &wave->round.problems, &wave->sum_count));
    KN_TRY(upload_problems(wave));
    KN_TRY(reserve_round(wave));
    return add_start(wave);
}

void kn_wave_release(kn_wave *wave)
{
    kn_round *round = &wave->round;
    kiln_buffer **buffers[] = {&wave->states, &wave->variables, &wave->targets, &wave->places,
                               &wave->flags,  &wave->sets,      &round->active, &round->members,
                               &round->tiles, &round->lists,    &round->terms,  &round->sums};
    for (size_t i = 0; i < KN_COUNT_OF(buffers); i++)
        kiln_buffer_destroy(buffers[i]);
    free(wave->host_states);
    free(wave->host_variables);
    free(wave->host_places);
    free(wave->host_flags);
}

static kiln_status read_all(const kn_wave *wave, void *to, kiln_buffer *from)
{
    return kiln_read(wave->device->kernels.queue, to, from, 0, kiln_buffer_size(from));
}

kiln_status kn_wave_read_states(kn_wave *wave)
{
    return read_all(wave, wave->host_states, wave->states);
}

/* A bound that a float pair could not hold exactly comes back as the one that was given. */
static double alpha_of(const kn_wave *wave, const kn_variable *variable, uint32_t at)
{
    if (!(wave->host_flags[at] & (variable->sign > 0 ? SVM_CAN_FALL : SVM_CAN_RISE)))
        return 0;
    if (!(wave->host_flags[at] & (variable->sign > 0 ? SVM_CAN_RISE : SVM_CAN_FALL)))
        return variable->bound;
    return KN_MIN(fabs(kn_from_wide(wave->device, wave->host_variables[at].beta)), variable->bound);
}

static void take_solution(const kn_wave *wave, kn_problem *problem, const svm_problem *state, const wide *sums)
{
    kiln_svm_fit fit = {
        .gap = (double)state->gap, .iterations = state->iterations, .converged = state->status == SVM_CONVERGED};
    double free_slopes = 0;
    uint32_t free_count = 0;
    for (uint32_t i = 0; i < problem->count; i++) {
        kn_variable *variable = &problem->variables[i];
        uint32_t at = state->first + i;
        double sum = kn_from_wide(wave->device, sums[wave->host_places[at]]);
        variable->alpha = alpha_of(wave, variable, at);
        fit.objective += variable->alpha * (variable->sign * sum / 2 + variable->linear);
        fit.support_vectors += variable->alpha > 0;
        fit.bounded_support_vectors += variable->alpha > 0 && variable->alpha == variable->bound;
        if ((wave->host_flags[at] & SVM_FREE) == SVM_FREE) {
            free_slopes += -variable->sign * variable->linear - sum;
            free_count++;
        }
    }
    /* The centre is the midpoint of the slopes' bounds. */
    fit.rho = 0 - (free_count ? free_slopes / free_count : kn_from_wide(wave->device, state->centre));
    problem->fit = fit;
}

kiln_status kn_wave_read_solution(kn_wave *wave)
{
    KN_TRY(read_all(wave, wave->host_variables, wave->variables));
    KN_TRY(read_all(wave, wave->host_flags, wave->flags));
    wide *sums = NULL;
    KN_TRY(KN_NEW(sums, wave->sum_count));
    kiln_status status = read_all(wave, sums, wave->round.sums);
    for (uint32_t i = 0; status == KILN_OK && i < wave->round.problems; i++)
        take_solution(wave, &wave->problems[i], &wave->host_states[i], sums);
    free(sums);
    return status;
}
