/* The clock of an imitated card, which gives Kiln that card's figures when Kiln measures it.
 *
 * A kernel whose name starts with "measure_" does not run. Its launch takes the card's launch cost, and starts as the
 * queue's last such launch ends. Two of them take longer, by the number in their last argument:
 *   measure_copy         moves 32 bytes for each of that many quads
 *   measure_arithmetic   does that many multiply-adds in each work-item
 * Both have the share of the card's rate that their work-items fill. */
#ifndef KILN_FAKE_CLOCK_H
#define KILN_FAKE_CLOCK_H

#include "imitation.h"

#include <stdbool.h>

/* The queue's card, which must outlast it. */
void clock_note_queue(cl_command_queue queue, const card_figures *figures);

bool clock_is_measuring(cl_kernel kernel);
void clock_note_argument(cl_kernel kernel, size_t size, const void *value);

/* Every new event is forgotten first, since it may have the address of an old one. `event` may be NULL. */
void clock_forget(cl_event event);
void clock_note_launch(cl_command_queue queue, cl_kernel kernel, double items, cl_event event);

/* Gives the time of a measuring launch in nanoseconds, and 0 for any other event. */
cl_ulong clock_time_of(cl_event event, cl_profiling_info name);

#endif
