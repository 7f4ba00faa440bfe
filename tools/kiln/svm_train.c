/* kiln svm train */
#include "commands.h"
#include "console.h"
#include "options.h"
#include "samples.h"

#include "base/arith.h"
#include "os/os.h"

#include <inttypes.h>

static const char help[] =
    "usage: kiln svm train [OPTIONS] DATA [MODEL]\n\n"
    "Trains a C-SVC with the RBF kernel. DATA and MODEL are in LIBSVM's formats, and MODEL is by default\n"
    "DATA's name plus .model, in the current folder.\n\n"
    "  -c COST       of a margin error (default 1)\n"
    "  -g GAMMA      in exp(-gamma * |u - v|^2) (default: 1 / the highest feature index)\n"
    "  -e EPS        the tolerance at which to stop (default 0.001)\n"
    "  -m MB         the most for cached kernel values (default: a quarter of the device's memory)\n"
    "  -q            print nothing but warnings and errors\n"
    "  -s 0, -t 2, -b 0, -h, -d, -r, -n, -p\n"
    "                are accepted as LIBSVM has them, and do not change the model\n" CLI_SAMPLES_HELP CLI_DEVICE_HELP
    "\nexample: kiln svm train -c 10 -g 0.02 images.npy --labels labels.npy fashion.model\n";

enum {
    C_SVC = 0,
    RBF = 2
};

typedef struct job {
    kiln_svm_params params;
    const char *device;
    const char *labels_path;
    bool quiet;
    bool timed;

    char *default_model_path;
    cli_samples samples;
    kiln_context *context;
    kiln_svm_model *model;
} job;

static void report(const kiln_svm_model *model, bool quiet)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    if (info->classes == 1)
        cli_warn("the training data has only one class, so the model always predicts %" PRId32, info->labels[0]);
    for (size_t pair = 0; pair < info->pairs; pair++) {
        const kiln_svm_fit *fit = kiln_svm_model_fit(model, pair);
        if (!fit->converged)
            cli_warn("the solver stalled at a gap of %g after %" PRIu64
                     " iterations; scale the data, lower -c or raise -e",
                     fit->gap, fit->iterations);
        if (!quiet)
            printf("optimization %s, #iter = %" PRIu64 "\nobj = %f, rho = %f\nnSV = %" PRIu64 ", nBSV = %" PRIu64 "\n",
                   fit->converged ? "finished" : "stalled", fit->iterations, fit->objective, fit->rho,
                   fit->support_vectors, fit->bounded_support_vectors);
    }
    if (!quiet)
        printf("Total nSV = %" PRIu64 "\n", info->support_vectors);
}

static kiln_status train(job *work, const char *data_path, const char *model_path)
{
    if (!model_path)
        model_path = work->default_model_path = kn_format("%s.model", kn_path_name(data_path));
    if (!model_path)
        return KILN_ERR_OUT_OF_MEMORY;
    cli_times times = {0};
    double mark = kn_now();
    KN_TRY(cli_samples_load(&work->samples, data_path, work->labels_path, true));
    cli_lap(&times.read, &mark);
    KN_TRY(cli_check_output(model_path, (const char *[]){data_path, work->labels_path}, 2));
    KN_TRY(cli_open(&work->context, work->device));

    mark = kn_now();
    KN_TRY(kiln_svm_train(kiln_default_queue(work->context), &work->model, &work->samples.data, work->samples.labels,
                          &work->params));
    cli_lap(&times.compute, &mark);
    KN_TRY(kiln_svm_model_save(work->model, model_path));
    cli_lap(&times.write, &mark);
    report(work->model, work->quiet);
    if (work->timed)
        cli_print_times(&times);
    return KILN_OK;
}

int cli_svm_train(int argc, char **argv)
{
    job work = {.params = KILN_SVM_PARAMS_INIT};
    int64_t type = C_SVC;
    int64_t kernel = RBF;
    int64_t probability = 0;
    double gamma = 0;
    double megabytes = (double)KILN_SVM_CACHE_AUTO;
    double unused = 0;
    const cli_option options[] = {{"-c", .number = &work.params.c},
                                  {"-g", .number = &gamma},
                                  {"-e", .number = &work.params.eps},
                                  {"-m", .number = &megabytes},
                                  {"-q", .flag = &work.quiet},
                                  {"-s", .integer = &type, .most = 4},
                                  {"-t", .integer = &kernel, .most = 4},
                                  {"-b", .integer = &probability, .most = 1},
                                  {"-h", .number = &unused},
                                  {"-d", .number = &unused},
                                  {"-r", .number = &unused},
                                  {"-n", .number = &unused},
                                  {"-p", .number = &unused},
                                  {"--labels", .text = &work.labels_path},
                                  {"--time", .flag = &work.timed},
                                  {"--device", .text = &work.device},
                                  {0}};
    cli_operands operands;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "-v") == 0 || strncmp(argv[i], "-w", 2) == 0)
            return cli_usage_error("svm train", "Kiln has neither cross-validation (-v) nor class weights (-w)");
    int outcome = cli_parse(&(cli_syntax){"svm train", help, options, 1, 2}, &operands, argc, argv);
    if (outcome != CLI_PROCEED)
        return outcome;
    if (type != C_SVC || kernel != RBF || probability)
        return cli_usage_error("svm train", "Kiln trains only -s 0 -t 2 -b 0: a C-SVC with the RBF kernel");
    if (work.params.c <= 0 || work.params.eps <= 0 || megabytes <= 0 || gamma < 0)
        return cli_usage_error("svm train", "-c, -e and -m must be positive, and -g must not be negative");

    work.params.gamma = gamma == 0 ? KILN_SVM_GAMMA_AUTO : gamma; /* as in LIBSVM */
    if (megabytes < (double)KILN_SVM_CACHE_AUTO)
        work.params.cache_bytes = (uint64_t)KN_MIN(megabytes * (1 << 20), (double)INT64_MAX);
    work.params.keep_unconverged = true;
    work.params.progress = work.quiet ? NULL : cli_show_progress;
    outcome = cli_exit_status(train(&work, operands.words[0], operands.count > 1 ? operands.words[1] : NULL));
    kiln_svm_model_destroy(&work.model);
    kiln_close(&work.context);
    cli_samples_release(&work.samples);
    free(work.default_model_path);
    return outcome;
}
