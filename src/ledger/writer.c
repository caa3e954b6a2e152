#include "ledger/writer.h"

#include "base/error.h"
#include "base/log.h"
#include "ledger/commit.h"
#include "ledger/pg/pg.h"

#define QUEUE_LIMIT 3         /* batches, with the one being written */
#define OUTAGE_RECORDS 200000 /* that are queued while the ledger is out of reach */
#define CONFLICTS 20          /* in a row, before a batch fails */
#define FIRST_PAUSE (G_USEC_PER_SEC / 10)
#define LONGEST_PAUSE (2 * (int64_t)G_USEC_PER_SEC)
#define SLOW G_USEC_PER_SEC    /* a batch that takes this long may have met an outage */
#define LOCK_MILLISECONDS 5000 /* that a recorder's batch waits before a lock counts as one */
#define SYNC_PATIENCE (15 * (int64_t)G_USEC_PER_SEC)
#define GROUP_TIME G_USEC_PER_SEC        /* for which a transaction takes further batches */
#define GROUP_WAIT (G_USEC_PER_SEC / 10) /* for the next of them */
#define GROUP_BULK 500 /* records in a batch that is worth that wait; a live stream's are fewer */
#define GROUP_REST (4000UL * RV_SQL_LOCK_POLL) /* after it, for other writers to take a turn */

struct RvWriter {
    RvLedger *ledger;
    GMutex in_use; /* over the ledger */
    int64_t cluster;
    GHashTable *stretches;
    GThread *thread;

    GMutex lock; /* over the rest */
    GCond changed;
    GQueue queue;
    size_t records; /* in the queue, behind the one being written */
    bool closing, patient;
    bool stalled;    /* the batch at the head has failed, and is to be tried again */
    bool behind;     /* it has been stalled or slow since the queue was last short */
    int64_t give_up; /* when to end an outage; 0 unless a sync is waiting */
    GError *error;
};

static bool is_patient(RvWriter *writer)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);

    return writer->patient;
}

/* Batches that share a transaction. UIDs and names fall anywhere in their indexes, so in a large
 * ledger each pod changes pages of its own, and each commit sends those to the disk twice. */
typedef struct {
    RvWriter *writer;
    int64_t until; /* 0 before the first batch is written */
    bool full;
} Group;

static bool expects_more(RvWriter *writer)
{
    return writer->queue.length < 2 && !writer->closing && !writer->give_up &&
           rv_batch_size(g_queue_peek_head(&writer->queue)) >= GROUP_BULK;
}

/* A batch stays at the head of the queue until another takes its place or it is committed. */
static RvBatch *next_in_group(void *data)
{
    Group *group = data;
    RvWriter *writer = group->writer;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);
    int64_t now = g_get_monotonic_time();

    if (!group->until)
        group->until = now + GROUP_TIME;
    if ((group->full = now >= group->until))
        return NULL;
    for (bool early = true; early && expects_more(writer);)
        early = g_cond_wait_until(&writer->changed, &writer->lock, now + GROUP_WAIT);
    if (writer->queue.length < 2)
        return NULL;

    RvBatch *done = g_queue_pop_head(&writer->queue), *next = g_queue_peek_head(&writer->queue);

    writer->records -= rv_batch_size(next);
    g_cond_broadcast(&writer->changed);
    g_clear_pointer(&held, g_mutex_locker_free);
    rv_batch_free(done);
    return next;
}

static bool try_batch(RvWriter *writer, RvBatch *batch, bool again, GError **error)
{
    bool patient = is_patient(writer), written = false;
    Group group = {.writer = writer};
    /* A group frees its batches as it goes, so it is only for a writer that never tries again. */
    RvBatches batches = {batch, patient || writer->ledger->pg ? NULL : next_in_group, &group};
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->in_use);

    writer->ledger->patience = patient ? LOCK_MILLISECONDS : RV_SQL_PATIENCE;
    for (int tries = 1;; tries++) {
        written = rv_commit_batches(writer->ledger, writer->cluster, writer->stretches, batches,
                                    again, error);
        if (written || tries == CONFLICTS || !rv_pg_conflicted(writer->ledger))
            break;
        g_clear_error(error);
    }
    writer->ledger->patience = RV_SQL_PATIENCE;
    if (group.full)
        g_usleep(GROUP_REST);
    return written;
}

/* False if the failure is final. */
static bool sit_out(RvWriter *writer, const GError *failure, int64_t pause)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);
    int64_t now = g_get_monotonic_time();

    if (!writer->patient || writer->closing || failure->code != RV_ERROR_TRANSIENT ||
        (writer->give_up && now >= writer->give_up))
        return false;
    if (!writer->stalled)
        rv_log_warn("%s; records wait in memory until it can be written", failure->message);
    writer->stalled = writer->behind = true;
    g_cond_broadcast(&writer->changed);
    for (bool early = true; early && !writer->closing;)
        early = g_cond_wait_until(&writer->changed, &writer->lock, now + pause);
    return true;
}

static GError *write_batch(RvWriter *writer, RvBatch *batch)
{
    GError *error = NULL;
    bool again = false;

    for (int64_t pause = FIRST_PAUSE; !try_batch(writer, batch, again, &error);
         pause = MIN(2 * pause, LONGEST_PAUSE)) {
        if (!sit_out(writer, error, pause))
            return error;
        g_clear_error(&error);
        again = true;
    }
    if (again)
        rv_log_info("%s: can be written again", rv_ledger_path(writer->ledger));
    return NULL;
}

static void *write_batches(void *data)
{
    RvWriter *writer = data;

    g_mutex_lock(&writer->lock);
    while (writer->queue.length || !writer->closing) {
        RvBatch *batch = g_queue_peek_head(&writer->queue);
        bool failed = writer->error;

        if (!batch) {
            g_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        writer->records -= rv_batch_size(batch);
        g_mutex_unlock(&writer->lock);

        GError *error = failed ? NULL : write_batch(writer, batch);

        g_mutex_lock(&writer->lock);
        if (error)
            writer->error = error;
        batch = g_queue_pop_head(&writer->queue);
        writer->stalled = false;
        writer->behind &= writer->queue.length >= QUEUE_LIMIT;
        g_cond_broadcast(&writer->changed);
        g_mutex_unlock(&writer->lock);
        rv_batch_free(batch);
        g_mutex_lock(&writer->lock);
    }
    g_mutex_unlock(&writer->lock);
    return NULL;
}

RvWriter *rv_writer_new(RvLedger *ledger, int64_t cluster)
{
    RvWriter *writer = g_new0(RvWriter, 1);

    ledger->patience = RV_SQL_PATIENCE;
    writer->ledger = ledger;
    writer->cluster = cluster;
    writer->stretches = rv_stretches_new();
    g_mutex_init(&writer->in_use);
    g_mutex_init(&writer->lock);
    g_cond_init(&writer->changed);
    writer->thread = g_thread_new("ledger", write_batches, writer);
    return writer;
}

void rv_writer_free(RvWriter *writer)
{
    g_mutex_lock(&writer->lock);
    writer->closing = true;
    g_cond_broadcast(&writer->changed);
    g_mutex_unlock(&writer->lock);
    g_thread_join(writer->thread);

    g_mutex_clear(&writer->in_use);
    g_mutex_clear(&writer->lock);
    g_cond_clear(&writer->changed);
    g_hash_table_unref(writer->stretches);
    g_clear_error(&writer->error);
    g_free(writer);
}

bool rv_writer_resume(RvWriter *writer, RvKind kind, const char *namespace, char **version,
                      GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->in_use);
    g_auto(RvQuery) row = rv_sql_query(
        writer->ledger,
        "SELECT version, stretch FROM position WHERE (cluster, kind, namespace) = (?,?,?)",
        rv_int(writer->cluster), rv_str(rv_kind_name(kind)), rv_str(namespace));

    *version = NULL;
    if (rv_query_next(&row)) {
        *version = g_strdup(rv_query_text(&row, 0));
        if (kind == RV_KIND_POD)
            rv_stretches_set(writer->stretches, namespace, rv_query_int(&row, 1));
    }
    return rv_sql_ok(writer->ledger, error);
}

RvLedger *rv_writer_borrow(RvWriter *writer)
{
    g_mutex_lock(&writer->in_use);
    return writer->ledger;
}

void rv_writer_give_back(RvWriter *writer)
{
    g_mutex_unlock(&writer->in_use);
}

void rv_writer_outlast_outages(RvWriter *writer)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);

    writer->patient = true;
}

bool rv_writer_is_stalled(RvWriter *writer)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);

    return writer->stalled;
}

bool rv_writer_is_idle(RvWriter *writer)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);

    return !writer->queue.length;
}

bool rv_writer_is_full(RvWriter *writer)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);

    return writer->behind && writer->records >= OUTAGE_RECORDS;
}

static bool is_sound(const RvWriter *writer, GError **error)
{
    if (writer->error)
        g_propagate_error(error, g_error_copy(writer->error));
    return !writer->error;
}

bool rv_writer_submit(RvWriter *writer, RvBatch *batch, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);

    while (writer->behind ? writer->records >= OUTAGE_RECORDS : writer->queue.length >= QUEUE_LIMIT)
        if (!g_cond_wait_until(&writer->changed, &writer->lock, g_get_monotonic_time() + SLOW))
            writer->behind = writer->patient;
    writer->records += rv_batch_size(batch);
    g_queue_push_tail(&writer->queue, batch);
    g_cond_broadcast(&writer->changed);
    return is_sound(writer, error);
}

bool rv_writer_sync(RvWriter *writer, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);

    writer->give_up = g_get_monotonic_time() + SYNC_PATIENCE;
    g_cond_broadcast(&writer->changed);
    while (writer->queue.length)
        g_cond_wait(&writer->changed, &writer->lock);
    writer->give_up = 0;
    return is_sound(writer, error);
}
