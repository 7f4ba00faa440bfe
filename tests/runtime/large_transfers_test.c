/* Random transfers and maps against plain copies, at sizes on both sides of each at which an isolated driver's take
 * another path. Launches, fences, a second queue and destroyed buffers come in between. */
#include "runtime/random_transfers.h"

#include "support/fake.h"
#include "support/gate.h"
#include "support/programs.h"
#include "support/variants.h"

enum {
    STEPS = 400,
    NOISE_BYTES = 2 * MOST_BYTES,
    BUFFERS = 3,
    IMAGES = 2,
    MOST_PENDING = 8
};

/* The host memory of a transfer that may not have ended. */
typedef struct pending {
    unsigned char *host;
    unsigned char *expected;
    size_t bytes;
    int step;
} pending;

static int step;
static unsigned char *noise;
static kiln_kernel *stir;
static kiln_queue *other_queue;
static memory buffers[BUFFERS];
static memory views[BUFFERS];
static memory images[IMAGES];
static pending pendings[MOST_PENDING];
static size_t pending_count;

static unsigned char *copy_of(const unsigned char *bytes, size_t size)
{
    return memcpy(test_alloc(size, 1), bytes, size);
}

static unsigned char *new_noise(size_t bytes)
{
    return copy_of(noise + up_to(NOISE_BYTES - bytes), bytes);
}

static const memory *pick_buffer(void)
{
    return &(up_to(1) ? buffers : views)[up_to(1) * up_to(BUFFERS - 1)];
}

static transfer pick_range(void)
{
    const memory *on = pick_buffer();
    return range_of(on, pick_size(on->bytes));
}

static transfer pick_region(void)
{
    return region_of(&images[up_to(IMAGES - 1)]);
}

static transfer pick_transfer(void)
{
    size_t kind = up_to(2);
    return kind == 0 ? pick_range() : kind == 1 ? box_of(pick_buffer()) : pick_region();
}

/* The memory is spoilt afterwards, so that a write that still used it would show. */
static void check_and_free(const pending *ended)
{
    require(memcmp(ended->host, ended->expected, ended->bytes) == 0, "the %zu bytes of step %d are wrong on the host",
            ended->bytes, ended->step);
    memset(ended->host, 0, ended->bytes);
    free(ended->host);
    free(ended->expected);
}

static void wait_and_check(void)
{
    kiln_fence *fence = NULL;
    kiln_wait_params params = KILN_WAIT_PARAMS_INIT;
    params.sleep = up_to(1);
    if (up_to(1))
        assert_ok(kiln_fence_create(queue, &fence));
    assert_ok(fence ? kiln_fence_wait(fence, &params) : kiln_finish(queue));
    kiln_fence_destroy(&fence);
    while (pending_count > 0)
        check_and_free(&pendings[--pending_count]);
}

/* With both directions, the bytes are read, and then written from the same host memory to `target`. */
static void move(const transfer *source, const transfer *target, bool blocks)
{
    const kiln_box *box = source ? &source->box : &target->box;
    pending made = {.bytes = end_of(box, box->to), .step = step};
    made.host = new_noise(made.bytes);
    made.expected = copy_of(made.host, made.bytes);
    if (source) {
        copy_plainly(made.expected, source->on->expected, source->box);
        assert_ok(read_into(made.host, source, blocks && !target));
    }
    if (target) {
        copy_plainly(target->on->expected, made.expected, reversed(target->box));
        assert_ok(write_from(made.host, target, blocks));
    }
    if (blocks)
        check_and_free(&made);
    else
        pendings[pending_count++] = made;
}

static void read_or_write(void)
{
    const transfer asked = pick_transfer();
    bool reads = up_to(1);
    move(reads ? &asked : NULL, reads ? NULL : &asked, up_to(2) == 0);
}

static void pass_on_through_the_host(void)
{
    const transfer source = pick_range();
    const transfer target = range_of(&buffers[0], 1 + up_to(1) * ((size_t)source.box.row_bytes - 1));
    move(&source, &target, up_to(2) == 0);
}

static void use_mapping(unsigned char *mapped, const transfer *asked, kiln_access access)
{
    const kiln_box *box = &asked->box;
    for (uint64_t slice = 0; slice < box->slices; slice++) {
        for (uint64_t row = 0; row < box->rows; row++) {
            unsigned char *got = mapped + row_at(box->to, row, slice);
            unsigned char *expected = asked->on->expected + row_at(box->from, row, slice);
            size_t bytes = (size_t)box->row_bytes;
            require(access == KILN_ACCESS_OVERWRITE || memcmp(got, expected, bytes) == 0, "the mapping is wrong");
            if (access != KILN_ACCESS_READ)
                memcpy(got, memcpy(expected, noise + up_to(NOISE_BYTES - bytes), bytes), bytes);
        }
    }
}

static void map_a_range(void)
{
    const transfer asked = pick_range();
    kiln_access access = (kiln_access)(1 + up_to(2));
    void *mapped = NULL;
    assert_ok(kiln_map(queue, &mapped, asked.on->buffer, asked.box.from.offset, asked.box.row_bytes, access));
    use_mapping(mapped, &asked, access);
    assert_ok(kiln_unmap(queue, &mapped, asked.on->buffer));
}

static void map_a_region(void)
{
    transfer asked = pick_region();
    kiln_access access = (kiln_access)(1 + up_to(2));
    kiln_mapping mapping;
    assert_ok(kiln_image_map(queue, &mapping, asked.on->image, &asked.region, access));
    asked.box.to = (kiln_box_layout){0, mapping.row_pitch, mapping.slice_pitch};
    use_mapping(mapping.pixels, &asked, access);
    assert_ok(kiln_image_unmap(queue, &mapping, asked.on->image));
}

static void launch(void)
{
    const memory *on = pick_buffer();
    const kiln_arg args[] = {kiln_arg_buffer(on->buffer), kiln_arg_u32((uint32_t)on->bytes)};
    assert_ok(kiln_launch(queue, stir, kiln_range_1d(1), args, KN_COUNT_OF(args)));
    for (size_t i = 0; i < on->bytes; i += 61)
        on->expected[i] = (unsigned char)(3 * on->expected[i] + 1);
}

static void change_queues(void)
{
    kiln_queue *earlier = queue;
    kiln_fence *fence = NULL;
    assert_ok(kiln_fence_create(earlier, &fence));
    queue = other_queue;
    other_queue = earlier;
    assert_ok(kiln_queue_await(queue, fence));
    kiln_fence_destroy(&fence);
}

/* Queued work may still be using the old buffer and its view. The first buffer has room for any transfer. */
static void replace_buffer(size_t index)
{
    memory *whole = &buffers[index];
    kiln_buffer_destroy(&whole->buffer);
    kiln_buffer_destroy(&views[index].buffer);
    free(whole->expected);
    whole->bytes = index == 0 ? MOST_BYTES : pick_size(MOST_BYTES);
    whole->expected = new_noise(whole->bytes);
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    params.contents = whole->expected;
    params.placement = (kiln_placement)up_to(KILN_PLACE_KERNELS);
    assert_ok(kiln_buffer_create(context, &whole->buffer, whole->bytes, &params));
    size_t alignment = kiln_context_device(context)->buffer_alignment;
    size_t offset = up_to(whole->bytes / 8) / alignment * alignment;
    views[index] = (memory){.expected = whole->expected + offset, .bytes = whole->bytes - offset - up_to(9)};
    assert_ok(kiln_buffer_create_view(whole->buffer, &views[index].buffer, offset, views[index].bytes));
}

static void replace_a_buffer(void)
{
    replace_buffer(up_to(BUFFERS - 1));
}

static void make_images(void)
{
    const kiln_image_format bytes = {KILN_CHANNELS_RGBA, KILN_CHANNEL_U8};
    const kiln_image_format words = {KILN_CHANNELS_RGBA, KILN_CHANNEL_U32};
    assert_ok(kiln_image_create_2d(context, &images[0].image, bytes, 1201, 1103, NULL));
    assert_ok(kiln_image_create_3d(context, &images[1].image, words, 131, 67, 37, NULL));
    for (memory *made = images; made < images + IMAGES; made++) {
        const kiln_image_info *info = kiln_image_describe(made->image);
        made->bytes = (size_t)(kiln_pixel_size(info->format) * info->extent[0] * info->extent[1] * info->extent[2]);
        made->expected = new_noise(made->bytes);
        assert_ok(kiln_image_write(queue, made->image, NULL, made->expected, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    }
}

static void open_and_fill(uint64_t seed, kiln_isolation isolation)
{
    const kiln_source source = source_of("kernel void stir(global uchar *x, uint bytes)\n"
                                         "{ for (uint i = 0; i < bytes; i += 61) x[i] = 3 * x[i] + 1; }\n");
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.isolation = isolation;
    params.require = KILN_REQUIRE_IMAGES;
    dice = (rng){seed};
    noise = test_alloc(NOISE_BYTES, 1);
    for (size_t at = 0; at + sizeof(uint64_t) <= NOISE_BYTES; at += sizeof(uint64_t))
        memcpy(noise + at, &(uint64_t){rng_next(&dice)}, sizeof(uint64_t));
    assert_ok(kiln_open(&context, &params));
    queue = kiln_default_queue(context);
    assert_ok(kiln_queue_create(context, &other_queue));
    assert_ok(kiln_kernel_get(context, &stir, &source, "stir"));
    for (size_t i = 0; i < BUFFERS; i++)
        replace_buffer(i);
    make_images();
}

static void check_and_close(void)
{
    for (memory *each = buffers; each < buffers + BUFFERS; each++) {
        const transfer all = range_of(each, each->bytes);
        move(&all, NULL, true);
        free(each->expected);
        *each = (memory){0};
    }
    for (memory *each = images; each < images + IMAGES; each++) {
        const pending all = {test_alloc(each->bytes, 1), each->expected, each->bytes, step};
        assert_ok(kiln_image_read(queue, all.host, each->image, NULL, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
        check_and_free(&all);
    }
    kiln_close(&context);
    free(noise);
}

/* A transfer that waited for the queue would hang here. */
static void transfer_behind_a_gate(void)
{
    gate closed = hold_queue(queue);
    while (pending_count < MOST_PENDING) {
        const transfer asked = pick_transfer();
        move(pending_count % 2 ? &asked : NULL, pending_count % 2 ? NULL : &asked, false);
    }
    open_gate(closed);
}

static void play(uint64_t seed, kiln_isolation isolation)
{
    static void (*const actions[])(void) = {read_or_write,
                                            read_or_write,
                                            read_or_write,
                                            read_or_write,
                                            read_or_write,
                                            read_or_write,
                                            read_or_write,
                                            read_or_write,
                                            map_a_range,
                                            map_a_region,
                                            launch,
                                            launch,
                                            change_queues,
                                            change_queues,
                                            wait_and_check,
                                            replace_a_buffer,
                                            pass_on_through_the_host};
    open_and_fill(seed, isolation);
    for (step = 0; step < (small_cases_only() ? STEPS / 4 : STEPS); step++) {
        describe_case("seed %d, step %d", (int)seed, step);
        (step % 100 == 0 ? transfer_behind_a_gate : actions[up_to(KN_COUNT_OF(actions) - 1)])();
        if (pending_count == MOST_PENDING)
            wait_and_check();
    }
    wait_and_check();
    check_and_close();
}

static void transfers_of_every_size_match_plain_copies(void **state)
{
    (void)state;
    play(1, KILN_ISOLATION_AUTO);
}

/* A process has one imitation for good, so these are always isolated. */
static void play_on(const char *imitation, uint64_t seed)
{
#ifdef _WIN32
    skip_because("under Wine the fake driver does not reach the helper");
#endif
    skip_without_pocl();
    kn_env_set("FAKE_DEVICE", imitation);
    play(seed, KILN_ISOLATION_ON);
    assert_true(fake->commands > 0);
    assert_int_equal(fake->blocked_transfers, 0);
    assert_int_equal(fake->references, 0);
}

static void they_match_where_the_memory_is_separate(void **state)
{
    (void)state;
    play_on("amd", 2);
}

static void none_blocks_in_a_driver_that_needs_locked_pages(void **state)
{
    (void)state;
    play_on("nvidia", 3);
}

int main(void)
{
    const struct CMUnitTest on_the_driver[] = {cmocka_unit_test(transfers_of_every_size_match_plain_copies)};
    const struct CMUnitTest on_imitations[] = {
        cmocka_unit_test(they_match_where_the_memory_is_separate),
        cmocka_unit_test(none_blocks_in_a_driver_that_needs_locked_pages),
    };
    int failures = cmocka_run_group_tests(on_the_driver, NULL, NULL);
    return failures + cmocka_run_group_tests(on_imitations, load_fake_driver, NULL);
}
