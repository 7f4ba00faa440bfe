/* The commands. Each takes the arguments after its name, and gives the exit status. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "support/options.h"

int cli_bench(cli_args *args);
int cli_bundle(cli_args *args);
int cli_cache(cli_args *args);
int cli_compile(cli_args *args);
int cli_devices(cli_args *args);
int cli_find(cli_args *args);
int cli_log(cli_args *args);
int cli_run(cli_args *args);
int cli_selftest(cli_args *args);
int cli_stats(cli_args *args);
int cli_svm_auto(cli_args *args);
int cli_svm_export(cli_args *args);
int cli_svm_grid(cli_args *args);
int cli_svm_predict(cli_args *args);
int cli_svm_scale(cli_args *args);
int cli_svm_train(cli_args *args);
int cli_tune(cli_args *args);

#endif
