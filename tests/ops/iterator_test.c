/* Strided iterators over more elements than a test could give a device. */
#include "support/check.h"

#include "ops/common/iterator.h"

typedef struct tally {
    uint64_t elements;
    int64_t next_offset;
    rng random;
} tally;

static kiln_status count_slice(void *user, const kn_iterator *iterator)
{
    tally *seen = user;
    assert_in_range(iterator->count, 1, 1 << 30);
    assert_int_equal(iterator->offset[0], seen->next_offset);
    for (uint32_t axis = 0; axis < iterator->rank; axis++) {
        for (int i = 0; i < 1000; i++) {
            uint64_t index = i ? (uint64_t)rng_between(&seen->random, 0, INT32_MAX) : INT32_MAX;
            assert_int_equal(((index * iterator->magic[axis] >> 32) + index) >> iterator->shift[axis],
                             index / iterator->size[axis]);
        }
    }
    seen->elements += iterator->count;
    seen->next_offset += iterator->count;
    return KILN_OK;
}

static void huge_tensors_are_covered_once_by_slices_of_31_bits(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{1, 1, 9000000001}, {3, 70001, 65537}, {5, 3000000000, 3}, {2, 3, 2147483649}};
    for (size_t i = 0; i < KN_COUNT_OF(shapes); i++) {
        kiln_tensor dense = kiln_tensor_dense(NULL, KILN_F32, 3, shapes[i]);
        kiln_tensor repeated = dense;
        repeated.strides[1] = 0;
        kn_coalesced dims = kn_coalesce((const kiln_tensor *[]){&dense, &repeated}, 2);
        tally seen = {0};
        assert_ok(kn_coalesced_slice(&dims, 1 << 30, count_slice, &seen));
        assert_int_equal(seen.elements, shapes[i][0] * shapes[i][1] * shapes[i][2]);
    }
}

static void transposed_and_reversed_views_merge_to_one_axis(void **state)
{
    (void)state;
    const kiln_tensor view = {NULL, KILN_F32, 4, 20, {4, 1, 5, 6}, {1, 99, -4, 20}};
    kn_coalesced dims = kn_coalesce((const kiln_tensor *[]){&view}, 1);
    assert_int_equal(dims.rank, 1);
    assert_int_equal(dims.size[0], 120);
    assert_int_equal(dims.stride[0][0], 1);
    assert_int_equal(dims.offset[0], 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(huge_tensors_are_covered_once_by_slices_of_31_bits),
        cmocka_unit_test(transposed_and_reversed_views_merge_to_one_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
