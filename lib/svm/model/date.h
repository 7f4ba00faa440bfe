/* Dates and times, as ISO 8601, spreadsheets, pandas and R write them, read as numbers of days. */
#ifndef KN_SVM_MODEL_DATE_H
#define KN_SVM_MODEL_DATE_H

#include <kiln/svm_columns.h>

#include <math.h>

/* Gives a cell that has no meaning as a number or a date yet. */
static inline kiln_svm_cell kn_cell_of_kind(kiln_svm_cell_kind kind)
{
    const double none = (double)NAN;
    return (kiln_svm_cell){kind, 0, none, none, {none, none, none}, {0}};
}

/* Gives a date, a time or text. A date counts from 1970-01-01 in UTC, and one without a zone is in UTC. A time of day
 * counts from midnight. */
kiln_svm_cell kn_date_read(const char *text);

static inline bool kn_format_has_days(kiln_svm_format format)
{
    return format >= KILN_SVM_FORMAT_TIME;
}

#endif
