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

kiln_status cli_tensor_save(kiln_queue *queue, const kiln_tensor *tensor, const char *path)
{
    void *elements = NULL;
    uint64_t size = kiln_buffer_size(tensor->buffer);
    KILN_TRY(kiln_map(queue, &elements, tensor->buffer, 0, size, KILN_ACCESS_READ));
    kn_bytes header = {0};
    cli_npy_print_header(&header, tensor->type, tensor->rank, tensor->shape);
    kiln_status saved = kn_bytes_status(&header);
    if (saved == KILN_OK)
        saved = kn_save_file(path, (kn_span[]){{header.data, header.size}, {elements, (size_t)size}}, 2);
    free(header.data);
    KILN_TRY(kiln_unmap(queue, &elements, tensor->buffer));
    return saved;
}
