/* The tile configurations of the matrix product in the SVM's kernels. */
#include "support/tile_configs.h"
#include "svm/lists.h"

#include "svm/kernel/device.h"

static void every_form_is_found_right_and_a_stored_one_is_used(void **state)
{
    (void)state;
    if (!is_own_variant())
        skip_because("each form is a program that is slow to compile");
    const kiln_find_params params = patient_search();
    kiln_findings *findings = NULL;
    assert_ok(kn_svm_find(queue, &findings, (kn_gemm_size){sized(141, 7), sized(150, 18), 53}, &params));
    size_t forms = require_equal_tile_configs(findings, &kn_svm_products);
    const kiln_finding *last = kiln_findings_at(findings, forms);
    assert_string_equal(last->name, "clblast");
    assert_int_equal(last->outcome, KILN_OUTCOME_DOES_NOT_APPLY);
    kiln_findings_destroy(&findings);

    for (size_t i = 0; i < forms; i++) {
        plant_choice(&kn_svm_products, tile_config_at(i)->name);
        kn_svm_device device;
        assert_ok(kn_svm_device_init(&device, queue, KILN_SVM_PRECISION_AUTO, NULL));
        assert_ptr_equal(device.kernels.tile, tile_config_at(i));
        kn_svm_device_release(&device);
        forget_choices(NULL);
    }
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test_teardown(every_form_is_found_right_and_a_stored_one_is_used, forget_choices),
};

TEST_LIST(finding_tests, tests)
