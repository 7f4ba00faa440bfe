/* Prediction. A batch of samples is one block, each support vector asks for its line against it, and each pair of
 * classes is a list of those lines. */
#include "svm/lines.h"
#include "svm/model.h"

#include <math.h>

enum {
    /* What a batch may take: on a CPU its lines then stay in the last-level cache until they are added up. */
    CPU_BATCH_BYTES = 16 << 20,
    GPU_BATCH_BYTES = 128 << 20
};

struct kiln_svm_predictor {
    kiln_svm_predictor_params params;
    kn_svm_device device;
    kn_frame frame;
    uint32_t classes;
    uint32_t pairs;
    uint32_t vector_count;
    uint32_t longest_list;
    int32_t *labels;
    double *host_rho;
    kn_points vectors;
    kn_lines lines;
    kiln_buffer *lists;
    kiln_buffer *terms;
    kiln_buffer *rho;

    /* These are sized for a batch, and grow with it. */
    uint32_t width; /* that the lines are planned for */
    kn_points samples;
    kiln_buffer *sums;
    kiln_buffer *winners;
    uint32_t *host_winners;
};

static void list_class(kn_bytes *terms, const kiln_svm_predictor *predictor, const kn_libsvm_model *model,
                       uint32_t first_vector, size_t own, size_t other)
{
    for (uint32_t row = first_vector; row < first_vector + model->class_sizes[own]; row++) {
        double weight = model->coefficients[row * (model->classes - 1) + kn_coefficient_column(own, other)];
        if (weight != 0)
            kn_bytes_append(terms, &(svm_term){kn_to_wide(&predictor->device, weight), row, 0}, sizeof(svm_term));
    }
}

static kiln_status upload_pairs(kiln_svm_predictor *predictor, const kn_libsvm_model *model)
{
    const kn_svm_device *device = &predictor->device;
    kn_bytes terms = {0};
    kn_bytes lists = {0};
    uint32_t first_of_i = 0;
    for (size_t i = 0; i < model->classes; first_of_i += (uint32_t)model->class_sizes[i++]) {
        uint32_t first_of_j = first_of_i + (uint32_t)model->class_sizes[i];
        for (size_t j = i + 1; j < model->classes; first_of_j += (uint32_t)model->class_sizes[j++]) {
            svm_list list = {(uint32_t)(terms.size / sizeof(svm_term)), 0};
            list_class(&terms, predictor, model, first_of_i, i, j);
            list_class(&terms, predictor, model, first_of_j, j, i);
            list.count = (uint32_t)(terms.size / sizeof(svm_term)) - list.first;
            predictor->longest_list = KN_MAX(predictor->longest_list, list.count);
            kn_bytes_append(&lists, &list, sizeof list);
        }
    }
    kiln_status status = kn_svm_upload_bytes(device, &predictor->terms, &terms);
    if (status != KILN_OK) {
        free(lists.data);
        return status;
    }
    KN_TRY(kn_svm_upload_bytes(device, &predictor->lists, &lists));
    kn_bytes rho = {0};
    for (size_t pair = 0; pair < predictor->pairs; pair++) {
        double own = model->rho[pair];
        svm_rho value = {kn_to_wide(device, own), own < 0 ? -1.0f : 1.0f, own == 0 ? -INFINITY : (float)log(fabs(own))};
        kn_bytes_append(&rho, &value, sizeof value);
    }
    return kn_svm_upload_bytes(device, &predictor->rho, &rho);
}

/* Each vector's line has the slot of its own number. */
static kiln_status upload_requests(kiln_svm_predictor *predictor)
{
    kn_bytes requests = {0};
    for (uint32_t row = 0; row < predictor->vector_count; row++)
        kn_bytes_append(&requests, &(svm_request){row, row}, sizeof(svm_request));
    KN_TRY(kn_svm_upload_bytes(&predictor->device, &predictor->lines.requests, &requests));
    kn_bytes slots = {0};
    for (uint32_t row = 0; row < predictor->vector_count; row++)
        kn_bytes_append(&slots, &row, sizeof row);
    return kn_svm_upload_bytes(&predictor->device, &predictor->lines.slot_of, &slots);
}

static kiln_status check_weights(const kn_libsvm_model *model)
{
    static const double greatest = 1e28; /* 2^31 of these still add up within a float */
    uint64_t count = model->vectors.rows * (model->classes - 1);
    if (count > UINT32_MAX)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "svm predict: the model has 2^32 coefficients or more");
    for (uint64_t i = 0; i < count + kn_pair_count(model->classes); i++)
        if (fabs(i < count ? model->coefficients[i] : model->rho[i - count]) > greatest)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "svm predict: the model has a coefficient or a rho beyond 1e28");
    return KILN_OK;
}

static kiln_status make_resident(kiln_svm_predictor *predictor, kiln_queue *queue, const kn_libsvm_model *model)
{
    predictor->classes = (uint32_t)model->classes;
    predictor->pairs = (uint32_t)kn_pair_count(model->classes);
    predictor->vector_count = (uint32_t)model->vectors.rows;
    KN_TRY(check_weights(model));
    KN_TRY(KN_NEW(predictor->labels, predictor->classes));
    KN_TRY(KN_NEW(predictor->host_rho, predictor->pairs));
    memcpy(predictor->labels, model->labels, predictor->classes * sizeof *model->labels);
    memcpy(predictor->host_rho, model->rho, predictor->pairs * sizeof *model->rho);

    kn_svm_device *device = &predictor->device;
    kn_points *vectors = &predictor->vectors;
    kiln_svm_data data = kn_sparse_view(&model->vectors);
    KN_TRY(kn_svm_device_init(device, queue, predictor->params.precision));
    KN_TRY(kn_frame_fit(&predictor->frame, &data, model->gamma));
    /* One more feature stands for all those that the model has never seen. */
    KN_TRY(kn_points_create(vectors, device, data.rows, predictor->frame.features + 1, false));
    KN_TRY(kn_points_load(vectors, device, &predictor->frame, &data, NULL, 0, vectors->capacity));
    predictor->lines = (kn_lines){.device = device,
                                  .rows = vectors,
                                  .columns = &predictor->samples,
                                  .rbf = kn_points_rbf(vectors, &predictor->frame)};
    predictor->lines.rbf.keep_faint = true;
    KN_TRY(upload_requests(predictor));
    return upload_pairs(predictor, model);
}

kiln_status kiln_svm_predictor_create(kiln_queue *queue, kiln_svm_predictor **predictor, const kiln_svm_model *model,
                                      const kiln_svm_predictor_params *params)
{
    KN_REQUIRE("create predictor", predictor);
    *predictor = NULL;
    KN_REQUIRE("create predictor", queue);
    KN_REQUIRE("create predictor", model);
    kiln_svm_predictor_params resolved = KILN_SVM_PREDICTOR_PARAMS_INIT;
    KN_TRY(kn_take_params("create predictor", &resolved, params));
    KN_TRY(KN_NEW(*predictor, 1));
    (*predictor)->params = resolved;
    kiln_status status = make_resident(*predictor, queue, &model->contents);
    if (status != KILN_OK)
        kiln_svm_predictor_destroy(predictor);
    return status;
}

static void release_batch(kiln_svm_predictor *predictor)
{
    kn_points_release(&predictor->samples);
    kiln_buffer_destroy(&predictor->sums);
    kiln_buffer_destroy(&predictor->winners);
    free(predictor->host_winners);
    predictor->host_winners = NULL;
}

void kiln_svm_predictor_destroy(kiln_svm_predictor **predictor)
{
    if (!predictor || !*predictor)
        return;
    kiln_svm_predictor *ending = *predictor;
    release_batch(ending);
    kn_lines_release(&ending->lines);
    kn_points_release(&ending->vectors);
    kiln_buffer_destroy(&ending->lists);
    kiln_buffer_destroy(&ending->terms);
    kiln_buffer_destroy(&ending->rho);
    kn_frame_release(&ending->frame);
    kn_svm_device_release(&ending->device);
    free(ending->labels);
    free(ending->host_rho);
    free(ending);
    *predictor = NULL;
}

static uint32_t widest_batch(const kiln_svm_predictor *predictor)
{
    const kn_svm_device *device = &predictor->device;
    uint64_t budget = KN_MIN((uint64_t)(device->kernels.gpu ? GPU_BATCH_BYTES : CPU_BATCH_BYTES),
                             kiln_context_device(device->context)->max_buffer_bytes);
    uint64_t per_sample = sizeof(float) * (predictor->vector_count + 2 * (uint64_t)predictor->vectors.depth) +
                          sizeof(wide) * predictor->pairs;
    uint64_t width = budget / per_sample;
    uint32_t unit = width >= device->shape.task_columns ? device->shape.task_columns : device->shape.panel;
    return (uint32_t)KN_MAX(width / unit, 1) * unit;
}

/* host_winners comes last, so a batch that has it is whole. */
static kiln_status reserve_batch(kiln_svm_predictor *predictor, uint32_t width)
{
    const kn_svm_device *device = &predictor->device;
    if (predictor->host_winners && width <= predictor->samples.capacity)
        return KILN_OK;
    release_batch(predictor);
    KN_TRY(kn_points_create(&predictor->samples, device, width, predictor->frame.features + 1, true));
    KN_TRY(kn_svm_reserve(device, &predictor->lines.pool, (uint64_t)predictor->vector_count * width, sizeof(float)));
    KN_TRY(kn_svm_reserve(device, &predictor->sums, (uint64_t)predictor->pairs * width, sizeof(wide)));
    KN_TRY(kn_svm_reserve(device, &predictor->winners, width, sizeof(uint32_t)));
    return KN_NEW(predictor->host_winners, width);
}

static kiln_status plan_batch(kiln_svm_predictor *predictor, uint32_t width)
{
    KN_TRY(reserve_batch(predictor, width));
    if (width == predictor->width)
        return KILN_OK;
    predictor->width = 0;
    kn_lines *lines = &predictor->lines;
    const svm_block block = {.width = width, .request_count = predictor->vector_count};
    KN_TRY(kn_svm_upload(&predictor->device, &lines->blocks, &block, 1, sizeof block));
    kn_lines_plan_block(lines, 0, width);
    for (uint32_t pair = 0; pair < predictor->pairs; pair++)
        kn_lines_plan_sums(lines, 0, width, pair, pair * width);
    KN_TRY(kn_lines_commit_plan(lines, predictor->vector_count, predictor->longest_list));
    predictor->width = width;
    return KILN_OK;
}

static kiln_status read_labels(kiln_svm_predictor *predictor, double *labels, uint32_t count)
{
    const kn_kernels *kernels = &predictor->device.kernels;
    KN_TRY(KN_LAUNCH(kernels, "svm_vote", kn_divide_up(predictor->width, kernels->group),
                     kiln_arg_buffer(predictor->winners), kiln_arg_buffer(predictor->sums),
                     kiln_arg_buffer(predictor->rho), kiln_arg_buffer(predictor->lists),
                     kiln_arg_buffer(predictor->terms), kiln_arg_buffer(predictor->lines.pool),
                     kiln_arg_u32(predictor->classes), kiln_arg_u32(predictor->width)));
    KN_TRY(kiln_read(kernels->queue, predictor->host_winners, predictor->winners, 0, count * sizeof(uint32_t)));
    for (uint32_t i = 0; i < count; i++)
        labels[i] = predictor->labels[predictor->host_winners[i] % predictor->classes];
    return KILN_OK;
}

static kiln_status read_decisions(kiln_svm_predictor *predictor, double *decisions, uint32_t count)
{
    kiln_queue *queue = predictor->device.kernels.queue;
    size_t pairs = predictor->pairs;
    void *mapped = NULL;
    KN_TRY(kiln_map(queue, &mapped, predictor->sums, 0, pairs * predictor->width * sizeof(wide), KILN_ACCESS_READ));
    const wide *sums = mapped;
    for (size_t i = 0; i < count; i++)
        for (size_t pair = 0; pair < pairs; pair++)
            decisions[i * pairs + pair] =
                kn_from_wide(&predictor->device, sums[pair * predictor->width + i]) - predictor->host_rho[pair];
    return kiln_unmap(queue, &mapped, predictor->sums);
}

static kiln_status queue_sums(kiln_svm_predictor *predictor, const kiln_svm_data *data, uint64_t first, uint32_t count)
{
    const kn_svm_device *device = &predictor->device;
    const wide zero = {0};
    uint32_t width = (uint32_t)kn_round_up(count, device->shape.panel);
    KN_TRY(plan_batch(predictor, width));
    KN_TRY(kn_points_load(&predictor->samples, device, &predictor->frame, data, NULL, first, width));
    KN_TRY(kiln_fill(device->kernels.queue, predictor->sums, 0, (uint64_t)predictor->pairs * width * sizeof zero, &zero,
                     sizeof zero));
    KN_TRY(kn_lines_compute(&predictor->lines));
    return kn_lines_add(&predictor->lines, predictor->sums, predictor->lists, predictor->terms);
}

kiln_status kiln_svm_predict(kiln_svm_predictor *predictor, double *labels, double *decisions,
                             const kiln_svm_data *data)
{
    KN_REQUIRE("svm predict", predictor);
    kiln_svm_data taken;
    KN_TRY(kn_svm_take_data("svm predict", &taken, data));
    uint32_t batch = widest_batch(predictor);
    for (uint64_t first = 0; first < taken.rows; first += batch) {
        uint32_t count = (uint32_t)KN_MIN(taken.rows - first, batch);
        KN_TRY(queue_sums(predictor, &taken, first, count));
        if (labels)
            KN_TRY(read_labels(predictor, labels + first, count));
        if (decisions)
            KN_TRY(read_decisions(predictor, decisions + first * predictor->pairs, count));
        KN_TRY(kn_report_progress("svm predict", predictor->params.progress, predictor->params.progress_user,
                                  (double)(first + count) / (double)taken.rows));
    }
    return KILN_OK;
}
