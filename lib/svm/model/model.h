/* The state behind a model, and its file: LIBSVM's own, or a self-contained one that has a preamble before that. */
#ifndef KN_SVM_MODEL_MODEL_H
#define KN_SVM_MODEL_MODEL_H

#include "svm/data/scaling.h"
#include "svm/model/libsvm_model.h"

#include <stdatomic.h>

/* A column owns one block, which starts at `spellings` and also holds the values and all the texts. */
typedef struct kn_column {
    kiln_svm_column info;
    kiln_svm_spelling *spellings;
    size_t spelling_count;
} kn_column;

/* What turns a row of cells into the features that LIBSVM's model takes. All zeros is no columns and no scaling. */
typedef struct kn_preamble {
    kn_bytes columns;  /* of kn_column */
    uint64_t features; /* how many the columns make */
    bool scales;
    kiln_svm_scaling scaling; /* It never covers the labels. */
} kn_preamble;

struct kiln_svm_model {
    atomic_uint sharers; /* the predictors that hold it, besides its owner */
    kn_preamble preamble;
    kn_libsvm_model contents;
    kiln_svm_fit *fits; /* for each pair; NULL unless the model was trained */
    /* For each support vector, the number of its training row, from 0; NULL for a model that was loaded. */
    uint64_t *support_rows;

    kiln_svm_model_info info;
    kiln_svm_arrays arrays;
    kiln_svm_data vectors;
};

/* Fills in the info, the arrays and the view of the vectors. Call it after any change to the model. */
void kn_model_describe(kiln_svm_model *model);

/* Gives another handle of the model, which kiln_svm_model_destroy ends. */
kiln_svm_model *kn_model_share(const kiln_svm_model *model);

/* These two are in model_file.c. Release both outputs whether or not parsing succeeds. */
kiln_status kn_model_file_parse(kn_preamble *preamble, kn_libsvm_model *model, kn_bytes *text, const char *name);
kiln_status kn_model_file_print(kn_bytes *text, const kn_preamble *preamble, const kn_libsvm_model *model);

static inline size_t kn_column_count(const kn_preamble *preamble)
{
    return preamble->columns.size / sizeof(kn_column);
}

static inline const kn_column *kn_column_at(const kn_preamble *preamble, size_t index)
{
    return (const kn_column *)(const void *)preamble->columns.data + index;
}

static inline bool kn_is_feature(kiln_svm_role role)
{
    return role == KILN_SVM_ROLE_NUMBER || role == KILN_SVM_ROLE_TEXT;
}

/* The rest are in columns.c. Files and applications give columns that must keep the same four rules. */
bool kn_has_room_for_column(const kn_preamble *preamble, kiln_svm_role role);
bool kn_usual_value_fits(const kiln_svm_column_params *column);
bool kn_format_fits(const kiln_svm_column_params *column);
bool kn_class_names_fit(size_t name_count, const kn_libsvm_model *model);

/* Appends a copy of a column that has been checked. */
kiln_status kn_preamble_add_column(kn_preamble *preamble, const kiln_svm_column_params *column);

/* Gives the first column with this role, or NULL. */
const kiln_svm_column *kn_find_column(const kn_preamble *preamble, kiln_svm_role role);

void kn_preamble_release(kn_preamble *preamble);

#endif
