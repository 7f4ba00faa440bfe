/* A last row of totals, which would pass for a sample far from all the others. */
#include "table.h"

#include "svm/model/date.h"

#include <math.h>

enum {
    LEAST_SUMMANDS = 3 /* other than 0, that make an equal sum no accident */
};

/* A spreadsheet's total is a sum of what it stores, and the file has only what it shows. */
kiln_status cli_refuse_totals(const cli_table *table)
{
    static const double rounding = 0.005;
    const kn_sheet *sheet = &table->sheet;
    size_t last = sheet->row_count - 1;
    size_t shown_in = CLI_NO_COLUMN;
    for (size_t i = 0; table->is_kept[last] && i < table->schema->count; i++) {
        const kiln_svm_column *column = &table->schema->columns[i];
        if (column->role != KILN_SVM_ROLE_NUMBER && (column->role != KILN_SVM_ROLE_LABEL || table->has_class_names))
            continue;
        if (kn_format_has_days(table->formats[table->sources[i]]))
            continue;
        double sum = 0;
        double value = 0;
        size_t summands = 0;
        for (size_t row = 0; row <= last; row++) {
            sum += isnan(value) ? 0 : value;
            summands += fabs(value) > 0;
            cli_table_seek(table, row);
            if (cli_table_number(table, &value, row, table->sources[i]) != KILN_OK)
                return KILN_OK;
        }
        if (fabs(value - sum) > rounding * fabs(sum))
            return KILN_OK;
        if (shown_in == CLI_NO_COLUMN && summands >= LEAST_SUMMANDS && fabs(value) > 0)
            shown_in = table->sources[i];
    }
    if (shown_in == CLI_NO_COLUMN)
        return KILN_OK;
    return KN_CSV_FAIL(&sheet->csv, sheet->rows[last].line, shown_in,
                       "this row has the totals of the rows above, and is no sample; remove it");
}
