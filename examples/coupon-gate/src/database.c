#include "database.h"

#include "support.h"

static void expect(const database *db, int result, int expected) {
    if (result != expected)
        die("SQLite: %s", sqlite3_errmsg(db->connection));
}

static sqlite3_stmt *prepare(database *db, const char *sql) {
    sqlite3_stmt *statement;
    expect(db, sqlite3_prepare_v2(db->connection, sql, -1, &statement, NULL), SQLITE_OK);
    return statement;
}

static bool changes_a_row(database *db, sqlite3_stmt *statement, cuckoo_key code) {
    expect(db, sqlite3_bind_blob64(statement, 1, code.data, code.len, SQLITE_STATIC), SQLITE_OK);
    expect(db, sqlite3_step(statement), SQLITE_DONE);
    expect(db, sqlite3_reset(statement), SQLITE_OK);
    return sqlite3_changes(db->connection) == 1;
}

database database_open(void) {
    database db = {0};
    /* In memory a lookup is at its cheapest. A disk or a network would favour the filter more. */
    int result = sqlite3_open(":memory:", &db.connection);
    expect(&db, result, SQLITE_OK);
    database_run(&db, "CREATE TABLE coupons (code BLOB PRIMARY KEY, "
                      "redeemed INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID");
    db.insert = prepare(&db, "INSERT OR IGNORE INTO coupons (code) VALUES (?)");
    db.redeem = prepare(&db, "UPDATE coupons SET redeemed = 1 WHERE code = ? AND redeemed = 0");
    return db;
}

void database_close(database *db) {
    sqlite3_finalize(db->insert);
    sqlite3_finalize(db->redeem);
    expect(db, sqlite3_close(db->connection), SQLITE_OK);
}

void database_run(database *db, const char *sql) {
    expect(db, sqlite3_exec(db->connection, sql, NULL, NULL, NULL), SQLITE_OK);
}

bool database_insert(database *db, cuckoo_key code) {
    return changes_a_row(db, db->insert, code);
}

bool database_redeem(database *db, cuckoo_key code) {
    db->lookups++;
    return changes_a_row(db, db->redeem, code);
}
