/* The host device uses wrapped memory in place at any address, even for results that are large enough to stream. */
#include "support/check.h"

enum {
    COUNT = 1 << 21
};

typedef void (*op_check)(kiln_queue *queue, kiln_buffer *buffer, unsigned char *memory);

static void at_any_address(op_check check)
{
    static const size_t shifts[] = {0, 1, 4};
    kiln_context *context = NULL;
    assert_ok(kiln_open(&context, NULL));
    for (size_t i = 0; i < KN_COUNT_OF(shifts); i++) {
        unsigned char *memory = test_alloc(COUNT + 1, sizeof(double));
        kiln_buffer *buffer = NULL;
        assert_ok(kiln_buffer_wrap(context, &buffer, memory + shifts[i], COUNT * sizeof(double)));
        assert_true(kiln_buffer_in_place(buffer));
        check(kiln_default_queue(context), buffer, memory + shifts[i]);
        kiln_buffer_destroy(&buffer);
        free(memory);
    }
    kiln_close(&context);
}

static void check_doubling(kiln_queue *queue, kiln_buffer *buffer, unsigned char *memory)
{
    const kiln_tensor all = kiln_tensor_dense(buffer, KILN_F64, 1, (int64_t[]){COUNT});
    assert_ok(kiln_fill(queue, buffer, 0, COUNT * sizeof(double), &(double){1.5}, sizeof(double)));
    assert_ok(kiln_elementwise(queue, &all, &all, &all, KILN_OP_ADD));
    assert_ok(kiln_finish(queue));
    for (size_t i = 0; i < COUNT; i++) {
        double value = 0;
        memcpy(&value, memory + i * sizeof value, sizeof value);
        require(value == 3, "element %zu is %g", i, value);
    }
}

static void check_softmax(kiln_queue *queue, kiln_buffer *buffer, unsigned char *memory)
{
    for (int64_t length = 16; length <= 1 << 16; length <<= 12) {
        const kiln_tensor rows = kiln_tensor_dense(buffer, KILN_F32, 2, (int64_t[]){COUNT / length, length});
        assert_ok(kiln_softmax(queue, &rows, &rows, -1, 0));
        assert_ok(kiln_finish(queue));
        for (size_t i = 0; i < COUNT; i++) {
            float value = 0;
            memcpy(&value, memory + i * sizeof value, sizeof value);
            assert_near((double)value * (double)length, 1, 1e-5);
        }
    }
}

static void elementwise_ops_write_to_any_address(void **state)
{
    (void)state;
    at_any_address(check_doubling);
}

static void softmax_writes_to_any_address(void **state)
{
    (void)state;
    at_any_address(check_softmax);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elementwise_ops_write_to_any_address),
        cmocka_unit_test(softmax_writes_to_any_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
