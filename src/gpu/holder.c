#include "gpu/holder.h"

#include "base/text.h"

#define UID_LENGTH 36

void rv_gpu_holder_clear(RvGpuHolder *holder)
{
    g_free(holder->command);
    g_free(holder->pod_uid);
    g_free(holder->job_id);
    g_free(holder->job_user);
    g_free(holder->job_name);
    g_free(holder->job_account);
    g_free(holder->job_partition);
    *holder = (RvGpuHolder){0};
}

static char *slurp(const char *proc, int pid, const char *name, size_t *length)
{
    g_autofree char *path = g_strdup_printf("%s/%d/%s", proc, pid, name);
    char *text = NULL;

    return g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

/* `unseen` is the answer if its descriptors cannot be listed. */
static bool has_device_open(const char *proc, int pid, bool unseen)
{
    g_autofree char *folder = g_strdup_printf("%s/%d/fd", proc, pid);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);

        if (target && strstr(target, "/dev/nvidia"))
            return true;
    }
    return !dir && unseen;
}

bool rv_gpu_is_held_by(const char *proc, int pid)
{
    return has_device_open(proc, pid, false);
}

/* Like /kubepods/burstable/podUID/, or with systemd kubepods-burstable-podUID.slice and _ for -. */
static char *find_pod(const char *cgroups)
{
    for (const char *at = cgroups; (at = strstr(at, "pod")); at++) {
        char *uid = g_strdelimit(g_strndup(at + strlen("pod"), UID_LENGTH), "_", '-');

        if (g_uuid_string_is_valid(uid))
            return uid;
        g_free(uid);
    }
    return NULL;
}

static char *find_job(const char *cgroups)
{
    const char *at = strstr(cgroups, "/job_"), *id = at ? at + strlen("/job_") : "";
    size_t digits = strspn(id, "0123456789");

    return digits && strchr("/\n", id[digits]) ? g_strndup(id, digits) : NULL;
}

static const char *variable(const char *environment, size_t length, const char *name)
{
    for (size_t at = 0; at < length; at += strlen(environment + at) + 1)
        if (rv_text_starts(environment + at, name) && environment[at + strlen(name)] == '=')
            return environment + at + strlen(name) + 1;
    return NULL;
}

static int64_t whole_number(const char *text)
{
    int64_t number = 0;

    return text && g_ascii_string_to_signed(text, 10, 0, UINT32_MAX, &number, NULL) ? number : 0;
}

static void read_environment(RvGpuHolder *holder, const char *text, size_t length)
{
    const char *id = variable(text, length, "SLURM_JOB_ID");

    if (!whole_number(id) || (holder->job_id && !rv_text_is(holder->job_id, id)))
        return;
    if (!holder->job_id)
        holder->job_id = g_strdup(id);
    holder->job_user = g_strdup(variable(text, length, "SLURM_JOB_USER"));
    holder->job_name = g_strdup(variable(text, length, "SLURM_JOB_NAME"));
    holder->job_account = g_strdup(variable(text, length, "SLURM_JOB_ACCOUNT"));
    holder->job_partition = g_strdup(variable(text, length, "SLURM_JOB_PARTITION"));
    holder->job_gpus = whole_number(variable(text, length, "SLURM_GPUS_ON_NODE"));
    holder->job_cpus = whole_number(variable(text, length, "SLURM_CPUS_ON_NODE"));
    holder->job_nodes = whole_number(variable(text, length, "SLURM_JOB_NUM_NODES"));
}

bool rv_gpu_holder_read(RvGpuHolder *holder, const char *proc, int pid)
{
    g_autofree char *cgroups = slurp(proc, pid, "cgroup", NULL);
    size_t length = 0;

    if (!cgroups || !has_device_open(proc, pid, true))
        return false;

    g_autofree char *environment = slurp(proc, pid, "environ", &length);

    holder->command = slurp(proc, pid, "comm", NULL);
    if (holder->command)
        g_strchomp(holder->command);
    holder->pod_uid = find_pod(cgroups);
    holder->job_id = find_job(cgroups);
    if (environment)
        read_environment(holder, environment, length);
    return true;
}
