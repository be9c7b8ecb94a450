/* Serves the same coupon requests twice, from SQLite alone and behind a cuckoo filter, and
 * compares the two runs. gate.c is the part to copy. */
#include "gate.h"
#include "support.h"
#include "traffic.h"

#include <stdio.h>
#include <stdlib.h>

enum { GENERATED_CODE_COUNT = 1000000, MAX_REDEMPTION_COUNT = 100000 };

typedef struct {
    bool *accepted; /* for each request */
    size_t redeemed_count, lookup_count;
    double seconds;
} run_result;

/* Fills the table, and drops from the list each code that the table has already. */
static void issue_codes(database *db, code_list *list) {
    size_t distinct_count = 0;
    database_run_sql(db, "BEGIN");
    for (size_t i = 0; i < list->count; i++)
        if (database_insert(db, list->codes[i]))
            list->codes[distinct_count++] = list->codes[i];
    database_run_sql(db, "COMMIT");
    if (distinct_count < list->count)
        fprintf(stderr, "coupon-gate: duplicate codes skipped: %zu\n",
                list->count - distinct_count);
    list->count = distinct_count;
}

/* With no filter, every request goes to the database. */
static run_result serve_requests(cuckoo_filter *filter, database *db, const code_list *requests) {
    run_result result = {.accepted = resize_array(NULL, requests->count, sizeof(bool))};
    db->lookup_count = 0;
    double start = get_time_seconds();
    if (filter)
        gate_serve(filter, db, requests, result.accepted);
    else
        for (size_t i = 0; i < requests->count; i++)
            result.accepted[i] = database_redeem(db, requests->codes[i]);
    result.seconds = get_time_seconds() - start;
    result.lookup_count = db->lookup_count;
    for (size_t i = 0; i < requests->count; i++)
        result.redeemed_count += result.accepted[i];
    return result;
}

static void print_filter(const cuckoo_filter *filter) {
    cuckoo_stats stats = {.struct_size = sizeof stats};
    cuckoo_status status = cuckoo_get_stats(filter, &stats);
    if (status != CUCKOO_OK)
        exit_with_error("cannot read the filter's stats: %s", cuckoo_status_message(status));
    printf("Codes loaded:                 %llu\n", (unsigned long long)stats.len);
    printf("Bits per key:                 %.2f (%llu bytes in all)\n",
           8.0 * (double)stats.memory_bytes / (double)stats.len,
           (unsigned long long)stats.memory_bytes);
}

static void print_comparison(const run_result *baseline, const run_result *filtered,
                             size_t false_negative_count) {
    size_t saved = baseline->lookup_count - filtered->lookup_count;
    printf("Coupons redeemed:             %zu (%zu without the filter)\n", filtered->redeemed_count,
           baseline->redeemed_count);
    printf("Database lookups saved:       %zu of %zu (%.1f%%)\n", saved, baseline->lookup_count,
           100.0 * (double)saved / (double)baseline->lookup_count);
    printf("Valid codes wrongly refused:  %zu\n", false_negative_count);
    printf("Time without the filter:      %.2f ms\n", 1e3 * baseline->seconds);
    printf("Time with the filter:         %.2f ms\n", 1e3 * filtered->seconds);
}

int main(int argc, char **argv) {
    if (argc > 2)
        exit_with_error("expected at most one argument: a file of codes, one per line");
    code_list issued = argc == 2 ? read_codes(argv[1]) : generate_codes(GENERATED_CODE_COUNT);
    database db = database_open();
    issue_codes(&db, &issued);
    cuckoo_filter *filter = gate_load(&issued);
    print_filter(filter);

    size_t redemption_count = (issued.count + 1) / 2;
    if (redemption_count > MAX_REDEMPTION_COUNT)
        redemption_count = MAX_REDEMPTION_COUNT;
    code_list requests = generate_traffic(&issued, redemption_count);
    printf("Requests:                     %zu (%zu redemptions x %d, %zu replays, %zu guesses)\n",
           requests.count, redemption_count, DELIVERY_COUNT, redemption_count,
           redemption_count * GUESS_COUNT);

    /* The rollback gives the second run the same table as the first. */
    database_run_sql(&db, "BEGIN");
    run_result baseline = serve_requests(NULL, &db, &requests);
    database_run_sql(&db, "ROLLBACK; BEGIN");
    run_result filtered = serve_requests(filter, &db, &requests);
    database_run_sql(&db, "COMMIT");

    /* A rejected code is still unredeemed, so this finds it even if it was never requested. */
    size_t false_negative_count = gate_count_false_negatives(filter, &db, &issued);
    print_comparison(&baseline, &filtered, false_negative_count);
    for (size_t i = 0; i < requests.count; i++)
        if (baseline.accepted[i] != filtered.accepted[i])
            exit_with_error("the filter changed the result of request %zu", i);

    free(baseline.accepted);
    free(filtered.accepted);
    cuckoo_free(filter);
    database_close(&db);
    free_codes(&requests);
    free_codes(&issued);
    return false_negative_count == 0 ? 0 : 1;
}
