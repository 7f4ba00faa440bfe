/* Choosing sub-groups, doing without them, and reducing over those of any size and layout. It needs no driver that has
 * them; tests/support/variants.h says how the ops run on one that does. */
#include "support/variants.h"

#include "base/memory.h"
#include "builtin/builtin.h"
#include "runtime/core/context.h"
#include "svm/kernel/device.h"

enum {
    ITEMS = 64
};

static void the_kind_follows_from_the_version_and_the_extensions(void **state)
{
    (void)state;
    static const struct {
        const char *version;
        const char *extensions;
        kiln_sub_groups kind;
    } devices[] = {{"OpenCL 3.0 a", "cl_khr_fp64 cl_intel_subgroups_short", KILN_SUB_GROUPS_NONE},
                   {"OpenCL 1.2 b", "cl_khr_subgroups cl_khr_subgroup_shuffle", KILN_SUB_GROUPS_NONE},
                   {"OpenCL 1.2 c", "cl_intel_subgroups", KILN_SUB_GROUPS_INTEL},
                   {"OpenCL 2.0 d", "cl_khr_subgroups cl_khr_subgroup_shuffle_relative", KILN_SUB_GROUPS_KHR},
                   {"OpenCL 3.0 e", "cl_khr_subgroup_shuffle", KILN_SUB_GROUPS_KHR_SHUFFLE}};
    for (size_t i = 0; i < KN_COUNT_OF(devices); i++) {
        const kn_device device = {.info = {.opencl_version = devices[i].version, .extensions = devices[i].extensions}};
        assert_int_equal(kn_device_sub_groups(&device), devices[i].kind);
    }
}

extern const kn_builtin kn_reduce_program;
extern const kn_builtin kn_softmax_program;

static bool has_option(kn_builtin_config config, const char *option)
{
    return strstr(kn_builtin_config_spec(&config).params->options, option) != NULL;
}

static void a_program_takes_only_what_it_gains_by(void **state)
{
    (void)state;
    kn_builtin_config config = {
        .builtin = &kn_svm_program, .gpu = true, .size = 256, .sub_groups = KILN_SUB_GROUPS_KHR};
    assert_true(has_option(config, "-DSUB_GROUPS -cl-std=CL3.0") && !has_option(config, "SHUFFLE"));
    config.is_opencl_2 = true;
    assert_true(has_option(config, "-cl-std=CL2.0"));
    config.builtin = &kn_softmax_program;
    assert_false(has_option(config, "SUB_GROUPS") || has_option(config, "-cl-std"));
    config.sub_groups = KILN_SUB_GROUPS_INTEL;
    assert_true(has_option(config, "=intel_sub_group_shuffle_xor") && !has_option(config, "-cl-std"));
    config.size = 1;
    assert_false(has_option(config, "SUB_GROUPS"));
    config.size = 256;
    config.builtin = &kn_gemm_program;
    assert_false(has_option(config, "SUB_GROUPS"));
}

static size_t programs_with(kiln_sub_groups kind)
{
    context->hints.family = KILN_FAMILY_GPU;
    context->hints.sub_groups = kind;
    kn_bytes list = {0};
    kn_builtins_list_for(&list, context);
    free(list.data);
    return list.size / sizeof(kn_builtin_config);
}

static void a_device_needs_no_more_programs_with_them(void **state)
{
    (void)state;
    assert_int_equal(programs_with(KILN_SUB_GROUPS_INTEL), programs_with(KILN_SUB_GROUPS_NONE));
}

static void a_program_that_fails_with_them_is_built_without(void **state)
{
    (void)state;
    static const char text[] = "#ifdef SUB_GROUPS\n#error\n#endif\nkernel void plain(global int *x) { *x = 1; }";
    static const kiln_source source = {"fussy.cl", text, sizeof text - 1};
    static const kn_builtin fussy = {&source, &source, &kn_plain_specialization, 1, false, KILN_SUB_GROUPS_KHR};
    context->hints.family = KILN_FAMILY_GPU;
    context->hints.sub_groups = KILN_SUB_GROUPS_INTEL;
    kn_kernels kernels;
    assert_ok(kn_kernels_get(&kernels, queue, &fussy, 0));
    assert_int_equal(kernels.group, context->hints.group_size);
    if (!context->isolation.helper)
        return;
    kiln_bundle *bundle = NULL;
    assert_ok(kiln_bundle_create(&bundle));
    kn_builtin_config config = kn_builtin_config_for(context, &fussy, 0);
    assert_ok(kn_builtins_compile(bundle, context, &config, 1, NULL));
    kiln_bundle_destroy(&bundle);
}

/* Sub-groups that hold every 13th item, and whose size is the number of groups in the launch. */
static const char imitation[] = "#define scrambled() ((uint)get_local_id(0) * 5 % GROUP)\n"
                                "#define get_max_sub_group_size() (uint)get_num_groups(0)\n"
                                "#define get_sub_group_id() (scrambled() / get_max_sub_group_size())\n"
                                "#define get_sub_group_local_id() (scrambled() % get_max_sub_group_size())\n"
                                "#define SHUFFLE_XOR(value, step) (value)\n";

/* Each item brings a bit of its own, and the shuffle gives every bit for a partner outside the sub-group. */
static const char gathering[] =
    "\ntypedef struct parcel { ulong set; local ulong *post; } parcel;\n"
    "INLINE parcel join(parcel a, parcel b) { a.set += b.set; return a; }\n"
    "INLINE parcel swap(parcel own, uint step)\n"
    "{\n"
    "    uint partner = get_sub_group_local_id() ^ step;\n"
    "    uint id = get_sub_group_id() * get_max_sub_group_size() + partner;\n"
    "    own.post[scrambled()] = own.set;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    own.set = partner < get_max_sub_group_size() && id < GROUP ? own.post[id] : ULONG_MAX;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    return own;\n"
    "}\n"
    "DEFINE_SHUFFLED_REDUCE(join_run, parcel, join, swap)\n"
    "GROUP_KERNEL void gather_runs(global ulong *out, uint lanes, uint spacing)\n"
    "{\n"
    "    local parcel cells[GROUP];\n"
    "    local ulong post[GROUP];\n"
    "    parcel own = {1ul << item_id(), post};\n"
    "    own = join_run(cells, own, lanes, spacing);\n"
    "    if (get_group_id(0) == 0)\n"
    "        out[item_id()] = own.set;\n"
    "}\n";

static void check_runs(kiln_kernel *kernel, kiln_buffer *out, uint32_t size, uint32_t lanes, uint32_t spacing)
{
    uint64_t got[ITEMS];
    const kiln_arg args[] = {kiln_arg_buffer(out), kiln_arg_u32(lanes), kiln_arg_u32(spacing)};
    assert_ok(kiln_launch(queue, kernel, kiln_range_groups(size, ITEMS), args, KN_COUNT_OF(args)));
    assert_ok(kiln_read(queue, got, out, 0, sizeof got));
    for (uint32_t id = 0; id < ITEMS; id++) {
        uint64_t run = 0;
        for (uint32_t lane = 0; lane < lanes; lane++)
            run |= UINT64_C(1) << (id - id / spacing % lanes * spacing + lane * spacing);
        require(got[id] == run, "sub-groups of %u, %u lanes %u apart: item %u is wrong", size, lanes, spacing, id);
    }
}

static void runs_are_reduced_in_sub_groups_of_any_size_and_layout(void **state)
{
    (void)state;
    if (context->hints.group_size < ITEMS)
        skip_because("the device's groups are too small");
    const kiln_source *reduce = kn_reduce_program.gpu;
    kn_bytes text = {0};
    kn_bytes_print(&text, "%s%.*s%s", imitation, (int)reduce->length, reduce->text, gathering);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = "-w -DGROUP=64 -DTYPE_I32";
    params.trust_value_sizes = true;
    kiln_program *program = NULL;
    kiln_kernel *kernel = NULL;
    kiln_buffer *out = NULL;
    assert_ok(kiln_program_get(context, &program, &(kiln_source){"imitation.cl", text.data, text.size}, &params));
    assert_ok(kiln_program_kernel(program, &kernel, "gather_runs"));
    assert_ok(kiln_buffer_create(context, &out, ITEMS * sizeof(uint64_t), NULL));
    static const uint32_t sizes[] = {1, 2, 4, 7, 8, 12, 16, 24, 32, 48, 64, 128};
    for (size_t i = 0; i < KN_COUNT_OF(sizes); i++)
        for (uint32_t lanes = 1; lanes <= ITEMS; lanes *= 2)
            for (uint32_t spacing = 1; lanes * spacing <= ITEMS; spacing *= 2)
                check_runs(kernel, out, sizes[i], lanes, spacing);
    kiln_buffer_destroy(&out);
    free(text.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kind_follows_from_the_version_and_the_extensions),
        cmocka_unit_test(a_program_takes_only_what_it_gains_by),
        cmocka_unit_test(a_device_needs_no_more_programs_with_them),
        cmocka_unit_test(a_program_that_fails_with_them_is_built_without),
        cmocka_unit_test(runs_are_reduced_in_sub_groups_of_any_size_and_layout),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
