/* Simulates a server that checks each request's token against a table of revoked tokens on disk,
 * behind an expiring cuckoo filter. Nothing is ever removed from the filter. guard.c is the part to
 * copy.
 *
 *   revoked-tokens [DATABASE]     DATABASE is a file to create; by default it is temporary
 */
#include "guard.h"

#include <stdio.h>
#include <string.h>

enum { MINUTE_MS = 60 * 1000, LIFETIME_MINUTES = TOKEN_LIFETIME_MS / MINUTE_MS };
enum { ISSUE_MINUTES = 30, RESTART_MINUTE = 22, LAST_MINUTE = 45, REPORT_INTERVAL_MINUTES = 5 };
/* One token in REVOCATION_INTERVAL is revoked, REVOCATION_DELAY_MINUTES after it is issued. */
enum { TOKENS_PER_MINUTE = 5000, REVOCATION_INTERVAL = 10, REVOCATION_DELAY_MINUTES = 2 };
enum { CAPACITY = TOKENS_PER_MINUTE / REVOCATION_INTERVAL * LIFETIME_MINUTES };

typedef struct {
    size_t revocation_count, request_count, valid_request_count, valid_lookup_count, error_count;
} totals;

static uint64_t get_time_ms(int minute) {
    return UINT64_C(1800000000000) + (uint64_t)minute * MINUTE_MS;
}

/* Tokens are computed from their issue minute and index, so the program stores none. */
static token create_token(int issue_minute, int index) {
    token result = {.expiry_ms = get_time_ms(issue_minute) + TOKEN_LIFETIME_MS};
    snprintf(result.id, sizeof result.id, "token-%02d-%04d", issue_minute, index);
    return result;
}

static void revoke_tokens(guard *g, int minute, totals *counts) {
    int issue_minute = minute - REVOCATION_DELAY_MINUTES;
    if (issue_minute < 0 || issue_minute >= ISSUE_MINUTES)
        return;
    database_run_sql(g->db, "BEGIN");
    for (int index = 0; index < TOKENS_PER_MINUTE; index += REVOCATION_INTERVAL) {
        token revoked = create_token(issue_minute, index);
        guard_revoke_token(g, &revoked);
        counts->revocation_count++;
    }
    database_run_sql(g->db, "COMMIT");
}

/* Serves one request for each token that has been issued, and checks every result. */
static void serve_requests(guard *g, int minute, totals *counts) {
    for (int issue_minute = 0; issue_minute <= minute && issue_minute < ISSUE_MINUTES;
         issue_minute++) {
        int age_minutes = minute - issue_minute;
        for (int index = 0; index < TOKENS_PER_MINUTE; index++) {
            token candidate = create_token(issue_minute, index);
            bool is_revoked =
                index % REVOCATION_INTERVAL == 0 && age_minutes >= REVOCATION_DELAY_MINUTES;
            bool is_valid = age_minutes < LIFETIME_MINUTES && !is_revoked;
            size_t earlier_lookup_count = g->db->lookup_count;
            counts->error_count += guard_accepts_token(g, &candidate) != is_valid;
            counts->request_count++;
            if (is_valid) {
                counts->valid_request_count++;
                counts->valid_lookup_count += g->db->lookup_count - earlier_lookup_count;
            }
        }
    }
}

/* Scans every row, expired or not, to show how many the filter still finds. */
static void print_row(guard *g, int minute) {
    size_t row_count = 0, unexpired_count = 0, found_count = 0;
    token row;
    while (database_read_next_token(g->db, 0, &row)) {
        row_count++;
        unexpired_count += row.expiry_ms > g->now_ms;
        found_count += cuckoo_contains(g->filter, row.id, strlen(row.id));
    }
    cuckoo_stats stats = {.struct_size = sizeof stats};
    if (cuckoo_get_stats(g->filter, &stats) != CUCKOO_OK)
        exit_with_error("cannot read the filter's stats: %s", cuckoo_last_error());
    printf("%6d  %12zu  %9zu  %13zu  %10llu\n", minute, row_count, unexpired_count, found_count,
           (unsigned long long)stats.memory_bytes / 1024);
}

int main(int argc, char **argv) {
    if (argc > 2)
        exit_with_error("expected at most one argument: the path of a database to create");
    database db = database_create(argc == 2 ? argv[1] : NULL);
    guard g = guard_open(&db, CAPACITY, get_time_ms(0));
    totals counts = {0};

    puts("Minute  Rows on disk  Unexpired  In the filter  Filter KiB");
    for (int minute = 0; minute <= LAST_MINUTE; minute++) {
        guard_set_time(&g, get_time_ms(minute));
        if (minute == RESTART_MINUTE) {
            guard_close(&g);
            g = guard_open(&db, CAPACITY, get_time_ms(minute));
        }
        revoke_tokens(&g, minute, &counts);
        if (minute % REPORT_INTERVAL_MINUTES == 0) {
            serve_requests(&g, minute, &counts);
            print_row(&g, minute);
        }
    }
    printf("\nTokens revoked:                 %zu\n", counts.revocation_count);
    printf("Requests:                       %zu\n", counts.request_count);
    printf("Requests with a valid token:    %zu\n", counts.valid_request_count);
    printf("Table lookups for those:        %zu\n", counts.valid_lookup_count);
    printf("Wrong answers:                  %zu\n", counts.error_count);

    guard_close(&g);
    database_close(&db);
    return counts.error_count == 0 ? 0 : 1;
}
