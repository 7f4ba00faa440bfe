#include "svm/solver/round.h"

/* SOLVER_PARAMETERS */
static void add_solver_args(kn_args *args, const kn_wave *wave)
{
    KN_ADD_ARGS(args, kiln_arg_buffer(wave->states), kiln_arg_buffer(wave->variables), kiln_arg_buffer(wave->flags),
                kiln_arg_buffer(wave->sums), kiln_arg_buffer(wave->sets), KN_ARG_STRUCT(wave->engine->rules));
}

static void add_cache_args(kn_args *args, const kn_lines *lines)
{
    KN_ADD_ARGS(args, kiln_arg_buffer(lines->blocks), kiln_arg_buffer(lines->pool), kiln_arg_buffer(lines->slot_of),
                kiln_arg_u32(lines->rows->count));
}

static kiln_status select_sets(const kn_wave *wave)
{
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(wave->members), kiln_arg_buffer(wave->member_counts));
    add_solver_args(&args, wave);
    return kn_svm_launch_tasks(&wave->engine->device, "svm_select", wave->count, &args);
}

static kiln_status fetch_lines(const kn_wave *wave)
{
    kn_engine *engine = wave->engine;
    if (!engine->has_cache)
        return KILN_OK;
    return kn_line_cache_fetch(&engine->cache, wave->members, wave->member_counts, engine->rules.set_size);
}

static kiln_status gather_tiles(const kn_wave *wave)
{
    const kn_engine *engine = wave->engine;
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(engine->tiles), kiln_arg_buffer(wave->states), kiln_arg_buffer(wave->members),
                kiln_arg_buffer(wave->member_counts), kiln_arg_u32(engine->rules.set_size));
    add_cache_args(&args, &engine->lines);
    return kn_svm_launch_tasks(&engine->device, "svm_gather_tiles", (uint64_t)wave->count * engine->rules.set_size,
                               &args);
}

static kiln_status solve_sets(const kn_wave *wave)
{
    const kn_engine *engine = wave->engine;
    kn_args args = {0};
    KN_ADD_ARGS(&args, kiln_arg_buffer(wave->lists), kiln_arg_buffer(wave->terms), kiln_arg_buffer(engine->tiles));
    add_solver_args(&args, wave);
    if (!engine->device.kernels.gpu) {
        add_cache_args(&args, &engine->lines);
        KN_ADD_ARGS(&args, kiln_arg_buffer(engine->points.table));
        kn_lines_add_workbench(&args, &engine->lines);
    }
    return kn_svm_launch_tasks(&engine->device, "svm_solve", wave->count, &args);
}

kiln_status kn_queue_round(const kn_wave *wave)
{
    KILN_TRY(select_sets(wave));
    KILN_TRY(fetch_lines(wave));
    if (wave->engine->device.kernels.gpu)
        KILN_TRY(gather_tiles(wave));
    KILN_TRY(solve_sets(wave));
    return kn_lines_add(&wave->engine->lines, wave->sums, wave->lists, wave->terms);
}

/* The host's copy of what selecting and solving would leave. */
typedef struct script {
    uint32_t *members;
    uint32_t *member_counts;
    svm_list *lists;
    svm_term *terms;
} script;

static uint32_t take_pending(const kn_engine *engine, kn_problem *problem, svm_term *terms)
{
    uint32_t count = 0;
    for (unsigned side = 0; problem->has_pending && side < kn_block_count(problem); side++) {
        const kn_side *own = &problem->sides[side];
        for (uint32_t i = 0; i < own->count; i++) {
            if (own->pending[i] == 0)
                continue;
            if (count == engine->rules.set_size)
                return count;
            terms[count++] = (svm_term){kn_to_wide(&engine->device, own->pending[i]), own->first + i, own->first + i};
            own->pending[i] = 0;
        }
    }
    problem->has_pending = false;
    return count;
}

static kiln_status write_some(const kn_wave *wave, kiln_buffer *to, const void *from, uint64_t bytes)
{
    return kiln_write(wave->engine->device.kernels.queue, to, 0, from, bytes);
}

static kiln_status run_script(const kn_wave *wave, script *round)
{
    uint64_t places = (uint64_t)wave->count * wave->engine->rules.set_size;
    KILN_TRY(KN_NEW(round->terms, places));
    KILN_TRY(KN_NEW(round->lists, wave->count));
    uint32_t total = 0;
    for (uint32_t p = 0; p < wave->count; total += round->lists[p++].count)
        round->lists[p] = (svm_list){total, take_pending(wave->engine, wave->problems[p], round->terms + total)};
    KILN_TRY(write_some(wave, wave->lists, round->lists, wave->count * sizeof(svm_list)));
    KILN_TRY(write_some(wave, wave->terms, round->terms, total * sizeof(svm_term)));
    if (wave->engine->has_cache) {
        KILN_TRY(KN_NEW(round->members, places));
        KILN_TRY(KN_NEW(round->member_counts, wave->count));
        for (size_t p = 0; p < wave->count; p++) {
            round->member_counts[p] = round->lists[p].count;
            for (uint32_t i = 0; i < round->lists[p].count; i++)
                round->members[p * wave->engine->rules.set_size + i] = round->terms[round->lists[p].first + i].row;
        }
        KILN_TRY(write_some(wave, wave->members, round->members, places * sizeof(uint32_t)));
        KILN_TRY(write_some(wave, wave->member_counts, round->member_counts, wave->count * sizeof(uint32_t)));
        KILN_TRY(fetch_lines(wave));
    }
    return kn_lines_add(&wave->engine->lines, wave->sums, wave->lists, wave->terms);
}

kiln_status kn_queue_pending(const kn_wave *wave, bool *any)
{
    *any = false;
    for (uint32_t p = 0; p < wave->count; p++)
        *any = *any || wave->problems[p]->has_pending;
    script round = {0};
    kiln_status status = *any ? run_script(wave, &round) : KILN_OK;
    free(round.members);
    free(round.member_counts);
    free(round.lists);
    free(round.terms);
    return status;
}
