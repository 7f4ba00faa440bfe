/* TensorBoard's event files. docs/statistics.md lists the tags. */
#ifndef KN_RECORDER_TENSORBOARD_H
#define KN_RECORDER_TENSORBOARD_H

#include "recorder/record.h"

/* TensorBoard reads the files of a folder whose names have "tfevents", in the order of those names. */
#define KN_TENSORBOARD_PREFIX "events.out.tfevents"

/* Each of these appends one event. A file must start with the first. */
void kn_tensorboard_encode_start(kn_bytes *file, int64_t time_ms);
void kn_tensorboard_encode(kn_bytes *file, const kiln_record *record);

#endif
