#include "sim/agenda.h"

#define ITEMS 20000

static void test_agenda_keeps_order(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree RvMillis *times = g_new(RvMillis, ITEMS);
    RvAgenda *agenda = rv_agenda_new();
    const RvMillis *last = NULL;
    RvMillis now = 0;

    for (int added = 0, taken = 0; taken < ITEMS;) {
        if (added < ITEMS && (added == taken || g_rand_int_range(random, 0, 5) < 3)) {
            times[added] = now + ((RvMillis)g_rand_int_range(random, 0, 9)
                                  << 3 * g_rand_int_range(random, 0, 13));
            rv_agenda_add(agenda, times[added], &times[added]);
            added++;
            continue;
        }
        now = rv_agenda_next(agenda);
        g_assert_null(rv_agenda_take(agenda, now - 1));

        const RvMillis *item = rv_agenda_take(agenda, now);

        g_assert_cmpint(*item, ==, now);
        g_assert_true(!last || *last < now || (*last == now && last < item));
        last = item;
        taken++;
    }
    g_assert_cmpint(rv_agenda_next(agenda), ==, RV_NEVER);
    rv_agenda_free(agenda);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/agenda/keeps-order", test_agenda_keeps_order);
    return g_test_run();
}
