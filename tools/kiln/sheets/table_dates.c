/* Deciding whether a column's 01/02/03 has its day, its month or its year first. */
#include "table.h"

#include "base/arith.h"

#include <math.h>

/* These index kiln_svm_cell.days. Order i is the format KILN_SVM_FORMAT_DATE_DMY + i. */
enum {
    DMY,
    MDY,
    YMD,
    ORDERS
};

/* What a source's dates show, among those that need an order. */
typedef struct evidence {
    size_t fits[ORDERS];
    double earliest[ORDERS];
    double latest[ORDERS];
    bool lacks_dots;
    const char *ambiguous; /* the first cell that is another day in another order, or NULL */
    size_t ambiguous_row;
    unsigned orders; /* a bit for each that is possible */
} evidence;

static void add_evidence(evidence *found, const char *cell, size_t row)
{
    kiln_svm_cell date = kiln_svm_cell_read(cell);
    if (!(date.clues & KILN_SVM_CLUE_NEEDS_ORDER))
        return;
    found->lacks_dots |= !(date.clues & KILN_SVM_CLUE_DOTTED_DATE);
    for (unsigned order = 0; order < ORDERS; order++) {
        double days = date.days[order];
        if (isnan(days))
            continue;
        bool is_first = found->fits[order]++ == 0;
        found->earliest[order] = is_first ? days : fmin(found->earliest[order], days);
        found->latest[order] = is_first ? days : fmax(found->latest[order], days);
        if (!found->ambiguous && fabs(days - date.days[(order + 1) % ORDERS]) > 0) {
            found->ambiguous = cell;
            found->ambiguous_row = row;
        }
    }
}

/* The possible orders are those that fit the most cells. A short year seldom comes first, so that order is kept only if
 * it would bring the dates closer together. */
static unsigned possible_orders(const evidence *found)
{
    size_t most = KN_MAX(found->fits[DMY], KN_MAX(found->fits[MDY], found->fits[YMD]));
    unsigned orders = 0;
    bool is_year_first_closer = true;
    for (unsigned order = DMY; most > 0 && order <= MDY; order++) {
        if (found->fits[order] < most || (orders != 0 && !found->lacks_dots))
            continue;
        orders |= 1U << order;
        is_year_first_closer &=
            found->latest[YMD] - found->earliest[YMD] < found->latest[order] - found->earliest[order];
    }
    return most > 0 && found->fits[YMD] == most && is_year_first_closer ? orders | 1U << YMD : orders;
}

static bool is_single(unsigned orders)
{
    return orders != 0 && (orders & (orders - 1)) == 0;
}

/* `shown` has the orders that the sheet's other columns have beyond doubt. */
static kiln_status resolve(cli_table *table, size_t source, const evidence *found, unsigned shown)
{
    unsigned orders = is_single(found->orders & shown) ? found->orders & shown : found->orders;
    if (orders == 0 || (!is_single(orders) && !found->ambiguous))
        return KILN_OK;
    unsigned first = orders & 1U << DMY ? DMY : orders & 1U << MDY ? MDY : YMD;
    table->formats[source] = (kiln_svm_format)(KILN_SVM_FORMAT_DATE_DMY + first);
    if (is_single(orders))
        return KILN_OK;
    static const char *const words[ORDERS] = {"dmy", "mdy", "ymd"};
    unsigned second = first == DMY && orders & 1U << MDY ? MDY : YMD;
    return CLI_CSV_FAIL(&table->sheet.csv, table->sheet.rows[found->ambiguous_row].line, source,
                        "%s may be %s or %s, and the other dates do not tell; give --date-order %s or --date-order %s",
                        kn_quote(found->ambiguous).text, cli_date_order_name(table->formats[source]),
                        cli_date_order_name((kiln_svm_format)(KILN_SVM_FORMAT_DATE_DMY + second)), words[first],
                        words[second]);
}

static kiln_status resolve_by_evidence(cli_table *table, evidence *found)
{
    const cli_sheet *sheet = &table->sheet;
    for (size_t row = 0; row < sheet->row_count; row++) {
        cli_table_seek(table, row);
        for (size_t i = 0; i < sheet->width; i++)
            if (table->formats[i] == KILN_SVM_FORMAT_DATE)
                add_evidence(&found[i], table->cells[i], row);
    }
    unsigned shown = 0;
    for (size_t i = 0; i < sheet->width; i++) {
        found[i].orders = possible_orders(&found[i]);
        shown |= is_single(found[i].orders) && found[i].lacks_dots ? found[i].orders : 0;
    }
    for (size_t i = 0; i < sheet->width; i++)
        KILN_TRY(cli_table_note_fault(table, i, resolve(table, i, &found[i], shown)));
    return KILN_OK;
}

/* --date-order decides first, then the order that a model was trained with, and then the sheet's own dates. */
kiln_status cli_resolve_date_orders(cli_table *table)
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
    kiln_status status = resolve_by_evidence(table, found);
    free(found);
    return status;
}
