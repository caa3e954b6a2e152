#include "model/job_split.h"

static void test_parts_add_up(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);

    for (int round = 0; round < 2000; round++) {
        size_t count = (size_t)g_rand_int_range(random, 1, 8);
        RvTres total, shares[8];
        RvNodePart parts[8];
        int64_t cpu = 0, memory = 0, gpus = 0, shared = 0;

        rv_tres_restore(&total, g_rand_int_range(random, 1, 100), g_rand_int(random),
                        g_rand_int_range(random, 0, 9), round % 3 ? "" : "a100:1,h100:2");
        for (size_t i = 0; i < count; i++) {
            rv_tres_restore(&shares[i], g_rand_int_range(random, 0, 9), g_rand_int(random),
                            g_rand_int_range(random, 0, 3), "");
            shared += round % 2 * shares[i].gpus;
        }
        rv_job_split(&total, round % 2 ? shares : NULL, count, parts);
        for (size_t i = 0; i < count; i++) {
            cpu += parts[i].cpu_milli;
            memory += parts[i].memory_bytes;
            for (size_t k = 0; k < parts[i].kinds; k++)
                gpus += parts[i].gpus[k].milli;
        }
        g_assert_cmpint(cpu, ==, total.cpus * 1000);
        g_assert_cmpint(memory, ==, total.memory_bytes);
        g_assert_cmpint(gpus, ==, (total.gpus ? total.gpus : shared) * 1000);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/job-split/parts-add-up", test_parts_add_up);
    return g_test_run();
}
