#include "ledger/fleeting.h"

#include "base/text.h"
#include "ledger/spans_private.h"
#include "ledger/store.h"

bool rv_ledger_read_fleeting(RvLedger *ledger, const RvFilter *filter, RvFleetingVisitor visit,
                             void *data, GError **error)
{
    g_autofree char *namespaces = rv_filter_namespaces(filter);
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(RvSpan));
    g_auto(RvQuery) rows = rv_sql_scan(ledger,
                                       "SELECT uid, facts FROM pod t WHERE scheduled < ?2"
                                       " AND (ended IS NULL OR ended >= ?1)" RV_SQL_IN_SCOPE,
                                       RV_FILTER_PARAMS(filter, namespaces));

    while (rv_query_next(&rows)) {
        if (rv_text_starts(rv_query_text(&rows, 0), RV_SAMPLED_KEY))
            continue;

        g_autoptr(RvPod) pod = rv_pod_new(rv_query_text(&rows, 0), "", "", "");

        if (!rv_facts_read(ledger, rv_query_text(&rows, 1), pod))
            break;

        RvLife life = rv_pod_life(pod);

        rv_pod_fleeting_spans(pod, &life, spans);
        for (unsigned i = 0; i < spans->len; i++)
            visit(pod->uid, &g_array_index(spans, RvSpan, i), data);
    }
    return rv_sql_ok(ledger, error);
}
