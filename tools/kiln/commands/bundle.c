/* kiln bundle lists and merges bundles. */
#include "commands.h"
#include "support/console.h"
#include "support/json.h"

#include <inttypes.h>
#include <stdio.h>

static const char help[] = "usage: kiln bundle list FILE [--json]\n"
                           "       kiln bundle merge FILE... -o OUT.kiln\n\n"
                           "  list          show each program and choice, and the device and driver that it is for\n"
                           "  merge         combine bundles; where two have the same item, the later file's stays\n\n"
                           "example: kiln bundle merge amd.kiln intel.kiln nvidia.kiln -o app.kiln\n";

static void print_text(const kiln_bundle *bundle)
{
    const kiln_bundle_item *last = NULL;
    for (size_t i = 0; i < kiln_bundle_count(bundle); i++) {
        const kiln_bundle_item *item = kiln_bundle_at(bundle, i);
        if (!last || strcmp(item->kind, last->kind) != 0 || strcmp(item->device, last->device) != 0 ||
            strcmp(item->driver, last->driver) != 0) {
            if (*item->device)
                printf("%s for %s, driver %s\n", item->kind, item->device, item->driver);
            else
                printf("%s for any device that takes it\n", item->kind);
        }
        printf("  %6" PRIu64 " KiB  %s%s%s\n", (item->bytes + 1023) / 1024, item->name, *item->options ? " " : "",
               item->options);
        last = item;
    }
}

static kiln_status print_json(const kiln_bundle *bundle)
{
    cJSON *json = cJSON_CreateArray();
    for (size_t i = 0; i < kiln_bundle_count(bundle); i++) {
        const kiln_bundle_item *item = kiln_bundle_at(bundle, i);
        cJSON *entry = cli_json_add_object(json);
        cJSON_AddStringToObject(entry, "kind", item->kind);
        cJSON_AddStringToObject(entry, "name", item->name);
        cJSON_AddStringToObject(entry, "options", item->options);
        cJSON_AddStringToObject(entry, "device", item->device);
        cJSON_AddStringToObject(entry, "driver", item->driver);
        cJSON_AddNumberToObject(entry, "bytes", (double)item->bytes);
    }
    return cli_print_json(json);
}

static int list(cli_args *args)
{
    bool json = false;
    const cli_option options[] = {{"--json", .flag = &json}, {0}};
    CLI_TRY(cli_parse((cli_syntax){"bundle list", help, options, 1, 1}, args));
    kiln_bundle *bundle = NULL;
    kiln_status status = kiln_bundle_load(&bundle, args->words[0]);
    if (status == KILN_OK && json)
        status = print_json(bundle);
    else if (status == KILN_OK)
        print_text(bundle);
    kiln_bundle_destroy(&bundle);
    return cli_exit_status(status);
}

/* The output may be one of the inputs, since it holds all of each. */
static kiln_status merge_files(kiln_bundle **merged, const cli_args *files, const char *output)
{
    KILN_TRY(cli_check_output(output, NULL, 0));
    KILN_TRY(kiln_bundle_create(merged));
    for (size_t i = 0; i < files->count; i++) {
        kiln_bundle *part = NULL;
        KILN_TRY(kiln_bundle_load(&part, files->words[i]));
        kiln_status status = kiln_bundle_merge(*merged, part);
        kiln_bundle_destroy(&part);
        KILN_TRY(status);
    }
    return kiln_bundle_save(*merged, output);
}

static int merge(cli_args *args)
{
    const char *output = NULL;
    const cli_option options[] = {{"-o", .text = &output}, {0}};
    CLI_TRY(cli_parse((cli_syntax){"bundle merge", help, options, 1, SIZE_MAX}, args));
    if (!output)
        return cli_usage_error("bundle merge", "-o is needed");
    kiln_bundle *merged = NULL;
    kiln_status status = merge_files(&merged, args, output);
    kiln_bundle_destroy(&merged);
    return cli_exit_status(status);
}

int cli_bundle(cli_args *args)
{
    static const cli_command commands[] = {{"list", list}, {"merge", merge}, {0}};
    return cli_dispatch("bundle", help, commands, args);
}
