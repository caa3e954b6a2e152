/* What is taken away, and when. The types are as in test_provision.c. Rounds come every ten seconds
 * from 0, and consolidation acts 15 seconds after the round that finds it. */
#include "sim/karpenter/story.h"

#define PLAIN POOL(USUAL, "")
#define BUDGETS(list) AFTER("0s", ", budgets: [" list "]")
#define FREELY BUDGETS("{nodes: 100%}")
#define SPARED "karpenter.sh/do-not-disrupt: 'true'"
#define PDB(name, app, rule)                                                                       \
    "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: " name "}, spec: "   \
    "{" rule ", selector: {matchLabels: {app: " app "}}}}\n"
#define COSTLY "controller.kubernetes.io/pod-deletion-cost: '999999999'"
#define ON(pool) ", nodeSelector: {" RV_LABEL_NODE_POOL ": " pool "}"
#define ONE APP("a", 1, "1", "")
/* A large node, which after a minute holds only `a`. */
#define BIG APP("big", 1, "6", "") STEP("delete", "big", "1m")
#define SHRUNK "+large@1 +small@75 -large@75:underutilized"
/* Small nodes with one pod of 600m each after a minute. */
#define PADDED(app, at, notes)                                                                     \
    LATER("pad" app, at, 1, "1300m")                                                               \
    FULL_APP(app, at, 1, notes, "cpu: 600m", "") STEP("delete", "pad" app, "1m")
#define RELABELLED(node_more, more)                                                                \
    FULL_POOL("p, at: 1m", "labels: {v: two}", USUAL, node_more, more)
#define EXPIRING(more) FULL_POOL("p", "", USUAL, ", expireAfter: 10m" more, KEEP)

static const Story stories[] = {
    {"/empty/goes", PLAIN JOB("j", 1, "1", "1m"), .outcome = "+small@1 -small@85:empty",
     "Disrupting@85: empty: deleting this small at 0.1 an hour; 0 pods to move"},
    {"/empty/daemons-do-not-count", PLAIN DAEMON("d", "100m", "") JOB("j", 1, "1", "1m"),
     .outcome = "+small@1 -small@85:empty"},
    {"/empty/consolidate-after", POOL(USUAL, AFTER("1h", "")) JOB("j", 1, "1", "1m"),
     .outcome = "+small@1 -small@3685:empty"},
    {"/empty/a-pod-restarts-the-wait",
     POOL(USUAL, AFTER("2m", "")) JOB("j", 1, "1", "1m") FULL_JOB("k", "2m", 1, "1", "30s", ""),
     .outcome = "+small@1 -small@285:empty"},
    {"/empty/events-ten-seconds-apart", POOL(USUAL, AFTER("27s", "")) JOB("j", 1, "1", "5s"),
     .outcome = "+small@1 -small@45:empty"},
    {"/empty/never", POOL(USUAL, KEEP) JOB("j", 1, "1", "1m"), .outcome = "+small@1"},
    {"/empty/taken-meanwhile", PLAIN JOB("j", 1, "1", "1m") LATER("a", "80", 1, "1"),
     .outcome = "+small@1"},
    {"/empty/declared-nodes-stay", PLAIN NODE("n", "4") JOB("j", 1, "1", "1m"), .outcome = ""},
    {"/empty/only", POOL(USUAL, AFTER("0s", ", consolidationPolicy: WhenEmpty")) ONE BIG,
     .outcome = "+large@1"},
    {"/empty/frees-the-limit",
     POOL(USUAL, ", limits: {cpu: 4}") JOB("j", 1, "1", "1m") LATER("a", "30", 1, "3"),
     .outcome = "+small@1 -small@85:empty +medium@91"},

    {"/budget/default-is-one-at-a-time", PLAIN JOB("j", 3, "7", "1m"),
     .outcome = "+large@1*3 -large@85:empty -large@101:empty -large@117:empty"},
    {"/budget/rounds-up", PLAIN JOB("j", 11, "7", "1m"), .outcome = "+large@1*11 -large@85:empty*2",
     .until = 100},
    {"/budget/all-at-once", POOL(USUAL, FREELY) JOB("j", 3, "7", "1m"),
     .outcome = "+large@1*3 -large@85:empty*3"},
    {"/budget/smallest-wins",
     POOL(USUAL, BUDGETS("{nodes: 100%}, {nodes: '2'}")) JOB("j", 3, "7", "1m"),
     .outcome = "+large@1*3 -large@85:empty*2 -large@101:empty"},
    {"/budget/zero", POOL(USUAL, BUDGETS("{nodes: '0'}")) JOB("j", 1, "1", "1m"),
     .outcome = "+small@1"},
    {"/budget/other-reason",
     POOL(USUAL, BUDGETS("{nodes: '0', reasons: [Empty, Drifted]}")) ONE BIG, .outcome = SHRUNK},
    {"/budget/this-reason", POOL(USUAL, BUDGETS("{nodes: '0', reasons: [Underutilized]}")) ONE BIG,
     .outcome = "+large@1"},
    {"/budget/no-reason", POOL(USUAL, BUDGETS("{nodes: '0', reasons: []}")) ONE BIG,
     .outcome = SHRUNK},
    {"/budget/schedule-never-comes",
     POOL(USUAL, BUDGETS("{nodes: '0', schedule: '0 0 30 2 *', duration: 1h}"))
         JOB("j", 1, "1", "1m"),
     .outcome = "+small@1"},
    {"/budget/schedule-ends",
     POOL(USUAL, BUDGETS("{nodes: '0', schedule: '0 23 * * sun', duration: 3h}"))
         JOB("j", 1, "1", "1m"),
     .outcome = "+small@1 -small@7215:empty"},
    {"/budget/schedule-not-yet",
     POOL(USUAL, BUDGETS("{nodes: '0', schedule: '0 9 * * mon-fri', duration: 8h}"))
         JOB("j", 1, "1", "1m"),
     .outcome = "+small@1 -small@85:empty"},
    {"/budget/unreadable-blocks",
     POOL(USUAL, BUDGETS("{nodes: '5', schedule: '0 25 * * *', duration: 1h}"))
         JOB("j", 1, "1", "1m"),
     .outcome = "+small@1"},
    {"/budget/failed-node-counts",
     PLAIN APP("a", 2, "7", "") STEP("fail", "p", "30") STEP("delete", "a", "1m"),
     .outcome = "+large@1*2", .until = 1000},

    {"/single/replace", PLAIN ONE BIG, .outcome = SHRUNK,
     "underutilized: replacing this large at 0.4 an hour with p-"},
    {"/single/waits-for-the-replacement", BOOT("30s") PLAIN ONE BIG,
     .outcome = "+large@1 +small@75 -large@105:underutilized"},
    {"/single/replacement-is-late",
     PLAIN ONE BIG "---\n{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: "
                   "{name: default, at: 30}, spec: {nodeRegistrationDelay: 12m}}\n",
     .outcome = "+large@1 +small@75", "DisruptionBlocked@675: it stays", .until = 700},
    {"/single/delete",
     PLAIN ONE "---\n{apiVersion: v1, kind: Node, metadata: {name: n, at: 1m}, status: "
               "{allocatable: {cpu: 1, pods: 9}}}\n",
     .outcome = "+small@1 -small@75:underutilized"},
    {"/single/not-cheaper", PLAIN APP("a", 3, "1", ""), .outcome = "+medium@1",
     "no cheaper node would hold its pods"},
    {"/single/never-into-two", POOL(TYPES("small, large"), "") APP("a", 2, "1", ""),
     .outcome = "+large@1"},
    {"/single/daemons-count",
     PLAIN DAEMON("d", "900m", "") APP("a", 1, "1001m", "") APP("big", 1, "5", "")
         STEP("delete", "big", "1m"),
     .outcome = "+large@1 +medium@75 -large@75:underutilized"},
    {"/single/min-values",
     POOL(ON_DEMAND "{key: " RV_LABEL_INSTANCE_TYPE
                    ", operator: In, values: [small, medium, large], minValues: 2}",
          "") ONE APP("big", 1, "2", "") STEP("delete", "big", "1m"),
     .outcome = "+medium@1"},
    {"/single/changed-meanwhile", PLAIN ONE BIG LATER("b", "70", 1, "6"), .outcome = "+large@1"},
    {"/single/pool-changed-meanwhile",
     PLAIN ONE BIG FULL_POOL("p, at: 65", "labels: {v: two}", USUAL, "", ""),
     .outcome = "+large@1 +small@85:two -large@85:drifted", .show = "v"},
    {"/single/cheapest-to-disrupt-first",
     PLAIN FULL_APP("a", "0", 1, COSTLY, "cpu: 1", "") BIG LATER("b", "5", 2, "1")
         LATER("c", "5", 1, "5") STEP("delete", "c", "1m"),
     .outcome = "+large@1 +large@6 -large@75:underutilized",
     "deleting this large at 0.4 an hour; 2 pods", .until = 80},
    {"/single/anti-affinity-holds",
     POOL(USUAL, FREELY)
         APP("a", 2, "100m",
             ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
             "[{topologyKey: " RV_HOSTNAME_LABEL ", labelSelector: {matchLabels: {app: a}}}]}}"),
     .outcome = "+small@1*2"},

    {"/multi/delete",
     POOL(TYPES("small"), FREELY) PADDED("a", "0", "") PADDED("b", "3", "") PADDED("c", "6", ""),
     .outcome = "+small@1 +small@4 +small@7 -small@75:underutilized*2"},
    /* One medium would be cheaper than all three, but not than the two that are tried first. */
    {"/multi/bisection-misses-it",
     POOL(USUAL, FREELY) APP("a", 1, "1200m", "") LATER("b", "3", 1, "1200m")
         LATER("c", "6", 1, "1200m"),
     .outcome = "+small@1 +small@4 +small@7"},
    {"/multi/merge",
     POOL(ON_DEMAND, FREELY) APP("a", 1, "1200m", "") LATER("b", "3", 1, "1200m")
         LATER("c", "6", 1, "1200m"),
     .outcome = "+small@1 +small@4 +small@7 +arm@25 -small@25:underutilized*3", "one of 3"},
    {"/multi/default-budget-prevents-it",
     POOL(ON_DEMAND, "") APP("a", 1, "1200m", "") LATER("b", "3", 1, "1200m"),
     .outcome = "+small@1 +small@4"},
    {"/multi/keeps-a-node-of-that-type",
     POOL(TYPES("small"), FREELY) PADDED("a", "0", "") PADDED("b", "3", ""),
     .outcome = "+small@1 +small@4 -small@75:underutilized"},

    {"/spot/never-shrinks", POOL(SPOT, "") ONE BIG, .outcome = "+~large@1",
     "SpotToSpotConsolidation"},
    {"/spot/may-be-either", POOL("", "") ONE BIG, .outcome = "+~large@1",
     "SpotToSpotConsolidation"},
    {"/spot/is-deleted", POOL(SPOT, "") PADDED("a", "0", "") PADDED("b", "3", ""),
     .outcome = "+~small@1 +~small@4 -~small@75:underutilized"},
    {"/spot/too-few-types", POOL(SPOT, "") ONE BIG, .outcome = "+~large@1", "15 cheaper types",
     .gates = {true, false}},
    {"/spot/with-the-gate", POOL(SPOT, "") ONE BIG,
     .outcome = "+~c6g.2xlarge@1 +~c6g.large@75 -~c6g.2xlarge@75:underutilized",
     .gates = {true, false}, .builtin = true},
    {"/spot/several-need-no-15",
     POOL(SPOT, FREELY) APP("a", 1, "1200m", "") LATER("b", "3", 1, "1200m"),
     .outcome = "+~small@1 +~small@4 +~arm@25 -~small@25:underutilized*2", .gates = {true, false}},
    {"/spot/replaces-on-demand", PLAIN FULL_POOL("p, at: 1m", "", "", "", "") ONE,
     .outcome = "+small@1 +~small@75 -small@75:underutilized"},
    {"/spot/interrupted", POOL(SPOT, KEEP ", limits: {cpu: 2}") ONE STEP("interrupt", "p", "1m"),
     .outcome = "+~small@1 -~small@60:interrupted +~small@61"},

    /* Upstream was seen to keep such a node until 5m24s. 0.3 an hour for 230 seconds is 0.019167.
     */
    {"/quirk/five-minutes", POOL(USUAL, AFTER("10s", "")) ONE JOB("j", 1, "6", "1m"),
     .outcome = "+large@1 +small@325 -large@325:underutilized",
     "quirk consolidation-wait cost 19167\n"},
    {"/quirk/every-five-minutes", PLAIN ONE JOB("j", 1, "6", "62m"),
     .outcome = "+large@1 +small@3925 -large@3925:underutilized"},
    {"/quirk/any-binding-ends-it", PLAIN ONE JOB("j", 1, "6", "1m") LATER("b", "2m", 1, "100m"),
     .outcome = "+large@1 +small@135 -large@135:underutilized"},

    {"/protect/pod", PLAIN FULL_APP("a", "0", 1, SPARED, "cpu: 1", "") BIG, .outcome = "+large@1"},
    {"/protect/until-the-pod-ends", PLAIN ONE FULL_JOB("j", "0", 1, "100m", "10m", ", " SPARED) BIG,
     .outcome = "+large@1 +small@625 -large@625:underutilized"},
    {"/protect/node",
     FULL_POOL("p", "annotations: {" SPARED "}", USUAL, "", "") JOB("j", 1, "1", "1m"),
     .outcome = "+small@1"},
    {"/protect/pdb", PLAIN ONE BIG PDB("x", "a", "minAvailable: 1"), .outcome = "+large@1",
     "the PodDisruptionBudget x prevents"},
    {"/protect/pdb-allows", PLAIN ONE BIG PDB("x", "a", "maxUnavailable: 1"), .outcome = SHRUNK},
    {"/protect/two-pdbs",
     PLAIN ONE BIG PDB("x", "a", "maxUnavailable: 1") PDB("z", "a", "maxUnavailable: 1"),
     .outcome = "+large@1"},
    {"/protect/pdb-paces-a-drain",
     PLAIN APP("a", 3, "500m", "") BIG PDB("x", "a", "maxUnavailable: 1"),
     .outcome = "+large@1 +small@75 -large@77:underutilized"},

    {"/protect/stranded-pods-hold-up-the-rest",
     PLAIN FULL_POOL("o", "", USUAL, "", KEEP) APP("a", 1, "1", ON("p")) APP("big", 1, "6", ON("p"))
         STEP("delete", "big", "1m") APP("s", 2, "950m", ON("o")) PDB("x", "s", "maxUnavailable: 1")
             STEP("drop", "o", "30"),
     .outcome = "+large@1 +small@1, 1 pending", "already going have no place", .until = 900},

    {"/drift/template", POOL(USUAL, KEEP) RELABELLED("", KEEP) ONE,
     .outcome = "+small@1 +small@60:two -small@60:drifted", "its pool's template has changed",
     .show = "v"},
    {"/drift/requirements-at-any-price",
     POOL(USUAL, KEEP) FULL_POOL("p, at: 1m", "", TYPES("large"), "", KEEP) ONE,
     .outcome = "+small@1 +large@60 -small@60:drifted"},
    {"/drift/into-several",
     POOL(USUAL, KEEP) FULL_POOL("p, at: 1m", "", TYPES("small"), "", KEEP) APP("a", 3, "1", ""),
     .outcome = "+medium@1 +small@60*3 -medium@60:drifted"},
    {"/drift/not-by-weight-or-limits",
     POOL(USUAL, KEEP)
         FULL_POOL("p, at: 1m", "", ON_DEMAND, "", KEEP ", weight: 9, limits: {cpu: 99}") ONE,
     .outcome = "+small@1"},
    {"/drift/one-at-a-time",
     BOOT("20s") POOL(USUAL, KEEP) RELABELLED("", KEEP) APP("a", 2, "7", ""),
     .outcome = "+large@1*2 +large@60 -large@80:drifted +large@81 -large@101:drifted"},
    {"/drift/empty-first",
     POOL(USUAL, KEEP) RELABELLED("", KEEP) APP("a", 1, "7", "")
         FULL_JOB("j", "5", 1, "1", "10s", ""),
     .outcome = "+large@1 +small@6 -small@60:drifted +large@61 -large@61:drifted"},
    {"/drift/nowhere-to-go",
     POOL(USUAL, KEEP) FULL_POOL("p, at: 1m", "", TYPES("small"), "", KEEP) APP("a", 1, "3", ""),
     .outcome = "+medium@1", "its pods would find no place"},
    {"/drift/protected",
     POOL(USUAL, KEEP) RELABELLED("", KEEP) FULL_APP("a", "0", 1, SPARED, "cpu: 1", ""),
     .outcome = "+small@1", "one of its pods has karpenter.sh/do-not-disrupt"},
    {"/drift/grace-period-overrides",
     FULL_POOL("p", "", USUAL, ", terminationGracePeriod: 5m", KEEP) RELABELLED("", KEEP)
         FULL_APP("a", "0", 1, SPARED, "cpu: 1", ""),
     .outcome = "+small@1 +small@60 -small@360:drifted"},
    {"/drift/static", POOL(USUAL, ", replicas: 1") RELABELLED("", ", replicas: 1"),
     .outcome = "+small@0 +small@60 -small@60:drifted", .gates = {false, true}},

    {"/expiry/no-budget-no-replacement", EXPIRING("") APP("a", 2, "7", ""),
     .outcome = "+large@1*2 -large@601:expired*2 +large@602*2", .until = 1000},
    {"/expiry/default-is-30-days", POOL(USUAL, KEEP) ONE,
     .outcome = "+small@1 -small@2592001:expired +small@2592002", .until = 3000000},
    {"/expiry/waits-for-a-protected-pod",
     EXPIRING("") FULL_JOB("j", "0", 1, "1", "1h", ", " SPARED),
     .outcome = "+small@1 -small@3602:expired"},
    {"/expiry/waits-for-a-pdb", EXPIRING("") ONE PDB("x", "a", "minAvailable: 1"),
     .outcome = "+small@1", .until = 9000},
    {"/expiry/grace-period",
     EXPIRING(", terminationGracePeriod: 2m") ONE PDB("x", "a", "minAvailable: 1"),
     .outcome = "+small@1 -small@721:expired +small@722", .until = 1000},
    {"/expiry/at-once", FULL_POOL("p", "", USUAL, ", expireAfter: 0s", ", replicas: 1"),
     .outcome = "+small@0 -small@1:expired +small@1", .until = 1, .gates = {false, true}},
    {"/pool/dropped", POOL(USUAL, KEEP) ONE STEP("drop", "p", "1m"),
     .outcome = "+small@1 -small@60:pool-deleted, 1 pending"},
};

int main(int argc, char **argv)
{
    return run_stories(argc, argv, stories, G_N_ELEMENTS(stories));
}
