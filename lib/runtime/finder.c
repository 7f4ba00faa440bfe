/* A search: the order of its trials, their ranking, and the report. */
#include "base/arith.h"
#include "base/number.h"
#include "runtime/context.h"
#include "runtime/trial.h"

#include <math.h>

/* A candidate this many times slower than the best takes no more turns. */
#define HOPELESS_RATIO 2.5

/* To displace the default, a candidate must take at most this share of its time, in two turns of three. */
#define CLEAR_GAIN 0.97

/* Of the progress; compiling is most of a search. */
#define ADMISSION_SHARE 0.75

enum {
    FIRST_TURNS = 2, /* before a candidate can be hopeless: one turn may be an accident */
    LEAST_TURNS = 5, /* for the others, whatever the budget */
    MAX_CANDIDATES = 4096
};

struct kiln_findings {
    char *name;
    char *problem;
    kn_trial *trials;          /* in the caller's order */
    const kn_trial **in_order; /* of the report */
    size_t count;
    kn_trial *by_default;
    const kn_trial *chosen;
};

typedef struct search {
    kiln_context *context;
    kiln_find_key key;
    kiln_find_params params;
    kiln_findings *findings;
    double start;
} search;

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

/* Setting up */

static kiln_status take_params(kiln_find_params *resolved, const kiln_find_params *params)
{
    *resolved = (kiln_find_params)KILN_FIND_PARAMS_INIT;
    KILN_TRY(kn_take_params("find", resolved, params));
    if (!(resolved->seconds >= 0))
        return KN_INVALID("find: seconds is %s; it must be 0 or more", kn_number(resolved->seconds).text);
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

static kiln_status enter(const search *work, const void *given, size_t index)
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
    work->findings->in_order[index] = trial;
    return KILN_OK;
}

static kiln_status enter_all(const search *work, const kiln_candidate *candidates, size_t count)
{
    kiln_findings *findings = work->findings;
    if (count < 1 || count > MAX_CANDIDATES)
        return KN_INVALID("find: there are %zu candidates; there must be 1 to %d", count, MAX_CANDIDATES);
    KN_REQUIRE("find", candidates);
    findings->name = kn_format("%s", work->key.name);
    findings->problem = kn_format("%s", work->key.problem);
    findings->in_order = kn_allocate(count, sizeof(kn_trial *));
    if (!findings->name || !findings->problem || !findings->in_order)
        return KILN_ERR_OUT_OF_MEMORY;
    KILN_TRY(KN_NEW(findings->trials, count));
    findings->count = count;
    size_t defaults = 0;
    for (size_t i = 0; i < count; i++) {
        /* An older caller's structs are smaller, and so closer together. */
        KILN_TRY(enter(work, (const char *)candidates + i * candidates->size, i));
        if (findings->trials[i].candidate.is_default) {
            findings->by_default = &findings->trials[i];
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

/* Those that are still under way set the pace, and one may yet prove wrong; that only costs the others precision. */
static kiln_status conclude_hopeless(kiln_findings *findings, size_t *left)
{
    double best = INFINITY;
    for (kn_trial *trial = findings->trials; trial < findings->trials + findings->count; trial++)
        best = trial->queue ? fmin(best, trial->finding.seconds) : best;
    *left = 0;
    for (kn_trial *trial = findings->trials; trial < findings->trials + findings->count; trial++) {
        if (trial->queue && trial->finding.seconds > HOPELESS_RATIO * best)
            KILN_TRY(kn_trial_conclude(trial));
        *left += trial->queue != NULL;
    }
    return KILN_OK;
}

static kiln_status admit(const search *work, kn_trial *trial, bool in_time, size_t *left)
{
    KILN_TRY(kn_trial_admit(trial, work->context, in_time));
    for (int turn = 0; turn < FIRST_TURNS; turn++)
        KILN_TRY(kn_trial_take_turn(trial));
    return conclude_hopeless(work->findings, left);
}

static kiln_status admit_all(const search *work, size_t *left)
{
    kiln_findings *findings = work->findings;
    KILN_TRY(report(work, 0));
    KILN_TRY(admit(work, findings->by_default, true, left));
    for (size_t i = 0; i < findings->count; i++) {
        KILN_TRY(report(work, ADMISSION_SHARE * (double)(i + 1) / (double)(findings->count + 1)));
        if (&findings->trials[i] != findings->by_default)
            KILN_TRY(admit(work, &findings->trials[i], has_time(work), left));
    }
    return KILN_OK;
}

/* In rounds, so that a change in the device's clock or load falls on all alike. */
static kiln_status race(const search *work, size_t left)
{
    kiln_findings *findings = work->findings;
    for (int turn = FIRST_TURNS; turn < KN_MAX_TURNS && (turn < LEAST_TURNS || (left > 1 && has_time(work))); turn++) {
        KILN_TRY(report(work, ADMISSION_SHARE + (1 - ADMISSION_SHARE) * turn / KN_MAX_TURNS));
        for (size_t i = 0; i < findings->count; i++)
            KILN_TRY(kn_trial_take_turn(&findings->trials[i]));
        KILN_TRY(conclude_hopeless(findings, &left));
    }
    for (size_t i = 0; i < findings->count; i++)
        KILN_TRY(kn_trial_conclude(&findings->trials[i]));
    return report(work, 1);
}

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
    return rival->finding.seconds * HOPELESS_RATIO < holder->finding.seconds ||
           (rival->finding.seconds <= CLEAR_GAIN * holder->finding.seconds && 3 * wins >= 2 * turns);
}

/* The time that it is ranked by: a gain on the default that may be noise counts as none. */
static double standing(const kiln_findings *findings, const kn_trial *trial)
{
    const kn_trial *holder = findings->by_default;
    bool proven = !is_ok(holder) || clearly_beats(trial, holder);
    return proven ? trial->finding.seconds : fmax(trial->finding.seconds, holder->finding.seconds);
}

static void rank(kiln_findings *findings)
{
    qsort(findings->in_order, findings->count, sizeof(kn_trial *), compare_trials);
    findings->chosen = is_ok(findings->by_default) ? findings->by_default : NULL;
    for (size_t i = 0; i < findings->count && is_ok(findings->in_order[i]); i++)
        if (!findings->chosen || standing(findings, findings->in_order[i]) < standing(findings, findings->chosen))
            findings->chosen = findings->in_order[i];
}

/* After any with the same time. A full ranking loses its last. */
static void insert_place(kn_ranking *ranking, const kn_place *place)
{
    size_t at = 0;
    while (at < ranking->count && ranking->places[at].nanoseconds <= place->nanoseconds)
        at++;
    if (at == KN_MAX_PLACES)
        return;
    ranking->count = KN_MIN(ranking->count + 1, KN_MAX_PLACES);
    memmove(&ranking->places[at + 1], &ranking->places[at], (ranking->count - at - 1) * sizeof *place);
    ranking->places[at] = *place;
}

static void insert_if_ok(kn_ranking *ranking, const kiln_findings *findings, const kn_trial *trial)
{
    if (!trial || !is_ok(trial))
        return;
    kn_place place = {.nanoseconds = (uint64_t)(standing(findings, trial) * 1e9),
                      .workspace_bytes = trial->finding.workspace_bytes,
                      .math = trial->finding.math,
                      .deterministic = trial->finding.deterministic,
                      .uses_clblast = trial->candidate.uses_clblast};
    memcpy(place.name, trial->name, sizeof place.name);
    insert_place(ranking, &place);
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
    for (const kn_place *place = now->places; place < now->places + now->count; place++)
        for (size_t i = 0; i < earlier->count; i++)
            if (strcmp(place->name, earlier->places[i].name) == 0)
                return ((double)place->nanoseconds + 1) / ((double)earlier->places[i].nanoseconds + 1);
    return now->count > 0 ? HUGE_VAL : 1;
}

static kiln_status store(const search *work)
{
    const kiln_findings *findings = work->findings;
    kn_ranking earlier;
    kn_ranking ranking = {0};
    KILN_TRY(kn_choices_recall(work->context, &earlier, &work->key));
    insert_if_ok(&ranking, findings, findings->chosen);
    if (findings->by_default != findings->chosen)
        insert_if_ok(&ranking, findings, findings->by_default);
    for (size_t i = 0; i < findings->count; i++)
        if (findings->in_order[i] != findings->chosen && findings->in_order[i] != findings->by_default)
            insert_if_ok(&ranking, findings, findings->in_order[i]);
    double pace = pace_since(&earlier, &ranking);
    for (kn_place *place = earlier.places; place < earlier.places + earlier.count; place++) {
        place->nanoseconds = (uint64_t)fmin(ceil(((double)place->nanoseconds + 1) * pace - 1), 0x1p62);
        if (passed_over(findings, place->name))
            insert_place(&ranking, place);
    }
    return kn_choices_store(work->context, &ranking, &work->key);
}

static kiln_status run_search(search *work, kiln_queue *queue, const kiln_candidate *candidates, size_t count)
{
    size_t left = 0;
    KILN_TRY(enter_all(work, candidates, count));
    KILN_TRY(kiln_finish(queue));
    kn_count(work->context, &work->context->counters.searches);
    work->start = kn_now();
    KILN_TRY(admit_all(work, &left));
    KILN_TRY(race(work, left));
    rank(work->findings);
    const kn_trial *chosen = work->findings->chosen;
    kn_log(&work->context->logger, KILN_LOG_INFO, "for %s %s the finder chose %s", work->key.name, work->key.problem,
           chosen ? chosen->name : "nothing");
    return work->params.store ? store(work) : KILN_OK;
}

kiln_status kiln_find(kiln_queue *queue, kiln_findings **findings, const kiln_find_key *key,
                      const kiln_candidate *candidates, size_t count, const kiln_find_params *params)
{
    KN_REQUIRE("find", findings);
    *findings = NULL;
    KN_REQUIRE("find", queue);
    search work = {.context = kiln_queue_context(queue)};
    KILN_TRY(kn_context_check(work.context, "find"));
    KILN_TRY(kn_key_take("find", &work.key, key));
    KILN_TRY(take_params(&work.params, params));
    KILN_TRY(KN_NEW(work.findings, 1));
    kiln_status status = run_search(&work, queue, candidates, count);
    for (size_t i = 0; i < work.findings->count; i++)
        kn_trial_end(&work.findings->trials[i]);
    if (status != KILN_OK)
        kiln_findings_destroy(&work.findings);
    *findings = work.findings;
    return status;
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
