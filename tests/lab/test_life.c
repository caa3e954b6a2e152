#include "base/time.h"
#include "kube/document.h"
#include "lab/life.h"
#include "model/parsed.h"

#define BOUND (INT64_C(1800000000) * G_USEC_PER_SEC)
#define PLAIN "'containers':[{'name':'main'}]"
#define WITH_INIT                                                                                  \
    PLAIN ",'initContainers':[{'name':'setup'},{'name':'side','restartPolicy':'Always'}]"

typedef struct {
    const char *name, *annotations, *spec;
    int speed;
    /* For each report, the seconds since the binding, the phase and the main container's state. */
    const char *story;
} Case;

static const Case cases[] = {
    {"/life/plain", "", PLAIN, 1, "0 Running ready"},
    {"/life/init", "", WITH_INIT, 1, "0 Pending PodInitializing, 0 Running ready"},
    {"/life/delays", "'reeve.dev/startup-delay':'30s','reeve.dev/ready-delay':'5'", PLAIN, 1,
     "0 Pending ContainerCreating, 30 Running running, 35 Running ready"},
    {"/life/job-at-speed", "'reeve.dev/duration':'1h','reeve.dev/startup-delay':'2m'", WITH_INIT,
     60, "0 Pending PodInitializing, 2 Running ready, 62 Succeeded Completed"},
    {"/life/exit-code", "'reeve.dev/duration':'10s','reeve.dev/exit-code':'2'", PLAIN, 1,
     "0 Running ready, 10 Failed Error"},
    {"/life/ends-before-ready", "'reeve.dev/duration':'3s','reeve.dev/ready-delay':'5s'", PLAIN, 1,
     "0 Running running, 3 Succeeded Completed"},
    {"/life/back-off-doubles", "'reeve.dev/crashes':'2','reeve.dev/duration':'1m'", PLAIN, 1,
     "0 Running running, 1 Running CrashLoopBackOff, 11 Running running, "
     "12 Running CrashLoopBackOff, 32 Running ready, 92 Succeeded Completed"},
    {"/life/never-restarts", "'reeve.dev/crashes':'always'", PLAIN ",'restartPolicy':'Never'", 1,
     "0 Running running, 1 Failed Error"},
};

static RvJson pod_of(const char *annotations, const char *spec, const char *status)
{
    g_autofree char *text = g_strdup_printf(
        "{'metadata':{'annotations':{%s}},'spec':{%s},'status':%s}", annotations, spec, status);

    return parsed(text);
}

static RvJson first_of(RvJson list)
{
    RvJsonCursor items = rv_json_items(list);

    g_assert_true(rv_json_next_item(&items));
    return items.value;
}

static const char *state_of(RvJson status)
{
    RvJson container = first_of(rv_json_get(status, "containerStatuses"));
    RvJsonCursor state = rv_json_members(rv_json_get(container, "state"));

    g_assert_true(rv_json_next_member(&state));
    if (rv_json_is_true(rv_json_get(container, "ready")))
        return "ready";
    return *rv_json_get_string(state.value, "reason") ? rv_json_get_string(state.value, "reason")
                                                      : state.key;
}

/* With `forgetful`, all but the last report is lost before each step, as in a crash. */
static char *tell(const Case *row, bool forgetful)
{
    g_autoptr(GString) status = g_string_new("{}");
    GString *story = g_string_new(NULL);
    RvLife life = {0};

    for (int64_t now = BOUND; life.stage != RV_LIFE_OVER;) {
        if (forgetful || !story->len) {
            RvJson pod = pod_of(row->annotations, row->spec, status->str);

            rv_life_clear(&life);
            rv_life_init(&life, pod, row->speed);
            g_assert_true(rv_life_read_script(&life, pod, NULL));
        }
        if (rv_life_due(&life) == RV_LIFE_NEVER)
            break;
        now = MAX(now, rv_life_due(&life));
        rv_life_advance(&life, now);
        rv_life_put_status(g_string_truncate(status, 0), NULL, &life);

        RvJson report = parsed(status->str);

        g_string_append_printf(story, "%s%d %s %s", story->len ? ", " : "",
                               (int)((now - BOUND) / G_USEC_PER_SEC),
                               rv_json_get_string(report, "phase"), state_of(report));
    }
    rv_life_clear(&life);
    return g_string_free(story, false);
}

static void test_story(const void *data)
{
    const Case *row = data;
    g_autofree char *steady = tell(row, false), *resumed = tell(row, true);

    g_assert_cmpstr(steady, ==, row->story);
    g_assert_cmpstr(resumed, ==, row->story);
}

static void test_end_noticed_late(void)
{
    RvJson pod = pod_of("'reeve.dev/duration':'10s'", PLAIN, "{}");
    g_autoptr(GString) status = g_string_new(NULL);
    RvLife life;

    rv_life_init(&life, pod, 1);
    rv_life_read_script(&life, pod, NULL);
    rv_life_advance(&life, BOUND);
    rv_life_advance(&life, BOUND + RV_HOUR * G_USEC_PER_SEC);
    rv_life_put_status(status, NULL, &life);

    RvJson container = first_of(rv_json_get(parsed(status->str), "containerStatuses"));
    RvTimeText end = rv_time_text(BOUND / G_USEC_PER_SEC + 10);

    g_assert_cmpstr(rv_json_string(rv_json_at(container, "state.terminated.finishedAt")), ==,
                    end.text);
    rv_life_clear(&life);
}

static void test_bad_annotation(void)
{
    RvJson pod = pod_of("'reeve.dev/exit-code':'256','reeve.dev/duration':'1s'", PLAIN, "{}");
    g_autoptr(GError) error = NULL;
    RvLife life;

    rv_life_init(&life, pod, 1);
    g_assert_false(rv_life_read_script(&life, pod, &error));
    g_assert_cmpstr(error->message, ==,
                    "the annotation reeve.dev/exit-code is \"256\", not from 0 to 255");
    g_assert_cmpint(life.exit_code, ==, 0);
    g_assert_cmpint(life.run_time, ==, G_USEC_PER_SEC);
    rv_life_clear(&life);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_story);
    g_test_add_func("/life/end-noticed-late", test_end_noticed_late);
    g_test_add_func("/life/bad-annotation", test_bad_annotation);
    return g_test_run();
}
