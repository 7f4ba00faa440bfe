/* Which tile configurations of the matrix product a device uses and bundles. Nothing here compiles. */
#include "support/tile_configs.h"

#include "builtin/builtin.h"
#include "runtime/core/context.h"
#include "svm/kernel/device.h"

static const char *chosen_for(uint64_t rows, uint64_t columns)
{
    return kn_tile_config_chosen(context, kn_gemm_class_of((kn_gemm_size){rows, columns, 100}))->name;
}

static const char *fitting(uint64_t rows, uint64_t columns, uint64_t count)
{
    return kn_tile_config_fitting(context, (kn_gemm_size){rows, columns, 100}, count)->name;
}

static void pretend_to_be(kiln_device_kind kind, bool has_dedicated_local_memory)
{
    context->hints.family = kind == KILN_DEVICE_CPU ? KILN_FAMILY_CPU : KILN_FAMILY_GPU;
    context->hints.group_size = 256;
    context->device.info.kind = kind;
    context->device.info.vendor = "a vendor";
    context->device.info.compute_units = 132;
    context->device.info.has_dedicated_local_memory = has_dedicated_local_memory;
}

static void require_bundled(const kn_builtin *program, const char *expected)
{
    kn_bytes list = {0};
    kn_builtins_list_for(&list, context);
    kn_bytes names = {0};
    const kn_builtin_config *configs = (void *)list.data;
    for (size_t i = 0; i < list.size / sizeof *configs; i++)
        if (configs[i].builtin == program && configs[i].specialization == 0)
            kn_bytes_print(&names, "%s%s", names.size ? " " : "", configs[i].tile->name);
    assert_string_equal(names.data, expected);
    free(names.data);
    free(list.data);
}

/* Requires the tile configurations in which the SVM's program without double is listed. */
static void require_listed(kiln_family family, uint32_t size, const char *expected)
{
    kiln_builtin_list *list = NULL;
    assert_ok(kiln_builtin_list_create(&list, family, size, KILN_SUB_GROUPS_NONE));
    bool gpu = family == KILN_FAMILY_GPU;
    kn_bytes names = {0};
    for (size_t i = 0; i < kiln_builtin_list_count(list); i++) {
        const kiln_builtin_program *program = kiln_builtin_list_at(list, i);
        if (program->spec.source != (gpu ? kn_svm_program.gpu : kn_svm_program.cpu) || program->needs_double)
            continue;
        for (size_t j = 0; kn_tile_config_at(gpu, &kn_svm_products, j); j++)
            if (strstr(program->spec.params->options, kn_tile_config_at(gpu, &kn_svm_products, j)->defines))
                kn_bytes_print(&names, "%s%s", names.size ? " " : "",
                               kn_tile_config_at(gpu, &kn_svm_products, j)->name);
    }
    assert_string_equal(names.data, expected);
    free(names.data);
    kiln_builtin_list_destroy(&list);
}

static void the_heuristic_suits_the_device_and_the_shape(void **state)
{
    (void)state;
    pretend_to_be(KILN_DEVICE_DISCRETE_GPU, true);
    assert_string_equal(chosen_for(1024, 1024), "unrolled-8x8");
    assert_string_equal(chosen_for(1024, 1023), "small-8x4");
    assert_string_equal(chosen_for(100000, 64), "small-4x4");
    context->device.info.compute_units = 16;
    assert_string_equal(chosen_for(1024, 1024), "tile-8x4");
    pretend_to_be(KILN_DEVICE_INTEGRATED_GPU, false);
    assert_string_equal(chosen_for(1024, 1024), "no-local-4x4");
    require_bundled(&kn_svm_program, "no-local-4x4");
    pretend_to_be(KILN_DEVICE_CPU, false);
    for (context->hints.vector_width = 4; context->hints.vector_width <= 16; context->hints.vector_width *= 2)
        assert_string_equal(chosen_for(1024, 1024), context->hints.vector_width == 16 ? "rows-12" : "rows-6");
}

static void a_default_gives_way_to_smaller_tiles_that_fill_the_device(void **state)
{
    (void)state;
    pretend_to_be(KILN_DEVICE_DISCRETE_GPU, true);
    assert_string_equal(fitting(4096, 4096, 1), "unrolled-8x8");
    assert_string_equal(fitting(1536, 1536, 1), "small-8x4");
    assert_string_equal(fitting(1536, 1536, 36), "unrolled-8x8");
    assert_string_equal(fitting(1024, 1024, 1), "small-4x4");
    assert_string_equal(fitting(65, 65, 1000), "small-4x4");
    plant_choice(kn_gemm_class_of((kn_gemm_size){1024, 1024, 1}), "tile-8x8");
    assert_string_equal(fitting(1024, 1024, 1), "tile-8x8");
}

static void a_choice_holds_for_its_class_and_joins_the_bundle(void **state)
{
    (void)state;
    pretend_to_be(KILN_DEVICE_DISCRETE_GPU, true);
    require_bundled(&kn_gemm_program, "small-8x4 small-4x4 unrolled-8x8");
    plant_choice(kn_gemm_class_of((kn_gemm_size){5000, 3, 1}), "no-local-4x4");
    plant_choice(kn_gemm_class_of((kn_gemm_size){5000, 5000, 1}), "a tile of another version");
    assert_string_equal(chosen_for(100, 64), "no-local-4x4");
    assert_string_equal(chosen_for(64, 100), "small-4x4");
    assert_string_equal(chosen_for(2000, 2000), "unrolled-8x8");
    require_bundled(&kn_gemm_program, "no-local-4x4 small-8x4 small-4x4 unrolled-8x8");
    require_bundled(&kn_svm_program, "tile-8x8");
    plant_choice(&kn_svm_products, "tile-8x4");
    require_bundled(&kn_svm_program, "tile-8x8 tile-8x4");
}

static void with_no_device_the_list_has_every_gpu_tile(void **state)
{
    (void)state;
    require_listed(KILN_FAMILY_GPU, 256, "tile-8x8 tile-8x4 no-local-4x4");
    require_listed(KILN_FAMILY_CPU, 8, "rows-6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heuristic_suits_the_device_and_the_shape),
        cmocka_unit_test_teardown(a_default_gives_way_to_smaller_tiles_that_fill_the_device, forget_choices),
        cmocka_unit_test_teardown(a_choice_holds_for_its_class_and_joins_the_bundle, forget_choices),
        cmocka_unit_test(with_no_device_the_list_has_every_gpu_tile),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
