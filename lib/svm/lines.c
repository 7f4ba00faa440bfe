#include "svm/lines.h"

enum {
    TASKS_PER_UNIT = 8 /* with fewer strips than this, a block's requests are shared out too */
};

void kn_lines_plan_block(kn_lines *lines, uint32_t block, uint32_t width)
{
    for (svm_strip strip = {block, 0}; strip.column < width; strip.column += lines->device->shape.task_columns)
        kn_bytes_append(&lines->planned_strips, &strip, sizeof strip);
}

void kn_lines_plan_sums(kn_lines *lines, uint32_t block, uint32_t width, uint32_t list, uint32_t sums)
{
    const kn_kernels *kernels = &lines->device->kernels;
    uint32_t step = kernels->gpu ? kernels->group : SVM_CPU_PIECE;
    for (svm_piece piece = {block, 0, list, sums}; piece.column < width; piece.column += step)
        kn_bytes_append(&lines->planned_pieces, &piece, sizeof piece);
}

kiln_status kn_lines_commit_plan(kn_lines *lines, uint64_t most_requests)
{
    const kn_svm_device *device = lines->device;
    uint64_t strips = KN_MAX(lines->planned_strips.size / sizeof(svm_strip), 1);
    uint64_t wanted = kn_divide_up((uint64_t)TASKS_PER_UNIT * device->kernels.compute_units, strips);
    lines->parts = (uint32_t)KN_MIN(wanted, kn_divide_up(most_requests, device->shape.task_rows));
    KN_TRY(kn_svm_upload_bytes(device, &lines->strips, &lines->planned_strips));
    return kn_svm_upload_bytes(device, &lines->pieces, &lines->planned_pieces);
}

kiln_status kn_lines_compute(const kn_lines *lines)
{
    const char *gpu_kernel = lines->rbf.differences ? "svm_lines_by_differences" : "svm_lines_by_products";
    uint64_t tasks = kiln_buffer_size(lines->strips) / sizeof(svm_strip) * lines->parts;
    return KN_LAUNCH_TASKS(lines->device, lines->device->kernels.gpu ? gpu_kernel : "svm_compute_lines", tasks,
                           kiln_arg_buffer(lines->pool), kiln_arg_buffer(lines->blocks), kiln_arg_buffer(lines->strips),
                           kiln_arg_buffer(lines->requests), kiln_arg_buffer(lines->rows->rows),
                           kiln_arg_buffer(lines->rows->norms), kiln_arg_buffer(lines->columns->panels),
                           kiln_arg_buffer(lines->columns->norms), KN_ARG_STRUCT(lines->rbf),
                           kiln_arg_u32(lines->parts));
}

kiln_status kn_lines_add(const kn_lines *lines, kiln_buffer *sums, kiln_buffer *lists, kiln_buffer *terms)
{
    return KN_LAUNCH_TASKS(lines->device, "svm_add_lines", kiln_buffer_size(lines->pieces) / sizeof(svm_piece),
                           kiln_arg_buffer(sums), kiln_arg_buffer(lines->pieces), kiln_arg_buffer(lists),
                           kiln_arg_buffer(terms), kiln_arg_buffer(lines->pool), kiln_arg_buffer(lines->blocks),
                           kiln_arg_buffer(lines->slot_of), kiln_arg_u32(lines->rows->capacity));
}

void kn_lines_release(kn_lines *lines)
{
    kiln_buffer_destroy(&lines->pool);
    kiln_buffer_destroy(&lines->blocks);
    kiln_buffer_destroy(&lines->requests);
    kiln_buffer_destroy(&lines->slot_of);
    kiln_buffer_destroy(&lines->strips);
    kiln_buffer_destroy(&lines->pieces);
    free(lines->planned_strips.data);
    free(lines->planned_pieces.data);
    *lines = (kn_lines){0};
}
