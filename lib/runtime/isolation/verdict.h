/* A verdict is the health record of a driver, a device, a measurement or a build. docs/formats.md has the layout of its
 * file. */
#ifndef KN_RUNTIME_ISOLATION_VERDICT_H
#define KN_RUNTIME_ISOLATION_VERDICT_H

#include "runtime/isolation/isolation.h"

typedef enum kn_health {
    KN_GOOD,
    KN_BAD,
    KN_UNSURE /* It failed in a way that may be temporary, such as by timing out. */
} kn_health;

/* What a listing of devices found. */
typedef enum kn_offer {
    KN_OFFER_UNKNOWN,
    KN_OFFERS_NO_GPU,
    KN_OFFERS_GPU
} kn_offer;

typedef struct kn_verdict {
    kn_health health;
    kn_offer offer;
    uint32_t loop_cap;
    uint32_t attempts; /* The number of consecutive attempts that failed. */
    int64_t time;      /* When the last attempt was made, in seconds since 1970. */
    kn_hash drivers;   /* The stamp of the installed drivers for which the verdict holds. */
    char reason[640];
    kiln_device_speed speed; /* Only the verdict on a measurement has this. */
    /* Unless this is KILN_OK, the failure came from a lack of a resource such as memory, and the verdict is not
     * stored. */
    kiln_status shortage;
} kn_verdict;

/* The reason is kept to one line. The arguments may include the present one. */
void kn_verdict_set(kn_verdict *verdict, kn_health health, const char *format, ...) KN_PRINTF(3, 4);

void kn_verdict_print(kn_bytes *text, const kn_verdict *verdict);
kiln_status kn_verdict_parse(kn_verdict *verdict, kn_bytes *text);

/* Returns false if no stored verdict still holds. The verdict is then good, but carries the attempts so far. An offer
 * of no GPU becomes unknown after a time, while the verdict still holds. */
bool kn_verdict_load(const kn_isolation *isolation, const kn_hash *subject, kn_verdict *verdict);

/* A failure under resource limits holds only under the same limits. One that came from a shortage is not stored. */
void kn_verdict_store(const kn_isolation *isolation, const kn_hash *subject, kn_verdict *verdict);

/* Counts a death of the device's driver in kernels that are trusted. The third within a short time gives the device a
 * bad verdict, as does each further one, for longer each time. It returns whether this one did. */
bool kn_verdict_note_death(const kn_isolation *isolation, const kn_hash *device, const char *cause);

#endif
