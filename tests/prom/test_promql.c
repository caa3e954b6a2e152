#include "base/error.h"
#include "prom/client.h"
#include "prom/promql.h"

static void test_matchers(void)
{
    static const struct {
        const char *typed, *query;
    } rows[] = {
        {"", NULL},
        {"{}", NULL},
        {"prod", NULL},
        {"cluster=", NULL},
        {"cluster==a", NULL},
        {"1a=b", NULL},
        {"a=\"b", NULL},
        {"a=\"b\\\"", NULL},
        {"a=b c=d", NULL},
        {"a=\"b\"} or up{c=\"d\"", NULL},
        {"a=\xff", NULL},
        {"cluster=prod", "cluster=\"prod\""},
        {"cluster=\"\"", "cluster=\"\""},
        {" { a = 'x,}' , b !~ \"y\\\"\" } ", "a='x,}',b!~\"y\\\"\""},
        {"a=~us-\\d+,b!=c", "a=~\"us-\\\\d+\",b!=\"c\""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *query = rv_promql_parse_matchers(rows[i].typed, &error);

        g_assert_cmpstr(query, ==, rows[i].query);
        if (!query)
            g_assert_error(error, RV_ERROR, RV_ERROR_USAGE);
    }
}

static void test_quoting(void)
{
    g_autoptr(GString) query = g_string_new(NULL);

    rv_promql_append_one_of(query, "pod", (const char *const[]){"a.b", "c|\"\n", NULL});
    g_assert_cmpstr(query->str, ==, "pod=~\"a\\\\.b|c\\\\|\\\"\\x0a\"");
}

static void test_steps(void)
{
    static const struct {
        const char *typed;
        int64_t seconds;
    } rows[] = {
        {"", 0},    {"0", 0},      {"-1m", 0},   {"1.5m", 0},   {"500ms", 0},
        {"1m5", 0}, {"25h", 0},    {"m", 0},     {"1d", 86400}, {"99999999999999999999s", 0},
        {"90", 90}, {"1m30s", 90}, {"15m", 900},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        int64_t seconds = 0;
        bool taken = rv_promql_parse_step(rows[i].typed, &seconds, NULL);

        g_assert_cmpint(taken, ==, rows[i].seconds != 0);
        g_assert_cmpint(taken ? seconds : 0, ==, rows[i].seconds);
    }
}

static void test_amounts(void)
{
    static const struct {
        const char *text;
        int64_t milli;
    } rows[] = {
        {"NaN", -1},
        {"+Inf", -1},
        {"-1", -1},
        {"", -1},
        {"1e+21", -1},
        {"1.2.3", -1},
        {"-0", 0},
        {"0.35000000000000003", 350},
        {"0.34999999999999998", 350},
        {"1e-07", 0},
        {"5e-04", 1},
        {"1.073741824e+09", INT64_C(1073741824000)},
        {"107374182.4", INT64_C(107374182400)},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        RvWide milli = 0;
        bool taken = rv_prom_amount(rows[i].text, 3, &milli);

        g_assert_cmpint(taken ? (int64_t)milli : -1, ==, rows[i].milli);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/promql/matchers", test_matchers);
    g_test_add_func("/promql/quoting", test_quoting);
    g_test_add_func("/promql/steps", test_steps);
    g_test_add_func("/promql/amounts", test_amounts);
    return g_test_run();
}
