#include "base/json_write.h"
#include "base/log.h"
#include "base/text.h"
#include "kube/call.h"
#include "lab/kubelet.h"
#include "lab/state.h"
#include "sim/shape.h"

/* These are in true time, as the real node controller is the judge of them. */
#define LEASE_SECONDS 40
#define RENEW_SECONDS 10
#define RENEWALS_PER_SECOND 20 /* of all nodes; they go before all else, and would starve it */
#define SLOWEST_RENEWAL 600    /* the lab's node controller bears half an hour of silence */
#define SLOWEST_ATTACHED 20    /* and one of usual settings 40 seconds */
#define RENEWALS_PER_HEARTBEAT 30

#define NOTICE_SECONDS 120
#define USUAL_SIZE "{\"cpu\":\"32\",\"memory\":\"128Gi\",\"pods\":\"110\"}"

typedef struct {
    RvKubelets *all;
    char name[];
} Renewal;

static void patch_status(const RvKubelets *all, const RvKubelet *kubelet, GString *members)
{
    g_autofree char *lane = rv_lab_node_path(kubelet->name);
    g_autofree char *path = g_strconcat(lane, "/status", NULL);

    g_string_append(g_string_prepend(members, "{\"status\":"), "}}");
    rv_send(all->lab->sender, &(RvSend){.verb = RV_SEND_STRATEGIC,
                                        .path = path,
                                        .body = members->str,
                                        .lane = lane,
                                        .rank = RV_SEND_FIRST});
}

static void put_lease(GString *out, const RvKubelet *kubelet, int64_t now)
{
    g_autofree char *time = g_strdup_printf("%.19s.%06dZ", rv_time_text(now / G_USEC_PER_SEC).text,
                                            (int)(now % G_USEC_PER_SEC));

    g_string_append(out, "{\"spec\":{");
    rv_json_put_string(out, "renewTime", time);
    if (!kubelet->leased) {
        rv_json_put_string(out, "holderIdentity", kubelet->name);
        rv_json_put_integer(out, "leaseDurationSeconds", LEASE_SECONDS);
        g_string_append(out, "},\"metadata\":{");
        rv_json_put_string(out, "name", kubelet->name);
        g_string_append(out, ",\"ownerReferences\":[{\"apiVersion\":\"v1\",\"kind\":\"Node\"");
        rv_json_put_string(out, "name", kubelet->name);
        rv_json_put_string(out, "uid", kubelet->uid);
        g_string_append(out, "}]");
    }
    g_string_append(out, "}}");
}

static void on_renewed(const RvSent *sent, void *data)
{
    const Renewal *renewal = data;
    RvKubelet *kubelet = g_hash_table_lookup(renewal->all->nodes, renewal->name);

    if (!kubelet)
        return;
    kubelet->renewing = false;
    kubelet->leased = !sent->message || sent->status == 409;
    if (sent->status == 409 && rv_kubelet_works(kubelet)) {
        rv_kubelets_plan(renewal->all, &kubelet->heartbeat, 0);
        rv_lab_wake(renewal->all->lab);
    } else if (!kubelet->leased && sent->status != 404) {
        rv_log_warn("cannot renew the lease of node %s: %s", renewal->name, sent->message);
    }
}

static void renew_lease(RvKubelets *all, RvKubelet *kubelet, int64_t now)
{
    g_autofree char *path = rv_kube_path("coordination.k8s.io/v1", "leases", "kube-node-lease",
                                         kubelet->leased ? kubelet->name : NULL);
    g_autoptr(GString) lease = g_string_new(NULL);
    size_t size = strlen(kubelet->name) + 1;
    Renewal *renewal = g_malloc(sizeof(Renewal) + size);

    renewal->all = all;
    memcpy(renewal->name, kubelet->name, size);
    put_lease(lease, kubelet, now);
    kubelet->renewing = true;
    rv_send(all->lab->sender, &(RvSend){.verb = kubelet->leased ? RV_SEND_MERGE : RV_SEND_CREATE,
                                        .path = path,
                                        .body = lease->str,
                                        .rank = RV_SEND_FIRST,
                                        .on_done = on_renewed,
                                        .data = renewal,
                                        .free_data = g_free});
}

int rv_kubelets_renewal_seconds(unsigned nodes, bool attached)
{
    unsigned slowest = attached ? SLOWEST_ATTACHED : SLOWEST_RENEWAL;

    return (int)CLAMP(nodes / RENEWALS_PER_SECOND, RENEW_SECONDS, slowest);
}

static void beat(RvKubelets *all, void *self)
{
    RvKubelet *kubelet = self;
    int64_t now = rv_kubelets_now(all);
    int period =
        rv_kubelets_renewal_seconds(g_hash_table_size(all->nodes), all->lab->options.attached);

    if (!kubelet->renewing)
        renew_lease(all, kubelet, now);
    if (++kubelet->renewals % RENEWALS_PER_HEARTBEAT == 0) {
        g_autoptr(GString) status = g_string_new("{\"conditions\":[{\"type\":\"Ready\"");

        rv_json_put_string(status, "lastHeartbeatTime", rv_time_text(now / G_USEC_PER_SEC).text);
        patch_status(all, kubelet, g_string_append(status, "}]"));
    }
    /* On a whole second, so that many nodes share one wake-up. */
    rv_kubelets_plan(all, &kubelet->heartbeat,
                     (now / G_USEC_PER_SEC + period + g_random_int_range(0, period / 5)) *
                         G_USEC_PER_SEC);
}

static void drain(RvKubelets *all, void *self)
{
    static const RvTaint taint = {"karpenter.sh/disrupted", "", RV_NO_SCHEDULE};
    RvKubelet *kubelet = self;
    const RvDriver *driver = &all->lab->driver;
    RvSimNode *node = rv_world_find_node(all->lab->world, kubelet->name);
    int64_t now = rv_kubelets_now(all);

    if (!node)
        return;
    if (now >= kubelet->reclaimed) {
        rv_log_info("node %s is reclaimed after its interruption notice", kubelet->name);
        driver->remove_node(driver->self, node, "interrupted");
        return;
    }
    if (!rv_node_class_has_taint(node->class, taint.key))
        driver->taint(driver->self, node, &taint, true);
    for (uint32_t i = node->pod_count; i--;)
        if (!rv_sim_is_daemon(node->pods[i]) && !node->pods[i]->deleting)
            driver->evict(driver->self, node->pods[i]);
    rv_kubelets_plan(all, &kubelet->interruption, MIN(now + G_USEC_PER_SEC, kubelet->reclaimed));
}

static const char *readiness(RvJson status)
{
    RV_JSON_EACH (condition, rv_json_get(status, "conditions"))
        if (rv_text_is(rv_json_get_string(condition.value, "type"), "Ready"))
            return rv_json_get_string(condition.value, "status");
    return "";
}

static void report(const RvKubelets *all, const RvKubelet *kubelet, RvJson node)
{
    RvJson status = rv_json_get(node, "status");
    RvJson allocatable = rv_json_get(status, "allocatable");
    g_autoptr(GString) members = g_string_new("{");

    if (rv_text_is(readiness(status), kubelet->failed ? "Unknown" : "True"))
        return;
    if (kubelet->failed) {
        rv_json_open(members, "conditions", '[');
        rv_lab_put_condition(members, "Ready", "Unknown", "NodeStatusUnknown",
                             "\"reeve lab fail\" stopped this node's kubelet",
                             rv_kube_client_now(all->lab->client));
        rv_json_close(members, ']');
    } else {
        rv_lab_put_node_health(members, all->lab, rv_json_at(node, "metadata.labels"));
    }
    /* The server fills in allocatable from capacity by itself. */
    if (!rv_json_length(allocatable))
        rv_json_put_raw(members, "capacity", USUAL_SIZE);
    else if (!rv_json_length(rv_json_get(status, "capacity")))
        rv_json_put_value(members, "capacity", allocatable);
    patch_status(all, kubelet, members);
}

static void notice_interruption(RvKubelets *all, RvKubelet *kubelet, const char *date)
{
    RvTime given = 0;

    if (!*date || kubelet->reclaimed)
        return;

    int64_t now = rv_kubelets_now(all);
    bool old = rv_time_parse(date, &given) && (given + 2) * G_USEC_PER_SEC < now;

    kubelet->reclaimed = (old ? given * G_USEC_PER_SEC : now) +
                         (int64_t)NOTICE_SECONDS * G_USEC_PER_SEC / all->lab->options.speed;
    rv_log_info("node %s has an interruption notice, and is being drained", kubelet->name);
    rv_lab_event(
        all->lab, &(RvLabSubject){"v1", "Node", NULL, kubelet->name, kubelet->name},
        &(RvLabEvent){"reeve-lab", "SpotInterrupted", "The node is being reclaimed", true});
    rv_kubelets_plan(all, &kubelet->interruption, 0);
}

static void put(void *self, RvJson node)
{
    RvKubelets *all = self;
    RvJson metadata = rv_json_get(node, "metadata");
    RvJson annotations = rv_json_get(metadata, "annotations");
    RvKubelet *kubelet = rv_kubelets_find(all, rv_json_get_string(metadata, "name"));
    bool worked = rv_kubelet_works(kubelet), had_failed = kubelet->failed;

    if (!kubelet->uid) {
        kubelet->uid = g_strdup(rv_json_get_string(metadata, "uid"));
        kubelet->heartbeat = (RvChore){.run = beat, .self = kubelet};
        kubelet->interruption = (RvChore){.run = drain, .self = kubelet};
    }
    kubelet->ours = rv_lab_owns_object(all->lab, node);
    kubelet->failed = kubelet->ours && *rv_json_get_string(annotations, RV_LAB_FAILED);
    if (kubelet->failed != had_failed)
        rv_log_info("node %s has %s", kubelet->name, had_failed ? "recovered" : "failed");
    if (rv_kubelet_works(kubelet) != worked) {
        rv_kubelets_plan(all, &kubelet->heartbeat, worked ? INT64_MAX : 0);
        rv_kubelet_replan_pods(all, kubelet);
    }
    if (!kubelet->ours)
        return;
    report(all, kubelet, node);
    notice_interruption(all, kubelet, rv_json_get_string(annotations, RV_LAB_INTERRUPTED));
}

static void drop(void *self, const char *namespace G_GNUC_UNUSED, const char *name)
{
    RvKubelets *all = self;
    RvKubelet *kubelet = rv_kubelets_find(all, name);

    if (kubelet->ours)
        rv_kubelet_lose_pods(all, kubelet);
    g_clear_pointer(&kubelet->uid, g_free);
    kubelet->ours = kubelet->failed = kubelet->leased = false;
    kubelet->reclaimed = 0;
    rv_kubelets_plan(all, &kubelet->heartbeat, INT64_MAX);
    rv_kubelets_plan(all, &kubelet->interruption, INT64_MAX);
    rv_kubelet_replan_pods(all, kubelet);
    rv_kubelets_forget_if_idle(all, kubelet);
}

const RvListener rv_kubelet_nodes = {put, drop};
