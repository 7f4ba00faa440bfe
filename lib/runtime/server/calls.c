/* Answering the application's calls. Several threads may be here at once. */
#include "runtime/server/state.h"

#include "runtime/driver/drivers.h"
#include "runtime/tune/clblast_library.h"

/* Each is loaded once, before any other call needs it. */
static kn_platforms platforms;
static kn_clblast_library *clblast;

static kn_answer load(kn_request_kind kind, kn_loading *loading)
{
    /* The application's loader then answers to the usual name here too. */
    if (*loading->loader)
        kn_library_open(loading->loader);
    kiln_status status = kind == KN_LOAD_CLBLAST
                             ? kn_clblast_library_open(&clblast, *loading->library ? loading->library : NULL)
                         : loading->only_checks ? kn_driver_check(loading->library)
                                                : kn_platforms_get(&platforms, loading->library);
    snprintf(loading->message, sizeof loading->message, "%.*s", (int)sizeof loading->message - 1, kiln_last_error());
    return (kn_answer){(int32_t)status, platforms.count};
}

static kn_answer run_clblast(const kn_call *call)
{
    const kn_served_queue *queue = kn_local(call->subject);
    const cl_mem *buffers = kn_local(call->data);
    cl_event event = NULL;
    uint64_t bytes = 0;
    cl_int code = kn_clblast_library_run(clblast, queue->handle, (const void *)(buffers + KN_CLBLAST_BUFFERS), buffers,
                                         &event, &bytes);
    return (kn_answer){code, event ? (kn_remote)event : bytes};
}

static cl_mem create_image(const kn_cl *cl, const kn_call *call, cl_int *error)
{
    const kn_image_plan *plan = kn_local(call->data);
    const cl_image_desc shape = {.image_type = plan->type,
                                 .image_width = plan->extent[0],
                                 .image_height = plan->extent[1],
                                 .image_depth = plan->extent[2]};
    return cl->clCreateImage(kn_local(call->subject), call->name, &(cl_image_format){plan->order, plan->channel_type},
                             &shape, NULL, error);
}

static void *create(const kn_request *request, const kn_call *call, cl_int *error)
{
    const kn_cl *cl = platforms.functions[request->platform];
    cl_platform_id platform = platforms.ids[request->platform];
    void *subject = kn_local(call->subject);
    void *data = kn_local(call->data);
    const cl_uint *settings = data;
    switch (request->kind) {
    case KN_CREATE_CONTEXT:
        return cl->clCreateContext((cl_context_properties[]){CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0},
                                   1, &(cl_device_id){subject}, NULL, NULL, error);
    case KN_CREATE_QUEUE:
        return kn_served_queue_create(cl, call, error);
    case KN_CREATE_BUFFER:
        return cl->clCreateBuffer(subject, call->name, call->bytes, data, error);
    case KN_CREATE_VIEW:
        return cl->clCreateSubBuffer(subject, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                     &(cl_buffer_region){(size_t)call->name, call->bytes}, error);
    case KN_CREATE_IMAGE:
        return create_image(cl, call, error);
    case KN_CREATE_SAMPLER:
        return cl->clCreateSampler(subject, settings[0], settings[1], settings[2], error);
    case KN_CREATE_LATCH:
        return cl->clCreateUserEvent(subject, error);
    case KN_FROM_SOURCE:
        return cl->clCreateProgramWithSource(subject, 1, &(const char *){data}, &call->bytes, error);
    case KN_FROM_BINARY:
        return cl->clCreateProgramWithBinary(subject, 1, &(cl_device_id){kn_local(call->other)}, &call->bytes,
                                             &(const unsigned char *){data}, NULL, error);
    default:
        return kn_spirv_function(cl, platform)(subject, data, call->bytes, error);
    }
}

static kn_answer list(const kn_request *request, const kn_call *call)
{
    const kn_cl *cl = platforms.functions[request->platform];
    void *data = kn_local(call->data);
    size_t element = request->kind == KN_LIST_FORMATS ? sizeof(cl_image_format) : sizeof(void *);
    cl_uint capacity = (cl_uint)(call->bytes / element);
    cl_uint count = 0;
    cl_int error = CL_SUCCESS;
    if (request->kind == KN_LIST_DEVICES)
        error = cl->clGetDeviceIDs(platforms.ids[request->platform], call->name, capacity, data, &count);
    else if (request->kind == KN_LIST_FORMATS)
        error = cl->clGetSupportedImageFormats(kn_local(call->subject), call->name, (cl_mem_object_type)call->other,
                                               capacity, data, &count);
    else
        error = cl->clCreateKernelsInProgram(kn_local(call->subject), capacity, data, &count);
    return (kn_answer){error, (uint64_t)count * element};
}

static cl_int ask(const kn_request *request, const kn_call *call, size_t *size)
{
    const kn_cl *cl = platforms.functions[request->platform];
    void *subject = kn_local(call->subject);
    void *data = kn_local(call->data);
    cl_uint name = (cl_uint)call->name;
    switch (request->kind) {
    case KN_READ_BINARY:
        return data ? cl->clGetProgramInfo(subject, CL_PROGRAM_BINARIES, sizeof data, &data, NULL)
                    : cl->clGetProgramInfo(subject, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL);
    case KN_ASK_PLATFORM:
        return cl->clGetPlatformInfo(platforms.ids[request->platform], name, call->bytes, data, size);
    case KN_ASK_DEVICE:
        return cl->clGetDeviceInfo(subject, name, call->bytes, data, size);
    case KN_ASK_MEMORY:
        return cl->clGetMemObjectInfo(subject, name, call->bytes, data, size);
    case KN_ASK_BUILD:
        return cl->clGetProgramBuildInfo(subject, kn_local(call->other), name, call->bytes, data, size);
    case KN_ASK_KERNEL:
        return cl->clGetKernelInfo(subject, name, call->bytes, data, size);
    case KN_ASK_ARGUMENT:
        return cl->clGetKernelArgInfo(subject, (cl_uint)call->other, name, call->bytes, data, size);
    case KN_ASK_GROUP:
        return cl->clGetKernelWorkGroupInfo(subject, kn_local(call->other), name, call->bytes, data, size);
    default:
        return kn_spirv_function(cl, platforms.ids[request->platform]) ? CL_SUCCESS : CL_INVALID_OPERATION;
    }
}

static cl_int open_latch(const kn_cl *cl, cl_event latch)
{
    cl_int error = cl->clSetUserEventStatus(latch, CL_COMPLETE);
    cl->clReleaseEvent(latch);
    return error;
}

static cl_int release(const kn_request *request, void *object)
{
    const kn_cl *cl = platforms.functions[request->platform];
    switch (request->kind) {
    case KN_OPEN_LATCH:
        return open_latch(cl, object);
    case KN_RELEASE_CONTEXT:
        kn_clblast_library_close(&clblast);
        return cl->clReleaseContext(object);
    case KN_RELEASE_QUEUE:
        return kn_served_queue_release(object);
    case KN_RELEASE_MEMORY:
        return cl->clReleaseMemObject(object);
    case KN_RELEASE_SAMPLER:
        return cl->clReleaseSampler(object);
    case KN_RELEASE_PROGRAM:
        return cl->clReleaseProgram(object);
    default:
        return cl->clReleaseKernel(object);
    }
}

kn_answer kn_serve_call(const kn_request *request, const kn_call *call)
{
    kn_request_kind kind = (kn_request_kind)request->kind;
    void *subject = kn_local(call->subject);
    kn_answer answer = {0};
    size_t size = call->bytes;
    if (kind == KN_WAIT) {
        kn_served_queue_await(subject, call->name);
    } else if (kind == KN_ATTACH) {
        answer.value = (kn_remote)kn_shared_attach((intptr_t)call->name);
    } else if (kind == KN_DETACH) {
        kn_shared_detach(subject);
    } else if (kind <= KN_LOAD_CLBLAST) {
        answer = load(kind, kn_local(call->data));
    } else if (kind == KN_RUN_CLBLAST) {
        answer = run_clblast(call);
    } else if (kind <= KN_FROM_SPIRV) {
        answer.value = (kn_remote)create(request, call, &answer.error);
    } else if (kind == KN_BUILD) {
        answer.error = platforms.functions[request->platform]->clBuildProgram(
            subject, 1, &(cl_device_id){kn_local(call->other)}, kn_local(call->data), NULL, NULL);
    } else if (kind <= KN_LIST_KERNELS) {
        answer = list(request, call);
    } else if (kind <= KN_ASK_SPIRV) {
        answer.error = ask(request, call, &size);
        answer.value = size;
    } else {
        answer.error = release(request, subject);
    }
    return answer;
}
