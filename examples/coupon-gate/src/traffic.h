/* The requests that a busy coupon endpoint gets. */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include "codes.h"

/* The counts per redemption. It is also replayed once, at some later time. */
enum { DELIVERY_COUNT = 3, GUESS_COUNT = 6 };

/* Requests in order of arrival. They point into `issued`, which must outlive them. */
code_list generate_traffic(const code_list *issued, size_t redemption_count);

#endif
