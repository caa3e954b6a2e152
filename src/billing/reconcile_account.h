/* reconcile_account.h - what one source says was held, and when it could not have known. No I/O.
 *
 * Make an account, add holdings, gaps and ages in any order, and seal it. Only a sealed account
 * answers questions. It owns every text that it is given. */
#pragma once

#include "base/time.h"
#include "model/gpu.h"

/* A fixed request that a pod held for a time. If it rests on samples, it runs from the first of
 * them to one step after the last. */
typedef struct {
    const char *namespace, *name;
    const char *uid; /* "" if the pod is known only from samples */
    RvWindow time;
    int64_t cpu_milli, memory_bytes;
    const RvGpus *gpus;
    unsigned gpu_kinds;
    bool sampled;
    bool open; /* the pod lived on when it was last seen, at `time.to` */
} RvHeld;

/* A request that a pod held for no whole second. Its GPUs are the pod's, as no resize moves them.
 */
typedef struct {
    RvTime time;
    int64_t cpu_milli, memory_bytes;
} RvFleeting;

/* A time in which a recorder was not watching. */
typedef struct {
    const char *namespace; /* "" for all */
    RvWindow time;
    const char *cause;
} RvLapse;

typedef struct {
    const char *name; /* for people: "the ledger", "Prometheus" */
    int64_t step;     /* between samples; 0 if it has none */
    int64_t delay;    /* how old a sample may be, where no age is known */
    RvWindow watched; /* from the first to the last watch; empty if there was none */

    GArray *held;   /* RvHeld, by namespace, name, UID and time once sealed */
    GArray *lapses; /* RvLapse */

    /* Private. */
    GArray *sighted, *ages;
    int64_t oldest;
    GHashTable *fleeting;
    GStringChunk *texts;
    GPtrArray *gpus;
} RvAccount;

RvAccount *rv_account_new(const char *name);
void rv_account_free(RvAccount *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RvAccount, rv_account_free)

void rv_account_add(RvAccount *account, const RvHeld *held);
/* One more kind of GPU for the holding that was added last. */
void rv_account_add_gpus(RvAccount *account, const RvGpus *gpus);
void rv_account_add_fleeting(RvAccount *account, const char *uid, RvFleeting fleeting);
void rv_account_add_lapse(RvAccount *account, RvLapse lapse);
/* The source had data then, if only of pods that are left out. Holdings count by themselves. */
void rv_account_add_sight(RvAccount *account, RvWindow time);
/* The oldest sample that stood for `instant` was `seconds` old. */
void rv_account_add_age(RvAccount *account, RvTime instant, int64_t seconds);
/* Samples that go on from the very end of an exact record become part of it. */
void rv_account_seal(RvAccount *account);

/* An array of RvFleeting, or NULL if the pod has none. */
const GArray *rv_account_fleeting(const RvAccount *account, const char *uid);

/* Samples from the returned time on show a change made at `time`; earlier ones may not. */
RvTime rv_account_catches_up(const RvAccount *account, RvTime time);

/* True if the source has data of any pod in `time`. */
bool rv_account_has_sight(const RvAccount *account, RvWindow time);
/* Appends to `parts`, an array of RvWindow, the parts of `time` in which it has. */
void rv_account_sighted_parts(const RvAccount *account, RvWindow time, GArray *parts);

/* The first lapse that overlaps `time`, or NULL. */
const RvLapse *rv_account_lapse(const RvAccount *account, const char *namespace, RvWindow time);

/* True if all that the source can know of `time` comes from samples. */
bool rv_account_only_samples(const RvAccount *account, const char *namespace, RvWindow time);

/* By namespace, then by name. */
int rv_held_compare_names(const RvHeld *a, const RvHeld *b);

/* `from` is not before `to` if they have nothing in common. */
static inline RvWindow rv_common_time(RvWindow a, RvWindow b)
{
    return (RvWindow){MAX(a.from, b.from), MIN(a.to, b.to)};
}

static inline int64_t rv_common_seconds(RvWindow a, RvWindow b)
{
    RvWindow common = rv_common_time(a, b);

    return MAX(common.to - common.from, 0);
}
