#include "gate.h"

#include "support.h"

enum { BATCH_SIZE = 256 };

static void check_status(cuckoo_status status, const char *action) {
    if (status != CUCKOO_OK)
        exit_with_error("cannot %s: %s", action, cuckoo_status_message(status));
}

static size_t get_batch_size(const code_list *list, size_t start) {
    return list->count - start < BATCH_SIZE ? list->count - start : BATCH_SIZE;
}

cuckoo_filter *gate_load(const code_list *issued) {
    cuckoo_options options = {
        .struct_size = sizeof options,
        .capacity = issued->count,
        .false_positive_rate = 0.001,
        .seed = 1, /* for reproducible output; a server leaves it 0 and gets a random one */
    };
    cuckoo_filter *filter;
    if (cuckoo_new_with_options(&options, &filter) != CUCKOO_OK)
        exit_with_error("cannot create the filter: %s", cuckoo_last_error());
    for (size_t start = 0; start < issued->count; start += BATCH_SIZE)
        check_status(
            cuckoo_add_many(filter, issued->codes + start, get_batch_size(issued, start), NULL),
            "add codes");
    return filter;
}

void gate_serve(cuckoo_filter *filter, database *db, const code_list *requests, bool *accepted) {
    for (size_t start = 0; start < requests->count; start += BATCH_SIZE) {
        const cuckoo_key *batch = requests->codes + start;
        size_t size = get_batch_size(requests, start);
        bool maybe_valid[BATCH_SIZE];
        check_status(cuckoo_contains_many(filter, batch, size, maybe_valid), "look codes up");

        for (size_t i = 0; i < size; i++) {
            accepted[start + i] = maybe_valid[i] && database_redeem(db, batch[i]);
            /* Remove only when the UPDATE changed a row. A false positive, or a retry in the same
             * batch, passes the filter too, and removing that could remove another code. */
            if (accepted[start + i])
                check_status(cuckoo_remove(filter, batch[i].data, batch[i].len), "remove a code");
        }
    }
}

size_t gate_count_false_negatives(const cuckoo_filter *filter, database *db,
                                  const code_list *issued) {
    size_t false_negative_count = 0;
    for (size_t i = 0; i < issued->count; i++) {
        cuckoo_key code = issued->codes[i];
        false_negative_count +=
            !cuckoo_contains(filter, code.data, code.len) && database_redeem(db, code);
    }
    return false_negative_count;
}
