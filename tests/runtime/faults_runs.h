/* The runs that faults_test.c makes fail. Each checks its results, returns its first failure, and ends all that it has
 * made but its programs. */
#ifndef KILN_TEST_FAULTS_RUNS_H
#define KILN_TEST_FAULTS_RUNS_H

#include "support/check.h"

/* The first leaves what it makes to the context, and the second opens one for that. */
kiln_status use_the_runtime(kiln_context *opened);
kiln_status a_whole_run(void);

/* These use the test's context. */
kiln_status a_run_of_images(void);
kiln_status a_run_of_large_transfers(void);
kiln_status a_run_of_the_ops(void);
kiln_status a_search(void);
kiln_status a_recording(void);

/* The run adopts the test's context, which must be in process, and the objects that were made in it. */
void make_objects_to_lend(void);
kiln_status a_run_of_adopted_images(void);

#endif
