/* The two functions that kiln-embed supplies. */
#pragma once

#include "host/define.h"
#include "host/layout.h"

__attribute__((const)) const host_item *__kiln_item(void);
void __kiln_barrier(void);
