#include "runtime/tune/findings.h"

#include "base/arith.h"
#include "runtime/tune/choices.h"

#include <math.h>
#include <string.h>

/* To displace the default, a candidate must take at most this share of its time in two samples out of three. */
#define SIGNIFICANT_RATIO 0.97

/* Ranking */

static bool is_ok(const kn_trial *trial)
{
    return trial->finding.outcome == KILN_OUTCOME_OK;
}

static int compare_trials(const void *left, const void *right)
{
    const kiln_finding *a = &(*(const kn_trial *const *)left)->finding;
    const kiln_finding *b = &(*(const kn_trial *const *)right)->finding;
    if (a->outcome != b->outcome)
        return a->outcome < b->outcome ? -1 : 1;
    int order = a->outcome == KILN_OUTCOME_OK ? kn_compare_doubles(&a->seconds, &b->seconds) : 0;
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static bool clearly_beats(const kn_trial *challenger, const kn_trial *baseline)
{
    unsigned samples = KN_MIN(challenger->samples, baseline->samples);
    unsigned wins = 0;
    for (unsigned i = 0; i < samples; i++)
        wins += challenger->seconds[i] <= SIGNIFICANT_RATIO * baseline->seconds[i];
    return challenger->finding.seconds * KN_PRUNE_RATIO < baseline->finding.seconds ||
           (challenger->finding.seconds <= SIGNIFICANT_RATIO * baseline->finding.seconds && 3 * wins >= 2 * samples);
}

/* Returns the time by which a trial is ranked. A gain on the default that may be noise counts as none. */
static double ranked_seconds(const kiln_findings *findings, const kn_trial *trial)
{
    const kn_trial *baseline = findings->default_trial;
    bool proven = !is_ok(baseline) || clearly_beats(trial, baseline);
    return proven ? trial->finding.seconds : fmax(trial->finding.seconds, baseline->finding.seconds);
}

void kn_findings_rank(kiln_findings *findings)
{
    qsort(findings->sorted, findings->count, sizeof(kn_trial *), compare_trials);
    findings->chosen = is_ok(findings->default_trial) ? findings->default_trial : NULL;
    for (size_t i = 0; i < findings->count && is_ok(findings->sorted[i]); i++)
        if (!findings->chosen ||
            ranked_seconds(findings, findings->sorted[i]) < ranked_seconds(findings, findings->chosen))
            findings->chosen = findings->sorted[i];
}

/* Storing */

/* Inserts after any candidate with the same time. A full ranking loses its last. */
static void insert_ranked(kn_ranking *ranking, const kn_ranked *candidate)
{
    size_t at = 0;
    while (at < ranking->count && ranking->ranked[at].nanoseconds <= candidate->nanoseconds)
        at++;
    if (at == KN_MAX_RANKED)
        return;
    ranking->count = KN_MIN(ranking->count + 1, KN_MAX_RANKED);
    memmove(&ranking->ranked[at + 1], &ranking->ranked[at], (ranking->count - at - 1) * sizeof *candidate);
    ranking->ranked[at] = *candidate;
}

static void insert_if_ok(kn_ranking *ranking, const kiln_findings *findings, const kn_trial *trial)
{
    if (!is_ok(trial))
        return;
    kn_ranked candidate = {.nanoseconds = (uint64_t)(ranked_seconds(findings, trial) * 1e9),
                           .workspace_bytes = trial->finding.workspace_bytes,
                           .math = trial->finding.math,
                           .deterministic = trial->finding.deterministic,
                           .uses_clblast = trial->candidate.uses_clblast};
    memcpy(candidate.name, trial->name, sizeof candidate.name);
    insert_ranked(ranking, &candidate);
}

/* Of equal times, the chosen one comes first, and then the default. */
static void insert_all(kn_ranking *ranking, const kiln_findings *findings)
{
    insert_if_ok(ranking, findings, findings->chosen);
    if (findings->default_trial != findings->chosen)
        insert_if_ok(ranking, findings, findings->default_trial);
    for (size_t i = 0; i < findings->count; i++)
        if (findings->sorted[i] != findings->chosen && findings->sorted[i] != findings->default_trial)
            insert_if_ok(ranking, findings, findings->sorted[i]);
}

/* Tells whether the search skipped the candidate because of its params, and so has learnt nothing new about it. */
static bool was_skipped(const kiln_findings *findings, const char *name)
{
    for (const kn_trial *trial = findings->trials; trial < findings->trials + findings->count; trial++)
        if (strcmp(trial->name, name) == 0)
            return !is_ok(trial) && trial->finding.outcome <= KILN_OUTCOME_UNAVAILABLE && trial->samples == 0;
    return false;
}

/* An earlier search may have had another size or load, so its times count only relative to a candidate that both
 * measured. This returns their factor: infinite if there is no such candidate, and 1 if this search measured none. */
static double time_scale_since(const kn_ranking *earlier, const kn_ranking *now)
{
    for (const kn_ranked *candidate = now->ranked; candidate < now->ranked + now->count; candidate++)
        for (size_t i = 0; i < earlier->count; i++)
            if (strcmp(candidate->name, earlier->ranked[i].name) == 0)
                return ((double)candidate->nanoseconds + 1) / ((double)earlier->ranked[i].nanoseconds + 1);
    return now->count > 0 ? HUGE_VAL : 1;
}

kiln_status kn_findings_store(const kiln_findings *findings, kiln_context *context, const kiln_find_key *key)
{
    kn_ranking earlier;
    kn_ranking ranking = {0};
    KILN_TRY(kn_choices_load(context, &earlier, key));
    if (findings->chosen)
        insert_all(&ranking, findings);
    double scale = time_scale_since(&earlier, &ranking);
    for (kn_ranked *candidate = earlier.ranked; candidate < earlier.ranked + earlier.count; candidate++) {
        candidate->nanoseconds = (uint64_t)fmin(ceil(((double)candidate->nanoseconds + 1) * scale - 1), 0x1p62);
        if (was_skipped(findings, candidate->name))
            insert_ranked(&ranking, candidate);
    }
    return kn_choices_store(context, &ranking, key);
}

/* The report */

const char *kiln_math_name(kiln_math math)
{
    static const char *const names[] = {"full", "relaxed", "half"};
    return (size_t)math < KN_COUNT_OF(names) ? names[math] : "unknown";
}

const char *kiln_find_outcome_name(kiln_find_outcome outcome)
{
    static const char *const names[] = {
        [KILN_OUTCOME_OK] = "ok",
        [KILN_OUTCOME_OUT_OF_TIME] = "out of time",
        [KILN_OUTCOME_WORKSPACE] = "too little workspace",
        [KILN_OUTCOME_REQUIREMENTS] = "against the requirements",
        [KILN_OUTCOME_UNAVAILABLE] = "unavailable",
        [KILN_OUTCOME_DOES_NOT_APPLY] = "does not apply",
        [KILN_OUTCOME_FAILED] = "failed",
        [KILN_OUTCOME_WRONG_RESULT] = "wrong result",
    };
    return (size_t)outcome < KN_COUNT_OF(names) ? names[outcome] : "unknown";
}

void kiln_findings_destroy(kiln_findings **findings)
{
    if (!findings || !*findings)
        return;
    free((*findings)->name);
    free((*findings)->problem);
    free((*findings)->trials);
    free((*findings)->sorted);
    free(*findings);
    *findings = NULL;
}

size_t kiln_findings_count(const kiln_findings *findings)
{
    return findings ? findings->count : 0;
}

const kiln_finding *kiln_findings_at(const kiln_findings *findings, size_t index)
{
    return index < kiln_findings_count(findings) ? &findings->sorted[index]->finding : NULL;
}

const kiln_finding *kiln_findings_chosen(const kiln_findings *findings)
{
    return findings && findings->chosen ? &findings->chosen->finding : NULL;
}

const char *kiln_findings_name(const kiln_findings *findings)
{
    return findings ? findings->name : NULL;
}

const char *kiln_findings_problem(const kiln_findings *findings)
{
    return findings ? findings->problem : NULL;
}
