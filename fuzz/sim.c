/* The simulator's input, and the reader of its summaries. */
#include "base/json.h"
#include "sim/output/tree.h"
#include "sim/run.h"
#include "sim/yunikorn/config.h"
#include "targets.h"

static bool queues(const GString *input)
{
    GError *error = NULL;
    g_autoptr(RvYamlFile) file = rv_yaml_parse("f", 1, input->str, input->len, &error);

    if (!rv_fuzz_outcome(file, &error) || !rv_yaml_document(file, 0))
        return false;

    g_autoptr(RvYkConfig) config = rv_yk_config_from_queues(rv_yaml_document(file, 0), &error);

    g_assert_true(!config || rv_yk_config_queue(config, "root") == config->root);
    return rv_fuzz_outcome(config, &error);
}

/* What is taken is also run for ten minutes, unless a count is so large that this would be slow. */
static bool run_plan(const GString *input, const RvSimPlan *plan, const RvCatalog *catalog)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    RvSimRun run = {
        .name = "f", .plan = plan, .catalog = catalog, .start = 1767225600, .until = 600000};
    GError *error = NULL;

    if (g_regex_match_simple("(replicas|parallelism|minMember)\\W*\\w{4}", input->str,
                             G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return true;

    g_autoptr(RvSummary) summary = rv_sim_run(&run, warnings, &error);

    return rv_fuzz_outcome(summary, &error);
}

static bool manifests(const GString *input)
{
    static RvCatalog *catalog;
    g_autoptr(RvManifests) set = rv_manifests_new();
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(RvManifest));
    GError *error = NULL;

    if (!catalog)
        catalog = rv_catalog_builtin();
    if (!rv_fuzz_outcome(rv_manifests_read(set, rv_fuzz_file(input), &error), &error))
        return false;
    for (size_t i = 0; rv_manifests_get(set, i); i++)
        g_array_append_vals(all, rv_manifests_get(set, i), 1);

    g_autoptr(RvSimPlan) plan = rv_sim_plan_new(all, catalog, (RvKarpenterGates){0}, &error);

    return rv_fuzz_outcome(plan, &error) && run_plan(input, plan, catalog);
}

static void check_same(RvJson value, const RvYaml *node)
{
    RvJsonType type = rv_json_type(value);
    size_t at = 0;

    g_assert_cmpuint(node->count, ==, rv_json_length(value));
    g_assert_true((type == RV_JSON_MISSING) == (node->type == RV_YAML_NULL));
    if (type == RV_JSON_STRING)
        g_assert_cmpstr(node->text, ==, rv_json_string(value));
    if (type == RV_JSON_INTEGER)
        g_assert_cmpint(g_ascii_strtoll(node->text, NULL, 10), ==,
                        rv_json_integer(value, INT64_MAX));
    RV_JSON_EACH (item, value)
        check_same(item.value, node->values[at++]);
    RV_JSON_EACH_MEMBER (member, value) {
        g_assert_cmpstr(node->keys[at]->text, ==, member.key);
        check_same(member.value, node->values[at++]);
    }
}

/* Whatever the JSON parser takes, the tree reads alike. */
static bool summaries(const GString *input)
{
    g_autoptr(RvJsonParser) parser = rv_json_parser_new();
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    RvJson root = {0};

    if (!rv_json_parse(parser, input->str, input->len, &root, NULL))
        return false;
    check_same(root, rv_tree_read(input->str, memory));
    return true;
}

const RvFuzzTarget rv_fuzz_sim[] = {
    {"queues", queues}, {"manifests", manifests}, {"summary", summaries}, {0}};
