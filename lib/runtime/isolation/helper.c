#include "runtime/isolation/helper.h"

#include "base/arith.h"
#include "base/file.h"
#include "os/child.h"
#include "runtime/isolation/shortage.h"

#include <string.h>

typedef struct helper_call {
    const kn_helper_request *request;
    bool cancelled;
    bool crashed;
    kn_bytes reply;
    kn_child_report report;
} helper_call;

static void receive(void *user, const void *bytes, size_t size)
{
    kn_bytes_append(&((helper_call *)user)->reply, bytes, size);
}

static bool proceed(void *user)
{
    helper_call *call = user;
    call->cancelled = call->request->proceed && !call->request->proceed(call->request->user);
    return !call->cancelled;
}

static kiln_status take_answer(const kn_helper_request *request, const kn_span answer[3], kn_verdict *verdict,
                               kn_bytes *result)
{
    kiln_status status = (kiln_status)kn_load_little(answer[0].bytes, 1);
    if (status != KILN_OK) {
        kn_set_error("%.*s", (int)answer[2].size, (const char *)answer[2].bytes);
        /* If a lack of memory kept the helper from the device, the compiler would end the application too. */
        if (status == KILN_ERR_BUILD_FAILED ||
            (status == KILN_ERR_NO_DEVICE && kn_shortage_find("").status != KILN_ERR_OUT_OF_MEMORY))
            return status;
        kn_verdict_set_failure(verdict, status, request->doing);
        return KILN_OK;
    }
    uint32_t attempts = verdict->attempts;
    kn_bytes_append(result, answer[1].bytes, answer[1].size);
    KILN_TRY(kn_bytes_status(result));
    KILN_TRY(kn_verdict_parse(verdict, result));
    verdict->attempts = attempts;
    result->size = 0;
    kn_bytes_append(result, answer[2].bytes, answer[2].size);
    return kn_bytes_status(result);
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
    char quote[sizeof verdict->reason];
    kn_quote_last_words(quote, sizeof quote, report->messages);
    kn_verdict_set(verdict, verdict->health, "%s%s", verdict->reason, quote);
    size_t length = strlen(verdict->reason);
    /* A shortage makes calls fail, not hang. A hang that was blamed on one would not be stored, and would delay every
     * start. */
    if (report->end != KN_CHILD_HUNG && report->end != KN_CHILD_STARVED)
        kn_verdict_blame_shortage(verdict);
    if (report->end == KN_CHILD_KILLED && strlen(verdict->reason) == length)
        kn_verdict_set(verdict, KN_UNSURE, "%s, as happens when the machine runs out of memory", verdict->reason);
}

/* The helper's answer counts for more than its exit status, which the application's signal handlers can hide. */
static kiln_status interpret(helper_call *call, kn_verdict *verdict, kn_bytes *result)
{
    const kn_helper_request *request = call->request;
    kn_child_end end = call->report.end;
    size_t greeting = strlen(KN_HELPER_GREETING);
    if (call->cancelled)
        return KN_FAIL(KILN_ERR_CANCELLED, "cancelled while %s", request->doing);
    KILN_TRY(kn_bytes_status(&call->reply));
    bool greeted = call->reply.size >= greeting && memcmp(call->reply.data, KN_HELPER_GREETING, greeting) == 0;
    if (!greeted && (end == KN_CHILD_EXITED || end == KN_CHILD_CRASHED))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "it did not answer as version %s does", KN_VERSION);
    kn_span rest = greeted ? (kn_span){call->reply.data + greeting, call->reply.size - greeting} : (kn_span){NULL, 0};
    kn_span answer[3];
    bool answered = kn_field_take(&answer[0], &rest) && kn_field_take(&answer[1], &rest) &&
                    kn_field_take(&answer[2], &rest) && answer[0].size == 1;
    if (answered)
        KILN_TRY(take_answer(request, answer, verdict, result));
    else
        judge_by_end(verdict, end, request->doing);
    if (verdict->health != KN_GOOD)
        find_cause(verdict, &call->report);
    call->crashed = !answered && verdict->health == KN_BAD;
    return KILN_OK;
}

/* If the resources to start the helper are lacking, a driver's compiler would end the application for the same lack. */
static kiln_status interpret_failed_start(int error, kn_verdict *verdict)
{
    kiln_status status = kn_file_status(error, "start", "the helper");
    if (!kn_is_shortage_error(error))
        return KILN_ERR_UNSUPPORTED;
    kn_verdict_set(verdict, KN_UNSURE, "%s", kiln_last_error());
    verdict->shortage = status;
    kn_verdict_blame_shortage(verdict);
    return KILN_OK;
}

static kiln_status run_once(const kn_isolation *isolation, const kn_helper_request *request, kn_verdict *verdict,
                            kn_bytes *result, bool *crashed)
{
    kn_bytes message = {0};
    for (int i = 0; i < KN_REQUEST_FIELDS; i++)
        kn_field_append(&message, i == KN_REQUEST_LOADER ? kn_text_span(isolation->loader) : request->fields[i]);
    helper_call call = {.request = request};
    const kn_child_io io = {{message.data, message.size}, receive, proceed, &call};
    kiln_status status = kn_bytes_status(&message);
    if (status == KILN_OK) {
        int error = kn_child_run(isolation->helper, KN_HELPER_ARGUMENT, &io, request->seconds, &call.report);
        status = error ? interpret_failed_start(error, verdict) : interpret(&call, verdict, result);
    }
    /* A card in an exclusive mode takes no context from the helper, and that is nobody's fault. */
    if (status == KILN_ERR_UNSUPPORTED || status == KILN_ERR_NO_DEVICE)
        kn_log(&isolation->logger, status == KILN_ERR_NO_DEVICE ? KILN_LOG_INFO : KILN_LOG_WARN,
               "going on without %s: %s", isolation->helper, kiln_last_error());
    *crashed = call.crashed;
    free(message.data);
    free(call.reply.data);
    return status == KILN_ERR_NO_DEVICE ? KILN_ERR_UNSUPPORTED : status;
}

kiln_status kn_helper_run(const kn_isolation *isolation, const kn_helper_request *request, kn_verdict *verdict,
                          kn_bytes *result)
{
    *result = (kn_bytes){0};
    if (!isolation->helper)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "there is no helper");
    bool crashed = false;
    KILN_TRY(run_once(isolation, request, verdict, result, &crashed));
    if (!crashed)
        return KILN_OK;
    /* PoCL crashes now and then when processes share its cache, so a bad verdict takes two crashes. */
    *verdict = (kn_verdict){.attempts = verdict->attempts};
    return run_once(isolation, request, verdict, result, &crashed);
}
