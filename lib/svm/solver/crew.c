#include "svm/solver/crew.h"

#include "base/arith.h"
#include "base/memory.h"
#include "ops/common/tensor.h"
#include "os/os.h"

#include <stdio.h>

enum {
    /* A turn is this part of a member's share of what is left, so the turns shrink and the members end together. */
    PARTS_OF_REST = 2,
    /* But it is at least this part of its share of the whole, since items that are done together share kernel values.
     */
    PARTS_OF_WHOLE = 4
};

static const double idle_seconds = 0.002;

typedef struct shift shift;

/* A member at work. */
typedef struct hand {
    shift *work;
    kn_member *member;
    kn_thread thread;
    bool has_thread;
    kn_turn turn; /* of no items while it is idle; a retired member's waits for another to take it */
    bool outrun;  /* another has finished the same turn */
    double began;
    double done;
    double item_seconds; /* in its quickest turn; 0 before the first has ended */
} hand;

struct shift {
    const kn_crew *crew;
    const kn_shared_job *job;
    hand *hands;
    double reported;

    kn_mutex lock; /* for the rest, and for the hands */
    kn_condition changed;
    bool has_news;
    uint64_t dealt;
    uint64_t committed;
    kiln_status status;
    char message[KN_MESSAGE_BYTES];
};

kiln_status kn_crew_init(kn_crew *crew, const char *op, kiln_queue *queue, const kiln_svm_params *params)
{
    *crew = (kn_crew){.op = op};
    KILN_TRY(kn_check_queue(op, queue));
    KILN_TRY(KN_NEW(crew->members, (uint64_t)params->other_queue_count + 1));
    crew->members[crew->count++].queue = queue;
    for (size_t i = 0; i < params->other_queue_count; i++) {
        if (!params->other_queues || !params->other_queues[i])
            return KN_INVALID("%s: other_queues, or its queue %zu, is NULL", op, i);
        for (size_t earlier = 0; earlier < crew->count; earlier++)
            if (crew->members[earlier].queue == params->other_queues[i])
                return KN_INVALID("%s: queue %zu of other_queues is given twice; each must be another", op, i);
        crew->members[crew->count++].queue = params->other_queues[i];
    }
    return KILN_OK;
}

void kn_crew_release(kn_crew *crew)
{
    free(crew->members);
    *crew = (kn_crew){0};
}

static size_t members_left(const kn_crew *crew)
{
    size_t left = 0;
    for (size_t i = 0; i < crew->count; i++)
        left += !crew->members[i].retired;
    return left;
}

static bool is_over(const shift *work)
{
    return work->status != KILN_OK || work->committed == work->job->items;
}

static bool is_due(const hand *own)
{
    return own->turn.count > 0 && !own->outrun;
}

/* The other hand that has the same turn. */
static hand *rival_of(const hand *own)
{
    for (size_t i = 0; i < own->work->crew->count; i++) {
        hand *other = &own->work->hands[i];
        if (other != own && is_due(other) && other->turn.first == own->turn.first)
            return other;
    }
    return NULL;
}

static double share_done(const shift *work)
{
    double items = (double)work->committed;
    for (size_t i = 0; i < work->crew->count; i++) {
        const hand *own = &work->hands[i];
        const hand *rival = is_due(own) ? rival_of(own) : NULL;
        if (is_due(own) && (!rival || rival < own))
            items += (double)own->turn.count * KN_MAX(own->done, rival ? rival->done : 0);
    }
    return items / (double)work->job->items;
}

/* What was done of a lost turn is not taken back. */
static bool tell_caller(shift *work, double done)
{
    work->reported = KN_MIN(KN_MAX(work->reported, done), 1);
    return !work->job->progress || work->job->progress(work->job->progress_user, work->reported);
}

static void announce(shift *work)
{
    work->has_news = true;
    kn_condition_wake(&work->changed);
}

static bool note_progress(void *user, double done)
{
    hand *own = user;
    shift *work = own->work;
    kn_lock(&work->lock);
    own->done = done;
    bool proceeds = !is_over(work) && !own->outrun;
    double share = share_done(work);
    announce(work);
    kn_unlock(&work->lock);
    return own->has_thread ? proceeds : tell_caller(work, share);
}

static void give_turn(hand *own, uint64_t first, uint64_t count)
{
    own->turn = (kn_turn){(size_t)(own - own->work->hands), first, count, note_progress, own};
    own->outrun = false;
    own->began = kn_now();
    own->done = 0;
}

static void deal(hand *own)
{
    shift *work = own->work;
    const kn_shared_job *job = work->job;
    uint64_t members = KN_MAX(members_left(work->crew), 1); /* `own` is one of them */
    uint64_t rest = job->items - work->dealt;
    uint64_t fair = KN_MAX(kn_divide_up(rest, PARTS_OF_REST * members), job->items / (PARTS_OF_WHOLE * members));
    uint64_t count = KN_MIN(members > 1 ? KN_MIN(fair, rest) : rest, job->period - work->dealt % job->period);
    give_turn(own, work->dealt, count);
    work->dealt += count;
}

/* Whether `own` should be through with the other's turn first, even though it starts from nothing. */
static bool could_overtake(const hand *own, const hand *other)
{
    double needed = own->item_seconds * (double)other->turn.count;
    double spent = kn_now() - other->began;
    return needed > 0 && spent > needed && spent * (1 - other->done) > needed * other->done;
}

/* A lost turn comes first, then a new one, and when there is neither, one that a far slower member would hold the job
 * up with. */
static bool find_turn(hand *own)
{
    shift *work = own->work;
    const hand *straggler = NULL;
    for (size_t i = 0; i < work->crew->count; i++) {
        hand *other = &work->hands[i];
        if (!is_due(other))
            continue;
        if (other->member->retired) {
            give_turn(own, other->turn.first, other->turn.count);
            other->turn.count = 0;
            return true;
        }
        if (!rival_of(other) && could_overtake(own, other))
            straggler = other;
    }
    if (work->dealt < work->job->items)
        deal(own);
    else if (straggler)
        give_turn(own, straggler->turn.first, straggler->turn.count);
    return own->turn.count > 0;
}

static void end_with(shift *work, kiln_status status)
{
    work->status = status;
    snprintf(work->message, sizeof work->message, "%s", kiln_last_error());
}

/* Any other failure may be the device's own. */
static bool would_recur(kiln_status status)
{
    return status == KILN_ERR_INVALID_ARGUMENT || status == KILN_ERR_NOT_CONVERGED || status == KILN_ERR_CANCELLED ||
           status == KILN_ERR_FORKED;
}

static void retire(hand *own)
{
    const kn_crew *crew = own->work->crew;
    own->member->retired = true;
    if (own->outrun || rival_of(own))
        own->turn.count = 0;
    kn_set_error("%s: going on without %s, device %zu of %zu: %s", crew->op,
                 kiln_context_device(kiln_queue_context(own->member->queue))->name,
                 (size_t)(own->member - crew->members) + 1, crew->count, kiln_last_error());
    kiln_context_log(kiln_queue_context(crew->members[0].queue), KILN_LOG_WARN, kiln_last_error());
}

static void commit(hand *own)
{
    shift *work = own->work;
    hand *rival = rival_of(own);
    double item_seconds = (kn_now() - own->began) / (double)own->turn.count;
    own->item_seconds = own->item_seconds > 0 ? KN_MIN(own->item_seconds, item_seconds) : item_seconds;
    work->job->commit(work->job->user, &own->turn);
    work->committed += own->turn.count;
    if (rival)
        rival->outrun = true;
}

static void end_turn(hand *own, kiln_status status)
{
    shift *work = own->work;
    bool has_failed = status != KILN_OK && !(own->outrun && would_recur(status));
    if (has_failed && !would_recur(status) && members_left(work->crew) > 1)
        retire(own);
    else if (has_failed && !is_over(work))
        end_with(work, status);
    else if (is_due(own) && !is_over(work))
        commit(own);
    if (!own->member->retired)
        own->turn.count = 0;
    announce(work);
}

/* With the lock, which it gives up while the device works. */
static void take_turn(hand *own)
{
    shift *work = own->work;
    const kn_shared_job *job = work->job;
    const kn_turn turn = own->turn;
    kiln_status status = own->outrun ? KILN_OK : job->begin(job->user, &turn);
    if (status == KILN_OK && !own->outrun) {
        kn_unlock(&work->lock);
        status = job->run(job->user, &turn);
        kn_lock(&work->lock);
    }
    end_turn(own, status);
}

static void *serve(void *user)
{
    hand *own = user;
    shift *work = own->work;
    kn_lock(&work->lock);
    while (!is_over(work) && !own->member->retired) {
        if (own->turn.count > 0 || find_turn(own)) {
            take_turn(own);
        } else {
            kn_unlock(&work->lock);
            kn_sleep(idle_seconds);
            kn_lock(&work->lock);
        }
    }
    kn_unlock(&work->lock);
    return NULL;
}

/* The first turns go in order, so that a job of one item is done by the call's own queue. */
static void start_threads(shift *work)
{
    for (size_t i = 0; i < work->crew->count && !is_over(work); i++) {
        hand *own = &work->hands[i];
        if (own->member->retired)
            continue;
        if (work->dealt < work->job->items)
            deal(own);
        own->has_thread = kn_thread_start(&own->thread, serve, own) == 0;
        if (!own->has_thread)
            end_with(work, KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "%s: the host cannot start a thread", work->crew->op));
    }
}

static void supervise(shift *work)
{
    kn_lock(&work->lock);
    start_threads(work);
    while (!is_over(work)) {
        while (!work->has_news)
            kn_condition_wait(&work->changed, &work->lock);
        work->has_news = false;
        double share = share_done(work);
        kn_unlock(&work->lock);
        bool proceeds = tell_caller(work, share);
        kn_lock(&work->lock);
        if (!proceeds && work->status == KILN_OK)
            end_with(work, KN_FAIL(KILN_ERR_CANCELLED, "%s: cancelled", work->crew->op));
    }
    kn_unlock(&work->lock);
    for (size_t i = 0; i < work->crew->count; i++)
        if (work->hands[i].has_thread)
            kn_thread_join(work->hands[i].thread);
}

kiln_status kn_crew_work(kn_crew *crew, const kn_shared_job *job)
{
    shift work = {.crew = crew, .job = job};
    KILN_TRY(KN_NEW(work.hands, crew->count));
    hand *last = NULL;
    for (size_t i = 0; i < crew->count; i++) {
        work.hands[i] = (hand){.work = &work, .member = &crew->members[i]};
        last = crew->members[i].retired ? last : &work.hands[i];
    }
    kn_mutex_init(&work.lock);
    kn_condition_init(&work.changed);
    if (last && members_left(crew) == 1)
        serve(last);
    else
        supervise(&work);
    kn_condition_destroy(&work.changed);
    kn_mutex_destroy(&work.lock);
    free(work.hands);
    return work.status == KILN_OK ? KILN_OK : KN_FAIL(work.status, "%s", work.message);
}
