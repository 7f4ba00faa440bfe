#include "recorder/growing_file.h"

#include "base/file.h"

#include <errno.h>

kiln_status kn_growing_file_open(kn_growing_file *file, const char *path)
{
    file->path = kn_format("%s", path);
    int error = file->path ? kn_file_open_parts(path, true, &file->handle) : ENOMEM;
    if (error == EBUSY)
        return KN_FAIL(KILN_ERR_IO, "cannot write %s: something else is writing it", path);
    file->is_open = !error;
    return kn_file_status(error ? error : kn_file_length(file->handle, &file->size), "write", path);
}

void kn_growing_file_close(kn_growing_file *file)
{
    if (file->is_open)
        kn_file_let_go(file->handle);
    free(file->path);
    *file = (kn_growing_file){0};
}

kiln_status kn_growing_file_cut(kn_growing_file *file, uint64_t size)
{
    KILN_TRY(kn_file_status(size < file->size ? kn_file_cut(file->handle, size) : 0, "write", file->path));
    file->size = size;
    return KILN_OK;
}

kiln_status kn_growing_file_append(kn_growing_file *file, const kn_bytes *record)
{
    KILN_TRY(kn_bytes_status(record));
    int error = kn_file_write_at(file->handle, file->size, (kn_span){record->data, record->size});
    if (error) /* If this fails too, the next record overwrites the part. */
        kn_file_cut(file->handle, file->size);
    else
        file->size += record->size;
    return kn_file_status(error, "write", file->path);
}
