#include <errno.h>

#include "base/form.h"
#include "base/json_write.h"
#include "base/log.h"
#include "base/text.h"
#include "serve/exchange.h"

/* A proxy may take only 4 KiB of headers. */
#define NOTE_BYTES 800
#define WARNING_BYTES 2200
#define WORTH_COMPRESSING 4096
#define NO_SCRIPT "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"

typedef struct {
    const char *name;
    void *value;
    GDestroyNotify release;
} Kept;

static GHashTable *texts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void start_answer(RvWebRequest *request)
{
    request->body = rv_body_new(request->options->max_answer);
    rv_request_set_header(request, "Cache-Control", "no-store");
    rv_request_set_header(request, "Content-Security-Policy", NO_SCRIPT);
    rv_request_set_header(request, "X-Content-Type-Options", "nosniff");
    rv_request_set_header(request, "Reeve-Version", RV_VERSION);
}

RvWebRequest *rv_request_new(const RvServerOptions *options, const char *path)
{
    RvWebRequest *request = g_new(RvWebRequest, 1);

    *request = (RvWebRequest){
        .options = options,
        .path = g_utf8_make_valid(path, -1),
        .keys = texts_new(),
        .headers = texts_new(),
        .cookies = texts_new(),
        .key_names = g_ptr_array_new_null_terminated(1, g_free, true),
        .kept = g_array_new(false, false, sizeof(Kept)),
        .status = 200,
        .answer_headers = texts_new(),
        .remarks = {rv_remarks_new(NOTE_BYTES), rv_remarks_new(WARNING_BYTES)},
    };
    start_answer(request);
    return request;
}

void rv_request_free(RvWebRequest *request)
{
    g_free(request->path);
    g_hash_table_unref(request->keys);
    g_hash_table_unref(request->headers);
    g_hash_table_unref(request->cookies);
    g_ptr_array_unref(request->key_names);
    g_array_unref(request->kept);
    g_hash_table_unref(request->answer_headers);
    for (size_t i = 0; i < G_N_ELEMENTS(request->remarks); i++)
        rv_remarks_free(request->remarks[i]);
    rv_body_clear(&request->body);
    g_free(request);
}

void rv_request_add(RvWebRequest *request, GHashTable *table, const char *name, const char *value,
                    size_t length)
{
    if (!g_utf8_validate(name, -1, NULL) || !g_utf8_validate_len(value, length, NULL)) {
        request->garbled |= table == request->keys;
        return;
    }

    char *key = table == request->headers ? g_ascii_strdown(name, -1) : g_strdup(name);
    const char *earlier = table == request->cookies ? NULL : g_hash_table_lookup(table, key);

    if (table == request->keys && !earlier)
        g_ptr_array_add(request->key_names, g_strdup(name));
    g_hash_table_insert(table, key,
                        g_strjoin(",", earlier ? earlier : value, earlier ? value : NULL, NULL));
}

/* With `keys`, the path is known to fit. */
static bool fits(const char *pattern, const char *path, GHashTable *keys)
{
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }

        size_t name = strcspn(++pattern, ".}");
        size_t length = pattern[name] == '.' ? strlen(path) : strcspn(path, "/");

        if (!length && pattern[name] != '.')
            return false;
        if (keys)
            g_hash_table_insert(keys, g_strndup(pattern, name), g_strndup(path, length));
        path += length;
        pattern += strcspn(pattern, "}") + 1;
    }
    return !*path;
}

bool rv_request_find_route(RvWebRequest *request)
{
    for (const RvRoute *const *table = request->options->tables; *table; table++)
        for (request->route = *table; request->route->path; request->route++)
            if (fits(request->route->path, request->path, NULL))
                return fits(request->route->path, request->path, request->keys);
    request->route = NULL;
    return false;
}

void *rv_request_data(const RvWebRequest *request)
{
    return request->options->data;
}

const char *rv_request_path(const RvWebRequest *request)
{
    return request->path;
}

const char *rv_request_peer(const RvWebRequest *request)
{
    return request->peer.text;
}

bool rv_request_is_secure(const RvWebRequest *request)
{
    return request->options->certificate;
}

const char *rv_request_key(const RvWebRequest *request, const char *name)
{
    return g_hash_table_lookup(request->keys, name);
}

const char *const *rv_request_keys(const RvWebRequest *request)
{
    return (const char *const *)request->key_names->pdata;
}

const char *rv_request_header(const RvWebRequest *request, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    return g_hash_table_lookup(request->headers, lower);
}

const char *rv_request_cookie(const RvWebRequest *request, const char *name)
{
    return g_hash_table_lookup(request->cookies, name);
}

const char *rv_request_posted(const RvWebRequest *request)
{
    return request->posted ? request->posted->str : NULL;
}

int64_t rv_request_deadline(const RvWebRequest *request)
{
    return request->deadline;
}

int *rv_request_stop(RvWebRequest *request)
{
    return &request->stop;
}

GString *rv_request_body(RvWebRequest *request, const char *type)
{
    rv_request_set_header(request, "Content-Type", type);
    return request->body.text;
}

static ssize_t write_body(void *data, const char *bytes, size_t length)
{
    RvWebRequest *request = data;

    if (rv_body_append(&request->body, bytes, length))
        return (ssize_t)length;
    g_atomic_int_set(&request->stop, true);
    errno = EFBIG;
    return 0;
}

FILE *rv_request_file(RvWebRequest *request, const char *type)
{
    rv_request_set_header(request, "Content-Type", type);
    if (!request->file)
        request->file = fopencookie(request, "w", (cookie_io_functions_t){.write = write_body});
    return request->file;
}

void rv_request_set_status(RvWebRequest *request, int status)
{
    request->status = status;
}

void rv_request_set_header(RvWebRequest *request, const char *name, const char *value)
{
    GString *printable = g_string_new(NULL);

    rv_text_append_printable(printable, value);
    g_hash_table_insert(request->answer_headers, g_strdup(name), g_string_free(printable, false));
}

bool rv_request_refuse(RvWebRequest *request, int status, GError **error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(RV_ERROR, RV_ERROR_FAILED, format, args));
    va_end(args);
    request->status = status;
    return false;
}

void *rv_request_keep(RvWebRequest *request, const char *name, void *value, GDestroyNotify release)
{
    g_array_append_vals(request->kept, &(Kept){name, value, release}, 1);
    return value;
}

void *rv_request_kept(const RvWebRequest *request, const char *name)
{
    for (unsigned i = request->kept->len; i--;)
        if (rv_text_is(g_array_index(request->kept, Kept, i).name, name))
            return g_array_index(request->kept, Kept, i).value;
    return NULL;
}

static void release_kept(RvWebRequest *request)
{
    for (unsigned i = request->kept->len; i--;) {
        const Kept *kept = &g_array_index(request->kept, Kept, i);

        if (kept->release && kept->value)
            kept->release(kept->value);
    }
    g_array_set_size(request->kept, 0);
}

static void add_remark(RvLogLevel level, const char *message, void *request)
{
    rv_remarks_add(((RvWebRequest *)request)->remarks[MIN(level, RV_LOG_WARNING)], message);
}

static _Thread_local RvWebRequest *hearer;

void rv_request_log_aside(bool aside)
{
    rv_log_divert(aside || !hearer ? NULL : add_remark, hearer);
}

static void let_hear(RvWebRequest *request)
{
    hearer = request;
    rv_request_log_aside(false);
}

static void put_remarks(RvWebRequest *request, RvLogLevel level, const char *header)
{
    g_autofree char *text = rv_remarks_text(request->remarks[level]);

    if (*text)
        rv_request_set_header(request, header, text);
}

void rv_request_fail(RvWebRequest *request, int status, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);

    g_hash_table_remove_all(request->answer_headers);
    rv_body_clear(&request->body);
    start_answer(request);
    request->status = status;
    if (status == 401)
        rv_request_set_header(request, "WWW-Authenticate", "Bearer realm=\"reeve\"");
    if (status == 503)
        rv_request_set_header(request, "Retry-After", "5");

    GString *body = rv_request_body(request, RV_TYPE_JSON);

    rv_json_open(body, NULL, '{');
    rv_json_put_string(body, "error", valid);
    g_string_append(body, "}\n");
}

static int status_of(const RvWebRequest *request, const GError *error)
{
    static const int statuses[] = {[RV_ERROR_FAILED] = 500,
                                   [RV_ERROR_USAGE] = 400,
                                   [RV_ERROR_INPUT] = 422,
                                   [RV_ERROR_TRANSIENT] = 503,
                                   [RV_ERROR_MISSING] = 404};

    if (request->status >= 400)
        return request->status;
    return error->domain == RV_ERROR ? statuses[error->code] : 500;
}

static void explain_failure(RvWebRequest *request, const GError *error)
{
    const RvServerOptions *options = request->options;
    g_autofree char *message = NULL;

    if (request->body.overflowed && request->body.fault) {
        message = g_strdup_printf("the answer cannot be kept in the server's $TMPDIR: %s; ask for "
                                  "less, or for pages",
                                  g_strerror(request->body.fault));
        rv_request_fail(request, 503, message);
    } else if (request->body.overflowed) {
        message = g_strdup_printf("the answer is too long for this server, which holds up to "
                                  "%" G_GINT64_FORMAT " KiB; ask for less, or for pages",
                                  options->max_answer / 1024);
        rv_request_fail(request, 413, message);
    } else if (request->status < 400 && g_atomic_int_get(&request->too_large)) {
        rv_request_fail(request, 503,
                        "the query took more memory than this server allows; ask for less, or "
                        "for CSV or JSON in place of a table");
    } else if (request->status < 400 && g_get_monotonic_time() >= request->deadline) {
        message = g_strdup_printf("the query took longer than this server allows (%s); ask for a "
                                  "shorter time or fewer namespaces",
                                  rv_duration_text(options->query_seconds).text);
        rv_request_fail(request, 503, message);
    } else {
        rv_request_fail(request, status_of(request, error), error->message);
    }
}

static bool wants_gzip(const RvWebRequest *request)
{
    const char *accepted = rv_request_header(request, "Accept-Encoding");

    return accepted && rv_body_length(&request->body) >= WORTH_COMPRESSING &&
           !(request->route->flags & RV_ROUTE_ON_LOOP) &&
           !g_hash_table_contains(request->answer_headers, "Content-Encoding") &&
           g_regex_match_simple("(^|,) *gzip *(,|$|; *q=(1|0\\.0*[1-9]))", accepted,
                                G_REGEX_CASELESS, 0);
}

static bool handle(RvWebRequest *request, GError **error)
{
    RvHandler admit = request->options->admit;

    if (g_atomic_int_get(&request->stop))
        return rv_fail(error, RV_ERROR_TRANSIENT, "the server is stopping");
    if (admit && !(request->route->flags & (RV_ROUTE_PUBLIC | RV_ROUTE_QUICK)) &&
        !admit(request, error))
        return false;
    return request->route->handle(request, error);
}

void rv_request_run(RvWebRequest *request)
{
    g_autoptr(GError) error = NULL;

    let_hear(request->route->flags & RV_ROUTE_ON_LOOP ? NULL : request);

    bool ok = handle(request, &error);

    release_kept(request);
    let_hear(NULL);
    if (request->file)
        fclose(g_steal_pointer(&request->file));
    if (ok && wants_gzip(request) && !request->body.overflowed &&
        rv_body_length(&request->body) <= request->body.limit && rv_body_compress(&request->body)) {
        rv_request_set_header(request, "Content-Encoding", "gzip");
        rv_request_set_header(request, "Vary", "Accept-Encoding");
    }
    if (!ok || !rv_body_finish(&request->body))
        explain_failure(request, error);
    if (request->status == 500 && error)
        rv_log_part(RV_LOG_ERROR, "web", "%s: %s", request->route->path, error->message);
    put_remarks(request, RV_LOG_INFO, "Reeve-Note");
    put_remarks(request, RV_LOG_WARNING, "Reeve-Warning");
}
