/* Gathering a sheet's problems, so that one run reports them all. */
#include "table.h"

enum {
    MOST_IN_COLUMN = 10, /* that are listed; the rest are counted */
    MOST_OUTSIDE_COLUMNS = 40
};

kiln_status cli_table_note(cli_table *table, size_t source, kiln_status status)
{
    if (status != KILN_ERR_BAD_FORMAT)
        return status;
    cli_faults *faults = &table->faults;
    if (source == CLI_NO_COLUMN && faults->lines.data && strstr(faults->lines.data, kiln_last_error()))
        return KILN_OK; /* Two columns of one name each find the other. */
    faults->count++;
    if (source == CLI_NO_COLUMN ? faults->outside_columns++ < MOST_OUTSIDE_COLUMNS
                                : faults->in_column[source]++ < MOST_IN_COLUMN)
        kn_bytes_print(&faults->lines, "%s\n", kiln_last_error());
    return KILN_OK;
}

kiln_status cli_table_conclude(cli_table *table, kiln_status status)
{
    cli_faults *faults = &table->faults;
    const char *name = table->sheet.csv.name;
    if (faults->count == 0)
        return status;
    if (status != KILN_OK) {
        faults->count++;
        kn_bytes_print(&faults->lines, "%s\n", kiln_last_error());
    }
    if (faults->outside_columns > MOST_OUTSIDE_COLUMNS)
        kn_bytes_print(&faults->lines, "%s: %zu more problems with its rows or its header\n", name,
                       faults->outside_columns - MOST_OUTSIDE_COLUMNS);
    for (size_t i = 0; faults->in_column && i < table->sheet.width; i++)
        if (faults->in_column[i] > MOST_IN_COLUMN)
            kn_bytes_print(&faults->lines, "%s: %zu more problems in column %zu\n", name,
                           faults->in_column[i] - MOST_IN_COLUMN, i + 1);
    KILN_TRY(kn_bytes_status(&faults->lines));
    if (faults->count == 1)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%.*s", (int)faults->lines.size - 1, faults->lines.data);
    fputs(faults->lines.data, stderr);
    return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s has %zu problems, which are listed above", name, faults->count);
}
