#include "ledger/commit.h"

#include "ledger/store.h"

typedef struct {
    GHashTable *stretches; /* as of the last commit */
    GHashTable *begun;     /* by this one */
    bool again;
} Commit;

GHashTable *rv_stretches_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void rv_stretches_set(GHashTable *stretches, const char *namespace, int64_t id)
{
    g_hash_table_insert(stretches, g_strdup(namespace), g_memdup2(&id, sizeof id));
}

/* It is the one row of a batch that does not merge. */
static int64_t begin_stretch(const Commit *commit, RvStore *store, const RvProgress *list)
{
    const RvParam *row =
        RV_PARAMS(rv_int(store->cluster), rv_str(list->namespace), rv_int(list->current),
                  rv_str(list->cause), rv_int(list->recovered));
    const char *find = "SELECT max(id) FROM stretch"
                       " WHERE (cluster, namespace, since, cause, recovered) = (?1,?2,?3,?4,?5)";
    const char *insert =
        "INSERT INTO stretch VALUES (" RV_SQL_NEW_ID ",?1,?2,?3,?3,?4,?5) RETURNING id";
    int64_t id = commit->again ? rv_sql_finish(rv_sql_start(store->ledger, find, row)) : 0;

    return id ? id : rv_sql_finish(rv_sql_start(store->ledger, insert, row));
}

static int64_t extend_coverage(Commit *commit, RvStore *store, const RvProgress *progress)
{
    if (progress->listed)
        rv_stretches_set(commit->begun, progress->namespace,
                         begin_stretch(commit, store, progress));

    const int64_t *id = g_hash_table_lookup(commit->begun, progress->namespace);

    if (!id)
        id = g_hash_table_lookup(commit->stretches, progress->namespace);
    if (id)
        rv_sql_run(store->ledger, "UPDATE stretch SET until = ?2 WHERE id = ?1 AND until < ?2",
                   rv_int(*id), rv_int(progress->current));
    return id ? *id : 0;
}

static void store_progress(Commit *commit, RvStore *store, const RvProgress *progress)
{
    bool pods = progress->kind == RV_KIND_POD;

    if (progress->listed && pods)
        rv_store_absent_pods(store, progress);
    else if (progress->listed && progress->kind != RV_KIND_EVENT)
        rv_store_absent_objects(store, progress);

    int64_t stretch = pods ? extend_coverage(commit, store, progress) : 0;

    if (stretch && store->has_samples)
        rv_store_mark_names(
            store,
            rv_sql_query(store->ledger,
                         "SELECT namespace, name FROM sample INDEXED BY sample_ahead"
                         " WHERE ahead" RV_SQL_IS_SET " AND cluster = ?1 AND ?2 IN ('', namespace)",
                         rv_int(store->cluster), rv_str(progress->namespace)));
    rv_sql_run(store->ledger,
               "INSERT INTO position VALUES (?1,?2,?3,?4,?5) ON CONFLICT (cluster, kind, namespace)"
               " DO UPDATE SET (version, stretch) = (?4,?5)",
               rv_int(store->cluster), rv_str(rv_kind_name(progress->kind)),
               rv_str(progress->namespace), rv_str(progress->version), rv_known_int(stretch));
}

static bool mark_if_sampled(RvStore *store, int64_t id)
{
    bool sampled = rv_sql_run(store->ledger, "SELECT end_source = 'sampled' FROM pod WHERE id = ?",
                              rv_int(id));

    if (sampled)
        rv_store_mark_names(store, rv_sql_query(store->ledger,
                                                "SELECT namespace, name FROM pod WHERE id = ?",
                                                rv_int(id)));
    return sampled;
}

static void derive_stale(RvStore *store)
{
    GHashTableIter stale;
    void *id = NULL;

    g_hash_table_iter_init(&stale, store->stale);
    while (g_hash_table_iter_next(&stale, &id, NULL))
        rv_store_foresee_pod(store, *(int64_t *)id);
    g_hash_table_iter_init(&stale, store->stale);
    while (g_hash_table_iter_next(&stale, &id, NULL)) {
        if (store->has_samples && mark_if_sampled(store, *(int64_t *)id))
            continue;

        g_autoptr(RvPod) pod = rv_facts_load(store->ledger, *(int64_t *)id);

        if (pod)
            rv_store_derive(store, *(int64_t *)id, pod);
    }
}

static void keep_stretch(void *namespace, void *id, void *stretches)
{
    rv_stretches_set(stretches, namespace, *(int64_t *)id);
}

static void store_batch(Commit *commit, RvLedger *ledger, int64_t cluster, RvBatch *batch)
{
    g_auto(RvStore) store = rv_store_start(ledger, cluster);

    for (unsigned i = 0; i < batch->objects->len; i++)
        rv_store_object(&store, batch->objects->pdata[i]);
    rv_store_pods(&store, batch->pods);
    for (unsigned i = 0; i < batch->events->len; i++)
        rv_store_event(&store, batch->events->pdata[i]);
    for (unsigned i = 0; i < batch->progress->len; i++)
        store_progress(commit, &store, batch->progress->pdata[i]);
    for (unsigned i = 0; i < batch->covers->len; i++)
        rv_store_cover(&store, &g_array_index(batch->covers, RvCover, i));
    derive_stale(&store);
    rv_store_samples(&store, batch->samples);
    rv_store_finish(&store);
}

bool rv_commit_batches(RvLedger *ledger, int64_t cluster, GHashTable *stretches, RvBatches batches,
                       bool again, GError **error)
{
    g_autoptr(GHashTable) begun = rv_stretches_new();
    Commit commit = {stretches, begun, again};

    rv_sql_begin_in(ledger, cluster);
    for (RvBatch *batch = batches.first; batch;) {
        store_batch(&commit, ledger, cluster, batch);
        batch = batches.next && !ledger->error ? batches.next(batches.data) : NULL;
    }
    if (!rv_sql_commit(ledger, error))
        return false;
    g_hash_table_foreach(begun, keep_stretch, stretches);
    return true;
}
