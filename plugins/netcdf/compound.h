/* Records as netCDF-4's compound types. Both return the library's status. */
#ifndef TR_NETCDF_COMPOUND_H
#define TR_NETCDF_COMPOUND_H

#include "support/pool.h"

#include <tailrace/types.h>

/* The type called `name`, which is defined if `group` sees none. A record inside it is called
 * NAME_MEMBER. */
int tr_netcdf_define_compound(int group, const char *name, const tr_type *type, int *code);

/* An enumeration gives its integer type. `*type` is NULL if the type is neither, or holds anything
 * of a variable length. */
int tr_netcdf_describe_compound(int group, int code, tr_pool *pool, const tr_type **type);

#endif
