/* The value of `append.key`, which orders a file's records. */
#ifndef TR_STREAM_KEY_H
#define TR_STREAM_KEY_H

#include "stream/request.h"

/* Wide enough for any int64 and any double. */
typedef long double tr_key;

/* Whether the item is one number that all ranks have. */
bool tr_item_is_number(const tr_item *item);
/* The item's value once it is stored as `type`, which is what later runs will compare with. */
tr_status tr_key_of(const tr_item *item, const tr_type *type, tr_key *key, tr_error *err);

#endif
