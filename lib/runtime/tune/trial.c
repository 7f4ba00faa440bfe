/* A trial takes one candidate through a search: it is started, timed in samples of several runs each, and finished. */
#include "runtime/tune/findings.h"

#include "base/arith.h"
#include "base/number.h"
#include "runtime/core/queue.h"
#include "runtime/tune/choices.h"
#include "runtime/tune/clblast_routines.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

/* A sample has enough runs to last this long, so that the wait at its end does not count for much. */
#define SAMPLE_SECONDS 2e-3

enum {
    MAX_RUNS_PER_SAMPLE = 64
};

void kn_trial_release(kn_trial *trial)
{
    if (!trial->queue)
        return;
    char message[KN_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", kiln_last_error());
    /* Work that a failed run has queued may still use what the candidate is about to free. */
    kiln_finish(trial->queue);
    if (trial->candidate.release)
        trial->candidate.release(trial->candidate.user);
    kiln_queue_destroy(&trial->queue);
    kn_set_error("%s", message);
}

KN_PRINTF(3, 4) static void reject(kn_trial *trial, kiln_find_outcome outcome, const char *format, ...)
{
    trial->finding.outcome = outcome;
    va_list args;
    va_start(args, format);
    vsnprintf(trial->reason, sizeof trial->reason, format, args);
    va_end(args);
    kn_trial_release(trial);
}

/* Rejects the candidate for a failure, or passes the failure on if the search cannot continue after it. */
static kiln_status reject_on_failure(kn_trial *trial, kiln_status status, kiln_find_outcome outcome)
{
    if (status == KILN_ERR_DEVICE_LOST || status == KILN_ERR_CANCELLED)
        return KN_FAIL(status, "find: %s: %s", trial->name, kiln_last_error());
    if (status != KILN_OK)
        reject(trial, outcome, "%s", *kiln_last_error() ? kiln_last_error() : kiln_status_name(status));
    return KILN_OK;
}

static kiln_status poison(kiln_queue *queue, kiln_buffer *buffer)
{
    return buffer ? kiln_fill(queue, buffer, 0, kiln_buffer_size(buffer), &(unsigned char){0xFF}, 1) : KILN_OK;
}

static kiln_status run_in(const kn_trial *trial, kiln_buffer *workspace, unsigned runs, double *seconds)
{
    /* This also has a driver find the pages of a new buffer before the clock starts. */
    KILN_TRY(poison(trial->queue, workspace));
    KILN_TRY(kiln_finish(trial->queue));
    kn_set_error("%s", "");
    double start = kn_now();
    for (unsigned i = 0; i < runs; i++)
        KILN_TRY(trial->candidate.run(trial->candidate.user, trial->queue, workspace));
    KILN_TRY(kiln_finish(trial->queue));
    *seconds = (kn_now() - start) / runs;
    return KILN_OK;
}

/* A workspace lasts for one sample, so that a search never holds more than the limit. */
static kiln_status run(const kn_trial *trial, unsigned runs, double *seconds)
{
    kiln_buffer *workspace = NULL;
    if (trial->asked_bytes > 0)
        KILN_TRY(kiln_buffer_create(kiln_queue_context(trial->queue), &workspace, trial->asked_bytes, NULL));
    kiln_status status = run_in(trial, workspace, runs, seconds);
    kiln_buffer_destroy(&workspace);
    return status;
}

static kiln_status hash_output(const kn_trial *trial, kn_hash *hash)
{
    kiln_buffer *output = trial->candidate.output;
    uint64_t size = kiln_buffer_size(output);
    void *bytes = NULL;
    if (size == 0)
        return KILN_OK;
    KILN_TRY(kiln_map(trial->queue, &bytes, output, 0, size, KILN_ACCESS_READ));
    *hash = kn_checksum(bytes, (size_t)size);
    KILN_TRY(kiln_unmap(trial->queue, &bytes, output));
    return kiln_finish(trial->queue);
}

static kiln_status run_from_scratch(const kn_trial *trial, double *error, kn_hash *output)
{
    const kiln_candidate *candidate = &trial->candidate;
    double seconds = 0;
    KILN_TRY(poison(trial->queue, candidate->output));
    if (candidate->reset)
        KILN_TRY(candidate->reset(candidate->user, trial->queue));
    KILN_TRY(run(trial, 1, &seconds));
    KILN_TRY(hash_output(trial, output));
    KILN_TRY(candidate->check(candidate->user, trial->queue, error));
    return kiln_finish(trial->queue);
}

static double tolerance_of(const kn_trial *trial)
{
    static const double by_math[] = {[KILN_MATH_FULL] = 1e-4, [KILN_MATH_RELAXED] = 1e-3, [KILN_MATH_HALF] = 1e-2};
    return trial->params->tolerance == KILN_TOLERANCE_AUTO ? by_math[trial->candidate.math] : trial->params->tolerance;
}

static kiln_status check_run(kn_trial *trial, kn_hash *output, const char *which)
{
    double error = NAN;
    KILN_TRY(reject_on_failure(trial, run_from_scratch(trial, &error, output), KILN_OUTCOME_FAILED));
    if (!trial->queue)
        return KILN_OK;
    error = fabs(error);
    trial->finding.error = trial->finding.error > error ? trial->finding.error : error;
    if (isnan(error))
        reject(trial, KILN_OUTCOME_WRONG_RESULT, "the error of its %s run is NaN", which);
    else if (error > tolerance_of(trial))
        reject(trial, KILN_OUTCOME_WRONG_RESULT, "the error of its %s run is %s, over the tolerance of %s", which,
               kn_number_with_digits(error, 2).text, kn_number(tolerance_of(trial)).text);
    return KILN_OK;
}

static void check_workspace(kn_trial *trial)
{
    uint64_t *bytes = &trial->finding.workspace_bytes;
    if (!trial->queue)
        return;
    if (!kn_checked_add(bytes, trial->asked_bytes, ((const kn_queue *)kn_handle_object(trial->queue))->scratch_bytes))
        *bytes = UINT64_MAX;
    if (*bytes > trial->params->workspace_limit)
        reject(trial, KILN_OUTCOME_WORKSPACE, "it needs %" PRIu64 " bytes, and the limit is %" PRIu64, *bytes,
               trial->params->workspace_limit);
}

static void check_requirements(kn_trial *trial)
{
    const kiln_finding *finding = &trial->finding;
    const char *broken = kn_requirement_broken(trial->params->requirements, finding->math, finding->deterministic);
    if (broken)
        reject(trial, KILN_OUTCOME_REQUIREMENTS, "%s", broken);
}

static kiln_status prepare(kn_trial *trial, kiln_context *context)
{
    const kiln_candidate *candidate = &trial->candidate;
    KILN_TRY(kiln_queue_create(context, &trial->queue));
    /* Verification would distort the times, and the finder checks each result itself. */
    ((kn_queue *)kn_handle_object(trial->queue))->skips_verification = true;
    kn_set_error("%s", "");
    kiln_status status =
        candidate->prepare ? candidate->prepare(candidate->user, trial->queue, &trial->asked_bytes) : KILN_OK;
    KILN_TRY(reject_on_failure(trial, status,
                               status == KILN_ERR_UNSUPPORTED ? KILN_OUTCOME_DOES_NOT_APPLY : KILN_OUTCOME_FAILED));
    if (trial->queue)
        kn_scratch_empty(kn_handle_object(trial->queue));
    return KILN_OK;
}

kiln_status kn_trial_start(kn_trial *trial, kiln_context *context, bool in_time)
{
    if (trial->candidate.uses_clblast && kn_clblast_check(context) != KILN_OK)
        reject(trial, KILN_OUTCOME_UNAVAILABLE, "%s", kiln_last_error());
    else
        check_requirements(trial);
    if (trial->finding.outcome == KILN_OUTCOME_OK && !in_time)
        reject(trial, KILN_OUTCOME_OUT_OF_TIME, "the search had spent its %s s before this one's turn",
               kn_number_with_digits(trial->params->seconds, 3).text);
    if (trial->finding.outcome != KILN_OUTCOME_OK)
        return KILN_OK;
    KILN_TRY(prepare(trial, context));
    check_workspace(trial);
    /* This run is not timed, since a driver may compile for it. */
    if (trial->queue)
        KILN_TRY(check_run(trial, &trial->first_output, "first"));
    check_workspace(trial);
    return KILN_OK;
}

static kiln_status time_sample(kn_trial *trial, double *seconds)
{
    if (trial->runs_per_sample == 0) {
        KILN_TRY(run(trial, 1, seconds));
        trial->runs_per_sample = (unsigned)fmax(1, fmin(SAMPLE_SECONDS / *seconds, MAX_RUNS_PER_SAMPLE));
        if (trial->runs_per_sample == 1)
            return KILN_OK;
    }
    return run(trial, trial->runs_per_sample, seconds);
}

static double median_seconds(const kn_trial *trial)
{
    double sorted[KN_MAX_SAMPLES];
    memcpy(sorted, trial->seconds, sizeof sorted);
    qsort(sorted, trial->samples, sizeof *sorted, kn_compare_doubles);
    /* An even count takes the lower middle value, since noise only ever adds time. */
    return sorted[(trial->samples - 1) / 2];
}

kiln_status kn_trial_sample(kn_trial *trial)
{
    if (trial->queue)
        KILN_TRY(reject_on_failure(trial, time_sample(trial, &trial->seconds[trial->samples]), KILN_OUTCOME_FAILED));
    if (trial->queue) {
        trial->samples++;
        trial->finding.seconds = median_seconds(trial);
    }
    return KILN_OK;
}

kiln_status kn_trial_finish(kn_trial *trial)
{
    kn_hash last_output = {0};
    if (trial->queue)
        KILN_TRY(check_run(trial, &last_output, "last"));
    if (trial->queue && !kn_hash_equal(&last_output, &trial->first_output)) {
        trial->finding.deterministic = false;
        check_requirements(trial);
    }
    kn_trial_release(trial);
    return KILN_OK;
}
