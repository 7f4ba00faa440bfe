#include "runtime/isolation/verdict.h"

#include "base/arith.h"
#include "base/file.h"
#include "base/scanner.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    VERSION = 2,
    MAX_VERDICT_BYTES = 4096,
    /* A failure holds this long at first, and four times longer after each further one, up to 17 hours or 11 days. */
    UNSURE_SECONDS = 60,
    BAD_SECONDS = 16 * 60,
    MAX_LENGTHENINGS = 5,
    /* A driver may hide its GPU for a while, as NVIDIA's does after a suspend, with no change that Kiln can see. */
    NO_GPU_SECONDS = 60 * 60,
    /* One death may be another program's fault, or a suspend's. A day's use without one forgives them all. */
    FORGIVEN_DEATHS = 2,
    QUIET_SECONDS = 24 * 60 * 60
};

static const int64_t largest_figure = INT64_C(1) << 53;

void kn_verdict_set(kn_verdict *verdict, kn_health health, const char *format, ...)
{
    verdict->health = health;
    char reason[sizeof verdict->reason];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    memcpy(verdict->reason, reason, strlen(reason) + 1);
    for (char *at = verdict->reason; *at; at++)
        *at = (char)((unsigned char)*at < ' ' ? ' ' : *at);
}

static int64_t to_figure(double value)
{
    return (int64_t)fmin(fmax(round(value), 1), (double)largest_figure);
}

void kn_verdict_print(kn_bytes *text, const kn_verdict *verdict)
{
    char drivers[KN_HASH_DIGITS + 1];
    kn_hash_to_hex(drivers, &verdict->drivers);
    kn_bytes_print(text, "kiln-verdict %d\nfinding %d\nloop-cap %" PRIu32 "\nattempts %" PRIu32 "\ntime %" PRId64 "\n",
                   VERSION, (int)verdict->health, verdict->loop_cap, verdict->attempts, verdict->time);
    kn_bytes_print(text, "drivers %s\nreason %s\ngpu %d\n", drivers, verdict->reason, (int)verdict->offer);
    const kiln_device_speed *speed = &verdict->speed;
    if (speed->flops > 0)
        kn_bytes_print(text,
                       "bandwidth %" PRId64 "\nflops %" PRId64 "\nlaunch-ns %" PRId64 "\nfilling-items %" PRId64
                       "\nmeasuring-ns %" PRId64 "\n",
                       to_figure(speed->bandwidth), to_figure(speed->flops), to_figure(1e9 * speed->launch_seconds),
                       to_figure((double)speed->filling_items), to_figure(1e9 * speed->measuring_seconds));
}

static kiln_status take_key(kn_scanner *scanner, const char *key)
{
    kn_word word = kn_scanner_here(scanner);
    if (!kn_scanner_next_line(scanner) || !kn_scanner_next_word(scanner, &word) || !kn_word_is(word, key) ||
        *scanner->at != ' ' || scanner->line_end == scanner->end)
        return KN_SCAN_FAIL(scanner, word, "is not a whole line with %s", key);
    scanner->at++;
    return KILN_OK;
}

static kiln_status take_integer(kn_scanner *scanner, int64_t *value, const char *key, int64_t least, int64_t most)
{
    KILN_TRY(take_key(scanner, key));
    return kn_scan_integer(scanner, value, (kn_word){scanner->at, scanner->line_end}, key, least, most);
}

static kiln_status take_speed(kn_scanner *scanner, kiln_device_speed *speed)
{
    static const char *const keys[] = {"bandwidth", "flops", "launch-ns", "filling-items", "measuring-ns"};
    int64_t figures[KN_COUNT_OF(keys)];
    for (size_t i = 0; i < KN_COUNT_OF(keys); i++)
        KILN_TRY(take_integer(scanner, &figures[i], keys[i], 1, largest_figure));
    *speed = (kiln_device_speed){(double)figures[0], (double)figures[1], (double)figures[2] / 1e9, (uint64_t)figures[3],
                                 (double)figures[4] / 1e9};
    return KILN_OK;
}

kiln_status kn_verdict_parse(kn_verdict *verdict, kn_bytes *text)
{
    *verdict = (kn_verdict){0};
    kn_scanner scanner;
    int64_t value = 0;
    KILN_TRY(kn_scanner_init(&scanner, text, "verdict"));
    int64_t version = 0;
    KILN_TRY(take_integer(&scanner, &version, "kiln-verdict", 1, VERSION));
    int64_t health = 0;
    KILN_TRY(take_integer(&scanner, &health, "finding", KN_GOOD, KN_UNSURE));
    KILN_TRY(take_integer(&scanner, &value, "loop-cap", 0, UINT32_MAX));
    verdict->loop_cap = (uint32_t)value;
    KILN_TRY(take_integer(&scanner, &value, "attempts", 0, INT32_MAX));
    verdict->attempts = (uint32_t)value;
    KILN_TRY(take_integer(&scanner, &verdict->time, "time", 0, INT64_MAX / 2));
    KILN_TRY(take_key(&scanner, "drivers"));
    if (!kn_hash_from_hex(&verdict->drivers, scanner.at))
        return KN_SCAN_FAIL(&scanner, kn_scanner_here(&scanner), "a hash is missing");
    KILN_TRY(take_key(&scanner, "reason"));
    kn_verdict_set(verdict, (kn_health)health, "%.*s", (int)(scanner.line_end - scanner.at), scanner.at);
    int64_t offer = KN_OFFER_UNKNOWN;
    if (version > 1)
        KILN_TRY(take_integer(&scanner, &offer, "gpu", KN_OFFER_UNKNOWN, KN_OFFERS_GPU));
    verdict->offer = (kn_offer)offer;
    kn_scanner rest = scanner;
    return version > 1 && kn_scanner_next_line(&rest) ? take_speed(&scanner, &verdict->speed) : KILN_OK;
}

static int64_t holding_seconds(kn_health health, uint32_t attempts)
{
    return (int64_t)(health == KN_BAD ? BAD_SECONDS : UNSURE_SECONDS) << 2 * KN_MIN(attempts - 1, MAX_LENGTHENINGS);
}

static bool is_due_for_retry(const kn_verdict *verdict)
{
    int64_t age = (int64_t)time(NULL) - verdict->time;
    return verdict->health != KN_GOOD && (age < 0 || age >= holding_seconds(verdict->health, verdict->attempts));
}

static bool load(const kn_isolation *isolation, const kn_hash *subject, kn_verdict *verdict)
{
    kn_bytes text = {0};
    char *path = kn_isolation_path(isolation, subject, ".verdict");
    bool current = path && kn_file_read(path, MAX_VERDICT_BYTES, &text.data, &text.size) == 0 &&
                   kn_verdict_parse(verdict, &text) == KILN_OK && kn_hash_equal(&verdict->drivers, &isolation->drivers);
    free(text.data);
    free(path);
    /* Release 1.0 counted no attempt for a bad verdict. */
    if (current && verdict->health != KN_GOOD)
        verdict->attempts = KN_MAX(verdict->attempts, 1);
    int64_t age = current ? (int64_t)time(NULL) - verdict->time : 0;
    if ((age < 0 || age >= NO_GPU_SECONDS) && verdict->offer == KN_OFFERS_NO_GPU)
        verdict->offer = KN_OFFER_UNKNOWN;
    return current;
}

bool kn_verdict_load(const kn_isolation *isolation, const kn_hash *subject, kn_verdict *verdict)
{
    kn_hash limited = kn_isolation_under_limits(isolation, subject);
    bool current = (isolation->is_limited && load(isolation, &limited, verdict)) || load(isolation, subject, verdict);
    if (current && !is_due_for_retry(verdict))
        return true;
    *verdict = (kn_verdict){.attempts = current ? verdict->attempts : 0};
    return false;
}

static void forget(const kn_isolation *isolation, const kn_hash *subject)
{
    char *path = kn_isolation_path(isolation, subject, ".verdict");
    if (path)
        kn_file_remove(path);
    free(path);
}

void kn_verdict_store(const kn_isolation *isolation, const kn_hash *subject, kn_verdict *verdict)
{
    if (verdict->shortage != KILN_OK)
        return;
    bool failed = verdict->health != KN_GOOD;
    verdict->drivers = isolation->drivers;
    verdict->time = (int64_t)time(NULL);
    verdict->attempts = failed ? verdict->attempts + 1 : 0;
    if (failed)
        kn_verdict_set(verdict, verdict->health, "%s%s; it will be tried again later", verdict->reason,
                       isolation->is_limited ? ", under this process's limits (ulimit)" : "");
    kn_hash limited = kn_isolation_under_limits(isolation, subject);
    if (!failed && isolation->is_limited)
        forget(isolation, &limited);
    char *path = kn_isolation_path(isolation, failed ? &limited : subject, ".verdict");
    if (!path)
        return;
    kn_bytes text = {0};
    kn_verdict_print(&text, verdict);
    int error = text.failed ? ENOMEM : kn_dir_create(isolation->state_dir);
    if (!error)
        error = kn_file_replace(path, &(kn_span){text.data, text.size}, 1, false);
    if (kn_file_status(error, "write", path) != KILN_OK)
        kn_log(&isolation->logger, KILN_LOG_WARN, "the next start will test the driver again: %s", kiln_last_error());
    free(text.data);
    free(path);
}

/* The deaths have a verdict of their own, whose attempts count them, since the device passes its test in between. */
bool kn_verdict_note_death(const kn_isolation *isolation, const kn_hash *device, const char *cause)
{
    kn_hash subject = kn_isolation_subject(isolation, "deaths", device->bytes, KN_HASH_BYTES);
    kn_hash stored_as = kn_isolation_under_limits(isolation, &subject);
    kn_verdict deaths;
    uint32_t earlier = load(isolation, &stored_as, &deaths) ? deaths.attempts : 0;
    int64_t left_out = earlier > FORGIVEN_DEATHS ? holding_seconds(KN_BAD, earlier - FORGIVEN_DEATHS) : 0;
    if (earlier > 0 && (int64_t)time(NULL) - deaths.time > left_out + QUIET_SECONDS)
        earlier = 0;
    deaths = (kn_verdict){.attempts = earlier};
    kn_verdict_set(&deaths, KN_UNSURE, "%s", cause);
    kn_verdict_store(isolation, &subject, &deaths);
    if (earlier < FORGIVEN_DEATHS)
        return false;
    kn_verdict verdict = {.attempts = earlier - FORGIVEN_DEATHS};
    kn_verdict_set(&verdict, KN_BAD, "it keeps dying in sound kernels: %.500s", cause);
    kn_verdict_store(isolation, device, &verdict);
    return true;
}
