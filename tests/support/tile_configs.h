/* Helps to test the matrix product's tile configurations, on the variant under test. */
#ifndef KILN_TEST_TILE_CONFIGS_H
#define KILN_TEST_TILE_CONFIGS_H

#include "support/variants.h"

#include "ops/matmul/tile_configs.h"

const kn_tile_config *tile_config_at(size_t index); /* This goes through all that kiln_matmul has. */

/* Makes this the context's choice. It is kept from the state folder, which the tests share. */
void plant_choice(const kn_gemm_class *products, const char *name);

/* This serves as cmocka's teardown. */
int forget_choices(void **state);

/* Gives params for a search that tries every candidate, and stores nothing. */
kiln_find_params patient_search(void);

/* Every configuration must be ok, with the very same error, and the heuristic's must be the default. Gives their
 * number. */
size_t require_equal_tile_configs(const kiln_findings *findings, const kn_gemm_class *products);

#endif
