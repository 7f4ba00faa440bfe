/* A launch's arguments: checking them against the kernel's signature, and giving them to the driver. */
#include "base/arith.h"
#include "runtime/core/buffer.h"
#include "runtime/image/image.h"
#include "runtime/launch/launch.h"

#include <inttypes.h>

#define KIND(name) (1u << KILN_ARG_##name)
#define BYTES (KIND(SCALAR) | KIND(VALUE))

/* Signed and unsigned integers stand for each other, as in C. One integer may fill a vector of smaller ones, such as a
 * colour. A sampler behind a typedef looks like a value of unknown type. */
static const struct {
    const char *noun;
    unsigned accepts;
} parameter_kinds[] = {
    [KN_TAKES_ANYTHING] = {"anything", ~0u},
    [KN_TAKES_BUFFER] = {"a buffer", KIND(BUFFER)},
    [KN_TAKES_LOCAL] = {"local memory", KIND(LOCAL)},
    [KN_TAKES_VALUE] = {"a value", BYTES | KIND(INTEGER) | KIND(FLOAT) | KIND(SAMPLER)},
    [KN_TAKES_IMAGE] = {"an image", KIND(IMAGE)},
    [KN_TAKES_SAMPLER] = {"a sampler", KIND(SAMPLER)},
    [KN_TAKES_INTEGERS] = {"an integer", BYTES | KIND(INTEGER)},
    [KN_TAKES_FLOAT] = {"a floating-point number", BYTES | KIND(FLOAT)},
    [KN_TAKES_FLOAT_VECTOR] = {"a vector", BYTES},
    [KN_TAKES_READ_ONLY_IMAGE] = {"an image", KIND(IMAGE)},
    [KN_TAKES_WRITE_ONLY_IMAGE] = {"an image", KIND(IMAGE)},
    [KN_TAKES_READ_WRITE_IMAGE] = {"an image", KIND(IMAGE)},
};

static const char *const given_nouns[] = {
    [KILN_ARG_BUFFER] = "a buffer",    [KILN_ARG_LOCAL] = "local memory",
    [KILN_ARG_SCALAR] = "a value",     [KILN_ARG_VALUE] = "a value",
    [KILN_ARG_IMAGE] = "an image",     [KILN_ARG_SAMPLER] = "a sampler",
    [KILN_ARG_INTEGER] = "an integer", [KILN_ARG_FLOAT] = "a floating-point number"};

/* The messages of these checks lack a subject, since kn_args_check puts the argument's name before them. */

static kiln_status check_owner(const kiln_kernel *kernel, const kiln_context *owner, const void *handle,
                               const char *noun)
{
    if (owner == kernel->context)
        return KILN_OK;
    return KN_INVALID("is %s %s", noun,
                      owner    ? "of another context"
                      : handle ? "that has been destroyed"
                               : "that is NULL");
}

static kiln_status check_image(const kn_parameter *parameter, const kiln_image_info *image)
{
    /* The name of a typedef does not tell the image's shape. */
    const char *type = strstr(parameter->type, "image");
    bool is_builtin = type && type[5] >= '1' && type[5] <= '3' && strncmp(type + 6, "d_", 2) == 0;
    if (is_builtin && ((unsigned)(type[5] - '0') != image->axes || strcmp(type + 6, "d_t") != 0))
        return KN_INVALID("was given a %u-D image", image->axes);
    bool reads = parameter->kind == KN_TAKES_READ_ONLY_IMAGE || parameter->kind == KN_TAKES_READ_WRITE_IMAGE;
    bool writes = parameter->kind == KN_TAKES_WRITE_ONLY_IMAGE || parameter->kind == KN_TAKES_READ_WRITE_IMAGE;
    if (writes && image->access == KILN_ACCESS_READ)
        return KN_INVALID("is written by the kernel, but was given an image that kernels may only read");
    if (reads && image->access == KILN_ACCESS_OVERWRITE)
        return KN_INVALID("is read by the kernel, but was given an image that kernels may only write");
    return KILN_OK;
}

static kiln_status check_arg(const kiln_kernel *kernel, const kn_parameter *parameter, const kiln_arg *arg)
{
    if ((size_t)arg->kind >= KN_COUNT_OF(given_nouns) || !given_nouns[arg->kind])
        return KN_INVALID("was not made by a kiln_arg function");
    const char *noun = given_nouns[arg->kind];
    if (!(parameter_kinds[parameter->kind].accepts >> arg->kind & 1))
        return KN_INVALID("takes %s, but was given %s", parameter_kinds[parameter->kind].noun, noun);
    if (arg->kind == KILN_ARG_BUFFER)
        return arg->as.buffer ? check_owner(kernel, kiln_buffer_context(arg->as.buffer), arg->as.buffer, noun)
                              : KILN_OK;
    if (arg->kind == KILN_ARG_SAMPLER) {
        const kn_sampler *sampler = kn_handle_object(arg->as.sampler);
        return check_owner(kernel, sampler ? sampler->context : NULL, arg->as.sampler, noun);
    }
    if (arg->kind == KILN_ARG_IMAGE) {
        KILN_TRY(check_owner(kernel, kiln_image_context(arg->as.image), arg->as.image, noun));
        return check_image(parameter, kiln_image_describe(arg->as.image));
    }
    if (parameter->bytes && arg->bytes != parameter->bytes)
        return KN_INVALID("takes %u bytes, but was given %zu", (unsigned)parameter->bytes, arg->bytes);
    return arg->bytes == 0 || (arg->kind == KILN_ARG_VALUE && !arg->as.value) ? KN_INVALID("is empty") : KILN_OK;
}

kiln_status kn_args_check(const kiln_kernel *kernel, const kiln_arg *args, size_t count)
{
    if (count != kernel->arg_count)
        return KN_INVALID("launch %s: %zu arguments were given, but the kernel takes %u", kernel->name, count,
                          (unsigned)kernel->arg_count);
    if (count > 0)
        KN_REQUIRE("launch", args);
    uint64_t local_bytes = kernel->own_local_bytes;
    for (size_t i = 0; i < count; i++) {
        const kn_parameter *parameter = &kernel->parameters[i];
        if (check_arg(kernel, parameter, &args[i]) != KILN_OK)
            return parameter->kind == KN_TAKES_ANYTHING
                       ? KN_INVALID("launch %s: argument %zu %s", kernel->name, i, kiln_last_error())
                       : KN_INVALID("launch %s: argument %zu (%s %s) %s", kernel->name, i, parameter->type,
                                    parameter->name, kiln_last_error());
        if (args[i].kind == KILN_ARG_LOCAL && !kn_checked_add(&local_bytes, local_bytes, args[i].bytes))
            local_bytes = UINT64_MAX;
    }
    const kiln_device_info *device = &kernel->context->device.info;
    /* A kernel with no local argument was built to fit, whatever the driver reports: rusticl reports twice its real
     * use. */
    if (local_bytes > kernel->own_local_bytes && local_bytes > device->local_memory_bytes)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "launch %s: %" PRIu64 " bytes of local memory are over the limit of %" PRIu64 " on %s",
                       kernel->name, local_bytes, device->local_memory_bytes, device->name);
    return KILN_OK;
}

static cl_int set_arg(const kiln_kernel *kernel, cl_uint index, const kiln_arg *arg)
{
    const kiln_context *context = kernel->context;
    if (arg->kind == KILN_ARG_BUFFER || arg->kind == KILN_ARG_IMAGE) {
        cl_mem memory =
            arg->kind == KILN_ARG_BUFFER ? kn_buffer_memory(arg->as.buffer) : kn_image_memory(arg->as.image);
        return kn_set_object_argument(context, kernel->handle, index, memory);
    }
    if (arg->kind == KILN_ARG_SAMPLER) {
        const kn_sampler *sampler = kn_handle_object(arg->as.sampler);
        return kn_set_object_argument(context, kernel->handle, index, sampler->handle);
    }
    const void *value = arg->kind == KILN_ARG_LOCAL   ? NULL
                        : arg->kind == KILN_ARG_VALUE ? arg->as.value
                                                      : arg->as.scalar;
    return context->cl->clSetKernelArg(kernel->handle, index, arg->bytes, value);
}

cl_int kn_args_set(const kiln_kernel *kernel, const kiln_arg *args, size_t count)
{
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; i < count && error == CL_SUCCESS; i++)
        error = set_arg(kernel, i, &args[i]);
    return error;
}
