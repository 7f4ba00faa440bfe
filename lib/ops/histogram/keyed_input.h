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

/* Gives the number of work-groups that can usefully share this many values, which is at least one. */
uint32_t kn_keyed_groups(const kn_keyed_input *input, uint64_t values);

/* Gives the last argument of a kernel that reads the input: `quads` in the gpu family, `chunk` in the cpu family. */
uint32_t kn_keyed_read_mode(const kn_keyed_input *input, const kn_iterator *iterator);

/* Cuts an input that is not empty into iterators, as cl/histogram/layout.h describes them. */
kiln_status kn_keyed_slice(const kn_keyed_input *input, uint32_t channels, kn_slice_fn run, void *user);

#endif
