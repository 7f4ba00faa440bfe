#include "runtime/isolation/verdict.h"

#include "base/scanner.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    VERSION = 1
};

void kn_verdict_set(kn_verdict *verdict, kn_finding finding, const char *format, ...)
{
    verdict->finding = finding;
    char reason[sizeof verdict->reason];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    memcpy(verdict->reason, reason, strlen(reason) + 1);
    for (char *at = verdict->reason; *at; at++)
        *at = (char)((unsigned char)*at < ' ' ? ' ' : *at);
}

void kn_verdict_print(kn_bytes *text, const kn_verdict *verdict)
{
    char drivers[KN_HASH_DIGITS + 1];
    kn_hash_to_hex(drivers, &verdict->drivers);
    kn_bytes_print(text, "kiln-verdict %d\nfinding %d\nloop-cap %" PRIu32 "\nattempts %" PRIu32 "\ntime %" PRId64 "\n",
                   VERSION, (int)verdict->finding, verdict->loop_cap, verdict->attempts, verdict->time);
    kn_bytes_print(text, "drivers %s\nreason %s\n", drivers, verdict->reason);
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

kiln_status kn_verdict_parse(kn_verdict *verdict, kn_bytes *text)
{
    *verdict = (kn_verdict){0};
    kn_scanner scanner;
    int64_t value = 0;
    KILN_TRY(kn_scanner_init(&scanner, text, "verdict"));
    KILN_TRY(take_integer(&scanner, &value, "kiln-verdict", VERSION, VERSION));
    int64_t finding = 0;
    KILN_TRY(take_integer(&scanner, &finding, "finding", KN_GOOD, KN_UNSURE));
    KILN_TRY(take_integer(&scanner, &value, "loop-cap", 0, UINT32_MAX));
    verdict->loop_cap = (uint32_t)value;
    KILN_TRY(take_integer(&scanner, &value, "attempts", 0, INT32_MAX));
    verdict->attempts = (uint32_t)value;
    KILN_TRY(take_integer(&scanner, &verdict->time, "time", 0, INT64_MAX / 2));
    KILN_TRY(take_key(&scanner, "drivers"));
    if (!kn_hash_from_hex(&verdict->drivers, scanner.at))
        return KN_SCAN_FAIL(&scanner, kn_scanner_here(&scanner), "a hash is missing");
    KILN_TRY(take_key(&scanner, "reason"));
    kn_verdict_set(verdict, (kn_finding)finding, "%.*s", (int)(scanner.line_end - scanner.at), scanner.at);
    return KILN_OK;
}
