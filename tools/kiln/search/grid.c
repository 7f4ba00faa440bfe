#include "grid.h"
#include "support/options.h"

#include "base/number.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* This keeps rounding from dropping the last point of an axis such as 0,0.3,0.1. */
#define END_SLACK 1e-9

const char *cli_axis_parse(cli_axis *axis, const char *text, const char *default_text)
{
    axis->is_default = !text;
    text = text ? text : default_text;
    axis->is_searched = strcmp(text, "null") != 0;
    axis->count = 1;
    if (!axis->is_searched)
        return NULL;
    double numbers[3];
    if (!cli_parse_numbers(numbers, 3, text))
        return "is neither BEGIN,END,STEP nor null";
    double steps = (numbers[1] - numbers[0]) / numbers[2];
    if (fabs(numbers[0]) > CLI_AXIS_MOST_EXPONENT || fabs(numbers[1]) > CLI_AXIS_MOST_EXPONENT)
        return "has an exponent beyond 1000";
    if (numbers[2] == 0 || steps < 0)
        return "has a step that does not lead from its beginning to its end";
    if (steps + END_SLACK >= CLI_AXIS_MOST_POINTS)
        return "has more than 256 points";
    axis->count = (size_t)(steps + END_SLACK) + 1;
    for (size_t i = 0; i < axis->count; i++) {
        axis->exponents[i] = i == 0 ? numbers[0] : axis->exponents[i - 1] + numbers[2];
        axis->values[i] = pow(2, axis->exponents[i]);
    }
    return NULL;
}

double cli_grid_rate(const cli_grid *grid, cli_grid_point point)
{
    return grid->rates[point.c * grid->gamma.count + point.gamma];
}

/* Formats a number as Python prints a float: with the fewest digits that read back as it, and never as an integer. */
static kn_number_text float_text(double value)
{
    kn_number_text number = {""};
    double read_back = NAN;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG && read_back != value; digits++) {
        number = kn_number_with_digits(value, digits);
        cli_parse_numbers(&read_back, 1, number.text);
    }
    size_t length = strlen(number.text);
    if (strspn(number.text, "-0123456789") == length)
        memcpy(number.text + length, ".0", sizeof ".0");
    return number;
}

typedef struct line_style {
    const char *c_name;
    const char *gamma_name;
    const char *rate_name;
    const char *separator;
    bool has_exponents;
} line_style;

static void print_coordinate(kn_bytes *text, const cli_axis *axis, size_t at, const char *name, const line_style *style)
{
    if (!axis->is_searched)
        return;
    double value = style->has_exponents ? axis->exponents[at] : axis->values[at];
    kn_number_text number = style->has_exponents && axis->is_default ? kn_number(value) : float_text(value);
    kn_bytes_print(text, "%s%s%s", name, number.text, style->separator);
}

static void print_point(kn_bytes *text, const cli_grid *grid, cli_grid_point point, const line_style *style,
                        const char *end)
{
    print_coordinate(text, &grid->c, point.c, style->c_name, style);
    print_coordinate(text, &grid->gamma, point.gamma, style->gamma_name, style);
    kn_bytes_print(text, "%s%s%s", style->rate_name, float_text(cli_grid_rate(grid, point)).text, end);
}

void cli_grid_print_point(kn_bytes *text, const cli_grid *grid, cli_grid_point point)
{
    print_point(text, grid, point, &(line_style){"", "", "", " ", false}, "\n");
}

/* Gives the index that grid.py visits at this step. It starts in the middle, and then alternates between the two
 * halves, each of which it visits in this same order. */
static size_t bisection_index(size_t step, size_t count)
{
    size_t first = 0;
    for (; step > 0; step = (step - 1) / 2) {
        bool is_upper = step % 2 == 0;
        first += is_upper ? count / 2 + 1 : 0;
        count = is_upper ? (count - 1) / 2 : count / 2;
    }
    return first + count / 2;
}

static bool beats(const cli_grid *grid, cli_grid_point point, cli_grid_point best)
{
    double rate = cli_grid_rate(grid, point);
    double best_rate = cli_grid_rate(grid, best);
    if (rate != best_rate)
        return grid->is_regression ? rate < best_rate : rate > best_rate;
    return point.gamma == best.gamma && grid->c.values[point.c] < grid->c.values[best.c];
}

static cli_grid_point point_at_step(const cli_grid *grid, size_t c_step, size_t gamma_step)
{
    return (cli_grid_point){bisection_index(c_step, grid->c.count), bisection_index(gamma_step, grid->gamma.count)};
}

static void print_visit(kn_bytes *log, kn_bytes *table, const cli_grid *grid, cli_grid_point point, cli_grid_point best)
{
    kn_bytes_print(log, "[local] ");
    print_point(log, grid, point, &(line_style){"", "", "", " ", true}, " (best ");
    print_point(log, grid, best, &(line_style){"c=", "g=", "rate=", ", ", false}, ")\n");
    print_point(table, grid, point, &(line_style){"log2c=", "log2g=", "rate=", " ", true}, "\n");
}

cli_grid_point cli_grid_rank(const cli_grid *grid, kn_bytes *log, kn_bytes *table)
{
    cli_grid_point best = point_at_step(grid, 0, 0);
    /* Whichever axis has had the smaller share of its values gets its next, paired with those of the other so far. */
    for (size_t cs = 0, gammas = 0; cs < grid->c.count || gammas < grid->gamma.count;) {
        bool adds_c = cs * grid->gamma.count < gammas * grid->c.count;
        for (size_t other = 0; other < (adds_c ? gammas : cs); other++) {
            cli_grid_point point = point_at_step(grid, adds_c ? cs : other, adds_c ? other : gammas);
            best = beats(grid, point, best) ? point : best;
            print_visit(log, table, grid, point, best);
        }
        ++*(adds_c ? &cs : &gammas);
    }
    return best;
}
