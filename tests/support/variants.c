#include "support/variants.h"

#include "runtime/core/context.h"
#include "runtime/program/program.h"

typedef struct variant {
    kiln_family family;
    uint32_t size; /* This is the vector width or the group size, or 0 for the device's own. */
    bool keeps_double;
} variant;

enum {
    OWN_VARIANTS = 2,
    OWN_GPU_VARIANT = 1,
    KHRONOS_VARIANT = 8 /* This one has Khronos's sub-groups, on a device that would get Intel's. */
};

static const variant variants[] = {
    {KILN_FAMILY_CPU, 0, true},  {KILN_FAMILY_GPU, 0, true},  {KILN_FAMILY_CPU, 4, false},
    {KILN_FAMILY_CPU, 8, true},  {KILN_FAMILY_CPU, 16, true}, {KILN_FAMILY_GPU, 64, false},
    {KILN_FAMILY_GPU, 16, true}, {KILN_FAMILY_GPU, 1, false}, {KILN_FAMILY_GPU, 0, true}};

kiln_context *context;
kiln_queue *queue;
static variant current;
static size_t current_number;
static bool frugal;
static int lapses; /* These are failures in a group's teardown, which cmocka does not count. */
static kiln_launch_hints default_hints;
static kn_cl simulator_functions;

static cl_api_clEnqueueWriteBuffer simulator_write;

/* After a write to part of a buffer, Oclgrind takes the rest for uninitialised, whatever kernels then store there. */
static cl_int CL_API_CALL write_whole(cl_command_queue commands, cl_mem buffer, cl_bool blocking, size_t offset,
                                      size_t size, const void *from, cl_uint wait_count, const cl_event *waits,
                                      cl_event *event)
{
    (void)blocking;
    size_t whole = 0;
    simulator_functions.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof whole, &whole, NULL);
    char *bytes = test_alloc(whole, 1);
    cl_int error =
        simulator_functions.clEnqueueReadBuffer(commands, buffer, CL_TRUE, 0, whole, bytes, wait_count, waits, NULL);
    memcpy(bytes + offset, from, size);
    if (error == CL_SUCCESS)
        error = simulator_write(commands, buffer, CL_TRUE, 0, whole, bytes, 0, NULL, event);
    free(bytes);
    return error;
}

/* Oclgrind does not count a fill as a write, and would report every read of one as uninitialised. */
static cl_int CL_API_CALL fill_by_writing(cl_command_queue commands, cl_mem buffer, const void *pattern,
                                          size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                                          const cl_event *waits, cl_event *event)
{
    char *bytes = test_alloc(size, 1);
    for (size_t at = 0; at < size; at += pattern_size)
        memcpy(bytes + at, pattern, pattern_size);
    cl_int error = simulator_functions.clEnqueueWriteBuffer(commands, buffer, CL_TRUE, offset, size, bytes, wait_count,
                                                            waits, event);
    free(bytes);
    return error;
}

/* Oclgrind's record of what is initialised outlives a buffer, and is then wrong for the next one at that address. */
static cl_int CL_API_CALL keep_buffer(cl_mem buffer)
{
    (void)buffer;
    return CL_SUCCESS;
}

static int open_context(kiln_isolation isolation)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.isolation = isolation;
    params.family = current.family;
    if (kiln_open(&context, &params) != KILN_OK) {
        print_error("%s\n", kiln_last_error());
        return -1;
    }
    queue = kiln_default_queue(context);
    default_hints = context->hints;
    if (frugal && !current.keeps_double)
        context->device.info.has_double = false;
    /* On x86, vectors of 4 also stand for a CPU without fma. */
    if (current.size && current.family == KILN_FAMILY_CPU)
        context->hints.vector_width = context->device.info.vector_width = current.size;
    else if (current.size)
        context->hints.group_size = KN_MIN(current.size, context->hints.group_size);
    if (strcmp(kiln_context_device(context)->platform, "Oclgrind") == 0) {
        simulator_functions = *context->cl;
        simulator_write = simulator_functions.clEnqueueWriteBuffer;
        simulator_functions.clEnqueueWriteBuffer = write_whole;
        simulator_functions.clEnqueueFillBuffer = fill_by_writing;
        simulator_functions.clReleaseMemObject = keep_buffer;
        context->cl = &simulator_functions;
        if (frugal)
            context->hints.group_size = 16;
    }
    return 0;
}

int open_test_context(void **state)
{
    (void)state;
    return open_context(KILN_ISOLATION_AUTO);
}

int open_test_context_in_process(void **state)
{
    (void)state;
    return open_context(KILN_ISOLATION_OFF);
}

int close_test_context(void **state)
{
    (void)state;
    kiln_close(&context);
    return 0;
}

static bool is_set_to(const char *variable, const char *value)
{
    const char *set = kn_env(variable);
    return set && strcmp(set, value) == 0;
}

static int open_variant(void **state)
{
    if (open_test_context(state) != 0)
        return -1;
    if (is_set_to("KILN_TEST_VARIANTS", "sub-groups") && context->hints.sub_groups < KILN_SUB_GROUPS_KHR_SHUFFLE) {
        print_error("%s has no sub-groups with shuffles\n", kiln_context_device(context)->name);
        lapses++;
    } else if (current_number == KHRONOS_VARIANT) {
        context->hints.sub_groups = KILN_SUB_GROUPS_KHR_SHUFFLE;
    }
    return 0;
}

/* A program that does not build is built without sub-groups or for a smaller group, so the tests would pass and not
 * have run them. */
static int close_variant(void **state)
{
    for (const kn_program *program = context ? kn_list_first(&context->programs->list) : NULL; program;
         program = kn_list_next(&context->programs->list, program)) {
        if (program->failure == KILN_ERR_BUILD_FAILED) {
            print_error("%s\n", program->failure_message ? program->failure_message : program->name);
            lapses++;
        }
    }
    return close_test_context(state);
}

static bool is_wanted(size_t number, bool each_width)
{
    const variant *asked = &variants[number];
    bool is_cpu = asked->family == KILN_FAMILY_CPU;
    if (is_set_to("KILN_DEVICE", "host"))
        return number == 0;
    if (is_set_to("KILN_TEST_VARIANTS", "sub-groups"))
        return number == OWN_GPU_VARIANT || number == KHRONOS_VARIANT;
    if (number == KHRONOS_VARIANT)
        return false;
    if (!each_width && is_cpu && asked->size > 4)
        return false;
    /* Oclgrind has vectors of 4, and the imitations have groups of 64 and 1. */
    if (is_set_to("KILN_TEST_VARIANTS", "few"))
        return is_cpu && asked->size == 8;
    return is_set_to("KILN_TEST_VARIANTS", "others") == (number >= OWN_VARIANTS);
}

int run_for_each_variant(const struct CMUnitTest *tests, size_t count, bool each_width)
{
    const char *only = kn_env("KILN_KERNELS");
    int failures = 0;
    for (size_t i = 0; i < KN_COUNT_OF(variants); i++) {
        if (!is_wanted(i, each_width))
            continue;
        const char *family = variants[i].family == KILN_FAMILY_CPU ? "cpu" : "gpu";
        if (only && strcmp(only, family) != 0) {
            print_message("skipped: the %s family, since KILN_KERNELS is %s\n", family, only);
            continue;
        }
        current = variants[i];
        current_number = i;
        char name[64];
        snprintf(name, sizeof name, current.size ? "%s family, size %u" : "%s family", family, (unsigned)current.size);
        print_message("%s%s\n", name, i == KHRONOS_VARIANT ? ", sub-groups of Khronos" : "");
        failures += _cmocka_run_group_tests(name, tests, count, open_variant, close_variant) != 0;
    }
    return failures + lapses;
}

void make_variants_frugal(void)
{
    frugal = true;
}

size_t variant_number(void)
{
    return current_number;
}

bool is_own_variant(void)
{
    return current_number < OWN_VARIANTS;
}

bool small_cases_only(void)
{
    return is_set_to("KILN_TEST_SMALL", "gpu") ? current.family == KILN_FAMILY_GPU : kn_env("KILN_TEST_SMALL") != NULL;
}

void skip_if_small(void)
{
    if (small_cases_only())
        skip_because("too large for KILN_TEST_SMALL");
}

void skip_without_compiler(void)
{
    if (!kiln_context_device(context)->has_compiler)
        skip_because("it needs a driver's compiler");
}

void set_slice_elements(uint32_t elements)
{
    context->hints.slice_elements = elements ? elements : default_hints.slice_elements;
    context->hints.slice_products = elements ? elements : default_hints.slice_products;
}
