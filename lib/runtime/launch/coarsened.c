/* Making and launching a coarsened kernel. Macros turn the application's kernel into a function of its ids, so the text
 * itself stays as it is. */
#include "runtime/launch/launch.h"

#include "base/arith.h"

#define COARSENED_NAME "kiln_coarsened"

enum {
    BLOCK_ITEMS = 2048, /* This hides the start of a loop. PoCL shares fewer and longer blocks out less evenly. */
    BLOCKS_PER_UNIT = 64,
    MAX_BLOCKS = 65534 /* On each axis. PoCL compiles a kernel once more for a larger range. */
};

/* The kernel's parameters hide the constants, which only let the program's other functions compile. Ids are ints, so
 * that the compiler knows that they do not wrap, and vectorises the loop. */
static const char preamble[] =
    "constant int kiln_x = 0, kiln_y = 0, kiln_z = 0;\n"
    "constant int4 kiln_offset = 0, kiln_items = 0;\n"
    "size_t kiln_on_axis(uint axis, int x, int y, int z, int other)\n"
    "{ int value = axis == 0 ? x : axis == 1 ? y : axis == 2 ? z : other; __builtin_assume(value >= 0); return value; "
    "}\n"
    "size_t kiln_part(uint axis, int4 v, int other) { return kiln_on_axis(axis, v.x, v.y, v.z, other); }\n"
    "uint kiln_axes(int4 items) { return items.w; }\n"
    "int kiln_first(uint axis, int4 offset, int4 block)\n"
    "{ return (int)kiln_part(axis, offset, 0) + (int)get_group_id(axis) * (int)kiln_part(axis, block, 0); }\n"
    "int kiln_end(uint axis, int4 offset, int4 items, int4 block)\n"
    "{ int first = kiln_first(axis, offset, block);\n"
    "  return first + min((int)kiln_part(axis, block, 0), (int)kiln_part(axis, offset + items, 0) - first); }\n"
    "#undef get_global_id\n#undef get_global_size\n#undef get_global_offset\n#undef get_work_dim\n"
    "#define get_global_id(axis) kiln_on_axis(axis, kiln_x, kiln_y, kiln_z, 0)\n"
    "#define get_global_size(axis) kiln_part(axis, kiln_items, 1)\n"
    "#define get_global_offset(axis) kiln_part(axis, kiln_offset, 0)\n"
    "#define get_work_dim() kiln_axes(kiln_items)\n"
    "#define KILN_ITEM(...) kiln_item(__VA_ARGS__, int4 kiln_offset, int4 kiln_items, int kiln_x, int kiln_y, int "
    "kiln_z)\n"
    "#define KILN_LOOP(id, axis) for (int id = kiln_first(axis, kiln_offset, kiln_block), id##_end = "
    "kiln_end(axis, kiln_offset, kiln_items, kiln_block); id < id##_end; id++)\n";

/* The kernel's name becomes a macro. Its definition then expands to a prototype of kiln_item, the coarsened kernel, and
 * the head of kiln_item, which the original body follows. */
static void print_text(kn_bytes *text, const kiln_kernel *kernel)
{
    kn_bytes_print(text, "%s%s#undef %s\n#define %s(...) KILN_ITEM(__VA_ARGS__); ", preamble, kn_drop_kernels_text,
                   kernel->name, kernel->name);
    kn_bytes_print(text, KN_KEEP_KERNEL
                   " __kernel void " COARSENED_NAME "(__VA_ARGS__, int4 kiln_offset, int4 kiln_items, int4 "
                   "kiln_block) { KILN_LOOP(kiln_z, 2) KILN_LOOP(kiln_y, 1) KILN_LOOP(kiln_x, 0) kiln_item(");
    for (cl_uint i = 0; i < kernel->arg_count; i++)
        kn_bytes_print(text, "%s, ", kernel->parameters[i].name);
    kn_bytes_print(text, "kiln_offset, kiln_items, kiln_x, kiln_y, kiln_z); } __kernel void KILN_ITEM(__VA_ARGS__)\n");
    kn_build_key_print(text, &kernel->program->build_key);
}

/* A copy of a program would have its own copies of the program's variables. */
static bool signature_allows(const kiln_kernel *kernel)
{
    for (cl_uint i = 0; i < kernel->arg_count; i++)
        if (kernel->parameters[i].kind == KN_TAKES_LOCAL || kernel->parameters[i].kind == KN_TAKES_ANYTHING)
            return false;
    return kernel->arg_count > 0 && kernel->own_local_bytes == 0 && !kernel->program->executable.has_variables;
}

static bool source_allows(const kiln_kernel *kernel)
{
    kn_bytes text = {0};
    bool can =
        kn_build_key_print_for_analysis(&text, &kernel->program->build_key, kernel->context->device.info.platform) &&
        !text.failed;
    if (can && kn_can_run_in_loop(&can, text.data, text.size, kernel->name) != KILN_OK)
        can = false;
    free(text.data);
    return can;
}

static kiln_status get_program(kiln_program **program, const kiln_kernel *kernel, bool wait)
{
    kn_bytes text = {0};
    print_text(&text, kernel);
    char *name = kn_format("%s, coarsened", kernel->name);
    char *options = kn_format("-w %s", kernel->program->build_key.options);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    params.group[0] = 1;
    params.no_wait = !wait;
    params.small_ranges = params.trust_value_sizes = true;
    kiln_status status = name && options ? kn_bytes_status(&text) : KILN_ERR_OUT_OF_MEMORY;
    if (status == KILN_OK)
        status = kn_program_get_derived(kernel->context, program, &(kiln_source){name, text.data, text.size}, &params);
    free(text.data);
    free(name);
    free(options);
    return status;
}

static void request(kiln_kernel *kernel, bool is_first, bool wait)
{
    kiln_program *program = NULL;
    kiln_kernel *coarsened = NULL;
    bool allowed = !is_first || (signature_allows(kernel) && source_allows(kernel));
    kiln_status status = allowed ? get_program(&program, kernel, wait) : KILN_ERR_UNSUPPORTED;
    if (status == KILN_OK)
        status = kiln_program_kernel(program, &coarsened, COARSENED_NAME);
    if (status == KILN_OK && !coarsened->handle)
        status = kn_program_complete(coarsened->program);
    kn_auto_group *state = &kernel->auto_group;
    kn_lock(&kernel->lock);
    if (state->coarsening != KN_COARSENING_OVER) {
        state->coarsening = status == KILN_ERR_NOT_READY ? KN_COARSENING_PENDING : KN_COARSENING_OVER;
        state->coarsened = status == KILN_OK ? coarsened : NULL;
        state->coarsened_program = program;
        program = NULL;
    }
    kn_unlock(&kernel->lock);
    kiln_program_release(&program);
}

void kn_coarsened_request(kiln_kernel *kernel, bool wait)
{
    kiln_context *context = kernel->context;
    kn_lock(&context->lock);
    uint64_t builds_done = context->counters.background_builds_done;
    /* Where many kernels meet a new size together, waiting for each would cost more than PoCL's compiles. */
    wait &= context->counters.background_builds - builds_done <= 1;
    kn_unlock(&context->lock);
    kn_auto_group *state = &kernel->auto_group;
    kn_lock(&kernel->lock);
    bool is_first = state->coarsening == KN_COARSENING_UNTRIED;
    bool may_be_ready = state->coarsening == KN_COARSENING_PENDING && (wait || builds_done != state->builds_done);
    state->builds_done = builds_done;
    kn_unlock(&kernel->lock);
    if (is_first || may_be_ready)
        KN_KEEPING_MESSAGE(request(kernel, is_first, wait));
}

/* A block is whole rows where it can be. */
static void cut_into_blocks(kn_coarsened_launch *launch, const kn_ndrange *shape, const kiln_device_info *device)
{
    uint64_t room = KN_MIN(kn_share_of_range(shape, device, BLOCKS_PER_UNIT), BLOCK_ITEMS);
    launch->shape = (kn_ndrange){.axes = 3, .group = {1, 1, 1}};
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t length = KN_MAX(shape->items[axis], 1);
        uint64_t block = KN_MAX(kn_even_share(length, axis == 0 ? 2 * room : room), kn_divide_up(length, MAX_BLOCKS));
        room /= block;
        launch->shape.items[axis] = (size_t)kn_divide_up(length, block);
        launch->offset[axis] = (int32_t)shape->offset[axis];
        launch->items[axis] = (int32_t)length;
        launch->block[axis] = (int32_t)block;
    }
    launch->items[3] = (int32_t)shape->axes;
}

void kn_coarsened_plan(kn_coarsened_launch *launch, kiln_kernel *kernel, const kn_ndrange *shape)
{
    *launch = (kn_coarsened_launch){0};
    for (unsigned axis = 0; axis < 3; axis++)
        if (shape->items[axis] > INT32_MAX || shape->offset[axis] > INT32_MAX - shape->items[axis])
            return;
    kn_lock(&kernel->lock);
    launch->kernel = kernel->auto_group.coarsened;
    kn_unlock(&kernel->lock);
    if (launch->kernel)
        cut_into_blocks(launch, shape, &kernel->context->device.info);
}

cl_int kn_coarsened_set_args(const kn_coarsened_launch *launch)
{
    const kiln_kernel *kernel = launch->kernel;
    const int32_t *const values[] = {launch->offset, launch->items, launch->block};
    cl_uint first = kernel->arg_count - (cl_uint)KN_COUNT_OF(values);
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; i < KN_COUNT_OF(values) && error == CL_SUCCESS; i++)
        error = kernel->context->cl->clSetKernelArg(kernel->handle, first + i, sizeof launch->offset, values[i]);
    return error;
}
