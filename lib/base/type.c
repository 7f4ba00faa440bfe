/* The element types that tensors and files share. */
#include "base/arith.h"

#include <kiln/tensor.h>

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [KILN_U8] = {"u8", 1},   [KILN_I8] = {"i8", 1},   [KILN_U16] = {"u16", 2}, [KILN_I16] = {"i16", 2},
    [KILN_U32] = {"u32", 4}, [KILN_I32] = {"i32", 4}, [KILN_U64] = {"u64", 8}, [KILN_I64] = {"i64", 8},
    [KILN_F16] = {"f16", 2}, [KILN_F32] = {"f32", 4}, [KILN_F64] = {"f64", 8},
};

size_t kiln_type_size(kiln_type type)
{
    return (size_t)type < KN_COUNT_OF(types) ? types[type].size : 0;
}

const char *kiln_type_name(kiln_type type)
{
    return kiln_type_size(type) ? types[type].name : "no type";
}
