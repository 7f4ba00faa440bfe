/* Whether labels that are numbers name classes or measure something. */
#ifndef KILN_CLI_AUTO_TASK_H
#define KILN_CLI_AUTO_TASK_H

#include "samples/samples.h"
#include "subset.h"

/* The reason completes a sentence, after "since". */
kiln_status cli_choose_task(bool *has_classes, const char **reason, const cli_samples *samples,
                            const cli_census *census);

#endif
