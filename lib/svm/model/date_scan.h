/* The numbers, names and clock in the text of a date, for date.c to give a meaning. */
#ifndef KN_SVM_MODEL_DATE_SCAN_H
#define KN_SVM_MODEL_DATE_SCAN_H

#include <stdbool.h>
#include <stddef.h>

enum {
    KN_MONTHS = 12,
    KN_DAY_SECONDS = 24 * 60 * 60,
    KN_DATE_DIGITS = 8 /* as in 20240131; no number of a date has more */
};

typedef struct kn_date_field {
    int value;
    size_t digits;
    char before; /* the first of the marks between it and the part before */
} kn_date_field;

typedef struct kn_date_parts {
    kn_date_field numbers[3];
    size_t count;
    int month;   /* from 1, if it has a name */
    int quarter; /* from 1 */
    int week;    /* from 1 */
    bool has_clock;
    double seconds; /* from midnight in UTC */
} kn_date_parts;

/* Start from {0}. It fails if the text has anything that no date has. */
bool kn_scan_date(kn_date_parts *found, const char *text);

/* pandas writes a duration as "3 days 04:05:06" or "-1 days +23:00:00", and Python as "3 days, 4:05:06". */
bool kn_scan_duration(double *days, const char *at);

#endif
