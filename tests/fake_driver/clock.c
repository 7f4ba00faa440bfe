#include "clock.h"

#include "notes.h"
#include "parts.h"

enum {
    FIRST_NANOSECOND = 1000000000,
    BYTES_PER_QUAD = 32
};

static notes queue_figures;
static notes queue_times;
static notes last_arguments;
static notes starts;
static notes ends;

void clock_note_queue(cl_command_queue queue, const card_figures *figures)
{
    set_note(&queue_figures, queue, (intptr_t)figures);
    set_note(&queue_times, queue, FIRST_NANOSECOND);
}

static bool name_starts_with(cl_kernel kernel, const char *start)
{
    char name[256] = "";
    pocl->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    return strncmp(name, start, strlen(start)) == 0;
}

bool clock_is_measuring(cl_kernel kernel)
{
    return name_starts_with(kernel, "measure_") && !has_fault("constant-times");
}

void clock_note_argument(cl_kernel kernel, size_t size, const void *value)
{
    cl_uint number = 0;
    if (!value || size != sizeof number || !clock_is_measuring(kernel))
        return;
    memcpy(&number, value, sizeof number);
    set_note(&last_arguments, kernel, number);
}

void clock_forget(cl_event event)
{
    set_note(&starts, event, 0);
    set_note(&ends, event, 0);
}

static double seconds_of(const card_figures *card, cl_kernel kernel, double items)
{
    double share = items < card->filling_items ? items / card->filling_items : 1;
    double number = (double)get_note(&last_arguments, kernel);
    if (name_starts_with(kernel, "measure_copy"))
        return card->launch_seconds + BYTES_PER_QUAD * number / (card->bandwidth * share);
    if (name_starts_with(kernel, "measure_arithmetic"))
        return card->launch_seconds + 2 * number * items / (card->flops * share);
    return card->launch_seconds;
}

void clock_note_launch(cl_command_queue queue, cl_kernel kernel, double items, cl_event event)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const card_figures *card = (const card_figures *)(intptr_t)get_note(&queue_figures, queue);
    int64_t start = get_note(&queue_times, queue);
    int64_t end = start + (int64_t)(1e9 * seconds_of(card, kernel, items) + 0.5);
    set_note(&queue_times, queue, end);
    if (event) {
        set_note(&starts, event, start);
        set_note(&ends, event, end);
    }
}

cl_ulong clock_time_of(cl_event event, cl_profiling_info name)
{
    return (cl_ulong)get_note(name == CL_PROFILING_COMMAND_END ? &ends : &starts, event);
}
