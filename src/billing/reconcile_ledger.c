#include "billing/reconcile_ledger.h"

#include "base/error.h"
#include "base/text.h"
#include "ledger/cluster.h"
#include "ledger/covers.h"
#include "ledger/fleeting.h"
#include "ledger/gaps.h"
#include "ledger/upkeep.h"

typedef struct {
    RvExtent *extent;
    int64_t wanted, clusters;
    char *scope;
} Survey;

typedef struct {
    RvAccount *account;
    RvWindow window;
} Reading;

void rv_extent_clear(RvExtent *extent)
{
    g_strfreev(extent->namespaces);
}

static void survey_cluster(const RvLedgerInfo *info, void *data)
{
    Survey *survey = data;

    if (!info->cluster || (survey->wanted && info->id != survey->wanted))
        return;
    survey->clusters++;
    survey->extent->cluster = info->id;
    g_free(survey->scope);
    survey->scope = g_strdup(info->scope);
    /* A watch is sure only from the second after its start. */
    survey->extent->watched = info->watched_from + 1 < info->watched_to
                                  ? (RvWindow){info->watched_from + 1, info->watched_to}
                                  : (RvWindow){0};
    survey->extent->pods =
        info->pods ? (RvWindow){info->first_pod, info->last_seen + 1} : (RvWindow){0};
}

static bool choose_cluster(Survey *survey, RvLedger *ledger, const char *name, GError **error)
{
    if (!rv_ledger_info(ledger, survey_cluster, survey, error))
        return false;
    if (survey->clusters <= 1)
        return true;
    if (!name)
        return rv_fail(error, RV_ERROR_USAGE, "%s: has several clusters; name one with --cluster",
                       rv_ledger_path(ledger));
    return rv_ledger_find_cluster(ledger, name, &survey->wanted, error) &&
           rv_ledger_info(ledger, survey_cluster, survey, error);
}

static void add_namespace(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
}

bool rv_extent_read(RvExtent *extent, RvLedger *ledger, const char *cluster, GError **error)
{
    Survey survey = {.extent = extent};
    bool chosen = choose_cluster(&survey, ledger, cluster, error);
    g_autofree char *scope = survey.scope;
    g_autoptr(GArray) covers = chosen ? rv_ledger_covers(ledger, extent->cluster, error) : NULL;

    if (!covers)
        return false;

    g_auto(GStrv) watched = g_strsplit(scope ? scope : "", ",", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (char **name = watched; *name; name++)
        add_namespace(names, *name);
    extent->covered = extent->watched;
    for (unsigned i = 0; i < covers->len; i++) {
        const RvCover *cover = &g_array_index(covers, RvCover, i);

        extent->covered = rv_window_hull(extent->covered, cover->time);
        add_namespace(names, *cover->namespace ? cover->namespace : "*");
    }
    if (names->len && !g_ptr_array_find_with_equal_func(names, "*", g_str_equal, NULL)) {
        g_ptr_array_add(names, NULL);
        extent->namespaces = (char **)g_ptr_array_steal(names, NULL);
    }
    return true;
}

bool rv_extent_step(const RvExtent *extent, RvLedger *ledger, RvWindow window, int64_t *step,
                    GError **error)
{
    g_autoptr(GArray) covers = rv_ledger_covers(ledger, extent->cluster, error);

    *step = 0;
    for (unsigned i = 0; covers && i < covers->len; i++) {
        const RvCover *cover = &g_array_index(covers, RvCover, i);

        if (rv_common_seconds(cover->time, window))
            *step = MAX(*step, cover->step);
    }
    return covers;
}

static bool add_span(const RvSpanRow *span, void *data, G_GNUC_UNUSED GError **error)
{
    const Reading *reading = data;
    RvAccount *account = reading->account;
    RvGpus gpus = {(char *)span->gpu_resource, (char *)span->gpu_model, span->gpu_milli};
    RvHeld held = {span->namespace,
                   span->name,
                   span->uid,
                   span->time,
                   span->cpu_milli,
                   span->memory_bytes,
                   .sampled = span->sampled,
                   .open = span->open};

    /* Clipping must leave the start at the instant of a sample. */
    if (held.sampled && account->step && held.time.from == reading->window.from)
        held.time.from += (held.time.to - held.time.from) % account->step;
    if (!span->part)
        rv_account_add(account, &held);
    if (gpus.milli && account->held->len)
        rv_account_add_gpus(account, &gpus);
    return true;
}

static void add_fleeting(const char *uid, const RvSpan *span, void *account)
{
    rv_account_add_fleeting(
        account, uid,
        (RvFleeting){span->start, span->request->cpu_milli, span->request->memory_bytes});
}

static bool add_sight(const RvSpanRow *span, void *data, G_GNUC_UNUSED GError **error)
{
    rv_account_add_sight(data, span->time);
    return true;
}

bool rv_account_read_ledger(RvAccount *account, RvLedger *ledger, const RvFilter *filter,
                            GError **error)
{
    Reading reading = {account, filter->window};
    RvFilter everywhere = {.window = filter->window, .cluster = filter->cluster};
    g_autoptr(GArray) gaps = rv_ledger_gaps(ledger, filter, rv_time_now(), error);

    if (!gaps)
        return false;
    for (unsigned i = 0; i < gaps->len; i++) {
        const RvGap *gap = &g_array_index(gaps, RvGap, i);

        if (gap->recovered != RV_RECOVERED_ALL && !gap->of_jobs)
            rv_account_add_lapse(account, (RvLapse){gap->namespace, gap->time, gap->cause});
    }
    if (account->step && filter->namespaces &&
        !rv_ledger_read_spans(ledger, &everywhere, false, add_sight, account, error))
        return false;
    return rv_ledger_read_spans(ledger, filter, true, add_span, &reading, error) &&
           rv_ledger_read_fleeting(ledger, filter, add_fleeting, account, error);
}
