/* Memory through which a transfer goes, where the driver would otherwise make the caller wait for it. It is shared with
 * an isolated driver, and page-locked for any other. */
#ifndef KN_RUNTIME_CORE_STAGING_H
#define KN_RUNTIME_CORE_STAGING_H

#include "runtime/common/box.h"
#include "runtime/common/list.h"
#include "runtime/driver/opencl.h"
#include "runtime/isolation/shared_heap.h"

/* Where blocks come from: the heap, or if that is NULL, the driver. */
typedef struct kn_staging_source {
    const kn_cl *cl;
    cl_context context;
    cl_device_id device;
    kn_shared_heap *heap;
} kn_staging_source;

/* The idle blocks of such memory. */
typedef struct kn_staging {
    kn_staging_source source; /* The owner sets this before the first transfer. */
    kn_mutex lock;
    cl_command_queue queue; /* This only maps blocks, so that mapping waits for no work. It is made at first use. */
    kn_link idle;
    size_t idle_bytes;
} kn_staging;

/* One transfer's use of a block. All zeros is a transfer that is not staged. A read that has no block may
 * still name its memory, so that a staged write from there waits for it. */
typedef struct kn_staged {
    struct kn_staging_block *block;
    void *read_into; /* Where the bytes go once a read has ended, or NULL for a write. */
    kn_box box;      /* How the bytes lie at `read_into`. In the block they have no padding. */
} kn_staged;

void kn_staging_init(kn_staging *staging);
void kn_staging_release(kn_staging *staging);

/* Each returns the host memory for the driver's call, which is the application's own if no block can be had. `box` lies
 * at the start of the application's memory, and is changed to describe the result. */
void *kn_stage_box_write(kn_staging *staging, kn_staged *staged, void *from, kn_box *box);
void *kn_stage_box_read(kn_staging *staging, kn_staged *staged, void *to, kn_box *box);

bool kn_staged_reads_into(const kn_staged *staged, const void *host, size_t bytes);

/* Completes a read that has succeeded, and gives the block back. */
void kn_staged_end(kn_staging *staging, kn_staged *staged, bool succeeded);

#endif
