/* store.h - the parts of a commit. Private to this folder.
 *
 * Rows of pods and spans are derived from a pod's facts and from what its node and claims were.
 * Whatever changes one of those marks the pod stale, and the commit derives it again. So the
 * result does not depend on which came first. Likewise, the rows of a name's samples are derived
 * from those and from the exact pods of that name. Failures stick to the ledger, as sql.h says. */
#pragma once

#include "ledger/rollup_marks.h"
#include "ledger/sql.h"
#include "model/batch.h"
#include "model/span.h"

/* One transaction's work on one cluster. */
typedef struct {
    RvLedger *ledger;
    int64_t cluster;
    GHashTable *stale;       /* ids of pods */
    GHashTable *stale_names; /* NAMESPACE/NAME of samples */
    bool has_samples;        /* the cluster had some when this began */
    bool has_subscribers;    /* likewise; see outbox.h */
    RvTime floor;            /* see floor.h */
    GHashTable *histories;   /* traits.c's cache */
    GArray *spans;           /* scratch, of RvSpan */
    RvRollupMarks *marks;    /* the commit writes them last */

    /* When verifying: rv_store_derive() writes nothing, and notes if the stored rows differ. */
    bool comparing, differs;
    bool rehearsing; /* it only foresees the comparisons, so that they take one round trip */
} RvStore;

/* Call it inside the transaction. */
RvStore rv_store_start(RvLedger *ledger, int64_t cluster);
void rv_store_clear(RvStore *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RvStore, rv_store_clear)

/* Derives the marked names' rows again, and tells the rollups what has changed. A commit follows.
 */
void rv_store_finish(RvStore *store);

static inline int64_t rv_store_list_version(const RvProgress *list)
{
    return g_ascii_strtoll(list->version, NULL, 10);
}

/* Marks the pods whose ids `query` yields, and ends it. */
void rv_store_mark_stale(RvStore *store, RvQuery query);

/* Whether a record that the ledger lacks, and that reaches up to `last`, is above the floor. */
bool rv_store_admits(RvStore *store, RvTime last);

/* Writes a row with `insert`, or when comparing looks for it with `find`. */
void rv_store_put_row(RvStore *store, const char *insert, const char *find, const RvParam *row);
/* The same for a row of `pod`, which loses its spans. `id` is 0 for a new pod. Returns the id. */
int64_t rv_store_put_pod(RvStore *store, int64_t id, const RvParam *row);
void rv_store_put_span(RvStore *store, const RvParam *row);
/* When comparing, notes if the pod has other than `count` rows in `span`. */
void rv_store_count_spans(RvStore *store, int64_t id, int64_t count);

/* facts.c: the text of the `facts` column, which lives until the next call; and a stored pod,
 * without its runs (NULL on failure). */
const char *rv_facts_text(RvLedger *ledger, const RvPod *pod);
RvPod *rv_facts_load(RvLedger *ledger, int64_t id);
void rv_facts_foresee(RvLedger *ledger, int64_t id);
/* Fills a new pod from the text of that column. */
bool rv_facts_read(RvLedger *ledger, const char *text, RvPod *pod);

/* store_pod.c: merges what is stored into each of `pods`, whose UIDs differ, and stores that. */
void rv_store_pods(RvStore *store, const GPtrArray *pods);
/* Says that a stored pod is about to be loaded and derived; see rv_sql_foresee(). */
void rv_store_foresee_pod(RvStore *store, int64_t id);
/* Writes a pod's row and spans anew. `id` is 0 for a new pod. Returns the id. */
int64_t rv_store_derive(RvStore *store, int64_t id, const RvPod *pod);
/* Ends the open pods that a list should have shown and did not. */
void rv_store_absent_pods(RvStore *store, const RvProgress *list);

/* store_object.c */
void rv_store_object(RvStore *store, const RvObject *object);
void rv_store_absent_objects(RvStore *store, const RvProgress *list);
void rv_store_event(RvStore *store, const RvEvent *event);

/* store_sample.c: merges what is stored into `samples`, and stores the result. */
void rv_store_samples(RvStore *store, RvSamples *samples);
/* Marks the samples whose namespaces and names `query` yields, and ends it. */
void rv_store_mark_names(RvStore *store, RvQuery query);
void rv_store_foresee_name(RvStore *store, const char *namespace, const char *name);
/* Derives the rows of a name's samples again. True if they were not what they should be. */
bool rv_store_refresh_name(RvStore *store, const char *namespace, const char *name);
/* Does that for all that are marked. */
void rv_store_refresh_names(RvStore *store);

/* store_segment.c: writes a name's sampled pods and spans anew. Exact pods must all be stored
 * first. True if the result will change as a recorder's watch goes on. */
bool rv_store_derive_sampled(RvStore *store, const RvSampledName *name);
void rv_store_foresee_sampled(RvStore *store, const RvSampledName *name);

/* covers.c */
void rv_store_cover(RvStore *store, const RvCover *cover);

/* traits.c: what an object had when `pod` was bound; "" if nothing. Only a trait that holds
 * `needle` counts. The text lives as long as the store. Objects must all be stored first. */
const char *rv_store_trait(RvStore *store, const RvPod *pod, RvKind kind, const char *name,
                           RvTrait trait, const char *needle);
void rv_store_foresee_node(RvStore *store, const char *name);

/* A span with its GPUs, which is what the span table holds. */
typedef struct {
    RvSpan span;
    GArray *gpus;       /* of RvGpus; NULL if there can be none */
    bool unknown_claim; /* it has a claim whose allocation was never recorded */
} RvHolding;

/* holdings.c: an array of RvHolding. A pod that was never scheduled has none. `*last` becomes the
 * pod's last request. */
GArray *rv_store_holdings(RvStore *store, const RvPod *pod, const RvLife *life,
                          const RvRequest **last);
