/* The search of kiln svm auto, on a grid that goes by the data. */
#ifndef KILN_CLI_AUTO_SEARCH_H
#define KILN_CLI_AUTO_SEARCH_H

#include "subset.h"

enum {
    CLI_AUTO_FOLDS = 5
};

/* Sets the best C and gamma in the params, and for a regression epsilon and the tolerance; and gives that point's
 * score. */
kiln_status cli_auto_search(kiln_queue *queue, kiln_svm_params *params, kiln_svm_score *best, const cli_subset *rows);

#endif
