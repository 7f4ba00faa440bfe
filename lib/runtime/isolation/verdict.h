/* What a test of a driver, a device or a build found, as stored text. docs/formats.md has the layout. */
#ifndef KN_RUNTIME_ISOLATION_VERDICT_H
#define KN_RUNTIME_ISOLATION_VERDICT_H

#include "runtime/isolation/isolation.h"

typedef enum kn_health {
    KN_GOOD,
    KN_BAD,
    KN_UNSURE /* it failed in a way that may pass, such as by timing out */
} kn_health;

typedef struct kn_verdict {
    kn_health health;
    uint32_t loop_cap;
    uint32_t attempts; /* in a row that failed */
    int64_t time;      /* of the last, in seconds since 1970 */
    kn_hash drivers;   /* the stamp of those that it holds for */
    char reason[640];
    /* If this is not KILN_OK, the failure was for want of something such as memory, and the verdict is not stored. */
    kiln_status shortage;
} kn_verdict;

/* The reason is kept to one line. The arguments may include the present one. */
void kn_verdict_set(kn_verdict *verdict, kn_health health, const char *format, ...) KN_PRINTF(3, 4);

void kn_verdict_print(kn_bytes *text, const kn_verdict *verdict);
kiln_status kn_verdict_parse(kn_verdict *verdict, kn_bytes *text);

/* False if there is no verdict that still holds. The verdict then carries the attempts so far, and is otherwise good.
 */
bool kn_verdict_load(const kn_isolation *isolation, const kn_hash *subject, kn_verdict *verdict);

/* A failure under limits holds only under the same limits, and one for a shortage is not stored. */
void kn_verdict_store(const kn_isolation *isolation, const kn_hash *subject, kn_verdict *verdict);

#endif
