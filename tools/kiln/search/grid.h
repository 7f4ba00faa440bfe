/* The points of a search, and how grid.py ranks and reports them. */
#ifndef CLI_SEARCH_GRID_H
#define CLI_SEARCH_GRID_H

#include "base/memory.h"

enum {
    CLI_AXIS_MOST_POINTS = 256,
    CLI_AXIS_MOST_EXPONENT = 1000 /* This keeps each value a normal double. */
};

typedef struct cli_axis {
    bool is_searched; /* An axis that is not searched has one point, with no exponent or value. */
    bool is_default;  /* grid.py prints the exponents of its default axes as integers. */
    size_t count;
    double exponents[CLI_AXIS_MOST_POINTS];
    double values[CLI_AXIS_MOST_POINTS]; /* 2 to the power of each exponent */
} cli_axis;

typedef struct cli_grid_point {
    size_t c; /* indices on the axes */
    size_t gamma;
} cli_grid_point;

typedef struct cli_grid {
    cli_axis c;
    cli_axis gamma;
    bool is_regression;
    double *rates; /* row-major [C, gamma]: the accuracy in percent, or for regression the mean squared error */
} cli_grid;

/* Takes "BEGIN,END,STEP" or "null", or NULL for the default. Gives NULL, or what is wrong with the text. */
const char *cli_axis_parse(cli_axis *axis, const char *text, const char *default_text);

double cli_grid_rate(const cli_grid *grid, cli_grid_point point);

/* Visits the points from coarse to fine. The best is the first with the best rate, unless its gamma has that rate with
 * a smaller C. `log` gets a line for each point with the best so far, and `table` the lines of a .out file. */
cli_grid_point cli_grid_rank(const cli_grid *grid, kn_bytes *log, kn_bytes *table);

/* Prints a line with the point's searched values and its rate. */
void cli_grid_print_point(kn_bytes *text, const cli_grid *grid, cli_grid_point point);

/* This is in heat_map.c. It appends an SVG document that shows the rates. The title may hold any bytes. */
void cli_heat_map_print(kn_bytes *svg, const cli_grid *grid, cli_grid_point best, const char *title);

#endif
