/* A search's rates as a picture. */
#ifndef KILN_CLI_HEAT_MAP_H
#define KILN_CLI_HEAT_MAP_H

#include "grid.h"

/* Appends an SVG document. The title may hold any bytes. */
void cli_heat_map_print(kn_bytes *svg, const cli_grid *grid, cli_grid_point best, const char *title);

#endif
