/* Dates and times, in the spellings of ISO 8601, spreadsheets, pandas and R, as numbers of days. */
#ifndef KN_SVM_MODEL_DATE_H
#define KN_SVM_MODEL_DATE_H

#include "base/error.h"

#include <kiln/svm.h>

/* The orders of day, month and year. Order i is the format KILN_SVM_FORMAT_DATE_DMY + i. */
enum {
    KN_DMY,
    KN_MDY,
    KN_YMD,
    KN_DATE_ORDERS
};

typedef struct kn_date {
    kiln_svm_format kind; /* KILN_SVM_FORMAT_DATE or KILN_SVM_FORMAT_TIME; KILN_SVM_FORMAT_PLAIN for other text */
    bool needs_order;     /* It is three numbers, and the first is not a year of four digits. */
    bool has_dots;        /* Dots part those numbers, which is done only where the day comes first. */
    /* The value in each order, or NaN where the calendar has no such day. */
    double days[KN_DATE_ORDERS];
} kn_date;

/* A date counts from 1970-01-01 in UTC, and one without a zone is in UTC. A time of day counts from midnight. */
kn_date kn_date_read(const char *text);

static inline bool kn_format_has_days(kiln_svm_format format)
{
    return format >= KILN_SVM_FORMAT_TIME;
}

/* Reads a cell of a column that has this format. The message of a failure starts with the cell, and has no place. */
kiln_status kn_date_days(double *days, const char *text, kiln_svm_format format);

/* Such as "day/month/year". */
const char *kn_date_order_name(unsigned order);

#endif
