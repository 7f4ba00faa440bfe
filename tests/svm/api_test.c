/* What the SVM does on the host. */
#include "svm/lists.h"

int main(void)
{
    const test_list lists[] = {refusal_tests(), progress_tests(), scheduling_tests(),
                               queue_tests(),   scaling_tests(),  pass_tests()};
    struct CMUnitTest tests[48];
    size_t count = join_tests(tests, KN_COUNT_OF(tests), lists, KN_COUNT_OF(lists));
    return _cmocka_run_group_tests("svm", tests, count, open_test_context, close_test_context);
}
