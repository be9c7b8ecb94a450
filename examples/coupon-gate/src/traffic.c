#include "traffic.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

enum {
    REQUESTS_PER_REDEMPTION = DELIVERY_COUNT + 1 + GUESS_COUNT,
    RETRY_DELAY = 500,
    GUESSED_SYMBOL_COUNT = 4
};

typedef struct {
    cuckoo_key code;
    size_t time;
    size_t sequence_number; /* breaks ties, which qsort would order differently on each system */
} arrival;

static int compare_arrivals(const void *left, const void *right) {
    const arrival *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->sequence_number > b->sequence_number) - (a->sequence_number < b->sequence_number);
}

static void schedule_arrival(arrival *arrivals, size_t *count, cuckoo_key code, size_t time) {
    arrivals[*count] = (arrival){code, time, *count};
    ++*count;
}

/* Simulates a guess by randomizing the last symbols of a known code. */
static cuckoo_key generate_guess(cuckoo_key known, char *text) {
    memcpy(text, known.data, known.len);
    for (size_t i = 1; i <= GUESSED_SYMBOL_COUNT && i <= known.len; i++)
        text[known.len - i] = generate_random_symbol();
    return (cuckoo_key){text, known.len};
}

code_list generate_traffic(const code_list *issued, size_t redemption_count) {
    size_t stride = issued->count / redemption_count;
    size_t request_count = redemption_count * REQUESTS_PER_REDEMPTION;
    size_t redeemed_bytes = 0;
    for (size_t i = 0; i < redemption_count; i++)
        redeemed_bytes += issued->codes[i * stride].len;

    code_list requests = {resize_array(NULL, request_count, sizeof(cuckoo_key)), request_count,
                          resize_array(NULL, redeemed_bytes, GUESS_COUNT)};
    arrival *arrivals = resize_array(NULL, request_count, sizeof(arrival));
    char *guess_text = requests.text;
    size_t count = 0;
    for (size_t i = 0; i < redemption_count; i++) {
        cuckoo_key code = issued->codes[i * stride];
        size_t time = generate_random_below(request_count);
        for (int delivery = 0; delivery < DELIVERY_COUNT; delivery++) {
            schedule_arrival(arrivals, &count, code, time);
            time += generate_random_below(RETRY_DELAY);
        }
        schedule_arrival(arrivals, &count, code, time + generate_random_below(request_count));
        for (int guess = 0; guess < GUESS_COUNT; guess++) {
            cuckoo_key guessed = generate_guess(code, guess_text);
            schedule_arrival(arrivals, &count, guessed, generate_random_below(request_count));
            guess_text += guessed.len;
        }
    }

    qsort(arrivals, request_count, sizeof(arrival), compare_arrivals);
    for (size_t i = 0; i < request_count; i++)
        requests.codes[i] = arrivals[i].code;
    free(arrivals);
    return requests;
}
