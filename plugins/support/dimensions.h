/* Names for dimensions that were given none, in formats whose readers need one. */
#ifndef TR_SUPPORT_DIMENSIONS_H
#define TR_SUPPORT_DIMENSIONS_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

/* By its position and length: variables of one shape then share theirs, and none has the same one
 * twice, which xarray does not support. */
static inline void tr_dimension_name(char *name, size_t room, int position, int64_t length) {
    (void)snprintf(name, room, "dim%d_%" PRId64, position, length);
}

/* Whether the name was made up, by Tailrace or by netCDF-C. */
static inline bool tr_dimension_is_unnamed(const char *name) {
    static const char *const patterns[] = {"dim%*[0-9]_%*[0-9]%n", "unlimited%*[0-9]%n",
                                           "phony_dim_%*[0-9]%n"};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        int used = 0;
        (void)sscanf(name, patterns[i], &used);
        if (used > 0 && !name[used]) return true;
    }
    return false;
}

#endif
