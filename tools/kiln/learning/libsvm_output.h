/* LIBSVM's result lines, to the letter, since its users' scripts read them. */
#ifndef CLI_LEARNING_LIBSVM_OUTPUT_H
#define CLI_LEARNING_LIBSVM_OUTPUT_H

#include <kiln/svm.h>

/* The digits of "%g" and "%.17g". LIBSVM writes labels and predictions exactly, and rounds the rest. */
enum {
    CLI_ROUNDED_DIGITS = 6,
    CLI_EXACT_DIGITS = 17
};

void cli_print_training(const kiln_svm_model *model);
void cli_print_validation(kiln_svm_type type, const kiln_svm_score *score);

/* Prints what svm-predict says about -b 1, or about its absence, before it predicts. */
void cli_print_probability_note(const kiln_svm_model_info *info, bool wanted);
void cli_print_test(kiln_svm_type type, const kiln_svm_score *score, uint64_t rows);

#endif
