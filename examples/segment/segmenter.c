#include "segmenter.h"

#include "segment_cl.h"

#define LAUNCH(self, name, items, ...) \
    launch(self, name, items, (kiln_arg[]){__VA_ARGS__}, sizeof((kiln_arg[]){__VA_ARGS__}) / sizeof(kiln_arg))

enum {
    BAND = 1 << 17 /* This many pixels are predicted at once: enough to fill a GPU, and soon done on a processor. */
};

static const double cost = 10;      /* of a sample on the wrong side; strokes do stray over an edge */
static const double narrowness = 2; /* of the RBF, beside the spread of the samples */

static kiln_status launch(segmenter *self, const char *name, int64_t items, const kiln_arg *args, size_t count)
{
    kiln_kernel *kernel = NULL;
    KILN_TRY(kiln_program_kernel(self->program, &kernel, name));
    uint64_t groups = ((uint64_t)items + self->group - 1) / self->group;
    return kiln_launch(self->queue, kernel, kiln_range_groups(groups, self->group), args, count);
}

static kiln_status get_program(segmenter *self, kiln_context *context)
{
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.no_wait = kiln_queue_no_wait(self->queue);
    params.group[0] = self->group = kiln_context_device(context)->max_group_size < 64 ? 1 : 64;
    params.group[1] = params.group[2] = 1;
    KILN_TRY(kiln_program_get(context, &self->program, &segment_cl, &params));
    if (kiln_program_max_group_size(self->program) < self->group)
        self->group = 1;
    return KILN_OK;
}

static kiln_status make(segmenter *self, kiln_tensor *matrix, kiln_type type, int64_t rows, int64_t columns)
{
    return kiln_tensor_create(kiln_queue_context(self->queue), matrix, type, 2, (int64_t[]){rows, columns}, NULL);
}

kiln_status segmenter_load(segmenter *self, kiln_queue *queue, const uint8_t *rgba, int width, int height)
{
    self->queue = queue;
    self->pixels = (int64_t)width * height;
    if (!self->program)
        KILN_TRY(get_program(self, kiln_queue_context(queue)));
    KILN_TRY(make(self, &self->photo, KILN_U8, self->pixels, 4));
    KILN_TRY(make(self, &self->backdrop, KILN_U8, self->pixels, 4));
    KILN_TRY(make(self, &self->overlay, KILN_U8, self->pixels, 4));
    KILN_TRY(make(self, &self->mask, KILN_U8, self->pixels, 1));
    KILN_TRY(make(self, &self->features, KILN_F32, self->pixels, FEATURES));
    KILN_TRY(make(self, &self->decisions, KILN_F32, self->pixels, REGIONS * (REGIONS - 1) / 2));
    KILN_TRY(make(self, &self->scores, KILN_F32, self->pixels, REGIONS));
    KILN_TRY(make(self, &self->marked, KILN_U32, MOST_SAMPLES, 1));
    KILN_TRY(make(self, &self->gathered, KILN_F32, MOST_SAMPLES, FEATURES));
    KILN_TRY(make(self, &self->histogram, KILN_I64, REGIONS, BINS));

    const int32_t size[2] = {width, height};
    KILN_TRY(kiln_tensor_write(queue, &self->photo, rgba, 4 * (size_t)self->pixels));
    KILN_TRY(LAUNCH(self, "describe", self->pixels, kiln_arg_buffer(self->features.buffer),
                    kiln_arg_buffer(self->backdrop.buffer), kiln_arg_buffer(self->photo.buffer),
                    kiln_arg_value(size, sizeof size)));
    return kiln_finish(queue);
}

void segmenter_release(segmenter *self)
{
    kiln_tensor *all[] = {&self->photo,     &self->backdrop, &self->features, &self->marked, &self->gathered,
                          &self->decisions, &self->scores,   &self->overlay,  &self->mask,   &self->histogram};
    for (size_t i = 0; i < sizeof all / sizeof(kiln_tensor *); i++)
        kiln_tensor_destroy(all[i]);
}

/* The mean squared distance of the rows from their centre. */
static double spread_of(const segmenter *self, uint32_t count)
{
    double spread = 0;
    for (int feature = 0; feature < FEATURES; feature++) {
        double mean = 0;
        double squares = 0;
        for (uint32_t row = 0; row < count; row++) {
            double value = (double)self->rows[row][feature];
            mean += value / count;
            squares += value * value / count;
        }
        spread += squares - mean * mean;
    }
    return spread;
}

static kiln_status train(segmenter *self, kiln_svm_model **model, const samples *marked)
{
    self->marked.shape[0] = self->gathered.shape[0] = marked->count;
    KILN_TRY(kiln_tensor_write(self->queue, &self->marked, marked->pixels, sizeof marked->pixels));
    KILN_TRY(LAUNCH(self, "gather", marked->count, kiln_arg_buffer(self->gathered.buffer),
                    kiln_arg_buffer(self->features.buffer), kiln_arg_buffer(self->marked.buffer),
                    kiln_arg_u32(marked->count)));
    KILN_TRY(kiln_tensor_read(self->queue, self->rows, &self->gathered, sizeof self->rows));

    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.c = cost;
    params.gamma = narrowness / (spread_of(self, marked->count) + 1e-3);
    params.keep_unconverged = true;
    params.progress = self->is_wanted;
    params.progress_user = self->user;
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, self->rows, marked->count, FEATURES);
    return kiln_svm_train(self->queue, model, &data, marked->regions, &params);
}

/* Queued work cannot be taken back, so this waits for each band, and asks whether to go on. */
static kiln_status predict(segmenter *self, kiln_svm_predictor *predictor, kiln_tensor decisions)
{
    kiln_tensor features = self->features;
    for (int64_t first = 0; first < self->pixels; first += BAND) {
        features.shape[0] = decisions.shape[0] = self->pixels - first < BAND ? self->pixels - first : BAND;
        features.offset = first * features.strides[0];
        decisions.offset = first * decisions.strides[0];
        KILN_TRY(kiln_svm_predict_tensor(predictor, NULL, &decisions, &features));
        KILN_TRY(kiln_finish(self->queue));
        if (self->is_wanted && !self->is_wanted(self->user, (double)first / (double)self->pixels))
            return kiln_fail(KILN_ERR_CANCELLED, "the result is no longer wanted");
    }
    return KILN_OK;
}

static kiln_status classify(segmenter *self, const kiln_svm_model *model)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    const kiln_tensor decisions =
        kiln_tensor_dense(self->decisions.buffer, KILN_F32, 2, (int64_t[]){self->pixels, (int64_t)info->pairs});
    kiln_svm_predictor *predictor = NULL;
    KILN_TRY(kiln_svm_predictor_create(self->queue, &predictor, model, NULL));
    kiln_status status = predict(self, predictor, decisions);
    kiln_svm_predictor_destroy(&predictor);
    KILN_TRY(status);

    /* The third is the region that is left, whether or not it was marked. */
    const int32_t regions[4] = {info->labels[0], info->labels[1], 3 - info->labels[0] - info->labels[1], 0};
    KILN_TRY(LAUNCH(self, "score", self->pixels, kiln_arg_buffer(self->scores.buffer),
                    kiln_arg_buffer(decisions.buffer), kiln_arg_value(regions, sizeof regions),
                    kiln_arg_i32((int32_t)info->classes), kiln_arg_u32((uint32_t)self->pixels)));
    return kiln_softmax(self->queue, &self->scores, &self->scores, -1, 0);
}

static kiln_status paint(segmenter *self)
{
    KILN_TRY(LAUNCH(self, "tint", self->pixels, kiln_arg_buffer(self->overlay.buffer),
                    kiln_arg_buffer(self->mask.buffer), kiln_arg_buffer(self->scores.buffer),
                    kiln_arg_buffer(self->backdrop.buffer), kiln_arg_u32((uint32_t)self->pixels)));
    KILN_TRY(kiln_elementwise(self->queue, &self->overlay, &self->overlay, &self->backdrop, KILN_OP_MAX));

    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    params.range = KILN_HISTOGRAM_RANGE_GIVEN;
    params.low = 1.0 / REGIONS;
    params.high = 1;
    params.flags = KILN_HISTOGRAM_CHANNELS | KILN_HISTOGRAM_CLAMP;
    return kiln_histogram(self->queue, &self->histogram, &self->scores, &params);
}

kiln_status segmenter_run(segmenter *self, segmentation *result, const samples *marked, kiln_progress_fn is_wanted,
                          void *user)
{
    self->is_wanted = is_wanted;
    self->user = user;
    kiln_svm_model *model = NULL;
    KILN_TRY(train(self, &model, marked));
    kiln_status status = classify(self, model);
    kiln_svm_model_destroy(&model);
    KILN_TRY(status);
    KILN_TRY(paint(self));
    KILN_TRY(kiln_tensor_read(self->queue, result->overlay, &self->overlay, 4 * (size_t)self->pixels));
    KILN_TRY(kiln_tensor_read(self->queue, result->mask, &self->mask, (size_t)self->pixels));
    return kiln_tensor_read(self->queue, result->histogram, &self->histogram, sizeof result->histogram);
}
