#include "guard.h"

#include <string.h>

static void check_status(cuckoo_status status, const char *action) {
    if (status != CUCKOO_OK)
        exit_with_error("cannot %s: %s", action, cuckoo_last_error());
}

/* The entry needs to last only as long as the token. A failed add is fatal, because the filter
 * would then let a revoked token pass. */
static void add_token(guard *g, const token *revoked) {
    uint64_t ttl_ms = revoked->expiry_ms - g->now_ms;
    check_status(cuckoo_add_with_ttl(g->filter, revoked->id, strlen(revoked->id), ttl_ms),
                 "add a token");
}

guard guard_open(database *db, uint64_t capacity, uint64_t now_ms) {
    cuckoo_options options = {
        .struct_size = sizeof options,
        .capacity = capacity,
        .max_capacity = 16 * capacity, /* for a burst of revocations */
        .false_positive_rate = 0.001,
        .seed = 1, /* for reproducible output; a server leaves it 0 and gets a random one */
        /* The filter and the expiry check then use the same time, which this program simulates. */
        .flags = CUCKOO_MANUAL_CLOCK,
        .time_ms = now_ms,
        .ttl_ms = TOKEN_LIFETIME_MS,
    };
    guard g = {.db = db, .now_ms = now_ms};
    check_status(cuckoo_new_with_options(&options, &g.filter), "create the filter");
    token row;
    while (database_read_next_token(db, now_ms, &row))
        add_token(&g, &row);
    return g;
}

void guard_close(guard *g) {
    cuckoo_free(g->filter);
}

void guard_set_time(guard *g, uint64_t now_ms) {
    g->now_ms = now_ms;
    check_status(cuckoo_set_time(g->filter, now_ms), "set the time");
}

void guard_revoke_token(guard *g, const token *revoked) {
    if (revoked->expiry_ms <= g->now_ms)
        return;
    database_insert_token(g->db, revoked);
    add_token(g, revoked);
}

bool guard_accepts_token(guard *g, const token *candidate) {
    if (candidate->expiry_ms <= g->now_ms)
        return false;
    /* A filter match can be a false positive, so the table must confirm it. */
    return !cuckoo_contains(g->filter, candidate->id, strlen(candidate->id)) ||
           !database_contains_token(g->db, candidate);
}
