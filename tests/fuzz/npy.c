/* .npy files. Every element that the layout names must be there, and the header must survive being written. */
#include "fuzz.h"

#include "arrays/npy.h"

#define NAME "fuzzed"

static void check_last_element(const cli_npy *array)
{
    int64_t last = 0;
    for (int axis = 0; axis < array->layout.rank; axis++)
        last += (array->layout.shape[axis] - 1) * array->layout.strides[axis];
    expect((uint64_t)last == array->count - 1);
    cli_npy_value(array, last);
}

static void check_round_trip(const cli_npy *array)
{
    const kiln_tensor *layout = &array->layout;
    size_t size = (size_t)array->count * kiln_type_size(layout->type);
    kn_bytes file = {0};
    cli_npy_print_header(&file, layout->type, layout->rank, layout->shape);
    kn_bytes_append(&file, array->elements, size);
    cli_npy again;
    expect(cli_npy_parse(&again, &file, NAME) == KILN_OK);
    expect(again.layout.type == layout->type && again.layout.rank == layout->rank && again.count == array->count);
    expect(memcmp(again.layout.shape, layout->shape, sizeof layout->shape) == 0);
    expect(memcmp(again.elements, array->elements, size) == 0);
    free(file.data);
}

static bool run(kn_bytes *input)
{
    cli_npy array;
    if (!was_taken(cli_npy_parse(&array, input, NAME), NAME))
        return false;
    if (array.count > 0)
        check_last_element(&array);
    check_round_trip(&array);
    return true;
}

static void make_seed(kn_bytes *seed, size_t index)
{
    static const char dictionary[] = "{\"descr\":\">i2\",\"fortran_order\":True,\"shape\":(2L,3)}";
    static const double elements[6] = {1, -2, 0.5};
    size_t type = KILN_U8 + index;
    if (type > KILN_F64 + 1)
        return;
    if (type <= KILN_F64)
        cli_npy_print_header(seed, (kiln_type)type, (int)(index % 4), (const int64_t[]){2, 1, 3});
    else
        kn_bytes_print(seed, "\x93NUMPY\2%c%c%c%c%c%s", 0, (int)strlen(dictionary), 0, 0, 0, dictionary);
    kn_bytes_append(seed, elements, sizeof elements);
}

const fuzz_target fuzz_npy = {"npy", run, make_seed};
