/* The lists of host builds in the ops' meson.build files agree with the ops' descriptors. */
#include "support/check.h"
#include "support/variants.h"

#include "builtin/builtin.h"
#include "runtime/host/registry.h"

/* A build for a lower instruction set would also run, but slowly. */
static void every_program_has_a_build_for_this_instruction_set(void **state)
{
    (void)state;
    kn_bytes list = {0};
    kn_builtins_list_for(&list, context);
    assert_ok(kn_bytes_status(&list));
    kn_builtin_config *configs = (void *)list.data;
    assert_true(list.size > 0);
    for (size_t i = 0; i < list.size / sizeof *configs; i++) {
        kiln_program_spec spec = kn_builtin_config_spec(&configs[i]);
        kn_build_key key;
        const host_build *build = NULL;
        assert_ok(kn_build_key_make(&key, spec.source, spec.params));
        assert_ok(kn_host_find(&build, &key));
        assert_int_equal(build->level, kn_host_level());
        kn_build_key_release(&key);
    }
    free(list.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_program_has_a_build_for_this_instruction_set)};
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
