/* Reads a tensor of any type as the keys of cl/histogram/keys.h, for the histogram and the statistics. */
#ifndef KN_OPS_HISTOGRAM_KEYED_INPUT_H
#define KN_OPS_HISTOGRAM_KEYED_INPUT_H

#include "ops/common/iterator.h"
#include "ops/common/kernels.h"

#include "histogram/layout.h"

enum {
    KN_KEY_SPECIALIZATION_COUNT = 4
};

extern const kn_specialization kn_key_specializations[KN_KEY_SPECIALIZATION_COUNT];

typedef struct kn_keyed_input {
    kn_kernels kernels;
    const kiln_tensor *tensor;
    histogram_type type;
    uint32_t key_bytes;
} kn_keyed_input;

/* Gets the kernels of a program that has kn_key_specializations. */
kiln_status kn_keyed_input_open(kn_keyed_input *input, kiln_queue *queue, const char *op, const kn_builtin *program,
                                const kiln_tensor *tensor);

/* Gives the number of values in a tile of the gpu family. */
static inline uint32_t kn_keyed_tile(const kn_keyed_input *input)
{
    return input->kernels.group * HISTOGRAM_ITEM_BYTES / input->key_bytes;
}

/* Refuses work in which a group takes more tiles than the driver's loops allow. */
kiln_status kn_keyed_check_tiles(const kn_keyed_input *input, const char *op, uint64_t tiles);

/* Gives the number of work-groups that can usefully share this many values, which is at least one. In the gpu family it
 * depends on a measurement, so no result may depend on it. */
uint32_t kn_keyed_groups(const kn_keyed_input *input, uint64_t values);

/* Gives the last argument of a kernel that reads the input: `quads` in the gpu family, `chunk` in the cpu family. */
uint32_t kn_keyed_read_mode(const kn_keyed_input *input, const kn_iterator *iterator);

/* Gives the most values for one launch, if each costs as much as copying `cost` elements. */
uint32_t kn_keyed_slice_limit(const kn_keyed_input *input, uint32_t cost);

/* Cuts an input that is not empty into iterators of at most `limit` values, as cl/histogram/layout.h describes them. */
kiln_status kn_keyed_cut(const kn_keyed_input *input, uint32_t channels, uint32_t limit, kn_slice_fn run, void *user);

#endif
