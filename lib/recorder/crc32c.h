/* CRC-32C, Castagnoli's. */
#ifndef KN_RECORDER_CRC32C_H
#define KN_RECORDER_CRC32C_H

#include <stddef.h>
#include <stdint.h>

uint32_t kn_crc32c(const void *bytes, size_t size);

#endif
