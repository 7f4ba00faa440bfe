#include "svm_run.h"

#include "base/arith.h"
#include "os/os.h"

/* The first is short beside the opening of the host device, and the last beside a driver's tens of milliseconds. */
#define FIRST_POLL_SECONDS 0.00001
#define LAST_POLL_SECONDS 0.0005

int cli_svm_run_parse(cli_svm_run *run, cli_syntax syntax, cli_args *args)
{
    int64_t precision = KILN_SVM_PRECISION_AUTO;
    const cli_option options[] = {{"-q", .flag = &run->quiet},
                                  {"--labels", .text = &run->labels_path},
                                  {"--precision", .integer = &precision, .words = "auto|double|float-pairs"},
                                  {"--time", .flag = &run->timed},
                                  {"--device", .text = &run->device},
                                  {.more = syntax.options}};
    syntax.options = options;
    int outcome = cli_sheet_options_parse(&run->sheet, syntax, args);
    run->precision = (kiln_svm_precision)precision;
    run->progress = run->quiet ? NULL : cli_show_progress;
    return outcome;
}

kiln_status cli_svm_start_reading(cli_svm_run *run)
{
    kiln_open_params params = cli_open_params(run->device);
    if (!cli_may_name_several(run->device))
        KILN_TRY(kiln_opening_start(&run->opening, &params));
    run->phase_start = kn_now();
    return KILN_OK;
}

static kiln_status await_opening(cli_svm_run *run)
{
    kiln_status status;
    double pause = FIRST_POLL_SECONDS;
    while ((status = kiln_opening_poll(run->opening, run->contexts)) == KILN_ERR_NOT_READY) {
        kn_sleep(pause);
        pause = KN_MIN(1.5 * pause, LAST_POLL_SECONDS);
    }
    run->device_count = status == KILN_OK;
    return status;
}

/* A device that was not asked for by name may fail to open, so long as another one opens. */
static kiln_status open_each(cli_svm_run *run, const cli_device_set *set, size_t most)
{
    for (size_t i = 0; i < set->count && run->device_count < most; i++) {
        kiln_status status = cli_open(&run->contexts[run->device_count], set->chosen[i]->id, false);
        if (status == KILN_OK)
            run->device_count++;
        else if (set->is_all && (run->device_count > 0 || i + 1 < set->count))
            cli_warn("going on without %s: %s", set->chosen[i]->name, kiln_last_error());
        else
            return status;
    }
    return KILN_OK;
}

static kiln_status open_set(cli_svm_run *run, size_t most)
{
    cli_device_set set;
    kiln_status status = cli_device_set_choose(&set, run->device);
    if (status == KILN_OK)
        status = open_each(run, &set, most);
    kiln_device_list_destroy(&set.list);
    return status;
}

kiln_status cli_svm_start_computing(cli_svm_run *run, kiln_queue **queue, kiln_svm_params *params)
{
    run->read_seconds = kn_now() - run->phase_start;
    KILN_TRY(run->opening ? await_opening(run) : open_set(run, params ? CLI_MAX_DEVICES : 1));
    for (size_t i = 0; i < run->device_count; i++)
        run->queues[i] = kiln_default_queue(run->contexts[i]);
    *queue = run->queues[0];
    if (params) {
        params->precision = run->precision;
        params->progress = run->progress;
        params->keep_unconverged = true;
        params->other_queues = run->queues + 1;
        params->other_queue_count = run->device_count - 1;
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
    kiln_opening_destroy(&run->opening);
    while (run->device_count > 0)
        kiln_close(&run->contexts[--run->device_count]);
}
