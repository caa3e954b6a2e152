/* kubelet.h - what the files of the Nodes part share.
 *
 * It plays the kubelet of every node that the lab owns, from the API's objects and not from the
 * world: a pod starts when the API has bound it, whoever asked for that. */
#pragma once

#include "lab/lab.h"

/* Annotations on a Node, each with the date of the fault. */
#define RV_LAB_FAILED "reeve.dev/failed"
#define RV_LAB_INTERRUPTED "reeve.dev/interrupted"

typedef struct RvKubelets RvKubelets;

/* Something to do at a true instant, in microseconds. */
typedef struct RvChore {
    void (*run)(RvKubelets *all, void *self);
    void *self;
    int64_t due;
    GSequenceIter *place; /* NULL unless it is planned */
} RvChore;

/* For a node, or for the name of one to which pods are bound. */
typedef struct {
    char *name, *uid; /* `uid` is NULL while there is no such node */
    bool ours, failed, leased, renewing;
    int64_t reclaimed; /* when an interruption ends it; 0 for none */
    int renewals;
    GHashTable *pods; /* a set */
    RvChore heartbeat, interruption;
} RvKubelet;

struct RvKubelets {
    RvLab *lab;
    GHashTable *nodes; /* by name */
    GHashTable *pods;  /* by path */
    GSequence *chores;
    uint32_t last_address;
};

static inline bool rv_kubelet_works(const RvKubelet *kubelet)
{
    return kubelet->uid && kubelet->ours && !kubelet->failed;
}

/* By the API server's clock. */
int64_t rv_kubelets_now(const RvKubelets *all);
/* INT64_MAX takes it off the plan. */
void rv_kubelets_plan(RvKubelets *all, RvChore *chore, int64_t due);
/* The least time between two renewals of a node's lease. Chance adds up to a fifth. */
int rv_kubelets_renewal_seconds(unsigned nodes, bool attached);
/* Makes it if need be. */
RvKubelet *rv_kubelets_find(RvKubelets *all, const char *name);
void rv_kubelets_forget_if_idle(RvKubelets *all, RvKubelet *kubelet);

extern const RvListener rv_kubelet_nodes, rv_kubelet_pods;
void rv_kubelet_pod_free(void *data);
/* The kubelet has begun or ceased to work. */
void rv_kubelet_replan_pods(RvKubelets *all, const RvKubelet *kubelet);
/* Its node is gone. */
void rv_kubelet_lose_pods(RvKubelets *all, const RvKubelet *kubelet);
