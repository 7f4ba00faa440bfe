/* Sharing OpenCL objects with an application that calls OpenCL itself. Only this header needs OpenCL's own, so kiln.h
 * leaves it out. Define CL_TARGET_OPENCL_VERSION before including it.
 *
 * Adopting an object retains it, and destroying the Kiln handle releases it. The application may release its own
 * reference at any time afterwards. The object must be alive, and come from the system's OpenCL loader.
 *
 * The host device has no OpenCL objects, and an isolated driver has them in another process. There, adopting one is
 * KILN_ERR_UNSUPPORTED, and lending one gives NULL. Kiln does not isolate a driver unasked if the application has
 * linked or loaded OpenCL by then. Open with KILN_REQUIRE_COMPILER and KILN_ISOLATION_OFF to be sure. */
#ifndef KILN_INTEROP_H
#define KILN_INTEROP_H

#include <kiln/image.h>

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Works like kiln_open, on a device of the application's context, and creates a new default queue. params->device must
 * be NULL, and KILN_DEVICE matters only if it is "none". A device that fails the requirements is KILN_ERR_NO_DEVICE. */
KILN_API kiln_status kiln_adopt_context(kiln_context **context, cl_context handle, cl_device_id device,
                                        const kiln_open_params *params);

/* The queue must belong to the context's cl_context and device. Kiln relies on order, so an out-of-order queue is
 * KILN_ERR_UNSUPPORTED. Kiln's work and the application's run in the order in which they were queued. */
KILN_API kiln_status kiln_adopt_queue(kiln_context *context, kiln_queue **queue, cl_command_queue handle);

/* The object must belong to the context's cl_context, and its flags must allow what is done with it. If it uses host
 * memory in place, destroying the handle waits for the context's queues. */
KILN_API kiln_status kiln_adopt_buffer(kiln_context *context, kiln_buffer **buffer, cl_mem handle);

/* The same rules hold for an image. It must be 1-D, 2-D or 3-D and have a kiln_image_format, or it is
 * KILN_ERR_UNSUPPORTED. So is an image array, and a 1-D image buffer. */
KILN_API kiln_status kiln_adopt_image(kiln_context *context, kiln_image **image, cl_mem handle);

/* These lend the OpenCL object behind a handle until the handle is destroyed; retain it to keep it longer. NULL gives
 * NULL. OpenCL has no empty objects, so an empty buffer or image has one of the smallest size behind it. */
KILN_API cl_context kiln_cl_context(const kiln_context *context);
KILN_API cl_device_id kiln_cl_device(const kiln_context *context);
KILN_API cl_command_queue kiln_cl_queue(const kiln_queue *queue);
KILN_API cl_mem kiln_cl_buffer(const kiln_buffer *buffer);
KILN_API cl_mem kiln_cl_image(const kiln_image *image);

#ifdef __cplusplus
}
#endif

#endif
