"""The host's built-in functions that involve a whole group, or that move lanes."""

import numpy as np
import pytest
from host_code import LEVELS, HostCode

ITEMS = 64
SOURCE = """
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define I get_local_id(0)
kernel void reverse_odd_columns(global int *rows, global int *out)
{
    local int row[64];
    for (int r = 0; r < 2; r++) {
        event_t copied = async_work_group_strided_copy(row, rows + 128 * r + 1, 64, 2, 0);
        wait_group_events(1, &copied);
        out[64 * r + I] = row[63 - I];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
kernel void count(global int *values, global int *out, global long *total)
{
    local int bins[4];
    bins[I % 4] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[values[I] & 3]);
    atomic_min(&out[4], values[I]);
    atomic_max((global uint *)&out[5], values[I]);
    atomic_cmpxchg(&out[6], 0, I + 1);
    atom_add(total, (long)values[I] << 20);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I % 4] = bins[I % 4];
}
kernel void pick(global int4 *x, global uint8 *masks, global int8 *out)
{
    out[I] = shuffle2(x[2 * I], x[2 * I + 1], masks[I]);
}
kernel void beyond_the_axes(global ulong *out, uint axis)
{
    vstore4((ulong4)(get_global_id(axis), get_local_id(axis), get_group_id(axis), get_global_offset(axis)), 0, out);
    vstore3((ulong3)(get_global_size(axis), get_local_size(axis), get_num_groups(axis)), 0, out + 4);
}
"""

pytestmark = pytest.mark.parametrize("level", LEVELS)


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return HostCode(tmp_path_factory.mktemp("groups"), SOURCE)


def random_ints(count):
    return np.random.default_rng(count).integers(-(2**31), 2**31, count).astype("i4")


def test_every_item_sees_an_asynchronous_copy(code, level):
    rows, out = random_ints(256), np.zeros((2, ITEMS), "i4")
    code.launch(level, "reverse_odd_columns", ITEMS, rows, out)
    np.testing.assert_array_equal(out, rows.reshape(2, -1)[:, :0:-2])


def test_atomics_lose_no_update(code, level):
    values, out, total = random_ints(ITEMS), np.zeros(7, "i4"), np.zeros(1, "i8")
    code.launch(level, "count", ITEMS, values, out, total)
    assert out.tolist() == [*np.bincount(values & 3), values.min(), values[values < 0].max(), 1]
    assert total[0] == values.sum(dtype="i8") << 20


def test_a_shuffle_ignores_the_high_bits_of_its_mask(code, level):
    x, masks = random_ints(16 * ITEMS).reshape(2, ITEMS, 8)
    out = np.zeros_like(x)
    code.launch(level, "pick", ITEMS, x, masks, out)
    np.testing.assert_array_equal(out, np.take_along_axis(x, masks & 7, axis=1))


@pytest.mark.parametrize("axis", [1, 3, 2**32 - 1])
def test_an_axis_beyond_the_range_has_one_item(code, level, axis):
    out = np.full(8, 9, "u8")
    code.launch(level, "beyond_the_axes", ITEMS, out, np.array([axis], "u4"))
    assert out.tolist() == [0, 0, 0, 0, 1, 1, 1, 9]
