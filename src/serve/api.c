/* /api/v1: what the reading commands give, with their flags as keys. docs/openapi.yaml has each. */
#include "base/json_write.h"
#include "base/text.h"
#include "billing/closing.h"
#include "billing/formats.h"
#include "report/jobs.h"
#include "report/pods.h"
#include "report/trace.h"
#include "report/upkeep.h"
#include "report/usage.h"
#include "serve/asked.h"
#include "serve/caller.h"
#include "serve/house.h"
#include "serve/sent_rates.h"
#include "serve/site.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SCOPE_KEYS "from", "to", "month", "tz", "namespace", "cluster", "output"
#define PAGED_KEYS SCOPE_KEYS, "limit", "after"
#define TRACE_LIMIT 50

const char rv_openapi[] = {
#include "openapi.yaml.inc"
    0};

/* NULL after a failure. */
static const RvScope *begin_list(RvWebRequest *request, const char *name,
                                 const char *const *identity, RvAnswerForm *form, GError **error)
{
    return rv_asked_check(request, LIST(PAGED_KEYS), error) &&
                   rv_asked_paged_form(request, name, RV_FORMAT_JSON, identity, form, error)
               ? rv_site_scope(request, error)
               : NULL;
}

static bool get_pods(RvWebRequest *request, GError **error)
{
    static const char *const identity[] = {"uid", "namespace", "name", "created", NULL};
    RvAnswerForm form;
    const RvScope *scope = begin_list(request, "pods", identity, &form, error);

    return scope &&
           rv_report_pods_from(scope, form.pager ? rv_pager_resumes_at(form.pager) : 0, form.output,
                               error) &&
           rv_asked_finish(&form, error);
}

static bool get_jobs(RvWebRequest *request, GError **error)
{
    static const char *const identity[] = {"submitted", "raw_id", NULL};
    RvAnswerForm form;
    const RvScope *scope = begin_list(request, "jobs", identity, &form, error);

    return scope && rv_report_jobs(scope, form.output, error) && rv_asked_finish(&form, error);
}

static bool get_gaps(RvWebRequest *request, GError **error)
{
    RvAnswerForm form;
    const RvScope *scope = begin_list(request, "gaps", NULL, &form, error);

    return scope && rv_report_gaps(scope, form.output, error) && rv_asked_finish(&form, error);
}

static bool get_info(RvWebRequest *request, GError **error)
{
    const RvScope *scope = NULL;
    RvAnswerForm form;

    return rv_asked_check(request, LIST("cluster", "output"), error) &&
           rv_site_require_all(request, error) && (scope = rv_site_scope(request, error)) &&
           rv_asked_form(request, "info", RV_FORMAT_JSON, &form, error) &&
           rv_report_info(scope, form.output, error);
}

/* Rates can name other namespaces, and so find out about them. */
static bool take_rates(RvWebRequest *request, RvRates **rates, GError **error)
{
    const char *posted = rv_request_posted(request);

    if (posted && !rv_site_sees_all(request))
        return rv_request_refuse(request, 403, error,
                                 "only those who see all namespaces may bring their own rates; "
                                 "leave out --rates, and the server's are used");
    return (!posted || rv_request_keep(request, RV_SENT_RATES, rv_sent_rates_read(posted, error),
                                       (GDestroyNotify)rv_sent_rates_free)) &&
           rv_site_rates(request, rates, error);
}

static const char *const *keys_of_sums(RvWebRequest *request, bool idle)
{
    const char *asked = rv_request_key(request, "by");
    char **by = g_strsplit(asked && *asked ? asked : idle ? "node,gpu_model" : "project", ",", -1);

    rv_split_commas(&by);
    return rv_request_keep(request, "by", by, (GDestroyNotify)g_strfreev);
}

static bool get_usage(RvWebRequest *request, GError **error)
{
    bool idle = false, timing = false;

    if (!rv_asked_check(request, LIST(PAGED_KEYS, "by", "idle", "timing"), error) ||
        !rv_asked_flag(request, "idle", &idle, error) ||
        !rv_asked_flag(request, "timing", &timing, error) ||
        (idle && !rv_site_require_all(request, error)))
        return false;
    if (idle && timing)
        return rv_fail(error, RV_ERROR_USAGE, "give only one of --idle and --timing");

    const char *const *by = keys_of_sums(request, idle);
    const RvScope *scope = rv_site_scope(request, error);
    RvRates *rates = NULL;
    RvAnswerForm form;

    return scope && (!g_strv_contains(by, "project") || take_rates(request, &rates, error)) &&
           rv_asked_paged_form(request, "usage", RV_FORMAT_JSON, by, &form, error) &&
           (idle     ? rv_report_idle
            : timing ? rv_report_timing
                     : rv_report_usage)(scope, by, form.output, error) &&
           rv_asked_finish(&form, error);
}

static bool list_closings(RvWebRequest *request, GError **error)
{
    const RvScope *scope =
        rv_site_require_all(request, error) ? rv_site_scope(request, error) : NULL;
    RvAnswerForm form;

    if (scope && rv_caller_of(request)->subject && scope->filter.cluster)
        return rv_request_refuse(request, 403, error,
                                 "months are closed for all clusters, and your token is for one");
    return scope && rv_asked_paged_form(request, "closings", RV_FORMAT_JSON, NULL, &form, error) &&
           rv_print_closings(scope, form.output, error) && rv_asked_finish(&form, error);
}

static bool choose_bill_form(RvWebRequest *request, const RvBillFormat *format, RvAnswerForm *form,
                             GError **error)
{
    if (format->print != rv_print_html)
        return rv_asked_paged_form(request, format->csv ? format->name : "bill",
                                   format->csv ? RV_FORMAT_CSV : RV_FORMAT_JSON, NULL, form, error);
    *form = (RvAnswerForm){.output.file = rv_request_file(request, RV_TYPE_HTML)};
    return true;
}

static bool bill(RvWebRequest *request, const RvBillFormat *format, bool live, GError **error)
{
    const char *explained = rv_request_key(request, "explain");
    RvBooksOptions options = {.project = explained ? explained : rv_request_key(request, "project"),
                              .live = live,
                              .classes = format->print == rv_print_nerc_classes,
                              .one_report = format->nerc};
    RvAnswerForm form;

    if (!take_rates(request, &options.rates, error) ||
        !choose_bill_form(request, format, &form, error))
        return false;

    g_autoptr(RvBooks) books = rv_books_open(rv_site_scope(request, error), options, error);
    g_autoptr(GPtrArray) invoices = books ? rv_books_invoices(books, error) : NULL;
    RvPrinting printing = {books, invoices, form.output, NULL, rv_time_now()};

    return invoices && (explained ? rv_print_explanation : format->print)(&printing, error) &&
           rv_books_warn(books, invoices, error) && rv_asked_finish(&form, error);
}

static bool get_bill(RvWebRequest *request, GError **error)
{
    const char *name = rv_request_key(request, "format");
    bool explains = rv_request_key(request, "explain"), live = false, history = false;

    if (!rv_asked_check(
            request, LIST(PAGED_KEYS, "format", "project", "explain", "live", "history"), error) ||
        !rv_asked_flag(request, "live", &live, error) ||
        !rv_asked_flag(request, "history", &history, error))
        return false;
    if (explains + history + (name != NULL) > 1)
        return rv_fail(error, RV_ERROR_USAGE, "give only one of --format, --history and --explain");
    if (explains && rv_request_key(request, "project"))
        return rv_fail(error, RV_ERROR_USAGE, "--explain names the project already");

    const RvBillFormat *format = rv_bill_format_find(name, error);

    return format && (history ? list_closings(request, error) : bill(request, format, live, error));
}

static bool get_trace(RvWebRequest *request, GError **error)
{
    const char *what = rv_request_key(request, "what");
    int64_t limit = TRACE_LIMIT, width = 0;
    const RvScope *scope = NULL;
    RvAnswerForm form;

    if (!rv_asked_check(request, LIST(SCOPE_KEYS, "what", "limit", "width"), error) ||
        !rv_asked_number(request, "limit", INT32_MAX, &limit, error) ||
        !rv_asked_number(request, "width", UINT16_MAX, &width, error))
        return false;
    if (!what)
        return rv_fail(error, RV_ERROR_USAGE, "\"what\" is missing: a name, a UID or a job's id");
    if (!(scope = rv_site_scope(request, error)) ||
        !rv_asked_form(request, "trace", RV_FORMAT_JSON, &form, error))
        return false;

    RvTraceOptions options = {what, (unsigned)limit, (int)width};

    return rv_report_trace(scope, &options, form.output, error);
}

static bool get_guard(RvWebRequest *request, GError **error)
{
    return rv_asked_check(request, (const char *const[]){NULL}, error) &&
           rv_site_put_guard_targets(request, rv_request_body(request, RV_TYPE_JSON), error);
}

static bool get_whoami(RvWebRequest *request, GError **error)
{
    bool all = rv_site_sees_all(request);
    const RvScope *scope = NULL;
    GString *out = rv_request_body(request, RV_TYPE_JSON);

    if (!rv_asked_check(request, (const char *const[]){NULL}, error) ||
        (!all && !(scope = rv_site_scope(request, error))))
        return false;
    rv_json_open(out, NULL, '{');
    rv_json_put_string(out, "user", rv_site_user(request));
    rv_json_put_raw(out, "all_namespaces", all ? "true" : "false");
    rv_json_open(out, "namespaces", '[');
    for (const char *const *name = scope ? scope->filter.namespaces : NULL; name && *name; name++)
        rv_json_put_string(out, NULL, *name);
    g_string_append(out, "]}\n");
    return true;
}

static bool get_openapi_yaml(RvWebRequest *request, GError **error G_GNUC_UNUSED)
{
    g_string_append(rv_request_body(request, "application/yaml"), rv_openapi);
    return true;
}

static bool get_openapi_json(RvWebRequest *request, GError **error)
{
    g_autoptr(RvYamlFile) file =
        rv_yaml_parse("openapi.yaml", 1, rv_openapi, strlen(rv_openapi), error);

    if (file)
        rv_yaml_put_json(rv_request_body(request, RV_TYPE_JSON), NULL, rv_yaml_document(file, 0));
    return file;
}

const RvRoute rv_api_routes[] = {
    {"/api/v1/pods", get_pods, 0},
    {"/api/v1/jobs", get_jobs, 0},
    {"/api/v1/usage", get_usage, RV_ROUTE_POST},
    {"/api/v1/bill", get_bill, RV_ROUTE_POST},
    {"/api/v1/trace", get_trace, 0},
    {"/api/v1/gaps", get_gaps, 0},
    {"/api/v1/info", get_info, 0},
    {"/api/v1/guard", get_guard, 0},
    {"/api/v1/whoami", get_whoami, 0},
    {"/api/v1/openapi.yaml", get_openapi_yaml, RV_ROUTE_PUBLIC},
    {"/api/v1/openapi.json", get_openapi_json, RV_ROUTE_PUBLIC},
    {0},
};
