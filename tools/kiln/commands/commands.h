/* The commands. Each takes its own name as argv[0], and gives the exit status. */
#ifndef KILN_CLI_COMMANDS_H
#define KILN_CLI_COMMANDS_H

int cli_bench(int argc, char **argv);
int cli_bundle(int argc, char **argv);
int cli_cache(int argc, char **argv);
int cli_compile(int argc, char **argv);
int cli_devices(int argc, char **argv);
int cli_find(int argc, char **argv);
int cli_log(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_selftest(int argc, char **argv);
int cli_stats(int argc, char **argv);
int cli_svm_auto(int argc, char **argv);
int cli_svm_export(int argc, char **argv);
int cli_svm_grid(int argc, char **argv);
int cli_svm_predict(int argc, char **argv);
int cli_svm_scale(int argc, char **argv);
int cli_svm_train(int argc, char **argv);
int cli_tune(int argc, char **argv);

#endif
