/* Which forms of the matrix product a device uses and bundles. Nothing here compiles. */
#include "support/forms.h"

#include "builtin/builtin.h"
#include "runtime/core/context.h"
#include "svm/kernel/device.h"

static const char *chosen_for(uint64_t rows, uint64_t columns)
{
    return kn_tile_config_chosen(context, kn_gemm_class_of((kn_gemm_size){rows, columns, 100}))->name;
}

static void pose_as(kiln_device_kind kind, bool has_dedicated_local_memory)
{
    context->hints.family = kind == KILN_DEVICE_CPU ? KILN_FAMILY_CPU : KILN_FAMILY_GPU;
    context->device.info.kind = kind;
    context->device.info.has_dedicated_local_memory = has_dedicated_local_memory;
}

/* Frees the list. */
static void require_forms(kn_bytes list, const kn_builtin *program, const char *expected)
{
    kn_bytes names = {0};
    const kn_variant *variants = (void *)list.data;
    for (size_t i = 0; i < list.size / sizeof *variants; i++)
        if (variants[i].builtin == program && variants[i].specialization == 0)
            kn_bytes_print(&names, "%s%s", names.size ? " " : "", variants[i].form->name);
    assert_string_equal(names.data, expected);
    free(names.data);
    free(list.data);
}

static void require_bundled(const kn_builtin *program, const char *expected)
{
    kn_bytes list = {0};
    kn_builtins_list_for(&list, context);
    require_forms(list, program, expected);
}

static void the_heuristic_suits_the_device_and_the_shape(void **state)
{
    (void)state;
    pose_as(KILN_DEVICE_DISCRETE_GPU, true);
    assert_string_equal(chosen_for(1024, 1024), "tile-8x8");
    assert_string_equal(chosen_for(1024, 1023), "tile-8x4");
    assert_string_equal(chosen_for(100000, 64), "tile-8x4");
    pose_as(KILN_DEVICE_INTEGRATED_GPU, false);
    assert_string_equal(chosen_for(1024, 1024), "no-local-4x4");
    require_bundled(&kn_svm_program, "no-local-4x4");
    pose_as(KILN_DEVICE_CPU, false);
    for (context->hints.vector_width = 4; context->hints.vector_width <= 16; context->hints.vector_width *= 2)
        assert_string_equal(chosen_for(1024, 1024), context->hints.vector_width == 16 ? "rows-12" : "rows-6");
}

static void a_choice_holds_for_its_class_and_joins_the_bundle(void **state)
{
    (void)state;
    pose_as(KILN_DEVICE_DISCRETE_GPU, true);
    require_bundled(&kn_gemm_program, "tile-8x8 tile-8x4");
    plant_choice(kn_gemm_class_of((kn_gemm_size){5000, 3, 1}), "no-local-4x4");
    plant_choice(kn_gemm_class_of((kn_gemm_size){5000, 5000, 1}), "a form of another version");
    assert_string_equal(chosen_for(100, 64), "no-local-4x4");
    assert_string_equal(chosen_for(64, 100), "tile-8x4");
    assert_string_equal(chosen_for(2000, 2000), "tile-8x8");
    require_bundled(&kn_gemm_program, "tile-8x8 tile-8x4 no-local-4x4");
    require_bundled(&kn_svm_program, "tile-8x8");
    plant_choice(&kn_svm_products, "tile-8x4");
    require_bundled(&kn_svm_program, "tile-8x8 tile-8x4");
}

static void with_no_device_the_list_has_every_gpu_form(void **state)
{
    (void)state;
    kn_bytes list = {0};
    kn_builtins_list(&list, true, KN_USUAL_GROUP);
    kn_builtins_list(&list, false, 8);
    require_forms(list, &kn_svm_program, "tile-8x8 tile-8x4 no-local-4x4 rows-6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heuristic_suits_the_device_and_the_shape),
        cmocka_unit_test_teardown(a_choice_holds_for_its_class_and_joins_the_bundle, forget_choices),
        cmocka_unit_test(with_no_device_the_list_has_every_gpu_form),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
