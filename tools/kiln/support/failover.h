/* The devices that a command computes on. When the last of them is lost, the next device of the list takes over. */
#ifndef CLI_SUPPORT_FAILOVER_H
#define CLI_SUPPORT_FAILOVER_H

#include "device_set.h"

#include <kiln/context.h>

#define CLI_FAILOVER_HELP "                if a device is lost, the next one finishes the job, and last the host\n"

/* Set the first two fields, leave the rest 0, and release it in any case. */
typedef struct cli_failover {
    const char *selector; /* The text of --device, or NULL. */
    bool use_clblast;

    kiln_queue *queues[CLI_MAX_DEVICES]; /* The default queue of each open device. */
    size_t count;
    bool has_failed_over; /* Says whether a device has been lost, and another has its work. */

    kiln_opening *opening;
    cli_device_set set; /* The devices that the selector lists, and after a loss every other device too. */
    bool is_set_extended;
    size_t tried; /* This many of the set have been opened or passed over. */
} cli_failover;

/* Starts to open the device on another thread and without CLBlast, unless the selector lists several. A call to this is
 * optional. */
kiln_status cli_failover_start(cli_failover *devices);

/* Opens the first `most` of the devices that the selector names. */
kiln_status cli_failover_open(cli_failover *devices, size_t most);

/* Takes the status of an attempt, closes the devices that are lost, and says whether to make another attempt. In that
 * case it has told the user which device takes over, and the queues have changed. A device that has taken over, and
 * cannot do the job, is passed over in the same way. */
bool cli_fail_over(cli_failover *devices, kiln_status status);

/* Works like KILN_TRY, but repeats the call for as long as another device takes over. The call must take its queues
 * from `devices` each time, and must neither read an input nor write an output. */
#define CLI_TRY_ON(devices, call)                      \
    do {                                               \
        kiln_status cli_attempt;                       \
        do                                             \
            cli_attempt = (call);                      \
        while (cli_fail_over((devices), cli_attempt)); \
        if (cli_attempt != KILN_OK)                    \
            return cli_attempt;                        \
    } while (0)

void cli_failover_release(cli_failover *devices);

#endif
