/* A pod's merge state as JSON: an array of its numbers, and then an array for each sighting.
 * The order of the fields below is part of the ledger's format: add only at the end. */
#include <stdlib.h>

#include "base/json_write.h"
#include "ledger/store.h"
#include "model/order.h"

static const size_t pod_fields[] = {
    offsetof(RvPod, state.version),  offsetof(RvPod, state.stamp),
    offsetof(RvPod, state.phase),    offsetof(RvPod, state.upset),
    offsetof(RvPod, state.priority), offsetof(RvPod, state.restarts),
    offsetof(RvPod, first_version),  offsetof(RvPod, bound_version),
    offsetof(RvPod, created),        offsetof(RvPod, init_started),
    offsetof(RvPod, initialized),    offsetof(RvPod, started),
    offsetof(RvPod, bound_source),   offsetof(RvPod, scheduled),
    offsetof(RvPod, end_source),     offsetof(RvPod, end_version),
    offsetof(RvPod, ended),          offsetof(RvPod, released),
    offsetof(RvPod, interrupted),    offsetof(RvPod, seen),
    offsetof(RvPod, watched),        offsetof(RvPod, reported),
};

/* After the text of `request.other`. */
static const size_t sighting_fields[] = {
    offsetof(RvSighting, first_version),     offsetof(RvSighting, last_version),
    offsetof(RvSighting, request.cpu_milli), offsetof(RvSighting, request.memory_bytes),
    offsetof(RvSighting, generation),        offsetof(RvSighting, condition),
    offsetof(RvSighting, patched),           offsetof(RvSighting, doubt),
    offsetof(RvSighting, first_seen),        offsetof(RvSighting, last_seen),
    offsetof(RvSighting, first_written),
};

static int64_t *field(const void *record, size_t offset)
{
    return (int64_t *)((const char *)record + offset);
}

static void put_fields(GString *out, const void *record, const size_t *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rv_json_put_integer(out, NULL, *field(record, fields[i]));
    rv_json_close(out, ']');
}

static int compare_sightings(const void *a, const void *b)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sighting_fields); i++)
        RV_ORDER_BY(*field(a, sighting_fields[i]), *field(b, sighting_fields[i]));
    return rv_request_compare(&((const RvSighting *)a)->request, &((const RvSighting *)b)->request);
}

const char *rv_facts_text(RvLedger *ledger, const RvPod *pod)
{
    GString *out = g_string_assign(ledger->scratch, "[[");
    /* A copy is sorted, because spans point into the pod's own. */
    g_autofree RvSighting *sightings =
        g_memdup2(pod->sightings, pod->sighting_count * sizeof *sightings);

    put_fields(out, pod, pod_fields, G_N_ELEMENTS(pod_fields));
    if (pod->sighting_count > 1)
        qsort(sightings, pod->sighting_count, sizeof *sightings, compare_sightings);
    for (size_t i = 0; i < pod->sighting_count; i++) {
        const char *other = sightings[i].request.other;

        rv_json_open(out, NULL, '[');
        rv_json_put_string(out, NULL, other ? other : "");
        put_fields(out, &sightings[i], sighting_fields, G_N_ELEMENTS(sighting_fields));
    }
    rv_json_close(out, ']');
    return out->str;
}

static bool take_fields(RvJsonCursor *items, void *record, const size_t *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!rv_json_next_item(items) || rv_json_type(items->value) != RV_JSON_INTEGER)
            return false;
        *field(record, fields[i]) = rv_json_integer(items->value, 0);
    }
    return true;
}

static bool take_facts(RvJson facts, RvPod *pod)
{
    RvJsonCursor rows = rv_json_items(facts);

    if (!rv_json_next_item(&rows))
        return false;

    RvJsonCursor items = rv_json_items(rows.value);

    if (!take_fields(&items, pod, pod_fields, G_N_ELEMENTS(pod_fields)))
        return false;
    while (rv_json_next_item(&rows)) {
        RvSighting sighting = {0};

        items = rv_json_items(rows.value);

        const char *other = rv_json_next_item(&items) ? rv_json_string(items.value) : "";

        if (!take_fields(&items, &sighting, sighting_fields, G_N_ELEMENTS(sighting_fields)))
            return false;
        sighting.request.other = *other ? g_strdup(other) : NULL;
        rv_pod_add_sighting(pod, sighting);
    }
    return pod->end_source >= RV_END_NONE && pod->end_source <= RV_END_CORRECTED;
}

bool rv_facts_read(RvLedger *ledger, const char *text, RvPod *pod)
{
    RvJson facts = {0};

    if (rv_json_parse(ledger->parser, text, strlen(text), &facts, NULL) && take_facts(facts, pod))
        return true;
    rv_sql_damaged(ledger, "the facts of pod %s cannot be read", pod->uid);
    return false;
}

/* The texts come first, in the order of RvPodText. */
static const char load_pod[] = "SELECT reason, queue, claims, labels, annotations, owners,"
                               " spec, uid, namespace, name, node, facts"
                               " FROM pod WHERE id = ?";

void rv_facts_foresee(RvLedger *ledger, int64_t id)
{
    rv_sql_foresee(ledger, load_pod, rv_int(id));
}

RvPod *rv_facts_load(RvLedger *ledger, int64_t id)
{
    g_auto(RvQuery) row = rv_sql_query(ledger, load_pod, rv_int(id));
    const char *columns[RV_TEXT_COUNT + 5];
    const char *const *rest = columns + RV_TEXT_COUNT;

    if (!rv_query_next(&row)) {
        rv_sql_damaged(ledger, "pod row %" G_GINT64_FORMAT " is missing", id);
        return NULL;
    }
    for (int i = 0; i < (int)G_N_ELEMENTS(columns); i++)
        columns[i] = rv_query_text(&row, i);

    g_autoptr(RvPod) pod = rv_pod_new(rest[0], rest[1], rest[2], rest[3]);

    rv_pod_set_texts(pod, columns);
    return rv_facts_read(ledger, rest[4], pod) ? g_steal_pointer(&pod) : NULL;
}
