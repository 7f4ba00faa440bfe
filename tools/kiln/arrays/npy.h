/* NumPy's .npy files, versions 1 to 3. */
#ifndef CLI_ARRAYS_NPY_H
#define CLI_ARRAYS_NPY_H

#include "base/memory.h"

#include <kiln/tensor.h>

typedef struct cli_npy {
    kiln_tensor layout; /* It has no buffer. Fortran order shows in the strides. */
    uint64_t count;     /* The number of elements. */
    void *elements;     /* They are aligned and in the host's byte order. A parsed file's lie within its bytes. */
} cli_npy;

bool cli_is_npy(const kn_bytes *file);

/* Parses a file in place. It allocates nothing, and may rewrite the file's bytes. */
kiln_status cli_npy_parse(cli_npy *array, kn_bytes *file, const char *name);

/* Gives the element at an offset, which is counted in elements, as a double. */
double cli_npy_value(const cli_npy *array, int64_t offset);

/* Appends all that comes before the elements of a row-major array. */
void cli_npy_print_header(kn_bytes *out, kiln_type type, int rank, const int64_t *shape);

#endif
