/* formats.h - the forms in which invoices are printed. docs/billing.md has their columns.
 *
 * A form that lists spans reads the ledger a second time, in the same snapshot. The first pass,
 * which makes the invoices, finds use with no price before a row is printed, so no row need be
 * held. */
#pragma once

#include "base/table.h"
#include "billing/books.h"

typedef struct {
    RvBooks *books;
    const GPtrArray *invoices; /* of RvInvoice */
    RvOutput output;
    const char *folder; /* for HTML: write a file for each project here; may be NULL */
    RvTime now;
} RvPrinting;

typedef struct {
    const char *name;
    bool (*print)(const RvPrinting *printing, GError **error);
    bool csv; /* unless the user says otherwise */
    bool nerc;
} RvBillFormat;

#define RV_BILL_FORMATS "nerc, nerc-pods, nerc-classes, focus, focus-pods, html or budgets"

/* With NULL, the plain lines. */
const RvBillFormat *rv_bill_format_find(const char *name, GError **error);

/* lines.c */
bool rv_print_lines(const RvPrinting *printing, GError **error);
bool rv_print_budgets(const RvPrinting *printing, GError **error);
/* A line's quantity or rate; unknown for a lump sum. */
void rv_table_figure(RvTable *table, const RvLine *line, RvDecimal figure);
/* Sets the footer. */
void rv_table_total(RvTable *table, const RvPrinting *printing);

/* explain.c: each line, after the spans behind it. With none, it is RV_ERROR_MISSING. */
bool rv_print_explanation(const RvPrinting *printing, GError **error);

/* nerc_reports.c */
bool rv_print_nerc(const RvPrinting *printing, GError **error);
bool rv_print_nerc_classes(const RvPrinting *printing, GError **error);
bool rv_print_nerc_pods(const RvPrinting *printing, GError **error);

/* focus.c: a row for each line, or for each span and then what makes up the difference. */
bool rv_print_focus(const RvPrinting *printing, GError **error);
bool rv_print_focus_pods(const RvPrinting *printing, GError **error);

/* html.c */
bool rv_print_html(const RvPrinting *printing, GError **error);
