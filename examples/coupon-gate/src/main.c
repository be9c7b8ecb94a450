/* Serves the same coupon requests twice, from SQLite alone and behind a cuckoo filter, and
 * compares the two runs. gate.c is the part to copy. */
#include "gate.h"
#include "support.h"
#include "traffic.h"

#include <stdio.h>
#include <stdlib.h>

enum { GENERATED_CODES = 1000000, MOST_REDEMPTIONS = 100000 };

typedef struct {
    bool *accepted; /* for each request */
    size_t redeemed, lookups;
    double seconds;
} run;

/* Fills the table, and drops from the list each code that the table has already. */
static void issue_codes(database *db, code_list *list) {
    size_t distinct = 0;
    database_run(db, "BEGIN");
    for (size_t i = 0; i < list->count; i++)
        if (database_insert(db, list->codes[i]))
            list->codes[distinct++] = list->codes[i];
    database_run(db, "COMMIT");
    if (distinct < list->count)
        fprintf(stderr, "coupon-gate: repeated codes left out: %zu\n", list->count - distinct);
    list->count = distinct;
}

/* With no filter, every request goes to the database. */
static run serve(cuckoo_filter *filter, database *db, const code_list *requests) {
    run result = {.accepted = resize_array(NULL, requests->count, sizeof(bool))};
    db->lookups = 0;
    double start = seconds_now();
    if (filter)
        gate_serve(filter, db, requests, result.accepted);
    else
        for (size_t i = 0; i < requests->count; i++)
            result.accepted[i] = database_redeem(db, requests->codes[i]);
    result.seconds = seconds_now() - start;
    result.lookups = db->lookups;
    for (size_t i = 0; i < requests->count; i++)
        result.redeemed += result.accepted[i];
    return result;
}

static void print_filter(const cuckoo_filter *filter) {
    cuckoo_stats stats = {.struct_size = sizeof stats};
    cuckoo_status status = cuckoo_get_stats(filter, &stats);
    if (status != CUCKOO_OK)
        die("cannot read the filter's stats: %s", cuckoo_status_message(status));
    printf("Codes loaded:                 %llu\n", (unsigned long long)stats.len);
    printf("Bits per key:                 %.2f (%llu bytes in all)\n",
           8.0 * (double)stats.memory_bytes / (double)stats.len,
           (unsigned long long)stats.memory_bytes);
}

static void print_comparison(const run *alone, const run *gated, size_t wrongly_refused) {
    size_t saved = alone->lookups - gated->lookups;
    printf("Coupons redeemed:             %zu (%zu without the filter)\n", gated->redeemed,
           alone->redeemed);
    printf("Database lookups saved:       %zu of %zu (%.1f%%)\n", saved, alone->lookups,
           100.0 * (double)saved / (double)alone->lookups);
    printf("Valid codes wrongly refused:  %zu\n", wrongly_refused);
    printf("Time without the filter:      %.2f ms\n", 1e3 * alone->seconds);
    printf("Time with the filter:         %.2f ms\n", 1e3 * gated->seconds);
}

int main(int argc, char **argv) {
    if (argc > 2)
        die("expected at most one argument: a file of codes, one a line");
    code_list issued = argc == 2 ? read_codes(argv[1]) : generate_codes(GENERATED_CODES);
    database db = database_open();
    issue_codes(&db, &issued);
    cuckoo_filter *filter = gate_load(&issued);
    print_filter(filter);

    size_t redemptions = (issued.count + 1) / 2;
    if (redemptions > MOST_REDEMPTIONS)
        redemptions = MOST_REDEMPTIONS;
    code_list requests = make_traffic(&issued, redemptions);
    printf("Requests:                     %zu (%zu redemptions x %d, %zu replays, %zu guesses)\n",
           requests.count, redemptions, DELIVERIES, redemptions, redemptions * GUESSES);

    /* The rollback gives the second run the same table as the first. */
    database_run(&db, "BEGIN");
    run alone = serve(NULL, &db, &requests);
    database_run(&db, "ROLLBACK; BEGIN");
    run gated = serve(filter, &db, &requests);
    database_run(&db, "COMMIT");

    /* A code that was refused is still unredeemed, so this finds it, asked for or not. */
    size_t wrongly_refused = gate_count_lost(filter, &db, &issued);
    print_comparison(&alone, &gated, wrongly_refused);
    for (size_t i = 0; i < requests.count; i++)
        if (alone.accepted[i] != gated.accepted[i])
            die("the filter changed the answer to request %zu", i);

    free(alone.accepted);
    free(gated.accepted);
    cuckoo_free(filter);
    database_close(&db);
    free_codes(&requests);
    free_codes(&issued);
    return wrongly_refused == 0 ? 0 : 1;
}
