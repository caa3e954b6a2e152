#include "ledger/audited.h"

#include "ledger/store.h"

G_STATIC_ASSERT(RV_SOURCE_AUDIT == 2); /* as the view pod_last_seen has it */

bool rv_ledger_add_audited(RvLedger *ledger, int64_t cluster, const char *const *namespaces,
                           const GArray *deeds, const GArray *pieces, GError **error)
{
    static const char *const all[] = {"", NULL};

    rv_sql_begin_in(ledger, cluster);
    for (unsigned i = 0; i < deeds->len; i++) {
        const RvDeed *deed = &g_array_index(deeds, RvDeed, i);

        rv_sql_run(ledger, "INSERT INTO deed VALUES (?,?,?,?,?,?,?,?,?) ON CONFLICT DO NOTHING",
                   rv_int(cluster), rv_str(deed->kind), rv_str(deed->namespace), rv_str(deed->name),
                   rv_int(deed->received), rv_int(deed->type), rv_str(deed->uid),
                   rv_str(deed->node), rv_int(deed->grace));
    }
    for (const char *const *name = namespaces ? namespaces : all; *name; name++) {
        for (unsigned i = 0; i < pieces->len; i++) {
            const RvLogPiece *piece = &g_array_index(pieces, RvLogPiece, i);

            rv_sql_run(ledger,
                       "INSERT INTO log_piece VALUES (?,?,?,?,?,?,?) ON CONFLICT DO NOTHING",
                       rv_int(cluster), rv_str(*name), rv_int(piece->since), rv_int(piece->until),
                       rv_int(piece->silence), rv_int(piece->firm), rv_int(piece->signs));
        }
    }
    return rv_sql_commit(ledger, error);
}

static GArray *logged_windows(const RvStore *store, const char *namespace)
{
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(RvLogPiece));
    g_auto(RvQuery) rows = rv_sql_query(store->ledger,
                                        "SELECT since, until, silence, firm, signs FROM log_piece"
                                        " WHERE cluster = ? AND namespace IN ('', ?)"
                                        " ORDER BY since, until, silence, firm, signs",
                                        rv_int(store->cluster), rv_str(namespace));

    while (rv_query_next(&rows)) {
        RvLogPiece piece = {rv_query_int(&rows, 0), rv_query_int(&rows, 1), rv_query_int(&rows, 2),
                            rv_query_int(&rows, 3), (unsigned)rv_query_int(&rows, 4)};

        g_array_append_val(pieces, piece);
    }
    return rv_pieces_join(pieces);
}

/* The creation times of pods that a complete log would have shown being created. A request that
 * was under way when the log ended is not in it. */
static GArray *missed_creations(const RvStore *store, const char *namespace, const GArray *windows)
{
    GArray *missed = g_array_new(false, false, sizeof(RvTime));
    const RvWindow *window = &g_array_index(windows, RvWindow, 0);
    g_auto(RvQuery) rows = rv_sql_query(
        store->ledger,
        "SELECT created FROM pod p WHERE +cluster = ?1 AND ?2 IN ('', namespace)"
        " AND created >= ?3 AND created < ?4 AND uid NOT LIKE 'sampled/%' AND NOT EXISTS"
        " (SELECT 1 FROM launch l WHERE (l.cluster, l.namespace, l.name, l.resource) ="
        "  (?1, p.namespace, p.name, 'pods') AND l.uid = p.uid) ORDER BY created",
        rv_int(store->cluster), rv_str(namespace), rv_int(window->from),
        rv_int(window[windows->len - 1].to));

    while (rv_query_next(&rows)) {
        RvTime created = rv_query_int(&rows, 0);

        while (window->to <= created)
            window++;
        if (created >= window->from && created < window->to - 1)
            g_array_append_val(missed, created);
    }
    return missed;
}

static void cover_namespace(RvStore *store, const char *namespace, RvUnlogged *unlogged)
{
    g_autoptr(GArray) logged = logged_windows(store, namespace);

    if (!logged->len)
        return;

    g_autoptr(GArray) missed = missed_creations(store, namespace, logged);
    g_autoptr(GArray) windows = rv_windows_without(logged, missed);

    for (unsigned i = 0; i < windows->len; i++)
        rv_store_cover(store, &(RvCover){RV_SOURCE_AUDIT, (char *)namespace,
                                         g_array_index(windows, RvWindow, i), 0});
    if (missed->len > unlogged->count)
        *unlogged = (RvUnlogged){
            missed->len,
            {g_array_index(missed, RvTime, 0), g_array_index(missed, RvTime, missed->len - 1)}};
}

bool rv_ledger_cover_audited(RvLedger *ledger, int64_t cluster, RvUnlogged *unlogged,
                             GError **error)
{
    rv_sql_begin_in(ledger, cluster);

    g_auto(RvStore) store = rv_store_start(ledger, cluster);

    *unlogged = (RvUnlogged){0};
    rv_sql_run(ledger, "DELETE FROM cover WHERE cluster = ? AND source = ?", rv_int(cluster),
               rv_int(RV_SOURCE_AUDIT));

    RvQuery scopes = rv_sql_query(
        ledger, "SELECT DISTINCT namespace FROM log_piece WHERE cluster = ?", rv_int(cluster));

    while (rv_query_next(&scopes))
        cover_namespace(&store, rv_query_text(&scopes, 0), unlogged);
    rv_query_clear(&scopes);
    /* Samples count from where a live pod's record ends, which has moved with the covers. */
    if (store.has_samples)
        rv_store_mark_names(&store, rv_sql_query(ledger,
                                                 "SELECT namespace, name FROM pod"
                                                 " WHERE cluster = ? AND ended IS NULL",
                                                 rv_int(cluster)));
    rv_store_finish(&store);
    return rv_sql_commit(ledger, error);
}

/* The pods with no known end, as `p`. */
#define UNENDED                                                                                    \
    " FROM (SELECT id FROM pod WHERE cluster = ?1 AND ended IS NULL UNION ALL"                     \
    "  SELECT id FROM pod WHERE cluster = ?1 AND end_source = 'last_seen') u"                      \
    " CROSS JOIN pod p ON p.id = u.id"
#define COVER_OF_POD                                                                               \
    " cover c WHERE (c.cluster, c.source, c.step) = (?1, 2, 0) AND c.namespace IN ('', "           \
    "p.namespace)"

/* A deed that gives only a name is a pod's if the logs leave no room for another of that name. */
static void apply_deeds(RvLedger *ledger, int64_t cluster, RvBatch *batch)
{
    g_auto(RvQuery) rows = rv_sql_query(
        ledger,
        "SELECT p.id, p.uid, d.type, d.received, d.node, iif(d.grace < 0 AND EXISTS (SELECT 1"
        "  FROM deed g WHERE (g.cluster, g.kind, g.namespace, g.name, g.received, g.type, g.uid) ="
        "  (?1, 'Pod', p.namespace, p.name, 0, ?2, p.uid)), 0, d.grace)" UNENDED
        " CROSS JOIN deed d ON (d.cluster, d.kind, d.namespace, d.name) ="
        "  (?1, 'Pod', p.namespace, p.name)"
        " WHERE d.type <> ?2 AND (d.uid = p.uid OR d.uid = '' AND d.received >= coalesce("
        "  (SELECT l.received FROM launch l WHERE (l.cluster, l.namespace, l.name, l.resource,"
        "   l.uid) = (?1, p.namespace, p.name, 'pods', p.uid)), p.created * 1000000)"
        "  AND NOT EXISTS (SELECT 1 FROM launch l WHERE (l.cluster, l.namespace, l.name,"
        "   l.resource) = (?1, p.namespace, p.name, 'pods') AND l.uid <> p.uid"
        "   AND l.received BETWEEN (p.created + 1) * 1000000 AND d.received)"
        "  AND (d.received / 1000000 <= p.seen + 1 OR EXISTS (SELECT 1 FROM" COVER_OF_POD
        "   AND c.until >= d.received / 1000000"
        "   AND c.since <= 1 + (SELECT last_seen FROM pod_last_seen WHERE id = p.id))))"
        " ORDER BY d.received",
        rv_int(cluster), rv_int(RV_DEED_GRACELESS));

    while (rv_query_next(&rows)) {
        RvDeed deed = {.type = (RvDeedType)rv_query_int(&rows, 2),
                       .received = rv_query_int(&rows, 3),
                       .node = rv_query_text(&rows, 4),
                       .grace = rv_query_int(&rows, 5)};
        RvPod *amended = g_hash_table_lookup(batch->by_uid, rv_query_text(&rows, 1));
        g_autoptr(RvPod) stored = amended ? NULL : rv_facts_load(ledger, rv_query_int(&rows, 0));

        if (amended)
            rv_deed_apply(&deed, amended);
        else if (stored && rv_deed_apply(&deed, stored))
            rv_batch_add_pod(batch, g_steal_pointer(&stored));
    }
}

/* A pod that vanished in a gap was there for as long as the logs reach into that gap. */
static void prolong_vanished(RvLedger *ledger, int64_t cluster, RvBatch *batch)
{
    g_auto(RvQuery) rows = rv_sql_query(
        ledger,
        "SELECT * FROM (SELECT p.id, p.uid, (SELECT max(c.until) FROM" COVER_OF_POD
        "  AND c.since <= p.seen + 1 AND c.until > p.seen AND c.until < (SELECT min(s.since)"
        "   FROM stretch s WHERE s.cluster = ?1 AND s.namespace IN ('', p.namespace)"
        "   AND s.since >= p.seen AND s.since > coalesce(p.watched, 0))) AS reach"
        " FROM pod p WHERE p.cluster = ?1 AND p.end_source = 'last_seen') v WHERE reach <> 0",
        rv_int(cluster));

    while (rv_query_next(&rows)) {
        RvPod *pod = g_hash_table_contains(batch->by_uid, rv_query_text(&rows, 1))
                         ? NULL
                         : rv_facts_load(ledger, rv_query_int(&rows, 0));

        if (pod) {
            pod->seen = rv_query_int(&rows, 2);
            rv_batch_add_pod(batch, pod);
        }
    }
}

static void remove_objects(RvLedger *ledger, int64_t cluster)
{
    g_autoptr(RvRollupMarks) marks = rv_rollup_marks_new(ledger, cluster);
    g_auto(RvQuery) removed = rv_sql_query(
        ledger,
        "UPDATE object AS o SET removed = d.time FROM"
        " (SELECT kind, namespace, name, uid, min(received) / 1000000 AS time FROM deed"
        "  WHERE cluster = ?1 AND (kind < 'Pod' OR kind > 'Pod') AND type = ?2"
        "  GROUP BY 1, 2, 3, 4) d"
        " WHERE (o.cluster, o.kind, o.namespace, o.name, o.uid) ="
        "  (?1, d.kind, d.namespace, d.name, d.uid) AND (o.removed IS NULL OR o.removed > d.time)"
        " RETURNING id",
        rv_int(cluster), rv_int(RV_DEED_REMOVED));

    while (rv_query_next(&removed))
        rv_rollup_mark_node(marks, rv_query_int(&removed, 0));
    rv_rollup_marks_write(marks);
}

bool rv_ledger_conclude_audited(RvLedger *ledger, int64_t cluster, RvBatch *batch, GError **error)
{
    if (!rv_sql_run(ledger,
                    "SELECT EXISTS (SELECT 1 FROM deed WHERE cluster = ?1)"
                    " OR EXISTS (SELECT 1 FROM log_piece WHERE cluster = ?1)",
                    rv_int(cluster)))
        return rv_sql_ok(ledger, error);
    rv_sql_begin_in(ledger, cluster);
    remove_objects(ledger, cluster);
    apply_deeds(ledger, cluster, batch);
    prolong_vanished(ledger, cluster, batch);
    return rv_sql_commit(ledger, error);
}
