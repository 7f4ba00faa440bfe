#include "recorder/crc32c.h"

#define SHIFT_BIT(crc) ((crc) >> 1 ^ ((crc)&1 ? 0x82F63B78u : 0))
#define SHIFT_NIBBLE(crc) SHIFT_BIT(SHIFT_BIT(SHIFT_BIT(SHIFT_BIT(crc))))
#define FOUR(first) SHIFT_NIBBLE(first), SHIFT_NIBBLE((first) + 1), SHIFT_NIBBLE((first) + 2), SHIFT_NIBBLE((first) + 3)

/* Records are small, so a table for four bits is enough. */
static const uint32_t remainders[16] = {FOUR(0u), FOUR(4u), FOUR(8u), FOUR(12u)};

uint32_t kn_crc32c(const void *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const unsigned char *)bytes)[i];
        crc = crc >> 4 ^ remainders[crc & 15];
        crc = crc >> 4 ^ remainders[crc & 15];
    }
    return ~crc;
}
