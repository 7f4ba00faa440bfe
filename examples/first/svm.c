/* Trains an RBF SVM to tell the inside of a circle from the outside, and asks it about three points. */
#include <kiln/kiln.h>
#include <stdio.h>

enum {
    SIDE = 21,
    ROWS = SIDE * SIDE
};

static kiln_status train(kiln_queue *queue, kiln_svm_model **model)
{
    double points[ROWS][2];
    double labels[ROWS];
    for (int row = 0; row < ROWS; row++) {
        int across = row % SIDE;
        int down = row / SIDE;
        double x = points[row][0] = across / 10.0 - 1;
        double y = points[row][1] = down / 10.0 - 1;
        labels[row] = x * x + y * y < 0.5;
    }
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.c = 10;
    const kiln_svm_data data = kiln_svm_dense(KILN_F64, points, ROWS, 2);
    return kiln_svm_train(queue, model, &data, labels, &params);
}

static kiln_status predict(kiln_queue *queue, double labels[3], const kiln_svm_model *model)
{
    const double points[3][2] = {{0, 0}, {0.9, -0.9}, {-0.4, 0.3}};
    const kiln_svm_data data = kiln_svm_dense(KILN_F64, points, 3, 2);
    kiln_svm_predictor *predictor = NULL;
    KILN_TRY(kiln_svm_predictor_create(queue, &predictor, model, NULL));
    kiln_status status = kiln_svm_predict(predictor, labels, NULL, &data);
    kiln_svm_predictor_destroy(&predictor);
    return status;
}

int main(void)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.prefer_host = true; /* This program has no kernels of its own, so it needs no compiler. */
    kiln_context *context = NULL;
    kiln_svm_model *model = NULL;
    double labels[3];
    bool done = kiln_open(&context, &params) == KILN_OK && train(kiln_default_queue(context), &model) == KILN_OK &&
                predict(kiln_default_queue(context), labels, model) == KILN_OK;
    if (done)
        printf("%.0f %.0f %.0f\n", labels[0], labels[1], labels[2]);
    else
        fprintf(stderr, "%s\n", kiln_last_error());
    kiln_svm_model_destroy(&model);
    kiln_close(&context);
    return done ? 0 : 1;
}
