#include "billing/reconcile_judge.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/amounts.h"

/* Timestamps are whole seconds, from several clocks, and take a moment to reach an exporter. */
#define SKEW INT64_C(3)
/* A node reports that a pod is over some time after its containers have stopped. */
#define REPORT INT64_C(15)
/* Prometheus repeats a sample for this long if nothing marks it as stale. */
#define LOOKBACK (5 * RV_MINUTE)

RvWindow rv_history_time(RvHistory history)
{
    RvWindow time = history.held[0].time;

    for (unsigned i = 1; i < history.count; i++)
        time.to = MAX(time.to, history.held[i].time.to);
    return time;
}

int64_t rv_history_seconds(RvHistory history, RvWindow window)
{
    int64_t seconds = 0;

    for (unsigned i = 0; i < history.count; i++)
        seconds += rv_common_seconds(history.held[i].time, window);
    return seconds;
}

int64_t rv_judge_margin(int64_t step, int64_t delay)
{
    return 2 * (step + MAX(delay, LOOKBACK) + REPORT);
}

RvWindow rv_judge_instants(const RvAccount *account, RvWindow sampled)
{
    return (RvWindow){sampled.from, MAX(sampled.to - account->step, sampled.from) + 1};
}

RvWindow rv_judge_reach(const RvComparison *comparison, RvSide side, const RvHeld *held)
{
    const RvAccount *own = comparison->accounts[side];
    const RvAccount *sampler = comparison->accounts[rv_side_opposite(side)];

    return (RvWindow){held->time.from - SKEW - (held->sampled ? own->step + own->delay : 0),
                      held->open ? RV_TIME_MAX
                                 : rv_account_catches_up(sampler, held->time.to + REPORT)};
}

/* The instants in the window at which the opposite side's samples must show the pod. */
static RvWindow sure_time(const RvComparison *comparison, RvSide side, RvHistory pod)
{
    const RvAccount *own = comparison->accounts[side];
    const RvAccount *sampler = comparison->accounts[rv_side_opposite(side)];
    RvWindow time = rv_history_time(pod);

    if (pod.held[pod.count - 1].sampled)
        time.to -= own->step + own->delay;
    time = (RvWindow){rv_account_catches_up(sampler, time.from + SKEW), time.to - SKEW};
    return rv_common_time(time, comparison->window);
}

/* Sets of time are arrays of RvWindow. */
static GArray *times_new(void)
{
    return g_array_new(false, false, sizeof(RvWindow));
}

static void times_remove(GArray *times, RvWindow cut)
{
    for (unsigned i = times->len; i-- > 0;) {
        RvWindow time = g_array_index(times, RvWindow, i);
        RvWindow parts[] = {{time.from, cut.from}, {cut.to, time.to}};

        if (!rv_common_seconds(time, cut))
            continue;
        g_array_remove_index_fast(times, i);
        for (size_t k = 0; k < G_N_ELEMENTS(parts); k++)
            if (parts[k].from < parts[k].to)
                g_array_append_val(times, parts[k]);
    }
}

/* How many samples fall into `times`, if one was taken at `anchor`. With an anchor of 0, how many
 * do at the least. */
static int64_t times_count(const GArray *times, int64_t step, RvTime anchor)
{
    int64_t count = 0, shift = step - 1 + (step - anchor % step);

    for (unsigned i = 0; i < times->len; i++) {
        RvWindow time = g_array_index(times, RvWindow, i);

        count += anchor ? (time.to + shift) / step - (time.from + shift) / step
                        : (time.to - time.from) / step;
    }
    return count;
}

bool rv_judge_same_kind(const RvGpus *a, const RvGpus *b)
{
    /* With no label on its node, a card has no model, and a slice only the end of one. */
    return (!*a->resource || !*b->resource || rv_text_is(a->resource, b->resource)) &&
           (g_str_has_suffix(a->model, b->model) || g_str_has_suffix(b->model, a->model));
}

/* The next kind of GPU that counts, or NULL. No metric has those of a ResourceClaim. */
static const RvGpus *next_gpus(const RvHeld *held, unsigned *at, bool claims)
{
    while (*at < held->gpu_kinds) {
        const RvGpus *gpus = &held->gpus[(*at)++];

        if (claims || strchr(gpus->resource, '/') || !rv_gpu_is_driver(gpus->resource))
            return gpus;
    }
    return NULL;
}

static bool same_request(const RvHeld *a, const RvHeld *b, bool claims)
{
    if (a->cpu_milli != b->cpu_milli || a->memory_bytes != b->memory_bytes)
        return false;
    for (unsigned i = 0, k = 0;;) {
        const RvGpus *one = next_gpus(a, &i, claims), *two = next_gpus(b, &k, claims);

        if (!one || !two)
            return one == two;
        if (one->milli != two->milli || !rv_judge_same_kind(one, two))
            return false;
    }
}

static bool is_exported(RvHistory pod)
{
    for (unsigned i = 0; i < pod.count; i++)
        if (!same_request(&pod.held[i], &(RvHeld){0}, false))
            return true;
    return false;
}

/* The first holding in the window whose request `others` lack, or NULL. */
static const RvHeld *request_lacking(RvHistory pod, RvHistory others, RvWindow window, bool claims)
{
    for (unsigned i = 0; i < pod.count; i++) {
        bool found = !rv_common_seconds(pod.held[i].time, window);

        for (unsigned k = 0; !found && k < others.count; k++)
            found = same_request(&pod.held[i], &others.held[k], claims);
        if (!found)
            return &pod.held[i];
    }
    return NULL;
}

G_GNUC_PRINTF(3, 4)
static RvVerdict verdict(RvFinding finding, bool explained, const char *format, ...)
{
    RvVerdict result = {.finding = finding, .explained = explained};
    va_list args;

    va_start(args, format);
    g_vsnprintf(result.note, sizeof result.note, format, args);
    va_end(args);
    return result;
}

static const RvVerdict agreed = {.finding = RV_FINDING_NONE, .explained = true};

static char *request_text(const RvHeld *held)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "cpu=%s memory=%" G_GINT64_FORMAT,
                    rv_decimal_text(rv_from_milli(held->cpu_milli)).text, held->memory_bytes);
    for (const RvGpus *gpus = held->gpus; gpus && gpus < held->gpus + held->gpu_kinds; gpus++) {
        g_string_append_printf(text, " %s=%s", gpus->resource,
                               rv_decimal_text(rv_from_milli(gpus->milli)).text);
        if (*gpus->model)
            g_string_append_printf(text, " (%s)", gpus->model);
    }
    return g_string_free(text, false);
}

static RvVerdict other_request(const RvComparison *comparison, const RvHeld *ledger,
                               const RvHeld *other)
{
    g_autofree char *ours = request_text(ledger), *theirs = request_text(other);

    return verdict(RV_FINDING_REQUEST_DIFFERS, false, "%s has %s, %s has %s",
                   comparison->accounts[RV_SIDE_LEDGER]->name, ours,
                   comparison->accounts[RV_SIDE_OTHER]->name, theirs);
}

/* `lacking` has nothing on `time`, and sampling is not why. */
static RvVerdict lack(RvFinding finding, const RvAccount *lacking, const RvHeld *held,
                      RvWindow time, const char *otherwise)
{
    const RvLapse *lapse = rv_account_lapse(lacking, held->namespace, time);

    if (lapse)
        return verdict(finding, false, "in a gap of %s: %s", lacking->name, lapse->cause);
    return verdict(finding, false, "%s %s", lacking->name, otherwise);
}

static RvVerdict still_running(const RvAccount *account)
{
    return verdict(RV_FINDING_DURATION_DIFFERS, true, "it still ran when %s last saw it",
                   account->name);
}

static RvVerdict no_data(RvFinding finding, const RvAccount *account)
{
    RvVerdict result = verdict(finding, true, "%s had no data then", account->name);

    result.blind = true;
    return result;
}

/* By how much an edge of `held` may be off. */
static int64_t blur(const RvComparison *comparison, RvSide side, const RvHeld *held)
{
    const RvAccount *account = comparison->accounts[side];

    return held->sampled ? account->step + account->delay + REPORT : 0;
}

static int64_t leeway(const RvComparison *comparison, const RvHeld *ledger, const RvHeld *other)
{
    return MAX(blur(comparison, RV_SIDE_LEDGER, ledger), blur(comparison, RV_SIDE_OTHER, other));
}

RvVerdict rv_judge_exact(const RvComparison *comparison, RvHistory ledger, RvHistory other)
{
    RvWindow window = comparison->window;

    for (const RvHeld *a = ledger.held; a < ledger.held + ledger.count; a++)
        for (const RvHeld *b = other.held; b < other.held + other.count; b++)
            if (rv_common_seconds(rv_common_time(a->time, b->time), window) >
                    leeway(comparison, a, b) &&
                !same_request(a, b, !a->sampled && !b->sampled))
                return other_request(comparison, a, b);

    RvWindow ours = rv_common_time(rv_history_time(ledger), window);
    RvWindow theirs = rv_common_time(rv_history_time(other), window);

    if (ours.from >= ours.to && theirs.from >= theirs.to)
        return agreed;
    if (ours.from != theirs.from)
        return verdict(RV_FINDING_DURATION_DIFFERS, false, "it starts at %s in %s",
                       rv_time_text(other.held->time.from).text,
                       comparison->accounts[RV_SIDE_OTHER]->name);
    if (llabs(ours.to - theirs.to) <=
        leeway(comparison, &ledger.held[ledger.count - 1], &other.held[other.count - 1]))
        return agreed;

    RvHistory shorter = ours.to < theirs.to ? ledger : other;
    const RvAccount *account =
        comparison->accounts[ours.to < theirs.to ? RV_SIDE_LEDGER : RV_SIDE_OTHER];

    if (shorter.held[shorter.count - 1].open)
        return still_running(account);
    return lack(RV_FINDING_DURATION_DIFFERS, account, shorter.held,
                (RvWindow){MIN(ours.to, theirs.to), MAX(ours.to, theirs.to)}, "ends it earlier");
}

/* Removes the instants at which `sample` may show a request that `pod` held for no whole second. */
static void remove_fleeting(GArray *instants, const RvComparison *comparison, RvSide side,
                            RvHistory pod, const RvHeld *sample)
{
    const GArray *all = rv_account_fleeting(comparison->accounts[side], pod.held->uid);

    for (unsigned i = 0; all && i < all->len; i++) {
        const RvFleeting *one = &g_array_index(all, RvFleeting, i);
        RvHeld held = {.time = {one->time, one->time},
                       .cpu_milli = one->cpu_milli,
                       .memory_bytes = one->memory_bytes,
                       .gpus = pod.held->gpus,
                       .gpu_kinds = pod.held->gpu_kinds};

        if (same_request(&held, sample, false))
            times_remove(instants, rv_judge_reach(comparison, side, &held));
    }
}

/* How many samples of `sample` none of the namesakes accounts for, with any request or with its. */
static int64_t count_strays(const RvComparison *comparison, RvSide side, const RvHeld *sample,
                            RvNamesakes namesakes, bool any_request)
{
    const RvAccount *own = comparison->accounts[side];
    const RvAccount *sampler = comparison->accounts[rv_side_opposite(side)];
    RvWindow instants =
        rv_common_time(rv_judge_instants(sampler, sample->time), comparison->window);
    g_autoptr(GArray) strays = times_new();

    if (namesakes.pods->held->sampled)
        rv_account_sighted_parts(own, instants, strays);
    else if (instants.from < instants.to)
        g_array_append_val(strays, instants);
    for (const RvHistory *pod = namesakes.pods; pod < namesakes.pods + namesakes.count; pod++) {
        for (const RvHeld *held = pod->held; held < pod->held + pod->count; held++)
            if (any_request || same_request(held, sample, false))
                times_remove(strays, rv_judge_reach(comparison, side, held));
        remove_fleeting(strays, comparison, side, *pod, sample);
    }
    return times_count(strays, sampler->step, sample->time.from);
}

/* How many samples lack the pod, though they were taken well within its life and show others. */
static int64_t count_absences(const RvComparison *comparison, RvSide side, RvHistory pod,
                              RvHistory samples)
{
    const RvAccount *sampler = comparison->accounts[rv_side_opposite(side)];
    g_autoptr(GArray) absent = times_new();

    if (is_exported(pod))
        rv_account_sighted_parts(sampler, sure_time(comparison, side, pod), absent);
    for (unsigned i = 0; i < samples.count; i++)
        times_remove(absent, samples.held[i].time);
    return times_count(absent, sampler->step, samples.count ? samples.held->time.from : 0);
}

/* The holding of `pod` that has most of `time`. */
static const RvHeld *held_at(RvHistory pod, RvWindow time)
{
    const RvHeld *best = pod.held;

    for (const RvHeld *held = pod.held; held < pod.held + pod.count; held++)
        if (rv_common_seconds(held->time, time) > rv_common_seconds(best->time, time))
            best = held;
    return best;
}

/* `agreed`, unless there is something that sampling cannot explain. */
static RvVerdict find_fault(const RvComparison *comparison, RvSide side, RvHistory pod,
                            RvHistory samples, RvNamesakes namesakes)
{
    RvVerdict fault = agreed;

    for (const RvHeld *sample = samples.held; sample < samples.held + samples.count; sample++) {
        int64_t wrong = count_strays(comparison, side, sample, namesakes, false);

        if (!wrong)
            continue;

        const RvHeld *held = held_at(pod, sample->time);

        if (wrong > count_strays(comparison, side, sample, namesakes, true))
            return side == RV_SIDE_LEDGER ? other_request(comparison, held, sample)
                                          : other_request(comparison, sample, held);

        RvWindow time = rv_history_time(pod);

        time = sample->time.from < time.from ? (RvWindow){sample->time.from, time.from}
                                             : (RvWindow){time.to, sample->time.to};
        fault = lack(RV_FINDING_DURATION_DIFFERS, comparison->accounts[side], held, time,
                     "lacks a time in which it was sampled");
    }

    int64_t absences = fault.explained ? count_absences(comparison, side, pod, samples) : 0;

    if (!absences)
        return fault;
    return verdict(RV_FINDING_DURATION_DIFFERS, false,
                   "%s lacks it in %" G_GINT64_FORMAT " sample%s of other pods",
                   comparison->accounts[rv_side_opposite(side)]->name, absences,
                   rv_text_plural(absences));
}

/* True if `account` has no data for a step or more of `time`. */
static bool was_blind(const RvAccount *account, RvWindow time)
{
    g_autoptr(GArray) parts = times_new();
    int64_t blind = time.to - time.from;

    rv_account_sighted_parts(account, time, parts);
    for (unsigned i = 0; i < parts->len; i++)
        blind -= rv_common_seconds(g_array_index(parts, RvWindow, i), time);
    return blind >= account->step;
}

RvVerdict rv_judge_sampled(const RvComparison *comparison, RvSide side, RvHistory pod,
                           RvHistory samples, RvNamesakes namesakes)
{
    const RvAccount *own = comparison->accounts[side];
    const RvAccount *sampler = comparison->accounts[rv_side_opposite(side)];
    RvWindow window = comparison->window, time = rv_common_time(rv_history_time(pod), window);
    RvVerdict fault = find_fault(comparison, side, pod, samples, namesakes);
    int64_t excess = rv_history_seconds(samples, window) - rv_history_seconds(pod, window);
    bool by_samples = pod.held->sampled;

    if (!fault.explained)
        return fault;
    if (namesakes.merged && !by_samples)
        return verdict(RV_FINDING_NAME_REUSED, true, "samples cannot tell it from a namesake");
    if (llabs(excess) > MAX(sampler->step, by_samples ? own->step : 0)) {
        if (excess > 0 && pod.held[pod.count - 1].open)
            return still_running(own);
        if (excess < 0 && was_blind(sampler, time))
            return no_data(RV_FINDING_DURATION_DIFFERS, sampler);
        if (by_samples && was_blind(own, rv_common_time(rv_history_time(samples), window)))
            return no_data(RV_FINDING_DURATION_DIFFERS, own);
        return verdict(RV_FINDING_DURATION_DIFFERS, true, "samples lag behind the cluster");
    }
    if (request_lacking(pod, samples, window, false))
        return verdict(RV_FINDING_REQUEST_DIFFERS, true, "it was resized between samples");
    if (request_lacking(pod, samples, window, true))
        return verdict(RV_FINDING_REQUEST_DIFFERS, true, "no metric has GPUs claimed through DRA");
    return agreed;
}

/* True if the samples of `pod` may show no more than a life that ended before `lacking` began, or
 * before the window. */
static bool is_at_edge(const RvComparison *comparison, RvSide side, RvHistory pod)
{
    const RvAccount *own = comparison->accounts[side];
    RvWindow watched = comparison->accounts[rv_side_opposite(side)]->watched;
    RvWindow instants = rv_judge_instants(own, rv_history_time(pod));
    RvTime start = comparison->window.from;

    return instants.to <= start || (llabs(watched.from - start) <= SKEW &&
                                    instants.to <= rv_account_catches_up(own, start + REPORT));
}

RvVerdict rv_judge_alone(const RvComparison *comparison, RvSide side, RvHistory pod)
{
    const RvAccount *lacking = comparison->accounts[rv_side_opposite(side)];
    RvFinding missed =
        side == RV_SIDE_LEDGER ? RV_FINDING_MISSED_BY_OTHER : RV_FINDING_MISSED_BY_LEDGER;
    RvWindow time = rv_common_time(rv_history_time(pod), comparison->window);

    if (!rv_account_only_samples(lacking, pod.held->namespace, time)) {
        if (pod.held->sampled && is_at_edge(comparison, side, pod))
            return verdict(missed, true, "it may have ended before the window");
        return lack(missed, lacking, pod.held, time, "has no such pod");
    }
    if (!is_exported(pod))
        return verdict(RV_FINDING_MISSED_BY_SAMPLING, true, "it has no request to export");
    if (count_absences(comparison, side, pod, (RvHistory){0}))
        return lack(missed, lacking, pod.held, time, "saw other pods, but not this one");
    if (was_blind(lacking, sure_time(comparison, side, pod)))
        return no_data(RV_FINDING_MISSED_BY_SAMPLING, lacking);
    return verdict(RV_FINDING_MISSED_BY_SAMPLING, true, "it lived between two samples");
}
