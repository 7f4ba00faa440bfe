/* The columns of a model that was trained on a sheet, and how their cells become features. No call here needs a
 * device. */
#ifndef KILN_SVM_COLUMNS_H
#define KILN_SVM_COLUMNS_H

#include <kiln/svm_model.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_SVM_MAX_COLUMNS 65536
#define KILN_SVM_MAX_CATEGORIES KILN_SVM_MAX_CLASSES

typedef enum kiln_svm_role {
    KILN_SVM_ROLE_NUMBER = 0, /* one feature */
    KILN_SVM_ROLE_TEXT = 1,   /* a feature for each category, which is 1 for the cell's and 0 for the others */
    KILN_SVM_ROLE_LABEL = 2,
    KILN_SVM_ROLE_ID = 3,
    KILN_SVM_ROLE_IGNORED = 4
} kiln_svm_role;

/* How a column's cells are read. Dates and times are numbers of days. */
typedef enum kiln_svm_format {
    KILN_SVM_FORMAT_PLAIN = 0,    /* a number, or a name; marks such as NA and ? are missing values */
    KILN_SVM_FORMAT_VERBATIM = 1, /* a name, which may be such a mark */
    KILN_SVM_FORMAT_TIME = 2,     /* a time of day, or a duration */
    KILN_SVM_FORMAT_DATE = 3,     /* a date with or without a time, from 1970-01-01 in UTC; 01/02/2024 is refused */
    KILN_SVM_FORMAT_DATE_DMY = 4, /* the same, where 01/02/03 is day/month/year */
    KILN_SVM_FORMAT_DATE_MDY = 5, /* the same, where it is month/day/year */
    KILN_SVM_FORMAT_DATE_YMD = 6  /* the same, where it is year/month/day */
} kiln_svm_format;

/* The model owns this struct and its texts. Later versions add fields at its end. */
typedef struct kiln_svm_column {
    const char *name; /* empty if it had none */
    kiln_svm_role role;
    uint64_t first_feature; /* the index of its first feature, from 1; 0 if it makes none */
    /* The categories, or the names of the classes that have the labels 1, 2 and so on. They ascend by strcmp. */
    const char *const *values;
    size_t value_count;
    double usual; /* in the training data: the median, or the index in `values` of the most frequent category */
    kiln_svm_format format;
} kiln_svm_column;

/* Gives NULL for an index past the last column. */
KILN_API const kiln_svm_column *kiln_svm_model_column(const kiln_svm_model *model, size_t index);

/* Gives the name of the class that has this label, or NULL if there is none, as when the classes are numbers. */
KILN_API const char *kiln_svm_model_class_name(const kiln_svm_model *model, double label);

/* Turns a row of text, with a cell for each of the model's columns, into a dense row of its `features` values, as
 * `kiln svm predict` does. Numbers have a decimal point. NULL stands for the column's usual value, a missing value is
 * refused, and a cell that makes no feature is not read. A category with no exact match takes the only one that differs
 * in the case of ASCII letters, or that the model lists as a spelling. A category that the model has not seen leaves
 * all of its column's features 0. */
KILN_API kiln_status kiln_svm_model_encode(const kiln_svm_model *model, double *features, const char *const *cells);

/* Another way to write a category. The library has no Unicode tables, so beyond ASCII it knows only these. `kiln svm`
 * lists each category composed and decomposed: as it is, in lower case, in upper case and with capitals. */
typedef struct kiln_svm_spelling {
    const char *text;
    size_t value; /* the category's index in `values`, or `value_count` for a text that could be several of them */
} kiln_svm_spelling;

/* The fields have the meanings that they have in kiln_svm_column. */
typedef struct kiln_svm_column_params {
    size_t size;
    const char *name;
    kiln_svm_role role;     /* A model has at most one label and one id. */
    kiln_svm_format format; /* A column with values cannot hold dates or times, and one without cannot be verbatim. */
    const char *const *values; /* A text column needs at least one, and a label may have them. */
    size_t value_count;
    const kiln_svm_spelling *spellings; /* only for a text column */
    size_t spelling_count;
    double usual; /* ignored unless the column makes features */
} kiln_svm_column_params;

#define KILN_SVM_COLUMN_PARAMS_INIT                                                               \
    {                                                                                             \
        KILN_FIELD_(size, sizeof(kiln_svm_column_params)), KILN_FIELD_(name, ""),                 \
            KILN_FIELD_(role, KILN_SVM_ROLE_NUMBER), KILN_FIELD_(format, KILN_SVM_FORMAT_PLAIN),  \
            KILN_FIELD_(values, NULL), KILN_FIELD_(value_count, 0), KILN_FIELD_(spellings, NULL), \
            KILN_FIELD_(spelling_count, 0), KILN_FIELD_(usual, 0)                                 \
    }
KILN_API size_t kiln_svm_column_params_init(kiln_svm_column_params *params, size_t size);

/* Appends a copy of a column to the model. Its features follow those of the earlier columns, from index 1, and should
 * be the ones that the model was trained on. No other thread may use the model meanwhile, and no predictor may hold it.
 * Pointers from kiln_svm_model_column become invalid. A column that is refused leaves the model as it was. */
KILN_API kiln_status kiln_svm_model_add_column(kiln_svm_model *model, const kiln_svm_column_params *column);

typedef enum kiln_svm_cell_kind {
    KILN_SVM_CELL_MISSING = 0, /* empty, a mark such as NA, or a spreadsheet's error such as #DIV/0! */
    KILN_SVM_CELL_NUMBER = 1,
    KILN_SVM_CELL_DATE = 2,
    KILN_SVM_CELL_TIME = 3,
    KILN_SVM_CELL_TEXT = 4
} kiln_svm_cell_kind;

/* Clues to the conventions of the sheet that a cell comes from. */
enum {
    KILN_SVM_CLUE_DECIMAL_POINT = 1 << 0,  /* It is a number only with a decimal point. */
    KILN_SVM_CLUE_DECIMAL_COMMA = 1 << 1,  /* It is a number only with a decimal comma. */
    KILN_SVM_CLUE_GROUPED_DIGITS = 1 << 2, /* With one of those two: the other mark groups its digits. */
    KILN_SVM_CLUE_NEEDS_ORDER = 1 << 3,    /* It is a date of three numbers that does not start with a full year. */
    KILN_SVM_CLUE_DOTTED_DATE = 1 << 4     /* Dots separate those numbers, which suggests that the day comes first. */
};

/* Each meaning that a cell's text could have. A meaning that it cannot have is NaN. */
typedef struct kiln_svm_cell {
    kiln_svm_cell_kind kind;
    unsigned clues;
    double with_point; /* the number if the decimal mark is a point: 1234 for "1,234" */
    double with_comma; /* the number if it is a comma: 1.234 for "1,234" */
    double days[3];    /* the date or time as day/month/year, as month/day/year, and as year/month/day */
    double reserved[2];
} kiln_svm_cell;

/* These three read cells as kiln_svm_model_encode does, for an application that works out a sheet's columns itself. The
 * text must have no blanks at its ends, and NULL is a missing value. A number may have groups of digits, a currency
 * sign, a percent sign, and brackets for a minus. */
KILN_API kiln_svm_cell kiln_svm_cell_read(const char *text);

/* Whether the cell has no value, in a column of this format. */
KILN_API bool kiln_svm_cell_is_missing(const char *text, kiln_svm_format format);

/* Gives the value of a cell in a column of dates or times. A cell that does not suit the format is
 * KILN_ERR_BAD_FORMAT, and the message starts with the cell, so that the caller can put its place first. */
KILN_API kiln_status kiln_svm_cell_days(double *days, const char *text, kiln_svm_format format);

#ifdef __cplusplus
}
#endif

#endif
