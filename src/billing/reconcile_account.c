#include "billing/reconcile_account.h"

#include "base/text.h"
#include "model/order.h"

typedef struct {
    RvTime instant;
    int64_t seconds;
} Age;

RvAccount *rv_account_new(const char *name)
{
    RvAccount *account = g_new0(RvAccount, 1);

    account->texts = g_string_chunk_new(1 << 16);
    account->name = g_string_chunk_insert(account->texts, name);
    account->held = g_array_new(false, false, sizeof(RvHeld));
    account->lapses = g_array_new(false, false, sizeof(RvLapse));
    account->sighted = g_array_new(false, false, sizeof(RvWindow));
    account->ages = g_array_new(false, false, sizeof(Age));
    account->fleeting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    account->gpus = g_ptr_array_new_with_free_func(g_free);
    return account;
}

void rv_account_free(RvAccount *account)
{
    g_string_chunk_free(account->texts);
    g_array_unref(account->held);
    g_array_unref(account->lapses);
    g_array_unref(account->sighted);
    g_array_unref(account->ages);
    g_hash_table_unref(account->fleeting);
    g_ptr_array_unref(account->gpus);
    g_free(account);
}

void rv_account_add(RvAccount *account, const RvHeld *held)
{
    RvHeld copy = *held;

    copy.namespace = g_string_chunk_insert_const(account->texts, held->namespace);
    copy.name = g_string_chunk_insert(account->texts, held->name);
    copy.uid = g_string_chunk_insert(account->texts, held->uid);
    copy.gpus = NULL;
    copy.gpu_kinds = 0;
    g_array_append_val(account->held, copy);
    for (unsigned i = 0; i < held->gpu_kinds; i++)
        rv_account_add_gpus(account, &held->gpus[i]);
    rv_account_add_sight(account, held->time);
}

void rv_account_add_gpus(RvAccount *account, const RvGpus *gpus)
{
    RvHeld *held = &g_array_index(account->held, RvHeld, account->held->len - 1);

    if (!held->gpu_kinds)
        g_ptr_array_add(account->gpus, NULL);

    void **slot = &account->gpus->pdata[account->gpus->len - 1];
    RvGpus *kinds = *slot = g_renew(RvGpus, *slot, held->gpu_kinds + 1);

    kinds[held->gpu_kinds++] =
        (RvGpus){g_string_chunk_insert_const(account->texts, gpus->resource),
                 g_string_chunk_insert_const(account->texts, gpus->model), gpus->milli};
    held->gpus = kinds;
}

void rv_account_add_fleeting(RvAccount *account, const char *uid, RvFleeting fleeting)
{
    GArray *all = g_hash_table_lookup(account->fleeting, uid);

    if (!all) {
        all = g_array_new(false, false, sizeof(RvFleeting));
        g_hash_table_insert(account->fleeting, g_strdup(uid), all);
    }
    g_array_append_val(all, fleeting);
}

const GArray *rv_account_fleeting(const RvAccount *account, const char *uid)
{
    return g_hash_table_lookup(account->fleeting, uid);
}

void rv_account_add_lapse(RvAccount *account, RvLapse lapse)
{
    lapse.namespace = g_string_chunk_insert_const(account->texts, lapse.namespace);
    lapse.cause = g_string_chunk_insert_const(account->texts, lapse.cause);
    g_array_append_val(account->lapses, lapse);
}

/* Widens the last window to hold `time`, if the two touch. */
static bool join_last(RvWindow *windows, unsigned count, RvWindow time)
{
    if (!count || time.from > windows[count - 1].to || time.to < windows[count - 1].from)
        return false;
    windows[count - 1] =
        (RvWindow){MIN(windows[count - 1].from, time.from), MAX(windows[count - 1].to, time.to)};
    return true;
}

void rv_account_add_sight(RvAccount *account, RvWindow time)
{
    GArray *sighted = account->sighted;

    if (time.from < time.to && !join_last((RvWindow *)(void *)sighted->data, sighted->len, time))
        g_array_append_val(sighted, time);
}

void rv_account_add_age(RvAccount *account, RvTime instant, int64_t seconds)
{
    Age age = {instant, seconds};

    g_array_append_val(account->ages, age);
    account->oldest = MAX(account->oldest, seconds);
}

int rv_held_compare_names(const RvHeld *a, const RvHeld *b)
{
    RV_ORDER_BY(strcmp(a->namespace, b->namespace), 0);
    return strcmp(a->name, b->name);
}

static int compare_held(const void *first, const void *second)
{
    const RvHeld *a = first, *b = second;
    int order = rv_held_compare_names(a, b);

    RV_ORDER_BY(order, 0);
    RV_ORDER_BY(strcmp(a->uid, b->uid), 0);
    RV_ORDER_BY(a->time.from, b->time.from);
    RV_ORDER_BY(a->time.to, b->time.to);
    return 0;
}

/* For anything that begins with a time. */
static int compare_starts(const void *first, const void *second)
{
    RV_ORDER_BY(*(const RvTime *)first, *(const RvTime *)second);
    return 0;
}

/* `named` is the first holding under the name of `exact`; those with no UID come first. */
static bool adopt_sequel(RvHeld *named, RvHeld *exact)
{
    RvTime end = exact->time.to;

    for (RvHeld *held = named; held < exact && held->sampled; held++)
        if (!*held->uid && held->time.from == end) {
            held->uid = exact->uid;
            exact->open = false;
            end = held->time.to;
        }
    return end > exact->time.to;
}

static void adopt_sequels(GArray *all)
{
    bool adopted = false;

    for (unsigned i = 0, named = 0; i < all->len; i++) {
        RvHeld *held = &g_array_index(all, RvHeld, i);

        if (rv_held_compare_names(held, &g_array_index(all, RvHeld, named)))
            named = i;
        adopted |= *held->uid && adopt_sequel(&g_array_index(all, RvHeld, named), held);
    }
    if (adopted)
        g_array_sort(all, compare_held);
}

void rv_account_seal(RvAccount *account)
{
    unsigned kept = 0;

    g_array_sort(account->held, compare_held);
    adopt_sequels(account->held);
    g_array_sort(account->ages, compare_starts);
    g_array_sort(account->sighted, compare_starts);

    RvWindow *sighted = (RvWindow *)(void *)account->sighted->data;

    for (unsigned i = 0; i < account->sighted->len; i++)
        if (!join_last(sighted, kept, sighted[i]))
            sighted[kept++] = sighted[i];
    g_array_set_size(account->sighted, kept);
}

/* The index of the first item that begins after `time`. */
static unsigned first_after(GArray *items, RvTime time)
{
    size_t size = g_array_get_element_size(items);
    unsigned low = 0, high = items->len;

    while (low < high) {
        unsigned middle = low + (high - low) / 2;

        if (compare_starts(items->data + middle * size, &time) > 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

RvTime rv_account_catches_up(const RvAccount *account, RvTime time)
{
    RvTime caught_up = time + account->delay;

    for (unsigned i = first_after(account->ages, time - 1); i < account->ages->len; i++) {
        const Age *age = &g_array_index(account->ages, Age, i);

        if (age->instant > time + account->oldest)
            break;
        if (age->instant - age->seconds < time)
            caught_up = MAX(caught_up, age->instant + 1);
    }
    return caught_up;
}

void rv_account_sighted_parts(const RvAccount *account, RvWindow time, GArray *parts)
{
    for (unsigned i = MAX(first_after(account->sighted, time.from), 1) - 1;
         i < account->sighted->len; i++) {
        RvWindow part = rv_common_time(g_array_index(account->sighted, RvWindow, i), time);

        if (part.from >= time.to)
            break;
        if (part.from < part.to)
            g_array_append_val(parts, part);
    }
}

bool rv_account_has_sight(const RvAccount *account, RvWindow time)
{
    unsigned after = first_after(account->sighted, time.to - 1);

    return after && g_array_index(account->sighted, RvWindow, after - 1).to > time.from;
}

const RvLapse *rv_account_lapse(const RvAccount *account, const char *namespace, RvWindow time)
{
    for (unsigned i = 0; i < account->lapses->len; i++) {
        const RvLapse *lapse = &g_array_index(account->lapses, RvLapse, i);

        if (lapse->time.from <= time.to && time.from < lapse->time.to &&
            (!*lapse->namespace || rv_text_is(lapse->namespace, namespace)))
            return lapse;
    }
    return NULL;
}

bool rv_account_only_samples(const RvAccount *account, const char *namespace, RvWindow time)
{
    if (!account->step)
        return false;
    if (time.to <= account->watched.from || time.from >= account->watched.to)
        return true;

    const RvLapse *lapse = rv_account_lapse(account, namespace, time);

    return lapse && lapse->time.from <= time.from && time.to <= lapse->time.to;
}
