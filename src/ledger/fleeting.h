/* fleeting.h - requests that a pod held for no whole second. They have no span and cost nothing,
 * but a scrape may have caught them. */
#pragma once

#include "ledger/read.h"
#include "model/span.h"

/* The span has no length. Both arguments live only during the call. */
typedef void (*RvFleetingVisitor)(const char *uid, const RvSpan *span, void *data);

/* Those of the pods that had a node in the window. */
bool rv_ledger_read_fleeting(RvLedger *ledger, const RvFilter *filter, RvFleetingVisitor visit,
                             void *data, GError **error);
