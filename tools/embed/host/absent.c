/* This takes the place of the folder in a Kiln without the host device, and in the first kiln-embed of any build. */
#include "host.h"

kiln_status embed_host_code(const embed_host_request *request)
{
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "cannot write %s: this Kiln was built without the host device",
                   request->output);
}
