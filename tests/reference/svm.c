#include "reference/svm.h"

feature_row row_of(const kiln_svm_data *data, size_t row)
{
    const double *values = data->values;
    assert_int_equal(data->type, KILN_F64);
    if (!data->row_starts)
        return (feature_row){values + row * data->columns, NULL, (size_t)data->columns, data->first_index};
    uint64_t start = data->row_starts[row];
    size_t count = (size_t)(data->row_starts[row + 1] - start);
    return count ? (feature_row){values + start, data->indices + start, count, data->first_index} : (feature_row){0};
}

static int64_t index_at(feature_row row, size_t place)
{
    if (place == row.count)
        return INT64_MAX;
    return (row.columns ? row.columns[place] : (int64_t)place) + row.first_index;
}

double feature_at(feature_row row, int64_t index)
{
    if (!row.columns)
        return index >= row.first_index && index - row.first_index < (int64_t)row.count
                   ? row.values[index - row.first_index]
                   : 0;
    for (size_t i = 0; i < row.count; i++)
        if (index_at(row, i) == index)
            return row.values[i];
    return 0;
}

typedef struct comparison {
    double product;
    double squared_distance;
} comparison;

static comparison compare(feature_row u, feature_row v)
{
    comparison sums = {0, 0};
    for (size_t i = 0, j = 0; i < u.count || j < v.count;) {
        int64_t in_u = index_at(u, i);
        int64_t in_v = index_at(v, j);
        double a = i < u.count && in_u <= in_v ? u.values[i++] : 0;
        double b = j < v.count && in_v <= in_u ? v.values[j++] : 0;
        sums.product += a * b;
        sums.squared_distance += (a - b) * (a - b);
    }
    return sums;
}

double squared_distance(feature_row u, feature_row v)
{
    return compare(u, v).squared_distance;
}

double reference_kernel(const kn_libsvm_model *model, feature_row row, feature_row vector)
{
    switch (model->kernel) {
    case KILN_SVM_LINEAR:
        return compare(row, vector).product;
    case KILN_SVM_POLYNOMIAL:
        return pow(model->gamma * compare(row, vector).product + model->coef0, model->degree);
    case KILN_SVM_RBF:
        return exp(-model->gamma * squared_distance(row, vector));
    case KILN_SVM_SIGMOID:
        return tanh(model->gamma * compare(row, vector).product + model->coef0);
    default:
        return feature_at(row, (int64_t)feature_at(vector, 0));
    }
}

size_t pair_of(size_t classes, size_t one, size_t other)
{
    size_t earlier = KN_MIN(one, other);
    return kn_pair_count(classes) - kn_pair_count(classes - earlier) + (KN_MAX(one, other) - earlier - 1);
}

double reference_decisions(double *decisions, const kn_libsvm_model *model, feature_row row)
{
    const kiln_svm_data vectors = kn_sparse_view(&model->vectors);
    const double *coefficient = model->coefficients;
    double largest = 0;
    for (size_t pair = 0; pair < kn_pair_count(model->classes); pair++)
        decisions[pair] = -model->rho[pair];
    for (size_t own = 0, vector = 0; vector < vectors.rows; own++) {
        for (size_t end = vector + (model->class_sizes ? model->class_sizes[own] : vectors.rows); vector < end;
             vector++) {
            double value = reference_kernel(model, row, row_of(&vectors, vector));
            for (size_t other = 0; other < model->classes; other++) {
                if (other != own) {
                    largest = fmax(largest, fabs(*coefficient * value));
                    decisions[pair_of(model->classes, own, other)] += *coefficient++ * value;
                }
            }
        }
    }
    return largest;
}

double reference_label(const kn_libsvm_model *model, const double *decisions)
{
    if (kiln_svm_is_regression(model->type))
        return decisions[0];
    if (model->type == KILN_SVM_ONE_CLASS)
        return decisions[0] > 0 ? 1 : -1;
    int votes[REFERENCE_CLASSES] = {0};
    for (size_t i = 0; i < model->classes; i++)
        for (size_t j = i + 1; j < model->classes; j++)
            votes[*decisions++ > 0 ? i : j]++;
    size_t winner = 0;
    for (size_t i = 1; i < model->classes; i++)
        winner = votes[i] > votes[winner] ? i : winner;
    return model->labels[winner];
}

static double inlier_probability(const double *marks, double decision)
{
    int passed = 0;
    while (passed < KILN_SVM_DENSITY_MARKS && decision >= marks[passed])
        passed++;
    return fmin(fmax((double)passed / KILN_SVM_DENSITY_MARKS, 0.001), 0.999);
}

/* Gives the probability of `one`, given that the class is that or `other`. */
static double pairwise_probability(const kn_libsvm_model *model, const double *decisions, size_t one, size_t other)
{
    size_t pair = pair_of(model->classes, one, other);
    double earlier = 1 / (1 + exp(model->sigmoid_a[pair] * decisions[pair] + model->sigmoid_b[pair]));
    earlier = fmin(fmax(earlier, 1e-7), 1 - 1e-7);
    return one < other ? earlier : 1 - earlier;
}

typedef double square[REFERENCE_CLASSES][REFERENCE_CLASSES];

/* Gives row t of Qp, less p'Qp. At the optimum it is zero for every t. */
static double residual(square q, const double *p, size_t classes, size_t t)
{
    double sum = 0;
    for (size_t i = 0; i < classes; i++)
        for (size_t j = 0; j < classes; j++)
            sum += ((i == t) - p[i]) * q[i][j] * p[j];
    return sum;
}

/* Wu, Lin and Weng's second method. It stops where LIBSVM does, which is short of the optimum. */
static void couple(double *p, square q, size_t classes)
{
    for (size_t i = 0; i < classes; i++)
        p[i] = 1 / (double)classes;
    for (int sweep = 0; sweep < 100; sweep++) {
        double worst = 0;
        for (size_t t = 0; t < classes; t++)
            worst = fmax(worst, fabs(residual(q, p, classes, t)));
        if (worst < 0.005 / (double)classes)
            return;
        for (size_t t = 0; t < classes; t++) {
            double step = -residual(q, p, classes, t) / q[t][t];
            p[t] += step;
            for (size_t i = 0; i < classes; i++)
                p[i] /= 1 + step;
        }
    }
}

void reference_probabilities(double *probabilities, const kn_libsvm_model *model, const double *decisions)
{
    if (model->classes == 2) {
        probabilities[0] = model->type == KILN_SVM_ONE_CLASS ? inlier_probability(model->density_marks, decisions[0])
                                                             : pairwise_probability(model, decisions, 0, 1);
        probabilities[1] = 1 - probabilities[0];
        return;
    }
    square q = {{0}};
    for (size_t i = 0; i < model->classes; i++) {
        for (size_t j = 0; j < model->classes; j++) {
            if (i != j) {
                double loses = pairwise_probability(model, decisions, j, i);
                q[i][i] += loses * loses;
                q[i][j] = -loses * (1 - loses);
            }
        }
    }
    couple(probabilities, q, model->classes);
}
