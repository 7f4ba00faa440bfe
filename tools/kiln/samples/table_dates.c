/* Settling whether a column's 01/02/03 has its day, its month or its year first. */
#include "table.h"

#include "base/arith.h"
#include "svm/model/date.h"

#include <math.h>

/* What a source's dates show, among those that need an order. */
typedef struct evidence {
    size_t fits[KN_DATE_ORDERS];
    double earliest[KN_DATE_ORDERS];
    double latest[KN_DATE_ORDERS];
    bool lacks_dots;
    const char *doubtful; /* the first cell that is another day in another order, or NULL */
    size_t doubtful_row;
    unsigned orders; /* a bit for each that is possible */
} evidence;

static void weigh(evidence *found, const char *cell, size_t row)
{
    kn_date date = kn_date_read(cell);
    if (date.kind != KILN_SVM_FORMAT_DATE || !date.needs_order)
        return;
    found->lacks_dots |= !date.has_dots;
    for (unsigned order = 0; order < KN_DATE_ORDERS; order++) {
        double days = date.days[order];
        if (isnan(days))
            continue;
        bool is_first = found->fits[order]++ == 0;
        found->earliest[order] = is_first ? days : fmin(found->earliest[order], days);
        found->latest[order] = is_first ? days : fmax(found->latest[order], days);
        if (!found->doubtful && fabs(days - date.days[(order + 1) % KN_DATE_ORDERS]) > 0) {
            found->doubtful = cell;
            found->doubtful_row = row;
        }
    }
}

/* They are those that fit most cells. A short year is seldom first, so that order stays only where it would bring the
 * dates closer together. */
static unsigned possible_orders(const evidence *found)
{
    size_t most = KN_MAX(found->fits[KN_DMY], KN_MAX(found->fits[KN_MDY], found->fits[KN_YMD]));
    unsigned orders = 0;
    bool is_year_first_closer = true;
    for (unsigned order = KN_DMY; most > 0 && order <= KN_MDY; order++) {
        if (found->fits[order] < most || (orders != 0 && !found->lacks_dots))
            continue;
        orders |= 1U << order;
        is_year_first_closer &=
            found->latest[KN_YMD] - found->earliest[KN_YMD] < found->latest[order] - found->earliest[order];
    }
    return most > 0 && found->fits[KN_YMD] == most && is_year_first_closer ? orders | 1U << KN_YMD : orders;
}

static bool is_single(unsigned orders)
{
    return orders != 0 && (orders & (orders - 1)) == 0;
}

/* `shown` has the orders that the sheet's other columns have beyond doubt. */
static kiln_status settle(cli_table *table, size_t source, const evidence *found, unsigned shown)
{
    unsigned orders = is_single(found->orders & shown) ? found->orders & shown : found->orders;
    if (orders == 0 || (!is_single(orders) && !found->doubtful))
        return KILN_OK;
    unsigned first = orders & 1U << KN_DMY ? KN_DMY : orders & 1U << KN_MDY ? KN_MDY : KN_YMD;
    table->formats[source] = (kiln_svm_format)(KILN_SVM_FORMAT_DATE_DMY + first);
    if (is_single(orders))
        return KILN_OK;
    static const char *const words[KN_DATE_ORDERS] = {"dmy", "mdy", "ymd"};
    unsigned second = first == KN_DMY && orders & 1U << KN_MDY ? KN_MDY : KN_YMD;
    return KN_CSV_FAIL(&table->sheet.csv, table->sheet.rows[found->doubtful_row].line, source,
                       "%s may be %s or %s, and the other dates do not tell; give --date-order %s or --date-order %s",
                       kn_quote(found->doubtful).text, kn_date_order_name(first), kn_date_order_name(second),
                       words[first], words[second]);
}

static kiln_status settle_by_evidence(cli_table *table, evidence *found)
{
    const kn_sheet *sheet = &table->sheet;
    for (size_t row = 0; row < sheet->row_count; row++) {
        cli_table_seek(table, row);
        for (size_t i = 0; i < sheet->width; i++)
            if (table->formats[i] == KILN_SVM_FORMAT_DATE)
                weigh(&found[i], table->cells[i], row);
    }
    unsigned shown = 0;
    for (size_t i = 0; i < sheet->width; i++) {
        found[i].orders = possible_orders(&found[i]);
        shown |= is_single(found[i].orders) && found[i].lacks_dots ? found[i].orders : 0;
    }
    for (size_t i = 0; i < sheet->width; i++)
        KILN_TRY(cli_table_note(table, i, settle(table, i, &found[i], shown)));
    return KILN_OK;
}

/* The option comes first, then the order that a model was trained with, and then what the sheet shows. */
kiln_status cli_settle_dates(cli_table *table)
{
    bool has_open_order = false;
    for (size_t i = 0; i < table->sheet.width; i++) {
        if (table->options->date_order && table->formats[i] >= KILN_SVM_FORMAT_DATE)
            table->formats[i] = (kiln_svm_format)(KILN_SVM_FORMAT_DATE + table->options->date_order);
        has_open_order |= table->formats[i] == KILN_SVM_FORMAT_DATE;
    }
    if (!has_open_order)
        return KILN_OK;
    evidence *found = NULL;
    KILN_TRY(KN_NEW(found, table->sheet.width));
    kiln_status status = settle_by_evidence(table, found);
    free(found);
    return status;
}
