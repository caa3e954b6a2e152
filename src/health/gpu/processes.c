#include <signal.h>

#include "base/text.h"
#include "base/time.h"
#include "gpu/holder.h"
#include "health/gpu/survey.h"
#include "health/host/view.h"

#define HOST_PID_NAMESPACE "pid:[4026531836]" /* the kernel fixes this number */
#define HOST_PID_FIX RV_NVML_FIX ", and set hostPID"
#define PAUSE_MICROSECONDS 500000

static const RvCheckSetting settings[] = {
    RV_GPU_CHOICE,
    {"allow", RV_SETTING_LIST, "nv-hostengine,dcgm-exporter,nvidia-cuda-mps*,Xorg",
     "Programs that may hold a GPU; a name may hold *"},
    {"wait", RV_SETTING_DURATION, "6s", "How long processes get to end, and again after a kill"},
    {"kill", RV_SETTING_FLAG, "false", "Kill them; if that frees the GPUs, it is a warning"},
    {0},
};

/* To other PID namespaces the driver shows no processes but their own. */
static bool has_host_pids(const RvCheckRun *run)
{
    g_autofree char *path = rv_check_path(run, "/proc/self/ns/pid");
    g_autofree char *told = g_file_read_link(path, NULL);
    g_autofree char *own = g_file_read_link("/proc/self/ns/pid", NULL);

    return !rv_is_contained() || !g_strcmp0(told ? told : own, HOST_PID_NAMESPACE);
}

static bool has_nvml(RvCheckRun *run)
{
    return has_host_pids(run) && rv_check_has_nvml(run);
}

static bool has_smi(RvCheckRun *run)
{
    return has_host_pids(run) && rv_check_has_smi(run);
}

static const RvCheckSource sources[] = {
    {"NVML", HOST_PID_FIX, .probe = has_nvml},
    {"nvidia-smi", "put it on PATH, and set hostPID", .probe = has_smi},
    {0},
};

typedef enum {
    COUNT,
    KILL,
    REPORT,
} Deed;

/* In a job's prolog or epilog, another job may rightly share the GPU. */
static bool is_stray(const RvCheckRun *run, const RvGpuHolder *holder)
{
    const char *job = g_getenv("SLURM_JOB_ID");

    if (holder->command && !holder->job_id && rv_check_fits(run, "allow", holder->command))
        return false;
    return !job || !holder->job_id || rv_text_is(job, holder->job_id);
}

static void tell(RvCheckRun *run, const RvGpu *gpu, RvHealth status, int pid,
                 const RvGpuHolder *holder)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (holder->command)
        g_string_append_printf(text, " (%s)", holder->command);
    if (holder->job_id || holder->pod_uid)
        g_string_append_printf(text, " of %s %s", holder->job_id ? "job" : "pod",
                               holder->job_id ? holder->job_id : holder->pod_uid);
    rv_check_gpu_report(run, gpu, status, "%s process %d%s",
                        status == RV_WARN ? "killed" : "held by", pid, text->str);
}

/* A PID is killed only if, in our own namespace, it is seen to hold a GPU. */
static unsigned for_strays(RvCheckRun *run, const RvGpuSurvey *survey, Deed deed)
{
    g_autofree char *hosts = rv_check_path(run, "/proc");
    const char *proc = g_file_test(hosts, G_FILE_TEST_IS_DIR) ? hosts : "/proc";
    unsigned count = 0;

    for (const RvGpu *gpu = survey->gpus; gpu < survey->gpus + survey->count; gpu++) {
        for (size_t i = 0; rv_check_gpu_is_chosen(run, gpu) && i < gpu->process_count; i++) {
            g_auto(RvGpuHolder) holder = {0};
            int pid = gpu->processes[i].pid;

            rv_gpu_holder_read(&holder, proc, pid);
            if (!gpu->processes[i].compute || !is_stray(run, &holder))
                continue;
            count++;
            if (deed == REPORT)
                tell(run, gpu, RV_CRITICAL, pid, &holder);
            if (deed == KILL && pid > 1 && rv_gpu_is_held_by("/proc", pid) && !kill(pid, SIGKILL))
                tell(run, gpu, RV_WARN, pid, &holder);
        }
    }
    return count;
}

/* Replaces `survey` by newer ones while it shows strays and time is left. */
static void await_idle(RvCheckRun *run, RvGpuSurvey **survey)
{
    int64_t end = g_get_monotonic_time() + rv_check_integer(run, "wait") * G_USEC_PER_SEC;

    while (for_strays(run, *survey, COUNT) && g_get_monotonic_time() < end) {
        g_usleep(PAUSE_MICROSECONDS);
        g_free(*survey);
        *survey = rv_gpus_read(&(RvGpuOptions){.timeout_seconds = (int)RV_DAY});
    }
}

static bool judge(RvCheckRun *run, const RvGpuSurvey *survey G_GNUC_UNUSED, const RvGpu *gpu)
{
    return rv_check_gpu_is_chosen(run, gpu) && rv_check_gpu_has(run, gpu, RV_GPU_PROCESSES);
}

static void check(RvCheckRun *run)
{
    g_autofree RvGpuSurvey *survey = g_memdup2(rv_check_survey(run, false), sizeof *survey);

    if (survey->outcome == RV_GPUS_SEEN && !has_host_pids(run)) {
        rv_check_blind(run, survey->source, "it shows only this container's processes");
        return;
    }
    if (!rv_check_sees_gpus(run, survey, RV_UNKNOWN) || !rv_check_any_gpu_is_chosen(run, survey))
        return;
    await_idle(run, &survey);
    if (rv_check_flag(run, "kill") && !rv_check_options(run)->dry_run &&
        for_strays(run, survey, KILL))
        await_idle(run, &survey);
    for_strays(run, survey, REPORT);
    rv_check_each_gpu(run, survey, judge, "processes");
}

const RvCheck rv_check_gpu_processes = {
    .name = "gpu-processes",
    .summary = "No stray process holds a GPU that should be idle",
    .needs = "the NVIDIA driver, and hostPID",
    .sources = sources,
    .settings = settings,
    .profiles = RV_EPILOG,
    .group = "gpu",
    .run = check,
};
