#include "base/log.h"
#include "base/text.h"
#include "cli/flags.h"
#include "cli/sim.h"
#include "ledger/cluster.h"
#include "ledger/floor.h"
#include "record/openb.h"

#define LATEST_START (RV_TIME_MAX - G_MAXINT32)

static char *start_text;

static const GOptionEntry flags[] = {
    {"start", 0, 0, G_OPTION_ARG_FILENAME, &start_text,
     "The time of the trace's second 0, in UTC (2023-01-01)", "T"},
    G_OPTION_ENTRY_NULL,
};

static bool run(RvSettings *settings, GError **error)
{
    g_autoptr(RvOpenb) trace = rv_openb_new();
    RvTime start = 0;
    int64_t cluster = 0;

    if (!rv_time_parse_typed(start_text ? start_text : "2023-01-01", settings->scope.zone, &start,
                             error))
        return rv_flag_blame("--start", error);
    if (!start || start > LATEST_START)
        return rv_fail(error, RV_ERROR_USAGE, "--start must be after 1970-01-01, and before 9900");
    for (char **path = settings->operands; *path; path++)
        if (!rv_openb_read(trace, *path, error))
            return false;

    g_autoptr(RvLedger) ledger = rv_ledger_open(settings->ledger, RV_LEDGER_WRITE, error);
    size_t pods = rv_openb_pods(trace), nodes = rv_openb_nodes(trace);

    if (!ledger ||
        !rv_ledger_join_cluster(ledger, (RvClusterIdentity){.name = settings->cluster}, &cluster,
                                error) ||
        !rv_openb_write(trace, ledger, cluster, start, error))
        return false;
    rv_log_info("read %zu pod%s and %zu node%s into %s", pods, rv_text_plural((int64_t)pods), nodes,
                rv_text_plural((int64_t)nodes), rv_ledger_path(ledger));
    return rv_ledger_report_refused(ledger, error);
}

const RvCommand rv_command_import_openb = {
    .name = "import openb",
    .operands = "FILE...",
    .summary = "Read Alibaba's GPU cluster trace into the ledger",
    .details =
        "It takes the trace's lists of pods and of nodes, as CSV, in any order. Pods go into\n"
        "the namespace " RV_OPENB_NAMESPACE
        ", with their shares of a GPU. Importing twice changes nothing.",
    .example = "reeve import openb openb_pod_list_default.csv openb_node_list_all_node.csv "
               "--ledger openb.db",
    .takes = RV_TAKES_CLUSTER,
    .flags = flags,
    .run = run,
};
