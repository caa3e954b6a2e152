#include "lab/launch.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "lab/pki.h"
#include "lab/plane.h"
#include "lab/process.h"

/* Processes run in the folder "run", and paths are relative to it: a socket's whole path may be too
 * long for the kernel, and some flags split at a comma. etcd wants a socket named like HOST:PORT.
 */
#define SOCKET "etcd:2379"
#define PEER_SOCKET "etcd:2380"
#define KUBECONFIG "../pki/kubeconfig"
#define TOLERATION_SECONDS 300

typedef struct {
    RvLabFolder *folder;
    const RvLabPrograms *programs;
    GStrvBuilder *argv;
} Launch;

static void G_GNUC_PRINTF(2, 3) add(const Launch *launch, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *flag = g_strdup_vprintf(format, args);

    va_end(args);
    g_strv_builder_add(launch->argv, flag);
}

static const char *port_of(const RvLabFolder *folder, const char *name)
{
    g_autofree char *key = g_strconcat(name, "-port", NULL);

    return rv_lab_note(folder, key, "0");
}

const char *rv_lab_url(const RvLabFolder *folder, const char *name)
{
    g_autofree char *url = g_strdup_printf(
        "http%s://127.0.0.1:%s", rv_text_is(name, "apiserver") ? "s" : "", port_of(folder, name));

    return g_intern_string(url);
}

const char *rv_lab_etcd_socket(const RvLabFolder *folder)
{
    return rv_lab_path(folder, "run/" SOCKET);
}

static bool etcd(const Launch *launch, GError **error G_GNUC_UNUSED)
{
    unlink(rv_lab_etcd_socket(launch->folder));
    g_strv_builder_add_many(launch->argv, launch->programs->etcd, "--name=lab", "--logger=zap",
                            "--log-level=warn", "--listen-client-urls=unix://" SOCKET,
                            "--advertise-client-urls=unix://" SOCKET,
                            "--listen-peer-urls=unix://" PEER_SOCKET,
                            "--initial-advertise-peer-urls=unix://" PEER_SOCKET,
                            "--initial-cluster=lab=unix://" PEER_SOCKET, "--heartbeat-interval=50",
                            "--election-timeout=250", NULL);
    add(launch, "--data-dir=%s", rv_lab_path(launch->folder, "data/etcd"));
    return true;
}

/* Before 3.4.31 and 3.5.13, etcd fails every watch that names no version if WatchList is on. */
static bool breaks_watch_lists(const char *etcd_version)
{
    return g_regex_match_simple("^3\\.(4\\.([12]?[0-9]|30)|5\\.([0-9]|1[0-2]))$", etcd_version, 0,
                                0);
}

static bool apiserver(const Launch *launch, GError **error)
{
    RvLabFolder *folder = launch->folder;
    long seconds =
        TOLERATION_SECONDS / MAX(strtol(rv_lab_note(folder, RV_NOTE_SPEED, "1"), NULL, 10), 1);

    if (!rv_lab_choose_port(folder, "apiserver-port", error) ||
        !rv_lab_write_kubeconfigs(folder, rv_lab_url(folder, "apiserver"), error))
        return false;
    /* No container could use a token, and a new node is ready at once. */
    g_strv_builder_add_many(
        launch->argv, launch->programs->apiserver,
        "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none", "--etcd-servers=unix://" SOCKET,
        "--tls-cert-file=../pki/server.crt", "--tls-private-key-file=../pki/server.key",
        "--authorization-mode=RBAC", "--service-account-issuer=https://reeve-lab.invalid",
        "--service-account-key-file=../pki/accounts.key",
        "--service-account-signing-key-file=../pki/accounts.key",
        "--service-cluster-ip-range=10.96.0.0/16", "--allow-privileged=true", "--profiling=false",
        "--shutdown-watch-termination-grace-period=1s", NULL);
    add(launch, "--client-ca-file=%s", rv_lab_path(folder, "pki/ca.crt"));
    add(launch, "--secure-port=%s", port_of(folder, "apiserver"));
    add(launch, "--default-not-ready-toleration-seconds=%ld", MAX(seconds, 5));
    add(launch, "--default-unreachable-toleration-seconds=%ld", MAX(seconds, 5));
    if (breaks_watch_lists(rv_lab_program_version(launch->programs->etcd)))
        add(launch, "--feature-gates=WatchList=false");
    return true;
}

/* A node that is made to fail says so at once. Silence only means that Reeve is busy or stopped. */
static bool controllers(const Launch *launch, GError **error G_GNUC_UNUSED)
{
    g_strv_builder_add_many(
        launch->argv, launch->programs->controllers, "--secure-port=0", "--leader-elect=false",
        "--root-ca-file=../pki/ca.crt", "--service-account-private-key-file=../pki/accounts.key",
        "--flex-volume-plugin-dir=flex", "--kube-api-qps=500", "--kube-api-burst=1000",
        "--node-eviction-rate=10", "--node-monitor-grace-period=30m", NULL);
    add(launch, "--kubeconfig=%s", rv_lab_path(launch->folder, "pki/kubeconfig"));
    return true;
}

/* It answers to YuniKorn's name too, so that the same manifests work, and has no rate limit. */
static bool scheduler(const Launch *launch, GError **error)
{
    const char *path = rv_lab_path(launch->folder, "run/scheduler.yaml");

    g_strv_builder_add_many(launch->argv, launch->programs->scheduler, "--secure-port=0", NULL);
    add(launch, "--config=%s", path);
    return rv_lab_write_file(path,
                             "apiVersion: kubescheduler.config.k8s.io/v1\n"
                             "kind: KubeSchedulerConfiguration\n"
                             "leaderElection: {leaderElect: false}\n"
                             "clientConnection: {kubeconfig: " KUBECONFIG
                             ", qps: 100000, burst: 100000}\n"
                             "profiles:\n"
                             "  - schedulerName: default-scheduler\n"
                             "  - schedulerName: yunikorn\n",
                             error);
}

static bool reeve(const Launch *launch, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);

    unlink(rv_lab_path(launch->folder, RV_LAB_READY_FILE));
    g_strv_builder_add_many(launch->argv, self, "lab", "run", "--dir", launch->folder->path, NULL);
    return self && rv_lab_choose_port(launch->folder, "reeve-port", error);
}

static bool prometheus(const Launch *launch, GError **error)
{
    RvLabFolder *folder = launch->folder;
    const char *path = rv_lab_path(folder, "run/prometheus.yaml");
    g_autofree char *config = g_strdup_printf(
        "global: {scrape_interval: 5s}\nscrape_configs:\n  - job_name: reeve\n"
        "    honor_labels: true\n    static_configs: [{targets: ['127.0.0.1:%s']}]\n",
        port_of(folder, "reeve"));

    if (!rv_lab_choose_port(folder, "prometheus-port", error))
        return false;
    add(launch, "%s", launch->programs->prometheus);
    add(launch, "--config.file=%s", path);
    add(launch, "--storage.tsdb.path=../data/prometheus");
    add(launch, "--web.listen-address=127.0.0.1:%s", port_of(folder, "prometheus"));
    return rv_lab_write_file(path, config, error);
}

bool rv_lab_launch(RvLabFolder *folder, const RvLabPrograms *programs, const char *name,
                   GError **error)
{
    static const struct {
        const char *name;
        bool (*describe)(const Launch *launch, GError **error);
    } processes[] = {
        {"etcd", etcd},
        {"apiserver", apiserver},
        {"controllers", controllers},
        {"kube-scheduler", scheduler},
        {"reeve", reeve},
        {"prometheus", prometheus},
    };
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    for (size_t i = 0; i < G_N_ELEMENTS(processes); i++)
        if (rv_text_is(processes[i].name, name) &&
            !processes[i].describe(&(Launch){folder, programs, builder}, error))
            return false;

    g_auto(GStrv) argv = g_strv_builder_end(builder);

    return rv_lab_process_start(folder, name, (const char *const *)argv, error);
}
