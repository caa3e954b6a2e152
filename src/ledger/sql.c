#include "ledger/sql.h"

#include "base/error.h"
#include "ledger/file.h"
#include "ledger/pg/pg.h"

#define MAX_COLUMNS 64

void rv_sql_damaged(RvLedger *ledger, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *finding = g_strdup_vprintf(format, args);

    va_end(args);
    if (!ledger->error)
        rv_error_set(&ledger->error, RV_ERROR_FAILED,
                     "%s: the ledger is damaged (%s); restore a backup", ledger->path, finding);
}

bool rv_sql_is_late(RvLedger *ledger)
{
    bool late = (ledger->deadline && g_get_monotonic_time() > ledger->deadline) ||
                (ledger->stop && g_atomic_int_get(ledger->stop));

    if (late && !ledger->error)
        rv_error_set(&ledger->error, RV_ERROR_TRANSIENT, "%s: the query took too long",
                     ledger->path);
    return late;
}

static int bind_param(sqlite3_stmt *statement, int index, const RvParam *param)
{
    if (param->type == RV_PARAM_INTEGER)
        return sqlite3_bind_int64(statement, index, param->integer);
    if (param->type == RV_PARAM_TEXT)
        return sqlite3_bind_text(statement, index, param->text, -1, SQLITE_STATIC);
    return sqlite3_bind_null(statement, index);
}

RvQuery rv_sql_start(RvLedger *ledger, const char *sql, const RvParam *params)
{
    if (ledger->pg)
        return (RvQuery){ledger, .rows = rv_pg_start(ledger, sql, params, false)};

    sqlite3_stmt *statement = g_hash_table_lookup(ledger->statements, sql);

    if (!statement && !ledger->error) {
        if (sqlite3_prepare_v3(ledger->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL))
            rv_file_fail(ledger);
        else
            g_hash_table_insert(ledger->statements, (char *)sql, statement);
    }
    for (int i = 0; !ledger->error && params[i].type != RV_PARAM_END; i++)
        if (bind_param(statement, i + 1, &params[i]) != SQLITE_OK)
            rv_file_fail(ledger);
    return (RvQuery){ledger, statement, NULL};
}

RvQuery rv_sql_start_scan(RvLedger *ledger, const char *sql, const RvParam *params)
{
    return ledger->pg ? (RvQuery){ledger, .rows = rv_pg_start(ledger, sql, params, true)}
                      : rv_sql_start(ledger, sql, params);
}

void rv_sql_expect(RvLedger *ledger, const char *sql, const RvParam *params)
{
    if (ledger->pg)
        rv_pg_foresee(ledger, sql, params);
}

int64_t rv_sql_insert(RvLedger *ledger, const char *table, const char *sql, const RvParam *params)
{
    if (!ledger->pg) {
        rv_sql_finish(rv_sql_start(ledger, sql, params));
        return sqlite3_last_insert_rowid(ledger->db);
    }

    RvParam row[MAX_COLUMNS] = {rv_int(rv_pg_new_id(ledger, table))};

    for (size_t i = 1; i + 1 < MAX_COLUMNS && params[i].type != RV_PARAM_END; i++)
        row[i] = params[i];
    rv_sql_finish(rv_sql_start(ledger, sql, row));
    return row[0].integer;
}

void rv_query_clear(RvQuery *query)
{
    if (query->rows)
        rv_pg_end(query->ledger, g_steal_pointer(&query->rows));
    sqlite3_reset(query->statement);
}

bool rv_query_next(RvQuery *query)
{
    if (query->ledger->error)
        return false;
    if (!query->statement)
        return rv_pg_next(query->ledger, query->rows);

    int status = sqlite3_step(query->statement);

    if (status != SQLITE_ROW && status != SQLITE_DONE)
        rv_file_fail(query->ledger);
    return status == SQLITE_ROW;
}

void rv_query_look_ahead(const RvQuery *query, void (*look)(const RvQuery *row))
{
    if (query->rows)
        rv_pg_look_ahead(query, look);
}

int64_t rv_query_int(const RvQuery *query, int column)
{
    return query->rows ? rv_pg_int(query->rows, column)
                       : sqlite3_column_int64(query->statement, column);
}

const char *rv_query_text_or_null(const RvQuery *query, int column)
{
    return query->rows ? rv_pg_text(query->rows, column)
                       : (const char *)sqlite3_column_text(query->statement, column);
}

const char *rv_query_text(const RvQuery *query, int column)
{
    const char *text = rv_query_text_or_null(query, column);

    return text ? text : "";
}

int64_t rv_sql_finish(RvQuery query)
{
    int64_t first = 0;

    for (bool is_first = true; rv_query_next(&query); is_first = false)
        if (is_first)
            first = rv_query_int(&query, 0);
    rv_query_clear(&query);
    return first;
}

void rv_sql_script(RvLedger *ledger, const char *sql)
{
    if (ledger->pg)
        rv_pg_script(ledger, sql);
    else if (!ledger->error && sqlite3_exec(ledger->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        rv_file_fail(ledger);
}

bool rv_sql_ok(RvLedger *ledger, GError **error)
{
    if (ledger->pg)
        rv_pg_wait(ledger);
    if (ledger->frozen)
        rv_file_check_unchanged(ledger);
    if (!ledger->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&ledger->error));
    return false;
}

void rv_sql_begin_in(RvLedger *ledger, int64_t cluster)
{
    if (ledger->pg)
        rv_pg_begin(ledger, cluster);
    else
        rv_file_begin(ledger);
}

void rv_sql_begin(RvLedger *ledger)
{
    rv_sql_begin_in(ledger, 0);
}

bool rv_sql_commit(RvLedger *ledger, GError **error)
{
    if (ledger->pg)
        rv_pg_commit(ledger);
    else
        rv_file_commit(ledger);
    return rv_sql_ok(ledger, error);
}

bool rv_sql_rollback(RvLedger *ledger, GError **error)
{
    bool ok = rv_sql_ok(ledger, error);

    rv_error_set(&ledger->error, RV_ERROR_FAILED, "rolled back");
    rv_sql_commit(ledger, NULL);
    return ok;
}
