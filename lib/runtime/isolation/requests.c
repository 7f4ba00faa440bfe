/* Writing requests into the ring, and waiting for their answers. */
#include "runtime/isolation/channel.h"

#include "base/arith.h"

#include <string.h>

static const double sleep_seconds = 0.1;
static const double full_ring_seconds = 2e-4;

static unsigned free_seat(const kn_channel *channel)
{
    unsigned seat = 0;
    while (seat < KN_SEATS && channel->seats[seat].is_taken)
        seat++;
    return seat;
}

bool kn_channel_sit(kn_channel *channel, kn_sitting *sitting)
{
    kn_lock(&channel->lock);
    while (free_seat(channel) == KN_SEATS)
        kn_condition_wait(&channel->seat_freed, &channel->lock);
    unsigned seat = free_seat(channel);
    if (!channel->seats[seat].has_bell)
        channel->seats[seat].has_bell =
            kn_bell_open(channel->child, &channel->seats[seat].own_bell, &channel->seats[seat].childs_bell) == 0;
    bool is_seated = channel->seats[seat].is_taken = channel->seats[seat].has_bell;
    channel->tickets = channel->tickets % UINT32_MAX + 1;
    *sitting = (kn_sitting){.seat = seat, .ticket = channel->tickets};
    kn_unlock(&channel->lock);
    return is_seated;
}

/* The caller holds the ring's lock. */
static bool await_room(kn_channel *channel, uint32_t bytes)
{
    kn_deadline deadline;
    deadline.is_running = deadline.may_compile = false;
    while (!channel->has_ended && channel->written - channel->consumed > KN_RING_BYTES - bytes) {
        uint32_t consumed = channel->control->consumed;
        if (channel->written - consumed > channel->written - channel->consumed) {
            kn_channel_distrust(channel);
        } else if (consumed == channel->consumed) {
            kn_sleep(full_ring_seconds);
            kn_deadline_check(&deadline, channel);
        }
        channel->consumed = consumed;
    }
    return !channel->has_ended;
}

static uint32_t put(kn_control *control, uint32_t position, kn_span bytes)
{
    size_t at = position % KN_RING_BYTES;
    size_t first = KN_MIN(bytes.size, KN_RING_BYTES - at);
    if (first > 0)
        memcpy(control->ring + at, bytes.bytes, first);
    if (first < bytes.size)
        memcpy(control->ring, (const char *)bytes.bytes + first, bytes.size - first);
    return position + (uint32_t)bytes.size;
}

void kn_channel_send(kn_channel *channel, const kn_sitting *sitting, kn_request request, kn_span body, kn_span rest)
{
    kn_control *control = channel->control;
    request.bytes = (uint32_t)kn_round_up(sizeof request + body.size + rest.size, 8);
    if (sitting) {
        request.seat = (uint8_t)sitting->seat;
        request.ticket = sitting->ticket;
        request.bell = channel->seats[sitting->seat].childs_bell;
    }
    kn_lock(&channel->ring_lock);
    if (await_room(channel, request.bytes)) {
        request.position = channel->written;
        put(control, put(control, put(control, request.position, (kn_span){&request, sizeof request}), body), rest);
        control->written = channel->written += request.bytes;
    }
    kn_unlock(&channel->ring_lock);
    if (control->is_unattended && atomic_exchange(&control->is_unattended, false))
        kn_bell_ring(channel->bell);
}

typedef struct awaited {
    kn_seat *seat;
    uint32_t ticket;
    kn_answer *answer;
} awaited;

static bool read_answer(void *user)
{
    const awaited *call = user;
    uint64_t seal = call->seat->seal;
    *call->answer = (kn_answer){call->seat->error, call->seat->value};
    return seal == kn_seal(call->ticket, call->answer->error, call->answer->value);
}

static void check_patience(kn_channel *channel, kn_deadline *deadline)
{
    kn_deadline_check(deadline, channel);
    const kn_patience *patience = &deadline->patience;
    if (patience->proceed && !patience->proceed(patience->user))
        kn_channel_stop(channel, KN_END_ASKED, "was cancelled");
}

static bool sleep_until_answered(kn_channel *channel, const kn_sitting *sitting, awaited *call)
{
    kn_seat *seat = call->seat;
    const kn_bell bell = {&seat->rings, channel->seats[sitting->seat].own_bell};
    kn_deadline deadline = {.may_compile = sitting->may_compile};
    bool is_answered = false;
    seat->is_asleep = true;
    for (bool has_slept = false;; has_slept = true) {
        unsigned seen = seat->rings;
        is_answered = read_answer(call);
        if (is_answered || channel->has_ended)
            break;
        if (has_slept)
            check_patience(channel, &deadline);
        kn_bell_wait(bell, seen, sleep_seconds);
    }
    seat->is_asleep = false;
    return is_answered;
}

bool kn_channel_await(kn_channel *channel, const kn_sitting *sitting, kn_answer *answer)
{
    awaited call = {&channel->control->seats[sitting->seat], sitting->ticket, answer};
    bool is_answered = (!channel->has_ended && kn_spin(&channel->spinner, read_answer, &call)) ||
                       sleep_until_answered(channel, sitting, &call);
    kn_lock(&channel->lock);
    channel->has_answered |= is_answered;
    channel->seats[sitting->seat].is_taken = false;
    kn_condition_wake_one(&channel->seat_freed);
    kn_unlock(&channel->lock);
    return is_answered;
}
