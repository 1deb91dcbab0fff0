/* A file's list of states: `once` if there is one, and then a state for each record. Each state has
 * the description of the file as it was with that record. */
#ifndef TR_TYPHONIO_STATES_H
#define TR_TYPHONIO_STATES_H

#include "raw_common/description.h"
#include "typhonio/layout.h"

typedef struct tio_states {
    bool has_once;
    int64_t records;
} tio_states;

tio_states tio_list_states(tio_calls *calls, const tio_handle *file);
/* The description that goes with the last of these states. Free its pool also after a failure. */
void tio_load_description(tio_calls *calls, const tio_handle *file, tio_states states,
                          tr_raw_description *description);
/* Remove every later state from a file that is open as HDF5. */
void tio_keep_states(tio_calls *calls, const tio_handle *file, tio_states states);

#endif
