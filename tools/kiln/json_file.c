#include "json_file.h"

#include "base/file.h"

#include <string.h>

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
