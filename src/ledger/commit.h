/* commit.h - a batch, or several in a row, as one transaction. Private to this folder. */
#pragma once

#include "ledger/ledger.h"
#include "model/batch.h"

/* The stretches of coverage that a writer's pod watches extend: their ids, by namespace. */
GHashTable *rv_stretches_new(void);
void rv_stretches_set(GHashTable *stretches, const char *namespace, int64_t id);

typedef struct {
    RvBatch *first;
    /* Unless it is NULL, this gives more for the transaction, until it gives NULL. It may free the
     * batch before. */
    RvBatch *(*next)(void *data);
    void *data;
} RvBatches;

/* After a failure, the same call may be made `again`, even if the failed one was committed. */
bool rv_commit_batches(RvLedger *ledger, int64_t cluster, GHashTable *stretches, RvBatches batches,
                       bool again, GError **error);
