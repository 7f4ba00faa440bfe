#include "npy.h"

#include "base/arith.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = 6,
    LENGTH_AT = 8,
    HEADER_ALIGNMENT = 64
};

static const char *const type_codes[] = {
    [KILN_U8] = "u1",  [KILN_I8] = "i1",  [KILN_U16] = "u2", [KILN_I16] = "i2", [KILN_U32] = "u4", [KILN_I32] = "i4",
    [KILN_U64] = "u8", [KILN_I64] = "i8", [KILN_F16] = "f2", [KILN_F32] = "f4", [KILN_F64] = "f8"};

/* The header is a Python dictionary. */
typedef struct header {
    const char *name;
    const char *text;
    const char *end;
    bool swapped;
    bool fortran_order;
} header;

static bool host_is_little_endian(void)
{
    const uint16_t one = 1;
    return *(const unsigned char *)&one == 1;
}

static const char *skip_spaces(const header *head, const char *at)
{
    while (at < head->end && *at == ' ')
        at++;
    return at;
}

static bool starts_with(const header *head, const char *at, const char *text)
{
    return (size_t)(head->end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

static bool is_quote(const header *head, const char *at)
{
    return starts_with(head, at, "'") || starts_with(head, at, "\"");
}

static kiln_status find_value(const char **value, const header *head, const char *key)
{
    for (const char *at = head->text; at < head->end; at++) {
        if (!is_quote(head, at) || !starts_with(head, at + 1, key) || !is_quote(head, at + 1 + strlen(key)))
            continue;
        const char *colon = skip_spaces(head, at + strlen(key) + 2);
        if (starts_with(head, colon, ":")) {
            *value = skip_spaces(head, colon + 1);
            return KILN_OK;
        }
    }
    return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s: the .npy header has no '%s'", head->name, key);
}

static kiln_status parse_type(kiln_type *type, header *head)
{
    const char *at = NULL;
    KILN_TRY(find_value(&at, head, "descr"));
    if (head->end - at >= 5 && is_quote(head, at) && at[1] && strchr("<>|=", at[1]) && is_quote(head, at + 4)) {
        head->swapped = at[1] == (host_is_little_endian() ? '>' : '<');
        for (*type = KILN_U8; *type <= KILN_F64; ++*type)
            if (starts_with(head, at + 2, type_codes[*type]))
                return KILN_OK;
    }
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: the elements are not integers or floats of up to 64 bits", head->name);
}

static kiln_status parse_order(header *head)
{
    const char *at = NULL;
    KILN_TRY(find_value(&at, head, "fortran_order"));
    head->fortran_order = starts_with(head, at, "True");
    if (!head->fortran_order && !starts_with(head, at, "False"))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s: 'fortran_order' is neither True nor False", head->name);
    return KILN_OK;
}

static kiln_status parse_shape(kiln_tensor *layout, const header *head)
{
    const char *at = NULL;
    KILN_TRY(find_value(&at, head, "shape"));
    bool more = starts_with(head, at, "(");
    while (more) {
        at = skip_spaces(head, at + 1);
        if (starts_with(head, at, ")"))
            return KILN_OK;
        if (layout->rank == KILN_MAX_RANK)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: the array has more than %d axes", head->name, KILN_MAX_RANK);
        const char *digits = at;
        while (at < head->end && *at >= '0' && *at <= '9')
            at++;
        if (!kn_parse_integer(&layout->shape[layout->rank++], digits, at))
            break;
        at = skip_spaces(head, at + starts_with(head, at, "L")); /* Python 2 wrote an L after a number. */
        if (starts_with(head, at, ")"))
            return KILN_OK;
        more = starts_with(head, at, ",");
    }
    return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s: 'shape' is not a tuple of sizes", head->name);
}

static kiln_status find_header(header *head, const kn_bytes *file, const char *name)
{
    if (!cli_is_npy(file))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is not a .npy file%s", name,
                       strncmp(file->data, "PK", 2) == 0 ? ", but an archive such as .npz; save one array" : "");
    int version = file->size > MAGIC_BYTES ? (unsigned char)file->data[MAGIC_BYTES] : 1;
    if (version < 1 || version > 3)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s: .npy version %d; Kiln reads 1 to 3", name, version);
    unsigned length_bytes = version == 1 ? 2 : 4;
    size_t start = LENGTH_AT + length_bytes;
    if (file->size < start || kn_load_little(file->data + LENGTH_AT, length_bytes) > file->size - start)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is truncated: it ends within its header", name);
    *head = (header){.name = name, .text = file->data + start};
    head->end = head->text + kn_load_little(file->data + LENGTH_AT, length_bytes);
    return KILN_OK;
}

static void set_strides(cli_npy *array, bool fortran_order)
{
    kiln_tensor *layout = &array->layout;
    array->count = 1;
    for (int i = 0; i < layout->rank; i++) {
        int axis = fortran_order ? i : layout->rank - 1 - i;
        layout->strides[axis] = (int64_t)KN_MIN(array->count, (uint64_t)INT64_MAX);
        array->count = kn_saturating_mul(array->count, (uint64_t)layout->shape[axis]);
    }
}

static void swap_bytes(unsigned char *elements, uint64_t count, size_t size)
{
    for (; count > 0; count--, elements += size) {
        for (size_t i = 0; i < size / 2; i++) {
            unsigned char byte = elements[i];
            elements[i] = elements[size - 1 - i];
            elements[size - 1 - i] = byte;
        }
    }
}

bool cli_is_npy(const kn_bytes *file)
{
    return file->size >= MAGIC_BYTES && memcmp(file->data, MAGIC, MAGIC_BYTES) == 0;
}

kiln_status cli_npy_parse(cli_npy *array, kn_bytes *file, const char *name)
{
    *array = (cli_npy){0};
    header head;
    KILN_TRY(find_header(&head, file, name));
    KILN_TRY(parse_type(&array->layout.type, &head));
    KILN_TRY(parse_order(&head));
    KILN_TRY(parse_shape(&array->layout, &head));
    set_strides(array, head.fortran_order);

    size_t size = kiln_type_size(array->layout.type);
    size_t start = (size_t)(head.end - file->data);
    uint64_t bytes = kn_saturating_mul(array->count, size);
    if (bytes > file->size - start)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is truncated: its header promises %" PRIu64 " bytes, but %zu follow",
                       name, bytes, file->size - start);
    array->elements = start % sizeof(double) == 0 ? file->data + start : memmove(file->data, head.end, (size_t)bytes);
    if (head.swapped)
        swap_bytes(array->elements, array->count, size);
    return KILN_OK;
}

static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? (double)NAN : (double)INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

double cli_npy_value(const cli_npy *array, int64_t offset)
{
    const void *elements = array->elements;
    switch (array->layout.type) {
    case KILN_U8:
        return ((const uint8_t *)elements)[offset];
    case KILN_I8:
        return ((const int8_t *)elements)[offset];
    case KILN_U16:
        return ((const uint16_t *)elements)[offset];
    case KILN_I16:
        return ((const int16_t *)elements)[offset];
    case KILN_U32:
        return ((const uint32_t *)elements)[offset];
    case KILN_I32:
        return ((const int32_t *)elements)[offset];
    case KILN_U64:
        return (double)((const uint64_t *)elements)[offset];
    case KILN_I64:
        return (double)((const int64_t *)elements)[offset];
    case KILN_F16:
        return from_half(((const uint16_t *)elements)[offset]);
    case KILN_F32:
        return (double)((const float *)elements)[offset];
    case KILN_F64:
        break;
    }
    return ((const double *)elements)[offset];
}

void cli_npy_print_header(kn_bytes *out, kiln_type type, int rank, const int64_t *shape)
{
    size_t start = out->size;
    kn_bytes_append(out, MAGIC "\1\0\0\0", LENGTH_AT + 2);
    kn_bytes_print(out, "{'descr': '%c%s', 'fortran_order': False, 'shape': (", host_is_little_endian() ? '<' : '>',
                   type_codes[type]);
    for (int axis = 0; axis < rank; axis++)
        kn_bytes_print(out, "%s%" PRId64, axis ? ", " : "", shape[axis]);
    kn_bytes_print(out, "%s), }", rank == 1 ? "," : "");
    size_t unpadded = out->size - start + 1;
    kn_bytes_print(out, "%*s\n", (int)(kn_round_up(unpadded, HEADER_ALIGNMENT) - unpadded), "");
    if (!out->failed)
        kn_store_little(out->data + start + LENGTH_AT, 2, out->size - start - LENGTH_AT - 2);
}
