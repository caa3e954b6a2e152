/* sql.h - running statements. Private to this folder.
 *
 * The first failure sticks to the handle: later calls do nothing and find no rows, until
 * rv_sql_ok() hands the error over. So a run of statements needs one check, at its end.
 *
 * A statement is written once, for SQLite, and must also run on PostgreSQL. These carry over:
 * - ? and ?N, INDEXED BY, a + straight before a column, CROSS JOIN with ON, INSERT OR FAIL,
 *   IS and IS NOT between any values, CAST to INTEGER, and the column `user`;
 * - iif(), instr(), unixepoch(), group_concat(), and max() and min() of two integers;
 * - json_extract(), ->> and json_each() with its `key` and `value`. What they give is text there:
 *   CAST a number to INTEGER. A JSON `true` is 1 here and 'true' there.
 * The rest must be SQL that both know:
 * - A truth is no number. Flags are stored as 0 and 1, so write `flag <> 0`, and iif(a < b, 1, 0)
 *   to store, add or max() a truth. A truth may be selected, and reads as 0 or 1.
 * - A parameter has one type: rv_str(NULL) is a text, and rv_known_int(0) an integer.
 * - Every JOIN has an ON, and a subquery in FROM a name. Every column is grouped or aggregated.
 * - WHERE and HAVING use no name given in their own SELECT; ORDER BY uses one only by itself.
 * - Order whatever must be in order, with NULLS FIRST for what may be NULL. Texts sort by bytes.
 * - There is no rowid, REPLACE, OR IGNORE, PRAGMA or sqlite3_*(). A new row's `id` is
 *   RV_SQL_NEW_ID. ON CONFLICT DO UPDATE names its key, and an old value with its table.
 * - A subquery that stands for a value gives at most one row. LIKE minds the case.
 * - Nothing divides by 0, and arithmetic stays within 64 bits.
 * Where that will not do, RV_SQL_EITHER() gives each store its own words.
 *
 * On PostgreSQL each statement that gives rows is a round trip, so join rather than ask row by
 * row. Those that give none are sent together, and their failure shows later. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/json.h"
#include "ledger/ledger.h"

/* The longest text that is kept as a key where any user of a cluster may write one. No real name or
 * UID comes near it, and one row that PostgreSQL cannot index would fail its whole batch. */
#define RV_SQL_KEY_LENGTH 512

#define RV_SQL_PATIENCE 60000 /* milliseconds */
#define RV_SQL_LOCK_POLL 5    /* milliseconds between tries at a file's lock */
#define RV_SQL_FULL "the disk is full, here or under $TMPDIR"
#define RV_SQL_LOCKED "another program keeps it locked"

/* Part of a statement. SQLite takes the other's words for a comment. */
#define RV_SQL_EITHER(sqlite, postgresql) "/*<*/" sqlite "/*>" postgresql "*/"
/* After a number that a partial index of SQLite's takes for a truth, and must find spelt alike. */
#define RV_SQL_IS_SET RV_SQL_EITHER("", " > 0")
#define RV_SQL_NEW_ID RV_SQL_EITHER("NULL", "DEFAULT")

typedef struct RvPg RvPg;
typedef struct RvPgRows RvPgRows;

struct RvLedger {
    char *path;
    sqlite3 *db; /* one of these two is NULL */
    RvPg *pg;
    int format;
    int patience; /* with a lock, in milliseconds */
    char *frozen; /* what the file was like, if it is read without locks; else NULL */
    bool cramped; /* the last failure was for a full disk */
    int64_t deadline;
    const int *stop;
    int64_t admitted, refused; /* records, at the floor; see floor.h */
    GHashTable *statements;    /* by the address of their text */
    GError *error;
    RvJsonParser *parser;
    GString *scratch;
    char *join_keys; /* in place of the stored ones; may be NULL */
};

/* Resets its statement at the end of the scope. */
typedef struct {
    RvLedger *ledger;
    sqlite3_stmt *statement;
    RvPgRows *rows;
} RvQuery;

void rv_query_clear(RvQuery *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RvQuery, rv_query_clear)

/* A parameter. Texts must outlive the query. */
typedef struct {
    enum {
        RV_PARAM_END,
        RV_PARAM_NO_INTEGER,
        RV_PARAM_NO_TEXT,
        RV_PARAM_INTEGER,
        RV_PARAM_TEXT
    } type;
    int64_t integer;
    const char *text;
} RvParam;

static inline RvParam rv_int(int64_t value)
{
    return (RvParam){.type = RV_PARAM_INTEGER, .integer = value};
}

static inline RvParam rv_str(const char *value)
{
    return (RvParam){.type = value ? RV_PARAM_TEXT : RV_PARAM_NO_TEXT, .text = value};
}

/* NULL in place of 0 and of "". */
static inline RvParam rv_known_int(int64_t value)
{
    return (RvParam){.type = value ? RV_PARAM_INTEGER : RV_PARAM_NO_INTEGER, .integer = value};
}

static inline RvParam rv_known_str(const char *value)
{
    return rv_str(value && *value ? value : NULL);
}

/* `sql` must be a literal: it is prepared once. One statement cannot be under way twice. */
RvQuery rv_sql_start(RvLedger *ledger, const char *sql, const RvParam *params);
/* The same for one whose rows may be too many to hold: they are fetched as they are read. */
RvQuery rv_sql_start_scan(RvLedger *ledger, const char *sql, const RvParam *params);
/* Runs it to its end. Returns the first column of the first row, or 0. */
int64_t rv_sql_finish(RvQuery query);

/* In a transaction: says that a query will be started once with these parameters, and that nothing
 * written until then changes its rows. PostgreSQL answers all such queries in one round trip. */
void rv_sql_expect(RvLedger *ledger, const char *sql, const RvParam *params);
/* Runs an INSERT whose first parameter is the row's id, and is NULL. Returns the id. */
int64_t rv_sql_insert(RvLedger *ledger, const char *table, const char *sql, const RvParam *params);

/* The list ends with a zero. */
#define RV_PARAMS(...) ((const RvParam[]){__VA_ARGS__ __VA_OPT__(, ){0}})
#define rv_sql_query(ledger, sql, ...) rv_sql_start(ledger, sql, RV_PARAMS(__VA_ARGS__))
#define rv_sql_scan(ledger, sql, ...) rv_sql_start_scan(ledger, sql, RV_PARAMS(__VA_ARGS__))
#define rv_sql_foresee(ledger, sql, ...) rv_sql_expect(ledger, sql, RV_PARAMS(__VA_ARGS__))
#define rv_sql_run(ledger, sql, ...) rv_sql_finish(rv_sql_query(ledger, sql, ##__VA_ARGS__))

/* Several statements, with no parameters. */
void rv_sql_script(RvLedger *ledger, const char *sql);

bool rv_query_next(RvQuery *query);
/* Where the current row is the first of several that came together, shows each of them to `look`,
 * which may foresee queries. */
void rv_query_look_ahead(const RvQuery *query, void (*look)(const RvQuery *row));
/* NULL reads as 0 and as "". A text lives until the next row. */
int64_t rv_query_int(const RvQuery *query, int column);
const char *rv_query_text(const RvQuery *query, int column);
const char *rv_query_text_or_null(const RvQuery *query, int column);

/* Makes the handle fail with a finding of damage. */
void rv_sql_damaged(RvLedger *ledger, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes the handle fail if its deadline has passed or it is to stop, and says so. */
bool rv_sql_is_late(RvLedger *ledger);

/* False if anything has failed since the last call. */
bool rv_sql_ok(RvLedger *ledger, GError **error);

/* Waits until no other transaction writes. The second lets those of other clusters go on. */
void rv_sql_begin(RvLedger *ledger);
void rv_sql_begin_in(RvLedger *ledger, int64_t cluster);
/* Commits, or rolls back if anything has failed. */
bool rv_sql_commit(RvLedger *ledger, GError **error);
/* Undoes the transaction. False if anything had failed. */
bool rv_sql_rollback(RvLedger *ledger, GError **error);
