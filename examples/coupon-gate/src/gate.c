#include "gate.h"

#include "support.h"

enum { BATCH = 256 };

static void expect_ok(cuckoo_status status, const char *action) {
    if (status != CUCKOO_OK)
        die("cannot %s: %s", action, cuckoo_status_message(status));
}

static size_t batch_size(const code_list *list, size_t start) {
    return list->count - start < BATCH ? list->count - start : BATCH;
}

cuckoo_filter *gate_load(const code_list *issued) {
    cuckoo_options options = {
        .struct_size = sizeof options,
        .capacity = issued->count,
        .false_positive_rate = 0.001,
        .seed = 1, /* so that runs compare; a real gate leaves it 0 and gets a random one */
    };
    cuckoo_filter *filter;
    if (cuckoo_new_with_options(&options, &filter) != CUCKOO_OK)
        die("cannot create the filter: %s", cuckoo_last_error());
    for (size_t start = 0; start < issued->count; start += BATCH)
        expect_ok(cuckoo_add_many(filter, issued->codes + start, batch_size(issued, start), NULL),
                  "add codes");
    return filter;
}

void gate_serve(cuckoo_filter *filter, database *db, const code_list *requests, bool *accepted) {
    for (size_t start = 0; start < requests->count; start += BATCH) {
        const cuckoo_key *batch = requests->codes + start;
        size_t size = batch_size(requests, start);
        bool maybe_valid[BATCH];
        expect_ok(cuckoo_contains_many(filter, batch, size, maybe_valid), "look codes up");

        for (size_t i = 0; i < size; i++) {
            accepted[start + i] = maybe_valid[i] && database_redeem(db, batch[i]);
            /* Remove only when the UPDATE changed a row. A lucky guess, or a retry in the same
             * batch, passes the filter too, and removing that could take out another code. */
            if (accepted[start + i])
                expect_ok(cuckoo_remove(filter, batch[i].data, batch[i].len), "remove a code");
        }
    }
}

size_t gate_count_lost(const cuckoo_filter *filter, database *db, const code_list *issued) {
    size_t lost = 0;
    for (size_t i = 0; i < issued->count; i++) {
        cuckoo_key code = issued->codes[i];
        lost += !cuckoo_contains(filter, code.data, code.len) && database_redeem(db, code);
    }
    return lost;
}
