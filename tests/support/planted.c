#include "support/planted.h"

enum {
    MAX_PLANTS = 48
};

static kiln_status prepare(void *user, kiln_queue *queue, uint64_t *workspace_bytes)
{
    (void)queue;
    planted *plant = user;
    plant->prepares++;
    *workspace_bytes = plant->workspace_bytes;
    if (plant->fault == DOES_NOT_APPLY)
        return kiln_fail(KILN_ERR_UNSUPPORTED, "100% of it is for odd sizes");
    return plant->fault == CANNOT_PREPARE ? kiln_fail(KILN_ERR_BUILD_FAILED, "no such type") : KILN_OK;
}

static kiln_status run(void *user, kiln_queue *queue, kiln_buffer *workspace)
{
    planted *plant = user;
    assert_int_equal(kiln_buffer_size(workspace), plant->workspace_bytes);
    assert_int_equal(plant->releases, plant->prepares - 1);
    bool first = plant->runs++ == 0;
    if (plant->fault == CANNOT_RUN)
        return kiln_fill(queue, plant->output, 0, 8, &first, 1);
    if (plant->fault == LOSES_DEVICE)
        return kiln_fail(KILN_ERR_DEVICE_LOST, "it is gone");
    kiln_buffer *scratch = NULL;
    if (plant->scratch_bytes > 0)
        KILN_TRY(kiln_scratch_borrow(queue, &scratch, plant->scratch_bytes));
    kiln_scratch_return(queue, &scratch);
    if (plant->seconds > 0)
        kn_sleep(plant->seconds);
    float value = plant->fault == IS_WRONG || (plant->fault == GOES_WRONG && !first) ? 1.5F : 1;
    value += plant->fault == WOBBLES && !first ? 0x1p-20F : 0;
    return plant->fault == WRITES_NOTHING ? KILN_OK : kiln_write(queue, plant->output, 0, &value, sizeof value);
}

static kiln_status check(void *user, kiln_queue *queue, double *error)
{
    float value = 0;
    KILN_TRY(kiln_read(queue, &value, ((planted *)user)->output, 0, sizeof value));
    *error = fabs((double)value - 1);
    return KILN_OK;
}

static void release(void *user)
{
    ((planted *)user)->releases++;
}

kiln_find_key planted_key(const char *problem, const kiln_source *const *source)
{
    kiln_find_key key = KILN_FIND_KEY_INIT;
    key.name = "planted";
    key.problem = problem;
    key.sources = source;
    key.source_count = source != NULL;
    return key;
}

kiln_candidate planted_candidate(planted *plant, kiln_buffer *output)
{
    plant->output = output;
    plant->prepares = plant->runs = plant->releases = 0;
    return (kiln_candidate){.size = sizeof(kiln_candidate),
                            .name = plant->name,
                            .user = plant,
                            .prepare = prepare,
                            .run = run,
                            .check = check,
                            .release = release,
                            .output = output,
                            .math = plant->math,
                            .deterministic = !plant->varies,
                            .uses_clblast = plant->uses_clblast};
}

kiln_status find_planted(kiln_context *context, kiln_findings **findings, const kiln_find_key *key, planted *plants,
                         size_t count, const kiln_find_params *params)
{
    kiln_queue *queue = NULL;
    kiln_buffer *output = NULL;
    kiln_candidate candidates[MAX_PLANTS];
    assert_in_range(count, 1, MAX_PLANTS);
    KILN_TRY(kiln_buffer_create(context, &output, sizeof(float), NULL));
    for (size_t i = 0; i < count; i++)
        candidates[i] = planted_candidate(&plants[i], output);
    candidates[0].is_default = true;
    kiln_status status = kiln_queue_create(context, &queue);
    if (status == KILN_OK)
        status = kiln_find(queue, findings, key, candidates, count, params);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(plants[i].releases, plants[i].prepares);
    kiln_queue_destroy(&queue);
    kiln_buffer_destroy(&output);
    return status;
}
