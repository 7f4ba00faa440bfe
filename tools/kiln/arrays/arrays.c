#include "arrays.h"

#include "base/file.h"

kiln_status cli_array_load(cli_array *array, const char *path)
{
    KILN_TRY(kn_load_file(&array->file, path));
    return cli_npy_parse(&array->npy, &array->file, path);
}

kiln_status cli_array_upload(kiln_context *context, kiln_tensor *tensor, const cli_array *array)
{
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    params.contents = array->npy.elements;
    *tensor = array->npy.layout;
    return kiln_buffer_create(context, &tensor->buffer, array->npy.count * kiln_type_size(tensor->type), &params);
}

kiln_status cli_tensor_allocate(kiln_context *context, kiln_tensor *tensor)
{
    const kiln_tensor described = *tensor;
    return kiln_tensor_create(context, tensor, described.type, described.rank, described.shape, NULL);
}

kiln_status cli_tensor_download(kiln_queue *queue, cli_npy *array, const kiln_tensor *tensor)
{
    uint64_t bytes = kiln_buffer_size(tensor->buffer);
    free(array->elements);
    array->elements = kn_allocate(bytes, 1);
    array->count = bytes / kiln_type_size(tensor->type);
    array->layout = *tensor;
    array->layout.buffer = NULL;
    return array->elements ? kiln_read(queue, array->elements, tensor->buffer, 0, bytes) : KILN_ERR_OUT_OF_MEMORY;
}

kiln_status cli_array_save(const cli_npy *array, const char *path)
{
    const kiln_tensor *layout = &array->layout;
    size_t bytes = (size_t)array->count * kiln_type_size(layout->type);
    kn_bytes header = {0};
    cli_npy_print_header(&header, layout->type, layout->rank, layout->shape);
    kiln_status status = kn_bytes_status(&header);
    if (status == KILN_OK)
        status = kn_save_file(path, (kn_span[]){{header.data, header.size}, {array->elements, bytes}}, 2);
    free(header.data);
    return status;
}
