#include "ledger/cluster.h"
#include "ledger/job_store.h"
#include "ledger/jobs.h"
#include "stores.h"

#define T0 1772323200

typedef struct {
    RvJob job;
    RvJobShare shares[2];
    RvJobWitness witness;
} Sight;

/* A run on two nodes, at some stage of its life, as either source might tell it. */
static void invent(GRand *random, Sight *sight)
{
    static const char *const states[] = {"PENDING", "RUNNING", "COMPLETED", "NODE_FAIL"};
    RvJob *job = &sight->job;
    int stage = g_rand_int_range(random, 0, 4);

    rv_job_clear(job);
    job->id = g_rand_int_range(random, 1, 5);
    job->submitted = T0 + g_rand_int_range(random, 0, 2);
    job->cluster = g_rand_boolean(random) ? "rig" : "";
    job->account = g_rand_boolean(random) ? "vision" : "";
    job->state = states[stage];
    job->started = T0 + 10;
    job->ended = T0 + g_rand_int_range(random, 20, 23);
    job->nodes = "n[0-1]";
    job->tres.cpus = g_rand_int_range(random, 2, 4);
    rv_job_settle(job);
    sight->witness =
        (RvJobWitness){g_rand_boolean(random), .seen = T0 + g_rand_int_range(random, 11, 14)};
    for (size_t i = 0; i < 2 && job->started && !sight->witness.accounting; i++) {
        sight->shares[i] = (RvJobShare){
            i ? "n1" : "n0",
            {.cpus = g_rand_int_range(random, 1, 3), .gpus = g_rand_int_range(random, 0, 3)},
            ""};
        job->shares = sight->shares;
        job->share_count++;
    }
}

static bool describe(const RvJobRow *job, void *text, G_GNUC_UNUSED GError **error)
{
    const int64_t numbers[] = {job->raw_id, job->submitted, job->started, job->ended,    job->seen,
                               job->cpus,   job->seconds,   job->gpus,    job->accounted};

    g_string_append_printf(text, "\n%s %s %s", job->slurm, job->account, job->state);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        g_string_append_printf(text, " %" G_GINT64_FORMAT, numbers[i]);
    for (size_t i = 0; i < job->node_count; i++)
        g_string_append_printf(text, " %" G_GINT64_FORMAT, job->nodes[i].part->cpu_milli);
    return true;
}

/* Writes every sight at least once, in a random order and in random batches. */
static char *outcome_of(GRand *random, const Sight *sights, int count)
{
    g_autoptr(RvLedger) ledger = rv_ledger_open(new_ledger_place(), RV_LEDGER_WRITE, NULL);
    g_autoptr(RvJobBatch) batch = rv_job_batch_new();
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int));
    GString *text = g_string_new(NULL);
    int64_t cluster = 0;

    g_assert_true(rv_ledger_join_cluster(ledger, (RvClusterIdentity){0}, &cluster, NULL));
    for (int i = 0; i < count + 10; i++) {
        int index = i < count ? i : g_rand_int_range(random, 0, count);

        g_array_insert_val(order, (unsigned)g_rand_int_range(random, 0, i + 1), index);
    }
    for (unsigned i = 0; i < order->len; i++) {
        const Sight *sight = &sights[g_array_index(order, int, i)];

        g_assert_true(rv_job_batch_add(batch, &sight->job, sight->witness, NULL));
        if (i + 1 == order->len || !g_rand_int_range(random, 0, 20))
            g_assert_true(rv_job_batch_commit(batch, ledger, cluster, NULL));
    }

    g_autoptr(RvNodePods) pods = rv_node_pods_read(ledger, 0, 0, NULL);

    g_assert_true(rv_ledger_read_jobs(ledger, &(RvFilter){.window = {0, RV_TIME_MAX}}, pods, NULL,
                                      describe, text, NULL));
    return g_string_free(text, false);
}

static void test_any_order(void)
{
    for (unsigned seed = 1; seed <= (test_database() ? 1 : 12); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree Sight *sights = g_new0(Sight, 40);

        for (int i = 0; i < 40; i++)
            invent(random, &sights[i]);

        g_autofree char *first = outcome_of(random, sights, 40);
        g_autofree char *second = outcome_of(random, sights, 40);

        g_assert_nonnull(strstr(first, "rig"));
        g_assert_cmpstr(first, ==, second);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/jobs/any-order", test_any_order);
    return g_test_run();
}
