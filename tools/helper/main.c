/* kiln-helper: runs whatever might crash or hang inside an OpenCL driver, on behalf of libkiln. */
#include "store.h"

#include "base/arith.h"
#include "base/file.h"
#include "os/tool.h"
#include "runtime/open/device_list.h"
#include "runtime/open/lifecycle.h"
#include "runtime/program/cache_entry.h"
#include "runtime/program/program.h"
#include "runtime/server/server.h"

/* The process ends with its context, or after one request, without running a driver's exit handlers, so nothing here is
 * released. */

static bool read_request(kn_span fields[KN_REQUEST_FIELDS])
{
    for (int i = 0; i < KN_REQUEST_FIELDS; i++) {
        char length[8];
        if (!kn_child_read(length, sizeof length) || kn_load_little(length, sizeof length) > KN_ENTRY_MAX_BYTES)
            return false;
        size_t size = (size_t)kn_load_little(length, sizeof length);
        char *bytes = kn_allocate(size + 1, 1);
        fields[i] = (kn_span){bytes, size};
        if (!bytes || !kn_child_read(bytes, size))
            return false;
    }
    return true;
}

static kiln_status build(const kn_span *fields, const kn_device *device, const kn_item *item, kn_bytes *result)
{
    const kn_build_key build_key = {
        .source = {KN_HELPER_SOURCE_NAME, fields[KN_REQUEST_TEXT].bytes, fields[KN_REQUEST_TEXT].size},
        .defines = "",
        .options = fields[KN_REQUEST_OPTIONS].bytes,
        .trust_value_sizes = fields[KN_REQUEST_TRUST_SIZES].size > 0};
    kn_hash key = helper_key(fields);
    kiln_context *context = NULL;
    kn_executable compiled = {0};
    KILN_TRY(kn_context_open_bare(&context, device, NULL));
    KILN_TRY(item ? kn_executable_load_item(&compiled, context, item, build_key.options)
                  : kn_executable_compile(&compiled, context, &build_key));
    KILN_TRY(kn_executable_encode(result, context, &compiled, &key));
    /* The application is about to load it, so a crash in that had better come here. */
    kn_executable loaded = {0};
    kn_executable_load(&loaded, context, &key, (kn_span){result->data, result->size}, build_key.options);
    return KILN_OK;
}

static kiln_status run_request(const kn_span *fields, kn_verdict *verdict, kn_bytes *result)
{
    const char *task = fields[KN_REQUEST_TASK].bytes;
    /* A helper that waits has loaded no driver, and so takes little memory. */
    if (fields[KN_REQUEST_CACHE_DIR].size > 0)
        KILN_TRY(helper_await_turn(fields));
    /* The application's loader then answers to the usual name here too. */
    if (fields[KN_REQUEST_LOADER].size > 0)
        kn_library_open(fields[KN_REQUEST_LOADER].bytes);
    static kiln_device_list list;
    kiln_status listed =
        kn_device_list_add_driver(&list, NULL, fields[KN_REQUEST_DRIVER].bytes, fields[KN_REQUEST_LIBRARIES],
                                  &(kiln_open_params){.allow_layered = true});
    if (strcmp(task, "list") == 0) {
        /* The best device comes first. */
        verdict->offer = list.device_count > 0 && kn_is_gpu(&list.devices[0].info) ? KN_OFFERS_GPU : KN_OFFERS_NO_GPU;
        return KILN_OK; /* To be good, a listing only has to survive. */
    }
    KILN_TRY(listed);
    const kn_device *device = NULL;
    KILN_TRY(kn_device_find_identical(&device, &list, fields[KN_REQUEST_DEVICE]));
    kn_item item;
    const kn_item *bundled = fields[KN_REQUEST_ITEM].size ? &item : NULL;
    if (bundled)
        KILN_TRY(kn_item_decode(&item, fields[KN_REQUEST_ITEM]));
    if (strcmp(task, "build") == 0)
        return build(fields, device, bundled, result);
    if (strcmp(task, "store") == 0)
        return helper_store(fields, device, bundled, result);
    return kn_test_in_process(strcmp(task, kn_measurement.task) == 0 ? &kn_measurement : &kn_known_answers, device,
                              NULL, bundled, verdict);
}

/* Returns false if there was no request. */
static bool serve(void)
{
    static kn_span fields[KN_REQUEST_FIELDS];
    static kn_bytes result;
    static kn_bytes verdict_text;
    static kn_bytes reply;
    if (!kn_child_write(KN_HELPER_GREETING, strlen(KN_HELPER_GREETING)) || !read_request(fields))
        return false;
    if (fields[KN_REQUEST_POCL_FORMS].size > 0)
        kn_env_set("POCL_BINARY_SPECIALIZE_WG", fields[KN_REQUEST_POCL_FORMS].bytes);

    kn_verdict verdict = {0};
    unsigned char status = KILN_OK;
    if (fields[KN_REQUEST_DETACH].size == 0) {
        kn_child_follow_parent();
        status = (unsigned char)run_request(fields, &verdict, &result);
    } else {
        bool is_copy = false;
        status = (unsigned char)kn_file_status(kn_child_detach(&is_copy), "start", "a copy of the helper");
        if (is_copy)
            return run_request(fields, &verdict, &result) == KILN_OK;
    }
    kn_verdict_print(&verdict_text, &verdict);
    kn_field_append(&reply, (kn_span){&status, 1});
    kn_field_append(&reply, (kn_span){verdict_text.data, verdict_text.size});
    kn_field_append(&reply, status == KILN_OK ? (kn_span){result.data, result.size} : kn_text_span(kiln_last_error()));
    return kn_child_write(reply.data, reply.size);
}

int main(int argc, char **argv)
{
    bool drives = argc == 2 && strcmp(argv[1], KN_DRIVE_ARGUMENT) == 0;
    if (!drives && (argc != 2 || strcmp(argv[1], KN_HELPER_ARGUMENT) != 0)) {
        fputs(KN_HELPER_GREETING "libkiln runs OpenCL drivers in this program. Try 'kiln devices'.\n", stderr);
        return 2;
    }
    kn_child_begin();
    if (kn_pocl_is_remote())
        kn_stdin_silence();
    if (drives)
        kn_serve();
    /* Drivers hang and crash in their exit handlers too. */
    _Exit(!drives && serve() ? EXIT_SUCCESS : EXIT_FAILURE);
}
