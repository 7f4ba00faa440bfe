/* PoCL's device with the limits of another. It reports them, and refuses what goes past them.
 *
 * FAKE_DEVICE names the imitation; it is read once, and reaches the helper too. imitation.c has the list. */
#ifndef KILN_FAKE_IMITATION_H
#define KILN_FAKE_IMITATION_H

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>

#include <string.h>

/* The table to call in place of PoCL's, which is PoCL's own without FAKE_DEVICE. An unknown name ends the process. */
const cl_icd_dispatch *imitate(const cl_icd_dispatch *pocl);

/* The device's name. */
const char *imitation_name(void);

/* How fast a card is. */
typedef struct card_figures {
    double bandwidth; /* In bytes a second, read and written. */
    double flops;     /* A multiply-add counts as two. */
    double launch_seconds;
    double filling_items; /* With fewer work-items than this, both rates fall in proportion. */
} card_figures;

/* A device that imitates no card has the figures of a modest one. */
extern const card_figures modest_figures;
const card_figures *imitation_figures(void);

/* Names the vendor of vendors.h whose failures it imitates, or is empty. */
const char *imitation_vendor(void);

/* Makes the table's buffers apart from the host's memory: a mapping is a copy, which goes back only when it ends. */
void separate_memory(cl_icd_dispatch *table);

/* With FAKE_FREE_BYTES=N, a buffer takes its memory at its first command, which is refused if the buffers would then
 * hold more than N bytes. With FAKE_REFUSE_IN_EVENT as well, that command is queued, and only its event fails. */
void late_memory(cl_icd_dispatch *table);

/* Makes the device the same on every machine: its strings are fixed, and a program's binary is its source. */
void make_portable(cl_icd_dispatch *table);

/* Gives the platform of the dry device, which takes the place of PoCL's; see dry/dry.h. */
cl_platform_id dry_platform(void);

/* The last parameters of every clGet...Info, and ways to answer it. */
#define INFO cl_uint name, size_t size, void *value, size_t *needed
#define ASKED name, size, value, needed

static inline cl_int answer(const void *bytes, size_t count, size_t size, void *value, size_t *needed)
{
    if (value && size < count)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, count);
    if (needed)
        *needed = count;
    return CL_SUCCESS;
}

#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, size, value, needed)
#define ANSWER(type, number) answer(&(type){number}, sizeof(type), size, value, needed)

#endif
