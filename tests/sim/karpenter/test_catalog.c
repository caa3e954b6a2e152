#include "sim/karpenter/catalog.h"

#define SIZE "resources: {cpu: 2, memory: 4Gi}"
#define TYPE(offering) "- {name: t, " SIZE ",\n   offerings: [{" offering "}]}\n"

typedef struct {
    const char *name, *text, *message;
} Refusal;

static const Refusal refusals[] = {
    {"/catalog/not-a-list", "name: t", "f:1: a file of instance types must be a list"},
    {"/catalog/empty", "[]", "f:1: there are no instance types"},
    {"/catalog/no-name", "- 5", "f:1: an instance type needs a name"},
    {"/catalog/twice", TYPE("price: 1") TYPE("price: 2"), "f:3: instance type t is listed twice"},
    {"/catalog/no-memory", "- {name: t, resources: {cpu: 1}}",
     "f:1: t needs \"resources\" with cpu and memory"},
    {"/catalog/no-offering", "- {name: t, " SIZE "}", "f:1: t has no offerings"},
    {"/catalog/no-price", TYPE("zone: a"), "f:2: an offering of t has no price"},
    {"/catalog/negative", TYPE("price: -1"),
     "f:2: price: \"-1\" is not a decimal; write it like 2.50"},
    {"/catalog/dear", TYPE("price: 1e7"), "f:2: a price may be at most 1000000 an hour"},
    {"/catalog/operator", TYPE("price: 1, requirements: [{key: k, operator: Exists}]"),
     "f:2: an offering's requirement needs a key, the operator In and values"},
};

static RvCatalog *read_catalog(const char *text, GPtrArray *warnings, GError **error)
{
    g_autoptr(RvYamlFile) file = rv_yaml_parse("f", 1, text, strlen(text), NULL);

    return rv_catalog_read(rv_yaml_document(file, 0), warnings, error);
}

static void test_refusal(const void *data)
{
    const Refusal *row = data;
    g_autoptr(GError) error = NULL;

    g_assert_null(read_catalog(row->text, NULL, &error));
    g_assert_error(error, RV_ERROR, RV_ERROR_INPUT);
    g_assert_cmpstr(error->message, ==, row->message);
}

static RvFinePrice price_of(const RvCatalog *catalog, const char *type, const char *zone,
                            const char *kind)
{
    RvFinePrice price = 0;

    return rv_catalog_price(catalog, type, zone, kind, &price) ? price : -1;
}

static const char *label_of(const RvInstanceType *type, const char *ending)
{
    for (guint i = 0; i < type->labels->len; i++)
        if (g_str_has_suffix(g_array_index(type->labels, RvKeyValue, i).key, ending))
            return g_array_index(type->labels, RvKeyValue, i).value;
    return NULL;
}

static char *resources_text(const RvResources *set)
{
    GString *text = g_string_new("");

    for (size_t i = 0; i < set->count; i++)
        g_string_append_printf(
            text, "%s=%s ", set->items[i].name,
            rv_decimal_text(rv_decimal_trim((RvDecimal){set->items[i].milli, 3})).text);
    return g_string_free(text, false);
}

static void test_both_forms(void)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(RvCatalog) catalog = read_catalog(
        "- {NAME: c-2x, Resources: {cpu: 2000m, memory: 4096Mi}, colour: red, Offerings: [\n"
        "   {capacityType: spot, zone: a, price: 0.019003238553599998},\n"
        "   {Price: 2.5e-1, Available: false, Requirements: [\n"
        "     {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]},\n"
        "     {Key: topology.kubernetes.io/zone, Operator: In, Values: [a, b]}]}]}\n",
        warnings, NULL);
    const RvInstanceType *type = rv_catalog_find(catalog, "c-2x");
    g_autofree char *allocatable = resources_text(&type->allocatable);

    g_assert_cmpint(price_of(catalog, "c-2x", "a", RV_SPOT), ==, 19003239);
    g_assert_cmpint(price_of(catalog, "c-2x", "b", RV_SPOT), ==, -1);
    g_assert_cmpint(price_of(catalog, "c-2x", "b", RV_ON_DEMAND), ==, 250000000);
    g_assert_cmpstr(allocatable, ==, "cpu=1.9 memory=4284481536 pods=110 ");
    g_assert_cmpstr(label_of(type, "kwok.sh/instance-family"), ==, "c");
    g_assert_cmpstr(label_of(type, "kwok.sh/instance-size"), ==, "2");
    g_assert_cmpstr(label_of(type, "kwok.sh/instance-memory"), ==, "4Gi");
    g_assert_null(label_of(type, "aws/instance-family"));
    g_assert_false(catalog->illustrative);
    g_assert_cmpuint(warnings->len, ==, 1);
    g_assert_cmpstr(warnings->pdata[0], ==, "f:1: the field \"colour\" is ignored");
}

static void test_builtin(void)
{
    g_autoptr(RvCatalog) catalog = rv_catalog_builtin();
    const RvInstanceType *type = rv_catalog_find(catalog, "r7g.16xlarge");

    g_assert_cmpuint(catalog->types->len, ==, 178);
    g_assert_true(catalog->illustrative);
    g_assert_cmpuint(type->offerings->len, ==, 4);
    g_assert_cmpstr(label_of(type, RV_LABEL_ARCH), ==, "arm64");
    g_assert_cmpstr(label_of(type, "kwok.sh/instance-size"), ==, "16xlarge");
    g_assert_cmpstr(label_of(type, "aws/instance-memory"), ==, "524288");
    g_assert_null(rv_catalog_find(catalog, "r7g.24xlarge"));
    g_assert_cmpstr(label_of(rv_catalog_find(catalog, "p5.48xlarge"), "gpu-count"), ==, "8");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        g_test_add_data_func(refusals[i].name, &refusals[i], test_refusal);
    g_test_add_func("/catalog/both-forms", test_both_forms);
    g_test_add_func("/catalog/builtin", test_builtin);
    return g_test_run();
}
