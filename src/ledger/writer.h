/* writer.h - the one thread that writes the ledger, fed from a bounded queue.
 *
 * A batch is committed whole or not at all. In a file, those that follow closely share a
 * transaction for up to a second, unless the writer outlasts outages. After the first that fails,
 * none is written, so the stored watch positions never run ahead of the records. */
#pragma once

#include <stdint.h>

#include "ledger/ledger.h"
#include "model/batch.h"

typedef struct RvWriter RvWriter;

/* The ledger is the writer's until rv_writer_free(). */
RvWriter *rv_writer_new(RvLedger *ledger, int64_t cluster);
/* Writes what is queued first. */
void rv_writer_free(RvWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RvWriter, rv_writer_free)

/* For a recorder. From now on, a batch that fails with RV_ERROR_TRANSIENT is tried until it is
 * written, and that is logged once. Meanwhile the queue takes 200,000 records before it is full.
 * Only rv_writer_sync() gives up, after 15 seconds, and rv_writer_free() at once. */
void rv_writer_outlast_outages(RvWriter *writer);
/* Whether a batch is waiting in that way. Any thread may ask. */
bool rv_writer_is_stalled(RvWriter *writer);
/* Whether the queue is full in that way. Until it is, rv_writer_submit() waits a second at most. */
bool rv_writer_is_full(RvWriter *writer);
/* Whether nothing is queued, so that rv_writer_sync() will not wait. */
bool rv_writer_is_idle(RvWriter *writer);

/* Where the watch of `kind` in `namespace` ("" for all) stopped, or NULL; the caller frees it.
 * Further progress of that watch continues the same stretch of coverage. Call it while nothing is
 * queued. */
bool rv_writer_resume(RvWriter *writer, RvKind kind, const char *namespace, char **version,
                      GError **error);

/* Takes over `batch`; waits while the queue is full. Fails if an earlier batch has failed. */
bool rv_writer_submit(RvWriter *writer, RvBatch *batch, GError **error);

/* Lends the ledger to any thread, between two batches. Give it back soon. */
RvLedger *rv_writer_borrow(RvWriter *writer);
void rv_writer_give_back(RvWriter *writer);

/* Waits until all that was submitted is on disk. */
bool rv_writer_sync(RvWriter *writer, GError **error);
