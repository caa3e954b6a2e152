/* check.h - writing a health check: one RvCheck, and a row in one of the three tables below.
 *
 *     static void check_uptime(RvCheckRun *run)
 *     {
 *         g_autofree char *text = rv_host_read(run, "/proc/uptime");
 *
 *         if (!text)
 *             return;
 *         rv_check_looked(run, "proc");
 *         if (atoi(text) < rv_check_integer(run, "least"))
 *             rv_check_report(run, RV_WARN, "up for only %d s", atoi(text));
 *     }
 *
 * The one rule: a check that has not said that it looked is never OK. It is SKIPPED, and its
 * message gives the fix for each source. Say so only once a source has shown what it should.
 *
 * A check and its probes run in a child process, which is killed, or else abandoned, when time is
 * up. So they may block, and what they reported by then counts. They print nothing on stdout. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/yaml.h"
#include "model/health.h"

typedef struct RvCheckRun RvCheckRun;

typedef enum {
    RV_PROLOG = 1 << 0, /* before each job: only what takes well under a millisecond or two */
    RV_EPILOG = 1 << 1,
    RV_PERIODIC = 1 << 2, /* what a bare `reeve check` runs */
} RvProfile;

#define RV_ALWAYS (RV_PROLOG | RV_EPILOG | RV_PERIODIC)

/* `--list` takes a source to be there if each of `path`, `program` and `probe` that is set is. */
typedef struct {
    const char *name; /* such as "kmsg" or "nvidia-smi" */
    const char *fix;  /* what to do where it is missing: "mount the host's /var/log, ..." */
    const char *path; /* readable, under the host's root */
    const char *program;
    bool (*probe)(RvCheckRun *run);
} RvCheckSource;

typedef enum {
    RV_SETTING_TEXT,     /* rv_check_text() */
    RV_SETTING_LIST,     /* rv_check_list(); "a,b" as a default and with --set */
    RV_SETTING_FLAG,     /* rv_check_flag() */
    RV_SETTING_INTEGER,  /* rv_check_integer(); not negative */
    RV_SETTING_DURATION, /* rv_check_integer(), in seconds */
    RV_SETTING_BYTES,    /* rv_check_integer(); written like 15Mi */
    RV_SETTING_REAL,     /* rv_check_real(); not negative */
    RV_SETTING_PERCENT,  /* rv_check_real(); 0 to 100, with or without a % */
} RvSettingType;

/* Every check also has `enabled` and `timeout`. */
typedef struct {
    const char *key;
    RvSettingType type;
    const char *fallback; /* the default as a user would write it; NULL for none */
    const char *help;
} RvCheckSetting;

typedef struct {
    const char *name, *summary;
    const char *needs;              /* in a few words, for --list */
    const RvCheckSource *sources;   /* in order of preference; ended by {0} */
    const RvCheckSetting *settings; /* ended by {0}; may be NULL */
    unsigned profiles;              /* RvProfile; with 0 it runs only if asked for */
    /* Checks of one group run in turn in one process, and so share rv_check_shared(). A process
     * costs about half a millisecond: put those that only read /proc and /sys in "quick". NULL
     * is a process of its own. */
    const char *group;
    int timeout_seconds;   /* the default; 0 is the common one */
    bool hang_is_critical; /* running out of time is the fault itself; else it is UNKNOWN */
    bool cluster_wide;     /* its result is not about this node, so nothing acts on it */
    bool cluster_wide_without_node; /* the same, unless there is a --node */
    void (*run)(RvCheckRun *run);
} RvCheck;

/* NULL-ended. */
extern const RvCheck *const rv_checks_cluster[], *const rv_checks_gpu[], *const rv_checks_host[];

/* For --learn: appends this node's manifest. `run` has no settings, and is in the main process. */
bool rv_checks_learn(RvCheckRun *run, GString *manifest, GError **error);

typedef struct RvApi RvApi;
typedef struct RvSlurm RvSlurm;

/* NULL where not given. */
typedef struct {
    const char *host_root; /* where the host's / is mounted */
    const char *node, *slurm_node;
    bool node_is_here; /* `node` is from $NODE_NAME */
    const char *kernel_log, *manifest;
    const char *state_dir; /* never NULL, but see rv_check_state_path() */
    bool clear;            /* forget the faults that are kept */
    bool dry_run;          /* a check whose settings tell it to act only reports */
    const char *kubeconfig, *context;
    const char *const *namespaces;
    RvSlurm *(*open_slurm)(const void *data, GError **error);
    const void *slurm_data;
    bool slurm_by_rest;
    const RvYaml *jobs_section; /* of the config file; see model/join_keys.h */
} RvCheckOptions;

const RvCheckOptions *rv_check_options(const RvCheckRun *run);
const RvCheck *rv_check_self(const RvCheckRun *run);

/* Reporting */

/* The check has seen what it judges, in `source`. Several sources are all shown. */
void rv_check_looked(RvCheckRun *run, const char *source);
/* Why `source` showed nothing. It is told, with the source's fix, if no other did. */
void rv_check_blind(RvCheckRun *run, const char *source, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* There is nothing to judge here, or the check is not set up: SKIPPED with just this message,
 * unless something worse than OK is reported. */
void rv_check_skip(RvCheckRun *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* One finding. The worst sets the status. The message lists them worst first, and counts those that
 * do not fit; RV_OK ones show only if all are. Use RV_UNKNOWN for a part that could not be seen. */
void rv_check_report(RvCheckRun *run, RvHealth status, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Names what is waited for, like "/scratch", for the message if time runs out. */
void rv_check_awaits(RvCheckRun *run, const char *what);

/* Settings. They were validated before the run. One with no value is NULL, empty, false or 0. */

bool rv_check_has(const RvCheckRun *run, const char *key);
const char *rv_check_text(const RvCheckRun *run, const char *key);
const char *const *rv_check_list(const RvCheckRun *run, const char *key); /* never NULL */
bool rv_check_flag(const RvCheckRun *run, const char *key);
int64_t rv_check_integer(const RvCheckRun *run, const char *key);
double rv_check_real(const RvCheckRun *run, const char *key);
/* Whether a pattern of a list fits, in any letter case. */
bool rv_check_fits(const RvCheckRun *run, const char *key, const char *word);

/* Looking */

/* `path` under --host-root, or as it is without one. The caller frees it. */
char *rv_check_path(const RvCheckRun *run, const char *path);
/* A file in the state folder, which this makes. The caller frees it. */
char *rv_check_state_path(const RvCheckRun *run, const char *name, GError **error);

/* The time that the check gets. */
int rv_check_seconds(const RvCheckRun *run);
bool rv_check_has_program(const char *name);

typedef struct {
    int status; /* the exit code */
    char *output, *errors;
} RvCommandOutput;

void rv_command_output_clear(RvCommandOutput *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RvCommandOutput, rv_command_output_clear)

#define RV_MAX_COMMAND_OUTPUT ((size_t)64 * 1024 * 1024)

/* True if the program ran and exited, with any code. One that prints too much fails, and `output`
 * has the start. If it runs out of the check's time, it is killed with its process group, the check
 * ends as hung, and this does not return. */
bool rv_check_command(RvCheckRun *run, const char *const *argv, RvCommandOutput *output,
                      GError **error);

/* One costly look for a whole group. */
typedef struct {
    void *(*make)(RvCheckRun *run, GError **error);
    GDestroyNotify free;
} RvSharedLook;

/* Calls `make` once for the group; each caller gets its result, or its error. `look` is static. If
 * `make` hangs, so have all the group's remaining checks, at once. Each caller reports for itself.
 */
void *rv_check_shared(RvCheckRun *run, const RvSharedLook *look, GError **error);

/* Made on first use, and owned by the group. NULL if none is configured. */
RvApi *rv_check_api(RvCheckRun *run, GError **error);
RvSlurm *rv_check_slurm(RvCheckRun *run, GError **error);

/* The Kubernetes node that we are on: --node, else $NODE_NAME, else the host's name. */
const char *rv_check_node_name(const RvCheckRun *run);
