#include "model/span.h"

#include <stdlib.h>

#include "model/order.h"

/* A resize that takes longer than this is dated by its completion, not by its condition. */
#define SLOW_RESIZE RV_MINUTE

/* The first or the last observation of a sighting. */
typedef struct {
    const RvSighting *of;
    int64_t version;
    RvTime seen, written;
} Point;

typedef struct {
    RvTime time;
    const char *source;
} Date;

static const char *outcome_of(const RvPod *pod, RvEndSource source)
{
    static const char *const upsets[] = {
        [RV_UPSET_EVICTED] = "evicted",
        [RV_UPSET_PREEMPTED] = "preempted",
        [RV_UPSET_NODE_LOST] = "node_lost",
    };

    if (source == RV_END_NONE)
        return pod->state.phase == RV_PHASE_RUNNING ? "running" : "pending";
    if (!pod->scheduled)
        return "never_scheduled";
    if (pod->state.upset > RV_UPSET_NONE && pod->state.upset <= RV_UPSET_NODE_LOST)
        return upsets[pod->state.upset];
    if (pod->interrupted || source == RV_END_DELETED)
        return "deleted";
    if (pod->state.phase >= RV_PHASE_SUCCEEDED)
        return pod->state.phase == RV_PHASE_FAILED ? "failed" : "succeeded";
    return "vanished";
}

RvLife rv_pod_life(const RvPod *pod)
{
    static const char *const sources[] = {"",       "last_seen", "deleted",
                                          "status", "finished",  "corrected"};
    RvEndSource source = (RvEndSource)pod->end_source;
    RvLife life = {.scheduled = pod->scheduled, .ended = pod->ended, .init_seconds = -1};

    if (source == RV_END_LAST_SEEN) {
        source = pod->released ? RV_END_DELETED : source;
        life.ended = pod->released ? pod->released : pod->seen;
    }
    /* Only a pod that the node refused has ended at its start. */
    if (source == RV_END_STATUS && (pod->started || pod->state.upset))
        life.ended = MAX(life.ended, pod->reported);
    life.started = pod->started ? MAX(pod->started, life.scheduled) : 0;
    if (source != RV_END_NONE) {
        life.ended = MAX(life.ended, life.scheduled ? life.scheduled : pod->created);
        life.started = MIN(life.started, life.ended);
    }
    life.seen = MAX(MAX(pod->seen, life.scheduled), MAX(life.started, life.ended));

    RvTime init_ended = pod->initialized ? pod->initialized : life.ended;

    if (pod->init_started && init_ended)
        life.init_seconds = MAX(init_ended - pod->init_started, 0);
    life.end_source = sources[source];
    life.end_estimated = source == RV_END_LAST_SEEN || source == RV_END_CORRECTED;
    life.outcome = outcome_of(pod, source);
    return life;
}

static int compare_points(const void *first, const void *second)
{
    const Point *a = first, *b = second;

    RV_ORDER_BY(a->version, b->version);
    RV_ORDER_BY(a->of->generation, b->of->generation);
    RV_ORDER_BY(a->seen, b->seen);
    RV_ORDER_BY(a->of->condition, b->of->condition);
    RV_ORDER_BY(a->of->patched, b->of->patched);
    RV_ORDER_BY(a->written, b->written);
    return rv_request_compare(&a->of->request, &b->of->request);
}

static size_t list_points(const RvPod *pod, Point *points)
{
    size_t count = 0;
    bool any_sure = false;

    for (size_t i = 0; i < pod->sighting_count; i++)
        any_sure |= pod->sightings[i].doubt != RV_DOUBT_UNSETTLED;
    for (size_t i = 0; i < pod->sighting_count; i++) {
        const RvSighting *s = &pod->sightings[i];

        if (s->doubt == RV_DOUBT_UNSETTLED && any_sure)
            continue;
        points[count++] = (Point){s, s->first_version, s->first_seen, s->first_written};
        if (s->last_version != s->first_version)
            points[count++] = (Point){s, s->last_version, s->last_seen, 0};
    }
    qsort(points, count, sizeof *points, compare_points);
    return count;
}

static bool same_request(const Point *a, const Point *b)
{
    return rv_request_compare(&a->of->request, &b->of->request) == 0;
}

/* True if the spec was not resized between two points. A deletion raises the generation too, so
 * that counts only where managedFields are missing. */
static bool same_spec(const Point *a, const Point *b)
{
    if (a->of->patched != b->of->patched)
        return false;
    return a->of->patched || a->of->generation == b->of->generation;
}

/* The request changed because the node reported on a resize that was asked for earlier. */
static RvTime date_by_earlier_condition(const Point *points, size_t at)
{
    const RvSighting *now = points[at].of, *before = points[at - 1].of;

    return now->condition ? now->condition : before->condition;
}

/* The spec changes first, and the node's condition follows it. A condition that was there before
 * the change belongs to the resize before. */
static RvTime date_by_later_condition(const Point *points, size_t count, size_t at)
{
    RvTime stale = points[at - 1].of->condition;

    for (size_t i = at; i < count && same_spec(&points[at], &points[i]); i++) {
        if (points[i].of->condition && points[i].of->condition != stale)
            return points[i].of->condition;
        if (!same_request(&points[at], &points[i]))
            break;
    }
    return 0;
}

static Date date_resize(const Point *points, size_t count, size_t at, RvTime last)
{
    const Point *point = &points[at];
    bool by_node = same_spec(&points[at - 1], point);
    RvTime condition = by_node ? date_by_earlier_condition(points, at) : 0;

    if (condition) {
        /* The old size is held until the resize is through, however long that takes. */
        bool slow = point->written > condition + SLOW_RESIZE && point->written <= last;

        return slow ? (Date){point->written, "managed_fields"} : (Date){condition, "condition"};
    }
    if ((condition = date_by_later_condition(points, count, at)))
        return (Date){condition, "condition"};

    RvTime written = by_node ? point->written : point->of->patched;

    if (written)
        return (Date){written, "managed_fields"};
    return (Date){point->seen, "first_seen"};
}

static RvSpan *last_span(GArray *spans)
{
    return &g_array_index(spans, RvSpan, spans->len - 1);
}

static void leave_out(GArray *fleeting, RvSpan span)
{
    span.end = span.start;
    if (fleeting)
        g_array_append_val(fleeting, span);
}

static void start_span(GArray *spans, GArray *fleeting, RvSpan span)
{
    if (spans->len && last_span(spans)->start == span.start) {
        leave_out(fleeting, *last_span(spans));
        if (spans->len == 1)
            span.start_source = last_span(spans)->start_source;
        g_array_set_size(spans, spans->len - 1);
    }
    if (spans->len && rv_request_compare(last_span(spans)->request, span.request) == 0) {
        last_span(spans)->end = span.end;
        return;
    }
    if (spans->len)
        last_span(spans)->end = span.start;
    g_array_append_val(spans, span);
}

/* `fleeting` may be NULL. */
static const RvRequest *find_spans(const RvPod *pod, const RvLife *life, GArray *spans,
                                   GArray *fleeting)
{
    static const RvRequest nothing;
    g_autofree Point *points = g_new(Point, 2 * pod->sighting_count + 1);
    size_t count = list_points(pod, points), first = 0;
    RvTime last = life->ended ? life->ended : life->seen;

    g_array_set_size(spans, 0);
    if (!count || !life->scheduled)
        return count ? &points[count - 1].of->request : &nothing;

    /* What it asked for while it waited for a node was never held. */
    while (first + 1 < count && points[first].version < pod->bound_version)
        first++;

    start_span(spans, fleeting,
               (RvSpan){life->scheduled, life->ended, &points[first].of->request, "scheduled"});
    for (size_t i = first + 1; i < count; i++) {
        if (same_request(&points[i - 1], &points[i]) ||
            (points[i].of->doubt && same_spec(&points[i - 1], &points[i])))
            continue;

        Date date = date_resize(points, count, i, last);
        RvSpan span = {CLAMP(date.time, last_span(spans)->start, last), life->ended,
                       &points[i].of->request, date.source};

        if (!life->ended || span.start < life->ended || life->ended == life->scheduled)
            start_span(spans, fleeting, span);
        else
            leave_out(fleeting, span);
    }
    return last_span(spans)->request;
}

const RvRequest *rv_pod_spans(const RvPod *pod, const RvLife *life, GArray *spans)
{
    return find_spans(pod, life, spans, NULL);
}

void rv_pod_fleeting_spans(const RvPod *pod, const RvLife *life, GArray *spans)
{
    g_autoptr(GArray) lasting = g_array_new(false, false, sizeof(RvSpan));

    g_array_set_size(spans, 0);
    find_spans(pod, life, lasting, spans);
}
