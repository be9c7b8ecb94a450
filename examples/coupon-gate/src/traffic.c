#include "traffic.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { REQUESTS_PER_REDEMPTION = DELIVERIES + 1 + GUESSES, RETRY_DELAY = 500, GUESSED_SYMBOLS = 4 };

typedef struct {
    cuckoo_key code;
    size_t time;
    size_t serial; /* breaks ties, which qsort would order differently on each system */
} arrival;

static int by_time(const void *left, const void *right) {
    const arrival *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static void schedule(arrival *arrivals, size_t *count, cuckoo_key code, size_t time) {
    arrivals[*count] = (arrival){code, time, *count};
    ++*count;
}

/* A guesser knows what codes look like, and varies the end of one. */
static cuckoo_key guess_from(cuckoo_key known, char *text) {
    memcpy(text, known.data, known.len);
    for (size_t i = 1; i <= GUESSED_SYMBOLS && i <= known.len; i++)
        text[known.len - i] = random_symbol();
    return (cuckoo_key){text, known.len};
}

code_list make_traffic(const code_list *issued, size_t redemptions) {
    size_t stride = issued->count / redemptions;
    size_t total = redemptions * REQUESTS_PER_REDEMPTION;
    size_t redeemed_bytes = 0;
    for (size_t i = 0; i < redemptions; i++)
        redeemed_bytes += issued->codes[i * stride].len;

    code_list requests = {resize_array(NULL, total, sizeof(cuckoo_key)), total,
                          resize_array(NULL, redeemed_bytes, GUESSES)};
    arrival *arrivals = resize_array(NULL, total, sizeof(arrival));
    char *guess_text = requests.text;
    size_t count = 0;
    for (size_t i = 0; i < redemptions; i++) {
        cuckoo_key code = issued->codes[i * stride];
        size_t time = random_below(total);
        for (int delivery = 0; delivery < DELIVERIES; delivery++) {
            schedule(arrivals, &count, code, time);
            time += random_below(RETRY_DELAY);
        }
        schedule(arrivals, &count, code, time + random_below(total));
        for (int guess = 0; guess < GUESSES; guess++) {
            cuckoo_key guessed = guess_from(code, guess_text);
            schedule(arrivals, &count, guessed, random_below(total));
            guess_text += guessed.len;
        }
    }

    qsort(arrivals, total, sizeof(arrival), by_time);
    for (size_t i = 0; i < total; i++)
        requests.codes[i] = arrivals[i].code;
    free(arrivals);
    return requests;
}
