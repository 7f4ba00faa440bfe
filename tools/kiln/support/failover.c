#include "failover.h"
#include "console.h"

#include "base/arith.h"
#include "base/memory.h"
#include "os/os.h"

/* The first is short beside the opening of the host device, and the last beside a driver's tens of milliseconds. */
#define FIRST_POLL_SECONDS 0.00001
#define LAST_POLL_SECONDS 0.0005

static const kiln_device_info *device_at(const cli_failover *devices, size_t index)
{
    return kiln_context_device(kiln_queue_context(devices->queues[index]));
}

static kiln_status open_one(cli_failover *devices, const char *selector)
{
    kiln_context *context = NULL;
    KILN_TRY(cli_open(&context, selector, devices->use_clblast));
    devices->queues[devices->count++] = kiln_default_queue(context);
    return KILN_OK;
}

static void close_at(cli_failover *devices, size_t index)
{
    kiln_close(&(kiln_context *){kiln_queue_context(devices->queues[index])});
    for (devices->count--; index < devices->count; index++)
        devices->queues[index] = devices->queues[index + 1];
}

/* Opens the next device of the set that will open. */
static bool open_next(cli_failover *devices)
{
    while (devices->tried < devices->set.count) {
        const kiln_device_info *device = devices->set.chosen[devices->tried++];
        if (open_one(devices, device->id) == KILN_OK)
            return true;
        cli_warn("going on without %s: %s", device->name, kiln_last_error());
    }
    return false;
}

/* `subject` says what became of the devices that have failed, and `cause` is the library's message. `first_id` is that
 * of the first of them, or NULL if it never opened. */
static bool hand_over(cli_failover *devices, const char *first_id, const char *subject, const char *cause)
{
    if (devices->count == 0 && !devices->is_set_extended) {
        cli_device_set_extend(&devices->set, devices->selector, first_id);
        devices->is_set_extended = true;
    }
    if (devices->count == 0 && !open_next(devices)) {
        kn_set_error("%s, and no device is left to take over: %s", subject, cause);
        return false;
    }
    cli_warn("%s, so %s takes over: %s", subject, device_at(devices, 0)->name, cause);
    devices->has_failed_over = true;
    return true;
}

kiln_status cli_failover_start(cli_failover *devices)
{
    kiln_open_params params = cli_open_params(devices->selector);
    return cli_may_name_several(devices->selector) ? KILN_OK : kiln_opening_start(&devices->opening, &params);
}

static kiln_status await_opening(cli_failover *devices)
{
    kiln_context *context = NULL;
    kiln_status status;
    double pause = FIRST_POLL_SECONDS;
    while ((status = kiln_opening_poll(devices->opening, &context)) == KILN_ERR_NOT_READY) {
        kn_sleep(pause);
        pause = KN_MIN(1.5 * pause, LAST_POLL_SECONDS);
    }
    if (status == KILN_OK)
        devices->queues[devices->count++] = kiln_default_queue(context);
    return status;
}

/* A device may fail to open if it is lost or was not asked for by name, so long as another one opens. */
static kiln_status open_set(cli_failover *devices, size_t most)
{
    cli_device_set *set = &devices->set;
    KILN_TRY(cli_device_set_choose(set, devices->selector));
    while (devices->tried < set->count && devices->count < most) {
        const kiln_device_info *device = set->chosen[devices->tried++];
        kiln_status status = open_one(devices, device->id);
        if (status == KILN_OK)
            continue;
        bool has_other = devices->count > 0 || devices->tried < set->count;
        if (!has_other || (!set->is_all && status != KILN_ERR_DEVICE_LOST))
            return status;
        cli_warn("going on without %s: %s", device->name, kiln_last_error());
    }
    return KILN_OK;
}

kiln_status cli_failover_open(cli_failover *devices, size_t most)
{
    kiln_status status = devices->opening                          ? await_opening(devices)
                         : cli_may_name_several(devices->selector) ? open_set(devices, most)
                                                                   : open_one(devices, devices->selector);
    if (status != KILN_ERR_DEVICE_LOST)
        return status;
    char cause[KN_MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", kiln_last_error());
    return hand_over(devices, NULL, "the device was lost as it was being opened", cause) ? KILN_OK : status;
}

static bool is_lost(const cli_failover *devices, size_t index)
{
    return kiln_finish(devices->queues[index]) == KILN_ERR_DEVICE_LOST;
}

/* The SVM has warned of each device whose work the others took on, and would do so again at every later call. */
static void close_lost_partners(cli_failover *devices)
{
    for (size_t i = devices->count; i-- > 0 && devices->count > 1;) {
        if (is_lost(devices, i)) {
            close_at(devices, i);
            devices->has_failed_over = true;
        }
    }
}

/* Closes the devices that are lost, and lists their names. If none is, the first has failed in some other way, as by
 * computing wrongly. It gives the number that it has closed. */
static size_t close_failed(cli_failover *devices, kn_bytes *names)
{
    size_t closed = 0;
    for (size_t i = 0; i < devices->count;) {
        if (is_lost(devices, i)) {
            kn_bytes_print(names, "%s%s", closed++ ? " and " : "", device_at(devices, i)->name);
            close_at(devices, i);
        } else {
            i++;
        }
    }
    if (closed > 0)
        return closed;
    kn_bytes_print(names, "%s", device_at(devices, 0)->name);
    close_at(devices, 0);
    return 1;
}

static bool another_device_may_do(kiln_status status)
{
    return status == KILN_ERR_UNSUPPORTED || status == KILN_ERR_OUT_OF_MEMORY || status == KILN_ERR_BUILD_FAILED ||
           status == KILN_ERR_NO_DEVICE;
}

bool cli_fail_over(cli_failover *devices, kiln_status status)
{
    if (status == KILN_OK || another_device_may_do(status))
        KN_KEEPING_MESSAGE(close_lost_partners(devices));
    bool is_loss = status == KILN_ERR_DEVICE_LOST;
    if (!is_loss && !(devices->has_failed_over && another_device_may_do(status)))
        return false;
    char cause[KN_MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", kiln_last_error());
    char *first_id = kn_format("%s", device_at(devices, 0)->id);
    kn_bytes subject = {0};
    size_t closed = close_failed(devices, &subject);
    kn_bytes_print(&subject, " %s", !is_loss ? "cannot do the job" : closed > 1 ? "were lost" : "was lost");
    bool goes_on = hand_over(devices, first_id, subject.failed ? "a device has failed" : subject.data, cause);
    free(subject.data);
    free(first_id);
    return goes_on;
}

void cli_failover_release(cli_failover *devices)
{
    kiln_opening_destroy(&devices->opening);
    while (devices->count > 0)
        close_at(devices, devices->count - 1);
    kiln_device_list_destroy(&devices->set.list);
}
