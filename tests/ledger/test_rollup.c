/* Whatever is imported, in whatever order, and whenever rollups are made: their sums are those of
 * the spans. */
#include "base/scratch.h"
#include "ledger/history.h"
#include "ledger/lives.h"
#include "ledger/rollup.h"
#include "ledger/rollup_marks.h"
#include "record/importer.h"

#define START INT64_C(1772323200) /* 2026-03-01 */
#define DAYS 6
#define PODS 90
#define ROUNDS 5

static const char *const namespaces[] = {"astro", "bio", "odd\\n 1f-"};

static RvTime any_time(GRand *dice)
{
    static const int grains[] = {1, RV_HOUR, RV_DAY};
    int grain = grains[g_rand_int_range(dice, 0, 3)];

    return START + (int64_t)g_rand_int_range(dice, 0, (int)(DAYS * RV_DAY) / grain) * grain;
}

static void add_event(GPtrArray *events, bool deleted, char *object)
{
    g_ptr_array_add(events, g_strdup_printf("{\"type\":\"%s\",\"object\":%s}",
                                            deleted ? "DELETED" : "MODIFIED", object));
    g_free(object);
}

static char *metadata(const char *name, int uid, int version, RvTime created, RvTime written)
{
    return g_strdup_printf("\"name\":\"%s\",\"uid\":\"u%d\",\"resourceVersion\":\"%d\","
                           "\"creationTimestamp\":\"%s\",\"managedFields\":[{\"time\":\"%s\"}]",
                           name, uid, version, rv_time_text(created).text,
                           rv_time_text(written).text);
}

/* Pending, bound, resized and over; it may stop at any of these. */
static void add_pod(GPtrArray *events, GRand *dice, int number)
{
    RvTime times[4] = {any_time(dice)};
    const char *namespace = namespaces[g_rand_int_range(dice, 0, G_N_ELEMENTS(namespaces))];
    int stages = g_rand_int_range(dice, 1, 8), gpus = g_rand_int_range(dice, 0, 3);
    bool binds = g_rand_int_range(dice, 0, 8);

    for (int i = 1; i < 4; i++)
        times[i] = times[i - 1] + (any_time(dice) - START) / g_rand_int_range(dice, 1, 30);
    for (int stage = 0; stage < MIN(stages, 4); stage++) {
        g_autofree char *head = metadata("p", number, stage + 1, times[0], times[stage]);
        g_autofree char *bound = g_strdup_printf(
            "{\"type\":\"PodScheduled\",\"status\":\"True\",\"lastTransitionTime\":\"%s\"}",
            rv_time_text(times[1]).text);

        add_event(events, stage == 3,
                  g_strdup_printf(
                      "{\"kind\":\"Pod\",\"metadata\":{%s,\"namespace\":\"%s\"},\"spec\":{"
                      "\"nodeName\":\"%s\",\"containers\":[{\"name\":\"c\",\"resources\":{"
                      "\"requests\":{\"cpu\":\"%dm\",\"memory\":\"900Ti\",\"nvidia.com/gpu\":%d,"
                      "\"amd.com/gpu\":%d}}}]},\"status\":{\"conditions\":[%s]}}",
                      head, namespace, stage && binds ? "n0" : "", number + stage / 2 * 7, gpus,
                      gpus / 2, stage && binds ? bound : ""));
    }
}

/* Several take the same name, and their times need not follow their versions. */
static void add_node(GPtrArray *events, GRand *dice, int number)
{
    g_autofree char *name = g_strdup_printf("n%d", number % 5);
    RvTime created = any_time(dice);

    for (int version = 1; version <= 4; version++) {
        g_autofree char *head = metadata(name, number, version, created, any_time(dice));

        add_event(events, version == 4 && g_rand_boolean(dice),
                  g_strdup_printf("{\"kind\":\"Node\",\"metadata\":{%s,\"labels\":{"
                                  "\"node.kubernetes.io/instance-type\":\"t%d\"}},\"status\":{"
                                  "\"allocatable\":{\"cpu\":%d,\"nvidia.com/gpu\":4}}}",
                                  head, number % 2, g_rand_int_range(dice, 1, 3)));
    }
}

static GPtrArray *shuffled_events(GRand *dice)
{
    GPtrArray *events = g_ptr_array_new_with_free_func(g_free);

    for (int i = 0; i < PODS; i++)
        add_pod(events, dice, i);
    for (int i = 0; i < 9; i++)
        add_node(events, dice, i);
    for (int i = (int)events->len - 1; i > 0; i--) {
        int other = g_rand_int_range(dice, 0, i + 1);
        void *event = events->pdata[i];

        events->pdata[i] = events->pdata[other];
        events->pdata[other] = event;
    }
    return events;
}

static void import(RvLedger *ledger, const char *cluster, char **events, unsigned count)
{
    RvImportOptions options = {.cluster = cluster};
    g_autoptr(RvImporter) importer = rv_importer_new(ledger, &options, NULL);
    g_autoptr(RvJsonParser) parser = rv_json_parser_new();
    RvImportCounts counts;

    for (unsigned i = 0; i < count; i++) {
        RvJson event = {0};

        g_assert_true(rv_json_parse(parser, events[i], strlen(events[i]), &event, NULL));
        rv_importer_add(importer, event);
    }
    g_assert_true(rv_importer_finish(importer, &counts, NULL));
    g_assert_cmpint(counts.broken, ==, 0);
}

/* What is left of curves once each record's overlap with each bucket is taken away. */
typedef struct {
    RvBuckets buckets;
    GHashTable *sums; /* arrays of RvLevels, by name */
} Rest;

static RvLevels *sums_of(Rest *rest, const char *name)
{
    if (!g_hash_table_contains(rest->sums, name))
        g_hash_table_insert(rest->sums, g_strdup(name),
                            g_new0(RvLevels, (size_t)rest->buckets.count));
    return g_hash_table_lookup(rest->sums, name);
}

static Rest rest_of(RvCurves *taken)
{
    g_autoptr(RvCurves) curves = taken;
    Rest rest = {curves->buckets, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};

    for (unsigned i = 0; i < curves->lines->len; i++) {
        const RvCurve *line = curves->lines->pdata[i];

        for (int64_t at = 0; at < rest.buckets.count; at++)
            sums_of(&rest, line->name)[at] = *rv_curve_at(line, at);
    }
    return rest;
}

static void take_away(Rest *rest, const char *name, RvWindow time, RvLevels amounts)
{
    RvLevels *sums = sums_of(rest, name);

    for (int64_t at = 0; at < rest->buckets.count; at++) {
        RvTime from = rest->buckets.from + at * rest->buckets.step;
        int64_t overlap = MIN(time.to, from + rest->buckets.step) - MAX(time.from, from);

        for (int i = 0; overlap > 0 && i < RV_LEVEL_COUNT; i++)
            sums[at].of[i] -= amounts.of[i] * overlap;
    }
}

static void assert_nothing_left(Rest *rest)
{
    g_autoptr(GList) lines = g_hash_table_get_values(rest->sums);

    for (const GList *line = lines; line; line = line->next)
        for (int64_t at = 0; at < rest->buckets.count; at++)
            for (int i = 0; i < RV_LEVEL_COUNT; i++)
                g_assert_true(((RvLevels *)line->data)[at].of[i] == 0);
    g_hash_table_unref(rest->sums);
}

static bool take_span(const RvSpanRow *span, void *rest, G_GNUC_UNUSED GError **error)
{
    take_away(rest, span->namespace, span->time,
              (RvLevels){{span->cpu_milli, span->memory_bytes, span->gpu_milli, !span->part}});
    return true;
}

static bool take_wait(const RvLifeRow *life, void *rest, G_GNUC_UNUSED GError **error)
{
    take_away(rest, life->pod.namespace,
              (RvWindow){life->created, life->scheduled ? life->scheduled : life->last_seen},
              (RvLevels){.of[RV_LEVEL_WAITING] = 1});
    return true;
}

typedef struct {
    const char *name, *type; /* the name has its cluster's */
    bool first;
    RvWindow time;
    int cpu_milli;
} NodeState;

static bool gather_state(const RvStateRow *row, void *data, G_GNUC_UNUSED GError **error)
{
    g_autofree char *name = g_strconcat(row->cluster, row->name, NULL);
    NodeState state = {g_intern_string(name),
                       g_intern_string(row->instance_type),
                       row->first,
                       {row->since, row->removed ? row->removed : RV_TIME_MAX},
                       strstr(row->json, "\"cpu_milli\":1000") ? 1000 : 2000};
    GArray *states = data;

    for (unsigned i = 0; i < states->len; i++) {
        NodeState *earlier = &g_array_index(states, NodeState, i);

        if (earlier->name == state.name && (state.first || i + 1 == states->len))
            earlier->time.to = MIN(earlier->time.to, row->since);
    }
    g_array_append_val(states, state);
    return true;
}

static RvRollupCost check(RvLedger *ledger, const RvFilter *filter, RvBuckets buckets)
{
    g_autoptr(GArray) states = g_array_new(false, false, sizeof(NodeState));
    RvRollupCost cost = {0};
    Rest pods = rest_of(rv_rollup_pods(ledger, filter, buckets, &cost, NULL));
    Rest nodes = rest_of(rv_rollup_nodes(ledger, filter->cluster, buckets, &cost, NULL));

    g_assert_true(rv_ledger_read_spans(ledger, filter, false, take_span, &pods, NULL));
    g_assert_true(rv_ledger_read_lives(ledger, filter, take_wait, &pods, NULL));
    assert_nothing_left(&pods);
    g_assert_true(
        rv_ledger_read_states(ledger, filter->cluster, RV_KIND_NODE, gather_state, states, NULL));
    for (unsigned i = 0; i < states->len; i++) {
        const NodeState *state = &g_array_index(states, NodeState, i);

        take_away(&nodes, state->type, state->time, (RvLevels){{state->cpu_milli, 0, 4000, 1}});
    }
    assert_nothing_left(&nodes);
    return cost;
}

static const RvFilter everything = {.window = {0, RV_TIME_MAX}};
static const RvBuckets by_day = {START, RV_DAY, 30};

static void check_all(RvLedger *ledger)
{
    const RvFilter some = {{0, RV_TIME_MAX}, (const char *const[]){"bio", "none", NULL}, 1};
    const RvBuckets shapes[] = {
        by_day,
        {START + 2 * RV_DAY, 2 * RV_DAY, 2},
        {START + 29 * RV_HOUR, 5 * RV_HOUR, 17},
        {START + 3 * RV_DAY + 77, 4001, 30},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        check(ledger, &everything, shapes[i]);
    check(ledger, &some, shapes[2]);
}

static RvLedger *new_ledger(void)
{
    scratch_enter();
    return rv_ledger_open("ledger.db", RV_LEDGER_WRITE, NULL);
}

static void test_any_order(const void *seed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    g_autoptr(GPtrArray) events = shuffled_events(dice);
    g_autoptr(RvLedger) ledger = new_ledger();
    char **all = (char **)events->pdata;
    unsigned done = 0;

    for (unsigned round = 1; round <= ROUNDS; round++) {
        unsigned end = (events->len - 12) * round / ROUNDS;

        import(ledger, "east", all + done, end - done);
        import(ledger, "west", all + done, 9);
        done = end;
        check_all(ledger);
        g_assert_true(rv_rollup_fill(ledger, any_time(dice) + round * RV_DAY, NULL, NULL));
    }
    /* One record at a time, where no other can void a day in its place. */
    for (; done < events->len; done++) {
        g_assert_true(rv_rollup_fill(ledger, RV_TIME_MAX, NULL, NULL));
        g_assert_cmpint(check(ledger, &everything, by_day).read, ==, 0);
        import(ledger, "east", all + done, 1);
        check(ledger, &everything, by_day);
    }
    g_assert_true(rv_rollup_fill(ledger, RV_TIME_MAX, NULL, NULL));
    check_all(ledger);
}

static RvLedger *filled_ledger(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) events = shuffled_events(dice);
    RvLedger *ledger = new_ledger();
    int64_t backlog = 0;

    import(ledger, "east", (char **)events->pdata, events->len);
    g_assert_true(rv_rollup_backlog(ledger, RV_TIME_MAX, &backlog, NULL) && backlog > PODS);
    g_assert_true(rv_rollup_fill(ledger, RV_TIME_MAX, NULL, NULL));
    g_assert_true(rv_rollup_backlog(ledger, RV_TIME_MAX, &backlog, NULL) && backlog == 0);
    return ledger;
}

static void test_reset(void)
{
    g_autoptr(RvLedger) ledger = filled_ledger();

    rv_sql_script(ledger, "DELETE FROM span WHERE pod % 2 = 0; DELETE FROM rollup_block");
    rv_rollup_reset(ledger);
    g_assert_cmpint(check(ledger, &everything, by_day).cached, ==, 0);
    check_all(ledger);
}

static void test_damage(void)
{
    static const char *const texts[] = {"x", "ff a", "1 a", "1 a9 1 1 1 1 1 \n", "1 a 1 \n"};
    g_autoptr(RvLedger) ledger = filled_ledger();

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;

        rv_sql_run(ledger, "UPDATE rollup SET sums = ?", rv_str(texts[i]));
        g_assert_null(rv_rollup_pods(ledger, &everything, by_day, &(RvRollupCost){0}, &error));
        g_assert_nonnull(strstr(error->message, "\"rollup\" cannot be read"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (unsigned seed = 1; seed <= (g_test_thorough() ? 200 : 4); seed++) {
        g_autofree char *name = g_strdup_printf("/rollup/any-order/%u", seed);

        g_test_add_data_func(name, GUINT_TO_POINTER(seed), test_any_order);
    }
    g_test_add_func("/rollup/reset", test_reset);
    g_test_add_func("/rollup/damage", test_damage);
    return g_test_run();
}
