#include "runtime/verify/verifier.h"

#include "base/number.h"
#include "runtime/core/buffer.h"
#include "runtime/host/host.h"

#include <math.h>

typedef struct step_count {
    kn_hash name;
    uint64_t count;
} step_count;

kiln_status kn_verify_check_tolerance(const char *op, const char *name, double tolerance)
{
    if (tolerance == KILN_VERIFY_AUTO || (tolerance >= 0 && isfinite(tolerance)))
        return KILN_OK;
    return KN_INVALID("%s: %s is %s; it must be finite and not negative, or KILN_VERIFY_AUTO", op, name,
                      kn_number(tolerance).text);
}

kiln_status kn_verify_resolve(kiln_open_params *params)
{
    KILN_TRY(kn_verify_check_tolerance("open", "verify_absolute", params->verify_absolute));
    KILN_TRY(kn_verify_check_tolerance("open", "verify_relative", params->verify_relative));
    const char *asked = kn_env("KILN_VERIFY");
    if (params->verify_every || !asked)
        return KILN_OK;
    int64_t every = 0;
    if (!kn_parse_integer(&every, asked, asked + strlen(asked)) || every < 0)
        return KN_INVALID("open: KILN_VERIFY is \"%s\"; it must be a whole number, or 0 for none", asked);
    params->verify_every = (uint64_t)every;
    return KILN_OK;
}

kiln_status kn_verifier_create(kiln_context *context, const kiln_open_params *params)
{
    KILN_TRY(KN_NEW(context->verifier, 1));
    kn_verifier *made = context->verifier;
    made->tolerances.absolute = params->verify_absolute;
    made->tolerances.relative = params->verify_relative;
    made->host_threads = params->host_threads;
    kn_mutex_init(&made->lock);
    context->verify_every = context->device.is_host ? 0 : params->verify_every;
    return KILN_OK;
}

void kn_verifier_destroy(kiln_context *context)
{
    kn_verifier *verifier = context->verifier;
    if (!verifier)
        return;
    if (verifier->host)
        kn_host_calls()->clReleaseContext(verifier->host);
    kn_mutex_destroy(&verifier->lock);
    free(verifier->steps.data);
    free(verifier);
}

kiln_status kn_verifier_host_queue(cl_command_queue *queue, kn_verifier *verifier)
{
    const kn_cl *cl = kn_host_calls();
    cl_device_id device = kn_host_device();
    const cl_context_properties properties[] = {KN_CONTEXT_HOST_THREADS, (cl_context_properties)verifier->host_threads,
                                                0};
    cl_int error = CL_SUCCESS;
    kn_lock(&verifier->lock);
    if (!verifier->host)
        verifier->host = cl->clCreateContext(properties, 1, &device, NULL, NULL, &error);
    *queue = verifier->host ? cl->clCreateCommandQueue(verifier->host, device, 0, &error) : NULL;
    kn_unlock(&verifier->lock);
    return kn_cl_status(error, "open the host device");
}

bool kn_verify_is_in_step(const kn_queue *queue)
{
    return queue->checker == kn_thread_mark();
}

kiln_status kn_verify_await_read(kn_command *command, kn_queue *queue, cl_int error)
{
    kiln_status status = kn_command_end(command, queue, error, false);
    kn_queue_retire(queue, kn_queue_submitted(queue), true);
    return status == KILN_OK ? kn_queue_status(queue, UINT64_MAX, command->name) : status;
}

void kn_verify_record(kiln_context *context, kiln_status verdict)
{
    kn_count(context, &context->counters.verified);
    if (verdict != KILN_OK)
        kn_log(&context->logger, KILN_LOG_ERROR, "%s", kiln_last_error());
}

kiln_status kn_verify_conclude(kn_queue *queue, kiln_status outcome, atomic_bool *has_warned)
{
    kiln_context *context = queue->context;
    KILN_TRY(kn_queue_status(queue, UINT64_MAX, "verify"));
    if (outcome == KILN_OK || outcome == KILN_ERR_MISMATCH) {
        kn_verify_record(context, outcome);
        kn_queue_fail(queue, outcome);
        return outcome;
    }
    if (context->lost)
        return KILN_ERR_DEVICE_LOST;
    kn_count(context, &context->counters.verifications_skipped);
    if (!atomic_exchange(has_warned, true))
        kn_log(&context->logger, KILN_LOG_WARN, "not verified: %s", kiln_last_error());
    return KILN_OK;
}

bool kiln_queue_verifies(const kiln_queue *queue)
{
    const kn_queue *state = kn_handle_own_object(queue);
    return state && kn_queue_verifies(state);
}

/* Returns how many steps had this name before. If memory runs out, every step is the first. */
static uint64_t count_step(kn_verifier *verifier, const char *name)
{
    step_count first = {.count = 1};
    kn_hash_add_text(&first.name, name);
    kn_lock(&verifier->lock);
    step_count *steps = (void *)verifier->steps.data;
    size_t count = verifier->steps.size / sizeof first;
    size_t at = 0;
    while (at < count && !kn_hash_equal(&steps[at].name, &first.name))
        at++;
    uint64_t earlier = at < count ? steps[at].count++ : 0;
    if (at == count)
        kn_bytes_append(&verifier->steps, &first, sizeof first);
    kn_unlock(&verifier->lock);
    return earlier;
}

bool kiln_verify_begin(kiln_queue *queue, const char *name)
{
    kn_queue *state = kn_handle_own_object(queue);
    if (!state || !name || !kn_queue_verifies(state) || kn_verify_is_in_step(state))
        return false;
    if (count_step(state->context->verifier, name) % state->context->verify_every != 0)
        return false;
    const void *nobody = NULL;
    if (!atomic_compare_exchange_strong(&state->checker, &nobody, kn_thread_mark())) {
        kn_count(state->context, &state->context->counters.verifications_skipped);
        return false;
    }
    state->is_disturbed = false;
    return true;
}

kiln_status kiln_verify_read(kiln_queue *queue, void *to, kiln_buffer *from, uint64_t offset, uint64_t bytes)
{
    kn_queue *state = NULL;
    cl_mem memory = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "verify"));
    KILN_TRY(kn_check_range("verify", &memory, state, from, offset, bytes));
    if (bytes == 0)
        return KILN_OK;
    KN_REQUIRE("verify", to);
    kn_command command;
    cl_event *event = kn_command_begin(&command, state, KN_UNTIMED, "copy a buffer to verify");
    cl_int error = state->context->cl->clEnqueueReadBuffer(state->handle, memory, CL_FALSE, (size_t)offset,
                                                           (size_t)bytes, to, 0, NULL, event);
    return kn_verify_await_read(&command, state, error);
}

kiln_status kiln_verify_end(kiln_queue *queue, kiln_status outcome)
{
    kn_queue *state = NULL;
    KN_RESOLVE("verify", state, queue);
    if (!kn_verify_is_in_step(state))
        return KN_INVALID("verify: this thread has begun no check on the queue");
    if (outcome == KILN_ERR_MISMATCH && state->is_disturbed)
        outcome = KN_FAIL(KILN_ERR_NOT_READY, "another thread used the queue during a check");
    state->checker = NULL;
    return kn_verify_conclude(state, outcome, &state->context->verifier->has_warned_of_step);
}
