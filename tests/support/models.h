/* Making SVM models on the variant under test, and checking them against the references. */
#ifndef KILN_TEST_MODELS_H
#define KILN_TEST_MODELS_H

#include "reference/svm.h"
#include "support/samples.h"

/* The precisions that this device has, ending with KILN_SVM_PRECISION_AUTO. Each is a program that is slow to compile,
 * so a variant that is not the device's own gets just one. */
const kiln_svm_precision *precisions(void);

/* Each precision of the device in turn. */
kiln_svm_precision precision_number(size_t turn);

/* `full`, or with KILN_TEST_SMALL `small`. */
size_t sized(size_t full, size_t small);

/* Settings that suit samples_for with this many features. */
kiln_svm_params params_for(kiln_svm_type type, kiln_svm_kernel kernel, size_t features);

/* Of a C-SVC with the RBF kernel. */
kiln_svm_params params_with(double c, double gamma, kiln_svm_precision precision);

/* The caller destroys these. */
kiln_svm_model *trained(const samples *set, const kiln_svm_params *params);
kiln_svm_model *trained_optimally(const samples *set, const kiln_svm_params *params);
kiln_svm_model *parsed_model(const char *text);
kiln_svm_predictor *predictor_for(const kiln_svm_model *model, kiln_svm_precision precision);

/* These four destroy the models. The caller frees the text. */
void discard(kiln_svm_model *model);
char *text_of(kiln_svm_model *model);
void require_same_bytes(kiln_svm_model *model, kiln_svm_model *other);

/* For two solutions of one problem, trained to an eps of FINE_EPS: equal objectives, and equal decisions on the set. */
#define FINE_EPS 1e-5
void require_same_solution(kiln_svm_model *model, kiln_svm_model *other, const samples *set);

/* Predicts the set, and compares the decisions and the labels with the reference. */
void require_predictions(const kiln_svm_model *model, const samples *set, kiln_svm_precision precision);

#endif
