/* The self-test of the SVM. A solution is right if it meets the conditions of optimality, whatever path the solver
 * took. The host works those out, and the predictions, from kernel values of its own. */
#include "builtin/checks.h"

#include "svm/model/model.h"

enum {
    CLASSES = 3,
    PAIRS = 3,
    UNSEEN = 19 /* rows after those for training, which are only predicted */
};

/* Of a decision value, relative to its largest term. */
#define DECISION_TOLERANCE 1e-5
/* Or, relative to all of many terms together: kernel values are floats, and may all be 4 ulp out in one direction. */
#define KERNEL_TOLERANCE 0x1p-21
/* A coefficient that is this near to its bound is at it, and so is a sum of them. */
#define BOUND_TOLERANCE 1e-9

typedef struct data_shape {
    size_t rows;
    size_t features;
    size_t entries; /* of a row that are not zero */
} data_shape;

/* Narrow, wide, sparse, and wide and sparse, which all have kernels of their own. The last, for the RBF alone, is
 * larger than a working set. */
static const data_shape shapes[] = {{131, 5, 5}, {67, 53, 53}, {89, 600, 6}, {101, 6000, 15}, {811, 49, 49}};

typedef struct problem {
    data_shape size;
    size_t all_rows;
    kiln_svm_params params;
    kiln_svm_data data; /* of all rows */
    float *values;
    int32_t *columns;
    double *labels;
    double *kernel;       /* [all rows, rows] */
    double *coefficients; /* [pairs, rows] */
    double *decisions;    /* [all rows, pairs] */
    double *tolerances;   /* of those */
    kiln_svm_model *model;
    kiln_svm_predictor *predictor;
    size_t pairs;
} problem;

/* Each class leans to every third entry, which for sparse rows are also in columns of its own. */
static kiln_status make_samples(kn_exam *exam, problem *work)
{
    size_t entries = work->size.entries;
    size_t stripe = work->size.features / entries;
    uint64_t *starts = NULL;
    KILN_TRY(KN_EXAM_NEW(exam, work->values, work->all_rows * entries));
    KILN_TRY(KN_EXAM_NEW(exam, work->columns, work->all_rows * entries));
    KILN_TRY(KN_EXAM_NEW(exam, work->labels, work->all_rows));
    KILN_TRY(KN_EXAM_NEW(exam, starts, work->all_rows + 1));
    for (size_t row = 0; row < work->all_rows; row++) {
        size_t label = row % CLASSES;
        for (size_t i = 0; i < entries; i++) {
            bool leans = i % CLASSES == label;
            work->values[row * entries + i] = (float)(kn_exam_uniform(exam, -1, 1) + leans);
            work->columns[row * entries + i] =
                (int32_t)(i * stripe + (leans && i < CLASSES ? 0 : (size_t)kn_exam_uniform(exam, 0, (double)stripe)));
        }
        work->labels[row] =
            (double)label + (kiln_svm_is_regression(work->params.type) ? kn_exam_uniform(exam, 0, 1) : 0);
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

static kiln_status make_kernel(kn_exam *exam, problem *work)
{
    size_t rows = work->size.rows;
    KILN_TRY(KN_EXAM_NEW(exam, work->kernel, work->all_rows * rows));
    for (size_t i = 0; i < work->all_rows; i++)
        for (size_t j = 0; j < rows; j++)
            work->kernel[i * rows + j] = j < i && i < rows ? work->kernel[j * rows + i] : kernel_value(work, i, j);
    if (work->params.kernel == KILN_SVM_PRECOMPUTED)
        work->data = kiln_svm_dense(KILN_F64, work->kernel, work->all_rows, rows);
    return KILN_OK;
}

/* The row that a support vector came from; the count of rows if there is none. */
static size_t row_of_vector(const problem *work, const kiln_svm_data *vectors, size_t vector)
{
    const double *values = (const double *)vectors->values + vectors->row_starts[vector];
    size_t row = 0;
    for (; row < work->size.rows; row++)
        if (work->params.kernel == KILN_SVM_PRECOMPUTED ? values[0] == (double)row + 1
                                                        : (float)values[0] == work->values[row * work->size.entries])
            break;
    return row;
}

/* The labels first occur in their own order, so a class's number is its label. */
static kiln_status read_coefficients(kn_exam *exam, problem *work)
{
    const kn_libsvm_model *model = &work->model->contents;
    const kiln_svm_data vectors = kn_sparse_view(&model->vectors);
    size_t rows = work->size.rows;
    KILN_TRY(KN_EXAM_NEW(exam, work->coefficients, work->pairs * rows));
    for (size_t vector = 0; vector < vectors.rows; vector++) {
        size_t row = row_of_vector(work, &vectors, vector);
        kn_expect(exam, "the count of rows that equal support vector", vector, row < rows, 1, 0);
        size_t own = model->labels ? row % CLASSES : 0;
        for (size_t other = 0; other < model->classes && row < rows; other++)
            if (other != own)
                work->coefficients[kn_pair_number(model->classes, own, other) * rows + row] =
                    model->coefficients[vector * (model->classes - 1) + kn_coefficient_column(own, other)];
    }
    return KILN_OK;
}

static kiln_status decide(kn_exam *exam, problem *work)
{
    size_t rows = work->size.rows;
    KILN_TRY(KN_EXAM_NEW(exam, work->decisions, work->all_rows * work->pairs));
    KILN_TRY(KN_EXAM_NEW(exam, work->tolerances, work->all_rows * work->pairs));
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

/* Training */

/* The two classes of each pair, which is positive for the first. */
static const size_t rivals[PAIRS][2] = {{0, 1}, {0, 2}, {1, 2}};

/* `share` is a variable as a part of its bound. A row that is clear of the margin must have none, and one that is
 * within it all. */
static void expect_stationary(kn_exam *exam, size_t row, double share, double clearance, double tolerance)
{
    kn_expect(exam, "as a share of its bound, the coefficient of row", row, share, 0.5, 0.5 + BOUND_TOLERANCE);
    if (clearance > 0 ? share > 0 : share < 1 - BOUND_TOLERANCE)
        kn_expect(exam, "the distance from the margin of row", row, clearance, 0, tolerance);
}

/* A nu type is its twin at the C or the epsilon that its fit gives, with one more constraint. The solver stops when its
 * own gradients are within eps, and the rounding of kernel values may add as much. */
static void expect_optimal(kn_exam *exam, const problem *work, size_t pair)
{
    const kiln_svm_params *params = &work->params;
    double equivalent = kiln_svm_model_fit(work->model, pair)->equivalent;
    double bound = params->type == KILN_SVM_NU_SVC ? equivalent : params->type == KILN_SVM_ONE_CLASS ? 1 : params->c;
    double epsilon = params->type == KILN_SVM_NU_SVR ? equivalent : params->epsilon;
    double tolerance = 2 * params->tolerance * (params->type == KILN_SVM_NU_SVC ? bound : 1);
    double members = 0;
    double balance = 0;
    double total = 0;
    for (size_t row = 0; row < work->size.rows; row++) {
        double share = work->coefficients[pair * work->size.rows + row] / bound;
        double decision = work->decisions[row * work->pairs + pair];
        if (kiln_svm_is_regression(params->type)) {
            expect_stationary(exam, row, fmax(share, 0), epsilon + decision - work->labels[row], tolerance);
            expect_stationary(exam, row, fmax(-share, 0), epsilon - decision + work->labels[row], tolerance);
        } else if (params->type == KILN_SVM_ONE_CLASS) {
            expect_stationary(exam, row, share, decision, tolerance);
        } else {
            double side = (row % CLASSES == rivals[pair][0]) - (row % CLASSES == rivals[pair][1]);
            if (side == 0)
                continue;
            expect_stationary(exam, row, side * share, side * decision - 1, tolerance);
        }
        members++;
        balance += share;
        total += fabs(share);
    }
    if (params->type != KILN_SVM_ONE_CLASS)
        kn_expect(exam, "the mean coefficient of pair", pair, balance / members, 0, BOUND_TOLERANCE);
    /* A nu-SVR whose tube has no width need not use all of its nu. */
    bool may_fall_short = params->type == KILN_SVM_NU_SVR && fabs(epsilon) <= tolerance;
    if (params->type != KILN_SVM_C_SVC && params->type != KILN_SVM_EPSILON_SVR &&
        !(may_fall_short && total / members < params->nu))
        kn_expect(exam, "the nu of pair", pair, total / members, params->nu, BOUND_TOLERANCE);
}

/* Prediction */

static double label_for(const problem *work, const double *decisions)
{
    if (!kiln_svm_is_classifier(work->params.type))
        return work->params.type != KILN_SVM_ONE_CLASS ? decisions[0] : decisions[0] > 0 ? 1 : -1;
    int votes[CLASSES] = {0};
    for (size_t pair = 0; pair < PAIRS; pair++)
        votes[rivals[pair][!(decisions[pair] > 0)]]++;
    return votes[1] == 2 ? 1 : votes[2] == 2 ? 2 : 0; /* in a tie, the first class wins */
}

/* A label must follow from the device's own decision values, since one of those may lie at 0. */
static void expect_predictions(kn_exam *exam, const problem *work, const double *labels, const double *decisions,
                               size_t rows)
{
    for (size_t i = 0; i < rows * work->pairs; i++)
        kn_expect(exam, "decision value", i, decisions[i], work->decisions[i], work->tolerances[i]);
    for (size_t row = 0; row < rows; row++)
        kn_expect(exam, "prediction", row, labels[row], label_for(work, decisions + row * work->pairs), 0);
}

/* The coupled probabilities minimise the sum of (p[i] r[j] - p[j] r[i])^2 over the pairs, where r is a pair's own
 * estimate. As in LIBSVM, the search ends when each slope is within 0.005 / classes of their mean. */
static void expect_coupled(kn_exam *exam, const problem *work, size_t row, const double *p)
{
    const kn_libsvm_model *model = &work->model->contents;
    double slopes[CLASSES] = {0};
    double mean = 0;
    for (size_t pair = 0; pair < PAIRS; pair++) {
        double r = 1 / (1 + exp(model->sigmoid_a[pair] * work->decisions[row * PAIRS + pair] + model->sigmoid_b[pair]));
        double miss = p[rivals[pair][0]] * (1 - r) - p[rivals[pair][1]] * r;
        slopes[rivals[pair][0]] += miss * (1 - r);
        slopes[rivals[pair][1]] -= miss * r;
        mean += miss * miss;
    }
    kn_expect(exam, "the sum of the probabilities of row", row, p[0] + p[1] + p[2], 1, DECISION_TOLERANCE);
    for (size_t i = 0; i < CLASSES; i++)
        kn_expect(exam, "the slope at probability", row * CLASSES + i, slopes[i], mean,
                  0.005 / CLASSES + DECISION_TOLERANCE);
}

/* One row alone takes another path than a batch. */
static kiln_status predict_from_host(kn_exam *exam, const problem *work)
{
    double *labels = NULL;
    KILN_TRY(KN_EXAM_NEW(exam, labels, work->all_rows * (1 + PAIRS)));
    double *outputs = labels + work->all_rows;
    kiln_svm_data one_row = work->data;
    one_row.rows = 1;
    KILN_TRY(kiln_svm_predict(work->predictor, labels, outputs, &one_row));
    expect_predictions(exam, work, labels, outputs, 1);
    KILN_TRY(kiln_svm_predict(work->predictor, labels, outputs, &work->data));
    expect_predictions(exam, work, labels, outputs, work->all_rows);
    if (!work->params.probability)
        return KILN_OK;
    KILN_TRY(kiln_svm_predict_probabilities(work->predictor, labels, outputs, &work->data));
    for (size_t row = 0; row < work->all_rows; row++)
        expect_coupled(exam, work, row, outputs + row * CLASSES);
    return KILN_OK;
}

static kiln_status predict_on_device(kn_exam *exam, const problem *work)
{
    int64_t rows = (int64_t)work->all_rows;
    kn_array samples;
    kn_array labels;
    kn_array decisions;
    KILN_TRY(kn_array_random(exam, &samples, KILN_F32, 2, (int64_t[]){rows, (int64_t)work->data.columns}, 0, 0));
    for (size_t i = 0; i < samples.count; i++)
        samples.numbers[i] = work->params.kernel == KILN_SVM_PRECOMPUTED ? work->kernel[i] : (double)work->values[i];
    KILN_TRY(kn_array_upload(exam, &samples));
    KILN_TRY(kn_array_output(exam, &labels, KILN_F32, 1, &rows));
    KILN_TRY(kn_array_output(exam, &decisions, KILN_F32, 2, (int64_t[]){rows, (int64_t)work->pairs}));
    KILN_TRY(kiln_svm_predict_tensor(work->predictor, &labels.tensor, &decisions.tensor, &samples.tensor));
    KILN_TRY(kn_array_download(exam, &labels));
    KILN_TRY(kn_array_download(exam, &decisions));
    expect_predictions(exam, work, labels.numbers, decisions.numbers, work->all_rows);
    return KILN_OK;
}

static kiln_status train_and_predict(kn_exam *exam, problem *work)
{
    KILN_TRY(make_samples(exam, work));
    KILN_TRY(make_kernel(exam, work));
    kiln_svm_data training = work->data;
    training.rows = work->size.rows;
    KILN_TRY(kiln_svm_train(exam->queue, &work->model, &training, work->labels, &work->params));
    KILN_TRY(read_coefficients(exam, work));
    KILN_TRY(decide(exam, work));
    for (size_t pair = 0; pair < work->pairs; pair++)
        expect_optimal(exam, work, pair);
    if (*exam->mistake)
        return KILN_OK;

    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = work->params.precision;
    KILN_TRY(kiln_svm_predictor_create(exam->queue, &work->predictor, work->model, &params));
    KILN_TRY(predict_from_host(exam, work));
    return work->data.indices ? KILN_OK : predict_on_device(exam, work);
}

static kiln_status check_svm(kn_exam *exam)
{
    problem work = {.size = shapes[exam->number], .params = KILN_SVM_PARAMS_INIT};
    kiln_svm_params *params = &work.params;
    params->type = (kiln_svm_type)(exam->op / KN_SVM_KERNEL_COUNT);
    params->kernel = (kiln_svm_kernel)(exam->op % KN_SVM_KERNEL_COUNT);
    if ((params->kernel == KILN_SVM_PRECOMPUTED && exam->number > 0) ||
        (params->kernel != KILN_SVM_RBF && exam->number + 1 == KN_COUNT_OF(shapes)))
        return KILN_OK;
    params->precision = exam->type == KILN_F64 ? KILN_SVM_PRECISION_DOUBLE : KILN_SVM_PRECISION_FLOAT_PAIRS;
    params->gamma = 1 / (double)work.size.entries;
    params->coef0 = 0.25;
    params->c = 0.5;
    params->probability = kiln_svm_is_classifier(params->type) && exam->number == 0;
    work.all_rows = work.size.rows + UNSEEN;
    work.pairs = kiln_svm_is_classifier(params->type) ? PAIRS : 1;
    kn_exam_describe(exam, "[%zu, %zu] %s", work.size.rows, work.size.features,
                     work.size.entries < work.size.features ? "sparse" : "dense");
    kiln_status status = train_and_predict(exam, &work);
    kiln_svm_predictor_destroy(&work.predictor);
    kiln_svm_model_destroy(&work.model);
    return status;
}

const kn_cases kn_svm_cases = {check_svm, KN_COUNT_OF(shapes)};
