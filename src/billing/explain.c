/* The spans and the rules behind each line. */
#include "base/text.h"
#include "billing/formats.h"
#include "model/order.h"
#include "report/amounts.h"

/* One charge of one piece. */
typedef struct {
    const char *namespace, *name, *uid, *node, *source, *rule;
    RvWindow time;
    int64_t seconds;
    RvDecimal count, quantity, cost;
} Row;

typedef struct {
    GTimeZone *zone;
    GHashTable *rows;     /* by key_of() their line: an array of Row */
    GHashTable *adjusted; /* the same for all spans of the closed months that are adjusted */
    GHashTable *filling;  /* one of those two */
    GStringChunk *texts;
    GString *rule;
    const GArray *closings;
} Explanation;

static char *key_of(const char *period, int64_t cluster, const char *item, RvDecimal rate)
{
    return g_strdup_printf("%s %" G_GINT64_FORMAT " %s %s", period, cluster,
                           rv_decimal_text(rv_decimal_trim(rate)).text, item);
}

G_GNUC_PRINTF(2, 3) static void add_rule(GString *rule, const char *format, ...)
{
    va_list args;

    if (rule->len)
        g_string_append(rule, "; ");
    va_start(args, format);
    g_string_append_vprintf(rule, format, args);
    va_end(args);
}

static const char *rule_of(Explanation *explanation, const RvPiece *piece, const RvCharge *charge)
{
    GString *rule = g_string_truncate(explanation->rule, 0);

    if (!rv_text_is(piece->project.name, rv_piece_tenant(piece)))
        add_rule(rule, "project by %s", piece->project.rule);
    if (charge->basis && charge->count)
        add_rule(rule, "%s is the largest ratio", charge->basis);
    if (charge->hitch >= RV_HITCH_FREE_NO_REQUEST)
        add_rule(rule, "free by NERC's rules");
    if (piece->outage)
        add_rule(rule, "less %" G_GINT64_FORMAT " s of outage", piece->outage);
    if (piece->padding)
        add_rule(rule, "plus %" G_GINT64_FORMAT " s by the minimum or rounding", piece->padding);
    if (piece->waiver)
        add_rule(rule, "waived: %s", piece->waiver);
    return g_string_chunk_insert_const(explanation->texts, rule->str);
}

static void file_row(Explanation *explanation, const RvPiece *piece, const RvTariff *tariff,
                     const char *waiver, Row row)
{
    g_autofree char *item = rv_charge_item(tariff, waiver);
    g_autofree char *key =
        key_of(rv_period_text(RV_PERIOD_MONTH, piece->month, explanation->zone).text,
               piece->cluster_id, item, tariff->rate);
    GArray *rows = g_hash_table_lookup(explanation->filling, key);

    if (!rows) {
        rows = g_array_new(false, false, sizeof(Row));
        g_hash_table_insert(explanation->filling, g_steal_pointer(&key), rows);
    }
    row.quantity.units *= waiver ? -1 : 1;
    row.cost.units *= waiver ? -1 : 1;
    g_array_append_val(rows, row);
}

static bool add_piece(const RvPiece *piece, void *data, GError **error)
{
    Explanation *explanation = data;
    GStringChunk *texts = explanation->texts;
    Row row = {g_string_chunk_insert_const(texts, rv_piece_tenant(piece)),
               g_string_chunk_insert(texts, piece->name),
               g_string_chunk_insert(texts, piece->uid),
               g_string_chunk_insert_const(texts, piece->span ? piece->span->node : ""),
               rv_piece_source(piece),
               .time = piece->time,
               .seconds = piece->seconds};

    for (size_t i = 0; i < piece->quote->count; i++) {
        const RvCharge *charge = &piece->quote->charges[i];
        RvWide per = charge->tariff->per;

        if (!rv_charge_cost(charge, piece->seconds, RV_HOURS_PLACES, &row.cost, error))
            return false;
        row.count = rv_decimal_trim(rv_decimal_ratio(charge->count, per, RV_HOURS_PLACES));
        row.quantity =
            rv_decimal_ratio(charge->count * piece->seconds, per * RV_HOUR, RV_HOURS_PLACES);
        row.rule = rule_of(explanation, piece, charge);
        file_row(explanation, piece, charge->tariff, NULL, row);
        if (piece->waiver)
            file_row(explanation, piece, charge->tariff, piece->waiver, row);
    }
    return true;
}

static int compare_rows(const void *first, const void *second)
{
    const Row *a = first, *b = second;

    RV_ORDER_BY(a->time.from, b->time.from);
    RV_ORDER_BY(strcmp(a->name, b->name), 0);
    RV_ORDER_BY(strcmp(a->uid, b->uid), 0);
    return strcmp(a->node, b->node);
}

static void print_spans(RvTable *table, const char *period, const char *item, RvDecimal rate,
                        GArray *rows)
{
    g_array_sort(rows, compare_rows);
    for (unsigned i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        const char *texts[] = {period,    item,     "span",   row->namespace,
                               row->name, row->uid, row->node};

        for (size_t j = 0; j < G_N_ELEMENTS(texts); j++)
            rv_table_text(table, texts[j]);
        rv_table_time(table, row->time.from);
        rv_table_time(table, row->time.to);
        rv_table_text(table, row->source);
        rv_table_integer(table, row->seconds);
        rv_table_decimal(table, row->count);
        rv_table_decimal(table, row->quantity);
        rv_table_decimal(table, rate);
        rv_table_decimal(table, row->cost);
        rv_table_text(table, row->rule);
    }
}

static void print_sum(RvTable *table, const char *period, const char *item, const char *kind,
                      const RvLine *line)
{
    rv_table_text(table, period);
    rv_table_text(table, item);
    rv_table_text(table, kind);
    for (int i = 0; i < 9; i++)
        rv_table_text(table, "");
    rv_table_figure(table, line, line->quantity);
    rv_table_figure(table, line, line->rate);
    rv_table_decimal(table, line->cost);
    rv_table_text(table, line->rule);
}

/* Whether `line`, on the invoice of `period`, has billed what `adjustment` corrects. */
static bool has_billed(const RvLine *line, const char *period, const RvLine *adjustment)
{
    return rv_text_is(line->project, adjustment->project) &&
           rv_text_is(*line->corrects ? line->corrects : period, adjustment->corrects) &&
           rv_text_is(line->item, adjustment->item) && rv_text_is(line->unit, adjustment->unit) &&
           line->cluster_id == adjustment->cluster_id &&
           rv_decimal_equal(line->rate, adjustment->rate);
}

/* Takes off what was billed before the closing `before`. */
static void print_billed(RvTable *table, const GArray *closings, int64_t before, const char *period,
                         const char *item, const RvLine *adjustment)
{
    for (unsigned i = 0; i < closings->len; i++) {
        const RvClosing *closing = &g_array_index(closings, RvClosing, i);
        const RvInvoice *invoice = closing->invoice;

        if (closing->reopened.time || closing->id >= before)
            continue;
        RV_EACH_LINE (line, invoice->sheets[RV_SHEET_LINES]) {
            if (!has_billed(line, invoice->period.text, adjustment))
                continue;

            g_autofree char *rule = g_strconcat("on the invoice of ", invoice->period.text, NULL);
            RvLine less = *line;

            less.quantity.units = -line->quantity.units;
            less.cost.units = -line->cost.units;
            less.rule = rule;
            print_sum(table, period, item, "billed", &less);
        }
    }
}

/* The ledger does not know which records came late. So an adjustment is explained as it is worked
 * out: all that its month has now, less what has been billed. */
static void print_line(RvTable *table, const Explanation *explanation, int64_t closing,
                       const char *period, const RvLine *line)
{
    bool adjusts = *line->corrects;
    g_autofree char *item = rv_line_item(line);
    g_autofree char *key =
        key_of(adjusts ? line->corrects : period, line->cluster_id, line->item, line->rate);
    GArray *spans = g_hash_table_lookup(adjusts ? explanation->adjusted : explanation->rows, key);

    if (spans)
        print_spans(table, period, item, line->rate, spans);
    if (!adjusts)
        g_hash_table_remove(explanation->rows, key);
    else if (*line->unit)
        print_billed(table, explanation->closings, closing, period, item, line);
    print_sum(table, period, item, "line", line);
}

static bool add_adjusted(const RvPrinting *printing, Explanation *explanation, GError **error)
{
    explanation->filling = explanation->adjusted;
    for (unsigned i = 0; i < explanation->closings->len; i++) {
        const RvClosing *closing = &g_array_index(explanation->closings, RvClosing, i);
        bool adjusted = false;

        for (unsigned k = 0; !closing->reopened.time && k < printing->invoices->len; k++)
            adjusted |= rv_invoice_adjusts(printing->invoices->pdata[k], closing->invoice);
        if (adjusted &&
            !rv_books_closed_pieces(printing->books, closing, add_piece, explanation, error))
            return false;
    }
    return true;
}

static GHashTable *rows_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

/* Spans that came to nothing, or too late for a closed month, have no line. */
static void print_rest(RvTable *table, GHashTable *rows)
{
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(rows), (GCompareFunc)strcmp);

    for (const GList *key = keys; key; key = key->next) {
        g_auto(GStrv) words = g_strsplit(key->data, " ", 4);
        RvDecimal rate = {0};

        rv_decimal_from_text(words[2], &rate);
        print_spans(table, words[0], words[3], rate, g_hash_table_lookup(rows, key->data));
    }
}

bool rv_print_explanation(const RvPrinting *printing, GError **error)
{
    static const char *const columns[] = {
        "period", "item",    "row",   "namespace", "name", "uid",  "node", "from", "to",
        "source", "seconds", "count", "quantity",  "rate", "cost", "rule", NULL};
    g_autoptr(GHashTable) rows = rows_new();
    g_autoptr(GHashTable) adjusted = rows_new();
    g_autoptr(GStringChunk) texts = g_string_chunk_new(65536);
    g_autoptr(GString) rule = g_string_new(NULL);
    Explanation explanation = {
        rv_books_scope(printing->books)->zone, rows, adjusted, rows, texts, rule,
        rv_books_closings(printing->books)};
    bool any = false;

    if (!rv_books_pieces(printing->books, add_piece, &explanation, error) ||
        !add_adjusted(printing, &explanation, error))
        return false;
    for (unsigned i = 0; i < printing->invoices->len; i++)
        any |= ((const RvInvoice *)printing->invoices->pdata[i])->sheets[RV_SHEET_LINES]->len > 0;
    if (!any && !g_hash_table_size(rows))
        return rv_fail(
            error, RV_ERROR_MISSING,
            "that project has no use in this window; \"reeve bill\" lists those that do");

    g_autoptr(RvTable) table = rv_table_new(printing->output, columns);

    for (unsigned i = 0; i < printing->invoices->len; i++) {
        const RvInvoice *invoice = printing->invoices->pdata[i];
        int64_t closing = invoice->closed
                              ? rv_books_closing(printing->books, invoice->window.from)->id
                              : INT64_MAX;

        RV_EACH_LINE (line, invoice->sheets[RV_SHEET_LINES])
            print_line(table, &explanation, closing, invoice->period.text, line);
    }
    print_rest(table, rows);
    rv_table_total(table, printing);
    return rv_table_finish(table, error);
}
