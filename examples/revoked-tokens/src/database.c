#include "database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void check_result(const database *db, int result, int expected) {
    if (result != expected)
        exit_with_error("SQLite: %s", sqlite3_errmsg(db->connection));
}

static sqlite3_stmt *prepare_statement(database *db, const char *sql) {
    sqlite3_stmt *statement;
    check_result(db, sqlite3_prepare_v2(db->connection, sql, -1, &statement, NULL), SQLITE_OK);
    return statement;
}

/* Returns whether the statement produced a row. */
static bool step_statement(const database *db, sqlite3_stmt *statement) {
    int result = sqlite3_step(statement);
    if (result != SQLITE_ROW)
        check_result(db, result, SQLITE_DONE);
    return result == SQLITE_ROW;
}

static bool run_with_id(const database *db, sqlite3_stmt *statement, const char *id) {
    check_result(db, sqlite3_bind_text(statement, 1, id, -1, SQLITE_STATIC), SQLITE_OK);
    bool has_row = step_statement(db, statement);
    check_result(db, sqlite3_reset(statement), SQLITE_OK);
    return has_row;
}

static void create_new_file(const char *path) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (descriptor < 0)
        exit_with_error("cannot create %s: %s", path, strerror(errno));
    close(descriptor);
}

database database_create(const char *path) {
    if (path)
        create_new_file(path);
    database db = {0};
    /* For an empty path, SQLite uses a file that it deletes on close. */
    int result = sqlite3_open(path ? path : "", &db.connection);
    check_result(&db, result, SQLITE_OK);
    /* The page cache is limited to 64 KiB, so that the IDs stay on disk. */
    database_run_sql(&db, "PRAGMA cache_size = -64; CREATE TABLE revoked_tokens "
                          "(id TEXT PRIMARY KEY, expiry_ms INTEGER NOT NULL) WITHOUT ROWID");
    db.insert = prepare_statement(&db, "INSERT OR IGNORE INTO revoked_tokens VALUES (?, ?)");
    db.find = prepare_statement(&db, "SELECT 1 FROM revoked_tokens WHERE id = ?");
    db.scan =
        prepare_statement(&db, "SELECT id, expiry_ms FROM revoked_tokens WHERE expiry_ms > ?");
    return db;
}

void database_close(database *db) {
    sqlite3_finalize(db->insert);
    sqlite3_finalize(db->find);
    sqlite3_finalize(db->scan);
    check_result(db, sqlite3_close(db->connection), SQLITE_OK);
}

void database_run_sql(database *db, const char *sql) {
    check_result(db, sqlite3_exec(db->connection, sql, NULL, NULL, NULL), SQLITE_OK);
}

void database_insert_token(database *db, const token *revoked) {
    check_result(db, sqlite3_bind_int64(db->insert, 2, (sqlite3_int64)revoked->expiry_ms),
                 SQLITE_OK);
    run_with_id(db, db->insert, revoked->id);
}

bool database_contains_token(database *db, const token *candidate) {
    db->lookup_count++;
    return run_with_id(db, db->find, candidate->id);
}

bool database_read_next_token(database *db, uint64_t now_ms, token *row) {
    if (!sqlite3_stmt_busy(db->scan))
        check_result(db, sqlite3_bind_int64(db->scan, 1, (sqlite3_int64)now_ms), SQLITE_OK);
    if (!step_statement(db, db->scan)) {
        check_result(db, sqlite3_reset(db->scan), SQLITE_OK);
        return false;
    }
    const unsigned char *id = sqlite3_column_text(db->scan, 0);
    if (!id)
        exit_with_error("SQLite: %s", sqlite3_errmsg(db->connection));
    snprintf(row->id, sizeof row->id, "%s", (const char *)id);
    row->expiry_ms = (uint64_t)sqlite3_column_int64(db->scan, 1);
    return true;
}
