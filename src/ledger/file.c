#include "ledger/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "ledger/sharing.h"

#define HEADER_BYTES 100

/* What a file says that it is. */
typedef struct {
    int64_t application, version;
    bool empty;
} Identity;

/* The start of a file, with zeros for what it lacks. */
typedef struct {
    unsigned char bytes[HEADER_BYTES];
    sqlite3_int64 length; /* of the file */
} Header;

static bool lacks_room(sqlite3 *db)
{
    int code = sqlite3_errcode(db), cause = sqlite3_system_errno(db);

    return code == SQLITE_FULL || sqlite3_extended_errcode(db) == SQLITE_IOERR_SHMSIZE ||
           ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) &&
            (cause == ENOSPC || cause == EDQUOT));
}

void rv_file_fail(RvLedger *ledger)
{
    int code = sqlite3_errcode(ledger->db), number = sqlite3_system_errno(ledger->db);
    const char *path = ledger->path, *cause = sqlite3_errmsg(ledger->db);
    GError **error = &ledger->error;

    if (*error)
        return;
    ledger->cramped = lacks_room(ledger->db);
    if (ledger->cramped)
        rv_error_set(error, RV_ERROR_TRANSIENT, "%s: " RV_SQL_FULL, path);
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        rv_sql_damaged(ledger, "%s", cause);
    else if (code == SQLITE_BUSY || code == SQLITE_PROTOCOL)
        rv_error_set(error, RV_ERROR_TRANSIENT, "%s: " RV_SQL_LOCKED, path);
    else if (code == SQLITE_READONLY)
        rv_error_set(error, RV_ERROR_FAILED,
                     "%s: is read-only; this takes the right to write to the file, its folder, and "
                     "its -wal and -shm files",
                     path);
    else if (code == SQLITE_CANTOPEN && access(path, R_OK) == 0)
        rv_error_set(error, RV_ERROR_FAILED,
                     "%s: its -wal and -shm files can be neither opened nor made; check the rights "
                     "to them and to the folder",
                     path);
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && number)
        rv_error_set(error, RV_ERROR_FAILED, "%s: %s (%s)", path, cause, g_strerror(number));
    else if (code == SQLITE_ERROR || code == SQLITE_CONSTRAINT)
        rv_error_set(error, RV_ERROR_FAILED, "%s: %s; the ledger may be damaged", path, cause);
    else
        rv_error_set(error, RV_ERROR_FAILED, "%s: %s", path, cause);
}

static bool accept(const char *path, Identity file, const RvSchema *schema, GError **error)
{
    if (!file.empty && (file.application != RV_LEDGER_APPLICATION_ID || file.version < 1))
        return rv_fail(error, RV_ERROR_INPUT, "%s: is not a Reeve ledger", path);
    return rv_schema_accepts(schema, path, file.version, error);
}

static int64_t big_endian(const unsigned char *bytes)
{
    return (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static bool is_sqlite(const Header *header)
{
    static const char magic[] = "SQLite format 3";

    return memcmp(header->bytes, magic, sizeof magic) == 0;
}

static bool is_wal(const Header *header)
{
    return is_sqlite(header) && header->bytes[18] == 2;
}

/* Closing any descriptor of a file drops all of the process's locks on it, those of other handles
 * too. SQLite's own file layer guards against that, so the header is read through it. */
static bool read_header(const char *path, Header *header, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    sqlite3 *db = NULL;
    sqlite3_file *file = NULL;
    bool ok = sqlite3_open_v2(absolute, &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
              sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK &&
              file->pMethods && file->pMethods->xFileSize(file, &header->length) == SQLITE_OK;
    int cause = sqlite3_system_errno(db);

    if (ok)
        file->pMethods->xRead(file, header->bytes, HEADER_BYTES, 0);
    sqlite3_close(db);
    return ok || cause == ENOENT ||
           rv_fail(error, RV_ERROR_FAILED, "%s: %s", path, g_strerror(cause ? cause : EIO));
}

/* They lie beside the file that a link leads to. `size` becomes that of the greater. */
static bool find_log(const char *path, off_t *size)
{
    static const char *const endings[] = {"-wal", "-journal"};
    g_autofree char *real = realpath(path, NULL);
    bool found = false;

    *size = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *name = g_strconcat(real ? real : path, endings[i], NULL);
        struct stat log = {0};

        found |= stat(name, &log) == 0;
        *size = MAX(*size, log.st_size);
    }
    return found;
}

bool rv_file_has_log(const char *path)
{
    return find_log(path, &(off_t){0});
}

/* SQLite notices pages that are missing, but reads the lost end of the last one as zeros. A write
 * that is under way or was cut short may end anywhere, and then the log has that page. */
static bool ends_within_a_page(const char *path, const Header *header)
{
    int64_t page = header->bytes[16] << 8 | header->bytes[17] << 16;
    struct stat now = {0};
    off_t logged = 0;

    if (!page || header->length % page == 0)
        return false;
    find_log(path, &logged);
    return !logged && stat(path, &now) == 0 && now.st_size == header->length;
}

/* SQLite would leave files beside a database that it so much as queries, so the header comes first.
 * A ledger has its identity before it goes over to WAL. */
static bool check_header(RvLedger *ledger, Header *header, const RvSchema *schema, GError **error)
{
    const char *path = ledger->path;

    if (!read_header(path, header, error))
        return false;

    Identity file = {big_endian(header->bytes + 68), big_endian(header->bytes + 60), false};

    /* SQLite calls a file of one byte empty. */
    if (!header->length && !*header->bytes)
        return true;
    if (!is_sqlite(header))
        return accept(path, (Identity){0}, schema, error);
    if (is_wal(header) && !accept(path, file, schema, error))
        return false;
    if (file.application == RV_LEDGER_APPLICATION_ID && ends_within_a_page(path, header))
        rv_sql_damaged(ledger, "it ends within a page");
    return rv_sql_ok(ledger, error);
}

static bool prepare_place(const char *path, RvLedgerMode mode, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat file = {0};
    bool exists = stat(path, &file) == 0;

    if (!exists && errno == ENOENT && mode == RV_LEDGER_READ)
        return rv_fail(error, RV_ERROR_INPUT, "%s: " RV_NO_LEDGER, path);
    if (exists && !S_ISREG(file.st_mode))
        return rv_fail(error, RV_ERROR_INPUT, "%s: %s", path,
                       S_ISDIR(file.st_mode) ? "is a folder; name a file in it"
                                             : "is not a regular file");
    if (mode == RV_LEDGER_READ)
        return true;
    /* SQLite would go on as a reader, and leave a log that keeps every later writer out. */
    if (exists && access(path, W_OK) != 0)
        return rv_fail(error, RV_ERROR_FAILED, "%s: is read-only (%s)", path, g_strerror(errno));
    return g_mkdir_with_parents(folder, 0750) == 0 ||
           rv_fail(error, RV_ERROR_FAILED, "%s: %s", folder, g_strerror(errno));
}

static Identity identify(RvLedger *ledger)
{
    g_auto(RvQuery) query =
        rv_sql_query(ledger, "SELECT application_id, user_version,"
                             " (SELECT count(*) FROM sqlite_master)"
                             " FROM pragma_application_id, pragma_user_version");
    Identity file = {0};

    if (rv_query_next(&query)) {
        file = (Identity){rv_query_int(&query, 0), rv_query_int(&query, 1), false};
        file.empty = !file.application && !file.version && !rv_query_int(&query, 2);
    }
    return file;
}

static bool migrate(RvLedger *ledger, const RvSchema *schema, GError **error)
{
    g_autofree char *mark = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                            RV_LEDGER_APPLICATION_ID, schema->version);

    rv_sql_run(ledger, "BEGIN IMMEDIATE");

    /* Another process may have come first. */
    Identity file = identify(ledger);

    if (!ledger->error && accept(ledger->path, file, schema, &ledger->error)) {
        for (int64_t step = file.version; step < schema->version; step++)
            rv_sql_script(ledger, schema->steps[step]);
        rv_sql_script(ledger, mark);
    }
    return rv_sql_commit(ledger, error);
}

/* The change of journal waits for readers, but not for another writer. */
static void use_wal(RvLedger *ledger)
{
    int64_t deadline = g_get_monotonic_time() + ledger->patience * (int64_t)1000;

    for (;;) {
        rv_sql_script(ledger, "PRAGMA journal_mode = WAL");
        if (!ledger->error || sqlite3_errcode(ledger->db) != SQLITE_BUSY ||
            g_get_monotonic_time() > deadline)
            return;
        g_clear_error(&ledger->error);
        g_usleep((gulong)20 * 1000);
    }
}

/* Differs after any write. The caller frees it. */
static char *fingerprint(const char *path)
{
    struct stat file = {0};

    stat(path, &file);
    return g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)file.st_ino, (intmax_t)file.st_size,
                           (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

/* Without the right to make a log, SQLite reads a WAL database only if it is told that nothing
 * changes, and then takes no locks. With no log beside the file, no writer has it open just now. */
static void freeze_if_need_be(RvLedger *ledger)
{
    g_autofree char *real = realpath(ledger->path, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : ledger->path);

    if (access(folder, W_OK) == 0 && access(ledger->path, W_OK) == 0)
        return;
    ledger->frozen = fingerprint(ledger->path);
    if (rv_file_has_log(ledger->path))
        g_clear_pointer(&ledger->frozen, g_free);
}

/* What looked like damage was then only the change. */
void rv_file_check_unchanged(RvLedger *ledger)
{
    g_autofree char *now = fingerprint(ledger->path);

    if (g_str_equal(now, ledger->frozen))
        return;
    g_clear_error(&ledger->error);
    rv_error_set(&ledger->error, RV_ERROR_TRANSIENT,
                 "%s: another program wrote to it while it was being read; try again",
                 ledger->path);
}

static void disconnect(RvLedger *ledger)
{
    g_hash_table_remove_all(ledger->statements);
    sqlite3_close(g_steal_pointer(&ledger->db));
}

/* SQLite's own waiting backs off to ten tries a second, which would miss an import's short rests.
 */
static int wait_for_lock(void *ledger, int tries)
{
    if ((int64_t)tries * RV_SQL_LOCK_POLL >= ((RvLedger *)ledger)->patience)
        return false;
    g_usleep(RV_SQL_LOCK_POLL * 1000UL);
    return true;
}

static Identity connect_to(RvLedger *ledger, RvLedgerMode mode, const char *options)
{
    g_autofree char *absolute = g_canonicalize_filename(ledger->path, NULL);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/", false);
    g_autofree char *uri = g_strconcat("file:", escaped, options, NULL);

    if (sqlite3_open_v2(uri, &ledger->db,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                            (mode == RV_LEDGER_READ ? 0 : SQLITE_OPEN_CREATE),
                        NULL) != SQLITE_OK) {
        rv_file_fail(ledger);
        return (Identity){0};
    }
    sqlite3_busy_handler(ledger->db, wait_for_lock, ledger);
    sqlite3_db_config(ledger->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    rv_sql_script(ledger, "PRAGMA synchronous = FULL; PRAGMA page_size = 8192;"
                          "PRAGMA cache_size = -4096; PRAGMA journal_size_limit = 67108864");
    return identify(ledger);
}

/* On a full disk there is no room for the log's index, so a reader keeps one in its memory. */
static Identity connect_to_read(RvLedger *ledger, const Header *header)
{
    if (is_wal(header))
        freeze_if_need_be(ledger);

    Identity file = connect_to(ledger, RV_LEDGER_READ, ledger->frozen ? "?immutable=1" : "");

    if (ledger->cramped) {
        g_clear_error(&ledger->error);
        disconnect(ledger);
        file = connect_to(ledger, RV_LEDGER_READ, "?readonly_shm=1");
    }
    file.empty = false;
    return file;
}

int rv_file_copy_pages(RvLedger *ledger, sqlite3 *to)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", ledger->db, "main");
    int status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(to);

    sqlite3_backup_finish(backup);
    return status == SQLITE_DONE ? SQLITE_OK : status;
}

/* SQLite removes the copy's file by itself, however the process ends. */
static bool go_over_to_copy(RvLedger *ledger, GError **error)
{
    sqlite3 *copy = NULL;
    int status = sqlite3_open_v2("", &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);

    if (status == SQLITE_OK)
        status = rv_file_copy_pages(ledger, copy);
    disconnect(ledger);
    ledger->db = copy;

    bool unchanged = rv_sql_ok(ledger, error);

    g_clear_pointer(&ledger->frozen, g_free);
    return unchanged &&
           (status == SQLITE_OK ||
            rv_fail(
                error, RV_ERROR_FAILED,
                "%s: is in an older format, and can be neither written nor copied to $TMPDIR: %s",
                ledger->path, sqlite3_errstr(status)));
}

static bool may_write(RvLedger *ledger)
{
    g_autofree char *folder = g_path_get_dirname(sqlite3_db_filename(ledger->db, "main"));

    return !ledger->cramped && !sqlite3_db_readonly(ledger->db, "main") &&
           access(folder, W_OK) == 0;
}

bool rv_file_open(RvLedger *ledger, RvLedgerMode mode, const RvSchema *schema, GError **error)
{
    bool reading = mode == RV_LEDGER_READ;
    Header header = {0};

    /* SQLite's count of its memory takes a lock at every allocation. Only the first call counts. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (!prepare_place(ledger->path, mode, error) || !check_header(ledger, &header, schema, error))
        return false;

    Identity file = reading ? connect_to_read(ledger, &header) : connect_to(ledger, mode, "");
    bool old = file.version < schema->version;

    if (!rv_sql_ok(ledger, error) || !accept(ledger->path, file, schema, error))
        return false;
    sqlite3_db_config(ledger->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    if (old && reading && !may_write(ledger) && !go_over_to_copy(ledger, error))
        return false;
    if (old && !migrate(ledger, schema, error))
        return false;
    if (!reading) {
        rv_sharing_warn(ledger->path);
        use_wal(ledger);
    }
    /* A writer's temporary data is the undo log of one statement; a reader may sort the ledger. */
    rv_sql_script(ledger, reading ? "PRAGMA cell_size_check = ON;"
                                    "BEGIN; SELECT count(*) FROM sqlite_master"
                                  : "PRAGMA temp_store = MEMORY");
    return rv_sql_ok(ledger, error);
}

void rv_file_begin(RvLedger *ledger)
{
    rv_sql_run(ledger, "BEGIN IMMEDIATE");
    if (rv_sql_run(ledger, "PRAGMA user_version") > ledger->format)
        rv_error_set(&ledger->error, RV_ERROR_FAILED,
                     "%s: a newer Reeve has changed the ledger's format", ledger->path);
}

/* SQLite would go on writing to a file that has lost its name, where nobody could read it. */
void rv_file_commit(RvLedger *ledger)
{
    int moved = 0;

    sqlite3_file_control(ledger->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved && !ledger->error)
        rv_error_set(&ledger->error, RV_ERROR_FAILED,
                     "%s: was moved, replaced or deleted while it was open", ledger->path);
    rv_sql_run(ledger, "COMMIT");
    if (!sqlite3_get_autocommit(ledger->db))
        sqlite3_exec(ledger->db, "ROLLBACK", NULL, NULL, NULL);
}
