/* JSON on standard output, and in a file that a long command keeps up to date. */
#ifndef CLI_SUPPORT_JSON_H
#define CLI_SUPPORT_JSON_H

#include <kiln/device.h>

#include <cJSON.h>

/* Unlike cJSON's own numbers, this one always reads back as the same double. A value that is not finite gives null. */
cJSON *cli_json_number(double value);

/* These append an object, which is empty or has this name, and give it. */
cJSON *cli_json_add_object(cJSON *array);
cJSON *cli_json_add_named(cJSON *array, const char *name);

/* Adds the device's properties to the object. */
void cli_json_add_device(cJSON *object, const kiln_device_info *device);

/* Prints the value and deletes it. */
kiln_status cli_print_json(cJSON *json);

/* Replaces the file atomically. It does not wait for the disk, since it guards only against a crash of the process. */
kiln_status cli_save_json(const char *path, const cJSON *json);

/* Does what cli_check_output does, and refuses standard output, which would get every version. `path` may be NULL. */
kiln_status cli_check_json_file(const char *path);

#endif
