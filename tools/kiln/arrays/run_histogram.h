/* The options of kiln run histogram. */
#ifndef KILN_CLI_RUN_HISTOGRAM_H
#define KILN_CLI_RUN_HISTOGRAM_H

#include <kiln/ops.h>

/* Start from {0}. */
typedef struct cli_histogram {
    int64_t bins;
    const char *range;
    const char *edges_path;
    const char *given_edges_path;
    bool clamp;
    bool channels;

    kiln_histogram_params params;
    double *given_edges;
    kiln_tensor edges;
    kiln_tensor outliers;
} cli_histogram;

#define CLI_HISTOGRAM_HELP                                                                                         \
    "  histogram X.npy --bins N [--range LO,HI] [--edges EDGES.npy] [--clamp] [--channels]\n"                      \
    "  histogram X.npy --given-edges EDGES.npy [--clamp] [--channels]\n"                                           \
    "                                int64 counts (default range: that of the finite data); --edges writes the\n"  \
    "                                edges, and --given-edges reads them; --clamp counts what is outside in the\n" \
    "                                end bins; --channels gives a histogram for each index of the last axis\n"

/* As elements of an array of cli_option. */
#define CLI_HISTOGRAM_OPTIONS(of)                                                                                     \
    {"--bins", .integer = &(of).bins, .least = 1, .most = KILN_HISTOGRAM_MAX_BINS}, {"--range", .text = &(of).range}, \
        {"--given-edges", .text = &(of).given_edges_path}, {"--clamp", .flag = &(of).clamp},                          \
        {"--channels", .flag = &(of).channels},                                                                       \
    {                                                                                                                 \
        "--edges", .text = &(of).edges_path                                                                           \
    }

/* Gives CLI_PROCEED, or the exit status once it has printed the fault. For any other op, there must be no option. */
int cli_histogram_take_options(cli_histogram *histogram, bool is_the_op);

void cli_histogram_free(cli_histogram *histogram);

#endif
