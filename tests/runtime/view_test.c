/* Views of buffers, and the views that take a tensor to an application's kernel. */
#include "runtime/core/context.h"
#include "support/programs.h"
#include "support/variants.h"

#include <kiln/interop.h>

enum {
    BLOCKS = 16, /* A test's buffer is this many times the alignment, and a few bytes. */
    ODD_BYTES = 5,
    FRAMES = 6000,
    MAX_LIVE_VIEWS = 300
};

static const char text[] = "kernel void add(global uchar *bytes, uint n) { bytes[get_global_id(0)] += n; }\n"
                           "kernel void negate(global int *m, long offset, long row, long column)\n"
                           "{\n"
                           "    long at = offset + (long)get_global_id(1) * row + (long)get_global_id(0) * column;\n"
                           "    m[at] = -m[at];\n"
                           "}\n";

static size_t alignment(void)
{
    return kiln_context_device(context)->buffer_alignment;
}

static size_t whole_bytes(void)
{
    return BLOCKS * alignment() + ODD_BYTES;
}

static void launch(const char *name, kiln_range range, const kiln_arg *args, size_t count)
{
    const kiln_source source = source_of(text);
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(context, &kernel, &source, name));
    range.group[0] = 1;
    assert_ok(kiln_launch(queue, kernel, range, args, count));
}

static kiln_buffer *view_of(kiln_buffer *buffer, uint64_t offset, uint64_t bytes)
{
    kiln_buffer *view = NULL;
    assert_ok(kiln_buffer_create_view(buffer, &view, offset, bytes));
    assert_int_equal(kiln_buffer_size(view), bytes);
    return view;
}

static void assert_holds(kiln_buffer *buffer, const void *expected)
{
    size_t bytes = (size_t)kiln_buffer_size(buffer);
    void *got = test_alloc(bytes, 1);
    assert_ok(kiln_read(queue, got, buffer, 0, bytes));
    assert_memory_equal(got, expected, bytes);
    free(got);
}

/* A buffer, and the bytes that it should hold. */
typedef struct part {
    kiln_buffer *buffer;
    unsigned char *model;
    size_t bytes;
} part;

static void change_by_launch(const part *of, unsigned char value)
{
    launch("add", kiln_range_1d(of->bytes), (kiln_arg[]){kiln_arg_buffer(of->buffer), kiln_arg_u32(value)}, 2);
    for (size_t i = 0; i < of->bytes; i++)
        of->model[i] = (unsigned char)(of->model[i] + value);
}

static void change_by_copy(const part *to, size_t offset, size_t bytes, const part *from)
{
    bytes = KN_MIN(bytes, from->bytes);
    kiln_status status = kiln_copy(queue, to->buffer, offset, from->buffer, 0, bytes);
    if (to->model + offset < from->model + bytes && from->model < to->model + offset + bytes) {
        assert_fails(status, KILN_ERR_INVALID_ARGUMENT, "overlap");
        return;
    }
    assert_ok(status);
    memcpy(to->model + offset, from->model, bytes);
}

static void change_somehow(rng *random, const part *of, const part *other)
{
    size_t offset = (size_t)rng_between(random, 0, (int64_t)of->bytes - 1);
    size_t bytes = (size_t)rng_between(random, 1, (int64_t)(of->bytes - offset));
    unsigned char value = (unsigned char)rng_next(random);
    int way = (int)rng_between(random, 0, 5);
    describe_case("way %d, %zu bytes at %zu of %zu", way, bytes, offset, of->bytes);
    if (way == 0) {
        change_by_launch(of, value);
        return;
    }
    if (way == 1) {
        change_by_copy(of, offset, bytes, other);
        return;
    }
    memset(of->model + offset, value, bytes);
    void *mapped = NULL;
    if (way == 2) {
        assert_ok(kiln_fill(queue, of->buffer, offset, bytes, &value, 1));
    } else if (way == 3) {
        assert_ok(kiln_write(queue, of->buffer, offset, of->model + offset, bytes));
    } else if (way == 4) {
        const kiln_rows rows = {
            .buffer_offset = offset, .row_bytes = 1, .count = bytes, .buffer_pitch = 1, .host_pitch = 1};
        assert_ok(kiln_write_2d(queue, of->buffer, of->model + offset, rows));
    } else {
        assert_ok(kiln_map(queue, &mapped, of->buffer, offset, bytes, KILN_ACCESS_READ_WRITE));
        memset(mapped, value, bytes);
        assert_ok(kiln_unmap(queue, &mapped, of->buffer));
    }
}

static void assert_sharing(const part *a, const part *b)
{
    int64_t offset = 1;
    bool overlap = a->model < b->model + b->bytes && b->model < a->model + a->bytes;
    assert_int_equal(kiln_buffer_shares_memory(a->buffer, &offset, b->buffer), overlap);
    assert_int_equal(offset, overlap ? b->model - a->model : 0);
}

/* Replaces random buffers, the first one among them, by views of others, and works on them all. It ends the buffer. */
static void play_with_views(kiln_buffer *whole, uint64_t seed)
{
    rng random = {seed};
    size_t bytes = (size_t)kiln_buffer_size(whole);
    unsigned char *model = test_alloc(bytes, 1);
    assert_ok(kiln_write(queue, whole, 0, model, bytes));
    part parts[5] = {{whole, model, bytes}};
    for (size_t i = 1; i < KN_COUNT_OF(parts); i++)
        parts[i] = (part){view_of(whole, 0, bytes), model, bytes};
    for (int step = 0; step < 300; step++) {
        part *chosen = &parts[rng_between(&random, step < 150 ? 2 : 0, 4)];
        const part other = parts[rng_between(&random, 0, 4)];
        if (step % 4 == 0 && chosen != &parts[1]) {
            size_t offset = alignment() * (size_t)rng_between(&random, 0, (int64_t)((other.bytes - 1) / alignment()));
            size_t length = (size_t)rng_between(&random, 1, (int64_t)(other.bytes - offset));
            kiln_buffer *view = view_of(other.buffer, offset, length);
            kiln_buffer_destroy(&chosen->buffer);
            *chosen = (part){view, other.model + offset, length};
            continue;
        }
        assert_sharing(chosen, &other);
        change_somehow(&random, chosen, &other);
        assert_holds(other.buffer, other.model);
    }
    for (size_t i = 0; i < KN_COUNT_OF(parts); i++) {
        assert_holds(parts[i].buffer, parts[i].model);
        kiln_buffer_destroy(&parts[i].buffer);
    }
    free(model);
}

static kiln_buffer *new_buffer(void)
{
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_create(context, &buffer, whole_bytes(), NULL));
    return buffer;
}

static void views_of_views_work_as_their_bytes_do(void **state)
{
    (void)state;
    skip_without_compiler();
    play_with_views(new_buffer(), 1);
}

static void views_of_wrapped_memory_work_as_their_bytes_do(void **state)
{
    (void)state;
    skip_without_compiler();
    char *block = test_alloc(whole_bytes() + KILN_HOST_ALIGNMENT, 1);
    kiln_buffer *wrapped = NULL;
    assert_ok(kiln_buffer_wrap(context, &wrapped, block + KILN_HOST_ALIGNMENT - (uintptr_t)block % KILN_HOST_ALIGNMENT,
                               BLOCKS * alignment()));
    kiln_buffer *view = view_of(wrapped, alignment(), 1);
    assert_int_equal(kiln_buffer_in_place(view), kiln_buffer_in_place(wrapped));
    kiln_buffer_destroy(&view);
    play_with_views(wrapped, 2);
    free(block);
}

static void views_of_an_adopted_sub_buffer_work_as_their_bytes_do(void **state)
{
    (void)state;
    skip_without_compiler();
    kiln_buffer *whole = new_buffer();
    kiln_buffer *lent = view_of(whole, 2 * alignment(), 9 * alignment() + 1);
    kiln_buffer *adopted = NULL;
    assert_ok(kiln_adopt_buffer(context, &adopted, kiln_cl_buffer(lent)));
    kiln_buffer_destroy(&lent);
    int64_t offset = 0;
    kiln_buffer *view = view_of(adopted, alignment(), 1);
    assert_true(kiln_buffer_shares_memory(whole, &offset, view));
    assert_int_equal(offset, 3 * alignment());
    kiln_buffer_destroy(&view);
    play_with_views(adopted, 3);
    kiln_buffer_destroy(&whole);
}

static void memory_counts_once_and_until_its_last_view_ends(void **state)
{
    (void)state;
    uint64_t before = counters_of(context).buffer_bytes;
    kiln_buffer *whole = new_buffer();
    kiln_buffer *outer = view_of(whole, alignment(), 3 * alignment());
    kiln_buffer *inner = view_of(outer, alignment(), 3);
    assert_int_equal(counters_of(context).buffer_bytes, before + whole_bytes());
    assert_ok(kiln_write(queue, whole, 2 * alignment(), "abc", 3));
    kiln_buffer_destroy(&whole);
    kiln_buffer_destroy(&outer);
    assert_holds(inner, "abc");
    assert_int_equal(counters_of(context).buffer_bytes, before + whole_bytes());
    kiln_buffer_destroy(&inner);
    assert_int_equal(counters_of(context).buffer_bytes, before);

    whole = new_buffer();
    view_of(whole, 0, 1); /* This one ends with the context. */
    kiln_buffer_destroy(&whole);
}

static void a_view_outside_its_buffer_or_off_the_alignment_is_refused(void **state)
{
    (void)state;
    char words[100];
    kiln_buffer *whole = new_buffer();
    kiln_buffer *small = view_of(whole, alignment(), 10);
    kiln_buffer *view = whole;
    assert_fails(kiln_buffer_create_view(small, &view, 0, 11), KILN_ERR_INVALID_ARGUMENT,
                 "create view: 11 bytes at offset 0 do not fit a buffer of 10");
    assert_null(view);
    assert_fails(kiln_buffer_create_view(whole, &view, alignment(), UINT64_MAX), KILN_ERR_INVALID_ARGUMENT,
                 "do not fit");
    assert_fails(kiln_buffer_create_view(whole, &view, UINT64_C(1) << 63, 0), KILN_ERR_INVALID_ARGUMENT, "do not fit");
    snprintf(words, sizeof words, "must be a multiple of %zu", alignment());
    assert_fails(kiln_buffer_create_view(whole, &view, 4, 4), KILN_ERR_UNSUPPORTED, words);
    assert_non_null(strstr(kiln_last_error(), "the offset is 4;"));
    assert_fails(kiln_buffer_create_view(whole, NULL, 0, 4), KILN_ERR_INVALID_ARGUMENT, "view is NULL");
    assert_fails(kiln_buffer_create_view(NULL, &view, 0, 0), KILN_ERR_INVALID_ARGUMENT, "buffer is NULL");
    assert_fails(kiln_write(queue, small, 8, "abc", 3), KILN_ERR_INVALID_ARGUMENT, "a buffer of 10");

    kiln_buffer *empty = view_of(whole, BLOCKS * alignment(), 0);
    assert_false(kiln_buffer_shares_memory(whole, NULL, empty));
    kiln_buffer_destroy(&(kiln_buffer *){whole});
    assert_fails(kiln_buffer_create_view(whole, &view, 0, 0), KILN_ERR_INVALID_ARGUMENT, "has been destroyed");
}

enum {
    ROWS = 23,
    COLUMNS = 37
};

/* Cuts a random range out of an axis, and reverses it half of the time. */
static void narrow(rng *random, kiln_tensor *tensor, int axis)
{
    int64_t first = rng_between(random, 0, tensor->shape[axis] - 1);
    tensor->shape[axis] = rng_between(random, 1, tensor->shape[axis] - first);
    bool reversed = rng_between(random, 0, 1);
    tensor->offset += (reversed ? first + tensor->shape[axis] - 1 : first) * tensor->strides[axis];
    tensor->strides[axis] *= reversed ? -1 : 1;
}

static void any_window_of_a_tensor_goes_to_an_own_kernel(void **state)
{
    (void)state;
    skip_without_compiler();
    rng random = {4};
    int32_t model[ROWS * COLUMNS];
    for (int32_t i = 0; i < ROWS * COLUMNS; i++)
        model[i] = i + 1;
    kiln_tensor matrix;
    assert_ok(kiln_tensor_create(context, &matrix, KILN_I32, 2, (int64_t[]){ROWS, COLUMNS}, model));
    for (int round = 0; round < 40; round++) {
        kiln_tensor window = matrix;
        narrow(&random, &window, 0);
        narrow(&random, &window, 1);
        int64_t lowest = INT64_MAX;
        int64_t highest = 0;
        for (int64_t i = 0; i < window.shape[0] * window.shape[1]; i++) {
            int64_t at =
                window.offset + i / window.shape[1] * window.strides[0] + i % window.shape[1] * window.strides[1];
            model[at] = -model[at];
            lowest = KN_MIN(lowest, at);
            highest = KN_MAX(highest, at);
        }
        assert_ok(kiln_tensor_create_view(&window, &window));
        assert_int_equal(kiln_buffer_size(window.buffer),
                         4 * (size_t)(highest + 1 - lowest) + 4 * (size_t)lowest % alignment());
        const kiln_arg args[] = {kiln_arg_buffer(window.buffer), kiln_arg_i64(window.offset),
                                 kiln_arg_i64(window.strides[0]), kiln_arg_i64(window.strides[1])};
        launch("negate", kiln_range_2d((uint64_t)window.shape[1], (uint64_t)window.shape[0]), args, KN_COUNT_OF(args));
        kiln_tensor_destroy(&window);
        assert_holds(matrix.buffer, model);
    }
    kiln_tensor_destroy(&matrix);
}

static void a_tensor_that_leaves_its_buffer_gets_no_view(void **state)
{
    (void)state;
    kiln_tensor tensor;
    kiln_tensor view;
    assert_ok(kiln_tensor_create(context, &tensor, KILN_F32, 1, (int64_t[]){10}, NULL));
    tensor.offset = 1;
    assert_fails(kiln_tensor_create_view(&view, &tensor), KILN_ERR_INVALID_ARGUMENT,
                 "with shape [10] at offset 1, reaches outside its buffer of 40 bytes");
    assert_null(view.buffer);
    tensor.shape[0] = 0;
    assert_ok(kiln_tensor_create_view(&view, &tensor));
    assert_true(view.buffer && kiln_buffer_size(view.buffer) == 0 && view.offset == 0);
    kiln_tensor_destroy(&view);
    kiln_tensor_destroy(&tensor);
    assert_fails(kiln_tensor_create_view(&view, &tensor), KILN_ERR_INVALID_ARGUMENT, "no buffer");
    assert_fails(kiln_tensor_create_view(&view, NULL), KILN_ERR_INVALID_ARGUMENT, "is NULL");
}

/* Each frame fills some views, destroys them at once, and fills the whole buffer. Nothing waits. */
static kiln_status run_frames(kiln_queue *on, kiln_buffer *whole)
{
    for (size_t frame = 0; frame < (small_cases_only() ? FRAMES / 50 : FRAMES); frame++) {
        for (size_t i = 0; i <= frame % 3; i++) {
            kiln_buffer *view = NULL;
            KILN_TRY(kiln_buffer_create_view(whole, &view, (frame + i) % BLOCKS * alignment(), alignment()));
            kiln_status status = kiln_fill(on, view, 0, alignment(), "v", 1);
            kiln_buffer_destroy(&view);
            KILN_TRY(status);
        }
        KILN_TRY(kiln_fill(on, whole, 0, whole_bytes(), "w", 1));
    }
    return KILN_OK;
}

static void assert_all_w(kiln_buffer *whole)
{
    char *expected = test_alloc(whole_bytes(), 1);
    memset(expected, 'w', whole_bytes());
    assert_holds(whole, expected);
    free(expected);
}

static void views_may_end_while_their_commands_are_pending(void **state)
{
    (void)state;
    kiln_buffer *whole = NULL;
    assert_ok(kiln_buffer_create(context, &whole, whole_bytes(), NULL));
    assert_ok(run_frames(queue, whole));
    assert_in_range(context->ended_views.count, 0, MAX_LIVE_VIEWS);
    assert_all_w(whole);
    kiln_buffer_destroy(&whole);
    assert_int_equal(context->ended_views.count, 0);
}

typedef struct viewer {
    kiln_buffer *whole;
    atomic_bool has_finished;
    kiln_status status;
} viewer;

static void *make_and_end_views(void *user)
{
    viewer *own = user;
    for (size_t i = 0; i < (small_cases_only() ? FRAMES / 50 : FRAMES) && own->status == KILN_OK; i++) {
        kiln_buffer *view = NULL;
        own->status = kiln_buffer_create_view(own->whole, &view, i % BLOCKS * alignment(), alignment());
        kn_sleep(0);
        kiln_buffer_destroy(&view);
    }
    own->has_finished = true;
    return NULL;
}

static void views_may_end_while_another_thread_uses_the_whole_buffer(void **state)
{
    (void)state;
    viewer other = {0};
    assert_ok(kiln_buffer_create(context, &other.whole, whole_bytes(), NULL));
    kn_thread thread;
    assert_int_equal(kn_thread_start(&thread, make_and_end_views, &other), 0);
    kiln_status status = KILN_OK;
    do {
        status = kiln_fill(queue, other.whole, 0, whole_bytes(), "w", 1);
    } while (status == KILN_OK && !other.has_finished);
    kn_thread_join(thread);
    assert_ok(status);
    assert_ok(other.status);
    assert_in_range(context->ended_views.count, 0, MAX_LIVE_VIEWS);
    assert_all_w(other.whole);
    kiln_buffer_destroy(&other.whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_of_views_work_as_their_bytes_do),
        cmocka_unit_test(views_of_wrapped_memory_work_as_their_bytes_do),
        cmocka_unit_test(memory_counts_once_and_until_its_last_view_ends),
        cmocka_unit_test(views_may_end_while_their_commands_are_pending),
        cmocka_unit_test(views_may_end_while_another_thread_uses_the_whole_buffer),
        cmocka_unit_test(a_view_outside_its_buffer_or_off_the_alignment_is_refused),
        cmocka_unit_test(any_window_of_a_tensor_goes_to_an_own_kernel),
        cmocka_unit_test(a_tensor_that_leaves_its_buffer_gets_no_view),
    };
    const struct CMUnitTest of_interop[] = {cmocka_unit_test(views_of_an_adopted_sub_buffer_work_as_their_bytes_do)};
    return cmocka_run_group_tests(tests, open_test_context, close_test_context) +
           cmocka_run_group_tests(of_interop, open_test_context_in_process, close_test_context);
}
