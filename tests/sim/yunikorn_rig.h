/* yunikorn_rig.h - a scheduler on a bare world, driven by a script. No controller replaces a pod.
 *
 * Statements end with ";", and the scheduler is stepped by `wait` and `is`:
 *
 *   node NAME cpu=4 [memory=] [gpu=] [zone=] [launching]      remove NODE
 *   pods NAME COUNT cpu=1 ...   (see rig_pods)                end NAME COUNT
 *   namespace NAME KEY=VALUE    (a YuniKorn annotation)       wait SECONDS
 *   is NAME KEY=VALUE ...       (see rig_fact)                configure
 *
 * NAME in `is` is that of `pods`, or "tg" for all placeholders. */
#pragma once

#include "base/json_write.h"
#include "base/text.h"
#include "sim/objects.h"
#include "sim/shape.h"
#include "sim/yunikorn/snapshot.h"

typedef struct Rig Rig;

struct Rig {
    RvWorld *world;
    RvDriver driver;
    RvYunikorn *yk;
    RvMillis next;
    const char *second_config;
    int quirks;
    GString *notes;
    void (*before_bind)(Rig *rig, RvSimPod *pod, RvSimNode *node);
};

static inline void rig_bind(void *self, RvSimPod *pod, RvSimNode *node)
{
    Rig *rig = self;

    if (rig->before_bind)
        rig->before_bind(rig, pod, node);
    rv_world_bind_pod(rig->world, pod, node);
}

static inline void rig_mark(void *self, RvSimPod *pod)
{
    g_assert_false(pod->unschedulable);
    rv_world_mark_pod(((Rig *)self)->world, pod);
}

static inline RvSimPod *rig_placeholder(void *self, const RvPodSpec *spec,
                                        RvJson manifest G_GNUC_UNUSED, RvSimPod *originator)
{
    g_assert_false(originator->placeholder);
    return rv_world_add_pod(((Rig *)self)->world, spec);
}

static inline void rig_end_pod(void *self, RvSimPod *pod, RvPodEnd end,
                               const char *message G_GNUC_UNUSED)
{
    rv_world_end_pod(((Rig *)self)->world, pod, end);
}

static inline void rig_quirk(void *self, const RvQuirk *quirk)
{
    ((Rig *)self)->quirks += rv_text_is(quirk->name, "quota-per-application");
}

static inline void rig_note(void *self, const RvNote *note)
{
    g_string_append_printf(((Rig *)self)->notes, "%s: %s\n", note->reason, note->text);
}

/* From the members of a partition, in YAML's flow style; NULL for the default. */
static inline RvYkConfig *rig_config(const char *partition, GError **error)
{
    if (!partition)
        return rv_yk_config_default();

    g_autofree char *text = g_strdup_printf("partitions: [{%s}]", partition);
    g_autoptr(RvYamlFile) file = rv_yaml_parse("q", 1, text, strlen(text), error);

    return file ? rv_yk_config_from_queues(rv_yaml_document(file, 0), error) : NULL;
}

static inline void rig_start(Rig *rig, const char *partition, bool looks_on)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RvYkConfig) config = rig_config(partition, &error);

    g_assert_no_error(error);
    rig->yk = rv_yk_new(rig->world, looks_on ? NULL : &rig->driver, config,
                        (RvYkOptions){.keeps_history = true});
}

static inline Rig *rig_new(void)
{
    static const RvObserver observer = {.quirk = rig_quirk, .note = rig_note};
    Rig *rig = g_new0(Rig, 1);

    rig->world = rv_world_new(1700000000);
    rig->driver = (RvDriver){.self = rig,
                             .bind = rig_bind,
                             .mark_unschedulable = rig_mark,
                             .make_placeholder = rig_placeholder,
                             .end_pod = rig_end_pod};
    rig->notes = g_string_new(NULL);
    rv_world_observe(rig->world, &observer, rig);
    g_assert_true(rv_world_put_object(
        rig->world, "PriorityClass",
        rv_world_keep_text(rig->world,
                           "{\"metadata\":{\"name\":\"shy\",\"annotations\":{"
                           "\"" RV_YK_PREFIX "allow-preemption\":\"false\"}},\"value\":0}"),
        NULL));
    return rig;
}

static inline void rig_free(Rig *rig)
{
    rv_yk_free(rig->yk);
    rv_world_free(rig->world);
    g_string_free(rig->notes, true);
    g_free(rig);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* "" for a bare word; `otherwise` if it is absent. */
static inline const char *rig_option(char **words, const char *key, const char *otherwise)
{
    size_t length = strlen(key);

    for (words += 2; *words; words++)
        if (rv_text_starts(*words, key) && ((*words)[length] == '=' || !(*words)[length]))
            return *words + length + ((*words)[length] == '=');
    return otherwise;
}

static inline int64_t rig_number(const char *text)
{
    return g_ascii_strtoll(text, NULL, 10);
}

static inline void rig_node(Rig *rig, char **words)
{
    g_autofree char *json = g_strdup_printf(
        "{\"metadata\":{\"name\":\"%s\",\"labels\":{\"kubernetes.io/hostname\":\"%s\",\"zone\":"
        "\"%s\"}},\"status\":{\"allocatable\":{\"cpu\":\"%s\",\"memory\":\"%s\",\"pods\":\"110\","
        "\"nvidia.com/gpu\":\"%s\"}}}",
        words[1], words[1], rig_option(words, "zone", "a"), rig_option(words, "cpu", "4"),
        rig_option(words, "memory", "64Gi"), rig_option(words, "gpu", "0"));
    RvNodeSpec spec = {0};

    g_assert_true(rv_node_spec_read(rig->world, rv_world_keep_text(rig->world, json), &spec, NULL));
    if (rig_option(words, "launching", NULL))
        spec.state = RV_NODE_LAUNCHING;
    rv_world_add_node(rig->world, &spec);
}

/* gang=NAME:MEMBERS:CPU[:ZONE],... */
static inline void rig_put_gang(GString *out, char **words)
{
    g_auto(GStrv) groups = g_strsplit(rig_option(words, "gang", ""), ",", -1);
    g_autoptr(GString) list = g_string_new("[");
    g_autofree char *parameters =
        g_strdup_printf("placeholderTimeoutInSeconds=%s gangSchedulingStyle=%s",
                        rig_option(words, "timeout", "0"), rig_option(words, "style", "Soft"));

    for (char **group = groups; *group; group++) {
        g_auto(GStrv) parts = g_strsplit(*group, ":", -1);

        rv_json_open(list, NULL, '{');
        g_string_append_printf(list,
                               "\"name\":\"%s\",\"minMember\":%s,\"minResource\":{\"cpu\":\"%s\"}",
                               parts[0], parts[1], parts[2]);
        if (parts[3])
            g_string_append_printf(list, ",\"nodeSelector\":{\"zone\":\"%s\"}", parts[3]);
        rv_json_close(list, '}');
    }
    if (*groups)
        rv_json_put_string(out, RV_YK_PREFIX "task-groups", g_string_append_c(list, ']')->str);
    rv_json_put_string(out, RV_YK_PREFIX "schedulingPolicyParameters", parameters);
    rv_json_put_string(out, RV_YK_PREFIX "task-group-name", rig_option(words, "member", ""));
}

static inline RvShape *rig_shape(Rig *rig, char **words)
{
    g_autoptr(GString) out = g_string_new("{\"metadata\":{\"labels\":{");
    g_autofree char *user =
        g_strdup_printf("{\"user\":\"%s\",\"groups\":[\"%s\"]}", rig_option(words, "user", "sue"),
                        rig_option(words, "group", "staff"));
    const char *zone = rig_option(words, "zone", NULL), *apart = rig_option(words, "apart", NULL);
    const char *near = rig_option(words, "near", NULL);

    rv_json_put_string(out, "set", words[1]);
    rv_json_put_string(out, RV_YK_PREFIX "app-id", rig_option(words, "app", words[1]));
    rv_json_put_string(out, "queue", rig_option(words, "queue", "a"));
    g_string_append(out, "},\"annotations\":{");
    rv_json_put_string(out, RV_YK_PREFIX "user.info", user);
    rig_put_gang(out, words);
    g_string_append_printf(
        out,
        "}},\"spec\":{\"priority\":%s,\"containers\":[{\"resources\":{\"requests\":"
        "{\"cpu\":\"%s\",\"memory\":\"%s\",\"nvidia.com/gpu\":\"%s\"}}}]",
        rig_option(words, "priority", "0"), rig_option(words, "cpu", "1"),
        rig_option(words, "memory", "0"), rig_option(words, "gpu", "0"));
    if (zone)
        g_string_append_printf(out, ",\"nodeSelector\":{\"zone\":\"%s\"}", zone);
    if (apart || near)
        g_string_append_printf(
            out,
            ",\"affinity\":{\"%s\":{\"requiredDuringSchedulingIgnoredDuringExecution"
            "\":[{\"topologyKey\":\"kubernetes.io/hostname\",\"labelSelector\":{"
            "\"matchLabels\":{\"set\":\"%s\"}}}]}}",
            apart ? "podAntiAffinity" : "podAffinity", apart ? apart : near);
    if (rig_option(words, "shy", NULL))
        rv_json_put_string(out, "priorityClassName", "shy");
    if (rig_option(words, "never", NULL))
        rv_json_put_string(out, "preemptionPolicy", "Never");

    g_autoptr(GError) error = NULL;
    RvShape *shape =
        rv_shape_read(rig->world, rig_option(words, "ns", "default"),
                      rv_world_keep_text(rig->world, g_string_append(out, "}}")->str),
                      rig_option(words, "pin", NULL) ? RV_OWNER_DAEMON_SET : RV_OWNER_NONE, &error);

    g_assert_no_error(error);
    return shape;
}

/* Besides the options of rig_shape(): on=NODE (already bound), pin=NODE, each (an application for
 * each pod), watched. */
static inline void rig_pods(Rig *rig, char **words)
{
    RvPodSpec spec = {.shape = rig_shape(rig, words), .name = words[1], .run_time = RV_NEVER};
    const char *node = rig_option(words, "on", NULL);

    spec.pinned = rig_option(words, "pin", NULL);
    for (int64_t i = 0; i < rig_number(words[2]); i++) {
        g_autofree char *app = g_strdup_printf("app-%u", rig->world->pods->len);

        spec.app = rig_option(words, "each", NULL) ? app : NULL;

        RvSimPod *pod = rv_world_add_pod(rig->world, &spec);

        pod->watched = rig_option(words, "watched", NULL) != NULL;
        if (node)
            rv_world_bind_pod(rig->world, pod, rv_world_find_node(rig->world, node));
    }
}

static inline bool rig_is_in(const RvSimPod *pod, const char *name)
{
    return rv_text_is(pod->placeholder ? "tg" : pod->name, name);
}

/* The oldest that live. */
static inline void rig_end(Rig *rig, char **words)
{
    int64_t left = rig_number(words[2]);

    for (guint i = 0; left && i < rig->world->pods->len; i++) {
        RvSimPod *pod = rig->world->pods->pdata[i];

        if (rig_is_in(pod, words[1]) && pod->state != RV_SIM_ENDED) {
            rv_world_end_pod(rig->world, pod, RV_POD_DELETED);
            left--;
        }
    }
    g_assert_cmpint(left, ==, 0);
}

static inline void rig_wait(Rig *rig, int64_t seconds)
{
    RvMillis until = rig->world->now + RV_MILLIS(seconds);
    RvRules rules = rv_yk_rules(rig->yk);

    for (;;) {
        rig->next = rules.step(rules.self);
        g_assert_cmpint(rig->next, >, rig->world->now);
        if (rig->next > until)
            break;
        rig->world->now = rig->next;
    }
    rig->world->now = until;
}

static inline bool rig_pod_is(const RvSimPod *pod, const char *what)
{
    if (rv_text_starts(what, "on:"))
        return pod->state == RV_SIM_BOUND && rv_text_is(pod->node->name, what + 3);
    if (rv_text_is(what, "marked"))
        return pod->state == RV_SIM_PENDING && pod->unschedulable;
    if (pod->state == RV_SIM_ENDED)
        return rv_text_is(what, pod->end == RV_POD_GIVEN_UP ? "failed" : rv_pod_end_text(pod->end));
    return rv_text_is(what, pod->state == RV_SIM_BOUND ? "bound" : "pending");
}

/* Counts: bound, pending, marked, preempted, rejected, failed, released, on:NODE, and quirks (of
 * the run). Of the last pod: queue, and why (with "_" for spaces; a part of it will do). */
static inline void rig_fact(Rig *rig, const char *name, const char *key, const char *wanted)
{
    g_autoptr(GString) found = g_string_new(NULL);
    const RvSimPod *last = NULL;
    int count = rv_text_is(key, "quirks") ? rig->quirks : 0;

    for (guint i = 0; i < rig->world->pods->len; i++) {
        if (rig_is_in(rig->world->pods->pdata[i], name)) {
            last = rig->world->pods->pdata[i];
            count += rig_pod_is(last, key);
        }
    }
    /* A misspelt name would count 0 of anything. Only placeholders may rightly be absent. */
    g_assert_true(last || rv_text_is(name, "tg"));
    if (last && rv_text_is(key, "why")) {
        rv_yk_why(rig->yk, last, found);
        g_strdelimit(found->str, " ", '_');
    } else if (last && rv_text_is(key, "queue")) {
        g_string_append(found, rv_yk_pod_queue(last) ? rv_yk_pod_queue(last) : "none");
    } else {
        g_string_append_printf(found, "%d", count);
    }
    if (rv_text_is(key, "why") ? !strstr(found->str, wanted) : !rv_text_is(found->str, wanted))
        g_test_fail_printf("at %" G_GINT64_FORMAT " s, %s has %s=%s, not %s",
                           rig->world->now / 1000, name, key, found->str, wanted);
}

static inline void rig_is(Rig *rig, char **words)
{
    rig_wait(rig, 0);
    for (char **word = words + 2; *word; word++) {
        g_auto(GStrv) pair = g_strsplit(*word, "=", 2);

        rig_fact(rig, words[1], pair[0], pair[1]);
    }
}

static inline void rig_namespace(Rig *rig, char **words)
{
    g_autoptr(GString) out = g_string_new("{\"metadata\":{");

    rv_json_put_string(out, "name", words[1]);
    rv_json_open(out, "annotations", '{');
    for (char **word = words + 2; *word; word++) {
        g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
        g_autofree char *key = g_strconcat(RV_YK_PREFIX, pair[0], NULL);

        rv_json_put_string(out, key, g_strdelimit(pair[1], "'", '"'));
    }
    g_assert_true(rv_world_put_object(
        rig->world, "Namespace", rv_world_keep_text(rig->world, g_string_append(out, "}}}")->str),
        NULL));
}

static inline void rig_configure(Rig *rig, char **words G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RvYkConfig) config = rig_config(rig->second_config, &error);

    g_assert_no_error(error);
    rv_yk_configure(rig->yk, config);
}

static inline void rig_pause(Rig *rig, char **words)
{
    rig_wait(rig, rig_number(words[1]));
}

static inline void rig_remove(Rig *rig, char **words)
{
    rv_world_remove_node(rig->world, rv_world_find_node(rig->world, words[1]), "removed");
}

static inline void rig_run(Rig *rig, const char *script)
{
    static const struct {
        const char *name;
        void (*run)(Rig *rig, char **words);
    } verbs[] = {{"node", rig_node},
                 {"pods", rig_pods},
                 {"end", rig_end},
                 {"wait", rig_pause},
                 {"is", rig_is},
                 {"remove", rig_remove},
                 {"namespace", rig_namespace},
                 {"configure", rig_configure}};
    g_auto(GStrv) statements = g_strsplit(script, ";", -1);

    for (char **statement = statements; *statement && *g_strstrip(*statement); statement++) {
        g_auto(GStrv) words = g_strsplit(*statement, " ", -1);
        size_t verb = 0;

        while (verb + 1 < G_N_ELEMENTS(verbs) && !rv_text_is(words[0], verbs[verb].name))
            verb++;
        g_assert_cmpstr(words[0], ==, verbs[verb].name);
        verbs[verb].run(rig, words);
    }
}
