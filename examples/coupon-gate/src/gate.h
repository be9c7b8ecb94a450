/* The filter in front of the database. It contains the codes that have not been redeemed. */
#ifndef GATE_H
#define GATE_H

#include "codes.h"
#include "database.h"

/* The codes must be distinct: a second copy would outlive the code's redemption. */
cuckoo_filter *gate_load(const code_list *issued);

/* Sets accepted[i] to whether request i redeemed a coupon. */
void gate_serve(cuckoo_filter *filter, database *db, const code_list *requests, bool *accepted);

/* Counts the codes that the filter rejects and the database would accept. This redeems them. */
size_t gate_count_false_negatives(const cuckoo_filter *filter, database *db,
                                  const code_list *issued);

#endif
