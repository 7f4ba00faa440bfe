/* The options of kiln run histogram. */
#ifndef KILN_CLI_RUN_HISTOGRAM_H
#define KILN_CLI_RUN_HISTOGRAM_H

#include <kiln/ops.h>

/* Start from {0}. */
typedef struct cli_histogram {
    int64_t bins;
    const char *range;
    const char *edges_path;

    kiln_histogram_params params;
    kiln_tensor edges;
    kiln_tensor outliers;
} cli_histogram;

#define CLI_HISTOGRAM_HELP                                             \
    "  histogram X.npy --bins N [--range LO,HI] [--edges EDGES.npy]\n" \
    "                                int64 counts (default range: that of the finite data)\n"

/* As elements of an array of cli_option. */
#define CLI_HISTOGRAM_OPTIONS(of)                                                                                     \
    {"--bins", .integer = &(of).bins, .least = 1, .most = KILN_HISTOGRAM_MAX_BINS}, {"--range", .text = &(of).range}, \
    {                                                                                                                 \
        "--edges", .text = &(of).edges_path                                                                           \
    }

/* Gives CLI_PROCEED, or the exit status once it has printed the fault. For any other op, there must be no option. */
int cli_histogram_take_options(cli_histogram *histogram, bool is_the_op);

#endif
