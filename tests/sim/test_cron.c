#include "sim/cron.h"

/* From Friday 2026-03-06 10:30 UTC. With no `next`, it is refused or never comes. */
typedef struct {
    const char *name, *schedule, *next, *message, *zone;
} Case;

static const Case cases[] = {
    {"/cron/four-fields", "* * * *",
     .message = "\"* * * *\" is not a schedule; write five fields, like \"0 9 * * mon-fri\""},
    {"/cron/hour-24", "0 24 * * *",
     .message = "\"0 24 * * *\" is not a schedule: the hour must be from 0 to 23, not \"24\""},
    {"/cron/step-0", "*/0 * * * *",
     .message = "\"*/0 * * * *\" is not a schedule: the minute must be from 0 to 59, not \"*/0\""},
    {"/cron/every-minute", " *  * * * ?", .next = "2026-03-06T10:31:00Z"},
    {"/cron/step", "5/20 * * * *", .next = "2026-03-06T10:45:00Z"},
    {"/cron/not-now", "30 10 * * *", .next = "2026-03-07T10:30:00Z"},
    {"/cron/names", "0 9 * MAR mon-fri", .next = "2026-03-09T09:00:00Z"},
    {"/cron/either-day", "0 0 20 * 0,1", .next = "2026-03-08T00:00:00Z"},
    {"/cron/macro", "@monthly", .next = "2026-04-01T00:00:00Z"},
    {"/cron/interval", "@every 1h30m", .next = "2026-03-06T12:00:00Z"},
    {"/cron/short-interval", "@every 5s",
     .message = "@every takes a time like 1h30m, from a minute to eight years"},
    {"/cron/leap-day", "0 0 29 2 *", .next = "2028-02-29T00:00:00Z"},
    {"/cron/never", "0 0 30 2 *", .next = NULL},
    {"/cron/summer-time", "0 0 9 * *", "2026-03-09T04:00:00Z", .zone = "EST5EDT,M3.2.0,M11.1.0"},
};

static void test_case(const void *data)
{
    const Case *row = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(GTimeZone) zone = row->zone ? g_time_zone_new_identifier(row->zone) : NULL;
    RvTime from = 0;
    RvCron cron;

    rv_time_parse("2026-03-06T10:30:00Z", &from);

    RvTime next = rv_cron_parse(row->schedule, &cron, &error) ? rv_cron_next(&cron, from, zone) : 0;
    RvTimeText text = rv_time_text(next);

    g_assert_cmpstr(error ? error->message : NULL, ==, row->message);
    g_assert_cmpstr(next ? text.text : NULL, ==, row->next);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_case);
    return g_test_run();
}
