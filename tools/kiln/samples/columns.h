/* A number for each sample, from a file of its own: a .npy vector, or text with one a line. */
#ifndef KILN_CLI_COLUMNS_H
#define KILN_CLI_COLUMNS_H

#include "base/memory.h"

typedef struct cli_column_kind cli_column_kind;

extern const cli_column_kind cli_label_column;
extern const cli_column_kind cli_class_column;
extern const cli_column_kind cli_weight_column;

/* There must be just `rows` values. The caller frees them in any case. */
kiln_status cli_column_load(double **values, const char *path, uint64_t rows, const cli_column_kind *kind);

#endif
