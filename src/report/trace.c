/* Finds what the user means, and writes its trace out. */
#include <errno.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "model/order.h"
#include "report/trace_rows.h"

#define MAX_SUBJECTS 5
#define SUBJECTS_LISTED 20
#define NARROWEST 80

const char *rv_step_name(RvStep step)
{
    static const char *const names[RV_STEP_COUNT] = {
        "life", "suspended", "gated",     "queued",  "starting", "pulling", "init", "sidecar",
        "run",  "back-off",  "more-runs", "sampled", "resize",   "event",   "end"};

    return names[step];
}

const char *rv_trace_format(RvTrace *trace, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *text = g_strdup_vprintf(format, args);

    va_end(args);
    return g_string_chunk_insert(trace->texts, text);
}

const char *rv_trace_title(RvTrace *trace, const RvMember *member)
{
    return rv_trace_format(trace, "%s %s%s%s", member->kind, member->namespace,
                           *member->namespace ? "/" : "", member->name);
}

/* As kubectl takes it: job, Jobs, job.batch, deploy. */
static bool is_kind(const char *typed, const char *kind)
{
    static const char *const short_names[][2] = {{"po", "Pod"},        {"deploy", "Deployment"},
                                                 {"rs", "ReplicaSet"}, {"sts", "StatefulSet"},
                                                 {"ds", "DaemonSet"},  {"cj", "CronJob"}};
    g_autofree char *word = g_ascii_strdown(typed, (gssize)strcspn(typed, "."));
    size_t length = strlen(kind);

    for (size_t i = 0; i < G_N_ELEMENTS(short_names); i++)
        if (rv_text_is(word, short_names[i][0]) && rv_text_is(kind, short_names[i][1]))
            return true;
    return g_ascii_strncasecmp(word, kind, length) == 0 &&
           (!word[length] || rv_text_is(word + length, "s") || rv_text_is(word + length, "es"));
}

/* `namespace` and `kind` may be NULL. */
static void search(RvTrace *trace, const char *namespace, const char *kind, const char *name,
                   GHashTable *subjects)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    const char *const only[] = {namespace, NULL};
    RvFilter filter = trace->scope->filter;
    GHashTableIter members;
    void *member = NULL;

    if (namespace && filter.namespaces && !g_strv_contains(filter.namespaces, namespace))
        return;
    if (namespace)
        filter.namespaces = only;
    rv_lineage_search(trace->lineage, &filter, name, kind && is_kind(kind, "Pod"), found);
    g_hash_table_iter_init(&members, found);
    while (g_hash_table_iter_next(&members, &member, NULL))
        if (!kind || is_kind(kind, ((RvMember *)member)->kind))
            g_hash_table_add(subjects, member);
}

static int compare_members(const void *first, const void *second)
{
    const RvMember *a = *(RvMember *const *)first, *b = *(RvMember *const *)second;

    RV_ORDER_BY(a->created ? a->created : a->seen, b->created ? b->created : b->seen);
    RV_ORDER_BY(strcmp(a->namespace, b->namespace), 0);
    RV_ORDER_BY(strcmp(a->kind, b->kind), 0);
    RV_ORDER_BY(strcmp(a->cluster_name, b->cluster_name), 0);
    return strcmp(a->uid, b->uid);
}

static void list_subjects(RvTrace *trace, const GPtrArray *subjects)
{
    for (unsigned i = subjects->len - MIN(subjects->len, SUBJECTS_LISTED); i < subjects->len; i++) {
        const RvMember *member = subjects->pdata[i];

        rv_log_info("%s  %s  %s  in cluster %s",
                    rv_time_text(member->created ? member->created : member->seen).text,
                    member->sampled ? "(sampled)" : member->uid, rv_trace_title(trace, member),
                    member->cluster_name);
    }
}

static bool find_subjects(RvTrace *trace, const char *what, GPtrArray *subjects, GError **error)
{
    g_auto(GStrv) words = g_strsplit(what, "/", -1);
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    unsigned count = g_strv_length(words);
    GHashTableIter members;
    void *member = NULL;

    if (!count || count > 3 || g_strv_contains((const char *const *)words, ""))
        return rv_fail(error, RV_ERROR_USAGE, "\"%s\" is neither a UID nor [NAMESPACE/][KIND/]NAME",
                       what);
    search(trace, count > 1 ? words[0] : NULL, count > 2 ? words[1] : NULL, words[count - 1],
           found);
    if (count == 2)
        search(trace, NULL, words[0], words[1], found);
    if (!rv_lineage_ok(trace->lineage, error))
        return false;
    g_hash_table_iter_init(&members, found);
    while (g_hash_table_iter_next(&members, &member, NULL))
        g_ptr_array_add(subjects, member);
    g_ptr_array_sort(subjects, compare_members);

    const RvFilter *filter = &trace->scope->filter;
    bool narrowed = filter->namespaces || filter->cluster || filter->window.from ||
                    filter->window.to < RV_TIME_MAX;

    if (!subjects->len)
        return rv_fail(error, RV_ERROR_MISSING, "the ledger has no pod or workload \"%s\"%s", what,
                       narrowed ? " within the namespaces, cluster and time given" : "");
    if (subjects->len <= MAX_SUBJECTS)
        return true;
    list_subjects(trace, subjects);
    return rv_fail(error, RV_ERROR_USAGE,
                   "\"%s\" fits %u pods or workloads; give a UID, or narrow it down with -n, "
                   "--cluster, --from and --to",
                   what, subjects->len);
}

static void add_integer(RvTable *table, bool known, int64_t number)
{
    if (known)
        rv_table_integer(table, number);
    else
        rv_table_text(table, NULL);
}

static void add_row(RvTable *table, unsigned number, const RvTraceRow *row)
{
    static const char *const relations[] = {"self",     "owner", "launcher",
                                            "launched", "owned", "host"};
    const RvMember *member = row->who.member;

    rv_table_integer(table, number);
    rv_table_text(table, member->cluster_name);
    rv_table_text(table, member->namespace);
    rv_table_text(table, member->kind);
    rv_table_text(table, member->name);
    rv_table_text(table, member->uid);
    rv_table_text(table, relations[row->who.relation]);
    rv_table_text(table, row->who.via ? row->who.via->uid : NULL);
    rv_table_text(table, rv_step_name(row->step));
    rv_table_text(table, row->container);
    rv_table_time(table, row->time.from);
    rv_table_time(table, row->time.to);
    add_integer(table, row->time.from && row->time.to, row->time.to - row->time.from);
    rv_table_integer(table, row->open);
    rv_table_integer(table, row->estimated);
    rv_table_text(table, row->outcome);
    rv_table_text(table, row->reason);
    add_integer(table, row->exited, row->exit_code);
    rv_table_text(table, row->source);
    rv_table_text(table, row->created_by);
    rv_table_text(table, row->story ? row->story : row->detail);
}

/* Pods of the subject that lived only in a gap would be missing. */
static bool warn_of_gaps(const RvTrace *trace, GError **error)
{
    const RvTraceRow *life = &g_array_index(trace->rows, RvTraceRow, 0);
    const char *const namespaces[] = {life->who.member->namespace, NULL};
    RvScope scope = *trace->scope;
    RvWindow *window = &scope.filter.window;

    scope.filter.cluster = life->who.member->cluster;
    if (**namespaces)
        scope.filter.namespaces = namespaces;
    else if (!scope.confined)
        scope.filter.namespaces = NULL;
    /* The second in which recording began counts as a gap, though all that is in it was listed. */
    *window = (RvWindow){MAX(window->from, life->time.from + 1), MIN(window->to, life->time.to)};
    return window->from >= window->to || life->who.member->sampled ||
           rv_scope_warn(&scope, NULL, error);
}

static bool show(RvTrace *trace, unsigned index, RvTable *table, int width, FILE *file,
                 GError **error)
{
    if (!warn_of_gaps(trace, error))
        return false;
    for (unsigned row = 0; table && row < trace->rows->len; row++)
        add_row(table, index + 1, &g_array_index(trace->rows, RvTraceRow, row));
    if (!table) {
        fputs(index ? "\n" : "", file);
        rv_trace_draw(trace, width ? MAX(width, NARROWEST) : 0, file);
    }
    return true;
}

bool rv_report_trace(const RvScope *scope, const RvTraceOptions *options, RvOutput output,
                     GError **error)
{
    static const char *const columns[] = {
        "trace",  "cluster",   "namespace", "kind",       "name",    "uid",  "relation",  "via",
        "step",   "container", "from",      "to",         "seconds", "open", "estimated", "outcome",
        "reason", "exit_code", "source",    "created_by", "detail",  NULL};
    g_autoptr(RvLineage) lineage = rv_lineage_new(scope->ledger);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(RvTraceRow));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    RvTrace trace = {scope, lineage, options->limit ? options->limit : G_MAXUINT,
                     rows,  texts,   members};
    g_autoptr(GPtrArray) jobs = rv_trace_jobs(&trace, options->what, error);

    if (!jobs || (!jobs->len && !find_subjects(&trace, options->what, subjects, error)))
        return false;
    if (subjects->len > 1)
        rv_log_info("\"%s\" fits %u pods or workloads, and all are shown", options->what,
                    subjects->len);

    g_autoptr(RvTable) table =
        output.format == RV_FORMAT_TABLE ? NULL : rv_table_new(output, columns);

    for (unsigned i = 0; i < subjects->len; i++) {
        g_array_set_size(rows, 0);
        if (!rv_trace_add_family(&trace, subjects->pdata[i], error) ||
            !show(&trace, i, table, options->width, output.file, error))
            return false;
    }
    for (unsigned i = 0; i < jobs->len; i++) {
        trace.rows = jobs->pdata[i];
        if (!show(&trace, i, table, options->width, output.file, error))
            return false;
    }
    if (table)
        return rv_table_finish(table, error);
    return (fflush(output.file) == 0 && !ferror(output.file)) ||
           rv_fail(error, RV_ERROR_FAILED, "cannot write the output: %s", g_strerror(errno));
}
