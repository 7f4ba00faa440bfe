#include "runtime/open/probe.h"

#include "base/arith.h"
#include "runtime/program/program.h"

extern const kiln_source kn_probe_cl;

enum {
    MAX_ITEMS = 16,
    ITERATIONS = 140000, /* This is twice the only known loop cap, which is rusticl's. */
    SEED = 0x6b696c6e
};

static size_t max_items(const kn_device *device)
{
    return KN_MIN(KN_MIN(device->info.max_group_size, device->info.max_group_extent[0]), MAX_ITEMS);
}

static kiln_program_spec probe_spec(const kn_device *device, kiln_program_params *params)
{
    *params = (kiln_program_params)KILN_PROGRAM_PARAMS_INIT;
    params->group[0] = max_items(device);
    return (kiln_program_spec){&kn_probe_cl, params};
}

const kn_item *kn_test_find(const kn_device_test *test, const kiln_bundle *bundle, const kn_device *device)
{
    kiln_program_params params;
    const kiln_program_spec spec = test->spec(device, &params);
    kn_build_key build_key;
    bool made = kn_build_key_make(&build_key, spec.source, spec.params) == KILN_OK;
    kn_hash key = kn_build_key_hash(&build_key, &device->identity, false);
    kn_build_key_release(&build_key);
    return made ? kn_bundle_find(bundle, KN_ITEM_BINARY, &key) : NULL;
}

static kiln_status run_kernel(kiln_context *context, uint32_t *out, size_t *items)
{
    kiln_program *program = NULL;
    kiln_kernel *kernel = NULL;
    kiln_buffer *buffer = NULL;
    KILN_TRY(kiln_program_get(context, &program, &kn_probe_cl, NULL));
    KILN_TRY(kiln_program_kernel(program, &kernel, "probe"));
    *items = KN_MIN(kiln_program_max_group_size(program), max_items(&context->device));
    size_t bytes = (3 * *items + 1) * sizeof *out;
    KILN_TRY(kiln_buffer_create(context, &buffer, bytes, NULL));
    const kiln_arg args[] = {kiln_arg_buffer(buffer), kiln_arg_local(*items * sizeof *out), kiln_arg_u32(SEED),
                             kiln_arg_f32(0.5f), kiln_arg_u32(ITERATIONS)};
    KILN_TRY(kiln_launch(context->default_queue, kernel, kiln_range_groups(1, *items), args, KN_COUNT_OF(args)));
    return kiln_read(context->default_queue, out, buffer, 0, bytes);
}

static bool is_right(const uint32_t *out, size_t items)
{
    for (uint32_t item = 0; item < items; item++, out += 3) {
        uint32_t passed = (uint32_t)SEED * (uint32_t)((item + 1) % items + 1);
        float exact = (float)(4097 * item + 2048);
        uint32_t bits = 0;
        memcpy(&bits, &exact, sizeof bits);
        if (out[0] != (uint64_t)passed * SEED >> 32 || out[1] != (uint32_t)(((uint64_t)SEED << 20) / (item + 3) >> 8) ||
            out[2] != bits)
            return false;
    }
    return *out > 0 && *out <= ITERATIONS;
}

static kiln_status probe(kiln_context *context, kn_verdict *verdict)
{
    uint32_t out[3 * MAX_ITEMS + 1] = {0};
    size_t items = 0;
    KILN_TRY(run_kernel(context, out, &items));
    if (!is_right(out, items))
        kn_verdict_set(verdict, KN_BAD, "it gave wrong results in a test");
    else if (out[3 * items] < ITERATIONS)
        verdict->loop_cap = out[3 * items];
    return KILN_OK;
}

const kn_device_test kn_known_answers = {"probe", "running a test", probe_spec, probe};

kiln_status kn_test_run(const kn_device_test *test, kiln_context *context, const kn_item *bundled, kn_verdict *verdict)
{
    kiln_status status = bundled ? kn_bundle_add(&context->programs->bundled, bundled) : KILN_OK;
    if (status == KILN_OK)
        status = test->run(context, verdict);
    if (status == KILN_ERR_OUT_OF_MEMORY)
        return status;
    if (status != KILN_OK)
        kn_verdict_set(verdict, KN_UNSURE, "it could not run a test: %s", kiln_last_error());
    return KILN_OK;
}
