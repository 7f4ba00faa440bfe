#include "profile.h"

#include "support/json.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

kiln_status cli_profile_start(kn_bytes *before, kiln_context *context)
{
    before->size = 0;
    for (size_t i = 0; i < kiln_context_timing_count(context); i++) {
        kiln_timing timing = KILN_TIMING_INIT;
        KILN_TRY(kiln_context_timing(context, &timing, i));
        kn_bytes_append(before, &timing, sizeof timing);
    }
    return kn_bytes_status(before);
}

kiln_status cli_profile_add(cJSON *object, const kn_bytes *before, kiln_context *context)
{
    cJSON_DeleteItemFromObject(object, "kernels");
    cJSON *kernels = cJSON_AddArrayToObject(object, "kernels");
    for (size_t i = 0; i < kiln_context_timing_count(context); i++) {
        kiln_timing earlier = KILN_TIMING_INIT;
        kiln_timing timing = KILN_TIMING_INIT;
        if ((i + 1) * sizeof earlier <= before->size)
            memcpy(&earlier, before->data + i * sizeof earlier, sizeof earlier);
        KILN_TRY(kiln_context_timing(context, &timing, i));
        if (timing.launches == earlier.launches)
            continue;
        cJSON *kernel = cli_json_add_object(kernels);
        cJSON_AddStringToObject(kernel, "kernel", timing.kernel);
        cJSON_AddNumberToObject(kernel, "launches", (double)(timing.launches - earlier.launches));
        cJSON_AddNumberToObject(kernel, "device_ms", 1e3 * (timing.seconds - earlier.seconds));
    }
    return KILN_OK;
}

void cli_profile_print(const cJSON *object)
{
    const cJSON *kernels = cJSON_GetObjectItem(object, "kernels");
    for (const cJSON *kernel = kernels ? kernels->child : NULL; kernel; kernel = kernel->next) {
        const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(kernel, "kernel"));
        printf("%28.3f ms in %5.0f of %s\n", cJSON_GetNumberValue(cJSON_GetObjectItem(kernel, "device_ms")),
               cJSON_GetNumberValue(cJSON_GetObjectItem(kernel, "launches")), name ? name : "");
    }
}
