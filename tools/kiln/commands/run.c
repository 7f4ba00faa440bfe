/* kiln run runs one op on .npy files. */
#include "arrays/run.h"
#include "commands.h"

#include "base/arith.h"

#include <inttypes.h>

static const char help[] =
    "usage: kiln run OP INPUT.npy... -o OUT.npy [OPTIONS]\n\n"
    "  max|min|fmax|fmin|add|sub|mul|div A.npy B.npy\n"
    "                                of two arrays of one type, with broadcasting; fmax and fmin ignore NaN\n"
    "  matmul A.npy B.npy [--clblast]\n"
    "                                the product of two float32 matrices; by CLBlast if 'kiln tune' chose that\n"
    "  softmax|log-softmax X.npy [--axis N]\n"
    "                                along an axis (default: the last)\n"
    "  reduce-max|reduce-min|reduce-sum X.npy [--axis N[,N...]] [--keep-axes]\n"
    "  argmax|argmin X.npy [--axis N] [--keep-axes] [--last-tie]\n"
    "                                over those axes (default: all)\n"
    "  histogram X.npy --bins N [--range LO,HI] [--edges EDGES.npy] [--clamp] [--channels]\n"
    "  histogram X.npy --given-edges EDGES.npy [--clamp] [--channels]\n"
    "                                int64 counts (default range: that of the finite data); --edges writes the\n"
    "                                edges, and --given-edges reads them; --clamp counts what is outside in the\n"
    "                                end bins; --channels gives a histogram for each index of the last axis\n"
    "  conv2d X.npy W.npy            2-D convolution of float32 or float16, with the options below\n\n" CLI_CONV_HELP
    "  --algo NAME               direct, implicit-gemm, im2col, winograd or clblast (default: auto, which is\n"
    "                            the choice that 'kiln find' stored, or else a heuristic's)\n\n"
    "  --repeat N    run N times on data already on the device, and report the fastest\n" CLI_DEVICE_HELP
        CLI_FAILOVER_HELP "\nexample: kiln run softmax logits.npy --axis 1 -o probabilities.npy\n";

static kiln_status describe_elementwise(cli_run_job *job, const kiln_device_info *device)
{
    return kiln_elementwise_check(device, &job->out, &job->in[0], &job->in[1], (kiln_elementwise_op)job->op_code);
}

static kiln_status run_elementwise(cli_run_job *job)
{
    return kiln_elementwise(job->queue, &job->out, &job->in[0], &job->in[1], (kiln_elementwise_op)job->op_code);
}

static kiln_status describe_matmul(cli_run_job *job, const kiln_device_info *device)
{
    return kiln_matmul_check(device, &job->out, &job->in[0], &job->in[1], NULL);
}

static kiln_status run_matmul(cli_run_job *job)
{
    return kiln_matmul(job->queue, &job->out, &job->in[0], &job->in[1], NULL);
}

static int softmax_axis(const cli_run_job *job)
{
    return job->axis_count ? job->axes[0] : -1;
}

static kiln_status describe_softmax(cli_run_job *job, const kiln_device_info *device)
{
    return kiln_softmax_check(device, &job->out, &job->in[0], softmax_axis(job), (unsigned)job->op_code);
}

static kiln_status run_softmax(cli_run_job *job)
{
    return kiln_softmax(job->queue, &job->out, &job->in[0], softmax_axis(job), (unsigned)job->op_code);
}

static kiln_reduce_params reduce_params(const cli_run_job *job)
{
    kiln_reduce_params params = KILN_REDUCE_PARAMS_INIT;
    params.axes = job->axis_count ? job->axes : NULL;
    params.axis_count = job->axis_count;
    params.keep_axes = job->keep_axes;
    params.last_tie = job->last_tie;
    return params;
}

static kiln_status describe_reduce(cli_run_job *job, const kiln_device_info *device)
{
    kiln_reduce_params params = reduce_params(job);
    return kiln_reduce_check(device, &job->out, &job->in[0], (kiln_reduction)job->op_code, &params);
}

static kiln_status run_reduce(cli_run_job *job)
{
    kiln_reduce_params params = reduce_params(job);
    return kiln_reduce(job->queue, &job->out, &job->in[0], (kiln_reduction)job->op_code, &params);
}

static kiln_status describe_conv(cli_run_job *job, const kiln_device_info *device)
{
    KILN_TRY(cli_check_output(job->output, &job->conv.bias_path, 1));
    return cli_conv_check(&job->conv, device, &job->out, &job->in[0], &job->in[1]);
}

/* A device that has taken over may lack the algorithm of --algo, or the memory for it, and then chooses its own. */
static kiln_status plan_conv(cli_run_job *job, const kiln_tensor *bias)
{
    kiln_conv_params params = job->conv.params;
    kiln_conv_plan_destroy(&job->conv_plan);
    kiln_status status = kiln_conv_plan_create(job->queue, &job->conv_plan, &job->in[0], &job->in[1], bias, &params);
    bool is_refused = status == KILN_ERR_UNSUPPORTED || status == KILN_ERR_OUT_OF_MEMORY;
    if (!is_refused || !job->devices.has_failed_over || params.algo == KILN_CONV_AUTO)
        return status;
    cli_warn("going on without --algo: %s", kiln_last_error());
    params.algo = KILN_CONV_AUTO;
    return kiln_conv_plan_create(job->queue, &job->conv_plan, &job->in[0], &job->in[1], bias, &params);
}

static kiln_status prepare_conv(cli_run_job *job)
{
    const cli_conv *conv = &job->conv;
    kiln_tensor bias;
    if (conv->bias_path)
        KILN_TRY(cli_array_upload(job->context, &bias, &conv->bias));
    KILN_TRY(plan_conv(job, conv->bias_path ? &bias : NULL));
    const kiln_conv_plan_info *info = kiln_conv_plan_describe(job->conv_plan);
    KILN_TRY(kiln_buffer_create(job->context, &job->workspace, info->workspace_bytes, NULL));
    return kiln_finish(job->queue);
}

static kiln_status run_conv(cli_run_job *job)
{
    return kiln_conv_plan_run(job->queue, job->conv_plan, &job->out, &job->in[0], job->workspace);
}

static kiln_status finish_conv(cli_run_job *job)
{
    const kiln_conv_plan_info *info = kiln_conv_plan_describe(job->conv_plan);
    if (job->repeats.times > 1)
        fprintf(stderr, "kiln: %s, with %" PRIu64 " bytes of workspace\n", kiln_conv_algo_name(info->algo),
                info->workspace_bytes);
    return KILN_OK;
}

static const cli_run_steps elementwise = {.describe = describe_elementwise, .run = run_elementwise};
static const cli_run_steps matmul = {.describe = describe_matmul, .run = run_matmul};
static const cli_run_steps softmax = {.describe = describe_softmax, .run = run_softmax};
static const cli_run_steps reduce = {.describe = describe_reduce, .run = run_reduce};
static const cli_run_steps conv2d = {describe_conv, run_conv, prepare_conv, NULL, finish_conv};

typedef struct op {
    const char *name;
    const cli_run_steps *steps;
    int op_code;
    unsigned inputs;
    size_t most_axes;
} op;

static const op ops[] = {
    {"max", &elementwise, KILN_OP_MAX, 2, 0},
    {"min", &elementwise, KILN_OP_MIN, 2, 0},
    {"fmax", &elementwise, KILN_OP_FMAX, 2, 0},
    {"fmin", &elementwise, KILN_OP_FMIN, 2, 0},
    {"add", &elementwise, KILN_OP_ADD, 2, 0},
    {"sub", &elementwise, KILN_OP_SUB, 2, 0},
    {"mul", &elementwise, KILN_OP_MUL, 2, 0},
    {"div", &elementwise, KILN_OP_DIV, 2, 0},
    {"matmul", &matmul, 0, 2, 0},
    {"softmax", &softmax, 0, 1, 1},
    {"log-softmax", &softmax, KILN_SOFTMAX_LOG, 1, 1},
    {"reduce-max", &reduce, KILN_REDUCE_MAX, 1, KILN_MAX_RANK},
    {"reduce-min", &reduce, KILN_REDUCE_MIN, 1, KILN_MAX_RANK},
    {"reduce-sum", &reduce, KILN_REDUCE_SUM, 1, KILN_MAX_RANK},
    {"argmax", &reduce, KILN_REDUCE_ARGMAX, 1, 1},
    {"argmin", &reduce, KILN_REDUCE_ARGMIN, 1, 1},
    {"histogram", &cli_histogram_steps, 0, 1, 0},
    {"conv2d", &conv2d, 0, 2, 0},
};

typedef struct request {
    const op *op;
    const char *axes;
    const char *algo;
    cli_array arrays[CLI_MAX_INPUTS];
    cli_run_job job;
    cli_npy result;
} request;

static kiln_status describe(request *asked, const kiln_device_info *device)
{
    for (size_t i = 0; i < asked->op->inputs; i++)
        asked->job.in[i] = asked->arrays[i].npy.layout;
    return asked->op->steps->describe(&asked->job, device);
}

static kiln_status run_once(void *user)
{
    request *asked = user;
    return asked->op->steps->run(&asked->job);
}

/* Checks the device's limits before anything is allocated there, and leaves every result on the host. */
static kiln_status compute(request *asked)
{
    cli_run_job *job = &asked->job;
    const cli_run_steps *steps = asked->op->steps;
    job->queue = job->devices.queues[0];
    job->context = kiln_queue_context(job->queue);
    KILN_TRY(describe(asked, kiln_context_device(job->context)));
    for (size_t i = 0; i < asked->op->inputs; i++)
        KILN_TRY(cli_array_upload(job->context, &job->in[i], &asked->arrays[i]));
    KILN_TRY(cli_tensor_allocate(job->context, &job->out));
    if (steps->prepare)
        KILN_TRY(steps->prepare(job));
    KILN_TRY(cli_repeat(job->queue, &job->repeats, run_once, asked));
    for (size_t i = 0; i < asked->op->inputs; i++)
        kiln_tensor_destroy(&job->in[i]); /* On a CPU, this makes room for the result's copy. */
    KILN_TRY(cli_tensor_download(job->queue, &asked->result, &job->out));
    return steps->read ? steps->read(job) : KILN_OK;
}

/* Checks the inputs before a device is opened. */
static kiln_status execute(request *asked)
{
    cli_run_job *job = &asked->job;
    const cli_run_steps *steps = asked->op->steps;
    for (size_t i = 0; i < asked->op->inputs; i++)
        KILN_TRY(cli_array_load(&asked->arrays[i], job->inputs[i]));
    KILN_TRY(cli_check_output(job->output, job->inputs, asked->op->inputs));
    KILN_TRY(describe(asked, NULL));
    job->devices.use_clblast = job->conv.use_clblast;
    KILN_TRY(cli_failover_open(&job->devices, 1));
    CLI_TRY_ON(&job->devices, compute(asked));
    KILN_TRY(cli_array_save(&asked->result, job->output));
    if (steps->finish)
        KILN_TRY(steps->finish(job));
    cli_print_fastest(&job->repeats);
    return KILN_OK;
}

static int take_axes(request *asked)
{
    const op *chosen = asked->op;
    int64_t axes[KILN_MAX_RANK];
    cli_run_job *job = &asked->job;
    job->axis_count = cli_parse_integers(axes, chosen->most_axes, asked->axes, -INT32_MAX, INT32_MAX);
    if (job->axis_count == 0 && chosen->most_axes == 0)
        return cli_usage_error("run", "%s takes no --axis", chosen->name);
    if (job->axis_count == 0)
        return cli_usage_error("run", "--axis for %s takes %s, not \"%s\"", chosen->name,
                               chosen->most_axes == 1 ? "one whole number" : "whole numbers with commas between them",
                               asked->axes);
    for (size_t i = 0; i < job->axis_count; i++)
        job->axes[i] = (int)axes[i];
    return CLI_PROCEED;
}

static int take_conv_options(request *asked)
{
    cli_conv *conv = &asked->job.conv;
    if (asked->op->steps != &conv2d && (asked->algo || cli_conv_has_options(conv)))
        return cli_usage_error("run", "--bias, --stride, --dilation, --pad, --groups, --layout, --relu, --relaxed, "
                                      "--workspace and --algo are for conv2d");
    if (conv->use_clblast && asked->op->steps != &conv2d && asked->op->steps != &matmul)
        return cli_usage_error("run", "--clblast is for conv2d and matmul");
    kiln_conv_algo *algo = &conv->params.algo;
    for (; asked->algo && strcmp(kiln_conv_algo_name(*algo), asked->algo) != 0; *algo = (kiln_conv_algo)(*algo + 1))
        if (*algo == KILN_CONV_CLBLAST)
            return cli_usage_error("run", "there is no algorithm \"%s\"", asked->algo);
    conv->use_clblast = conv->use_clblast || *algo == KILN_CONV_CLBLAST;
    return cli_conv_take_options(conv, "run");
}

static int check_usage(request *asked, const cli_args *args)
{
    const op *chosen = ops;
    while (strcmp(chosen->name, args->words[0]) != 0)
        if (++chosen == ops + KN_COUNT_OF(ops))
            return cli_usage_error("run", "there is no op \"%s\"", args->words[0]);
    cli_run_job *job = &asked->job;
    asked->op = chosen;
    job->op_code = chosen->op_code;
    job->inputs = args->words + 1;
    if (args->count - 1 != chosen->inputs)
        return cli_usage_error("run", "%s takes %s", chosen->name, chosen->inputs == 1 ? "one input" : "two inputs");
    if (!job->output)
        return cli_usage_error("run", "name the output with -o");
    if ((job->keep_axes || job->last_tie) && chosen->steps != &reduce)
        return cli_usage_error("run", "--keep-axes and --last-tie are for reductions");
    if (asked->axes)
        CLI_TRY(take_axes(asked));
    CLI_TRY(take_conv_options(asked));
    return cli_histogram_take_options(&job->histogram, chosen->steps == &cli_histogram_steps);
}

int cli_run(cli_args *args)
{
    request asked = {.job.repeats.times = 1};
    cli_histogram *histogram = &asked.job.histogram;
    const cli_option options[] = {{"-o", .text = &asked.job.output},
                                  {"--device", .text = &asked.job.devices.selector},
                                  {"--axis", .text = &asked.axes},
                                  {"--keep-axes", .flag = &asked.job.keep_axes},
                                  {"--last-tie", .flag = &asked.job.last_tie},
                                  {"--repeat", .integer = &asked.job.repeats.times, .least = 1, .most = INT32_MAX},
                                  {"--bins", .integer = &histogram->bins, .least = 1, .most = KILN_HISTOGRAM_MAX_BINS},
                                  {"--range", .text = &histogram->range},
                                  {"--edges", .text = &histogram->edges_path},
                                  {"--given-edges", .text = &histogram->given_edges_path},
                                  {"--clamp", .flag = &histogram->clamp},
                                  {"--channels", .flag = &histogram->channels},
                                  {"--algo", .text = &asked.algo},
                                  {.more = cli_conv_start(&asked.job.conv)}};
    CLI_TRY(cli_parse((cli_syntax){"run", help, options, 1, 1 + CLI_MAX_INPUTS}, args));
    CLI_TRY(check_usage(&asked, args));
    int outcome = cli_exit_status(execute(&asked));
    kiln_conv_plan_destroy(&asked.job.conv_plan);
    cli_failover_release(&asked.job.devices);
    free(asked.job.conv.bias.file.data);
    free(asked.result.elements);
    cli_histogram_release(histogram);
    for (size_t i = 0; i < CLI_MAX_INPUTS; i++)
        free(asked.arrays[i].file.data);
    return outcome;
}
