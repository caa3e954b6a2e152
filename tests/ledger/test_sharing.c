/* No network file system can be had here, so statfs() is played. */
#include <sys/vfs.h>
#include <unistd.h>

#include "base/log.h"
#include "base/scratch.h"
#include "ledger/ledger.h"

typedef struct {
    const char *name;
    long type;
    bool linked;
    const char *warning; /* NULL for none */
} Case;

static const Case cases[] = {
    {"/sharing/ext4", 0xEF53, false, NULL},
    {"/sharing/nfs", 0x6969, false, "l.db: is on NFS, where use from two hosts"},
    {"/sharing/smb", 0xFE534D42, false, "l.db: is on SMB,"},
    {"/sharing/lustre", 0x0BD00BD0, false, "l.db: is on Lustre,"},
    {"/sharing/weka", 0x18031977, false, "l.db: is on WekaFS,"},
    {"/sharing/hard-link", 0xEF53, true, "l.db: has another hard link"},
};

static long played_type;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int statfs(const char *path G_GNUC_UNUSED, struct statfs *found)
{
    found->f_type = played_type;
    return 0;
}

static void keep(RvLogLevel level G_GNUC_UNUSED, const char *message, void *messages)
{
    g_ptr_array_add(messages, g_strdup(message));
}

static void open_once(RvLedgerMode mode)
{
    g_autoptr(RvLedger) ledger = rv_ledger_open("l.db", mode, NULL);

    g_assert_nonnull(ledger);
}

/* In a process of its own, since one process warns only once. */
static void test_case(const void *data)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }

    const Case *row = data;
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);

    scratch_enter();
    rv_log_divert(keep, messages);
    open_once(RV_LEDGER_WRITE);
    played_type = row->type;
    g_assert_true(!row->linked || link("l.db", "other.db") == 0);
    open_once(RV_LEDGER_READ);
    g_assert_cmpuint(messages->len, ==, 0);

    open_once(RV_LEDGER_WRITE);
    open_once(RV_LEDGER_WRITE);
    g_assert_cmpuint(messages->len, ==, row->warning != NULL);
    g_assert_true(!row->warning || strstr(messages->pdata[0], row->warning));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_case);
    return g_test_run();
}
