/* span.h - what a pod's facts add up to: its life, and the spans in which it held one request. */
#pragma once

#include <glib.h>

#include "model/pod.h"

/* In order, where known: scheduled <= started <= ended. */
typedef struct {
    RvTime scheduled, started, ended;
    RvTime seen;            /* never before any of those */
    int64_t init_seconds;   /* -1 if it has no init container that ran to an end */
    const char *end_source; /* "" while it lives */
    bool end_estimated;
    const char *outcome;
} RvLife;

typedef struct {
    RvTime start, end;        /* `end` is 0 while the pod lives */
    const RvRequest *request; /* the pod's */
    const char *start_source; /* scheduled, condition, managed_fields or first_seen */
} RvSpan;

RvLife rv_pod_life(const RvPod *pod);

/* Replaces the content of `spans`, an array of RvSpan. They join up from `scheduled` to `ended`.
 * A pod that had a node has at least one, which may have no length. Returns the last request. */
const RvRequest *rv_pod_spans(const RvPod *pod, const RvLife *life, GArray *spans);

/* Likewise, the spans that rv_pod_spans() leaves out as they have no length: a resize came in the
 * same second as the binding, another resize or the end. */
void rv_pod_fleeting_spans(const RvPod *pod, const RvLife *life, GArray *spans);
