#include <time.h>

#include "base/time.h"
#include "health/host/checks.h"
#include "health/host/ipmi.h"
#include "health/host/sysfs.h"
#include "health/host/tool.h"

/*   54 | 03/11/2025 | 16:34:51 | Memory #0x08 | Uncorrectable ECC | Asserted */
enum {
    DATE = 1,
    SENSOR = 3,
    EVENT,
    DIRECTION
};

#define FIRST_YEAR 2010 /* before it, the BMC's clock was not set */

/* 0 if unknown. Since version 1.8.19 the year has two digits. */
static RvTime day_of(const char *date)
{
    struct tm day = {0};
    const char *end =
        strptime(date, strlen(date) == strlen("03/11/25") ? "%m/%d/%y" : "%m/%d/%Y", &day);

    return end && !*end && day.tm_year + 1900 >= FIRST_YEAR ? timegm(&day) : 0;
}

/* An event that was deasserted later is over. */
static void add_entry(GPtrArray *standing, GStrv cells)
{
    for (unsigned i = standing->len; i-- > 0;) {
        GStrv earlier = standing->pdata[i];

        if (rv_text_is(earlier[SENSOR], cells[SENSOR]) && rv_text_is(earlier[EVENT], cells[EVENT]))
            g_ptr_array_remove_index(standing, i);
    }
    if (!cells[DIRECTION] || !rv_text_is(cells[DIRECTION], "Deasserted"))
        g_ptr_array_add(standing, g_strdupv(cells));
}

static RvHealth judge(RvCheckRun *run, GStrv cells)
{
    g_autofree char *text = g_strconcat(cells[SENSOR], ": ", cells[EVENT], NULL);
    RvHealth status = rv_ipmi_grade(text);
    RvTime day = day_of(cells[DATE]);

    if (status == RV_OK || rv_any_fits(rv_check_list(run, "ignore"), cells[SENSOR]))
        return RV_OK;
    if (day && rv_time_now() - (day + RV_DAY) > rv_check_integer(run, "recent"))
        status = RV_WARN;
    rv_check_report(run, status, "%s on %s", text, cells[DATE]);
    return status;
}

/* A critical entry stays: with it gone, the next run would pass. */
static void clear_if_told(RvCheckRun *run, int64_t entries, RvHealth worst)
{
    g_auto(RvCommandOutput) output = {0};

    if (!rv_check_has(run, "clear_over") || entries <= rv_check_integer(run, "clear_over") ||
        worst == RV_CRITICAL || rv_check_options(run)->dry_run)
        return;
    if (rv_ipmi_ask(run, "sel", "clear", &output))
        rv_check_report(run, worst, "the log was cleared");
    else
        rv_check_report(run, RV_WARN, "the log was not cleared: %s", rv_tool_complaint(&output));
}

static void check(RvCheckRun *run)
{
    g_auto(RvCommandOutput) output = {0};

    if (!rv_ipmi_ask(run, "sel", "elist", &output))
        return;

    g_auto(GStrv) lines = g_strsplit(output.output, "\n", -1);
    g_autoptr(GPtrArray) standing = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    RvHealth worst = RV_OK;
    int64_t entries = 0;

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = rv_tool_cells(*line);

        entries += g_strv_length(cells) > SENSOR;
        if (g_strv_length(cells) > EVENT)
            add_entry(standing, cells);
    }
    if (!entries && !strstr(output.errors, "no entries") && !strstr(output.output, "no entries")) {
        rv_check_blind(run, "ipmitool", "no log came: %s", rv_tool_complaint(&output));
        return;
    }
    rv_check_looked(run, "ipmitool");
    for (unsigned i = standing->len; i-- > 0;) {
        RvHealth status = judge(run, standing->pdata[i]);

        worst = MAX(worst, status);
    }
    rv_check_report(run, RV_OK, "no fault stands in %" PRId64 " event%s", entries,
                    rv_text_plural(entries));
    clear_if_told(run, entries, worst);
}

const RvCheck rv_check_ipmi_sel = {
    .name = "ipmi-sel",
    .summary = "The BMC's event log holds no hardware fault",
    .needs = "ipmitool, privileged",
    .sources = (const RvCheckSource[]){RV_SOURCE_IPMI, {0}},
    .settings =
        (const RvCheckSetting[]){
            {"recent", RV_SETTING_DURATION, "7d", "A fault that is older only warns"},
            {"clear_over", RV_SETTING_INTEGER, NULL, "Clear the log when it has more entries"},
            RV_IPMI_SETTINGS,
            {0},
        },
    .profiles = RV_PERIODIC,
    .group = "bmc",
    .timeout_seconds = 60,
    .run = check,
};
