#include "support/tile_configs.h"

#include "support/planted.h"

#include "runtime/core/context.h"
#include "runtime/tune/choices.h"

const kn_tile_config *tile_config_at(size_t index)
{
    return kn_tile_config_usable(context, kn_gemm_classes, index);
}

void plant_choice(const kn_gemm_class *products, const char *name)
{
    free(context->isolation.state_dir);
    context->isolation.state_dir = NULL;
    const kiln_find_key key = kn_gemm_key(products);
    kiln_findings *findings = NULL;
    assert_ok(find_planted(context, &findings, &key, &(planted){.name = name}, 1, NULL));
    kiln_findings_destroy(&findings);
}

int forget_choices(void **state)
{
    (void)state;
    kn_choices_destroy(&context->choices);
    assert_ok(kn_choices_create(&context->choices));
    return 0;
}

kiln_find_params patient_search(void)
{
    kiln_find_params params = KILN_FIND_PARAMS_INIT;
    params.seconds = 3600;
    params.store = false;
    return params;
}

size_t require_equal_tile_configs(const kiln_findings *findings, const kn_gemm_class *products)
{
    assert_string_equal(kiln_findings_problem(findings), products->problem);
    size_t count = 0;
    for (; kn_tile_config_usable(context, products, count); count++) {
        const kiln_finding *row = kiln_findings_at(findings, count);
        require(row->outcome == KILN_OUTCOME_OK, "%s: %s", row->name, row->reason);
        require(row->deterministic && row->error > 0 && row->error < 1e-6, "%s has the error %g", row->name,
                row->error);
        assert_true(row->error == kiln_findings_at(findings, 0)->error);
        assert_int_equal(row->is_default, tile_config_at(row->index) == kn_tile_config_default(context, products));
    }
    return count;
}
