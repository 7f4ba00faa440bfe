#include "runtime/helper.h"

#include "base/arith.h"
#include "base/file.h"
#include "os/child.h"

#include <string.h>

typedef struct conversation {
    const kn_errand *errand;
    double deadline;
    bool cancelled;
    bool crashed;
    kn_bytes reply;
} conversation;

static void receive(void *user, const void *bytes, size_t size)
{
    kn_bytes_append(&((conversation *)user)->reply, bytes, size);
}

static bool proceed(void *user)
{
    conversation *talk = user;
    talk->cancelled = talk->errand->proceed && !talk->errand->proceed(talk->errand->user);
    return !talk->cancelled && kn_now() < talk->deadline;
}

static kiln_status take_answer(const kn_span answer[3], kn_verdict *verdict, kn_bytes *product)
{
    kiln_status status = (kiln_status)kn_load_little(answer[0].bytes, 1);
    int length = (int)answer[2].size;
    const char *message = answer[2].bytes;
    if (status == KILN_ERR_BUILD_FAILED || status == KILN_ERR_NO_DEVICE)
        return KN_FAIL(status == KILN_ERR_NO_DEVICE ? KILN_ERR_UNSUPPORTED : status, "%.*s", length, message);
    if (status != KILN_OK) {
        kn_verdict_set(verdict, KN_UNSURE, "it failed: %.*s", length, message);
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

/* What the helper said counts for more than how it ended, which an application's own handlers can hide. */
static kiln_status interpret(conversation *talk, kn_child_end end, kn_verdict *verdict, kn_bytes *product)
{
    const kn_errand *errand = talk->errand;
    size_t greeting = strlen(KN_HELPER_GREETING);
    if (talk->cancelled)
        return KN_FAIL(KILN_ERR_CANCELLED, "cancelled while %s", errand->doing);
    KILN_TRY(kn_bytes_status(&talk->reply));
    bool greeted = talk->reply.size >= greeting && memcmp(talk->reply.data, KN_HELPER_GREETING, greeting) == 0;
    if (!greeted && end != KN_CHILD_STOPPED)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "it did not answer as version %s does", KN_VERSION);
    kn_span rest = greeted ? (kn_span){talk->reply.data + greeting, talk->reply.size - greeting} : (kn_span){NULL, 0};
    kn_span answer[3];
    if (kn_field_take(&answer[0], &rest) && kn_field_take(&answer[1], &rest) && kn_field_take(&answer[2], &rest) &&
        answer[0].size == 1)
        return take_answer(answer, verdict, product);
    if (end == KN_CHILD_STOPPED)
        kn_verdict_set(verdict, KN_UNSURE, "it timed out while %s", errand->doing);
    else if (end == KN_CHILD_KILLED)
        kn_verdict_set(verdict, KN_UNSURE, "it was killed while %s", errand->doing);
    else
        kn_verdict_set(verdict, KN_BAD, "it crashed while %s", errand->doing);
    talk->crashed = verdict->finding == KN_BAD;
    return KILN_OK;
}

static kiln_status run_once(const kn_guard *guard, const kn_errand *errand, kn_verdict *verdict, kn_bytes *product,
                            bool *crashed)
{
    kn_bytes request = {0};
    for (int i = 0; i < KN_ERRAND_FIELDS; i++)
        kn_field_append(&request, errand->fields[i]);
    conversation talk = {.errand = errand, .deadline = kn_now() + errand->seconds};
    const kn_child_io io = {{request.data, request.size}, receive, proceed, &talk};
    kn_child_end end = KN_CHILD_EXITED;
    kiln_status status = kn_bytes_status(&request);
    if (status == KILN_OK &&
        kn_file_status(kn_child_run(guard->helper, KN_HELPER_ARGUMENT, &io, &end), "start", "it") != KILN_OK)
        status = KILN_ERR_UNSUPPORTED;
    if (status == KILN_OK)
        status = interpret(&talk, end, verdict, product);
    if (status == KILN_ERR_UNSUPPORTED)
        kn_log(&guard->logger, KILN_LOG_WARN, "going on without %s: %s", guard->helper, kiln_last_error());
    *crashed = talk.crashed;
    free(request.data);
    free(talk.reply.data);
    return status;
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
    /* A bad verdict lasts, and PoCL crashes now and then when processes share its cache. So it takes two crashes. */
    *verdict = (kn_verdict){.attempts = verdict->attempts};
    return run_once(guard, errand, verdict, product, &crashed);
}
