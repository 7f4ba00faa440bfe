/* The elementwise ops and conversion: their programs, and the checks of their arguments. */
#include "base/number.h"
#include "ops/common/tensor.h"
#include "ops/elementwise/pointwise.h"

#include <kiln/elementwise.h>

extern const kiln_source kn_arithmetic_cl;
extern const kiln_source kn_convert_cl;
extern const kiln_source kn_quantized_cl;
static const kn_specialization quantized_specialization = {"", false, false};
/* clang-format off */
#define TYPES_BEFORE_F64(defines, needs_double)                                               \
    {"-DTYPE_U8" defines, needs_double, false},  {"-DTYPE_I8" defines, needs_double, false},  \
    {"-DTYPE_U16" defines, needs_double, false}, {"-DTYPE_I16" defines, needs_double, false}, \
    {"-DTYPE_U32" defines, needs_double, false}, {"-DTYPE_I32" defines, needs_double, false}, \
    {"-DTYPE_U64" defines, needs_double, false}, {"-DTYPE_I64" defines, needs_double, false}, \
    {"-DTYPE_F16" defines, needs_double, false}, {"-DTYPE_F32" defines, needs_double, true}
/* clang-format on */
static const kn_specialization arithmetic_specializations[KN_TYPE_COUNT] = {TYPES_BEFORE_F64("", false),
                                                                            {"-DTYPE_F64", true, false}};
/* These go by the output's type, first for a device with double, and then for one without. */
static const kn_specialization convert_specializations[] = {
    TYPES_BEFORE_F64(" -DFROM_DOUBLE", true), {"-DTYPE_F64 -DFROM_DOUBLE", true, false}, TYPES_BEFORE_F64("", false)};
const kn_builtin kn_arithmetic_program = {
    &kn_arithmetic_cl, &kn_arithmetic_cl, arithmetic_specializations, KN_TYPE_COUNT, true, KILN_SUB_GROUPS_NONE};
const kn_builtin kn_convert_program = {
    &kn_convert_cl, &kn_convert_cl,      convert_specializations, KN_COUNT_OF(convert_specializations),
    true,           KILN_SUB_GROUPS_NONE};
const kn_builtin kn_quantized_program = {&kn_quantized_cl,    &kn_quantized_cl, &quantized_specialization, 1, true,
                                         KILN_SUB_GROUPS_NONE};

/* Within these scales, no step of the computation overflows or is a denormal. */
#define LEAST_SCALE 1e-30f
#define MOST_SCALE 1e30f

static const char *name_of(kiln_elementwise_op op)
{
    static const char *const names[] = {
        [KILN_OP_MAX] = "max", [KILN_OP_MIN] = "min", [KILN_OP_FMAX] = "fmax", [KILN_OP_FMIN] = "fmin",
        [KILN_OP_ADD] = "add", [KILN_OP_SUB] = "sub", [KILN_OP_MUL] = "mul",   [KILN_OP_DIV] = "div"};
    return (size_t)op < KN_COUNT_OF(names) ? names[op] : NULL;
}

static kiln_status describe_pair(const char *op, const kiln_device_info *device, kiln_tensor *both,
                                 const kiln_tensor *a, const kiln_tensor *b)
{
    KILN_TRY(kn_check_description(op, "a", device, a));
    KILN_TRY(kn_check_description(op, "b", device, b));
    return kn_broadcast(op, both, a, b);
}

kiln_status kiln_elementwise_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *a,
                                   const kiln_tensor *b, kiln_elementwise_op op)
{
    const char *name = name_of(op);
    if (!name)
        return KN_INVALID("elementwise: op %d is not a kiln_elementwise_op", (int)op);
    kiln_tensor both;
    KILN_TRY(describe_pair(name, device, &both, a, b));
    if (a->type != b->type)
        return KN_INVALID("%s: a is %s and b is %s; they must have one type", name, kiln_type_name(a->type),
                          kiln_type_name(b->type));
    return kn_describe_output(name, device, out, a->type, both.rank, both.shape);
}

kiln_status kiln_elementwise(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b,
                             kiln_elementwise_op op)
{
    kiln_tensor expected;
    KILN_TRY(kiln_elementwise_check(kn_device_of(queue), &expected, a, b, op));
    KILN_TRY(kn_check_output(name_of(op), "out", queue, out, &expected));
    return kn_pointwise_run(
        queue,
        &(kn_pointwise){name_of(op), &kn_arithmetic_program, (size_t)(out->type - KILN_U8), {.op = op}, out, {a, b}});
}

static kiln_status check_quantization(const char *op, const char *role, const kiln_quantized *of)
{
    if (!of)
        return KN_INVALID("%s: %s is NULL", op, role);
    kiln_type type = of->tensor.type;
    if (type != KILN_U8 && type != KILN_I8 && type != KILN_I16)
        return KN_INVALID("%s: %s is %s; it must be u8, i8 or i16", op, role, kiln_type_name(type));
    if (!(of->scale >= LEAST_SCALE && of->scale <= MOST_SCALE))
        return KN_INVALID("%s: %s has scale %s; it must be 1e-30 to 1e30", op, role, kn_number((double)of->scale).text);
    int least = type == KILN_I8 ? INT8_MIN : 0;
    int most = type == KILN_I16 ? 0 : least + UINT8_MAX;
    if (of->zero_point < least || of->zero_point > most)
        return KN_INVALID("%s: %s has zero point %d; for %s it must be %d to %d", op, role, (int)of->zero_point,
                          kiln_type_name(type), least, most);
    return KILN_OK;
}

static const char *quantized_name_of(kiln_elementwise_op op)
{
    return op == KILN_OP_MAX ? "quantized max" : "quantized min";
}

kiln_status kiln_elementwise_quantized_check(const kiln_device_info *device, kiln_quantized *out,
                                             const kiln_quantized *a, const kiln_quantized *b, kiln_elementwise_op op)
{
    if (op != KILN_OP_MAX && op != KILN_OP_MIN)
        return KN_FAIL(name_of(op) ? KILN_ERR_UNSUPPORTED : KILN_ERR_INVALID_ARGUMENT,
                       "quantized elementwise: op %d is not max or min", (int)op);
    const char *name = quantized_name_of(op);
    KILN_TRY(check_quantization(name, "out", out));
    KILN_TRY(check_quantization(name, "a", a));
    KILN_TRY(check_quantization(name, "b", b));
    kiln_tensor both;
    KILN_TRY(describe_pair(name, device, &both, &a->tensor, &b->tensor));
    return kn_describe_output(name, device, &out->tensor, out->tensor.type, both.rank, both.shape);
}

kiln_status kiln_elementwise_quantized(kiln_queue *queue, const kiln_quantized *out, const kiln_quantized *a,
                                       const kiln_quantized *b, kiln_elementwise_op op)
{
    const char *name = quantized_name_of(op);
    KN_REQUIRE(name, out);
    kiln_quantized expected = *out;
    KILN_TRY(kiln_elementwise_quantized_check(kn_device_of(queue), &expected, a, b, op));
    KILN_TRY(kn_check_output(name, "out", queue, &out->tensor, &expected.tensor));
    const elementwise_job job = {.op = op,
                                 .scale = {out->scale, a->scale, b->scale},
                                 .zero_point = {(float)out->zero_point, (float)a->zero_point, (float)b->zero_point}};
    return kn_pointwise_run(
        queue, &(kn_pointwise){name, &kn_quantized_program, 0, job, &out->tensor, {&a->tensor, &b->tensor}});
}

kiln_status kiln_convert_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in, kiln_type type)
{
    KILN_TRY(kn_check_description("convert", "in", device, in));
    return kn_describe_output("convert", device, out, type, in->rank, in->shape);
}

kiln_status kiln_convert(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in)
{
    KILN_TRY(kn_check_description("convert", "in", kn_device_of(queue), in));
    KILN_TRY(kn_check_output("convert", "out", queue, out, out));
    kiln_tensor both;
    KILN_TRY(kn_broadcast("convert", &both, in, out));
    if (!kn_same_shape(&both, out))
        return KN_INVALID("convert: shape %s does not broadcast to %s", kn_shape_of(in).text, kn_shape_of(out).text);
    size_t specialization = (size_t)(out->type - KILN_U8) + (kn_device_of(queue)->has_double ? 0 : KN_TYPE_COUNT);
    return kn_pointwise_run(queue,
                            &(kn_pointwise){"convert", &kn_convert_program, specialization, {0}, out, {in, NULL}});
}
