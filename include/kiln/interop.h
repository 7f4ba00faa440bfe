/* Sharing OpenCL objects with an application that calls OpenCL itself. This is the one header that needs OpenCL's own,
 * so kiln.h leaves it out. Define CL_TARGET_OPENCL_VERSION first, as for any use of those.
 *
 * Adopting an object retains it, and ending the Kiln handle releases it; the application's own reference stays its own
 * to release, at any time. The object must be alive, and come from the system's OpenCL loader.
 */
#ifndef KILN_INTEROP_H
#define KILN_INTEROP_H

#include <kiln/image.h>

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Like kiln_open, on a device of the application's context. params->device must be NULL, and KILN_DEVICE matters only
 * if it is "none". A device that fails the params' requirements is KILN_ERR_NO_DEVICE. The default queue is a new one.
 */
KILN_API kiln_status kiln_adopt_context(kiln_context **context, cl_context handle, cl_device_id device,
                                        const kiln_open_params *params);

/* The queue must be of the context's own cl_context and device. Kiln relies on order, so an out-of-order queue is
 * KILN_ERR_UNSUPPORTED. Kiln's work and the application's run in the order in which they were queued. */
KILN_API kiln_status kiln_adopt_queue(kiln_context *context, kiln_queue **queue, cl_command_queue handle);

/* The object must be of the context's own cl_context, and its flags must allow what is done with it. If the object
 * uses host memory in place, destroying the handle waits for the context's queues. */
KILN_API kiln_status kiln_adopt_buffer(kiln_context *context, kiln_buffer **buffer, cl_mem handle);

/* Likewise. An image that is neither 2-D nor 3-D, or has no kiln_image_format, is KILN_ERR_UNSUPPORTED. */
KILN_API kiln_status kiln_adopt_image(kiln_context *context, kiln_image **image, cl_mem handle);

/* The objects behind Kiln's handles; NULL for NULL. Each is on loan until its handle ends: retain it to keep it longer.
 * OpenCL has no empty objects, so behind an empty buffer or image is one of the least size. */
KILN_API cl_context kiln_cl_context(const kiln_context *context);
KILN_API cl_device_id kiln_cl_device(const kiln_context *context);
KILN_API cl_command_queue kiln_cl_queue(const kiln_queue *queue);
KILN_API cl_mem kiln_cl_buffer(const kiln_buffer *buffer);
KILN_API cl_mem kiln_cl_image(const kiln_image *image);

#ifdef __cplusplus
}
#endif

#endif
