/* Reading NodePools: what is refused, what disables a pool, and what is warned of. */
#include "sim/karpenter/nodepool.h"

/* The requirements are on line 7, `node` is line 8, and `spec` line 9. */
#define FULL(class, metadata, rules, node, spec)                                                   \
    "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: p}\nspec:\n"                    \
    "  template: {metadata: {" metadata                                                            \
    "}, spec: {\n    nodeClassRef: {" class "},\n"                                                 \
                                            "    requirements: [" rules "],\n    " node            \
                                            "}}\n  " spec "\n"
#define KWOK "group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default"
#define RULE(fields) FULL(KWOK, "", "{" fields "}", "", "")
#define NODE(fields) FULL(KWOK, "", "", fields, "")
#define SPEC(field) FULL(KWOK, "", "", "", field)
#define LABELS(pairs) FULL(KWOK, "labels: {" pairs "}", "", "", "")
#define BUDGET(fields) SPEC("disruption: {consolidateAfter: 0s, budgets: [{" fields "}]}")
#define SPOT_ONLY(spec)                                                                            \
    FULL(KWOK, "", "{key: karpenter.sh/capacity-type, operator: In, values: [spot]}", "", spec)

typedef struct {
    const char *name, *text, *message;
} Case;

static const Case refusals[] = {
    {"old-version", "apiVersion: karpenter.sh/v1beta1\nkind: NodePool\nmetadata: {name: p}",
     "f:1: Karpenter 1.8.0 serves NodePool only as karpenter.sh/v1"},
    {"no-spec", "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: p}",
     "f:1: NodePool p needs \"spec\""},
    {"name", "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: P}",
     "f:3: a name is up to 63"},
    {"unknown-field", SPEC("limit: {cpu: 1}"), "f:9: spec has no field \"limit\""},
    {"class-group", FULL("kind: K, name: n", "", "", "", ""), "f:6: nodeClassRef needs \"group\""},
    {"operator", RULE("key: a, operator: in, values: [b]"), "f:7: the operator must be In,"},
    {"in-without-values", RULE("key: a, operator: In"), "f:7: the operator In needs values"},
    {"bare-number", RULE("key: a, operator: Gt, values: [4]"),
     "f:7: a value must be a string; write \"4\" in quotes"},
    {"gt-negative", RULE("key: a, operator: Gt, values: ['-1']"),
     "f:7: the operator Gt needs one whole number"},
    {"lt-two", RULE("key: a, operator: Lt, values: ['1', '2']"),
     "f:7: the operator Lt needs one whole number"},
    {"min-values-range", RULE("key: a, operator: Exists, minValues: 51"),
     "f:7: minValues must be a whole number from 1 to 50"},
    {"min-values-count", RULE("key: a, operator: In, values: [b], minValues: 2"),
     "f:7: minValues is more than the number of values"},
    {"key", RULE("key: 'a b', operator: Exists"), "f:7: key: \"a b\" is not a key"},
    {"hostname", RULE("key: kubernetes.io/hostname, operator: Exists"),
     "f:7: the label kubernetes.io/hostname is restricted"},
    {"pool-label", RULE("key: karpenter.sh/nodepool, operator: Exists"),
     "f:7: the label karpenter.sh/nodepool is restricted"},
    {"role-label", LABELS("node-role.kubernetes.io/worker: ''"),
     "f:5: the label node-role.kubernetes.io/worker is restricted"},
    {"label-value", LABELS("a: 'b c'"), "f:5: a: \"b c\" is not a value"},
    {"label-boolean", LABELS("a: true"), "f:5: a must be a string"},
    {"taint-effect", NODE("taints: [{key: a, effect: Never}]"), "f:8: the effect must be"},
    {"taint-without-effect", NODE("startupTaints: [{key: a}]"), "f:8: a taint needs \"effect\""},
    {"days", NODE("expireAfter: 30d"),
     "f:8: expireAfter must be like 30s, 5m or 1h30m, with no days, or Never"},
    {"centuries", NODE("expireAfter: 9999999999h"), "f:8: expireAfter must be like"},
    {"grace-never", NODE("terminationGracePeriod: Never"),
     "f:8: terminationGracePeriod must be like"},
    {"weight", SPEC("weight: 0"), "f:9: weight must be a whole number from 1 to 100"},
    {"limit", SPEC("limits: {cpu: lots}"), "f:9: limits: \"lots\" is not a quantity"},
    {"static-limit", SPEC("replicas: 1\n  limits: {cpu: 1}"),
     "f:9: a pool with replicas may have no weight"},
    {"consolidate-after", SPEC("disruption: {consolidationPolicy: WhenEmpty}"),
     "f:9: disruption needs \"consolidateAfter\""},
    {"old-policy",
     SPEC("disruption: {consolidateAfter: 1m, consolidationPolicy: WhenUnderutilized}"),
     "f:9: consolidationPolicy must be"},
    {"budget-bare", BUDGET("nodes: 5"), "f:9: nodes must be a string; write \"5\" in quotes"},
    {"budget-percent", BUDGET("nodes: 101%"), "f:9: nodes must be a count or a percentage"},
    {"budget-reason", BUDGET("reasons: [Expired]"), "f:9: a reason must be"},
    {"budget-half", BUDGET("schedule: '@daily'"), "f:9: a budget needs both schedule and duration"},
    {"budget-seconds", BUDGET("schedule: '@daily', duration: 30s"),
     "f:9: duration must be in hours and minutes"},
    {"budget-fields", BUDGET("schedule: '0 9 *', duration: 1h"),
     "f:9: \"0 9 *\" is not a schedule; write five fields"},
};

static const Case warnings[] = {
    {"none", RULE("key: node.kubernetes.io/x, operator: In, values: [b]"), NULL},
    {"wildcard",
     RULE("key: node.kubernetes.io/instance-type, operator: NotIn, values: ['*.24xlarge']"),
     "f:7: this disables the whole NodePool p, which will launch nothing: \"*.24xlarge\" is not a "
     "label value"},
    {"capacity-type", RULE("key: karpenter.sh/capacity-type, operator: In, values: [ondemand]"),
     "f:7: this disables the whole"},
    {"taint-twice",
     NODE("taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]"),
     "f:8: this disables the whole"},
    {"spot-only", SPOT_ONLY(""),
     "f:1: NodePool p is spot-only, so it deletes nodes but never shrinks one"},
    {"spot-only-when-empty",
     SPOT_ONLY("disruption: {consolidateAfter: 0s, consolidationPolicy: WhenEmpty}"), NULL},
    {"no-class", FULL("group: karpenter.kwok.sh, kind: KWOKNodeClass, name: other", "", "", "", ""),
     "f:1: NodePool p will launch nothing: there is no KWOKNodeClass \"other\""},
    {"other-provider",
     FULL("group: karpenter.k8s.aws, kind: EC2NodeClass, name: x", "", "", "", ""),
     "f:1: NodePool p: its EC2NodeClass is not modelled"},
    {"no-type", RULE("key: kubernetes.io/os, operator: In, values: [windows]"),
     "f:1: NodePool p will launch nothing: no instance type"},
    {"conflict", FULL(KWOK, "labels: {a: b}", "{key: a, operator: NotIn, values: [b]}", "", ""),
     "f:1: NodePool p will launch nothing: its requirements on a rule"},
    {"min-values", RULE("key: kubernetes.io/arch, operator: Exists, minValues: 3"),
     "f:1: NodePool p will launch nothing: its types have fewer than 3"},
    {"unknown-type",
     RULE("key: node.kubernetes.io/instance-type, operator: In, values: [m6i.large, t2.nano]"),
     "f:7: NodePool p: t2.nano is not among"},
    {"unknown-label",
     RULE("key: karpenter.k8s.aws/instance-hypervisor, operator: In, values: [nitro]"),
     "f:7: NodePool p: no instance type has the label"},
    {"idle-limit", SPEC("limits: {vcore: 10}"),
     "f:1: NodePool p: its limit \"vcore\" limits nothing"},
    {"startup-taints", NODE("startupTaints: [{key: a, effect: NoSchedule}]"),
     "f:1: NodePool p: what removes its startupTaints"},
    {"replicas", SPEC("replicas: 2"), "f:1: NodePool p will launch nothing: replicas needs"},
    {"schedule", BUDGET("schedule: '0 24 * * *', duration: 1h"),
     "f:9: \"0 24 * * *\" is not a schedule: the hour must be from 0 to 23"},
};

static RvNodePool *read_pool(const char *text, GPtrArray *found, GError **error)
{
    g_autoptr(RvYamlFile) file = rv_yaml_parse("f", 1, text, strlen(text), NULL);

    g_assert_nonnull(file);
    return rv_node_pool_read(rv_yaml_document(file, 0), found, error);
}

static void assert_starts(const char *text, const char *start)
{
    g_autofree char *head = g_strndup(text, strlen(start));

    g_assert_cmpstr(head, ==, start);
}

static void test_refusal(const void *data)
{
    const Case *row = data;
    g_autoptr(GError) error = NULL;

    g_assert_null(read_pool(row->text, NULL, &error));
    g_assert_error(error, RV_ERROR, RV_ERROR_INPUT);
    assert_starts(error->message, row->message);
}

static void test_warning(const void *data)
{
    const Case *row = data;
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free),
                         classes = g_ptr_array_new();
    g_autoptr(RvCatalog) catalog = rv_catalog_builtin();
    g_autoptr(GError) error = NULL;
    g_autoptr(RvNodePool) pool = read_pool(row->text, found, &error);
    RvKwokClass class = {(char[]){"default"}, 0};

    g_assert_no_error(error);
    g_ptr_array_add(classes, &class);
    rv_node_pool_lint(pool, classes, catalog, (RvKarpenterGates){0}, found);
    g_assert_cmpuint(found->len, ==, row->message != NULL);
    if (row->message)
        assert_starts(found->pdata[0], row->message);
}

static void test_defaults(void)
{
    g_autoptr(RvNodePool) pool = read_pool(SPEC(""), NULL, NULL);
    const RvBudget *budget = &g_array_index(pool->budgets, RvBudget, 0);

    g_assert_cmpint(pool->expire_after, ==, 720 * RV_HOUR);
    g_assert_cmpint(pool->consolidate_after, ==, 0);
    g_assert_false(pool->only_when_empty);
    g_assert_true(pool->budgets->len == 1 && budget->percent && budget->nodes == 10);
}

static void test_hash(void)
{
    static const char *const same[] = {RULE("key: a, operator: Exists"), SPEC("weight: 3"),
                                       NODE("expireAfter: 43200m")};
    static const char *const other[] = {LABELS("a: b"),
                                        FULL(KWOK, "annotations: {a: b}", "", "", ""),
                                        NODE("expireAfter: Never"),
                                        NODE("terminationGracePeriod: 1h"),
                                        NODE("taints: [{key: a, effect: NoSchedule}]"),
                                        NODE("startupTaints: [{key: a, effect: NoSchedule}]"),
                                        SPEC("")};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(RvNodePool) plain = read_pool(SPEC(""), NULL, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(other); i++) {
        g_autoptr(RvNodePool) pool = read_pool(other[i], NULL, NULL);

        g_assert_true(g_hash_table_add(seen, g_strdup(pool->hash)));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        g_autoptr(RvNodePool) pool = read_pool(same[i], NULL, NULL);

        g_assert_cmpstr(pool->hash, ==, plain->hash);
    }
}

static void test_gates(void)
{
    RvKarpenterGates gates = {.static_capacity = true};

    g_assert_true(rv_karpenter_gates_parse("SpotToSpotConsolidation=true, StaticCapacity=false",
                                           &gates, NULL));
    g_assert_true(gates.spot_to_spot && !gates.static_capacity);
    g_assert_false(rv_karpenter_gates_parse("SpotToSpotConsolidation", &gates, NULL));
    g_assert_false(rv_karpenter_gates_parse("NodeRepair=true", &gates, NULL));
}

static void add_cases(const char *group, const Case *cases, size_t count, GTestDataFunc test)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_strconcat(group, cases[i].name, NULL);

        g_test_add_data_func(path, &cases[i], test);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_cases("/nodepool/refused/", refusals, G_N_ELEMENTS(refusals), test_refusal);
    add_cases("/nodepool/warned/", warnings, G_N_ELEMENTS(warnings), test_warning);
    g_test_add_func("/nodepool/defaults", test_defaults);
    g_test_add_func("/nodepool/hash", test_hash);
    g_test_add_func("/nodepool/gates", test_gates);
    return g_test_run();
}
