/* Moving arrays between .npy files and the device. */
#ifndef CLI_ARRAYS_ARRAYS_H
#define CLI_ARRAYS_ARRAYS_H

#include "npy.h"

typedef struct cli_array {
    kn_bytes file;
    cli_npy npy;
} cli_array;

/* The caller frees array->file.data in any case. */
kiln_status cli_array_load(cli_array *array, const char *path);

kiln_status cli_array_upload(kiln_context *context, kiln_tensor *tensor, const cli_array *array);

/* Creates the tensor whose type and shape an op's check has described. */
kiln_status cli_tensor_allocate(kiln_context *context, kiln_tensor *tensor);

/* Copies a tensor that is row-major, and fills its buffer, to the host. Start the array from {0}, and free its elements
 * in any case. Another call replaces them. */
kiln_status cli_tensor_download(kiln_queue *queue, cli_npy *array, const kiln_tensor *tensor);

/* The array must be row-major. */
kiln_status cli_array_save(const cli_npy *array, const char *path);

#endif
