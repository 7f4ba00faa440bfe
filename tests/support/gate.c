#include "support/gate.h"

#include "runtime/proxy/objects.h"
#include "support/check.h"

static cl_int call(const gate *made, kn_request_kind kind, kn_remote subject, uint64_t *value)
{
    return kn_proxy_call(kn_object_of(made->queue->handle), kind, (kn_call){.subject = subject}, (kn_span){0}, value);
}

gate hold_queue(kiln_queue *held)
{
    gate made = {.queue = kn_handle_object(held)};
    const kiln_context *context = made.queue->context;
    cl_int error = CL_SUCCESS;
    if (context->device.proxy) {
        assert_int_equal(call(&made, KN_CREATE_LATCH, kn_remote_of(context->handle), &made.latch), CL_SUCCESS);
        const kn_remote latch = (kn_remote)made.latch;
        error =
            kn_proxy_enqueue(made.queue->handle, &(kn_order){.kind = KN_GATE, .body = {&latch, sizeof latch}}, NULL);
    } else {
        made.event = context->cl->clCreateUserEvent(context->handle, &error);
        assert_int_equal(error, CL_SUCCESS);
        error = context->cl->clEnqueueBarrierWithWaitList(made.queue->handle, 1, &made.event, NULL);
    }
    assert_int_equal(error, CL_SUCCESS);
    return made;
}

void open_gate(gate closed)
{
    const kn_cl *cl = closed.queue->context->cl;
    if (closed.event) {
        assert_int_equal(cl->clSetUserEventStatus(closed.event, CL_COMPLETE), CL_SUCCESS);
        cl->clReleaseEvent(closed.event);
    } else {
        assert_int_equal(call(&closed, KN_OPEN_LATCH, (kn_remote)closed.latch, NULL), CL_SUCCESS);
    }
}
