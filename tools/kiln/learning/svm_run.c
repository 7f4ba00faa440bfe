#include "svm_run.h"

#include "os/os.h"

int cli_svm_run_parse(cli_svm_run *run, cli_syntax syntax, cli_args *args)
{
    int64_t precision = KILN_SVM_PRECISION_AUTO;
    const cli_option options[] = {{"-q", .flag = &run->quiet},
                                  {"--labels", .text = &run->labels_path},
                                  {"--precision", .integer = &precision, .words = "auto|double|float-pairs"},
                                  {"--time", .flag = &run->timed},
                                  {"--device", .text = &run->devices.selector},
                                  {.more = syntax.options}};
    syntax.options = options;
    int outcome = cli_sheet_options_parse(&run->sheet, syntax, args);
    run->precision = (kiln_svm_precision)precision;
    run->progress = run->quiet ? NULL : cli_show_progress;
    return outcome;
}

kiln_status cli_svm_start_reading(cli_svm_run *run)
{
    KILN_TRY(cli_failover_start(&run->devices));
    run->phase_start = kn_now();
    return KILN_OK;
}

kiln_status cli_svm_start_computing(cli_svm_run *run, kiln_svm_params *params)
{
    run->read_seconds = kn_now() - run->phase_start;
    KILN_TRY(cli_failover_open(&run->devices, params ? CLI_MAX_DEVICES : 1));
    if (params) {
        params->precision = run->precision;
        params->progress = run->progress;
        params->keep_unconverged = true;
    }
    run->phase_start = kn_now();
    return KILN_OK;
}

void cli_svm_start_writing(cli_svm_run *run)
{
    double now = kn_now();
    run->compute_seconds = now - run->phase_start;
    run->phase_start = now;
}

int cli_svm_run_report(const cli_svm_run *run, kiln_status status)
{
    if (status == KILN_OK && run->timed) {
        fflush(stdout);
        fprintf(stderr, "time: read %.4f s, compute %.4f s, write %.4f s\n", run->read_seconds, run->compute_seconds,
                kn_now() - run->phase_start);
    }
    return cli_exit_status(status);
}

void cli_svm_run_release(cli_svm_run *run)
{
    cli_failover_release(&run->devices);
}
