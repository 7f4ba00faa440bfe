#include "svm/train/calibration.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_NEWTON_STEPS = 100,
    MOST_HALVINGS = 33, /* A step of 2^-33 is the last above 1e-10. */
    ROUGH_COUNT = 64,   /* A first fit to this many decisions of each class leaves the full fit few steps. */
    MARKS_A_SIDE = KILN_SVM_DENSITY_MARKS / 2
};

#define FLAT_GRADIENT 1e-5       /* The fit ends when both derivatives are below this. */
#define RIDGE 1e-12              /* This keeps the Hessian invertible when all decisions are equal. */
#define SUFFICIENT_DECREASE 1e-4 /* Armijo's rule asks for this share of the predicted decrease. */
#define LOSS_ROUNDING 1e-13      /* A smaller relative change of the loss is noise. */
#define SATURATED 40             /* exp(-40) is lost when it is added to 1. */
#define LARGEST_PRODUCT 1e300
#define OUTLIER_DEVIATIONS 5

typedef struct class_decisions {
    const kn_weighted *decisions;
    size_t count;
    size_t stride; /* Each decision that is taken stands for this many. */
    double target; /* The fit aims at this probability of the first class, a little short of 1 or 0. */
} class_decisions;

/* A sigmoid, with its cross-entropy and the first and second derivatives of that. */
typedef struct sigmoid {
    double a, b;
    double loss;
    double by_a, by_b;
    double by_aa, by_ab, by_bb;
} sigmoid;

static double total_weight(const kn_weighted *values, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i].weight;
    return total;
}

/* Each decision adds log(1 + odds) to the loss. For those of weight 1, one logarithm serves a thousand or more. */
static sigmoid with_class(sigmoid at, const class_decisions *own)
{
    double product = 1;
    for (size_t i = 0; i < own->count; i += own->stride) {
        double value = own->decisions[i].value;
        double weight = own->decisions[i].weight * (double)own->stride;
        double exponent = at.a * value + at.b;
        double odds = fabs(exponent) < SATURATED ? exp(-fabs(exponent)) : 0;
        double likelier = 1 / (1 + odds);
        double rarer = odds * likelier;
        double derivative = weight * (own->target - (exponent < 0 ? likelier : rarer));
        double curvature = weight * likelier * rarer;
        at.loss += weight * exponent * (own->target - (exponent < 0));
        at.by_a += derivative * value;
        at.by_b += derivative;
        at.by_aa += curvature * value * value;
        at.by_ab += curvature * value;
        at.by_bb += curvature;
        if (weight == 1)
            product *= 1 + odds;
        else if (odds > 0)
            at.loss += weight * log1p(odds);
        if (product > LARGEST_PRODUCT) {
            at.loss += log(product);
            product = 1;
        }
    }
    at.loss += log(product);
    return at;
}

static sigmoid evaluate(double a, double b, const class_decisions classes[2])
{
    sigmoid empty = {.a = a, .b = b, .by_aa = RIDGE, .by_bb = RIDGE};
    return with_class(with_class(empty, &classes[0]), &classes[1]);
}

static bool is_flat(const sigmoid *at)
{
    return fabs(at->by_a) < FLAT_GRADIENT && fabs(at->by_b) < FLAT_GRADIENT;
}

/* Takes a Newton step, and halves it until the loss falls enough. A fall too small for a double to show is taken on
 * trust, since halving would only spend passes on noise. */
static bool descend(sigmoid *at, const class_decisions classes[2])
{
    double determinant = at->by_aa * at->by_bb - at->by_ab * at->by_ab;
    double step_a = (at->by_ab * at->by_b - at->by_bb * at->by_a) / determinant;
    double step_b = (at->by_ab * at->by_a - at->by_aa * at->by_b) / determinant;
    double promised = -(at->by_a * step_a + at->by_b * step_b);
    double noise = LOSS_ROUNDING * at->loss;
    for (int halvings = 0; halvings <= MOST_HALVINGS; halvings++) {
        double share = ldexp(1, -halvings);
        sigmoid trial = evaluate(at->a + share * step_a, at->b + share * step_b, classes);
        if (trial.loss < at->loss - SUFFICIENT_DECREASE * share * promised || fabs(promised) < noise) {
            *at = trial;
            return true;
        }
    }
    return false;
}

static sigmoid minimise(double a, double b, const class_decisions classes[2])
{
    sigmoid at = evaluate(a, b, classes);
    for (int step = 0; step < MOST_NEWTON_STEPS && !is_flat(&at); step++)
        if (!descend(&at, classes))
            break;
    return at;
}

/* This follows Lin, Lin and Weng, "A note on Platt's probabilistic outputs for support vector machines", 2007. */
void kn_fit_sigmoid(double *a, double *b, const kn_weighted *decisions, size_t first_class_count, size_t count)
{
    const kn_weighted *rest = decisions + first_class_count;
    size_t rest_count = count - first_class_count;
    double first = total_weight(decisions, first_class_count);
    double second = total_weight(rest, rest_count);
    class_decisions classes[2] = {
        {decisions, first_class_count, 1 + first_class_count / ROUGH_COUNT, (first + 1) / (first + 2)},
        {rest, rest_count, 1 + rest_count / ROUGH_COUNT, 1 / (second + 2)}};
    sigmoid at = minimise(0, log((second + 1) / (first + 1)), classes);
    classes[0].stride = classes[1].stride = 1;
    at = minimise(at.a, at.b, classes);
    /* One more step keeps the result from depending on where the rough fit ended. */
    (void)descend(&at, classes);
    *a = at.a;
    *b = at.b;
}

static double mean_magnitude(const kn_weighted *errors, size_t count, double limit)
{
    double sum = 0;
    double weight = 0;
    for (size_t i = 0; i < count; i++) {
        if (fabs(errors[i].value) <= limit) {
            sum += errors[i].weight * fabs(errors[i].value);
            weight += errors[i].weight;
        }
    }
    return weight > 0 ? sum / weight : 0;
}

double kn_fit_laplace(const kn_weighted *errors, size_t count)
{
    double deviation = sqrt(2) * mean_magnitude(errors, count, HUGE_VAL);
    return mean_magnitude(errors, count, OUTLIER_DEVIATIONS * deviation);
}

/* Ties go by weight, so that sums of weights do not depend on the C library's qsort. */
static int compare_weighted(const void *left, const void *right)
{
    const kn_weighted *a = left;
    const kn_weighted *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

/* Gives the value of the sample that has `rank` others before it. */
static double value_at_rank(const kn_weighted *sorted, size_t count, double rank)
{
    size_t i = 0;
    double passed = sorted[0].weight;
    while (passed <= rank && i + 1 < count)
        passed += sorted[++i].weight;
    return sorted[i].value;
}

/* Each side of zero is cut into bins that hold equally many samples, and a mark is the middle of a bin. */
bool kn_fit_density_marks(double marks[KILN_SVM_DENSITY_MARKS], kn_weighted *decisions, size_t count)
{
    qsort(decisions, count, sizeof *decisions, compare_weighted);
    size_t outliers = 0;
    while (outliers < count && decisions[outliers].value < 0)
        outliers++;
    const kn_weighted *inliers = decisions + outliers;
    double outside = total_weight(decisions, outliers);
    double inside = total_weight(inliers, count - outliers);
    if (outside < MARKS_A_SIDE || inside < MARKS_A_SIDE)
        return false;

    double edges[KILN_SVM_DENSITY_MARKS + 1] = {0};
    for (int bin = 0; bin < MARKS_A_SIDE; bin++) {
        edges[bin] = value_at_rank(decisions, outliers, floor(bin * outside / MARKS_A_SIDE));
        edges[MARKS_A_SIDE + 1 + bin] =
            value_at_rank(inliers, count - outliers, floor((bin + 1) * inside / MARKS_A_SIDE) - 1);
    }
    for (int mark = 0; mark < KILN_SVM_DENSITY_MARKS; mark++)
        marks[mark] = (edges[mark] + edges[mark + 1]) / 2;
    return true;
}
