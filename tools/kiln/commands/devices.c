/* kiln devices lists the usable devices and the rejected drivers. */
#include "commands.h"
#include "support/console.h"
#include "support/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char help[] = "usage: kiln devices [--measure] [--json]\n\n"
                           "Lists the usable devices, best first, and each rejected driver with the reason.\n"
                           "Each device's speed is measured once; --measure does that again.\n"
                           "If only the host device is usable, it also says what to install.\n"
                           "The exit status is 1 if no device is usable.\n\n"
                           "example: kiln devices --json\n";

static double gibibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 30);
}

static void print_text(const kiln_device_list *list)
{
    for (size_t i = 0; i < kiln_device_list_count(list); i++) {
        const kiln_device_info *device = kiln_device_list_at(list, i);
        printf("%zu: %s\n", i, device->name);
        printf("   %s, %u compute units, %.1f GiB (%.2f GiB a buffer)%s%s%s\n", kiln_device_kind_name(device->kind),
               (unsigned)device->compute_units, gibibytes(device->memory_bytes), gibibytes(device->max_buffer_bytes),
               device->has_double ? ", double" : "", device->has_images ? ", images" : "",
               !device->has_compiler ? ", no compiler"
               : device->is_isolated ? ""
                                     : ", not isolated");
        printf("   %s, driver %s, id %s\n", device->platform, device->driver_version, device->id);
        const kiln_device_speed *speed = &device->speed;
        if (speed->flops > 0)
            printf("   %.1f GB/s, %.1f GFLOP/s, %.1f us a launch, filled by %" PRIu64 " work-items\n",
                   speed->bandwidth / 1e9, speed->flops / 1e9, 1e6 * speed->launch_seconds, speed->filling_items);
        if (device->loop_cap)
            printf(
                "   ends loops after %u iterations, so it is used only if it is named, and some ops are unsupported\n",
                (unsigned)device->loop_cap);
    }
    for (size_t i = 0; i < kiln_device_list_rejection_count(list); i++)
        printf("not used: %s: %s\n", kiln_device_list_rejection_at(list, i)->name,
               kiln_device_list_rejection_at(list, i)->reason);
    /* The advice ends by repeating the rejections. */
    const char *advice = kiln_device_list_advice(list);
    const char *repeated = advice ? strstr(advice, ". Not used:") : NULL;
    if (advice && kiln_device_list_count(list) > 0)
        printf("only the host device is usable, because %.*s\n",
               (int)(repeated ? (size_t)(repeated - advice) : strlen(advice)), advice);
}

static kiln_status print_json(const kiln_device_list *list)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *devices = cJSON_AddArrayToObject(json, "devices");
    cJSON *rejected = cJSON_AddArrayToObject(json, "rejected");
    for (size_t i = 0; i < kiln_device_list_count(list); i++) {
        cJSON *entry = cli_json_add_object(devices);
        cJSON_AddNumberToObject(entry, "index", (double)i);
        cli_json_add_device(entry, kiln_device_list_at(list, i));
    }
    for (size_t i = 0; i < kiln_device_list_rejection_count(list); i++) {
        cJSON *entry = cli_json_add_named(rejected, kiln_device_list_rejection_at(list, i)->name);
        cJSON_AddStringToObject(entry, "reason", kiln_device_list_rejection_at(list, i)->reason);
    }
    if (kiln_device_list_advice(list))
        cJSON_AddStringToObject(json, "advice", kiln_device_list_advice(list));
    return cli_print_json(json);
}

int cli_devices(cli_args *args)
{
    bool json = false;
    bool again = false;
    const cli_option options[] = {{"--json", .flag = &json}, {"--measure", .flag = &again}, {0}};
    CLI_TRY(cli_parse((cli_syntax){"devices", help, options, 0, 0}, args));

    kiln_device_list *list = NULL;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.measuring = again ? KILN_MEASURE_AGAIN : KILN_MEASURE_ALL;
    kiln_status status = kiln_device_list_create(&list, &params);
    if (status == KILN_OK && json)
        status = print_json(list);
    else if (status == KILN_OK)
        print_text(list);
    if (status == KILN_OK && kiln_device_list_count(list) == 0)
        status = KN_FAIL(KILN_ERR_NO_DEVICE, "%s", kiln_device_list_advice(list));
    kiln_device_list_destroy(&list);
    return cli_exit_status(status);
}
