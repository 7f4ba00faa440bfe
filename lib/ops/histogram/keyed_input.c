#include "ops/histogram/keyed_input.h"

#include "ops/common/tensor.h"

#include <string.h>

const kn_specialization kn_key_specializations[KN_KEY_SPECIALIZATION_COUNT] = {
    {"-DKEY_BYTES=4 -DFLOAT_KEYS", false, KN_TYPE_BIT(KILN_F16) | KN_TYPE_BIT(KILN_F32)},
    {"-DKEY_BYTES=4", false, KN_INTEGERS_OF(8) | KN_INTEGERS_OF(16) | KN_INTEGERS_OF(32)},
    {"-DKEY_BYTES=8 -DFLOAT_KEYS", true, KN_TYPE_BIT(KILN_F64)},
    {"-DKEY_BYTES=8", false, KN_INTEGERS_OF(64)}};

enum {
    ITERATIONS_PER_VALUE = 40, /* At most, a value takes one iteration for each axis, and a search of the edges. */
    FIXED_ITERATIONS = 3 * HISTOGRAM_LOCAL_SLOTS,
    CPU_GROUPS_PER_UNIT = 32,
    GPU_TILES_PER_GROUP = 4 /* A group's start and end cost about one tile, which this many make up for. */
};

static uint32_t key_bytes(kiln_type type)
{
    return kiln_type_size(type) == 8 ? 8 : 4;
}

static size_t specialization_of(kiln_type type)
{
    return (key_bytes(type) == 8 ? 2u : 0u) + !kn_is_float(type);
}

static histogram_type describe_type(kiln_type type)
{
    uint32_t bytes = (uint32_t)kiln_type_size(type);
    bool flips = !kn_is_float(type) && kn_is_unsigned(type) == (bytes == key_bytes(type));
    return (histogram_type){.flip = flips ? UINT64_C(1) << (8 * bytes - 1) : 0,
                            .bytes = bytes,
                            .edge_bytes = kn_is_float(type) ? bytes : sizeof(double)};
}

kiln_status kn_keyed_input_open(kn_keyed_input *input, kiln_queue *queue, const char *op, const kn_builtin *program,
                                const kiln_tensor *tensor)
{
    *input =
        (kn_keyed_input){.tensor = tensor, .type = describe_type(tensor->type), .key_bytes = key_bytes(tensor->type)};
    KILN_TRY(kn_kernels_get(&input->kernels, queue, program, specialization_of(tensor->type)));
    return kn_check_iterations(&input->kernels, op, FIXED_ITERATIONS + ITERATIONS_PER_VALUE);
}

kiln_status kn_keyed_check_tiles(const kn_keyed_input *input, const char *op, uint64_t tiles)
{
    uint64_t values = tiles * HISTOGRAM_ITEM_BYTES / input->key_bytes;
    return kn_check_iterations(&input->kernels, op, FIXED_ITERATIONS + values * ITERATIONS_PER_VALUE);
}

uint32_t kn_keyed_groups(const kn_keyed_input *input, uint64_t values)
{
    const kn_kernels *kernels = &input->kernels;
    if (!kernels->gpu) {
        uint64_t most = (uint64_t)CPU_GROUPS_PER_UNIT * kernels->compute_units;
        return (uint32_t)KN_MAX(KN_MIN(kn_divide_up(values, KN_CPU_CHUNK), most), 1);
    }
    /* A group has no loads in flight while it counts, so a large input gets twice the groups that a copy needs. */
    uint64_t tiles = kn_divide_up(values, kn_keyed_tile(input));
    uint64_t filling = KN_MAX(kernels->filling_groups, 1);
    return (uint32_t)KN_MAX(KN_MIN(tiles, KN_MIN(KN_MAX(tiles / GPU_TILES_PER_GROUP, filling), 2 * filling)), 1);
}

uint32_t kn_keyed_read_mode(const kn_keyed_input *input, const kn_iterator *iterator)
{
    if (!input->kernels.gpu)
        return KN_CPU_CHUNK;
    return iterator->rank == 1 && iterator->stride[0].of[0] == 1 && iterator->stride[0].of[1] >= 0 &&
           kn_iterator_is_quad_aligned(iterator, 0, 1);
}

/* Coalesces the input, with the channel of each element as a second operand. Interleaved pixels become one run. */
static kn_coalesced coalesce_with_channels(const kiln_tensor *in, uint32_t channels)
{
    kiln_tensor channel = *in;
    channel.offset = 0;
    memset(channel.strides, 0, sizeof channel.strides);
    if (channels > 1)
        channel.strides[in->rank - 1] = 1;
    kn_coalesced dims = kn_coalesce((const kiln_tensor *[]){in, &channel}, 2);
    if (dims.rank > 1 && dims.stride[0][1] == 1 && dims.stride[1][0] == dims.stride[0][0] * channels) {
        dims.size[0] *= dims.size[1];
        dims.rank--;
        for (int axis = 1; axis < dims.rank; axis++) {
            dims.size[axis] = dims.size[axis + 1];
            memcpy(dims.stride[axis], dims.stride[axis + 1], sizeof dims.stride[axis]);
        }
    }
    return dims;
}

kiln_status kn_keyed_cut(const kn_keyed_input *input, uint32_t channels, uint32_t limit, kn_slice_fn run, void *user)
{
    kn_coalesced dims = coalesce_with_channels(input->tensor, channels);
    return kn_coalesced_slice(&dims, limit, run, user);
}

uint32_t kn_keyed_slice_limit(const kn_keyed_input *input, uint32_t cost)
{
    const kn_kernels *kernels = &input->kernels;
    uint64_t limit = kernels->slice_elements / cost;
    if (kernels->loop_cap)
        limit = KN_MIN(limit, (uint64_t)(kernels->loop_cap - FIXED_ITERATIONS) / ITERATIONS_PER_VALUE * kernels->group);
    return (uint32_t)limit;
}
