/* Running the finder for the built-in ops. */
#include "base/number.h"
#include "ops/common/tensor.h"
#include "ops/matmul/tile_configs.h"
#include "os/os.h"

#include <kiln/ops.h>
#include <kiln/svm.h>

/* Of one square f32 NCHW image, padded to keep its size. */
typedef struct layer {
    int64_t in_channels;
    int64_t out_channels;
    int64_t extent;
    int64_t taps;
    int64_t stride;
    int64_t groups;
} layer;

/* ResNet-18's stem and its plain 3 x 3 layers, a bottleneck of ResNet-50, and a depthwise layer of MobileNet. */
static const layer layers[] = {{64, 64, 56, 3, 1, 1},    {128, 128, 28, 3, 1, 1}, {256, 256, 14, 3, 1, 1},
                               {512, 512, 7, 3, 1, 1},   {3, 64, 224, 7, 2, 1},   {256, 64, 56, 1, 1, 1},
                               {128, 128, 56, 3, 1, 128}};

/* The problems, in order. A choice for a product serves a whole class of them, and one for a layer only its shape. */
enum {
    FIRST_PRODUCT,
    SVM = KN_GEMM_CLASS_COUNT,
    FIRST_LAYER,
    PROBLEM_COUNT = FIRST_LAYER + KN_COUNT_OF(layers)
};

typedef struct tuning {
    kiln_tune_params params;
    size_t problem;
} tuning;

static kiln_status find_layer(kiln_queue *queue, kiln_findings **findings, const layer *shape,
                              const kiln_find_params *find_params)
{
    kiln_tensor in =
        kiln_tensor_dense(NULL, KILN_F32, 4, (int64_t[]){1, shape->in_channels, shape->extent, shape->extent});
    kiln_tensor filters = kiln_tensor_dense(
        NULL, KILN_F32, 4,
        (int64_t[]){shape->out_channels, shape->in_channels / shape->groups, shape->taps, shape->taps});
    kiln_conv_params params = KILN_CONV_PARAMS_INIT;
    params.stride[0] = params.stride[1] = shape->stride;
    params.pad[0] = params.pad[1] = params.pad[2] = params.pad[3] = shape->taps / 2;
    params.groups = shape->groups;
    return kiln_conv2d_find(queue, findings, &in, &filters, &params, find_params);
}

static kiln_status find_problem(kiln_queue *queue, kiln_findings **findings, size_t problem,
                                const kiln_find_params *params)
{
    if (problem >= FIRST_LAYER)
        return find_layer(queue, findings, &layers[problem - FIRST_LAYER], params);
    if (problem == SVM)
        return kiln_svm_find(queue, findings, params);
    kn_gemm_size size = kn_gemm_classes[problem - FIRST_PRODUCT].example;
    return kiln_matmul_find(queue, findings, (int64_t)size.rows, (int64_t)size.depth, (int64_t)size.columns, params);
}

static bool report_progress(void *user, double done)
{
    const tuning *work = user;
    return work->params.progress(work->params.progress_user, ((double)work->problem + done) / (PROBLEM_COUNT + 1));
}

static kiln_status tune_problem(tuning *work, kiln_queue *queue, double seconds)
{
    kiln_find_params params = KILN_FIND_PARAMS_INIT;
    params.seconds = seconds;
    params.requirements = work->params.relaxed ? KILN_FIND_ALLOW_RELAXED : 0;
    params.progress = work->params.progress ? report_progress : NULL;
    params.progress_user = work;
    kiln_findings *findings = NULL;
    KILN_TRY(find_problem(queue, &findings, work->problem, &params));
    if (work->params.report)
        work->params.report(work->params.report_user, findings);
    kiln_findings_destroy(&findings);
    return KILN_OK;
}

kiln_status kiln_tune(kiln_queue *queue, size_t *problems_left, const kiln_tune_params *params)
{
    size_t unwanted = 0;
    size_t *left = problems_left ? problems_left : &unwanted;
    *left = PROBLEM_COUNT;
    KILN_TRY(kn_check_queue("tune", queue));
    tuning work = {.params = KILN_TUNE_PARAMS_INIT};
    KILN_TRY(kn_take_params("tune", &work.params, params));
    KILN_TRY(kn_take_seconds("tune", &work.params.seconds));
    double seconds = work.params.seconds;
    for (double start = kn_now(); work.problem < PROBLEM_COUNT && seconds > 0; work.problem++) {
        KILN_TRY(tune_problem(&work, queue, seconds));
        seconds = work.params.seconds - (kn_now() - start);
        --*left;
    }
    return kn_report_progress("tune", work.params.progress, work.params.progress_user, 1);
}
