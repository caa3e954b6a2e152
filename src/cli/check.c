#include "base/form.h"
#include "base/log.h"
#include "cli/flags.h"
#include "cli/sink_flags.h"
#include "cli/slurm_flags.h"
#include "health/actions.h"
#include "health/history.h"
#include "health/tables.h"

static struct {
    char *profile, *node, *slurm_node, *host_root, *kernel_log, *manifest, *state_dir, *timeout;
    char *max_nodes, **assignments, **results;
    gboolean list, settings, record, strict, npd, clear, learn;
    gboolean drain, cordon, condition, event, dry_run;
} given;

static const GOptionEntry flags[] = {
    RV_SWITCH("list", given.list, "Show what each check needs, and whether it has it here"),
    RV_SWITCH("settings", given.settings, "Show each check's settings as they stand"),
    RV_VALUE("profile", given.profile, "prolog, epilog, periodic (the default), all, or your own",
             "NAME"),
    RV_VALUES("set", given.assignments, "Change a setting; may be repeated", "CHECK.KEY=VALUE"),
    RV_VALUE("timeout", given.timeout, "The time that each check gets (mostly 30s)", "DURATION"),
    RV_SWITCH("strict", given.strict, "A check that could not look is UNKNOWN"),
    RV_SWITCH("npd", given.npd, "One line, and node-problem-detector's exit codes"),
    RV_VALUE("node", given.node, "The Kubernetes node ($NODE_NAME)", "NODE"),
    RV_VALUE("slurm-node", given.slurm_node, "The Slurm node ($SLURMD_NODENAME)", "NODE"),
    RV_VALUE("host-root", given.host_root, "Where the host's / is mounted", "DIR"),
    RV_VALUE("kernel-log", given.kernel_log, "Read this whole file as the kernel's log", "FILE"),
    RV_VALUE("manifest", given.manifest, "The hardware to expect", "FILE"),
    RV_SWITCH("learn", given.learn, "Write this node's manifest, to --manifest or else to stdout"),
    RV_VALUE("state-dir", given.state_dir, "Where positions and faults are kept", "DIR"),
    RV_SWITCH("clear", given.clear, "Forget the faults that are kept"),
    RV_VALUES("publish", given.results, "Pass on a result that was found elsewhere",
              "NAME=STATUS:TEXT"),
    RV_SWITCH("drain", given.drain, "Drain the Slurm node while a check is CRITICAL"),
    RV_SWITCH("cordon", given.cordon, "Cordon the node while a check is CRITICAL"),
    RV_VALUE("max-nodes", given.max_nodes, "Drain or cordon no more than so many in all (10%)",
             "N|N%"),
    RV_SWITCH("condition", given.condition,
              "Keep a condition on the node for each check that fails"),
    RV_SWITCH("event", given.event, "Emit an Event when a status changes"),
    RV_SWITCH("record", given.record, "Store changes of status in the ledger, as --ledger does"),
    RV_SWITCH("dry-run", given.dry_run, "Only say what would be done"),
    RV_SINK_FLAGS,
    RV_SLURM_CONNECTION_FLAGS,
    G_OPTION_ENTRY_NULL,
};

static RvSlurm *open_slurm(const void *settings, GError **error)
{
    return rv_slurm_open(settings, error);
}

static const char *flag_or_variable(const char *flag, const char *variable)
{
    const char *value = flag ? flag : g_getenv(variable);

    return value && *value ? value : NULL;
}

static bool choose_options(const RvSettings *settings, const RvPlan *plan, RvCheckOptions *options,
                           GError **error)
{
    const RvYaml *const *keys = plan->keys;

    if (!rv_config_take_path(keys[RV_PLAN_HOST_ROOT], "host_root", &given.host_root, error) ||
        !rv_config_take_path(keys[RV_PLAN_MANIFEST], "manifest", &given.manifest, error) ||
        !rv_config_take_path(keys[RV_PLAN_STATE_DIR], "state_dir", &given.state_dir, error))
        return false;
    if (given.host_root && !g_file_test(given.host_root, G_FILE_TEST_IS_DIR))
        return rv_fail(error, RV_ERROR_USAGE, "--host-root: %s is no folder", given.host_root);
    if (!given.state_dir)
        given.state_dir = g_build_filename(g_get_user_state_dir(), "reeve", "checks", NULL);
    *options = (RvCheckOptions){
        .host_root = given.host_root,
        .node = flag_or_variable(given.node, "NODE_NAME"),
        .slurm_node = flag_or_variable(given.slurm_node, "SLURMD_NODENAME"),
        .node_is_here = !given.node,
        .kernel_log = given.kernel_log,
        .manifest = given.manifest,
        .state_dir = given.state_dir,
        .clear = given.clear && !given.dry_run,
        .kubeconfig = settings->kubeconfig,
        .context = settings->context,
        .namespaces = (const char *const *)settings->namespaces,
        .dry_run = given.dry_run,
        .open_slurm = open_slurm,
        .slurm_data = settings,
        .jobs_section = rv_settings_section(settings, "jobs"),
    };
    return rv_slurm_asks_rest(settings, &options->slurm_by_rest, error);
}

static bool adjust_plan(RvPlan *plan, GError **error)
{
    if (given.timeout && !rv_plan_set_timeout(plan, given.timeout, error))
        return rv_flag_blame("--timeout", error);
    for (char **assignment = given.assignments; assignment && *assignment; assignment++) {
        if (!rv_plan_set(plan, *assignment, error)) {
            g_prefix_error(error, "--set %.*s: ", (int)strcspn(*assignment, "="), *assignment);
            return false;
        }
    }
    return true;
}

static bool learn(const RvSettings *settings, const RvPlan *plan, const RvCheckOptions *options,
                  GError **error)
{
    g_autofree char *manifest = rv_checks_learn_manifest(options, plan->timeout.integer, error);

    if (!manifest)
        return false;
    if (!options->manifest || given.dry_run) {
        fputs(manifest, settings->output.file);
        return rv_output_flush(settings->output, error);
    }
    if (!g_file_set_contents(options->manifest, manifest, -1, error))
        return false;
    rv_log_info("wrote %s", options->manifest);
    return true;
}

static bool choose_actions(const RvPlan *plan, const RvCheckOptions *options, RvActions *actions,
                           GError **error)
{
    const RvYaml *cap = plan->keys[RV_PLAN_MAX_NODES];

    *actions = (RvActions){given.drain, given.cordon,  given.condition,
                           given.event, given.dry_run, RV_DEFAULT_CAP};
    if (cap && !rv_cap_parse(cap->text, &actions->cap, error))
        return rv_form_blame(cap, "max_nodes", error);
    if (given.max_nodes && !rv_cap_parse(given.max_nodes, &actions->cap, error))
        return rv_flag_blame("--max-nodes", error);
    return options->node || !(given.cordon || given.condition || given.event) ||
           rv_fail(error, RV_ERROR_USAGE,
                   "--cordon, --condition and --event need --node, or $NODE_NAME");
}

static GPtrArray *choose_checks(RvSettings *settings, RvPlan *plan, GError **error)
{
    if (*settings->operands)
        rv_split_commas(&settings->operands);
    else if (!given.profile && !given.results)
        given.profile = g_strdup(given.list || given.settings ? "all" : "periodic");

    g_autoptr(GPtrArray) chosen =
        rv_plan_select(plan, (const char *const *)settings->operands, given.profile, error);

    for (char **result = given.results; chosen && result && *result; result++) {
        RvPlanned *planned = rv_plan_publish(plan, *result, error);

        if (!planned) {
            g_prefix_error(error, "--publish: ");
            return NULL;
        }
        g_ptr_array_add(chosen, planned);
    }
    return g_steal_pointer(&chosen);
}

/* Once the checks have run, a failure must not hide what they found, nor stop the rest. */
static bool survive(bool ok, GError **error)
{
    if (!ok)
        rv_log_error("%s", (*error)->message);
    g_clear_error(error);
    return ok;
}

static bool conclude(RvSettings *settings, const GPtrArray *results, const RvCheckOptions *options,
                     const RvActions *actions, GError **error)
{
    const char *node = options->node ? options->node : options->slurm_node;
    RvCheckOccasion occasion = {node ? node : g_get_host_name(), given.profile,
                                g_getenv("SLURM_JOB_ID")};
    RvOutput output = given.npd ? (RvOutput){0} : settings->output;
    RvHealth worst = rv_checks_worst(results);
    g_autoptr(RvSinks) sinks = rv_sink_flags_open(settings, error);

    if (g_error_matches(*error, RV_ERROR, RV_ERROR_USAGE) ||
        g_error_matches(*error, RV_ERROR, RV_ERROR_INPUT))
        return false;

    bool ok = survive(sinks, error);

    if (given.npd) {
        g_autofree char *line = rv_checks_line(results, worst > RV_OK ? RV_UNKNOWN : worst);

        puts(line);
        ok &= survive(rv_output_flush(settings->output, error), error);
    }
    output = sinks ? rv_sinks_output(sinks, &rv_check_kind, output) : output;
    ok &= survive(rv_checks_print(results, &occasion, output, error), error);
    ok &= rv_actions_take(actions, results, options);
    if ((settings->ledger_is_flag || given.record) && !actions->dry_run)
        ok &= survive(
            rv_checks_record(results, occasion.node, settings->ledger, settings->cluster, error),
            error);
    worst = ok ? worst : MAX(worst, RV_UNKNOWN);
    settings->exit_code = given.npd ? rv_npd_code(worst) : rv_nagios_code(worst);
    return true;
}

static bool run(RvSettings *settings, GError **error)
{
    g_autoptr(RvPlan) plan = rv_plan_new(rv_settings_section(settings, "checks"), error);
    RvCheckOptions options;
    RvActions actions;

    if (!plan || !adjust_plan(plan, error) || !choose_options(settings, plan, &options, error) ||
        !choose_actions(plan, &options, &actions, error))
        return false;
    /* slurmd starts its scripts with none. */
    g_setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", false);
    if (settings->as_part && (given.learn || given.list || given.settings || given.npd))
        return rv_fail(error, RV_ERROR_USAGE,
                       "--learn, --list, --settings and --npd are not for a daemon");
    if (given.clear && given.dry_run)
        rv_log_info("would forget the faults that are kept");
    if (given.learn)
        return learn(settings, plan, &options, error);

    g_autoptr(GPtrArray) chosen = choose_checks(settings, plan, error);

    if (!chosen || settings->vet)
        return chosen;
    if (given.settings)
        return rv_checks_list_settings(chosen, settings->output, error);

    RvRunMode mode = given.list ? RV_RUN_PROBE : given.strict ? RV_RUN_STRICT : RV_RUN_PLAIN;
    g_autoptr(GPtrArray) results = rv_checks_run(chosen, &options, mode);

    if (given.list)
        return rv_checks_list(plan, results, settings->output, error);
    return conclude(settings, results, &options, &actions, error);
}

static const RvCommand check = {
    .name = "check",
    .operands = "[NAME...]",
    .summary = "Check the health of this node and of the cluster",
    .details = "A check that could not look is SKIPPED, never OK, and says what would fix that.\n"
               "The exit code is 0 for OK, 1 for WARN, 2 for CRITICAL and 3 for UNKNOWN, which is\n"
               "also that of bad usage, and of a check that was named but could not look.",
    .example = "reeve check xid node-conditions --node gpu-17 --host-root /host",
    .takes = RV_TAKES_SERVER | RV_TAKES_NAMESPACES | RV_TAKES_CLUSTER | RV_TAKES_OUTPUT,
    .flags = flags,
    .error_code = 3,
    .acts = true,
    .run = run,
};

const RvCommand *const rv_commands_check[] = {&check, NULL};
