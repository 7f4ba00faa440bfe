#include "runtime/program/spirv.h"

#include "runtime/preprocessor/file_access.h"
#include "runtime/preprocessor/predefined.h"

static kn_spirv_fn find_function(const kn_device *device)
{
    cl_uint address_bits = 0;
    if (!kn_device_has_extension(device, "cl_khr_il_program") ||
        device->cl->clGetDeviceInfo(device->id, CL_DEVICE_ADDRESS_BITS, sizeof address_bits, &address_bits, NULL) !=
            CL_SUCCESS ||
        address_bits != 64)
        return NULL;
    return kn_spirv_function(device->cl, device->platform);
}

bool kn_takes_spirv(const kn_device *device)
{
    return find_function(device) != NULL;
}

kiln_status kn_spirv_check_source(const kn_build_key *build_key, const kn_device *device)
{
    if (device && kn_build_variables_have(device->info.platform, ""))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "an environment variable changes how this driver builds source");
    if (kn_text_has(build_key->source.text, build_key->source.length, KN_PP_DRIVER_INCLUDE_END))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the source includes a header that the driver supplies");
    char macro[KN_PP_NAME_BYTES] = "";
    kn_bytes text = {0};
    kn_build_key_print_with_options(&text, build_key);
    kiln_status status = text.failed ? kn_bytes_status(&text) : kn_pp_find_device_macro(macro, text.data, text.size);
    free(text.data);
    if (status == KILN_OK && *macro)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the source depends on %s, which may differ from device to device", macro);
    return status;
}

kiln_status kn_spirv_create_program(cl_program *program, const kn_device *device, cl_context context, kn_span module)
{
    kn_spirv_fn create = find_function(device);
    if (!create)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s does not take SPIR-V", device->info.name);
    /* A driver reads the module as words, and in a bundle it may lie at any address. */
    kn_bytes aligned = {0};
    kn_bytes_append(&aligned, module.bytes, module.size);
    KILN_TRY(kn_bytes_status(&aligned));
    cl_int error = CL_SUCCESS;
    kn_driver_enter(device);
    *program = create(context, aligned.data, aligned.size, &error);
    kn_driver_leave(device);
    free(aligned.data);
    return kn_cl_status(error, "read the SPIR-V");
}
