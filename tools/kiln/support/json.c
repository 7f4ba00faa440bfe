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

void cli_json_add_identity(cJSON *object, const kiln_device_info *device)
{
    cJSON_AddStringToObject(object, "name", device->name);
    cJSON_AddStringToObject(object, "kind", kiln_device_kind_name(device->kind));
    cJSON_AddStringToObject(object, "vendor", device->vendor);
    cJSON_AddStringToObject(object, "platform", device->platform);
    cJSON_AddStringToObject(object, "driver_version", device->driver_version);
    cJSON_AddStringToObject(object, "opencl_version", device->opencl_version);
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
