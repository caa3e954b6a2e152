/* story.h - runs manifests under the Karpenter rules, with the engine's plain scheduler.
 *
 * A story is told as what became of the nodes, in order: "+large@1" was launched at second 1, and
 * "-large@85:empty" removed at 85. A "~" before the type is spot, and "*3" is three alike. */
#pragma once

#include "base/text.h"
#include "sim/karpenter/catalog_build.h"
#include "sim/karpenter/karpenter.h"
#include "sim/scenario.h"

#define MONDAY 1767571200 /* 2026-01-05, the stories' second 0 */

/* In each, `more` continues a map, and so is "" or starts with a comma. An object's time is
 * metadata.at. */

#define RULE(key, how, values) "{key: " key ", operator: " how ", values: [" values "]},"
#define ON_DEMAND RULE(RV_LABEL_CAPACITY_TYPE, "In", "on-demand")
#define SPOT RULE(RV_LABEL_CAPACITY_TYPE, "In", "spot")
#define TYPES(names) ON_DEMAND RULE(RV_LABEL_INSTANCE_TYPE, "In", names)
#define USUAL TYPES("small, medium, large")

#define KWOK_REF "nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}"
#define FULL_POOL(name, labels, rules, node_more, more)                                            \
    "---\n{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: " name "}, spec: "        \
    "{template: {metadata: {" labels "}, spec: {" KWOK_REF ", requirements: [" rules "]" node_more \
    "}}" more "}}\n"
#define POOL(rules, more) FULL_POOL("p", "", rules, "", more)
#define AFTER(wait, more) ", disruption: {consolidateAfter: " wait more "}"
#define KEEP AFTER("Never", "")
#define BOOT(time)                                                                                 \
    "---\n{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: "         \
    "default},"                                                                                    \
    " spec: {nodeRegistrationDelay: " time "}}\n"

#define TEMPLATE(app, notes, requests, more)                                                       \
    "template: {metadata: {labels: {app: " app "}, annotations: {" notes "}}, spec: {containers: " \
    "[{name: c, resources: {requests: {" requests "}}}]" more "}}"
#define FULL_APP(app, at, count, notes, requests, more)                                            \
    "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: " app ", at: " at "}, spec: "   \
    "{replicas: " #count ", selector: {matchLabels: {app: " app                                    \
    "}}, " TEMPLATE(app, notes, requests, more) "}}\n"
#define APP(app, count, cpu, more) FULL_APP(app, "0", count, "", "cpu: " cpu, more)
#define LATER(app, at, count, cpu) FULL_APP(app, at, count, "", "cpu: " cpu, "")
#define FULL_JOB(app, at, count, cpu, time, notes)                                                 \
    "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: " app ", at: " at "}, spec: "         \
    "{parallelism: " #count ", completions: " #count ", " TEMPLATE(                                \
        app, "reeve.dev/duration: " time notes, "cpu: " cpu, ", restartPolicy: Never") "}}\n"
#define JOB(app, count, cpu, time) FULL_JOB(app, "0", count, cpu, time, "")
#define DAEMON(app, cpu, more)                                                                     \
    "---\n{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: " app "}, spec: {selector: "     \
    "{matchLabels: {app: " app "}}, " TEMPLATE(app, "", "cpu: " cpu, more) "}}\n"
#define NODE(name, cpu)                                                                            \
    "---\n{apiVersion: v1, kind: Node, metadata: {name: " name                                     \
    "}, status: {allocatable: {cpu: " cpu ", memory: 64Gi, pods: 110}}}\n"
/* delete (a Deployment), drop (a NodePool), or interrupt or fail (the first node of a pool). */
#define STEP(verb, name, at) "---\n{kind: " verb ", metadata: {name: " name ", at: " at "}}\n"

typedef struct {
    const char *name, *manifests;
    const char *outcome;
    const char *note; /* part of a note or a quirk; or NULL */
    const char *show; /* a label whose value follows each launch; or NULL */
    int64_t until;    /* seconds; 0 runs until all has settled */
    RvKarpenterGates gates;
    bool builtin; /* the catalogue; else that of story_catalog() */
} Story;

typedef struct {
    const Story *story;
    RvWorld *world;
    RvEngine *engine;
    RvKarpenter *karpenter;
    GPtrArray *changes;
    GString *outcome, *notes, *last;
    int repeats;
} Telling;

typedef struct {
    Telling *telling;
    const RvYaml *object;
} Change;

static inline RvCatalog *story_catalog(void)
{
    static const struct {
        const char *name, *architecture;
        int cpus, gpus, cents;
    } types[] = {
        {"small", "amd64", 2, 0, 10}, {"medium", "amd64", 4, 0, 20}, {"large", "amd64", 8, 0, 40},
        {"arm", "arm64", 4, 0, 18},   {"gpu", "amd64", 8, 2, 200},
    };
    static const char *const systems[] = {"linux", NULL}, *const zones[] = {"a", "b"};
    RvCatalog *catalog = rv_catalog_new();

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        RvFinePrice price = types[i].cents * INT64_C(10000000);
        RvResources size;

        rv_resources_clear(&size);
        *rv_resources_slot(&size, "cpu") = (RvWide)types[i].cpus * 1000;
        *rv_resources_slot(&size, "memory") = (RvWide)types[i].cpus * 4000 << 30;
        *rv_resources_slot(&size, "pods") = (RvWide)types[i].cpus * 5000;
        *rv_resources_slot(&size, "nvidia.com/gpu") = (RvWide)types[i].gpus * 1000;

        RvInstanceType *type =
            rv_catalog_add_type(catalog, types[i].name, types[i].architecture, systems, &size);

        for (size_t zone = 0; zone < (types[i].gpus ? 1 : 2); zone++) {
            rv_catalog_add_offering(catalog, type, (RvMarket){zones[zone], RV_ON_DEMAND}, price);
            rv_catalog_add_offering(catalog, type, (RvMarket){zones[zone], RV_SPOT}, price * 2 / 5);
        }
    }
    return catalog;
}

static inline void tell(Telling *telling, const char *event)
{
    if (rv_text_is(event, telling->last->str)) {
        telling->repeats++;
        return;
    }
    if (telling->repeats)
        g_string_append_printf(telling->outcome, "*%d", telling->repeats + 1);
    g_string_append_printf(telling->outcome, "%s%s", telling->outcome->len && *event ? " " : "",
                           event);
    g_string_assign(telling->last, event);
    telling->repeats = 0;
}

static inline void tell_node(Telling *telling, const RvSimNode *node, char sign, const char *detail)
{
    if (!*node->pool && sign == '+')
        return;

    g_autofree char *event = g_strdup_printf(
        "%c%s%s@%d%s%s", sign,
        rv_text_is(rv_sim_node_label(node, RV_LABEL_CAPACITY_TYPE), RV_SPOT) ? "~" : "",
        node->instance_type, (int)(telling->world->now / 1000), detail ? ":" : "",
        detail ? detail : "");

    tell(telling, event);
}

static inline void story_node_added(void *self, RvSimNode *node)
{
    const char *key = ((Telling *)self)->story->show;

    tell_node(self, node, '+', key ? rv_sim_node_label(node, key) : NULL);
}

static inline void story_node_changed(void *self, RvSimNode *node,
                                      const RvSimNode *was G_GNUC_UNUSED)
{
    if (node->state == RV_NODE_GONE)
        tell_node(self, node, '-', node->end_reason);
}

static inline void story_note(void *self, const RvNote *note)
{
    g_string_append_printf(((Telling *)self)->notes, "%s@%d: %s\n", note->reason,
                           (int)(((Telling *)self)->world->now / 1000), note->text);
}

static inline void story_quirk(void *self, const RvQuirk *quirk)
{
    g_string_append_printf(((Telling *)self)->notes, "quirk %s cost %d\n", quirk->name,
                           (int)quirk->cost);
}

static inline const char *story_text(const RvYaml *object, const char *key)
{
    const RvYaml *node = rv_yaml_get(rv_yaml_get(object, "metadata"), key);

    return node ? node->text : "0";
}

static inline void story_configure(void *data)
{
    const Change *change = data;
    const char *kind = rv_yaml_get(change->object, "kind")->text;
    RvKarpenter *karpenter = change->telling->karpenter;
    g_autoptr(GError) error = NULL;
    g_autoptr(RvNodePool) pool =
        rv_text_is(kind, "NodePool") ? rv_node_pool_read(change->object, NULL, &error) : NULL;
    g_autoptr(RvKwokClass) class =
        rv_text_is(kind, RV_KWOK_CLASS) ? rv_kwok_class_read(change->object, &error) : NULL;

    g_assert_no_error(error);
    if (pool)
        rv_karpenter_put_pool(karpenter, pool);
    else if (class)
        rv_karpenter_put_class(karpenter, class);
    else
        rv_karpenter_drop_pool(karpenter, story_text(change->object, "name"));
}

static inline void story_add(Telling *telling, const RvYaml *object)
{
    const char *kind = rv_yaml_get(object, "kind")->text, *name = story_text(object, "name");
    g_autoptr(GString) json = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    int64_t at = 0;

    g_assert_true(rv_duration_parse(story_text(object, "at"), &at, NULL));

    RvTimedStep step = {.type = RV_STEP_CALL, .at = RV_MILLIS(at), .call = story_configure};

    if (rv_scenario_takes_kind(kind)) {
        rv_yaml_put_json(json, NULL, object);
        rv_scenario_apply(telling->engine, step.at, rv_world_keep_text(telling->world, json->str),
                          &error);
        g_assert_no_error(error);
        return;
    }
    g_string_printf(json, "{\"matchLabels\":{\"" RV_LABEL_NODE_POOL "\":\"%s\"}}", name);
    if (rv_text_is(kind, "delete"))
        step = (RvTimedStep){RV_STEP_DELETE, step.at, "Deployment", "default", .name = name};
    else if (rv_text_is(kind, "interrupt") || rv_text_is(kind, "fail"))
        step = (RvTimedStep){*kind == 'i' ? RV_STEP_INTERRUPT : RV_STEP_FAIL, step.at,
                             .selector = rv_world_keep_text(telling->world, json->str), .count = 1};
    step.data = g_memdup2(&(Change){telling, object}, sizeof(Change));
    g_ptr_array_add(telling->changes, step.data);
    rv_scenario_add_step(telling->engine, &step);
}

/* Returns the outcome, and appends the notes. `watcher`, unless NULL, is given the world. */
static inline char *story_run(const Story *story, GString *notes, const RvObserver *watcher)
{
    static const RvObserver observer = {.node_added = story_node_added,
                                        .node_changed = story_node_changed,
                                        .note = story_note,
                                        .quirk = story_quirk};
    g_autoptr(RvCatalog) catalog = story->builtin ? rv_catalog_builtin() : story_catalog();
    g_autoptr(RvWorld) world = rv_world_new(MONDAY);
    g_autoptr(RvEngine) engine = rv_engine_new(world);
    g_autoptr(RvKarpenter) karpenter =
        rv_karpenter_new(world, rv_engine_driver(engine), catalog, story->gates);
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) last = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *text = g_strconcat(BOOT("0s"), story->manifests, NULL);
    g_autoptr(RvYamlFile) file = rv_yaml_parse("story", 1, text, strlen(text), &error);
    Telling telling = {story, world, engine, karpenter, changes, g_string_new(NULL),
                       notes, last,  0};
    RvEngineRun run = {.autoscaler = rv_karpenter_rules(karpenter),
                       .until = story->until ? RV_MILLIS(story->until) : RV_NEVER};

    g_assert_no_error(error);
    world->hears_all = notes != NULL;
    telling.notes = notes ? notes : g_string_new(NULL);
    rv_world_observe(world, &observer, &telling);
    if (watcher)
        rv_world_observe(world, watcher, world);
    for (size_t i = 0; rv_yaml_document(file, i); i++)
        story_add(&telling, rv_yaml_document(file, i));
    g_assert_cmpint(rv_engine_run(engine, &run), ==,
                    story->until ? RV_STOP_UNTIL : RV_STOP_SETTLED);
    tell(&telling, "");
    if (world->pending)
        g_string_append_printf(telling.outcome, "%s%zu pending", telling.outcome->len ? ", " : "",
                               world->pending);
    if (!notes)
        g_string_free(telling.notes, true);
    return g_string_free(telling.outcome, false);
}

/* Whether anyone listens must not change what happens. */
static inline void test_story(const void *data)
{
    const Story *story = data;
    g_autoptr(GString) notes = g_string_new(NULL);
    g_autofree char *outcome = story_run(story, notes, NULL), *quiet = story_run(story, NULL, NULL);

    if (!rv_text_is(outcome, story->outcome) || !rv_text_is(quiet, story->outcome))
        g_test_fail_printf("expected \"%s\", got \"%s\", and unheard \"%s\"", story->outcome,
                           outcome, quiet);
    else if (story->note && !strstr(notes->str, story->note))
        g_test_fail_printf("no \"%s\" among the notes", story->note);
    if (g_test_failed())
        g_test_message("%.4000s", notes->str);
}

static inline int run_stories(int argc, char **argv, const Story *stories, size_t count)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < count; i++)
        g_test_add_data_func(stories[i].name, &stories[i], test_story);
    return g_test_run();
}
