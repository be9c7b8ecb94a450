/* The SQLite table of coupons: the only authority on whether a code is good. */
#ifndef DATABASE_H
#define DATABASE_H

#include <cuckoo.h>
#include <sqlite3.h>

typedef struct {
    sqlite3 *connection;
    sqlite3_stmt *insert, *redeem;
    size_t lookups; /* calls of database_redeem */
} database;

database database_open(void);
void database_close(database *db);

/* Runs fixed SQL. Codes never go this way: they are bound as parameters. */
void database_run(database *db, const char *sql);

/* Each returns whether it changed a row. */
bool database_insert(database *db, cuckoo_key code);
bool database_redeem(database *db, cuckoo_key code);

#endif
