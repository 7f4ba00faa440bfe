/* The descriptor of the SVM, with its self-test. A solution is right if it meets the KKT conditions, whatever path the
 * solver took. The host works those out, and the predictions, from kernel values of its own. */
#include "ops/common/op.h"
#include "svm/builtin/large_model.h"
#include "svm/kernel/device.h"
#include "svm/model/model.h"

enum {
    KERNEL_COUNT = KILN_SVM_PRECOMPUTED + 1,
    CLASSES = 3,
    PAIRS = 3,
    WIDEST_TENSOR = 1000, /* Wider samples are predicted only from host memory. */
    UNSEEN = 19           /* These rows follow those for training, and are only predicted. */
};

/* A decision value's tolerance is relative to its largest term. */
#define DECISION_TOLERANCE 1e-5
/* With many terms it is relative to their sum: kernel values are floats, and may all be 4 ulp out in one direction. */
#define KERNEL_TOLERANCE 0x1p-21
/* A coefficient that is this near to its bound is at it, and so is a sum of them. */
#define BOUND_TOLERANCE 1e-9

typedef struct data_shape {
    size_t rows;
    size_t features;
    size_t entries; /* A row has this many values that are not zero. */
    bool only_rbf;
    uint64_t cache_bytes; /* This is 0 for the default. */
} data_shape;

/* The first four are narrow, wide, sparse, and wide and sparse, which all have kernels of their own. */
static const data_shape shapes[] = {
    {131, 5, 5, false, 0},      {67, 53, 53, false, 0},
    {89, 600, 6, false, 0},     {101, 6000, 24, false, 0}, /* On a GPU, these rows take more than one panel. */
    {811, 49, 49, true, 0},                                /* This is larger than a working set. */
    {1031, 3, 3, true, 0},                                 /* As one block, this fills a GPU's largest working set. */
    {211, 35, 35, true, 28000}, /* The cache evicts, and the rows are long enough for a GPU to compute the tiles first.
                                 */
};

typedef struct problem {
    data_shape size;
    size_t all_rows;
    kiln_svm_params params;
    kiln_svm_data data; /* This has all the rows. */
    float *values;
    int32_t *columns;
    double *labels;
    double *kernel;       /* [all rows, rows] */
    double *coefficients; /* [pairs, rows] */
    double *decisions;    /* [all rows, pairs] */
    double *tolerances;   /* Each decision value has one. */
    kiln_svm_model *model;
    kiln_svm_predictor *predictor;
    size_t pairs;
} problem;

/* Each class leans to every third entry, which for sparse rows are also in columns of its own. */
static kiln_status make_samples(kn_case *test, problem *work)
{
    size_t entries = work->size.entries;
    size_t stripe = work->size.features / entries;
    uint64_t *starts = NULL;
    KILN_TRY(KN_CASE_NEW(test, work->values, work->all_rows * entries));
    KILN_TRY(KN_CASE_NEW(test, work->columns, work->all_rows * entries));
    KILN_TRY(KN_CASE_NEW(test, work->labels, work->all_rows));
    KILN_TRY(KN_CASE_NEW(test, starts, work->all_rows + 1));
    for (size_t row = 0; row < work->all_rows; row++) {
        size_t label = row % CLASSES;
        for (size_t i = 0; i < entries; i++) {
            bool leans = i % CLASSES == label;
            work->values[row * entries + i] = (float)(kn_random_uniform(&test->random, -1, 1) + leans);
            work->columns[row * entries + i] =
                (int32_t)(i * stripe +
                          (leans && i < CLASSES ? 0 : (size_t)kn_random_uniform(&test->random, 0, (double)stripe)));
        }
        work->labels[row] =
            (double)label + (kiln_svm_is_regression(work->params.type) ? kn_random_uniform(&test->random, 0, 1) : 0);
        starts[row + 1] = (row + 1) * entries;
    }
    work->data = stripe == 1 ? kiln_svm_dense(KILN_F32, work->values, work->all_rows, entries)
                             : kiln_svm_sparse(KILN_F32, work->values, work->columns, starts, work->all_rows,
                                               work->size.features);
    return KILN_OK;
}

/* Two rows can share a column only at the same entry. */
static double kernel_value(const problem *work, size_t one, size_t other)
{
    double dot = 0;
    double squares = 0;
    size_t entries = work->size.entries;
    for (size_t i = one * entries, j = other * entries; i < (one + 1) * entries; i++, j++) {
        double u = (double)work->values[i];
        double v = (double)work->values[j];
        dot += work->columns[i] == work->columns[j] ? u * v : 0;
        squares += u * u + v * v;
    }
    const kiln_svm_params *params = &work->params;
    switch (params->kernel) {
    case KILN_SVM_POLYNOMIAL:
        return pow(params->gamma * dot + params->coef0, params->degree);
    case KILN_SVM_RBF:
        return exp(-params->gamma * (squares - 2 * dot));
    case KILN_SVM_SIGMOID:
        return tanh(params->gamma * dot + params->coef0);
    case KILN_SVM_PRECOMPUTED:
        return (double)(float)(params->gamma * dot);
    default:
        return dot;
    }
}

static kiln_status make_kernel(kn_case *test, problem *work)
{
    size_t rows = work->size.rows;
    KILN_TRY(KN_CASE_NEW(test, work->kernel, work->all_rows * rows));
    for (size_t i = 0; i < work->all_rows; i++)
        for (size_t j = 0; j < rows; j++)
            work->kernel[i * rows + j] = j < i && i < rows ? work->kernel[j * rows + i] : kernel_value(work, i, j);
    if (work->params.kernel == KILN_SVM_PRECOMPUTED)
        work->data = kiln_svm_dense(KILN_F64, work->kernel, work->all_rows, rows);
    return KILN_OK;
}

/* Gives the row that a support vector came from, or the count of rows if there is none. */
static size_t row_of_vector(const problem *work, const kiln_svm_data *vectors, size_t vector)
{
    const double *values = (const double *)vectors->values + vectors->row_starts[vector];
    size_t row = 0;
    for (; row < work->size.rows; row++) {
        const float *own = work->values + row * work->size.entries;
        if (work->params.kernel == KILN_SVM_PRECOMPUTED ? values[0] == (double)row + 1
                                                        : (float)values[0] == own[0] && (float)values[1] == own[1])
            break;
    }
    return row;
}

/* The labels first occur in their own order, so a class's number is its label. */
static kiln_status read_coefficients(kn_case *test, problem *work)
{
    const kn_libsvm_model *model = &work->model->contents;
    const kiln_svm_data vectors = kn_sparse_view(&model->vectors);
    size_t rows = work->size.rows;
    KILN_TRY(KN_CASE_NEW(test, work->coefficients, work->pairs * rows));
    for (size_t vector = 0; vector < vectors.rows; vector++) {
        size_t row = row_of_vector(work, &vectors, vector);
        kn_expect(test, "the count of rows that equal support vector", vector, row < rows, 1, 0);
        size_t own = model->labels ? row % CLASSES : 0;
        for (size_t other = 0; other < model->classes && row < rows; other++)
            if (other != own)
                work->coefficients[kn_pair_number(model->classes, own, other) * rows + row] =
                    model->coefficients[vector * (model->classes - 1) + kn_coefficient_column(own, other)];
    }
    return KILN_OK;
}

static kiln_status decide(kn_case *test, problem *work)
{
    size_t rows = work->size.rows;
    KILN_TRY(KN_CASE_NEW(test, work->decisions, work->all_rows * work->pairs));
    KILN_TRY(KN_CASE_NEW(test, work->tolerances, work->all_rows * work->pairs));
    for (size_t i = 0; i < work->all_rows * work->pairs; i++) {
        size_t pair = i % work->pairs;
        double largest = 1;
        double magnitudes = 0;
        work->decisions[i] = -work->model->contents.rho[pair];
        for (size_t row = 0; row < rows; row++) {
            double term = work->coefficients[pair * rows + row] * work->kernel[i / work->pairs * rows + row];
            work->decisions[i] += term;
            largest = KN_MAX(largest, fabs(term));
            magnitudes += fabs(term);
        }
        work->tolerances[i] = fmax(DECISION_TOLERANCE * largest, KERNEL_TOLERANCE * magnitudes);
    }
    return KILN_OK;
}

/* These are the two classes of each pair. A positive decision value votes for the first. */
static const size_t pair_classes[PAIRS][2] = {{0, 1}, {0, 2}, {1, 2}};

/* `share` is a coefficient divided by its bound. It must be 0 for a row clear of the margin, and 1 for one within
 * it. */
static void expect_stationary(kn_case *test, size_t row, double share, double clearance, double tolerance)
{
    kn_expect(test, "as a share of its bound, the coefficient of row", row, share, 0.5, 0.5 + BOUND_TOLERANCE);
    if (clearance > 0 ? share > 0 : share < 1 - BOUND_TOLERANCE)
        kn_expect(test, "the distance from the margin of row", row, clearance, 0, tolerance);
}

/* A nu type is the same as its C or epsilon type at the value that its fit gives, with one more constraint. The solver
 * stops when its own gradients are within eps, and the rounding of kernel values may add as much. */
static void expect_optimal(kn_case *test, const problem *work, size_t pair)
{
    const kiln_svm_params *params = &work->params;
    double equivalent = kiln_svm_model_fit(work->model, pair)->equivalent;
    double bound = params->type == KILN_SVM_NU_SVC ? equivalent : params->type == KILN_SVM_ONE_CLASS ? 1 : params->c;
    double epsilon = params->type == KILN_SVM_NU_SVR ? equivalent : params->epsilon;
    double tolerance = 2 * params->tolerance * (params->type == KILN_SVM_NU_SVC ? bound : 1);
    double count = 0;
    double balance = 0;
    double total = 0;
    for (size_t row = 0; row < work->size.rows; row++) {
        double share = work->coefficients[pair * work->size.rows + row] / bound;
        double decision = work->decisions[row * work->pairs + pair];
        if (kiln_svm_is_regression(params->type)) {
            expect_stationary(test, row, fmax(share, 0), epsilon + decision - work->labels[row], tolerance);
            expect_stationary(test, row, fmax(-share, 0), epsilon - decision + work->labels[row], tolerance);
        } else if (params->type == KILN_SVM_ONE_CLASS) {
            expect_stationary(test, row, share, decision, tolerance);
        } else {
            double side = (row % CLASSES == pair_classes[pair][0]) - (row % CLASSES == pair_classes[pair][1]);
            if (side == 0)
                continue;
            expect_stationary(test, row, side * share, side * decision - 1, tolerance);
        }
        count++;
        balance += share;
        total += fabs(share);
    }
    if (params->type != KILN_SVM_ONE_CLASS)
        kn_expect(test, "the mean coefficient of pair", pair, balance / count, 0, BOUND_TOLERANCE);
    /* A nu-SVR whose tube has no width need not use all of its nu. */
    bool may_fall_short = params->type == KILN_SVM_NU_SVR && fabs(epsilon) <= tolerance;
    if (params->type != KILN_SVM_C_SVC && params->type != KILN_SVM_EPSILON_SVR &&
        !(may_fall_short && total / count < params->nu))
        kn_expect(test, "the nu of pair", pair, total / count, params->nu, BOUND_TOLERANCE);
}

static double label_for(const problem *work, kiln_type type, const void *decisions, size_t row)
{
    if (!kiln_svm_is_classifier(work->params.type)) {
        double decision = kn_number_at(type, decisions, row);
        return work->params.type != KILN_SVM_ONE_CLASS ? decision : decision > 0 ? 1 : -1;
    }
    int votes[CLASSES] = {0};
    for (size_t pair = 0; pair < PAIRS; pair++)
        votes[pair_classes[pair][!(kn_number_at(type, decisions, row * PAIRS + pair) > 0)]]++;
    return votes[1] == 2 ? 1 : votes[2] == 2 ? 2 : 0; /* In a tie, the first class wins. */
}

/* A label must follow from the device's own decision values, since one of those may lie at 0. */
static void expect_predictions(kn_case *test, const problem *work, kiln_type type, const void *labels,
                               const void *decisions, size_t rows)
{
    for (size_t i = 0; i < rows * work->pairs; i++)
        kn_expect(test, "decision value", i, kn_number_at(type, decisions, i), work->decisions[i], work->tolerances[i]);
    for (size_t row = 0; row < rows; row++)
        kn_expect(test, "prediction", row, kn_number_at(type, labels, row), label_for(work, type, decisions, row), 0);
}

/* The coupled probabilities minimise the sum of (p[i] r[j] - p[j] r[i])^2 over the pairs, where r is a pair's own
 * estimate. As in LIBSVM, the search ends when the gradient is within 0.005 / classes of its mean. */
static void expect_coupled(kn_case *test, const problem *work, size_t row, const double *p)
{
    const kn_libsvm_model *model = &work->model->contents;
    double gradient[CLASSES] = {0};
    double mean = 0;
    for (size_t pair = 0; pair < PAIRS; pair++) {
        double r = 1 / (1 + exp(model->sigmoid_a[pair] * work->decisions[row * PAIRS + pair] + model->sigmoid_b[pair]));
        double miss = p[pair_classes[pair][0]] * (1 - r) - p[pair_classes[pair][1]] * r;
        gradient[pair_classes[pair][0]] += miss * (1 - r);
        gradient[pair_classes[pair][1]] -= miss * r;
        mean += miss * miss;
    }
    kn_expect(test, "the sum of the probabilities of row", row, p[0] + p[1] + p[2], 1, DECISION_TOLERANCE);
    for (size_t i = 0; i < CLASSES; i++)
        kn_expect(test, "the slope at probability", row * CLASSES + i, gradient[i], mean,
                  0.005 / CLASSES + DECISION_TOLERANCE);
}

/* One row alone takes another path than a batch. */
static kiln_status predict_from_host(kn_case *test, const problem *work)
{
    double *labels = NULL;
    KILN_TRY(KN_CASE_NEW(test, labels, work->all_rows * (1 + PAIRS)));
    double *outputs = labels + work->all_rows;
    kiln_svm_data one_row = work->data;
    one_row.rows = 1;
    KILN_TRY(kiln_svm_predict(work->predictor, labels, outputs, &one_row));
    expect_predictions(test, work, KILN_F64, labels, outputs, 1);
    KILN_TRY(kiln_svm_predict(work->predictor, labels, outputs, &work->data));
    expect_predictions(test, work, KILN_F64, labels, outputs, work->all_rows);
    if (!work->params.probability)
        return KILN_OK;
    KILN_TRY(kiln_svm_predict_probabilities(work->predictor, labels, outputs, &work->data));
    for (size_t row = 0; row < work->all_rows; row++)
        expect_coupled(test, work, row, outputs + row * CLASSES);
    return KILN_OK;
}

static kiln_status predict_on_device(kn_case *test, const problem *work)
{
    int64_t rows = (int64_t)work->all_rows;
    kn_array samples;
    kn_array labels;
    kn_array decisions;
    KILN_TRY(kn_array_random(test, &samples, KILN_F32, 2, (int64_t[]){rows, (int64_t)work->data.columns}, 0, 0));
    size_t entries = work->size.entries;
    for (size_t i = 0; work->data.indices && i < work->all_rows * entries; i++)
        ((float *)samples.values)[i / entries * work->size.features + (size_t)work->columns[i]] = work->values[i];
    for (size_t i = 0; !work->data.indices && i < samples.count; i++)
        ((float *)samples.values)[i] =
            work->params.kernel == KILN_SVM_PRECOMPUTED ? (float)work->kernel[i] : work->values[i];
    KILN_TRY(kn_array_upload(test, &samples));
    KILN_TRY(kn_array_output(test, &labels, KILN_F32, 1, &rows));
    KILN_TRY(kn_array_output(test, &decisions, KILN_F32, 2, (int64_t[]){rows, (int64_t)work->pairs}));
    KILN_TRY(kiln_svm_predict_tensor(work->predictor, &labels.tensor, &decisions.tensor, &samples.tensor));
    KILN_TRY(kn_array_download(test, &labels));
    KILN_TRY(kn_array_download(test, &decisions));
    expect_predictions(test, work, KILN_F32, labels.values, decisions.values, work->all_rows);
    return KILN_OK;
}

static kiln_status train_and_predict(kn_case *test, problem *work)
{
    KILN_TRY(make_samples(test, work));
    KILN_TRY(make_kernel(test, work));
    kiln_svm_data training = work->data;
    training.rows = work->size.rows;
    KILN_TRY(kiln_svm_train(test->queue, &work->model, &training, work->labels, &work->params));
    KILN_TRY(read_coefficients(test, work));
    KILN_TRY(decide(test, work));
    for (size_t pair = 0; pair < work->pairs; pair++)
        expect_optimal(test, work, pair);
    if (*test->mismatch)
        return KILN_OK;

    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = work->params.precision;
    KILN_TRY(kiln_svm_predictor_create(test->queue, &work->predictor, work->model, &params));
    KILN_TRY(predict_from_host(test, work));
    return work->size.features > WIDEST_TENSOR ? KILN_OK : predict_on_device(test, work);
}

static kiln_status check_svm(kn_case *test)
{
    problem work = {.size = shapes[test->index], .params = KILN_SVM_PARAMS_INIT};
    kiln_svm_params *params = &work.params;
    params->type = (kiln_svm_type)(test->op / KERNEL_COUNT);
    params->kernel = (kiln_svm_kernel)(test->op % KERNEL_COUNT);
    if ((params->kernel == KILN_SVM_PRECOMPUTED && test->index > 0) ||
        (params->kernel != KILN_SVM_RBF && work.size.only_rbf))
        return KILN_OK;
    params->precision = test->type == KILN_F64 ? KILN_SVM_PRECISION_DOUBLE : KILN_SVM_PRECISION_FLOAT_PAIRS;
    params->gamma = 1 / (double)work.size.entries;
    params->coef0 = 0.25;
    params->c = 0.5;
    params->cache_bytes = work.size.cache_bytes ? work.size.cache_bytes : KILN_BYTES_AUTO;
    params->probability = kiln_svm_is_classifier(params->type) && test->index == 0;
    work.all_rows = work.size.rows + UNSEEN;
    work.pairs = kiln_svm_is_classifier(params->type) ? PAIRS : 1;
    kn_case_describe(test, "[%zu, %zu] %s", work.size.rows, work.size.features,
                     work.size.entries < work.size.features ? "sparse" : "dense");
    kiln_status status = train_and_predict(test, &work);
    kiln_svm_predictor_destroy(&work.predictor);
    kiln_svm_model_destroy(&work.model);
    return status;
}

#define TYPES (KN_TYPE_BIT(KILN_F32) | KN_TYPE_BIT(KILN_F64))
/* clang-format off */
#define CHECK(name, type, kernel) {name, check_svm, KN_COUNT_OF(shapes), (type) * KERNEL_COUNT + (kernel), TYPES}
#define CHECKS(name, type)                                       \
    CHECK("svm-" name "-linear", type, KILN_SVM_LINEAR),         \
    CHECK("svm-" name "-polynomial", type, KILN_SVM_POLYNOMIAL), \
    CHECK("svm-" name "-rbf", type, KILN_SVM_RBF),               \
    CHECK("svm-" name "-sigmoid", type, KILN_SVM_SIGMOID),       \
    CHECK("svm-" name "-precomputed", type, KILN_SVM_PRECOMPUTED)
/* clang-format on */

static const kn_selftest_check checks[] = {
    CHECKS("c-svc", KILN_SVM_C_SVC),         CHECKS("nu-svc", KILN_SVM_NU_SVC),
    CHECKS("one-class", KILN_SVM_ONE_CLASS), CHECKS("epsilon-svr", KILN_SVM_EPSILON_SVR),
    CHECKS("nu-svr", KILN_SVM_NU_SVR),       {"svm-large-model", kn_check_large_model, KN_LARGE_MODEL_CASES, 0, TYPES}};

static size_t usual_specialization(const kiln_device_info *device)
{
    return kn_svm_uses_double(device, KILN_SVM_PRECISION_AUTO);
}

static kiln_status tune(kiln_queue *queue, kiln_findings **findings, size_t index, const kiln_find_params *params)
{
    (void)index;
    return kiln_svm_find(queue, findings, params);
}

static const kn_op_program program = {.op = "svm",
                                      .builtin = &kn_svm_program,
                                      .classes = &kn_svm_products,
                                      .class_count = 1,
                                      .takes_host_data = true,
                                      .usual_specialization = usual_specialization};

const kn_op kn_svm_op = {&program, 1, checks, KN_COUNT_OF(checks), {tune, 1, false}};
