#include "json.h"
#include "console.h"

#include "base/file.h"
#include "base/number.h"

#include <math.h>
#include <string.h>

cJSON *cli_json_number(double value)
{
    return isfinite(value) ? cJSON_CreateRaw(kn_number(value).text) : cJSON_CreateNull();
}

cJSON *cli_json_add_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    if (cJSON_AddItemToArray(array, object))
        return object;
    cJSON_Delete(object);
    return NULL;
}

cJSON *cli_json_add_named(cJSON *array, const char *name)
{
    cJSON *object = cli_json_add_object(array);
    cJSON_AddStringToObject(object, "name", name);
    return object;
}

void cli_json_add_device(cJSON *object, const kiln_device_info *device)
{
    cJSON_AddStringToObject(object, "id", device->id);
    cJSON_AddStringToObject(object, "name", device->name);
    cJSON_AddStringToObject(object, "kind", kiln_device_kind_name(device->kind));
    cJSON_AddStringToObject(object, "vendor", device->vendor);
    cJSON_AddStringToObject(object, "platform", device->platform);
    cJSON_AddStringToObject(object, "driver_version", device->driver_version);
    cJSON_AddStringToObject(object, "opencl_version", device->opencl_version);
    cJSON_AddNumberToObject(object, "compute_units", (double)device->compute_units);
    cJSON_AddNumberToObject(object, "vector_width", (double)device->vector_width);
    cJSON_AddNumberToObject(object, "memory_bytes", (double)device->memory_bytes);
    cJSON_AddNumberToObject(object, "max_buffer_bytes", (double)device->max_buffer_bytes);
    cJSON_AddNumberToObject(object, "buffer_alignment", (double)device->buffer_alignment);
    cJSON_AddNumberToObject(object, "local_memory_bytes", (double)device->local_memory_bytes);
    cJSON_AddNumberToObject(object, "max_group_size", (double)device->max_group_size);
    cJSON_AddNumberToObject(object, "loop_cap", (double)device->loop_cap);
    cJSON_AddBoolToObject(object, "has_compiler", device->has_compiler);
    cJSON_AddBoolToObject(object, "is_isolated", device->is_isolated);
    cJSON_AddBoolToObject(object, "has_double", device->has_double);
    cJSON_AddBoolToObject(object, "has_images", device->has_images);
    cJSON_AddBoolToObject(object, "has_dedicated_local_memory", device->has_dedicated_local_memory);
    cJSON_AddBoolToObject(object, "shares_host_memory", device->shares_host_memory);
    cJSON_AddBoolToObject(object, "has_fma", device->has_fma);
    cJSON *speed = device->speed.flops > 0 ? cJSON_AddObjectToObject(object, "speed") : NULL;
    cJSON_AddNumberToObject(speed, "bandwidth", device->speed.bandwidth);
    cJSON_AddNumberToObject(speed, "flops", device->speed.flops);
    cJSON_AddNumberToObject(speed, "launch_seconds", device->speed.launch_seconds);
    cJSON_AddNumberToObject(speed, "filling_items", (double)device->speed.filling_items);
    cJSON_AddNumberToObject(speed, "measuring_seconds", device->speed.measuring_seconds);
}

kiln_status cli_print_json(cJSON *json)
{
    char *text = cJSON_Print(json);
    cJSON_Delete(json);
    if (!text)
        return KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory");
    puts(text);
    cJSON_free(text);
    return KILN_OK;
}

kiln_status cli_save_json(const char *path, const cJSON *json)
{
    char *text = cJSON_Print(json);
    if (!text)
        return KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory");
    int error = kn_file_replace(path, (kn_span[]){{text, strlen(text)}, {"\n", 1}}, 2, false);
    cJSON_free(text);
    return kn_file_status(error, "write", path);
}

kiln_status cli_check_json_file(const char *path)
{
    if (!path)
        return KILN_OK;
    if (strcmp(path, "-") == 0 || strncmp(path, "/dev/", strlen("/dev/")) == 0)
        return KN_INVALID("-o takes a file, which is rewritten as results come; for standard output, use --json");
    return cli_check_output(path, NULL, 0);
}
