/* Graphics cards for the fake driver to offer in place of its one device. PoCL still does their work.
 *
 * They come from a file named like the driver's library plus ".cards", so that each copy of the library can be another
 * driver. It has a line for each card, of settings that each end with a semicolon:
 *   platform=TEXT name=TEXT vendor=TEXT   the first card's platform is the driver's
 *   gigabytes=N                           of memory, which is not the host's
 *   integrated                            its memory is the host's after all
 *   bandwidth=N, gflops=N                 what Kiln measures, in whole GB/s and GFLOP/s; see clock.h
 *   pci=N, amd=N, nvidia=N                its PCI bus, as each of the three extensions tells it
 *   uuid=N
 *   no-images
 *   loop-cap                              the known-answer test's loop ends after 65535 iterations
 *   crash-listing
 * These act as a context is made:
 *   wait=FILE                             it sleeps for as long as that file is there
 *   compute=SECONDS                       it uses so much CPU time
 *   abort=TEXT                            it writes the text to standard error, and aborts
 *   killed                                it gets SIGKILL, as when the machine runs out of memory
 *   exclusive                             it fails with CL_INVALID_DEVICE while another process has a context
 *   one-context                           with `exclusive`, also while this process has one
 *
 * The digits of CUDA_VISIBLE_DEVICES choose and order the cards. */
#ifndef KILN_FAKE_CARDS_H
#define KILN_FAKE_CARDS_H

#include "imitation.h"

/* `table` is the one that the loader calls. Without the file it is left alone. */
void offer_cards(cl_icd_dispatch *table);

#endif
