/* The requests that a busy coupon endpoint gets. */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include "codes.h"

/* For each redemption. It is also replayed once, at some later time. */
enum { DELIVERIES = 3, GUESSES = 6 };

/* Requests in order of arrival. They point into `issued`, which must outlive them. */
code_list make_traffic(const code_list *issued, size_t redemptions);

#endif
