/* What a sheet's cell holds: nothing, text, or a number as some locale writes it. */
#ifndef KN_SVM_MODEL_CELL_H
#define KN_SVM_MODEL_CELL_H

#include <stdbool.h>

/* Signs of how a sheet writes its numbers. */
enum {
    KN_DECIMAL_POINT = 1 << 0,
    KN_DECIMAL_COMMA = 1 << 1,
    KN_GROUPED_DIGITS = 1 << 2, /* by the other of those two marks */
    KN_WHOLE_HUNDREDS = 1 << 3  /* such as 950, beside which 1.250 may well be larger */
};

typedef struct kn_cell {
    bool is_missing;
    bool is_number; /* in at least one of the two readings */
    /* With a decimal point, and with a decimal comma; NaN where it is no number. They differ in "1,234". */
    double with_point;
    double with_comma;
    unsigned signs; /* no mark, unless only one reading fits */
} kn_cell;

/* A number may have groups of digits, a currency sign, a percent sign, and brackets for a minus. */
kn_cell kn_cell_read(const char *text);

/* Its is_missing alone. */
bool kn_cell_is_missing(const char *text);

#endif
