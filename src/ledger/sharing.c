/* The users of a WAL database agree through memory that is mapped from a file named after it. So
 * they must be on one host, and open it by one name. */
#include "ledger/sharing.h"

#include <linux/magic.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/log.h"

static const char *network_system(const char *path)
{
    static const struct {
        uint32_t type;
        const char *name;
    } systems[] = {
        {NFS_SUPER_MAGIC, "NFS"},     {CIFS_SUPER_MAGIC, "SMB"}, {SMB2_SUPER_MAGIC, "SMB"},
        {CEPH_SUPER_MAGIC, "CephFS"}, {0x0BD00BD0, "Lustre"},    {0x47504653, "GPFS"},
        {0x19830326, "BeeGFS"},       {0x18031977, "WekaFS"},    {0xAAD7AAEA, "PanFS"},
    };
    struct statfs found = {0};

    if (statfs(path, &found) != 0)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++)
        if (systems[i].type == (uint32_t)found.f_type)
            return systems[i].name;
    return NULL;
}

void rv_sharing_warn(const char *path)
{
    static int warned;
    const char *system = network_system(path);
    struct stat file = {0};
    bool linked = stat(path, &file) == 0 && file.st_nlink > 1;

    if ((!system && !linked) || !g_atomic_int_compare_and_exchange(&warned, 0, 1))
        return;
    if (system)
        rv_log_warn("%s: is on %s, where use from two hosts at once can damage it; keep it on a "
                    "local disk, or in PostgreSQL",
                    path, system);
    if (linked)
        rv_log_warn("%s: has another hard link, and use under two names can damage it; make copies "
                    "with \"reeve ledger backup\"",
                    path);
}
