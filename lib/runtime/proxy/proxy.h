/* A proxy stands in for a driver that runs in a process of its own, and fills the same table of calls. It has only the
 * calls that Kiln makes on a context of its own, in the forms in which Kiln makes them.
 *
 * It differs from a driver in three ways. A small transfer blocks unless its host memory is shared with the child. A
 * command is known to be accepted only if it is the first of its sort; a later refusal shows in its event. And once the
 * child has ended, every call and every unfinished event gives CL_DEVICE_NOT_AVAILABLE. */
#ifndef KN_RUNTIME_PROXY_PROXY_H
#define KN_RUNTIME_PROXY_PROXY_H

#include "runtime/driver/drivers.h"
#include "runtime/driver/quirks.h"
#include "runtime/isolation/isolation.h"
#include "runtime/isolation/shared_heap.h"

enum {
    /* From this size on, a transfer need not block whatever its memory, since a thread can do it for less than a second
     * copy would cost. */
    KN_BACKGROUND_BYTES = 2 << 20
};

/* A flag for clCreateBuffer: the buffer is not to lie in shared memory. */
#define KN_MEM_UNSHARED ((cl_mem_flags)1 << 62)

typedef struct kn_proxy kn_proxy;

/* Starts the process, which is given the time of a probe for each call until kn_proxy_end_opening. KILN_ERR_UNSUPPORTED
 * means that the helper does not work, and any other failure is a shortage. */
kiln_status kn_proxy_start(kn_proxy **proxy, const kn_isolation *isolation);

/* Until it is called again with NULL, a long call asks `proceed` now and then, and false ends the process. */
void kn_proxy_allow_cancelling(kn_proxy *proxy, bool (*proceed)(void *user), void *user);

/* Ends the process. Every object but the platforms and the devices must have been released. It accepts NULL. */
void kn_proxy_destroy(kn_proxy *proxy);

/* These work like kn_platforms_get and kn_driver_check. A proxy loads one driver, or the loader. */
kiln_status kn_proxy_load(kn_proxy *proxy, kn_platforms *platforms, const char *name);
kiln_status kn_proxy_check_driver(kn_proxy *proxy, const char *name);

/* Tells the proxy which device is about to get a context. */
void kn_proxy_serve(kn_proxy *proxy, const kn_device *device, const kn_quirks *quirks);

/* After the first, `answer_seconds` is the time limit. After the second, it always runs, even while a CPU computes. */
void kn_proxy_end_opening(kn_proxy *proxy, const kn_device *device);
void kn_proxy_begin_closing(kn_proxy *proxy);

/* Ends the process at once. */
void kn_proxy_abandon(kn_proxy *proxy);

typedef struct kn_proxy_loss {
    kn_end_cause cause;
    bool ran_only_trusted; /* Some kernels were unfinished, and all of them were trusted. */
    char text[KN_MESSAGE_BYTES / 4];
} kn_proxy_loss;

/* Returns NULL while the process lives, and for no proxy. The result lasts as long as the proxy. */
const kn_proxy_loss *kn_proxy_loss_of(kn_proxy *proxy);

kn_shared_heap *kn_proxy_heap(kn_proxy *proxy);

/* Takes the place of clSetKernelArg for a buffer, an image or a sampler, which its bytes alone would not show. */
cl_int kn_proxy_set_object(cl_kernel handle, cl_uint index, void *object);

/* Tells the proxy how large a new image's pixels are, which it will not take the child's word for. */
void kn_proxy_set_pixel_size(cl_mem image, size_t bytes);

/* Gives a kernel the name that a loss is to report. Call it where clSetKernelArg may be called. */
void kn_proxy_label(cl_kernel handle, const char *name, bool is_trusted);

/* `path` is NULL for the system's library. */
kiln_status kn_proxy_load_clblast(kn_proxy *proxy, const char *path);

/* Has the child make a call of CLBlast's, and returns its code. With `event` NULL the call queues nothing, and `bytes`
 * gets its result. */
cl_int kn_proxy_run_clblast(cl_command_queue queue, kn_span call, const cl_mem buffers[KN_CLBLAST_BUFFERS],
                            cl_event *event, uint64_t *bytes);

#endif
