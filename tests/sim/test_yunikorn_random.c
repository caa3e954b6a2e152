/* The scheduler looks at an ask only when something has changed for it. Over seeded random scripts,
 * this works out from nothing, by brute force, what it must not have missed. */
#include "sim/fit.h"
#include "sim/yunikorn_rig.h"

#define SEEDS 150
#define STATEMENTS 120

#define TREE(order, most, fair)                                                                    \
    "nodesortpolicy: {type: " order "}, queues: [{name: root, submitacl: '*', queues: ["           \
    "{name: a, resources: {guaranteed: {vcore: 6}}}, "                                             \
    "{name: p, resources: {max: {vcore: " most "}}, queues: ["                                     \
    "  {name: b, resources: {guaranteed: {vcore: 3}, max: {vcore: 7}}}, "                          \
    "  {name: c, maxapplications: 2, properties: {application.sort.policy: " fair "}}]}, "         \
    "{name: d, limits: [{users: ['*'], maxresources: {vcore: 5}}]}]}]"

static const char *const trees[] = {TREE("fair", "9", "fair"), TREE("binpacking", "12", "fifo")};
static const char *const queues[] = {"a", "root.p.b", "root.p.c", "d"};

static bool lives_in(const RvSimPod *pod, const char *queue, RvSimPodState state)
{
    return pod->state == state && rv_yk_pod_queue(pod) &&
           rv_text_starts(rv_yk_pod_queue(pod), queue);
}

static int64_t cpu_held(const Rig *rig, const char *queue)
{
    int64_t sum = 0;

    for (guint i = 0; i < rig->world->pods->len; i++)
        if (lives_in(rig->world->pods->pdata[i], queue, RV_SIM_BOUND))
            sum += rv_sim_request(rig->world->pods->pdata[i])->of[RV_CPU];
    return sum;
}

static bool has_reserved(const Rig *rig, const RvSimPod *pod)
{
    for (guint i = 0; i < rig->world->nodes->len; i++)
        if (rv_yk_node_reserver(rig->world->nodes->pdata[i]) == pod)
            return true;
    return false;
}

static bool some_node_takes(const Rig *rig, const RvSimPod *pod)
{
    for (guint i = 0; i < rig->world->nodes->len; i++) {
        const RvSimNode *node = rig->world->nodes->pdata[i];
        const RvSimPod *holder = rv_yk_node_reserver(node);

        if ((!holder || holder == pod) && rv_sim_fit(rig->world, pod, node) == RV_FITS)
            return true;
    }
    return false;
}

static bool could_reserve(const Rig *rig, RvSimPod *pod)
{
    RvVector free = {0};
    bool found = false;

    for (guint i = 0; i < rig->world->nodes->len; i++) {
        const RvSimNode *node = rig->world->nodes->pdata[i];

        rv_vector_add(&free, &node->room);
        found |= !rv_yk_node_reserver(node) &&
                 rv_vector_fits(rv_sim_request(pod), &node->allocatable) &&
                 rv_static_fit(rig->world, pod->shape, node) == RV_FITS &&
                 rv_social_fit(rig->world, pod->shape, node) == RV_FITS;
    }
    return found && rv_vector_fits(rv_sim_request(pod), &free);
}

static bool only_nodes_hold(const Rig *rig, const RvSimPod *pod)
{
    RvYkWait wait = rv_yk_why(rig->yk, pod, NULL);

    return !pod->pinned && (wait == RV_YK_WAIT_NEW || wait == RV_YK_WAIT_NODES);
}

/* No node or queue is overfilled, and within an application nothing that could go is passed over.
 */
static void check_bind(Rig *rig, RvSimPod *pod, RvSimNode *node)
{
    RvYkWait wait = rv_yk_why(rig->yk, pod, NULL);
    int64_t cpu = rv_sim_request(pod)->of[RV_CPU];

    g_assert_cmpint(rv_sim_fit(rig->world, pod, node), ==, RV_FITS);
    if (wait == RV_YK_WAIT_GANG)
        return;
    g_assert_true(wait == RV_YK_WAIT_NEW || wait == RV_YK_WAIT_NODES);
    g_assert_true(pod->pinned || !rv_yk_node_reserver(node) || rv_yk_node_reserver(node) == pod);
    if (lives_in(pod, "root.p", RV_SIM_PENDING))
        g_assert_cmpint(cpu_held(rig, "root.p") + cpu, <=,
                        rig->second_config == trees[0] ? 9000 : 12000);
    if (lives_in(pod, "root.p.b", RV_SIM_PENDING))
        g_assert_cmpint(cpu_held(rig, "root.p.b") + cpu, <=, 7000);
    if (!lives_in(pod, "root.d", RV_SIM_PENDING) || pod->pinned || has_reserved(rig, pod))
        return;
    for (guint i = 0; i < rig->world->pods->len; i++) {
        const RvSimPod *other = rig->world->pods->pdata[i];
        int32_t lead = other->shape->priority - pod->shape->priority;

        if (rv_yk_pod_app(other) == rv_yk_pod_app(pod) &&
            (lead > 0 || (!lead && other->id < pod->id)))
            g_assert_false(only_nodes_hold(rig, other) && some_node_takes(rig, other));
    }
}

static void check_nothing_left(const Rig *rig)
{
    g_autoptr(RvYkSnapshot) snapshot = rv_yk_snapshot(rig->yk);

    for (guint i = 0; i < rig->world->pods->len; i++) {
        RvSimPod *pod = rig->world->pods->pdata[i];

        g_assert_false(only_nodes_hold(rig, pod) && some_node_takes(rig, pod));
    }
    for (guint i = 0; i < snapshot->queues->len; i++) {
        const RvYkQueueView *queue = snapshot->queues->pdata[i];

        g_assert_cmpint(queue->used.of[RV_CPU], ==, cpu_held(rig, queue->path));
    }
    g_assert_cmpint(snapshot->root->waiting_pods, ==, (int64_t)rig->world->pending);
}

/* Once all is old and the passes are over: what could reserve has, and each application has a mark
 * for all that its quota has room for. */
static void check_at_rest(const Rig *rig)
{
    g_autoptr(RvYkSnapshot) snapshot = rv_yk_snapshot(rig->yk);

    for (guint i = 0; i < snapshot->apps->len; i++) {
        const RvYkAppView *app = snapshot->apps->pdata[i];
        int64_t shown = 0;

        for (guint j = 0; j < app->waiting->len; j++) {
            const RvSimPod *pod = app->waiting->pdata[j];

            shown += pod->unschedulable || pod->pinned;
        }
        for (guint j = 0; j < app->waiting->len; j++) {
            RvSimPod *pod = app->waiting->pdata[j];

            if (!only_nodes_hold(rig, pod))
                continue;
            g_assert_true(has_reserved(rig, pod) || !could_reserve(rig, pod));
            g_assert_true(rv_text_is(app->queue, "root.a") ? pod->unschedulable : shown > 0);
        }
    }
}

static void add_random_pods(Rig *rig, GRand *rand)
{
    static const char *const extras[] = {"",
                                         "",
                                         "",
                                         "each",
                                         "each",
                                         "zone=b",
                                         "apart=s1",
                                         "near=s2",
                                         "pin=n0",
                                         "shy",
                                         "gang=w:3:2 member=w timeout=40 style=Hard",
                                         "gang=w:2:1 member=w timeout=40"};
    int set = g_rand_int_range(rand, 0, 8), count = g_rand_int_range(rand, 1, 5);
    int cpu = g_rand_int_range(rand, 1, 5), priority = g_rand_int_range(rand, 0, 3);
    const char *extra = extras[g_rand_int_range(rand, 0, G_N_ELEMENTS(extras))];
    g_autofree char *statement =
        g_strdup_printf("pods s%d %d app=s%d-%u cpu=%d priority=%d queue=%s user=u%d %s", set,
                        count, set, strstr(extra, "gang") ? rig->world->pods->len : 0, cpu,
                        priority, queues[set % 4], set / 4, extra);

    rig_run(rig, statement);
}

static void toggle_random_node(Rig *rig, GRand *rand)
{
    int number = g_rand_int_range(rand, 0, 7);
    g_autofree char *name = g_strdup_printf("n%d", number);
    g_autofree char *statement =
        rv_world_find_node(rig->world, name)
            ? g_strdup_printf("remove %s", name)
            : g_strdup_printf("node %s cpu=%d zone=%c", name, 3 + number, "ab"[number % 2]);

    rig_run(rig, statement);
}

static void end_random_pods(Rig *rig, GRand *rand)
{
    for (guint i = 0; i < rig->world->pods->len; i++)
        if (!g_rand_int_range(rand, 0, 6))
            rv_world_end_pod(rig->world, rig->world->pods->pdata[i], RV_POD_DELETED);
}

static void play(guint32 seed)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    g_autoptr(Rig) rig = rig_new();

    rig->before_bind = check_bind;
    rig->second_config = trees[seed % 2];
    rig_start(rig, rig->second_config, false);
    for (int i = 0; i < STATEMENTS; i++) {
        int choice = g_rand_int_range(rand, 0, 40);

        if (choice < 12) {
            add_random_pods(rig, rand);
        } else if (choice < 17) {
            toggle_random_node(rig, rand);
        } else if (choice < 26) {
            end_random_pods(rig, rand);
        } else if (choice < 27) {
            rig->second_config = trees[i % 2];
            rig_run(rig, "configure");
        } else if (choice < 37) {
            rig_wait(rig, g_rand_int_range(rand, 0, 3));
            check_nothing_left(rig);
        } else {
            rig_wait(rig, 600);
            g_assert_cmpint(rig->next, ==, RV_NEVER);
            check_nothing_left(rig);
            check_at_rest(rig);
        }
    }
}

static void test_random(void)
{
    for (guint32 seed = 0; seed < (g_test_thorough() ? 100 * SEEDS : SEEDS); seed++) {
        if (g_test_verbose())
            g_test_message("seed %u", seed);
        play(seed);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/yunikorn/random", test_random);
    return g_test_run();
}
