/* A plug-in with a kernel of its own. It is built twice, as if edited between two loads. */
#include <kiln/kernel.h>

#define TEXT_OF(answer) "kernel void answer(global int *out) { *out = " #answer "; }\n"
#define TEXT(answer) TEXT_OF(answer)

extern const kiln_source plug_in_source;
const kiln_source plug_in_source = {"plug_in.cl", TEXT(ANSWER), sizeof TEXT(ANSWER) - 1};
