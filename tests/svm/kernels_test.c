/* The SVM on each variant of the kernels. An argument picks tests by a pattern, such as '*weight*'. */
#include "svm/lists.h"

int main(int argc, char **argv)
{
    const test_list lists[] = {training_tests(),   weight_tests(),      layout_tests(),      memory_tests(),
                               prediction_tests(), probability_tests(), tensor_tests(),      validation_tests(),
                               extreme_tests(),    finding_tests(),     large_model_tests(), round_tests()};
    struct CMUnitTest tests[100];
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    make_variants_frugal();
    return run_for_each_variant(tests, join_tests(tests, KN_COUNT_OF(tests), lists, KN_COUNT_OF(lists)), true);
}
