/* Tuning an application's kernel. Variants are numbered with the group changing fastest, so that those of one program
 * follow each other. */
#include "base/arith.h"
#include "runtime/launch/launch.h"
#include "runtime/preprocessor/lines.h"

#include <kiln/tunable.h>

#include <math.h>

#define OP "tune kernel"

enum {
    MAX_VARIANTS = 1024,
    GROUP_NAME_BYTES = 20, /* This fits three extents up to MAX_EXTENT, and a NUL. */
    MAX_EXTENT = 65536
};

typedef struct search_space {
    kiln_tunable tunable;
    kiln_program_params params;
    size_t count;
    char content[KN_HASH_DIGITS + 1]; /* The hash of the source and its options, as the key's one source. */
    kiln_source content_source;
    const kiln_source *sources[1];
    kiln_find_key key;
} search_space;

typedef struct tuning {
    search_space search_space;
    kiln_tunable_job job;
    void *reference; /* The output of the default variant. */
} tuning;

typedef struct variant_trial {
    tuning *tuning;
    size_t index;
    char name[KILN_CANDIDATE_NAME_BYTES];
    kiln_variant variant;
    kiln_program *program;
} variant_trial;

/* The variants */

static kiln_status check_knobs(search_space *variants)
{
    const kiln_tunable *tunable = &variants->tunable;
    if (tunable->knob_count > KILN_MAX_KNOBS)
        return KN_INVALID(OP ": there are %zu knobs; the most is %d", tunable->knob_count, KILN_MAX_KNOBS);
    if (tunable->knob_count > 0)
        KN_REQUIRE(OP, tunable->knobs);
    uint64_t count = tunable->group_count;
    size_t name_bytes = GROUP_NAME_BYTES;
    for (size_t i = 0; i < tunable->knob_count; i++) {
        const kiln_knob *knob = &tunable->knobs[i];
        if (!knob->name || !*knob->name || knob->name[kn_identifier_length(knob->name)] != '\0')
            return KN_INVALID(OP ": the name of knob %zu is not an identifier", i);
        if (!knob->values || knob->count == 0)
            return KN_INVALID(OP ": the knob %s has no values", knob->name);
        size_t longest = 0;
        count = kn_saturating_mul(count, knob->count);
        for (size_t value = 0; value < knob->count && count <= MAX_VARIANTS; value++) {
            size_t length = (size_t)snprintf(NULL, 0, " %s=%d", knob->name, (int)knob->values[value]);
            longest = KN_MAX(longest, length);
        }
        name_bytes += longest;
    }
    if (count > MAX_VARIANTS)
        return KN_INVALID(OP ": the groups and the knobs make more than %d variants", MAX_VARIANTS);
    if (name_bytes > KILN_CANDIDATE_NAME_BYTES)
        return KN_INVALID(OP ": the knobs' names and values have more than %d bytes together",
                          KILN_CANDIDATE_NAME_BYTES - GROUP_NAME_BYTES);
    variants->count = (size_t)count;
    return KILN_OK;
}

static kiln_status make_key(search_space *variants)
{
    kn_build_key build_key;
    kiln_status status = kn_build_key_make(&build_key, variants->tunable.source, &variants->params);
    kn_hash_add_text(&build_key.content, variants->tunable.define_group ? "group defined" : "");
    kn_hash_to_hex(variants->content, &build_key.content);
    kn_build_key_release(&build_key);
    variants->content_source = (kiln_source){NULL, variants->content, KN_HASH_DIGITS};
    variants->sources[0] = &variants->content_source;
    variants->key.name = variants->tunable.kernel;
    variants->key.problem = variants->tunable.problem;
    variants->key.sources = variants->sources;
    variants->key.source_count = 1;
    return status;
}

static kiln_status take_tunable(search_space *variants, const kiln_tunable *tunable)
{
    KN_REQUIRE(OP, tunable);
    *variants =
        (search_space){.tunable = KILN_TUNABLE_INIT, .params = KILN_PROGRAM_PARAMS_INIT, .key = KILN_FIND_KEY_INIT};
    KILN_TRY(kn_take_params(OP, &variants->tunable, tunable));
    tunable = &variants->tunable;
    KN_REQUIRE(OP, tunable->source);
    KN_REQUIRE(OP, tunable->kernel);
    KILN_TRY(kn_take_params(OP, &variants->params, tunable->params));
    if (!tunable->groups || tunable->group_count == 0)
        return KN_INVALID(OP ": there are no groups; give at least one");
    KILN_TRY(check_knobs(variants));
    for (const kiln_group *group = tunable->groups; group < tunable->groups + tunable->group_count; group++)
        if (KN_MAX(group->x, KN_MAX(group->y, group->z)) > MAX_EXTENT)
            return KN_INVALID(OP ": group %d has an extent over %d", (int)(group - tunable->groups), MAX_EXTENT);
    return make_key(variants);
}

static kiln_variant variant_at(const kiln_tunable *tunable, size_t index)
{
    const kiln_group *group = &tunable->groups[index % tunable->group_count];
    kiln_variant variant = {.group = {KN_MAX(group->x, 1), KN_MAX(group->y, 1), KN_MAX(group->z, 1)}};
    index /= tunable->group_count;
    for (size_t i = 0; i < tunable->knob_count; i++) {
        variant.values[i] = tunable->knobs[i].values[index % tunable->knobs[i].count];
        index /= tunable->knobs[i].count;
    }
    return variant;
}

static void name_variant(char name[KILN_CANDIDATE_NAME_BYTES], const kiln_tunable *tunable, size_t index)
{
    kiln_variant variant = variant_at(tunable, index);
    snprintf(name, KILN_CANDIDATE_NAME_BYTES, "%zux%zux%zu", variant.group[0], variant.group[1], variant.group[2]);
    for (size_t i = 0; i < tunable->knob_count; i++)
        snprintf(name + strlen(name), KILN_CANDIDATE_NAME_BYTES - strlen(name), " %s=%d", tunable->knobs[i].name,
                 (int)variant.values[i]);
}

/* The caller releases any program, whether or not this succeeds. */
static kiln_status build_variant(kiln_context *context, kiln_program **program, kiln_variant *variant,
                                 const search_space *variants, size_t index)
{
    const kiln_tunable *tunable = &variants->tunable;
    kiln_program_params params = variants->params;
    kn_bytes options = {0};
    *variant = variant_at(tunable, index);
    kn_bytes_print(&options, "%s", params.options ? params.options : "");
    for (size_t i = 0; i < tunable->knob_count; i++)
        kn_bytes_print(&options, " -D%s=%d", tunable->knobs[i].name, (int)variant->values[i]);
    for (int axis = 0; axis < 3 && tunable->define_group; axis++)
        kn_bytes_print(&options, " -DGROUP_%c=%zu", 'X' + axis, variant->group[axis]);
    params.options = options.data;
    memcpy(params.group, variant->group, sizeof params.group);
    kiln_status status = kn_bytes_status(&options);
    if (status == KILN_OK)
        status = kiln_program_get(context, program, tunable->source, &params);
    free(options.data);
    return status == KILN_OK ? kiln_program_kernel(*program, &variant->kernel, tunable->kernel) : status;
}

/* Looking up */

typedef struct lookup {
    const kiln_tunable *tunable;
    size_t index;
} lookup;

/* Tells whether the two names have the same word at this position. */
static bool share_word(const char *a, const char *b, size_t position)
{
    for (; position > 0 && a && b; position--) {
        a = strchr(a + 1, ' ');
        b = strchr(b + 1, ' ');
    }
    return a && b && strcspn(a + 1, " ") == strcspn(b + 1, " ") && memcmp(a, b, 1 + strcspn(a + 1, " ")) == 0;
}

/* Matches a stored name one word at a time, since the lists may have changed after it was stored. */
static bool take_name(void *user, const char *stored)
{
    lookup *found = user;
    const kiln_tunable *tunable = found->tunable;
    char name[KILN_CANDIDATE_NAME_BYTES];
    size_t index = 0;
    size_t step = 1;
    for (size_t word = 0; word <= tunable->knob_count; word++) {
        size_t count = word == 0 ? tunable->group_count : tunable->knobs[word - 1].count;
        name_variant(name, tunable, index);
        for (size_t tried = 1; tried < count && !share_word(name, stored, word); tried++)
            name_variant(name, tunable, index += step);
        step *= count;
    }
    bool known = strcmp(name, stored) == 0;
    found->index = known ? index : 0;
    return known;
}

kiln_status kiln_tunable_get(kiln_context *context, kiln_variant *variant, const kiln_tunable *tunable,
                             unsigned requirements)
{
    KN_REQUIRE(OP, variant);
    *variant = (kiln_variant){.group = {1, 1, 1}};
    search_space variants;
    KILN_TRY(take_tunable(&variants, tunable));
    lookup found = {&variants.tunable, 0};
    kiln_choice_params params = KILN_CHOICE_PARAMS_INIT;
    params.requirements = requirements;
    params.accept = take_name;
    params.accept_user = &found;
    char name[KILN_CANDIDATE_NAME_BYTES];
    kiln_program *program = NULL;
    KILN_TRY(kiln_choice_get(context, name, &variants.key, &params));
    return build_variant(context, &program, variant, &variants, found.index);
}

/* Searching */

static kiln_status prepare(void *user, kiln_queue *queue, uint64_t *workspace_bytes)
{
    variant_trial *self = user;
    const size_t *group = self->variant.group;
    *workspace_bytes = 0;
    KILN_TRY(build_variant(kiln_queue_context(queue), &self->program, &self->variant, &self->tuning->search_space,
                           self->index));
    kiln_range one_group = {3, {group[0], group[1], group[2]}, {group[0], group[1], group[2]}, {0}};
    size_t fixed[3];
    return kn_range_fix_group(&one_group, fixed, self->variant.kernel) == KILN_OK ? KILN_OK : KILN_ERR_UNSUPPORTED;
}

static kiln_status run(void *user, kiln_queue *queue, kiln_buffer *workspace)
{
    (void)workspace;
    const variant_trial *self = user;
    return self->tuning->job.launch(self->tuning->job.user, queue, &self->variant);
}

static kiln_status reset(void *user, kiln_queue *queue)
{
    const kiln_tunable_job *job = &((const variant_trial *)user)->tuning->job;
    return job->reset(job->user, queue);
}

static double float_at(const void *values, kiln_type type, size_t index)
{
    return type == KILN_F32 ? (double)((const float *)values)[index] : ((const double *)values)[index];
}

static double difference(const void *got, const void *reference, size_t bytes, kiln_type type)
{
    if (memcmp(got, reference, bytes) == 0)
        return 0;
    if (type != KILN_F32 && type != KILN_F64)
        return 1;
    double largest = 0;
    double worst = 0;
    for (size_t i = 0; i < bytes / kiln_type_size(type); i++) {
        double value = float_at(got, type, i);
        double expected = float_at(reference, type, i);
        if (isnan(value) != isnan(expected))
            return NAN;
        largest = isfinite(expected) ? fmax(largest, fabs(expected)) : largest;
        worst = fmax(worst, fabs(value - expected)); /* fmax ignores two NaNs, or two like infinities. */
    }
    return worst > 0 ? worst / largest : 0;
}

static kiln_status check(void *user, kiln_queue *queue, double *error)
{
    const variant_trial *self = user;
    tuning *work = self->tuning;
    if (work->job.check)
        return work->job.check(work->job.user, queue, error);
    if (!work->reference && self->index > 0)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the default variant gave no result to compare it with");
    uint64_t bytes = kiln_buffer_size(work->job.output);
    char *got = NULL;
    KILN_TRY(KN_NEW(got, bytes));
    kiln_status status = kiln_read(queue, got, work->job.output, 0, bytes);
    if (status == KILN_OK && !work->reference)
        work->reference = got;
    if (status == KILN_OK)
        *error = difference(got, work->reference, (size_t)bytes, work->job.output_type);
    if (got != work->reference)
        free(got);
    return status;
}

static kiln_status take_job(kiln_tunable_job *resolved, const kiln_tunable_job *job)
{
    KN_REQUIRE(OP, job);
    *resolved = (kiln_tunable_job)KILN_TUNABLE_JOB_INIT;
    KILN_TRY(kn_take_params(OP, resolved, job));
    job = resolved;
    KN_REQUIRE(OP, job->launch);
    if (!job->check && (!job->output || kiln_type_size(job->output_type) == 0))
        return KN_INVALID(OP ": without check, the job needs an output and its type");
    return KILN_OK;
}

static void describe_candidate(kiln_candidate *candidate, variant_trial *self, tuning *work, size_t index)
{
    *self = (variant_trial){.tuning = work, .index = index};
    name_variant(self->name, &work->search_space.tunable, index);
    *candidate = (kiln_candidate)KILN_CANDIDATE_INIT;
    candidate->name = self->name;
    candidate->user = self;
    candidate->prepare = prepare;
    candidate->run = run;
    candidate->check = check;
    candidate->output = work->job.output;
    candidate->reset = work->job.reset ? reset : NULL;
    candidate->is_default = index == 0;
}

kiln_status kiln_tunable_find(kiln_queue *queue, kiln_findings **findings, const kiln_tunable *tunable,
                              const kiln_tunable_job *job, const kiln_find_params *params)
{
    KN_REQUIRE(OP, findings);
    *findings = NULL;
    tuning work = {0};
    KILN_TRY(take_tunable(&work.search_space, tunable));
    KILN_TRY(take_job(&work.job, job));
    work.search_space.params.no_wait = false;
    size_t count = work.search_space.count;
    variant_trial *trials = kn_allocate(count, sizeof *trials);
    kiln_candidate *candidates = kn_allocate(count, sizeof *candidates);
    kiln_status status = trials && candidates ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
    for (size_t i = 0; i < count && status == KILN_OK; i++)
        describe_candidate(&candidates[i], &trials[i], &work, i);
    if (status == KILN_OK)
        status = kiln_find(queue, findings, &work.search_space.key, candidates, count, params);
    /* Programs are released only now, since variants share them. The chosen one stays for the next kiln_tunable_get. */
    const kiln_finding *chosen = kiln_findings_chosen(*findings);
    for (size_t i = 0; i < count && trials; i++)
        if (!chosen || chosen->index != i)
            kiln_program_release(&trials[i].program);
    free(trials);
    free(candidates);
    free(work.reference);
    return status;
}
