#include "lab/kubelet.h"

typedef struct {
    const char *name;
    unsigned nodes;
    bool attached;
    int seconds;
} Case;

static const Case cases[] = {
    {"/renewal/as-a-kubelet-does", 200, false, 10},
    {"/renewal/twenty-a-second", 10000, false, 500},
    {"/renewal/within-the-labs-grace", 100000, false, 600},
    {"/renewal/attached", 3, true, 10},
    {"/renewal/within-the-usual-grace", 10000, true, 20},
};

static void test_renewal(const void *data)
{
    const Case *row = data;

    g_assert_cmpint(rv_kubelets_renewal_seconds(row->nodes, row->attached), ==, row->seconds);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_renewal);
    return g_test_run();
}
