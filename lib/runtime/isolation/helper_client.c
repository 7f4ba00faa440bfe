#include "runtime/isolation/helper.h"

#include "base/arith.h"
#include "base/file.h"
#include "os/child.h"
#include "runtime/isolation/shortage.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_QUOTED_BYTES = 240
};

typedef struct conversation {
    const kn_errand *errand;
    bool cancelled;
    bool crashed;
    kn_bytes reply;
    kn_child_report report;
} conversation;

static void receive(void *user, const void *bytes, size_t size)
{
    kn_bytes_append(&((conversation *)user)->reply, bytes, size);
}

static bool proceed(void *user)
{
    conversation *talk = user;
    talk->cancelled = talk->errand->proceed && !talk->errand->proceed(talk->errand->user);
    return !talk->cancelled;
}

static kiln_status take_answer(const kn_errand *errand, const kn_span answer[3], kn_verdict *verdict, kn_bytes *product)
{
    kiln_status status = (kiln_status)kn_load_little(answer[0].bytes, 1);
    if (status != KILN_OK) {
        kn_set_error("%.*s", (int)answer[2].size, (const char *)answer[2].bytes);
        /* Where memory is what kept the helper from the device, the compiler would end the application too. */
        if (status == KILN_ERR_BUILD_FAILED ||
            (status == KILN_ERR_NO_DEVICE && kn_shortage_find("").status != KILN_ERR_OUT_OF_MEMORY))
            return status;
        kn_verdict_set_failure(verdict, status, errand->doing);
        return KILN_OK;
    }
    uint32_t attempts = verdict->attempts;
    kn_bytes_append(product, answer[1].bytes, answer[1].size);
    KILN_TRY(kn_bytes_status(product));
    KILN_TRY(kn_verdict_parse(verdict, product));
    verdict->attempts = attempts;
    product->size = 0;
    kn_bytes_append(product, answer[2].bytes, answer[2].size);
    return kn_bytes_status(product);
}

static void judge_by_end(kn_verdict *verdict, kn_child_end end, const char *doing)
{
    if (end == KN_CHILD_HUNG) {
        kn_verdict_set(verdict, KN_UNSURE, "it timed out while %s", doing);
    } else if (end == KN_CHILD_STARVED) {
        kn_verdict_set(verdict, KN_UNSURE, "it got almost no CPU time while %s", doing);
        verdict->shortage = KILN_ERR_TIMED_OUT;
    } else if (end == KN_CHILD_KILLED) {
        kn_verdict_set(verdict, KN_UNSURE, "it was killed while %s", doing);
        verdict->shortage = KILN_ERR_OUT_OF_MEMORY;
    } else {
        kn_verdict_set(verdict, KN_BAD, "it crashed while %s", doing);
    }
}

/* Adds what the driver said to a failed verdict, and looks for a shortage behind it. */
static void find_cause(kn_verdict *verdict, const kn_child_report *report)
{
    /* The end of a line has the cause, after any long path. */
    kn_span line = kn_telling_line(report->messages);
    size_t skipped = line.size - KN_MIN(line.size, MOST_QUOTED_BYTES);
    if (line.size > 0)
        kn_verdict_set(verdict, verdict->finding, "%s (\"%.*s\")", verdict->reason, (int)(line.size - skipped),
                       (const char *)line.bytes + skipped);
    size_t length = strlen(verdict->reason);
    /* A shortage makes calls fail, and not hang. An excused hang would hold up every start. */
    if (report->end != KN_CHILD_HUNG && report->end != KN_CHILD_STARVED)
        kn_verdict_excuse(verdict);
    if (report->end == KN_CHILD_KILLED && strlen(verdict->reason) == length)
        kn_verdict_set(verdict, KN_UNSURE, "%s, as happens when the machine runs out of memory", verdict->reason);
}

/* What the helper said counts for more than how it ended, which an application's own handlers can hide. */
static kiln_status interpret(conversation *talk, kn_verdict *verdict, kn_bytes *product)
{
    const kn_errand *errand = talk->errand;
    kn_child_end end = talk->report.end;
    size_t greeting = strlen(KN_HELPER_GREETING);
    if (talk->cancelled)
        return KN_FAIL(KILN_ERR_CANCELLED, "cancelled while %s", errand->doing);
    KILN_TRY(kn_bytes_status(&talk->reply));
    bool greeted = talk->reply.size >= greeting && memcmp(talk->reply.data, KN_HELPER_GREETING, greeting) == 0;
    if (!greeted && (end == KN_CHILD_EXITED || end == KN_CHILD_CRASHED))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "it did not answer as version %s does", KN_VERSION);
    kn_span rest = greeted ? (kn_span){talk->reply.data + greeting, talk->reply.size - greeting} : (kn_span){NULL, 0};
    kn_span answer[3];
    bool answered = kn_field_take(&answer[0], &rest) && kn_field_take(&answer[1], &rest) &&
                    kn_field_take(&answer[2], &rest) && answer[0].size == 1;
    if (answered)
        KILN_TRY(take_answer(errand, answer, verdict, product));
    else
        judge_by_end(verdict, end, errand->doing);
    if (verdict->finding != KN_GOOD)
        find_cause(verdict, &talk->report);
    talk->crashed = !answered && verdict->finding == KN_BAD;
    return KILN_OK;
}

/* Where there are no means to start the helper, a driver's compiler would end the application for want of them. */
static kiln_status interpret_failed_start(int error, kn_verdict *verdict)
{
    kiln_status status = kn_file_status(error, "start", "the helper");
    if (error != EMFILE && error != ENFILE && error != ENOMEM && error != EAGAIN)
        return KILN_ERR_UNSUPPORTED;
    kn_verdict_set(verdict, KN_UNSURE, "%s", kiln_last_error());
    verdict->shortage = status;
    kn_verdict_excuse(verdict);
    return KILN_OK;
}

static kiln_status run_once(const kn_guard *guard, const kn_errand *errand, kn_verdict *verdict, kn_bytes *product,
                            bool *crashed)
{
    kn_bytes request = {0};
    for (int i = 0; i < KN_ERRAND_FIELDS; i++)
        kn_field_append(&request, i == KN_ERRAND_LOADER ? kn_text_span(guard->loader) : errand->fields[i]);
    conversation talk = {.errand = errand};
    const kn_child_io io = {{request.data, request.size}, receive, proceed, &talk};
    kiln_status status = kn_bytes_status(&request);
    if (status == KILN_OK) {
        int error = kn_child_run(guard->helper, KN_HELPER_ARGUMENT, &io, errand->seconds, &talk.report);
        status = error ? interpret_failed_start(error, verdict) : interpret(&talk, verdict, product);
    }
    /* A card in an exclusive mode takes no context from the helper, and that is nobody's fault. */
    if (status == KILN_ERR_UNSUPPORTED || status == KILN_ERR_NO_DEVICE)
        kn_log(&guard->logger, status == KILN_ERR_NO_DEVICE ? KILN_LOG_INFO : KILN_LOG_WARN, "going on without %s: %s",
               guard->helper, kiln_last_error());
    *crashed = talk.crashed;
    free(request.data);
    free(talk.reply.data);
    return status == KILN_ERR_NO_DEVICE ? KILN_ERR_UNSUPPORTED : status;
}

kiln_status kn_helper_run(const kn_guard *guard, const kn_errand *errand, kn_verdict *verdict, kn_bytes *product)
{
    *product = (kn_bytes){0};
    if (!guard->helper)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "there is no helper");
    bool crashed = false;
    KILN_TRY(run_once(guard, errand, verdict, product, &crashed));
    if (!crashed)
        return KILN_OK;
    /* PoCL crashes now and then when processes share its cache, so a bad verdict takes two crashes. */
    *verdict = (kn_verdict){.attempts = verdict->attempts};
    return run_once(guard, errand, verdict, product, &crashed);
}
