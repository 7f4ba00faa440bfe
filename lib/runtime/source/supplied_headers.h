/* Headers that are in none of the application's folders: Kiln supplies the standard ones, and a driver its own. */
#ifndef KN_RUNTIME_SOURCE_SUPPLIED_HEADERS_H
#define KN_RUNTIME_SOURCE_SUPPLIED_HEADERS_H

#include "base/memory.h"

/* Refuses a name that could lead out of a driver's own folders. The list is NULL, or ends with NULL. */
kiln_status kn_driver_headers_check(const char *const *driver_headers);

/* If the driver or Kiln supplies this header, appends what stands for its #include, and returns true. */
bool kn_supplied_header_print(kn_bytes *text, const char *name, const char *const *driver_headers);

/* Drivers search the current folder before their own. This appends the text, with an #error in place of each include
 * for the driver that a file there would answer. */
void kn_print_without_shadowed_headers(kn_bytes *out, const kn_bytes *text);

#endif
