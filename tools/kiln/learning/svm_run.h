/* What the svm commands that use a device share: their common options, the devices, and the clock of --time. */
#ifndef CLI_LEARNING_SVM_RUN_H
#define CLI_LEARNING_SVM_RUN_H

#include "sheets/table.h"
#include "support/console.h"
#include "support/failover.h"

#define CLI_SVM_RUN_HELP                                                                     \
    "  --labels Y    the labels, as a .npy vector or one a line, if DATA is a .npy matrix\n" \
    "  --precision P auto, double or float-pairs: the arithmetic that sums kernel values\n"  \
    "  --time        end with the seconds spent reading, computing and writing\n"

typedef struct cli_svm_run {
    cli_failover devices;
    const char *labels_path;
    cli_sheet_options sheet;
    kiln_svm_precision precision;
    bool quiet;
    bool timed;
    kiln_progress_fn progress;

    double phase_start; /* When the present phase began: reading, computing or writing. */
    double read_seconds;
    double compute_seconds;
} cli_svm_run;

/* Calls cli_parse with the common options besides those of the syntax. */
int cli_svm_run_parse(cli_svm_run *run, cli_syntax syntax, cli_args *args);

/* A command calls these three in this order. The device opens during the reading, and a failure to open shows only when
 * computing starts, so that a bad file is reported on a machine that has no device. The params get the common options.
 * Without params, only the first device is opened. */
kiln_status cli_svm_start_reading(cli_svm_run *run);
kiln_status cli_svm_start_computing(cli_svm_run *run, kiln_svm_params *params);
void cli_svm_start_writing(cli_svm_run *run);

/* Prints the failure, or the times if they are wanted, and gives the exit status. */
int cli_svm_run_report(const cli_svm_run *run, kiln_status status);

void cli_svm_run_release(cli_svm_run *run);

#endif
