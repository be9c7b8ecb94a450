/* The SQLite table of revoked tokens. It is on disk, and is the only place that stores their IDs.
 */
#ifndef DATABASE_H
#define DATABASE_H

#include "support.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    sqlite3 *connection;
    sqlite3_stmt *insert, *find, *scan;
    size_t lookup_count; /* calls of database_contains_token */
} database;

/* Creates the file at `path`, which must not exist. If `path` is NULL, the file is temporary. */
database database_create(const char *path);
void database_close(database *db);

/* Runs fixed SQL. Token IDs are always bound as parameters instead. */
void database_run_sql(database *db, const char *sql);

void database_insert_token(database *db, const token *revoked);
bool database_contains_token(database *db, const token *candidate);

/* Reads the next row that has not expired at `now_ms` into `*row`. After the last one it returns
 * false, and the next call starts a new scan. */
bool database_read_next_token(database *db, uint64_t now_ms, token *row);

#endif
