/* error.h - the kinds of failure that callers tell apart.
 *
 * The callee gives the cause, the caller adds the place, and only `main` prints. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define RV_ERROR (rv_error_quark())

typedef enum {
    RV_ERROR_FAILED,    /* the work could not be done; exit 1 */
    RV_ERROR_USAGE,     /* the command line is wrong; exit 2 */
    RV_ERROR_INPUT,     /* a file or value is wrong; exit 2 */
    RV_ERROR_TRANSIENT, /* the same call may work later; exit 1 */
    RV_ERROR_MISSING,   /* the ledger has nothing of the name that was asked for; exit 1 */
} RvErrorCode;

GQuark rv_error_quark(void);

void rv_error_set(GError **error, RvErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets `error` and yields false, so that a failure is one `return`. */
#define rv_fail(error, code, ...) (rv_error_set(error, code, __VA_ARGS__), false)
