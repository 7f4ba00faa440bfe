/* Drawing the rates of a grid search as SVG. C grows to the right and gamma upwards. Lengths are whole pixels, so that
 * cells meet without seams. */
#include "grid.h"

#include "base/arith.h"
#include "base/number.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    LEFT = 76, /* the margins around the cells */
    TOP = 84,
    RIGHT = 140,
    BOTTOM = 64,
    CELL_WIDTH = 56, /* the preferred size of a cell, which has room for the rate */
    CELL_HEIGHT = 36,
    LEAST_WIDTH = 400, /* These four limit the size of all the cells together. */
    MOST_WIDTH = 1200,
    LEAST_HEIGHT = 160,
    MOST_HEIGHT = 760,
    TICK_WIDTH = 40, /* the room that a label on an axis needs */
    TICK_HEIGHT = 18,
    BASELINE = 4, /* A text's baseline lies this far below its middle. */
    RAMP_STEPS = 4,
    LEGEND_GAP = 24,
    LEGEND_WIDTH = 18,
    LEGEND_TICKS = 5,
    TITLE_SIZE = 18,
    SHOWN_DIGITS = 4
};

/* Blue through grey to yellow grows steadily lighter, so it reads the same with any colour blindness, and in print. */
static const unsigned char ramp[RAMP_STEPS + 1][3] = {
    {8, 32, 80}, {52, 80, 128}, {124, 128, 134}, {196, 180, 112}, {255, 234, 96}};

typedef struct picture {
    kn_bytes *svg;
    const cli_grid *grid;
    double best_rate;
    double worst_rate;
    int cell_width;
    int cell_height;
    int width; /* These two are the size of all the cells together. */
    int height;
} picture;

typedef struct colour_text {
    char text[sizeof "#rrggbb"];
} colour_text;

static kn_number_text shown(double value)
{
    return kn_number_with_digits(value, SHOWN_DIGITS);
}

/* Gives 0 for the worst rate and 1 for the best. The root spends most of the colours near the best rate. */
static double merit_of(const picture *map, double rate)
{
    double shortfall = (rate - map->best_rate) / (map->worst_rate - map->best_rate);
    return rate == map->best_rate ? 1 : shortfall < 1 ? 1 - sqrt(shortfall) : 0;
}

static double rate_with_merit(const picture *map, double merit)
{
    return map->best_rate + (map->worst_rate - map->best_rate) * (1 - merit) * (1 - merit);
}

static colour_text colour_of(double merit)
{
    double position = merit * RAMP_STEPS;
    size_t below = KN_MIN((size_t)position, RAMP_STEPS - 1);
    unsigned char mixed[3];
    for (size_t i = 0; i < 3; i++)
        mixed[i] =
            (unsigned char)lround(ramp[below][i] + (ramp[below + 1][i] - ramp[below][i]) * (position - (double)below));
    colour_text colour;
    snprintf(colour.text, sizeof colour.text, "#%02x%02x%02x", mixed[0], mixed[1], mixed[2]);
    return colour;
}

/* Gives a point's rank by value, whichever way the axis was given. */
static int rank_of(const cli_axis *axis, size_t at)
{
    return (int)(axis->values[0] <= axis->values[axis->count - 1] ? at : axis->count - 1 - at);
}

static int left_of(const picture *map, size_t c)
{
    return LEFT + rank_of(&map->grid->c, c) * map->cell_width;
}

static int top_of(const picture *map, size_t gamma)
{
    return TOP + map->height - (rank_of(&map->grid->gamma, gamma) + 1) * map->cell_height;
}

static void print_label(const picture *map, int x, int y, const char *attributes, const char *text)
{
    kn_bytes_print(map->svg, "<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y + BASELINE, attributes, text);
}

static void print_upright_label(const picture *map, int x, const char *text)
{
    kn_bytes_print(
        map->svg,
        "<text transform=\"translate(%d %d) rotate(-90)\" font-size=\"14\" text-anchor=\"middle\">%s</text>\n", x,
        TOP + map->height / 2, text);
}

static void open_cell_rect(const picture *map, cli_grid_point point)
{
    kn_bytes_print(map->svg, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" ", left_of(map, point.c),
                   top_of(map, point.gamma), map->cell_width, map->cell_height);
}

static void describe_point(const picture *map, cli_grid_point point)
{
    const cli_grid *grid = map->grid;
    kn_bytes_print(map->svg, grid->is_regression ? "mean squared error %s at " : "accuracy %s%% at ",
                   kn_number(cli_grid_rate(grid, point)).text);
    if (grid->c.is_searched)
        kn_bytes_print(map->svg, "C = %g%s", grid->c.values[point.c], grid->gamma.is_searched ? ", " : "");
    if (grid->gamma.is_searched)
        kn_bytes_print(map->svg, "gamma = %g", grid->gamma.values[point.gamma]);
}

static void print_cell(const picture *map, cli_grid_point point)
{
    double rate = cli_grid_rate(map->grid, point);
    double merit = merit_of(map, rate);
    open_cell_rect(map, point);
    kn_bytes_print(map->svg, "class=\"cell\" fill=\"%s\"><title>", colour_of(merit).text);
    describe_point(map, point);
    kn_bytes_print(map->svg, "</title></rect>\n");
    if (map->cell_width >= CELL_WIDTH && map->cell_height >= TICK_HEIGHT)
        print_label(map, left_of(map, point.c) + map->cell_width / 2, top_of(map, point.gamma) + map->cell_height / 2,
                    merit < 0.5 ? "font-size=\"11\" text-anchor=\"middle\" fill=\"#fff\""
                                : "font-size=\"11\" text-anchor=\"middle\" fill=\"#000\"",
                    shown(rate).text);
}

static void print_cells(const picture *map, cli_grid_point best)
{
    for (size_t c = 0; c < map->grid->c.count; c++)
        for (size_t gamma = 0; gamma < map->grid->gamma.count; gamma++)
            print_cell(map, (cli_grid_point){c, gamma});
    open_cell_rect(map, best);
    kn_bytes_print(map->svg, "id=\"best\" fill=\"none\" stroke=\"#000\" stroke-width=\"3\"/>\n");
}

static void print_c_axis(const picture *map)
{
    const cli_axis *axis = &map->grid->c;
    for (size_t at = 0; at < axis->count; at += kn_divide_up(TICK_WIDTH, (uint64_t)map->cell_width))
        print_label(map, left_of(map, at) + map->cell_width / 2, TOP + map->height + TICK_HEIGHT - BASELINE,
                    "text-anchor=\"middle\"", shown(axis->exponents[at]).text);
    print_label(map, LEFT + map->width / 2, TOP + map->height + BOTTOM - LEGEND_GAP,
                "font-size=\"14\" text-anchor=\"middle\"", "log2(C)");
}

static void print_gamma_axis(const picture *map)
{
    const cli_axis *axis = &map->grid->gamma;
    for (size_t at = 0; at < axis->count; at += kn_divide_up(TICK_HEIGHT, (uint64_t)map->cell_height))
        print_label(map, LEFT - 2 * BASELINE, top_of(map, at) + map->cell_height / 2, "text-anchor=\"end\"",
                    shown(axis->exponents[at]).text);
    print_upright_label(map, LEGEND_GAP, "log2(gamma)");
}

static void print_legend(const picture *map)
{
    int left = LEFT + map->width + LEGEND_GAP;
    kn_bytes_print(map->svg, "<linearGradient id=\"ramp\" x1=\"0\" y1=\"1\" x2=\"0\" y2=\"0\">\n");
    for (size_t i = 0; i <= RAMP_STEPS; i++) {
        double merit = (double)i / RAMP_STEPS;
        kn_bytes_print(map->svg, "<stop offset=\"%s\" stop-color=\"%s\"/>\n", shown(merit).text, colour_of(merit).text);
    }
    kn_bytes_print(map->svg,
                   "</linearGradient>\n<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"url(#ramp)\"/>\n",
                   left, TOP, LEGEND_WIDTH, map->height);
    for (int tick = 0; tick < (map->worst_rate == map->best_rate ? 1 : LEGEND_TICKS); tick++)
        print_label(map, left + LEGEND_WIDTH + 2 * BASELINE, TOP + map->height * tick / (LEGEND_TICKS - 1),
                    "class=\"legend\"", shown(rate_with_merit(map, 1 - (double)tick / (LEGEND_TICKS - 1))).text);
    print_upright_label(map, LEFT + map->width + RIGHT - LEGEND_GAP,
                        map->grid->is_regression ? "mean squared error" : "accuracy (%)");
}

/* Appends any bytes so that none is markup. What is not UTF-8, or is forbidden in XML, becomes U+FFFD. */
static void print_escaped(kn_bytes *xml, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code = kn_utf8_take(&text, end);
        bool is_allowed = code >= ' ' && code != 0xFFFE && code != 0xFFFF && code != KN_NO_CHARACTER;
        if (code >= ' ' && code <= '~' && !strchr("<>&\"'", (int)code))
            kn_bytes_print(xml, "%c", (char)code);
        else
            kn_bytes_print(xml, "&#%" PRIu32 ";", is_allowed ? code : KN_REPLACEMENT_CHARACTER);
    }
}

/* A long title shrinks to fit, with letters taken as 0.6 of the font's size wide. */
static void print_heading(const picture *map, cli_grid_point best, const char *title)
{
    double size = KN_MIN(TITLE_SIZE, (map->width + RIGHT) / (0.6 * (double)strlen(title)));
    kn_bytes_print(map->svg, "<text id=\"name\" x=\"%d\" y=\"%d\" font-size=\"%s\" font-weight=\"bold\">", LEFT,
                   2 * TITLE_SIZE, shown(size).text);
    print_escaped(map->svg, title);
    kn_bytes_print(map->svg, "</text>\n<text x=\"%d\" y=\"%d\" font-size=\"13\">Best (outlined): ", LEFT,
                   TOP - LEGEND_GAP);
    describe_point(map, best);
    kn_bytes_print(map->svg, "</text>\n");
}

static int cell_size(size_t count, int preferred, int least_total, int most_total)
{
    return KN_MAX(least_total / (int)count, KN_MIN(preferred, most_total / (int)count));
}

static picture lay_out(kn_bytes *svg, const cli_grid *grid, cli_grid_point best)
{
    picture map = {.svg = svg, .grid = grid, .best_rate = cli_grid_rate(grid, best)};
    map.worst_rate = map.best_rate;
    for (size_t i = 0; i < grid->c.count * grid->gamma.count; i++)
        if (fabs(grid->rates[i] - map.best_rate) > fabs(map.worst_rate - map.best_rate))
            map.worst_rate = grid->rates[i];
    map.cell_width = cell_size(grid->c.count, CELL_WIDTH, LEAST_WIDTH, MOST_WIDTH);
    map.cell_height = cell_size(grid->gamma.count, CELL_HEIGHT, LEAST_HEIGHT, MOST_HEIGHT);
    map.width = map.cell_width * (int)grid->c.count;
    map.height = map.cell_height * (int)grid->gamma.count;
    return map;
}

void cli_heat_map_print(kn_bytes *svg, const cli_grid *grid, cli_grid_point best, const char *title)
{
    picture map = lay_out(svg, grid, best);
    int width = LEFT + map.width + RIGHT;
    int height = TOP + map.height + BOTTOM;
    kn_bytes_print(svg,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
                   "font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n"
                   "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                   width, height, width, height);
    print_heading(&map, best, title);
    print_cells(&map, best);
    if (grid->c.is_searched)
        print_c_axis(&map);
    if (grid->gamma.is_searched)
        print_gamma_axis(&map);
    print_legend(&map);
    kn_bytes_print(svg, "</svg>\n");
}
