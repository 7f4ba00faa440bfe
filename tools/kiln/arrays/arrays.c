#include "arrays.h"

#include "base/arith.h"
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

static kiln_status save_after(const kn_bytes *header, kiln_queue *queue, kiln_buffer *buffer, const char *path)
{
    void *elements = NULL;
    KILN_TRY(kn_bytes_status(header));
    KILN_TRY(kiln_map(queue, &elements, buffer, 0, kiln_buffer_size(buffer), KILN_ACCESS_READ));
    const kn_span parts[] = {{header->data, header->size}, {elements, (size_t)kiln_buffer_size(buffer)}};
    kiln_status saved = kn_save_file(path, parts, KN_COUNT_OF(parts));
    KILN_TRY(kiln_unmap(queue, &elements, buffer));
    return saved;
}

kiln_status cli_tensor_save(kiln_queue *queue, const kiln_tensor *tensor, const char *path)
{
    kn_bytes header = {0};
    cli_npy_print_header(&header, tensor->type, tensor->rank, tensor->shape);
    kiln_status status = save_after(&header, queue, tensor->buffer, path);
    free(header.data);
    return status;
}
