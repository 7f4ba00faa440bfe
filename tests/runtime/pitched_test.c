/* Transfers and copies of rows with padding. */
#include "support/programs.h"
#include "support/variants.h"

#define assert_invalid(call, words) assert_fails(call, KILN_ERR_INVALID_ARGUMENT, words)

enum {
    TRIALS = 200,
    MAX_BYTES = 1024
};

static void fill_randomly(unsigned char *bytes, rng *random)
{
    for (size_t i = 0; i < MAX_BYTES; i++)
        bytes[i] = (unsigned char)rng_next(random);
}

static uint64_t pitch_of(uint64_t pitch, const kiln_rows *rows)
{
    return pitch == KILN_PITCH_TIGHT ? rows->row_bytes : pitch;
}

static kiln_rows random_rows(rng *random)
{
    kiln_rows rows = {.buffer_pitch = KILN_PITCH_TIGHT, .host_pitch = KILN_PITCH_TIGHT};
    rows.row_bytes = (uint64_t)rng_between(random, 1, 17);
    rows.count = (uint64_t)rng_between(random, 1, 7);
    rows.buffer_offset = (uint64_t)rng_between(random, 0, 40);
    if (rng_between(random, 0, 3))
        rows.buffer_pitch = rows.row_bytes + (uint64_t)rng_between(random, 0, 9);
    if (rng_between(random, 0, 3))
        rows.host_pitch = rows.row_bytes + (uint64_t)rng_between(random, 0, 9);
    return rows;
}

static void rows_move_and_their_padding_stays(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        rng random = {(uint64_t)trial};
        kiln_rows rows = random_rows(&random);
        uint64_t buffer_pitch = pitch_of(rows.buffer_pitch, &rows);
        uint64_t host_pitch = pitch_of(rows.host_pitch, &rows);
        unsigned char sent[MAX_BYTES];
        unsigned char in_buffer[MAX_BYTES];
        unsigned char on_host[MAX_BYTES];
        unsigned char got[MAX_BYTES];
        fill_randomly(sent, &random);
        fill_randomly(in_buffer, &random);
        fill_randomly(on_host, &random);

        /* The buffer ends with the last row, which has no padding. */
        size_t bytes = (size_t)(rows.buffer_offset + (rows.count - 1) * buffer_pitch + rows.row_bytes);
        const kiln_buffer_params params = {sizeof params, KILN_PLACE_DEVICE, in_buffer};
        kiln_buffer *buffer = NULL;
        assert_ok(kiln_buffer_create(context, &buffer, bytes, &params));
        assert_ok(kiln_write_2d(queue, buffer, sent, rows));
        memcpy(got, on_host, sizeof got);
        assert_ok(kiln_read_2d(queue, got, buffer, rows));
        for (uint64_t row = 0; row < rows.count; row++) {
            memcpy(in_buffer + rows.buffer_offset + row * buffer_pitch, sent + row * host_pitch,
                   (size_t)rows.row_bytes);
            memcpy(on_host + row * host_pitch, sent + row * host_pitch, (size_t)rows.row_bytes);
        }
        require(memcmp(got, on_host, sizeof got) == 0, "trial %d: the host's bytes differ", trial);
        assert_ok(kiln_read(queue, got, buffer, 0, bytes));
        require(memcmp(got, in_buffer, bytes) == 0, "trial %d: the buffer's bytes differ", trial);
        kiln_buffer_destroy(&buffer);
    }
}

static void empty_rows_succeed_without_a_read(void **state)
{
    (void)state;
    kiln_buffer *buffer = NULL;
    uint64_t reads = counters_of(context).reads;
    assert_ok(kiln_buffer_create(context, &buffer, 0, NULL));
    assert_ok(kiln_write_2d(queue, buffer, NULL, kiln_rows_packed(0, 5, 0)));
    assert_ok(kiln_read_2d(queue, NULL, buffer, kiln_rows_packed(5, 0, 8)));
    assert_int_equal(counters_of(context).reads, reads);
}

static void bad_rows_are_refused_and_leave_the_queue_usable(void **state)
{
    (void)state;
    static const struct {
        kiln_rows rows;
        const char *words;
    } cases[] = {
        {{4, 2, 0, 3, 4}, "buffer_pitch is 3; it must be at least 4"},
        {{4, 2, 0, 4, 0}, "host_pitch is 0; it must be at least 4"},
        {{4, 3, 1, 6, 4}, "rows that span 16 bytes at offset 1 do not fit a buffer of 16"},
        {{4, 1, UINT64_MAX, 4, 4}, "do not fit"},
        {{4, (UINT64_C(1) << 62) + 1, 0, 4, 4}, "more than memory can hold"},
        {{4, 3, 0, 4, UINT64_C(1) << 63}, "more than memory can hold"},
    };
    char bytes[16] = "";
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, sizeof bytes, NULL));
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        assert_fails(kiln_write_2d(queue, buffer, bytes, cases[i].rows), KILN_ERR_INVALID_ARGUMENT, cases[i].words);
        assert_fails(kiln_read_2d(queue, bytes, buffer, cases[i].rows), KILN_ERR_INVALID_ARGUMENT, cases[i].words);
    }
    kiln_rows rows = kiln_rows_packed(4, 2, 8);
    assert_fails(kiln_write_2d(queue, buffer, NULL, rows), KILN_ERR_INVALID_ARGUMENT, "from is NULL");
    assert_fails(kiln_read_2d(queue, bytes, NULL, rows), KILN_ERR_INVALID_ARGUMENT, "buffer is NULL");
    kiln_context *other = NULL;
    assert_ok(kiln_open(&other, NULL));
    assert_fails(kiln_read_2d(kiln_default_queue(other), bytes, buffer, rows), KILN_ERR_INVALID_ARGUMENT,
                 "different contexts");
    kiln_close(&other);
    assert_ok(kiln_write_2d(queue, buffer, bytes, rows));
}

static kiln_box_layout random_layout(const kiln_box *box, rng *random)
{
    kiln_box_layout layout;
    layout.offset = rng_next(random) % 100;
    layout.row_pitch = box->row_bytes + rng_next(random) % 12;
    layout.slice_pitch = layout.row_pitch * (box->rows + rng_next(random) % 4);
    return layout;
}

/* Half of these have the same pitches at both ends. */
static kiln_box random_box(rng *random)
{
    kiln_box box = {0};
    box.row_bytes = 1 + rng_next(random) % 6;
    box.rows = 1 + rng_next(random) % 4;
    box.slices = 1 + rng_next(random) % 3;
    box.to = random_layout(&box, random);
    box.from = rng_next(random) % 2 ? random_layout(&box, random) : box.to;
    box.from.offset = rng_next(random) % 100;
    return box;
}

static size_t bytes_in(const kiln_box *box)
{
    return (size_t)(box->row_bytes * box->rows * box->slices);
}

static size_t position_of(const kiln_box *box, const kiln_box_layout *layout, size_t byte)
{
    uint64_t row = byte / box->row_bytes;
    return (size_t)(layout->offset + row / box->rows * layout->slice_pitch + row % box->rows * layout->row_pitch +
                    byte % box->row_bytes);
}

static void copy_on_host(unsigned char *to, const unsigned char *from, const kiln_box *box)
{
    for (size_t i = 0; i < bytes_in(box); i++)
        to[position_of(box, &box->to, i)] = from[position_of(box, &box->from, i)];
}

/* The buffer ends with the last byte of this end of the box. */
static kiln_buffer *buffer_for(const kiln_box *box, const kiln_box_layout *layout, const unsigned char *contents)
{
    const kiln_buffer_params params = {sizeof params, KILN_PLACE_DEVICE, contents};
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, position_of(box, layout, bytes_in(box) - 1) + 1, &params));
    return buffer;
}

static void check_and_destroy(kiln_buffer *buffer, const unsigned char *expected)
{
    size_t bytes = (size_t)kiln_buffer_size(buffer);
    unsigned char *got = test_alloc(bytes, 1);
    assert_ok(kiln_read(queue, got, buffer, 0, bytes));
    require(memcmp(got, expected, bytes) == 0, "the buffer's bytes differ");
    free(got);
    kiln_buffer_destroy(&buffer);
}

static void boxes_are_written_read_and_copied_and_their_padding_stays(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        describe_case("trial %d", trial);
        rng random = {(uint64_t)trial};
        const kiln_box box = random_box(&random);
        unsigned char sent[MAX_BYTES];
        unsigned char expected[MAX_BYTES];
        unsigned char got[MAX_BYTES];
        fill_randomly(sent, &random);
        fill_randomly(expected, &random);
        memcpy(got, expected, sizeof got);
        kiln_buffer *source = buffer_for(&box, &box.from, sent);
        kiln_buffer *written = buffer_for(&box, &box.to, expected);
        kiln_buffer *copied = buffer_for(&box, &box.to, expected);
        copy_on_host(expected, sent, &box);
        assert_ok((trial % 2 ? kiln_write_box : kiln_write_box_async)(queue, written, sent, box));
        assert_ok((trial % 2 ? kiln_read_box : kiln_read_box_async)(queue, got, source, box));
        assert_ok(kiln_copy_box(queue, copied, source, box));
        check_and_destroy(written, expected);
        check_and_destroy(copied, expected);
        check_and_destroy(source, sent);
        require(memcmp(got, expected, sizeof got) == 0, "the host's bytes differ");
    }
}

static bool ends_overlap(const kiln_box *box)
{
    for (size_t i = 0; i < bytes_in(box); i++)
        for (size_t j = 0; j < bytes_in(box); j++)
            if (position_of(box, &box->to, i) == position_of(box, &box->from, j))
                return true;
    return false;
}

static void a_copy_within_a_buffer_is_refused_just_if_its_ends_share_a_byte(void **state)
{
    (void)state;
    int refused = 0;
    for (int trial = 0; trial < 5 * TRIALS; trial++) {
        describe_case("trial %d", trial);
        rng random = {(uint64_t)trial};
        const kiln_box box = random_box(&random);
        unsigned char expected[MAX_BYTES];
        fill_randomly(expected, &random);
        const kiln_buffer_params params = {sizeof params, KILN_PLACE_DEVICE, expected};
        kiln_buffer *buffer = NULL;
        assert_ok(kiln_buffer_create(context, &buffer, MAX_BYTES, &params));
        if (ends_overlap(&box)) {
            assert_invalid(kiln_copy_box(queue, buffer, buffer, box), "overlap those at");
            refused++;
        } else {
            assert_ok(kiln_copy_box(queue, buffer, buffer, box));
            copy_on_host(expected, expected, &box);
        }
        check_and_destroy(buffer, expected);
    }
    assert_in_range(refused, TRIALS, 4 * TRIALS);
}

/* Returns a view from `start` to the end of this end of the box, and makes the layout count from there. */
static kiln_buffer *view_for(const kiln_box *box, kiln_box_layout *layout, kiln_buffer *whole, uint64_t start)
{
    kiln_buffer *view = NULL;
    layout->offset -= start;
    assert_ok(kiln_buffer_create_view(whole, &view, start, position_of(box, layout, bytes_in(box) - 1) + 1));
    return view;
}

static void boxes_move_through_views_and_their_overlap_is_seen(void **state)
{
    (void)state;
    uint64_t step = kiln_context_device(context)->buffer_alignment;
    size_t bytes = (size_t)(2 * step + MAX_BYTES);
    unsigned char *expected = test_alloc(bytes, 1);
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        describe_case("trial %d", trial);
        rng random = {(uint64_t)trial};
        kiln_box box = random_box(&random);
        box.to.offset += step * (rng_next(&random) % 3);
        box.from.offset += step * (rng_next(&random) % 3);
        for (size_t i = 0; i < bytes; i++)
            expected[i] = (unsigned char)rng_next(&random);
        const kiln_buffer_params params = {sizeof params, KILN_PLACE_DEVICE, expected};
        kiln_buffer *whole = NULL;
        assert_ok(kiln_buffer_create(context, &whole, bytes, &params));
        kiln_box in_views = box;
        kiln_buffer *to = view_for(&box, &in_views.to, whole, rng_next(&random) % (box.to.offset + 1) / step * step);
        kiln_buffer *from =
            view_for(&box, &in_views.from, whole, rng_next(&random) % (box.from.offset + 1) / step * step);
        if (ends_overlap(&box)) {
            assert_invalid(kiln_copy_box(queue, to, from, in_views), "overlap those at");
        } else if (trial % 4) {
            assert_ok(kiln_copy_box(queue, to, from, in_views));
            copy_on_host(expected, expected, &box);
        } else {
            assert_ok(kiln_read_box(queue, expected, from,
                                    (kiln_box){box.row_bytes, box.rows, box.slices, box.to, in_views.from}));
            assert_ok(kiln_write_box(queue, to, expected,
                                     (kiln_box){box.row_bytes, box.rows, box.slices, in_views.to, box.from}));
        }
        kiln_buffer_destroy(&to);
        kiln_buffer_destroy(&from);
        check_and_destroy(whole, expected);
    }
    free(expected);
}

static void empty_boxes_succeed_and_bad_ones_are_refused(void **state)
{
    (void)state;
    static const struct {
        kiln_box_layout layout;
        const char *words;
    } cases[] = {
        {{0, 1, 6}, "to.row_pitch is 1; it must be at least 2"},
        {{0, 3, 6}, "to.slice_pitch is 6; it must be at least 9"},
        {{0, 2, 7}, "to.slice_pitch is 7; it must be a multiple of the row pitch, 2"},
        {{0, 2, UINT64_C(1) << 63}, "2 times a to.slice_pitch of 9223372036854775808 is more than memory can hold"},
        {{UINT64_MAX - 3, 2, 6}, "18446744073709551612"},
    };
    char bytes[32] = "";
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, sizeof bytes, NULL));
    kiln_box box = kiln_box_packed(2, 3, 2);
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        box.to = cases[i].layout;
        assert_invalid(kiln_write_box(queue, buffer, bytes, box), cases[i].words);
        assert_invalid(kiln_read_box_async(queue, bytes, buffer, box), cases[i].words);
        assert_invalid(kiln_copy_box(queue, buffer, buffer, box), cases[i].words);
    }
    box = kiln_box_packed(2, 3, 2);
    box.from.offset = 21;
    assert_invalid(kiln_read_box(queue, bytes, buffer, box), "span 12 bytes at offset 21 do not fit a buffer of 32");
    assert_invalid(kiln_copy_box(queue, buffer, buffer, box), "span 12 bytes at offset 21 do not fit a buffer of 32");
    box.from.offset = 11;
    assert_invalid(kiln_copy_box(queue, buffer, buffer, box), "the 2 x 3 x 2 bytes at 11 overlap those at 0");
    assert_invalid(kiln_read_box(queue, NULL, buffer, box), "to is NULL");
    assert_invalid(kiln_copy_box(queue, buffer, NULL, box), "buffer is NULL");
    assert_ok(kiln_write_box_async(queue, buffer, NULL, kiln_box_packed(0, 3, 2)));
    assert_ok(kiln_read_box(queue, NULL, buffer, kiln_box_packed(2, 0, 2)));
    assert_ok(kiln_copy_box(queue, buffer, buffer, kiln_box_packed(2, 3, 0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_move_and_their_padding_stays),
        cmocka_unit_test(empty_rows_succeed_without_a_read),
        cmocka_unit_test(bad_rows_are_refused_and_leave_the_queue_usable),
        cmocka_unit_test(boxes_are_written_read_and_copied_and_their_padding_stays),
        cmocka_unit_test(a_copy_within_a_buffer_is_refused_just_if_its_ends_share_a_byte),
        cmocka_unit_test(boxes_move_through_views_and_their_overlap_is_seen),
        cmocka_unit_test(empty_boxes_succeed_and_bad_ones_are_refused),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
