/* Which batches share a transaction in a file. */
#include "base/scratch.h"
#include "kube/decode.h"
#include "ledger/cluster.h"
#include "ledger/sql.h"
#include "ledger/writer.h"

typedef struct {
    RvLedger *ledger;
    RvWriter *writer;
    int commits, pods;
} Fixture;

static int count_commit(void *commits)
{
    ++*(int *)commits;
    return 0;
}

static void set_up(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    int64_t cluster = 0;

    scratch_enter();
    fixture->ledger = rv_ledger_open("l.db", RV_LEDGER_WRITE, NULL);
    g_assert_true(rv_ledger_join_cluster(fixture->ledger, (RvClusterIdentity){0}, &cluster, NULL));
    sqlite3_commit_hook(fixture->ledger->db, count_commit, &fixture->commits);
    fixture->writer = rv_writer_new(fixture->ledger, cluster);
}

static void tear_down(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    rv_writer_free(fixture->writer);
    rv_ledger_close(fixture->ledger);
}

static void submit(Fixture *fixture, int pods)
{
    g_autoptr(RvJsonParser) parser = rv_json_parser_new();
    g_autoptr(RvDecoder) decoder = rv_decoder_new(NULL);
    RvBatch *batch = rv_batch_new();

    for (int i = 0; i < pods; i++) {
        g_autofree char *text = g_strdup_printf(
            "{\"metadata\":{\"uid\":\"p%d\",\"namespace\":\"a\",\"name\":\"p\","
            "\"creationTimestamp\":\"2026-01-01T00:00:00Z\"},\"spec\":{\"containers\":[{}]}}",
            fixture->pods++);
        RvJson pod = {0};

        g_assert_true(rv_json_parse(parser, text, strlen(text), &pod, NULL));
        g_assert_true(
            rv_decode(decoder, RV_KIND_POD, pod, &(RvWitness){.now = rv_time_now()}, batch, NULL));
    }
    g_assert_true(rv_writer_submit(fixture->writer, batch, NULL));
}

/* With the ledger lent out, all three are queued before the first is written. */
static void submit_three(Fixture *fixture)
{
    rv_writer_borrow(fixture->writer);
    for (int i = 0; i < 3; i++)
        submit(fixture, 1);
    rv_writer_give_back(fixture->writer);
}

static int64_t committed_pods(void)
{
    g_autoptr(RvLedger) reader = rv_ledger_open("l.db", RV_LEDGER_READ, NULL);

    return rv_sql_run(reader, "SELECT count(*) FROM pod");
}

static void test_queued(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    submit_three(fixture);
    g_assert_true(rv_writer_sync(fixture->writer, NULL));
    g_assert_cmpint(committed_pods(), ==, 3);
    g_assert_cmpint(fixture->commits, <, 3);
}

static void test_recorder(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    rv_writer_outlast_outages(fixture->writer);
    submit_three(fixture);
    g_assert_true(rv_writer_sync(fixture->writer, NULL));
    g_assert_cmpint(committed_pods(), ==, 3);
    g_assert_cmpint(fixture->commits, ==, 3);
}

static void test_no_successor(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    submit(fixture, 1000);
    while (!rv_writer_is_idle(fixture->writer))
        g_usleep(1000);
    g_assert_cmpint(committed_pods(), ==, 1000);
}

static void *write_beside(void *done)
{
    g_autoptr(RvLedger) other = rv_ledger_open("l.db", RV_LEDGER_WRITE, NULL);

    g_assert_nonnull(other);
    rv_sql_script(other, "BEGIN IMMEDIATE; COMMIT");
    g_assert_no_error(other->error);
    g_atomic_int_set((int *)done, true);
    return NULL;
}

/* The import has no end until the other writer is through, which gives up if it gets no turn. */
static void test_turn(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    int done = false;

    for (int i = 0; i < 5; i++)
        submit(fixture, 500);

    GThread *beside = g_thread_new("beside", write_beside, &done);

    while (!g_atomic_int_get(&done))
        submit(fixture, 500);
    g_thread_join(beside);
    g_assert_true(rv_writer_sync(fixture->writer, NULL));
    g_assert_cmpint(committed_pods(), ==, fixture->pods);
}

static void test_failure(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;

    rv_sql_script(fixture->ledger, "CREATE TEMP TRIGGER spoil BEFORE INSERT ON pod"
                                   " WHEN new.uid = 'p1' BEGIN SELECT raise(FAIL, 'spoilt'); END");
    submit_three(fixture);
    g_assert_false(rv_writer_sync(fixture->writer, &error));
    g_assert_nonnull(strstr(error->message, "spoilt"));
    g_assert_cmpint(committed_pods(), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/writer/queued-batches-share", Fixture, NULL, set_up, test_queued, tear_down);
    g_test_add("/writer/a-recorders-do-not", Fixture, NULL, set_up, test_recorder, tear_down);
    g_test_add("/writer/no-successor", Fixture, NULL, set_up, test_no_successor, tear_down);
    g_test_add("/writer/another-gets-a-turn", Fixture, NULL, set_up, test_turn, tear_down);
    g_test_add("/writer/a-failure-ends-all", Fixture, NULL, set_up, test_failure, tear_down);
    return g_test_run();
}
