/* The course of a search: which trials run, and in what order. */
#include "base/number.h"
#include "runtime/core/context.h"
#include "runtime/tune/choices.h"
#include "runtime/tune/findings.h"

#include <math.h>

/* Starting the trials takes this share of the progress, since compiling is most of a search. */
#define START_SHARE 0.75

enum {
    FIRST_SAMPLES = 2, /* A candidate gets this many before it can be pruned, since one may be an accident. */
    MIN_SAMPLES = 5,   /* A candidate that is not pruned gets this many, whatever the budget. */
    MAX_CANDIDATES = 4096
};

typedef struct search {
    kiln_context *context;
    kiln_find_key key;
    kiln_find_params params;
    kiln_findings *findings;
    double start;
} search;

/* Setting up */

static kiln_status take_params(kiln_find_params *resolved, const kiln_find_params *params)
{
    *resolved = (kiln_find_params)KILN_FIND_PARAMS_INIT;
    KILN_TRY(kn_take_params("find", resolved, params));
    KILN_TRY(kn_take_seconds("find", &resolved->seconds));
    if (resolved->tolerance != KILN_TOLERANCE_AUTO && !(resolved->tolerance >= 0 && isfinite(resolved->tolerance)))
        return KN_INVALID("find: the tolerance is %s; it must be finite and 0 or more, or KILN_TOLERANCE_AUTO",
                          kn_number(resolved->tolerance).text);
    return kn_requirements_check("find", resolved->requirements);
}

static kiln_status check_candidate(const search *work, const kiln_candidate *candidate, size_t index)
{
    const char *name = candidate->name;
    if (!name || !*name || strlen(name) >= KILN_CANDIDATE_NAME_BYTES)
        return KN_INVALID("find: candidate %zu needs a name of 1 to %d bytes", index, KILN_CANDIDATE_NAME_BYTES - 1);
    for (size_t i = 0; i < index; i++)
        if (strcmp(work->findings->trials[i].name, name) == 0)
            return KN_INVALID("find: candidates %zu and %zu are both named \"%s\"", i, index, name);
    if (!candidate->run || !candidate->check)
        return KN_INVALID("find: \"%s\" needs both run and check", name);
    if (!candidate->output && !candidate->reset)
        return KN_INVALID("find: \"%s\" needs output or reset, or else an earlier result could pass for its own", name);
    if (candidate->output && kiln_buffer_context(candidate->output) != work->context)
        return KN_INVALID("find: the output of \"%s\" is a buffer of another context", name);
    if ((unsigned)candidate->math > KILN_MATH_HALF)
        return KN_INVALID("find: the math of \"%s\" is %d, which is not a kiln_math", name, (int)candidate->math);
    return KILN_OK;
}

static kiln_status add_trial(const search *work, const void *given, size_t index)
{
    kn_trial *trial = &work->findings->trials[index];
    *trial = (kn_trial){.candidate = KILN_CANDIDATE_INIT, .params = &work->params};
    const kiln_candidate *candidate = &trial->candidate;
    KILN_TRY(kn_take_params("find", &trial->candidate, given));
    KILN_TRY(check_candidate(work, candidate, index));
    snprintf(trial->name, sizeof trial->name, "%s", candidate->name);
    trial->finding = (kiln_finding){.name = trial->name,
                                    .index = index,
                                    .reason = trial->reason,
                                    .seconds = NAN,
                                    .error = NAN,
                                    .math = candidate->math,
                                    .deterministic = candidate->deterministic,
                                    .is_default = candidate->is_default};
    work->findings->sorted[index] = trial;
    return KILN_OK;
}

static kiln_status add_trials(const search *work, const kiln_candidate *candidates, size_t count)
{
    kiln_findings *findings = work->findings;
    if (count < 1 || count > MAX_CANDIDATES)
        return KN_INVALID("find: there are %zu candidates; there must be 1 to %d", count, MAX_CANDIDATES);
    KN_REQUIRE("find", candidates);
    KILN_TRY(kn_copy_text(&findings->name, work->key.name));
    KILN_TRY(kn_copy_text(&findings->problem, work->key.problem));
    findings->sorted = kn_allocate(count, sizeof(kn_trial *));
    if (!findings->sorted)
        return KILN_ERR_OUT_OF_MEMORY;
    KILN_TRY(KN_NEW(findings->trials, count));
    findings->count = count;
    size_t defaults = 0;
    for (size_t i = 0; i < count; i++) {
        /* An older caller's structs are smaller, and so closer together. */
        KILN_TRY(add_trial(work, (const char *)candidates + i * candidates->size, i));
        if (findings->trials[i].candidate.is_default) {
            findings->default_trial = &findings->trials[i];
            defaults++;
        }
    }
    return defaults == 1 ? KILN_OK : KN_INVALID("find: %zu candidates are the default; exactly one must be", defaults);
}

/* Measuring */

static bool has_time(const search *work)
{
    return kn_now() - work->start < work->params.seconds;
}

static kiln_status report(const search *work, double done)
{
    return kn_report_progress("find", work->params.progress, work->params.progress_user, done);
}

/* Finishes the trials that are far slower than the best running one. That one may yet prove wrong, which only costs the
 * others precision. */
static kiln_status prune_slow(kiln_findings *findings, size_t *left)
{
    double best = INFINITY;
    for (kn_trial *trial = findings->trials; trial < findings->trials + findings->count; trial++)
        best = trial->queue ? fmin(best, trial->finding.seconds) : best;
    *left = 0;
    for (kn_trial *trial = findings->trials; trial < findings->trials + findings->count; trial++) {
        if (trial->queue && trial->finding.seconds > KN_PRUNE_RATIO * best)
            KILN_TRY(kn_trial_finish(trial));
        *left += trial->queue != NULL;
    }
    return KILN_OK;
}

static kiln_status start_trial(const search *work, kn_trial *trial, bool in_time, size_t *left)
{
    KILN_TRY(kn_trial_start(trial, work->context, in_time));
    for (int sample = 0; sample < FIRST_SAMPLES; sample++)
        KILN_TRY(kn_trial_sample(trial));
    return prune_slow(work->findings, left);
}

static kiln_status start_trials(const search *work, size_t *left)
{
    kiln_findings *findings = work->findings;
    KILN_TRY(report(work, 0));
    KILN_TRY(start_trial(work, findings->default_trial, true, left));
    for (size_t i = 0; i < findings->count; i++) {
        KILN_TRY(report(work, START_SHARE * (double)(i + 1) / (double)(findings->count + 1)));
        if (&findings->trials[i] != findings->default_trial)
            KILN_TRY(start_trial(work, &findings->trials[i], has_time(work), left));
    }
    return KILN_OK;
}

/* Samples the trials in rounds, so that a change in the device's clock or load falls on all alike. */
static kiln_status measure_in_rounds(const search *work, size_t left)
{
    kiln_findings *findings = work->findings;
    for (int sample = FIRST_SAMPLES; sample < KN_MAX_SAMPLES && (sample < MIN_SAMPLES || (left > 1 && has_time(work)));
         sample++) {
        KILN_TRY(report(work, START_SHARE + (1 - START_SHARE) * sample / KN_MAX_SAMPLES));
        for (size_t i = 0; i < findings->count; i++)
            KILN_TRY(kn_trial_sample(&findings->trials[i]));
        KILN_TRY(prune_slow(findings, &left));
    }
    for (size_t i = 0; i < findings->count; i++)
        KILN_TRY(kn_trial_finish(&findings->trials[i]));
    return report(work, 1);
}

static kiln_status run_search(search *work, kiln_queue *queue, const kiln_candidate *candidates, size_t count)
{
    size_t left = 0;
    KILN_TRY(add_trials(work, candidates, count));
    KILN_TRY(kiln_finish(queue));
    kn_count(work->context, &work->context->counters.searches);
    work->start = kn_now();
    KILN_TRY(start_trials(work, &left));
    KILN_TRY(measure_in_rounds(work, left));
    kn_findings_rank(work->findings);
    const kn_trial *chosen = work->findings->chosen;
    kn_log(&work->context->logger, KILN_LOG_INFO, "for %s %s the finder chose %s", work->key.name, work->key.problem,
           chosen ? chosen->name : "nothing");
    return work->params.store ? kn_findings_store(work->findings, work->context, &work->key) : KILN_OK;
}

kiln_status kiln_find(kiln_queue *queue, kiln_findings **findings, const kiln_find_key *key,
                      const kiln_candidate *candidates, size_t count, const kiln_find_params *params)
{
    KN_REQUIRE("find", findings);
    *findings = NULL;
    KN_REQUIRE("find", queue);
    search work = {.context = kiln_queue_context(queue)};
    KILN_TRY(kn_context_check(work.context, "find"));
    KILN_TRY(kn_find_key_take("find", &work.key, key));
    KILN_TRY(take_params(&work.params, params));
    KILN_TRY(KN_NEW(work.findings, 1));
    kiln_status status = run_search(&work, queue, candidates, count);
    for (size_t i = 0; i < work.findings->count; i++)
        kn_trial_release(&work.findings->trials[i]);
    if (status != KILN_OK)
        kiln_findings_destroy(&work.findings);
    *findings = work.findings;
    return status;
}
