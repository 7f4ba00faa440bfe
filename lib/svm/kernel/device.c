#include "svm/kernel/device.h"

#include <inttypes.h>

enum {
    /* Asking the driver whether a buffer's memory is there costs a wait, which only a large buffer's work hides. So
     * each large one must leave room for the dozen or so of small ones that a job has. */
    LARGE_BUFFER_BYTES = 128 << 10,
    SPARE_BYTES = 16 * LARGE_BUFFER_BYTES,
    /* A CPU's buffers are the host's virtual memory, which refuses only what passes a limit on the process. */
    LARGE_CPU_BUFFER_BYTES = 32 << 20,
    LONGEST_SLICE = 3 /* A slice may be this many times as long as is usual, if less would not fill the device. */
};

extern const kiln_source kn_svm_cpu;
extern const kiln_source kn_svm_gpu;
/* The index says whether the program uses double. */
static const kn_specialization specializations[] = {
    {"", false, KN_TYPE_BIT(KILN_F32) | KN_TYPE_BIT(KILN_F64)},
    {"-DWIDE_DOUBLE", true, KN_TYPE_BIT(KILN_F32) | KN_TYPE_BIT(KILN_F64)}};
const kn_builtin kn_svm_program = {&kn_svm_cpu, &kn_svm_gpu,        specializations, KN_COUNT_OF(specializations),
                                   false,       KILN_SUB_GROUPS_KHR};
/* The example size is about that of a working set's kernel rows. */
const kn_gemm_class kn_svm_products = {&kn_svm_program, "svm", "dense kernel values", false, {512, 8192, 256}};

bool kn_svm_uses_double(const kiln_device_info *info, kiln_svm_precision precision)
{
    /* Most GPUs that have double run it at 1/16 to 1/64 of the speed of float. */
    return precision == KILN_SVM_PRECISION_DOUBLE ||
           (precision == KILN_SVM_PRECISION_AUTO && info->has_double && info->kind == KILN_DEVICE_CPU);
}

kiln_status kn_svm_device_init(kn_svm_device *device, kiln_queue *queue, kiln_svm_precision precision,
                               const kn_tile_config *config)
{
    *device = (kn_svm_device){.context = kiln_queue_context(queue)};
    const kiln_device_info *info = kiln_context_device(device->context);
    if ((unsigned)precision > KILN_SVM_PRECISION_FLOAT_PAIRS)
        return KN_INVALID("svm: precision %d is not a kiln_svm_precision", (int)precision);
    if (precision == KILN_SVM_PRECISION_DOUBLE && !info->has_double)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "svm: %s has no double precision", info->name);
    device->wide_double = kn_svm_uses_double(info, precision);
    config = config ? config : kn_tile_config_chosen(device->context, &kn_svm_products);
    KILN_TRY(kn_kernels_get_tiled(&device->kernels, queue, &kn_svm_program, device->wide_double, config));
    kn_gemm_shape shape = kn_gemm_shape_for(&device->kernels);
    device->strip_rows = shape.task_rows;
    device->strip_columns = device->kernels.gpu ? shape.task_columns : SVM_CPU_STRIP(device->kernels.vector_width);
    device->pitch_unit = shape.panel;
    return device->kernels.gpu ? KILN_OK : kn_svm_filled(device, &device->task_counter, 0, 1, sizeof(uint32_t));
}

void kn_svm_device_release(kn_svm_device *device)
{
    kiln_buffer_destroy(&device->task_counter);
}

static kiln_status touch(kiln_queue *queue, kiln_buffer *buffer, const void *first_byte, kiln_buffer *spare)
{
    KILN_TRY(kiln_fill(queue, buffer, 0, 1, first_byte, 1));
    kiln_status status = kiln_fill(queue, spare, 0, 1, first_byte, 1);
    KILN_TRY(kiln_finish(queue));
    return status;
}

/* Drivers commit a buffer's memory at its first command. A failure may spoil the queue, so this uses a new one. */
static kiln_status commit(kiln_context *context, kiln_buffer *buffer, const void *first_byte)
{
    kiln_queue *queue = NULL;
    kiln_buffer *spare = NULL;
    KILN_TRY(kiln_queue_create(context, &queue));
    kiln_status status =
        kiln_buffer_create(context, &spare, KN_MIN(SPARE_BYTES, kiln_context_device(context)->max_buffer_bytes), NULL);
    if (status == KILN_OK)
        status = touch(queue, buffer, first_byte, spare);
    kiln_queue_destroy(&queue);
    kiln_buffer_destroy(&spare);
    if (status == KILN_ERR_OUT_OF_MEMORY)
        return KN_FAIL(status, "svm: %s has no room for %" PRIu64 " bytes more: %s", kiln_context_device(context)->name,
                       kiln_buffer_size(buffer), kiln_last_error());
    return status;
}

static kiln_status replace(const kn_svm_device *device, kiln_buffer **buffer, kiln_placement placement,
                           const void *items, uint64_t count, size_t size)
{
    kiln_buffer_destroy(buffer);
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    params.placement = placement;
    params.contents = items;
    KILN_TRY(kiln_buffer_create(device->context, buffer, kn_saturating_mul(count, size), &params));
    bool is_cpu = kiln_context_device(device->context)->kind == KILN_DEVICE_CPU;
    if (kiln_buffer_size(*buffer) < (is_cpu ? LARGE_CPU_BUFFER_BYTES : LARGE_BUFFER_BYTES))
        return KILN_OK;
    kiln_status status = commit(device->context, *buffer, items ? items : "");
    if (status != KILN_OK)
        kiln_buffer_destroy(buffer);
    return status;
}

kiln_status kn_svm_upload(const kn_svm_device *device, kiln_buffer **buffer, const void *items, uint64_t count,
                          size_t size)
{
    return replace(device, buffer, KILN_PLACE_DEVICE, items, count, size);
}

kiln_status kn_svm_reserve_for_kernels(const kn_svm_device *device, kiln_buffer **buffer, uint64_t count, size_t size)
{
    return replace(device, buffer, KILN_PLACE_KERNELS, NULL, count, size);
}

bool kn_svm_may_retry(kiln_queue *queue, kiln_status status)
{
    if (status != KILN_ERR_OUT_OF_MEMORY)
        return false;
    kiln_context_log(kiln_queue_context(queue), KILN_LOG_INFO, kiln_last_error());
    KN_KEEPING_MESSAGE(status = kiln_finish(queue));
    return status == KILN_OK;
}

kiln_status kn_svm_reserve(const kn_svm_device *device, kiln_buffer **buffer, uint64_t count, size_t size)
{
    return kn_svm_upload(device, buffer, NULL, count, size);
}

kiln_status kn_svm_grow(const kn_svm_device *device, kiln_buffer **buffer, uint64_t bytes)
{
    return *buffer && kiln_buffer_size(*buffer) >= bytes ? KILN_OK : kn_svm_reserve(device, buffer, bytes, 1);
}

kiln_status kn_svm_filled(const kn_svm_device *device, kiln_buffer **buffer, uint32_t word, uint64_t count, size_t size)
{
    KILN_TRY(kn_svm_reserve(device, buffer, count, size));
    return kiln_fill(device->kernels.queue, *buffer, 0, kiln_buffer_size(*buffer), &word, sizeof word);
}

kiln_status kn_svm_upload_bytes(const kn_svm_device *device, kiln_buffer **buffer, kn_bytes *bytes)
{
    kiln_status status = kn_bytes_status(bytes);
    if (status == KILN_OK)
        status = kn_svm_upload(device, buffer, bytes->data, bytes->size, 1);
    free(bytes->data);
    *bytes = (kn_bytes){0};
    return status;
}

void kn_add_args(kn_args *args, const kiln_arg *more, size_t count)
{
    /* Arguments that do not fit are dropped, and the launch then fails. */
    for (size_t i = 0; i < count && args->count < KN_COUNT_OF(args->all); i++)
        args->all[args->count++] = more[i];
}

kiln_status kn_svm_launch_items(const kn_svm_device *device, const char *name, uint64_t items, const kn_args *args)
{
    const kn_kernels *kernels = &device->kernels;
    return kn_kernels_launch(kernels, name, kn_divide_up(items, kernels->group), args->all, args->count);
}

kiln_status kn_svm_launch_tasks(const kn_svm_device *device, const char *name, uint64_t tasks, kn_args *args)
{
    const kn_kernels *kernels = &device->kernels;
    if (!kernels->gpu) {
        KN_ADD_ARGS(args, kiln_arg_u32((uint32_t)tasks), kiln_arg_buffer(device->task_counter));
        tasks = KN_MIN(tasks, args->most_workers ? args->most_workers : kernels->compute_units);
    }
    return kn_kernels_launch(kernels, name, tasks, args->all, args->count);
}

static uint64_t slices_within(uint64_t budget, uint64_t groups, uint64_t products)
{
    uint64_t fitting = budget / KN_MAX(products, 1);
    return kn_divide_up(groups, KN_MIN(KN_MAX(fitting, 1), UINT32_MAX));
}

static uint64_t slices_for(const kn_kernels *kernels, uint64_t groups, uint64_t products)
{
    uint64_t usual = slices_within(kernels->slice_products, groups, products);
    uint64_t full = groups / (2 * (uint64_t)kernels->filling_groups);
    uint64_t fewest = slices_within(kn_saturating_mul(kernels->slice_products, LONGEST_SLICE), groups, products);
    return KN_MAX(KN_MIN(usual, full), fewest);
}

kiln_status kn_svm_launch_sliced(const kn_svm_device *device, const char *name, uint64_t groups, uint64_t products,
                                 kn_args *args)
{
    KN_ADD_ARGS(args, kiln_arg_u32(0));
    for (uint64_t first = 0, slices = slices_for(&device->kernels, groups, products); slices > 0; slices--) {
        uint64_t count = (groups - first) / slices;
        args->all[args->count - 1] = kiln_arg_u32((uint32_t)first);
        kn_slice work = {.products = kn_saturating_mul(count, products)};
        KILN_TRY(kn_kernels_launch_slice(&device->kernels, work, name, count, args->all, args->count));
        first += count;
    }
    return KILN_OK;
}
