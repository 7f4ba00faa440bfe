/* Transfers of rows with padding. */
#include "support/programs.h"
#include "support/variants.h"

enum {
    TRIALS = 200,
    MAX_BYTES = 256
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_move_and_their_padding_stays),
        cmocka_unit_test(empty_rows_succeed_without_a_read),
        cmocka_unit_test(bad_rows_are_refused_and_leave_the_queue_usable),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
