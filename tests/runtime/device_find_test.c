/* Finding devices in a list. cli/test_cards.py covers cards that several drivers offer. */
#include "support/check.h"

static void a_selector_gives_its_matches_in_order_and_then_null(void **state)
{
    (void)state;
    kiln_device_list *list = NULL;
    assert_ok(kiln_device_list_create(&list, NULL));
    const kiln_device_info *first = kiln_device_list_at(list, 0);
    require(first, "%s", kiln_device_list_advice(list));
    const char *selectors[] = {"0", first->id, first->name};
    const kiln_device_info *found = NULL;
    for (size_t i = 0; i < KN_COUNT_OF(selectors); i++) {
        assert_ok(kiln_device_list_find(list, &found, selectors[i], 0));
        assert_ptr_equal(found, first);
        assert_ok(kiln_device_list_find(list, &found, selectors[i], kiln_device_list_count(list)));
        assert_null(found);
    }
    assert_fails(kiln_device_list_find(list, &found, "abacus", 0), KILN_ERR_NO_DEVICE, "no device matches \"abacus\"");
    assert_fails(kiln_device_list_find(list, &found, NULL, 0), KILN_ERR_INVALID_ARGUMENT, "selector is NULL");
    kiln_device_list_destroy(&list);
}

static void an_empty_list_gives_its_advice(void **state)
{
    (void)state;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = "none";
    kiln_device_list *list = NULL;
    assert_ok(kiln_device_list_create(&list, &params));
    const kiln_device_info *found = NULL;
    assert_fails(kiln_device_list_find(list, &found, "", 0), KILN_ERR_NO_DEVICE, kiln_device_list_advice(list));
    kiln_device_list_destroy(&list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_selector_gives_its_matches_in_order_and_then_null),
        cmocka_unit_test(an_empty_list_gives_its_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
