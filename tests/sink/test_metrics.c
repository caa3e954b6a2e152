#include "sink/sinks.h"

#include "base/scratch.h"
#include "sink/config.h"

static const RvRowKind kind = {
    .name = "queue",
    .labels = (const char *const[]){"user", "absent", NULL},
    .measures = (const RvMeasure[]){{.column = "gpus", .help = "GPUs"},
                                    {.column = "held"},
                                    {.column = "since", .name = "since_seconds"},
                                    {.column = "tries", .counter = true},
                                    {0}},
};
static const char *const columns[] = {"user", "gpus", "held", "since", "tries", NULL};

static RvSinks *open_sinks(void)
{
    scratch_enter();
    return rv_sinks_open((const char *const[]){"prometheus:a.prom", NULL}, NULL, NULL, NULL);
}

static RvTable *begin(RvSinks *sinks)
{
    return rv_table_new(rv_sinks_output(sinks, &kind, (RvOutput){0}), columns);
}

static void add_row(RvTable *table, const char *user, RvDecimal gpus, RvTime since)
{
    rv_table_text(table, user);
    rv_table_decimal(table, gpus);
    rv_table_boolean(table, since);
    rv_table_time(table, since);
    rv_table_integer(table, 1);
}

static void finish(RvTable *table)
{
    g_assert_true(rv_table_finish(table, NULL));
    rv_table_free(table);
}

static bool shows(const char *part)
{
    g_autofree char *text = NULL;

    g_assert_true(g_file_get_contents("a.prom", &text, NULL, NULL));
    return strstr(text, part);
}

static void test_rows_add_up_exactly(void)
{
    g_autoptr(RvSinks) sinks = open_sinks();
    RvTable *table = begin(sinks);

    add_row(table, "a", (RvDecimal){1, 1}, 0);
    add_row(table, "a", (RvDecimal){20, 2}, 0);
    add_row(table, "b\xff", (RvDecimal){-3, 0}, 1700000000);
    finish(table);
    g_assert_true(shows("\nreeve_queue_gpus{user=\"a\"} 0.30\n"));
    g_assert_true(shows("\nreeve_queue_gpus{user=\"b\xef\xbf\xbd\"} -3\n"));
    g_assert_true(shows("\nreeve_queue_rows{user=\"a\"} 2\n"));
    g_assert_true(shows("\nreeve_queue_held{user=\"a\"} 0\n"));
    g_assert_true(shows("\"} 1700000000\n"));
    g_assert_false(shows("since_seconds{user=\"a\"}"));
    g_assert_true(shows("# TYPE reeve_queue_tries_total counter\n"));
}

static void test_only_a_finished_table_replaces(void)
{
    g_autoptr(RvSinks) sinks = open_sinks();
    RvTable *table = begin(sinks);

    add_row(table, "a", (RvDecimal){1, 0}, 0);
    finish(table);
    rv_table_free(begin(sinks));
    rv_sinks_set_cluster(sinks, "other");
    finish(begin(sinks));
    g_assert_true(shows("reeve_queue_rows{user=\"a\"} 1\n"));
    g_assert_true(shows("reeve_queue_rows{cluster=\"other\"} 0\n"));
    rv_sinks_set_cluster(sinks, NULL);
    finish(begin(sinks));
    g_assert_false(shows("user="));
    g_assert_true(shows("reeve_queue_rows 0\n"));
}

static void test_labels_are_bounded(void)
{
    g_autoptr(RvSinks) sinks = open_sinks();
    g_autofree char *stem = g_strnfill(255, 'x');
    g_autofree char *longer = g_strconcat(stem, "\xc3\xa9", NULL);
    g_autofree char *cut = g_strconcat(stem, "\"} 1\n", NULL);
    RvTable *table = begin(sinks);

    add_row(table, longer, (RvDecimal){1, 0}, 0);
    for (int i = 1; i < RV_DEFAULT_MAX_SERIES + 7; i++)
        add_row(table, rv_decimal_text((RvDecimal){i, 0}).text, (RvDecimal){2, 0}, 0);
    finish(table);
    g_assert_true(shows(cut));
    g_assert_true(shows("reeve_queue_gpus{overflow=\"true\"} 14\n"));
}

static void test_silent_sources_are_forgotten(void)
{
    write_file("a.prom", "# Written by Reeve.\n# HELP reeve_old_rows x\n"
                         "# TYPE reeve_old_rows gauge\n# from 1000 old\nreeve_old_rows 1\n");

    g_autoptr(RvSinks) sinks = open_sinks();

    finish(begin(sinks));
    g_assert_true(shows("reeve_queue_rows 0\n"));
    g_assert_false(shows("old"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/metrics/rows-add-up-exactly", test_rows_add_up_exactly);
    g_test_add_func("/metrics/only-a-finished-table-replaces", test_only_a_finished_table_replaces);
    g_test_add_func("/metrics/labels-are-bounded", test_labels_are_bounded);
    g_test_add_func("/metrics/silent-sources-are-forgotten", test_silent_sources_are_forgotten);
    return g_test_run();
}
