/* trace.h - the life of a pod or a workload, with its owners and its launchers. docs/trace.md is
 * the manual. */
#pragma once

#include "base/table.h"
#include "report/scope.h"

typedef struct {
    const char *what; /* a UID, [NAMESPACE/][KIND/]NAME, or a Slurm job's id */
    unsigned limit;   /* on the pods, the runs of a container and the launches shown; 0 for none */
    int width;        /* of the terminal; 0 if lines may be of any length */
} RvTraceOptions;

/* RV_ERROR_MISSING if nothing fits, and bad usage if too much does. */
bool rv_report_trace(const RvScope *scope, const RvTraceOptions *options, RvOutput output,
                     GError **error);
