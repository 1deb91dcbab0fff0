/* Converting numbers, with every value checked. */
#ifndef TR_FILTER_NUMBERS_H
#define TR_FILTER_NUMBERS_H

#include "filter/convert.h"

/* As tr_convert(), for bytes, bools, integers and reals. */
tr_status tr_convert_numbers(tr_row to, tr_row from, int64_t count, unsigned how, tr_error *err);

/* Whether every value of `from` is in the range of `to`. */
bool tr_numbers_widen(tr_kind to, tr_kind from);

#endif
