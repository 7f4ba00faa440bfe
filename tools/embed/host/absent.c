/* The built-in functions are embedded in kiln-embed by a first kiln-embed, which has this in place of the folder. */
#include "host.h"

kiln_status embed_host_code(const embed_host_request *request)
{
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "cannot write %s: this program makes no host code", request->output);
}
