#include "runtime/tune/findings.h"

#include "base/arith.h"
#include "runtime/tune/choices.h"

#include <math.h>
#include <string.h>

/* To displace the default, a candidate must take at most this share of its time, in two turns of three. */
#define CLEAR_GAIN 0.97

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

static bool clearly_beats(const kn_trial *rival, const kn_trial *holder)
{
    unsigned turns = KN_MIN(rival->turns, holder->turns);
    unsigned wins = 0;
    for (unsigned i = 0; i < turns; i++)
        wins += rival->seconds[i] <= CLEAR_GAIN * holder->seconds[i];
    return rival->finding.seconds * KN_HOPELESS_RATIO < holder->finding.seconds ||
           (rival->finding.seconds <= CLEAR_GAIN * holder->finding.seconds && 3 * wins >= 2 * turns);
}

/* The time that it is ranked by: a gain on the default that may be noise counts as none. */
static double standing(const kiln_findings *findings, const kn_trial *trial)
{
    const kn_trial *holder = findings->by_default;
    bool proven = !is_ok(holder) || clearly_beats(trial, holder);
    return proven ? trial->finding.seconds : fmax(trial->finding.seconds, holder->finding.seconds);
}

void kn_findings_rank(kiln_findings *findings)
{
    qsort(findings->in_order, findings->count, sizeof(kn_trial *), compare_trials);
    findings->chosen = is_ok(findings->by_default) ? findings->by_default : NULL;
    for (size_t i = 0; i < findings->count && is_ok(findings->in_order[i]); i++)
        if (!findings->chosen || standing(findings, findings->in_order[i]) < standing(findings, findings->chosen))
            findings->chosen = findings->in_order[i];
}

/* Storing */

/* After any with the same time. A full ranking loses its last. */
static void insert_place(kn_ranking *ranking, const kn_ranked *place)
{
    size_t at = 0;
    while (at < ranking->count && ranking->ranked[at].nanoseconds <= place->nanoseconds)
        at++;
    if (at == KN_MAX_RANKED)
        return;
    ranking->count = KN_MIN(ranking->count + 1, KN_MAX_RANKED);
    memmove(&ranking->ranked[at + 1], &ranking->ranked[at], (ranking->count - at - 1) * sizeof *place);
    ranking->ranked[at] = *place;
}

static void insert_if_ok(kn_ranking *ranking, const kiln_findings *findings, const kn_trial *trial)
{
    if (!is_ok(trial))
        return;
    kn_ranked place = {.nanoseconds = (uint64_t)(standing(findings, trial) * 1e9),
                       .workspace_bytes = trial->finding.workspace_bytes,
                       .math = trial->finding.math,
                       .deterministic = trial->finding.deterministic,
                       .uses_clblast = trial->candidate.uses_clblast};
    memcpy(place.name, trial->name, sizeof place.name);
    insert_place(ranking, &place);
}

/* Of equal times, the chosen one comes first, and then the default. */
static void insert_all(kn_ranking *ranking, const kiln_findings *findings)
{
    insert_if_ok(ranking, findings, findings->chosen);
    if (findings->by_default != findings->chosen)
        insert_if_ok(ranking, findings, findings->by_default);
    for (size_t i = 0; i < findings->count; i++)
        if (findings->in_order[i] != findings->chosen && findings->in_order[i] != findings->by_default)
            insert_if_ok(ranking, findings, findings->in_order[i]);
}

/* Whether the search left the candidate unrun for limits of its own, and so has learnt nothing new of it. */
static bool passed_over(const kiln_findings *findings, const char *name)
{
    for (const kn_trial *trial = findings->trials; trial < findings->trials + findings->count; trial++)
        if (strcmp(trial->name, name) == 0)
            return !is_ok(trial) && trial->finding.outcome <= KILN_OUTCOME_UNAVAILABLE && trial->turns == 0;
    return false;
}

/* An earlier search may have had another size or load, so its times count only in relation to a candidate that both
 * measured. This is the factor for them: infinite if there is no such candidate, and 1 if this search measured none. */
static double pace_since(const kn_ranking *earlier, const kn_ranking *now)
{
    for (const kn_ranked *place = now->ranked; place < now->ranked + now->count; place++)
        for (size_t i = 0; i < earlier->count; i++)
            if (strcmp(place->name, earlier->ranked[i].name) == 0)
                return ((double)place->nanoseconds + 1) / ((double)earlier->ranked[i].nanoseconds + 1);
    return now->count > 0 ? HUGE_VAL : 1;
}

kiln_status kn_findings_store(const kiln_findings *findings, kiln_context *context, const kiln_find_key *key)
{
    kn_ranking earlier;
    kn_ranking ranking = {0};
    KILN_TRY(kn_choices_load(context, &earlier, key));
    if (findings->chosen)
        insert_all(&ranking, findings);
    double pace = pace_since(&earlier, &ranking);
    for (kn_ranked *place = earlier.ranked; place < earlier.ranked + earlier.count; place++) {
        place->nanoseconds = (uint64_t)fmin(ceil(((double)place->nanoseconds + 1) * pace - 1), 0x1p62);
        if (passed_over(findings, place->name))
            insert_place(&ranking, place);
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
    free((*findings)->in_order);
    free(*findings);
    *findings = NULL;
}

size_t kiln_findings_count(const kiln_findings *findings)
{
    return findings ? findings->count : 0;
}

const kiln_finding *kiln_findings_at(const kiln_findings *findings, size_t index)
{
    return index < kiln_findings_count(findings) ? &findings->in_order[index]->finding : NULL;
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
