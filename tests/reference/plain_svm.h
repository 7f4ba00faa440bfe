/* A plain solver for small problems of two classes or of one, in quadruple precision. It shares no code with Kiln's. */
#ifndef KILN_TEST_PLAIN_SVM_H
#define KILN_TEST_PLAIN_SVM_H

#include <kiln/svm.h>

#ifdef __SIZEOF_FLOAT128__
__extension__ typedef __float128 quadruple;
#else
typedef long double quadruple;
#endif

enum {
    PLAIN_ROWS = 32,
    PLAIN_FEATURES = 64
};

typedef struct plain_problem {
    kiln_svm_params params;
    size_t rows;
    size_t features;
    double values[PLAIN_ROWS][PLAIN_FEATURES];
    double labels[PLAIN_ROWS]; /* A classifier's labels are 1 and -1. */
    quadruple kernel[PLAIN_ROWS][PLAIN_ROWS];
} plain_problem;

/* A solution as LIBSVM has it, before a nu-SVC is scaled by its margin. */
typedef struct plain_solution {
    quadruple coefficients[PLAIN_ROWS];
    quadruple sums[PLAIN_ROWS]; /* Each row's kernel values, weighted by the coefficients. */
    quadruple objective;
    quadruple rho;
    quadruple margin;
    quadruple gap;
} plain_solution;

quadruple plain_kernel(const plain_problem *problem, const double *x, const double *y);

/* With `as_floats`, the values are rounded as LIBSVM's cache rounds them. */
void plain_fill_kernel(plain_problem *problem, bool as_floats);

/* Runs SMO from the solution's coefficients, or if `cold` from LIBSVM's start, and fills in the rest. With no steps it
 * only evaluates the coefficients. */
void plain_solve(plain_solution *solution, const plain_problem *problem, bool cold, double tolerance, long most_steps);

#endif
