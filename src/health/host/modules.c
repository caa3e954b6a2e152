#include "health/host/checks.h"
#include "health/host/settings.h"
#include "health/host/sysfs.h"
#include "health/host/view.h"

static bool sees_modules(RvCheckRun *run)
{
    g_autofree char *sys = rv_check_path(run, "/sys");

    return rv_sysfs_has(sys, "module");
}

/* One that is built in shows in /sys/module only if it has a version or a parameter. The list has
 * lines like kernel/drivers/md/dm-mod.ko. */
static bool is_built_in(RvCheckRun *run, const char *name)
{
    g_autofree char *kernel = rv_check_path(run, "/proc/sys/kernel");
    g_autofree char *path =
        g_strdup_printf("/lib/modules/%s/modules.builtin", rv_sysfs_line(kernel, "osrelease").text);
    g_autofree char *list = rv_host_read(run, path);
    g_autofree char *ending = g_strdup_printf("/%s.ko\n", name);

    return list && strstr(g_strdelimit(list, "-", '_'), ending);
}

static void check(RvCheckRun *run)
{
    g_autofree char *parent = rv_check_path(run, "/sys/module");

    if (!rv_is_configured(run, "names") || !rv_are_names(run, "names") || !rv_host_look(run))
        return;
    for (const char *const *name = rv_check_list(run, "names"); *name; name++) {
        g_autofree char *spelt = g_strdelimit(g_strdup(*name), "-", '_');
        g_autofree char *folder = g_build_filename(parent, spelt, NULL);
        RvLine state = rv_sysfs_line(folder, "initstate"); /* one that is built in has none */

        if (!rv_sysfs_has(parent, spelt) && !is_built_in(run, spelt))
            rv_check_report(run, RV_CRITICAL, "%s is not loaded", *name);
        else if (*state.text && !rv_text_is(state.text, "live"))
            rv_check_report(run, RV_CRITICAL, "%s is still %s", *name, state.text);
        else
            rv_check_report(run, RV_OK, "%s is loaded", *name);
    }
}

const RvCheck rv_check_modules = {
    .name = "modules",
    .summary = "Kernel modules are loaded",
    .needs = "/sys; their names",
    .sources = (const RvCheckSource[]){{"sysfs", RV_FIX_SYSFS, .probe = sees_modules}, {0}},
    .settings =
        (const RvCheckSetting[]){{"names", RV_SETTING_LIST, NULL, "Such as nvidia_peermem"}, {0}},
    .profiles = RV_ALWAYS,
    .group = "quick",
    .run = check,
};
