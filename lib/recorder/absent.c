/* A library that has the SVM and no recorder links this in place of the rest of this folder. The SVM's one call to the
 * recorder is never reached there, since no recorder can be made. */
#include "base/error.h"

#include <kiln/recorder.h>

kiln_status kiln_recorder_report(kiln_recorder *recorder, int64_t iteration, const kiln_report *report)
{
    (void)recorder;
    (void)iteration;
    (void)report;
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "recorder report: this library was built without the recorder");
}
