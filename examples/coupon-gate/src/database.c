#include "database.h"

#include "support.h"

static void check_result(const database *db, int result, int expected) {
    if (result != expected)
        exit_with_error("SQLite: %s", sqlite3_errmsg(db->connection));
}

static sqlite3_stmt *prepare_statement(database *db, const char *sql) {
    sqlite3_stmt *statement;
    check_result(db, sqlite3_prepare_v2(db->connection, sql, -1, &statement, NULL), SQLITE_OK);
    return statement;
}

static bool execute_with_code(database *db, sqlite3_stmt *statement, cuckoo_key code) {
    check_result(db, sqlite3_bind_blob64(statement, 1, code.data, code.len, SQLITE_STATIC),
                 SQLITE_OK);
    check_result(db, sqlite3_step(statement), SQLITE_DONE);
    check_result(db, sqlite3_reset(statement), SQLITE_OK);
    return sqlite3_changes(db->connection) == 1;
}

database database_open(void) {
    database db = {0};
    /* Lookups are cheapest in memory. A disk or a network would favour the filter more. */
    int result = sqlite3_open(":memory:", &db.connection);
    check_result(&db, result, SQLITE_OK);
    database_run_sql(&db, "CREATE TABLE coupons (code BLOB PRIMARY KEY, "
                          "redeemed INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID");
    db.insert = prepare_statement(&db, "INSERT OR IGNORE INTO coupons (code) VALUES (?)");
    db.redeem =
        prepare_statement(&db, "UPDATE coupons SET redeemed = 1 WHERE code = ? AND redeemed = 0");
    return db;
}

void database_close(database *db) {
    sqlite3_finalize(db->insert);
    sqlite3_finalize(db->redeem);
    check_result(db, sqlite3_close(db->connection), SQLITE_OK);
}

void database_run_sql(database *db, const char *sql) {
    check_result(db, sqlite3_exec(db->connection, sql, NULL, NULL, NULL), SQLITE_OK);
}

bool database_insert(database *db, cuckoo_key code) {
    return execute_with_code(db, db->insert, code);
}

bool database_redeem(database *db, cuckoo_key code) {
    db->lookup_count++;
    return execute_with_code(db, db->redeem, code);
}
