/* The expiring filter in front of the table. It contains each revoked token until its expiry. */
#ifndef GUARD_H
#define GUARD_H

#include "database.h"

#include <cuckoo.h>

/* No token is valid for longer than this. */
enum { TOKEN_LIFETIME_MS = 15 * 60 * 1000 };

typedef struct {
    cuckoo_filter *filter;
    database *db;
    uint64_t now_ms;
} guard;

/* Builds the filter from the table, one row at a time. `capacity` is the expected number of
 * revocations per TOKEN_LIFETIME_MS. */
guard guard_open(database *db, uint64_t capacity, uint64_t now_ms);
void guard_close(guard *g);

/* `now_ms` must not decrease. */
void guard_set_time(guard *g, uint64_t now_ms);
void guard_revoke_token(guard *g, const token *revoked);

/* Returns whether the token is neither expired nor revoked. */
bool guard_accepts_token(guard *g, const token *candidate);

#endif
