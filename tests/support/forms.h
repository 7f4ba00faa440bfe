/* For tests of the matrix product's forms, on the variant under test. */
#ifndef KILN_TEST_FORMS_H
#define KILN_TEST_FORMS_H

#include "support/variants.h"

#include "ops/matmul/tile_configs.h"

const kn_tile_config *form_at(size_t index);

/* Makes this the context's choice. It is kept from the state folder, which the tests share. */
void plant_choice(const kn_gemm_class *products, const char *name);

/* As cmocka's teardown. */
int forget_choices(void **state);

/* Params for a search that tries every candidate, and stores nothing. */
kiln_find_params patient_search(void);

/* Every form must be ok, with the very same error, and the usual one must be the default. Gives their number. */
size_t require_equal_forms(const kiln_findings *findings, const kn_gemm_class *products);

#endif
