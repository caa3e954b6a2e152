#include "sim/input/plan.h"

#include "base/form.h"
#include "base/text.h"
#include "sim/input/schema.h"

#define SUBMIT_AT "reeve.dev/submit-at"
#define DURATION "reeve.dev/duration"
#define MOST_APPLIED 100000
#define DEFAULTS_MAP "yunikorn-defaults"

typedef struct {
    RvSimPlan *plan;
    GHashTable *places; /* kind, name and time -> the index of its move, plus 1 */
    const RvYaml *defaults;
    size_t applied; /* how many of plan->applied have been taken */
    unsigned generated;
} Planner;

static bool add_manifest(Planner *planner, RvManifest manifest, RvMillis after, GError **error);

bool rv_manifest_is_queues(const RvManifest *manifest)
{
    return rv_text_is(manifest->kind, "ConfigMap") &&
           rv_text_is(manifest->name, RV_QUEUES_CONFIG_MAP);
}

static const RvYaml *annotation(const RvYaml *object, const char *key)
{
    return rv_yaml_get(rv_yaml_get(rv_yaml_get(object, "metadata"), "annotations"), key);
}

static void clear_move(void *item)
{
    RvMove *move = item;

    g_clear_pointer(&move->queues, rv_yk_config_unref);
    g_clear_pointer(&move->pool, rv_node_pool_unref);
    g_clear_pointer(&move->class, rv_kwok_class_unref);
}

static void put_move(Planner *planner, RvMove move)
{
    const RvManifest *manifest = &move.manifest;
    GArray *moves = planner->plan->moves;
    bool namespaced = move.type == RV_MOVE_OBJECT && *manifest->namespace;
    char *key =
        g_strdup_printf("%s/%s/%s/%" G_GINT64_FORMAT, manifest->kind,
                        namespaced ? manifest->namespace : "default", manifest->name, move.at);
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(planner->places, key));

    if (place)
        g_array_index(moves, RvMove, place - 1) = move;
    else
        place = g_array_append_val(moves, move)->len;
    g_hash_table_insert(planner->places, key, GSIZE_TO_POINTER(place));
}

/* A file's name counts from the folder of the file that names it. */
static bool apply(Planner *planner, const RvWrittenStep *written, GError **error)
{
    const RvYaml *what = written->apply;
    RvManifests *applied = planner->plan->applied;
    g_autofree char *folder = g_path_get_dirname(what->file);
    g_autofree char *path = g_build_filename(*what->text == '/' ? "" : folder, what->text, NULL);

    if (*what->text ? !rv_manifests_read(applied, path, error)
                    : !rv_manifests_add(applied, what, error))
        return *what->text && rv_form_blame(what, "apply", error);
    if (!rv_manifests_get(applied, planner->applied))
        return rv_yaml_fail(error, what, "apply: this holds no objects");
    for (const RvManifest *next = NULL; (next = rv_manifests_get(applied, planner->applied));) {
        if (++planner->applied > MOST_APPLIED)
            return rv_yaml_fail(error, what, "steps may apply up to %d objects", MOST_APPLIED);
        if (rv_text_is(next->kind, RV_STEPS_KIND))
            return rv_yaml_fail(error, what, "a step cannot apply more steps");
        if (!add_manifest(planner, *next, written->step.at, error))
            return false;
    }
    return true;
}

static bool add_steps(Planner *planner, const RvManifest *manifest, GError **error)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(RvWrittenStep));

    if (!rv_steps_read(manifest, planner->plan->texts, steps, error))
        return false;
    for (unsigned i = 0; i < steps->len; i++) {
        const RvWrittenStep *written = &g_array_index(steps, RvWrittenStep, i);
        RvMove move = {RV_MOVE_STEP, written->step.at, .written = *written};

        if (!written->apply)
            g_array_append_val(planner->plan->moves, move);
        else if (!apply(planner, written, error))
            return false;
    }
    return true;
}

/* As the API server does for `kubectl create`, but without chance. */
static void generate_name(Planner *planner, RvManifest *manifest)
{
    RvYamlDraft *draft = planner->plan->draft;
    const RvYaml *metadata = rv_yaml_get(manifest->yaml, "metadata");
    const RvYaml *prefix = rv_yaml_get(metadata, "generateName");

    if (*manifest->name || !prefix)
        return;

    g_autofree char *text = g_strdup_printf("%s%05u", prefix->text, ++planner->generated);
    const RvYaml *name = rv_yaml_new_scalar(draft, prefix, text, false);

    manifest->name = name->text;
    manifest->yaml = rv_yaml_with(draft, manifest->yaml, "metadata",
                                  rv_yaml_with(draft, metadata, "name", name));
}

/* False for a kind that makes no move. */
static bool find_type(const RvManifest *manifest, RvMoveType *type)
{
    if (rv_manifest_is_queues(manifest))
        *type = RV_MOVE_QUEUES;
    else if (rv_text_is(manifest->kind, "NodePool"))
        *type = RV_MOVE_POOL;
    else if (rv_text_is(manifest->kind, RV_KWOK_CLASS))
        *type = RV_MOVE_CLASS;
    else
        return rv_vet_knows(manifest) && !rv_text_is(manifest->kind, "ConfigMap");
    return true;
}

static bool add_manifest(Planner *planner, RvManifest manifest, RvMillis after, GError **error)
{
    const RvYaml *time = annotation(manifest.yaml, SUBMIT_AT);
    RvMove move = {.type = RV_MOVE_OBJECT};

    if (rv_text_is(manifest.kind, RV_STEPS_KIND))
        return add_steps(planner, &manifest, error);
    if (rv_text_is(manifest.kind, "ConfigMap") && rv_text_is(manifest.name, DEFAULTS_MAP))
        planner->defaults = manifest.yaml;
    if (!find_type(&manifest, &move.type))
        return rv_vet_other_kind(&manifest, planner->plan->warnings, error);
    if (time && !rv_sim_time_parse(time->text, &move.at, error))
        return rv_form_blame(time, SUBMIT_AT, error);
    generate_name(planner, &manifest);
    move.at += after;
    move.manifest = manifest;
    put_move(planner, move);
    return true;
}

static char *workload_key(const char *kind, const RvManifest *within, const char *name, int length)
{
    return g_strdup_printf("%s/%s/%.*s", kind, *within->namespace ? within->namespace : "default",
                           length, name);
}

static bool has_owner_among(GHashTable *workloads, const RvManifest *manifest)
{
    const RvYaml *owners = rv_yaml_get(rv_yaml_get(manifest->yaml, "metadata"), "ownerReferences");

    for (size_t i = 0; i < rv_vet_length(owners); i++) {
        const char *kind = rv_text_at(owners->values[i], "kind");
        const char *name = rv_text_at(owners->values[i], "name"), *hash = strrchr(name, '-');
        g_autofree char *owner = workload_key(kind, manifest, name, (int)strlen(name));
        g_autofree char *above =
            hash && rv_text_is(kind, "ReplicaSet")
                ? workload_key("Deployment", manifest, name, (int)(hash - name))
                : NULL;

        if (g_hash_table_contains(workloads, owner) ||
            (above && g_hash_table_contains(workloads, above)))
            return true;
    }
    return false;
}

static bool is_finished(const RvManifest *manifest)
{
    const RvYaml *status = rv_yaml_get(manifest->yaml, "status"),
                 *conditions = rv_yaml_get(status, "conditions");
    const char *phase = rv_text_at(status, "phase");

    for (size_t i = 0; rv_text_is(manifest->kind, "Job") && i < rv_vet_length(conditions); i++) {
        const char *type = rv_text_at(conditions->values[i], "type");

        if ((rv_text_is(type, "Complete") || rv_text_is(type, "Failed")) &&
            rv_text_is(rv_text_at(conditions->values[i], "status"), "True"))
            return true;
    }
    return rv_text_is(manifest->kind, "Pod") &&
           (rv_text_is(phase, "Succeeded") || rv_text_is(phase, "Failed"));
}

/* `kubectl get all` lists a workload beside what it made, which would count twice, and pods and
 * Jobs that have finished, which would run for ever. */
static bool add_manifests(Planner *planner, const GArray *manifests, GError **error)
{
    g_autoptr(GHashTable) workloads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const RvYaml *first_left_out = NULL;
    unsigned left_out = 0;

    for (unsigned i = 0; i < manifests->len; i++) {
        const RvManifest *one = &g_array_index(manifests, RvManifest, i);

        if (rv_manifest_pod(one) && !rv_text_is(one->kind, "Pod"))
            g_hash_table_add(workloads,
                             workload_key(one->kind, one, one->name, (int)strlen(one->name)));
    }
    for (unsigned i = 0; i < manifests->len; i++) {
        const RvManifest *one = &g_array_index(manifests, RvManifest, i);

        if (rv_manifest_pod(one) && (is_finished(one) || has_owner_among(workloads, one)))
            first_left_out = left_out++ ? first_left_out : one->yaml;
        else if (!add_manifest(planner, *one, 0, error))
            return false;
    }
    if (first_left_out)
        rv_warn_at(
            planner->plan->warnings, first_left_out,
            "finished pods and Jobs, and objects that a workload of the input made, are left out: "
            "%u, from this one on",
            left_out);
    return true;
}

static void warn_of_times(const RvManifest *manifest, GPtrArray *warnings)
{
    const RvYaml *pod = rv_manifest_pod(manifest), *misplaced = NULL;

    if (!pod || pod == manifest->yaml)
        return;
    if ((misplaced = annotation(pod, SUBMIT_AT)) && !annotation(manifest->yaml, SUBMIT_AT))
        rv_warn_at(warnings, misplaced, SUBMIT_AT " counts on the %s, and not on its pod template",
                   manifest->kind);
    if (annotation(pod, DURATION))
        return;
    if ((misplaced = annotation(manifest->yaml, DURATION)))
        rv_warn_at(warnings, misplaced, DURATION " counts on the pod template, and not on the %s",
                   manifest->kind);
}

static void warn_of_restarts(const RvManifest *manifest, GPtrArray *warnings)
{
    const RvYaml *pod = rv_manifest_pod(manifest), *code = annotation(pod, "reeve.dev/exit-code");
    const RvYaml *policy = rv_yaml_get(rv_yaml_get(pod, "spec"), "restartPolicy");

    if (code && !rv_text_is(code->text, "0") && policy && rv_text_is(policy->text, "OnFailure"))
        rv_warn_at(warnings, policy, "OnFailure is not modelled: a pod that fails leaves its node");
}

static void warn_of_node_name(const RvManifest *manifest, GPtrArray *warnings)
{
    const RvYaml *spec = rv_yaml_get(rv_manifest_pod(manifest), "spec");

    if (*rv_text_at(spec, "nodeName") && rv_text_is(rv_text_at(spec, "schedulerName"), "yunikorn"))
        rv_warn_at(warnings, rv_yaml_get(spec, "nodeName"),
                   "nodeName is not modelled in YuniKorn: the pod takes room on its node, but "
                   "counts in no queue");
}

static bool count_pods(Planner *planner, const RvManifest *manifest, GError **error)
{
    const RvYaml *spec = rv_yaml_get(manifest->yaml, "spec");
    const RvYaml *count = rv_yaml_get(spec, "replicas");

    count = count ? count : rv_yaml_get(spec, "completions");
    count = count ? count : rv_yaml_get(spec, "parallelism");
    planner->plan->pods += count ? g_ascii_strtoll(count->text, NULL, 10) : 0;
    return !count || planner->plan->pods <= RV_ENGINE_MAX_PODS ||
           rv_yaml_fail(error, count,
                        "with these, the workloads have more than the limit of %d pods",
                        RV_ENGINE_MAX_PODS);
}

static bool read_queues(Planner *planner, RvMove *move, GError **error)
{
    const RvManifest *manifest = &move->manifest;
    GPtrArray *warnings = planner->plan->warnings;

    if (manifest->bare_queues)
        move->queues = rv_yk_config_from_queues(manifest->yaml, error);
    else if ((move->queues = rv_yk_config_from_maps(planner->defaults, manifest->yaml, error)) &&
             !rv_vet(manifest, warnings, error))
        return false;
    for (unsigned i = 0; move->queues && i < move->queues->warnings->len; i++)
        g_ptr_array_add(warnings, g_strdup(move->queues->warnings->pdata[i]));
    return move->queues;
}

static bool read_move(Planner *planner, RvMove *move, GError **error)
{
    RvSimPlan *plan = planner->plan;

    switch (move->type) {
    case RV_MOVE_QUEUES:
        return read_queues(planner, move, error);
    case RV_MOVE_POOL:
        plan->has_nodes = true;
        return (move->pool = rv_node_pool_read(move->manifest.yaml, plan->warnings, error));
    case RV_MOVE_CLASS:
        return (move->class = rv_kwok_class_read(move->manifest.yaml, error));
    case RV_MOVE_OBJECT:
        plan->has_nodes |= rv_text_is(move->manifest.kind, "Node");
        warn_of_times(&move->manifest, plan->warnings);
        warn_of_restarts(&move->manifest, plan->warnings);
        warn_of_node_name(&move->manifest, plan->warnings);
        return rv_vet(&move->manifest, plan->warnings, error) &&
               count_pods(planner, &move->manifest, error);
    default:
        return true;
    }
}

/* What others refer to comes first, and steps come last. */
static int rank(const RvMove *move)
{
    if (move->type != RV_MOVE_OBJECT)
        return move->type == RV_MOVE_STEP ? 3 : 1;
    return rv_text_is(move->manifest.kind, "Namespace") ||
                   rv_text_is(move->manifest.kind, "PriorityClass")
               ? 0
               : 2;
}

static int compare_moves(const void *first, const void *second)
{
    const RvMove *a = first, *b = second;

    return a->at != b->at ? (a->at < b->at ? -1 : 1) : rank(a) - rank(b);
}

static void lint_pools(RvSimPlan *plan, const RvCatalog *catalog, RvKarpenterGates gates)
{
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    const RvMove *moves = (const RvMove *)plan->moves->data;

    for (unsigned i = 0; i < plan->moves->len; i++)
        if (moves[i].class)
            g_ptr_array_add(classes, moves[i].class);
    for (unsigned i = 0; i < plan->moves->len; i++)
        if (moves[i].pool)
            rv_node_pool_lint(moves[i].pool, classes, catalog, gates, plan->warnings);
}

static bool read_moves(Planner *planner, GError **error)
{
    RvSimPlan *plan = planner->plan;

    g_array_sort(plan->moves, compare_moves);
    for (unsigned i = 0; i < plan->moves->len; i++) {
        RvMove *move = &g_array_index(plan->moves, RvMove, i);

        if (!read_move(planner, move, error))
            return false;
        if (move->queues && !move->at)
            plan->queues = rv_yk_config_ref(move->queues);
    }
    if (!plan->queues)
        plan->queues = rv_yk_config_from_maps(planner->defaults, NULL, error);
    return plan->queues;
}

RvSimPlan *rv_sim_plan_new(const GArray *manifests, const RvCatalog *catalog,
                           RvKarpenterGates gates, GError **error)
{
    g_autoptr(RvSimPlan) plan = g_new(RvSimPlan, 1);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Planner planner = {plan, .places = places};

    *plan = (RvSimPlan){.moves = g_array_new(false, false, sizeof(RvMove)),
                        .warnings = g_ptr_array_new_with_free_func(g_free),
                        .applied = rv_manifests_new(),
                        .draft = rv_yaml_draft_new(),
                        .texts = g_string_chunk_new(256)};
    g_array_set_clear_func(plan->moves, clear_move);
    if (!add_manifests(&planner, manifests, error) || !read_moves(&planner, error))
        return NULL;
    lint_pools(plan, catalog, gates);
    return g_steal_pointer(&plan);
}

void rv_sim_plan_free(RvSimPlan *plan)
{
    g_array_unref(plan->moves);
    g_clear_pointer(&plan->queues, rv_yk_config_unref);
    g_ptr_array_unref(plan->warnings);
    rv_manifests_free(plan->applied);
    rv_yaml_draft_free(plan->draft);
    g_string_chunk_free(plan->texts);
    g_free(plan);
}
