/* Trains a softmax classifier on Fashion-MNIST with Kiln's ops, and records the training for TensorBoard. */
#include "../fashion/images.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TRAINING_IMAGES = 60000,
    TEST_IMAGES = 10000,
    BATCH = 500,
    BATCHES = TRAINING_IMAGES / BATCH,
    EPOCHS = 20
};

static const float first_rate = 0.3f;

/* The values, their gradients, and the step that is added to them. */
typedef struct parameter {
    kiln_tensor of[KILN_ROLE_UPDATES + 1];
} parameter;

typedef struct trainer {
    kiln_context *context;
    kiln_queue *queue;
    kiln_recorder *recorder; /* or NULL */
    kiln_tensor images;      /* the training set, and then the test set, as bytes */
    kiln_tensor targets;     /* for each image, 1 at its class */
    parameter weights;
    parameter bias;
    kiln_tensor inputs; /* from here on, of one batch */
    kiln_tensor logits;
    kiln_tensor errors;
    kiln_tensor losses;
    kiln_tensor batch_share; /* scalars */
    kiln_tensor minus_rate;
    kiln_tensor minus_one;
} trainer;

static unsigned char pixels[TRAINING_IMAGES + TEST_IMAGES][PIXELS];
static unsigned char labels[TRAINING_IMAGES + TEST_IMAGES];

static kiln_status fill(const trainer *run, const kiln_tensor *tensor, float value)
{
    return kiln_fill(run->queue, tensor->buffer, 0, kiln_buffer_size(tensor->buffer), &value, sizeof value);
}

static kiln_status make(const trainer *run, kiln_tensor *tensor, int64_t rows, int64_t columns, float value)
{
    KILN_TRY(kiln_tensor_create(run->context, tensor, KILN_F32, 2, (int64_t[]){rows, columns}, NULL));
    return fill(run, tensor, value);
}

static kiln_status make_tensors(trainer *run)
{
    static float targets[TRAINING_IMAGES][CLASSES];
    for (int image = 0; image < TRAINING_IMAGES; image++)
        targets[image][labels[image]] = 1;
    KILN_TRY(kiln_tensor_create(run->context, &run->images, KILN_U8, 2, (int64_t[]){sizeof labels, PIXELS}, pixels));
    KILN_TRY(
        kiln_tensor_create(run->context, &run->targets, KILN_F32, 2, (int64_t[]){TRAINING_IMAGES, CLASSES}, targets));
    for (kiln_role role = KILN_ROLE_PARAMETERS; role <= KILN_ROLE_UPDATES; role++) {
        KILN_TRY(make(run, &run->weights.of[role], PIXELS, CLASSES, 0));
        KILN_TRY(make(run, &run->bias.of[role], 1, CLASSES, 0));
    }
    KILN_TRY(make(run, &run->inputs, BATCH, PIXELS, 0));
    KILN_TRY(make(run, &run->logits, BATCH, CLASSES, 0));
    KILN_TRY(make(run, &run->errors, BATCH, CLASSES, 0));
    KILN_TRY(make(run, &run->losses, BATCH, 1, 0));
    KILN_TRY(make(run, &run->minus_rate, 1, 1, 0));
    KILN_TRY(make(run, &run->minus_one, 1, 1, -1));
    return make(run, &run->batch_share, 1, 1, 1.0f / BATCH);
}

static kiln_status start_recording(trainer *run, const char *dir)
{
    KILN_TRY(kiln_recorder_create(run->queue, &run->recorder, dir, NULL)); /* every field, at every tenth iteration */
    for (kiln_role role = KILN_ROLE_PARAMETERS; role <= KILN_ROLE_UPDATES; role++) {
        KILN_TRY(kiln_recorder_watch(run->recorder, "weights", role, &run->weights.of[role]));
        KILN_TRY(kiln_recorder_watch(run->recorder, "bias", role, &run->bias.of[role]));
    }
    return kiln_recorder_watch(run->recorder, "logits", KILN_ROLE_ACTIVATIONS, &run->logits);
}

static kiln_tensor batch_of(kiln_tensor rows, int batch)
{
    rows.offset = rows.strides[0] * BATCH * batch;
    rows.shape[0] = BATCH;
    return rows;
}

/* The products divide the pixels by 255. */
static kiln_status multiply(const trainer *run, const kiln_tensor *out, bool transposed, const kiln_tensor *right)
{
    kiln_matmul_params params = KILN_MATMUL_PARAMS_INIT;
    params.alpha = 1.0f / 255;
    params.transpose_a = transposed;
    return kiln_matmul(run->queue, out, &run->inputs, right, &params);
}

static kiln_status reduce(const trainer *run, const kiln_tensor *out, const kiln_tensor *in, kiln_reduction op,
                          int axis)
{
    kiln_reduce_params params = KILN_REDUCE_PARAMS_INIT;
    params.axes = &axis;
    params.axis_count = 1;
    params.keep_axes = true;
    return kiln_reduce(run->queue, out, in, op, &params);
}

static kiln_status find_logits(const trainer *run, int batch)
{
    const kiln_tensor images = batch_of(run->images, batch);
    KILN_TRY(kiln_convert(run->queue, &run->inputs, &images));
    KILN_TRY(multiply(run, &run->logits, false, &run->weights.of[KILN_ROLE_PARAMETERS]));
    return kiln_elementwise(run->queue, &run->logits, &run->logits, &run->bias.of[KILN_ROLE_PARAMETERS], KILN_OP_ADD);
}

static kiln_status descend(const trainer *run, const parameter *learned)
{
    const kiln_tensor *values = &learned->of[KILN_ROLE_PARAMETERS];
    const kiln_tensor *updates = &learned->of[KILN_ROLE_UPDATES];
    KILN_TRY(kiln_elementwise(run->queue, updates, &learned->of[KILN_ROLE_GRADIENTS], &run->minus_rate, KILN_OP_MUL));
    return kiln_elementwise(run->queue, values, values, updates, KILN_OP_ADD);
}

static kiln_status learn(const trainer *run, const kiln_tensor *targets)
{
    const kiln_tensor *errors = &run->errors;
    KILN_TRY(kiln_softmax(run->queue, errors, &run->logits, 1, 0));
    KILN_TRY(kiln_elementwise(run->queue, errors, errors, targets, KILN_OP_SUB));
    KILN_TRY(kiln_elementwise(run->queue, errors, errors, &run->batch_share, KILN_OP_MUL));
    KILN_TRY(multiply(run, &run->weights.of[KILN_ROLE_GRADIENTS], true, errors));
    KILN_TRY(reduce(run, &run->bias.of[KILN_ROLE_GRADIENTS], errors, KILN_REDUCE_SUM, 0));
    KILN_TRY(descend(run, &run->weights));
    return descend(run, &run->bias);
}

/* The cross-entropy of each image. */
static kiln_status find_losses(const trainer *run, const kiln_tensor *targets)
{
    const kiln_tensor *terms = &run->errors;
    KILN_TRY(kiln_softmax(run->queue, terms, &run->logits, 1, KILN_SOFTMAX_LOG));
    KILN_TRY(kiln_elementwise(run->queue, terms, terms, targets, KILN_OP_MUL));
    KILN_TRY(reduce(run, &run->losses, terms, KILN_REDUCE_SUM, 1));
    return kiln_elementwise(run->queue, &run->losses, &run->losses, &run->minus_one, KILN_OP_MUL);
}

static kiln_status report(const trainer *run, int iteration, const kiln_tensor *targets, float rate)
{
    if (kiln_recorder_is_due(run->recorder, iteration))
        KILN_TRY(find_losses(run, targets));
    kiln_report facts = KILN_REPORT_INIT;
    facts.examples = BATCH;
    facts.losses = &run->losses;
    facts.learning_rate = (double)rate;
    return kiln_recorder_report(run->recorder, iteration, &facts);
}

static kiln_status train(const trainer *run)
{
    double start = seconds();
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        float rate = first_rate * (float)(EPOCHS - epoch) / EPOCHS;
        KILN_TRY(fill(run, &run->minus_rate, -rate));
        for (int batch = 0; batch < BATCHES; batch++) {
            const kiln_tensor targets = batch_of(run->targets, batch);
            KILN_TRY(find_logits(run, batch));
            KILN_TRY(learn(run, &targets));
            if (run->recorder)
                KILN_TRY(report(run, epoch * BATCHES + batch, &targets, rate));
        }
    }
    if (run->recorder)
        KILN_TRY(kiln_recorder_flush(run->recorder));
    KILN_TRY(kiln_finish(run->queue));
    printf("%d iterations of %d images in %.3f s\n", EPOCHS * BATCHES, BATCH, seconds() - start);
    return KILN_OK;
}

static kiln_status test(const trainer *run)
{
    kiln_tensor chosen;
    KILN_TRY(kiln_tensor_create(run->context, &chosen, KILN_I64, 2, (int64_t[]){BATCH, 1}, NULL));
    int right = 0;
    for (int first = TRAINING_IMAGES; first < TRAINING_IMAGES + TEST_IMAGES; first += BATCH) {
        int64_t classes[BATCH];
        KILN_TRY(find_logits(run, first / BATCH));
        KILN_TRY(reduce(run, &chosen, &run->logits, KILN_REDUCE_ARGMAX, 1));
        KILN_TRY(kiln_tensor_read(run->queue, classes, &chosen, sizeof classes));
        for (int i = 0; i < BATCH; i++)
            right += classes[i] == labels[first + i];
    }
    printf("test accuracy %.2f%%\n", 100.0 * right / TEST_IMAGES);
    return KILN_OK;
}

static kiln_status run_example(trainer *run, const char *log_dir)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.prefer_host = true; /* This program has no kernels of its own, so it needs no compiler. */
    KILN_TRY(kiln_open(&run->context, &params));
    run->queue = kiln_default_queue(run->context);
    KILN_TRY(make_tensors(run));
    if (log_dir)
        KILN_TRY(start_recording(run, log_dir));
    KILN_TRY(train(run));
    return test(run);
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        fputs("usage: softmax FOLDER [LOG_DIR]\nFOLDER holds Fashion-MNIST's four .gz files. "
              "For the charts, run: tensorboard --logdir LOG_DIR\n",
              stderr);
        return 2;
    }
    if (!read_images(pixels[0], labels, TRAINING_IMAGES, argv[1], "train") ||
        !read_images(pixels[TRAINING_IMAGES], labels + TRAINING_IMAGES, TEST_IMAGES, argv[1], "t10k"))
        return EXIT_FAILURE;
    trainer run = {0};
    kiln_status status = run_example(&run, argv[2]);
    if (status != KILN_OK)
        fprintf(stderr, "%s: %s\n", kiln_status_name(status), kiln_last_error());
    kiln_recorder_destroy(&run.recorder);
    kiln_close(&run.context);
    return status == KILN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
