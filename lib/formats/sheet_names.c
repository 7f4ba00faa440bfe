/* Comparing the names of columns, and finding a column by its name. */
#include "formats/sheet.h"

#include "base/arith.h"
#include "formats/cell.h"

static char folded(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

int kn_compare_names(const void *one, const void *other)
{
    const char *a = *(const char *const *)one;
    const char *b = *(const char *const *)other;
    for (; *a && folded(*a) == folded(*b); a++)
        b++;
    return (unsigned char)folded(*a) - (unsigned char)folded(*b);
}

/* Names that differ only in case stand together, so one order serves both kinds of search. */
static int order_of(const char *a, const char *b, bool exactly)
{
    int order = kn_compare_names(&a, &b);
    return order == 0 && exactly ? strcmp(a, b) : order;
}

static int compare_entries(const void *one, const void *other)
{
    const kn_sheet_name *a = one;
    const kn_sheet_name *b = other;
    int order = order_of(a->name, b->name, true);
    return order != 0 ? order : (a->column > b->column) - (a->column < b->column);
}

kiln_status kn_sheet_sort_names(kn_sheet *sheet)
{
    if (!sheet->header)
        return KILN_OK;
    KILN_TRY(KN_NEW(sheet->names, sheet->width));
    for (size_t i = 0; i < sheet->width; i++)
        if (!kn_sheet_column_is_void(&sheet->columns[i]))
            sheet->names[sheet->name_count++] = (kn_sheet_name){sheet->columns[i].name, i};
    qsort(sheet->names, sheet->name_count, sizeof *sheet->names, compare_entries);
    return KILN_OK;
}

static size_t first_not_before(const kn_sheet *sheet, const char *name, bool exactly)
{
    size_t low = 0;
    for (size_t high = sheet->name_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (order_of(sheet->names[middle].name, name, exactly) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_at(const kn_sheet *sheet, size_t place, const char *name, bool exactly)
{
    return place < sheet->name_count && order_of(sheet->names[place].name, name, exactly) == 0;
}

kiln_status kn_sheet_column_named(const kn_sheet *sheet, size_t *column, const char *name)
{
    bool exactly = is_at(sheet, first_not_before(sheet, name, true), name, true);
    size_t place = first_not_before(sheet, name, exactly);
    *column = is_at(sheet, place, name, exactly) ? sheet->names[place].column : sheet->width;
    if (!is_at(sheet, place + 1, name, exactly))
        return KILN_OK;
    size_t other = sheet->names[place + 1].column;
    return KN_CSV_FAIL(&sheet->csv, sheet->header->line, KN_MAX(*column, other), "%s is also the name of column %zu",
                       kn_quote(name).text, KN_MIN(*column, other) + 1);
}
