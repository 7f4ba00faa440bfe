#include "svm_run.h"

#include "os/os.h"

/* Short beside the tens of milliseconds that a driver takes to start. */
#define POLL_SECONDS 0.0005

int cli_svm_run_parse(cli_svm_run *run, const cli_syntax *syntax, cli_operands *operands, int argc, char **argv)
{
    int64_t precision = KILN_SVM_PRECISION_AUTO;
    const cli_option options[] = {{"-q", .flag = &run->quiet},
                                  {"--labels", .text = &run->labels_path},
                                  {"--precision", .integer = &precision, .words = "auto|double|float-pairs"},
                                  {"--time", .flag = &run->timed},
                                  {"--device", .text = &run->device},
                                  {.more = syntax->options}};
    cli_syntax whole = *syntax;
    whole.options = options;
    int outcome = cli_sheet_parse(&run->sheet, &whole, operands, argc, argv);
    run->precision = (kiln_svm_precision)precision;
    run->progress = run->quiet ? NULL : cli_show_progress;
    return outcome;
}

kiln_status cli_svm_start_reading(cli_svm_run *run)
{
    kiln_open_params params = cli_open_params(run->device);
    KN_TRY(kiln_opening_start(&run->opening, &params));
    run->mark = kn_now();
    return KILN_OK;
}

kiln_status cli_svm_start_computing(cli_svm_run *run, kiln_queue **queue)
{
    run->read_seconds = kn_now() - run->mark;
    kiln_status status;
    while ((status = kiln_opening_poll(run->opening, &run->context)) == KILN_ERR_NOT_READY)
        kn_sleep(POLL_SECONDS);
    KN_TRY(status);
    *queue = kiln_default_queue(run->context);
    run->mark = kn_now();
    return KILN_OK;
}

void cli_svm_start_writing(cli_svm_run *run)
{
    double now = kn_now();
    run->compute_seconds = now - run->mark;
    run->mark = now;
}

int cli_svm_run_report(const cli_svm_run *run, kiln_status status)
{
    if (status == KILN_OK && run->timed) {
        fflush(stdout);
        fprintf(stderr, "time: read %.4f s, compute %.4f s, write %.4f s\n", run->read_seconds, run->compute_seconds,
                kn_now() - run->mark);
    }
    return cli_exit_status(status);
}

void cli_svm_run_release(cli_svm_run *run)
{
    kiln_opening_destroy(&run->opening);
    kiln_close(&run->context);
}
