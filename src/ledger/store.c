#include "ledger/store.h"

#include "ledger/pg/pg.h"

#define SPAN_ROW "(?1,?2,?3,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"
#define POD_ROW "(?1,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"

/* Places in those rows. */
enum {
    SPAN_SINCE = 6,
    SPAN_UNTIL = 7,
    POD_CREATED = 6,
    POD_SCHEDULED = 7,
    POD_ENDED = 9,
};

/* Whether the one row that `source` gives of `table` is `row`. */
#define HAS_ROW(table, row, source)                                                                \
    RV_SQL_EITHER("SELECT " row " IS (SELECT * FROM " table source ")",                            \
                  "SELECT t IS CAST(ROW" row " AS " table ") FROM " table " t" source)

RvStore rv_store_start(RvLedger *ledger, int64_t cluster)
{
    g_auto(RvQuery) row = rv_sql_query(ledger,
                                       "SELECT EXISTS (SELECT 1 FROM sample WHERE cluster = ?1),"
                                       " EXISTS (SELECT 1 FROM subscriber WHERE cluster = ?1),"
                                       " (SELECT max(floor) FROM cluster)",
                                       rv_int(cluster));

    rv_query_next(&row);
    return (RvStore){
        .ledger = ledger,
        .cluster = cluster,
        .stale = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .stale_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .has_samples = rv_query_int(&row, 0),
        .has_subscribers = rv_query_int(&row, 1),
        .floor = rv_query_int(&row, 2),
        .histories =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        .spans = g_array_new(false, false, sizeof(RvSpan)),
        .marks = rv_rollup_marks_new(ledger, cluster),
    };
}

void rv_store_clear(RvStore *store)
{
    g_hash_table_unref(store->stale);
    g_hash_table_unref(store->stale_names);
    g_hash_table_unref(store->histories);
    g_array_unref(store->spans);
    rv_rollup_marks_free(store->marks);
}

void rv_store_finish(RvStore *store)
{
    rv_store_refresh_names(store);
    rv_rollup_marks_write(store->marks);
}

void rv_store_mark_stale(RvStore *store, RvQuery query)
{
    while (rv_query_next(&query)) {
        int64_t id = rv_query_int(&query, 0);

        g_hash_table_add(store->stale, g_memdup2(&id, sizeof id));
    }
    rv_query_clear(&query);
}

bool rv_store_admits(RvStore *store, RvTime last)
{
    bool admitted = last >= store->floor;

    ++*(admitted ? &store->ledger->admitted : &store->ledger->refused);
    return admitted;
}

/* `sql` tells whether what is stored is right. */
static void compare(RvStore *store, const char *sql, const RvParam *params)
{
    if (store->rehearsing)
        rv_sql_expect(store->ledger, sql, params);
    else
        store->differs |= !rv_sql_finish(rv_sql_start(store->ledger, sql, params));
}

void rv_store_put_row(RvStore *store, const char *insert, const char *find, const RvParam *row)
{
    if (store->comparing)
        compare(store, find, row);
    else
        rv_sql_finish(rv_sql_start(store->ledger, insert, row));
}

/* Notes a pod that has ended, if its new row differs in what sinks are sent. A trigger would give
 * every pod's insert an undo log, sinks or none. */
static void note_for_sinks(RvStore *store, const RvParam *row)
{
    rv_sql_finish(rv_sql_start(
        store->ledger,
        "INSERT INTO outbox (subscriber, uid) SELECT id, ?3 FROM subscriber"
        " WHERE cluster = ?2 AND namespace IN ('', ?4) AND ?10 < lapses AND ?11 <> 'sampled'"
        " AND NOT EXISTS (SELECT 1 FROM pod WHERE id = ?1 AND (node, scheduled, started, ended,"
        "  end_source, outcome, reason, cpu_milli, memory_bytes, gpu_milli, gpu_model, restarts)"
        "  IS (?6, ?8, ?9, ?10, ?11, ?12, ?13, ?16, ?17, ?18, ?19, ?22))"
        " AND ?31 IS NOT NULL", /* so that the whole row can be bound */
        row));
}

int64_t rv_store_put_pod(RvStore *store, int64_t id, const RvParam *row)
{
    RvTime scheduled = row[POD_SCHEDULED].integer;
    RvWindow wait = {row[POD_CREATED].integer, scheduled ? scheduled : row[POD_ENDED].integer};

    if (store->comparing) {
        compare(store, HAS_ROW("pod", POD_ROW, " WHERE id = ?1"), row);
        return id;
    }
    if (store->has_subscribers)
        note_for_sinks(store, row);
    /* REPLACE keeps a copy of each page in case it must undo itself, which a new pod is spared. */
    if (!id) {
        id = rv_sql_insert(store->ledger, "pod", "INSERT OR FAIL INTO pod VALUES " POD_ROW, row);
        rv_rollup_mark_time(store->marks, id, wait);
        return id;
    }
    rv_rollup_mark_rewrite(store->marks, id, wait);
    rv_sql_run(
        store->ledger,
        RV_SQL_EITHER(
            "", "WITH old AS (DELETE FROM pod WHERE id = ?1) ") "DELETE FROM span WHERE pod = ?1",
        rv_int(id));
    rv_store_put_row(store, RV_SQL_EITHER("REPLACE", "INSERT") " INTO pod VALUES " POD_ROW, NULL,
                     row);
    return id;
}

void rv_store_put_span(RvStore *store, const RvParam *row)
{
    if (!store->comparing)
        rv_rollup_mark_time(store->marks, row->integer,
                            (RvWindow){row[SPAN_SINCE].integer, row[SPAN_UNTIL].integer});
    if (!store->comparing && store->ledger->pg)
        rv_pg_need_partition(store->ledger, row[SPAN_UNTIL].integer);
    rv_store_put_row(store, "INSERT OR FAIL INTO span VALUES " SPAN_ROW,
                     HAS_ROW("span", SPAN_ROW, " WHERE (pod, seq, part) = (?1,?2,?3)"), row);
}

void rv_store_count_spans(RvStore *store, int64_t id, int64_t count)
{
    if (store->comparing)
        compare(store, "SELECT count(*) = ?2 FROM span WHERE pod = ?1",
                RV_PARAMS(rv_int(id), rv_int(count)));
}
