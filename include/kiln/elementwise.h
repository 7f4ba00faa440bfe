/* Ops that take each element by itself. ops.h has the rules that hold for every op. */
#ifndef KILN_ELEMENTWISE_H
#define KILN_ELEMENTWISE_H

#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_elementwise_op {
    KILN_OP_MAX = 1, /* MAX and MIN give NaN if either input is NaN. */
    KILN_OP_MIN = 2,
    KILN_OP_FMAX = 3, /* FMAX and FMIN give NaN only if both inputs are NaN. */
    KILN_OP_FMIN = 4,
    KILN_OP_ADD = 5, /* Integer arithmetic wraps. */
    KILN_OP_SUB = 6,
    KILN_OP_MUL = 7,
    KILN_OP_DIV = 8 /* Integer division truncates, and by zero gives 0. Float division is within 2.5 ulp. */
} kiln_elementwise_op;

/* Applies the op to each pair of elements. The three tensors have the same type, which may be any. The inputs broadcast
 * by NumPy's rule. `out` may be `a` or `b`. */
KILN_API kiln_status kiln_elementwise(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a,
                                      const kiln_tensor *b, kiln_elementwise_op op);
KILN_API kiln_status kiln_elementwise_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *a,
                                            const kiln_tensor *b, kiln_elementwise_op op);

/* In a quantised tensor, an element q stands for the number scale * (q - zero_point). */
typedef struct kiln_quantized {
    kiln_tensor tensor; /* Its type is u8, i8 or i16. */
    float scale;        /* The scale is from 1e-30 to 1e30. */
    int32_t zero_point; /* The zero point is within the type's range, and is 0 for i16. */
} kiln_quantized;

/* Applies KILN_OP_MAX or KILN_OP_MIN to the numbers that the elements stand for, with broadcasting. Each tensor has its
 * own type, scale and zero point. The result is rounded to the nearest step, and saturates; a tie may go either way.
 * The check reads the output's type, scale and zero point, and sets the rest. */
KILN_API kiln_status kiln_elementwise_quantized(kiln_queue *queue, const kiln_quantized *out, const kiln_quantized *a,
                                                const kiln_quantized *b, kiln_elementwise_op op);
KILN_API kiln_status kiln_elementwise_quantized_check(const kiln_device_info *device, kiln_quantized *out,
                                                      const kiln_quantized *a, const kiln_quantized *b,
                                                      kiln_elementwise_op op);

/* Copies `in`, which broadcasts to the shape of `out`, into the type of `out`. Conversion to a float rounds to nearest
 * even. Conversion between integers wraps. Conversion from a float to an integer truncates and saturates, and NaN gives
 * 0. `out` may be the same elements as `in` if their types have the same size. */
KILN_API kiln_status kiln_convert(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in);
KILN_API kiln_status kiln_convert_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                                        kiln_type type);

#ifdef __cplusplus
}
#endif

#endif
