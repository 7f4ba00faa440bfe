#include "svm/train/trainer.h"

#include "ops/common/tensor.h"
#include "svm/data/scaling.h"
#include "svm/train/assemble.h"
#include "svm/train/params.h"
#include "svm/train/probability.h"

enum {
    STAGES_WITH_FOLDS = 3 /* the folds take about twice as long as the whole, from which they start */
};

static kiln_status measure(kn_trainer *trainer, kn_sparse *kept, const kiln_svm_data *data, kn_fold fold)
{
    const double *weights = trainer->params.sample_weights;
    for (uint64_t row = 0; row < data->rows; row++) {
        KILN_TRY(kn_svm_check_row(data, row));
        if ((!fold.fold_of || fold.fold_of[row] != fold.number) && (!weights || weights[row] != 0))
            KILN_TRY(kn_svm_copy_row(kept, data, row));
    }
    return kn_measure_for_training(&trainer->range, kept);
}

static kiln_status scale(kn_trainer *trainer, kiln_svm_data *scaled, const char *op, const kiln_svm_data *given,
                         kn_fold fold)
{
    if (trainer->params.kernel == KILN_SVM_PRECOMPUTED)
        return KN_INVALID("%s: a precomputed kernel cannot be scaled", op);
    kiln_svm_data data;
    KILN_TRY(kn_svm_take_data(op, &data, given));
    kn_sparse kept = {0};
    kiln_status status = measure(trainer, &kept, &data, fold);
    kn_sparse_release(&kept);
    KILN_TRY(status);
    KILN_TRY(kn_scale_all(&trainer->scaled, &data, &trainer->range));
    *scaled = kn_sparse_view(&trainer->scaled);
    scaled->columns = data.columns + (uint64_t)data.first_index; /* the default gamma goes by this */
    return KILN_OK;
}

kiln_status kn_trainer_init(kn_trainer *trainer, const char *op, kiln_queue *queue, const kiln_svm_data *data,
                            const double *labels, const kiln_svm_params *params, kn_fold fold)
{
    *trainer = (kn_trainer){0};
    KILN_TRY(kn_check_queue(op, queue));
    KILN_TRY(kn_svm_take_params(op, &trainer->params, params));
    kiln_svm_data scaled;
    if (trainer->params.scale)
        KILN_TRY(scale(trainer, &scaled, op, data, fold));
    KILN_TRY(kn_training_set_init(&trainer->set, op, trainer->params.scale ? &scaled : data, labels, &trainer->params));
    KILN_TRY(kn_svm_fit_params(op, &trainer->params, &trainer->set));
    return kn_solver_init(&trainer->solver, op, queue, &trainer->set, &trainer->params);
}

void kn_trainer_release(kn_trainer *trainer)
{
    kn_solver_release(&trainer->solver);
    kn_training_set_release(&trainer->set);
    kn_sparse_release(&trainer->scaled);
    kn_libsvm_range_release(&trainer->range);
}

kn_stretch kn_trainer_first_stage(const kn_trainer *trainer, kn_stretch whole)
{
    bool has_folds = trainer->params.probability && trainer->params.type != KILN_SVM_ONE_CLASS;
    return kn_part_of(whole, 0, 1, has_folds ? STAGES_WITH_FOLDS : 1);
}

kiln_status kn_trainer_finish(kn_trainer *trainer, kiln_svm_model **model, const kn_solution *solution,
                              kn_stretch stretch)
{
    KILN_TRY(kn_model_assemble(model, solution, &trainer->params));
    KILN_TRY(kn_solver_check(&trainer->solver, solution));
    if (trainer->params.probability)
        KILN_TRY(kn_fit_probabilities(*model, &trainer->solver, solution, stretch));
    kn_model_describe(*model);
    return KILN_OK;
}
