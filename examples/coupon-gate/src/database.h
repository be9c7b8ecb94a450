/* The SQLite table of coupons: the source of truth for whether a code is valid. */
#ifndef DATABASE_H
#define DATABASE_H

#include <cuckoo.h>
#include <sqlite3.h>

typedef struct {
    sqlite3 *connection;
    sqlite3_stmt *insert, *redeem;
    size_t lookup_count; /* calls of database_redeem */
} database;

database database_open(void);
void database_close(database *db);

/* Runs fixed SQL. Codes are always bound as parameters instead. */
void database_run_sql(database *db, const char *sql);

/* Each returns whether it changed a row. */
bool database_insert(database *db, cuckoo_key code);
bool database_redeem(database *db, cuckoo_key code);

#endif
