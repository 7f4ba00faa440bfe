/* kiln run */
#include "arrays.h"
#include "commands.h"
#include "console.h"
#include "options.h"

#include "base/arith.h"
#include "base/number.h"
#include "os/os.h"

#include <inttypes.h>

static const char help[] =
    "usage: kiln run OP INPUT.npy... -o OUT.npy [OPTIONS]\n\n"
    "  max A.npy B.npy               the larger of each pair, with broadcasting\n"
    "  matmul A.npy B.npy            the product of two matrices\n"
    "  softmax X.npy [--axis N]      along an axis (default: the last)\n"
    "  histogram X.npy --bins N [--range LO,HI] [--edges EDGES.npy]\n"
    "                                int64 counts (default range: that of the finite data)\n\n"
    "Inputs are float32.\n\n"
    "  --repeat N    run N times on data already on the device, and report the fastest\n" CLI_DEVICE_HELP
    "\nexample: kiln run softmax logits.npy --axis 1 -o probabilities.npy\n";

enum {
    MAX_INPUTS = 2,
    NO_AXIS = INT32_MIN
};

typedef struct job {
    const char *device;
    const char *output;
    const char *edges_path;
    const char *range;
    int64_t axis;
    int64_t bins;
    int64_t repeat;
    kiln_histogram_params histogram;

    cli_array arrays[MAX_INPUTS];
    kiln_context *context;
    kiln_queue *queue;
    kiln_tensor in[MAX_INPUTS];
    kiln_tensor out;
    kiln_tensor edges;
    kiln_tensor outliers;
} job;

typedef struct op {
    const char *name;
    size_t inputs;
    kiln_status (*make_outputs)(job *work);
    kiln_status (*run)(job *work);
} op;

static kiln_status make_max_output(job *work)
{
    kiln_tensor both = {0};
    KN_TRY(kiln_elementwise_check(NULL, &both, &work->in[0], &work->in[1], KILN_OP_MAX));
    return kiln_tensor_create(work->context, &work->out, KILN_F32, both.rank, both.shape, NULL);
}

static kiln_status run_max(job *work)
{
    return kiln_elementwise(work->queue, &work->out, &work->in[0], &work->in[1], KILN_OP_MAX);
}

static kiln_status make_matmul_output(job *work)
{
    /* For shapes that do not multiply any output will do: the op says what is wrong. */
    bool fits = work->in[0].rank == 2 && work->in[1].rank == 2 && work->in[0].shape[1] == work->in[1].shape[0];
    const int64_t shape[] = {work->in[0].shape[0], work->in[1].shape[1]};
    return kiln_tensor_create(work->context, &work->out, KILN_F32, fits ? 2 : 0, shape, NULL);
}

static kiln_status run_matmul(job *work)
{
    return kiln_matmul(work->queue, &work->out, &work->in[0], &work->in[1], NULL);
}

static kiln_status make_softmax_output(job *work)
{
    return kiln_tensor_create(work->context, &work->out, KILN_F32, work->in[0].rank, work->in[0].shape, NULL);
}

static kiln_status run_softmax(job *work)
{
    return kiln_softmax(work->queue, &work->out, &work->in[0], work->axis == NO_AXIS ? -1 : (int)work->axis, 0);
}

static kiln_status make_histogram_outputs(job *work)
{
    work->histogram.edges = &work->edges;
    work->histogram.outliers = &work->outliers;
    KN_TRY(kiln_tensor_create(work->context, &work->edges, KILN_F32, 1, (int64_t[]){work->bins + 1}, NULL));
    KN_TRY(kiln_tensor_create(work->context, &work->outliers, KILN_I64, 1, (int64_t[]){3}, NULL));
    return kiln_tensor_create(work->context, &work->out, KILN_I64, 1, &work->bins, NULL);
}

static kiln_status run_histogram(job *work)
{
    return kiln_histogram(work->queue, &work->out, &work->in[0], &work->histogram);
}

static const op ops[] = {{"max", 2, make_max_output, run_max},
                         {"matmul", 2, make_matmul_output, run_matmul},
                         {"softmax", 1, make_softmax_output, run_softmax},
                         {"histogram", 1, make_histogram_outputs, run_histogram}};

static kiln_status load_inputs(job *work, const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        KN_TRY(cli_array_load(&work->arrays[i], paths[i]));
        kiln_type type = work->arrays[i].npy.layout.type;
        if (type != KILN_F32)
            return KN_FAIL(KILN_ERR_UNSUPPORTED,
                           "%s holds %s, and the ops take f32; in NumPy, save x.astype('float32')", paths[i],
                           kiln_type_name(type));
    }
    KN_TRY(cli_check_output(work->output, paths, count));
    if (work->edges_path)
        KN_TRY(cli_check_output(work->edges_path, (const char *[]){paths[0], work->output}, 2));
    KN_TRY(cli_open(&work->context, work->device));
    work->queue = kiln_default_queue(work->context);
    for (size_t i = 0; i < count; i++)
        KN_TRY(cli_array_upload(work->context, &work->in[i], &work->arrays[i]));
    return KILN_OK;
}

static kiln_status report_outliers(const job *work)
{
    int64_t totals[3];
    KN_TRY(kiln_read(work->queue, totals, work->outliers.buffer, 0, sizeof totals));
    if (totals[0] || totals[1] || totals[2])
        fprintf(stderr, "kiln: in no bin: %" PRId64 " below the range, %" PRId64 " above it, %" PRId64 " NaN\n",
                totals[0], totals[1], totals[2]);
    return KILN_OK;
}

static kiln_status execute(job *work, const op *chosen, const char *const *paths)
{
    KN_TRY(load_inputs(work, paths, chosen->inputs));
    KN_TRY(chosen->make_outputs(work));
    double fastest = 0;
    for (int64_t i = 0; i < work->repeat; i++) {
        double start = kn_now();
        KN_TRY(chosen->run(work));
        KN_TRY(kiln_finish(work->queue));
        double seconds = kn_now() - start;
        fastest = i == 0 ? seconds : KN_MIN(fastest, seconds);
    }
    if (work->repeat > 1)
        fprintf(stderr, "kiln: fastest of %" PRId64 " runs: %.3f ms\n", work->repeat, 1e3 * fastest);
    if (work->outliers.buffer)
        KN_TRY(report_outliers(work));
    KN_TRY(cli_tensor_save(work->queue, &work->out, work->output));
    return work->edges_path ? cli_tensor_save(work->queue, &work->edges, work->edges_path) : KILN_OK;
}

static bool parse_range(kiln_histogram_params *params, const char *text)
{
    const char *comma = strchr(text, ',');
    params->range = KILN_RANGE_GIVEN;
    return comma && kn_parse_double(&params->low, text, comma) &&
           kn_parse_double(&params->high, comma + 1 + strspn(comma + 1, " "), text + strlen(text));
}

static int check_usage(job *work, const op *chosen, size_t input_count)
{
    bool histogram = chosen->run == run_histogram;
    if (input_count != chosen->inputs)
        return cli_usage_error("run", "%s takes %s", chosen->name, chosen->inputs == 1 ? "one input" : "two inputs");
    if (!work->output)
        return cli_usage_error("run", "name the output with -o");
    if (work->axis != NO_AXIS && chosen->run != run_softmax)
        return cli_usage_error("run", "--axis is for softmax");
    if (!histogram && (work->bins || work->range || work->edges_path))
        return cli_usage_error("run", "--bins, --range and --edges are for histogram");
    if (histogram && !work->bins)
        return cli_usage_error("run", "histogram needs --bins");
    if (work->range && !parse_range(&work->histogram, work->range))
        return cli_usage_error("run", "--range takes two finite numbers as LO,HI, not \"%s\"", work->range);
    return CLI_PROCEED;
}

int cli_run(int argc, char **argv)
{
    job work = {.axis = NO_AXIS, .repeat = 1, .histogram = KILN_HISTOGRAM_PARAMS_INIT};
    const cli_option options[] = {{"-o", .text = &work.output},
                                  {"--device", .text = &work.device},
                                  {"--axis", .integer = &work.axis, .least = -INT32_MAX, .most = INT32_MAX},
                                  {"--bins", .integer = &work.bins, .least = 1, .most = KILN_HISTOGRAM_MAX_BINS},
                                  {"--range", .text = &work.range},
                                  {"--edges", .text = &work.edges_path},
                                  {"--repeat", .integer = &work.repeat, .least = 1, .most = INT32_MAX},
                                  {0}};
    cli_operands operands;
    int outcome = cli_parse(&(cli_syntax){"run", help, options, 1, 1 + MAX_INPUTS}, &operands, argc, argv);
    if (outcome != CLI_PROCEED)
        return outcome;
    const op *chosen = ops;
    while (strcmp(chosen->name, operands.words[0]) != 0)
        if (++chosen == ops + KN_COUNT_OF(ops))
            return cli_usage_error("run", "there is no op \"%s\"", operands.words[0]);
    outcome = check_usage(&work, chosen, operands.count - 1);
    if (outcome != CLI_PROCEED)
        return outcome;

    outcome = cli_exit_status(execute(&work, chosen, operands.words + 1));
    kiln_close(&work.context);
    for (size_t i = 0; i < MAX_INPUTS; i++)
        free(work.arrays[i].file.data);
    return outcome;
}
