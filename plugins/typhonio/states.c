#include "typhonio/states.h"

#include <stdlib.h>
#include <string.h>

#define STATE_LIST "TIO_STATE_REF"

tio_states tio_list_states(tio_calls *calls, const tio_handle *file) {
    TIO_Size_t count = 0;
    TIO_Object_t state;
    tio_name first = {""};
    if (tio_check(calls, TIO_List_States(file->id, &count, NULL)) && count > 0 &&
        tio_check(calls, TIO_Open_State_idx(file->id, 0, first.text, &state, NULL, NULL, NULL)))
        tio_check(calls, TIO_Close_State(file->id, state));
    bool has_once = strcmp(first.text, TIO_ONCE) == 0;
    return (tio_states){has_once, (int64_t)count - has_once};
}

static bool open_described(tio_calls *calls, const tio_handle *file, int64_t record,
                           TIO_Object_t *state) {
    tio_name name = tio_state_name(record);
    if (TIO_Open_State(file->id, name.text, state, NULL, NULL, NULL) == TIO_SUCCESS &&
        TIO_CheckObject(file->id, *state, TIO_DESCRIPTION) == TIO_SUCCESS)
        return tio_ok(calls);
    tio_check(calls, TIO_Get_Error(TIO_SUCCESS, NULL)); /* Which frees TyphonIO's notes of it. */
    h5_refuse(&calls->h5, TR_ERR_CORRUPT,
              "it has no state '%s' that a stream wrote; read another program's file with TyphonIO "
              "itself, or with `backend: hdf5`, and append to a new one",
              name.text);
    return false;
}

void tio_load_description(tio_calls *calls, const tio_handle *file, tio_states states,
                          tr_raw_description *description) {
    *description = (tr_raw_description){.embedded = true};
    TIO_Object_t state, variable;
    TIO_Data_t type;
    TIO_Dims_t ndims;
    TIO_Size_t sizes[TIO_MAXDIMS] = {0};
    if (!tio_ok(calls) || (!states.has_once && states.records == 0) ||
        !open_described(calls, file, states.records - 1, &state) ||
        !tio_check(calls, TIO_Open_Variable(file->id, state, TIO_DESCRIPTION, &variable, &type,
                                            &ndims, sizes, NULL)))
        return;
    char *text = ndims == TIO_1D ? h5_allocate(&calls->h5, sizes[0], 1) : NULL;
    if (!text) tio_check(calls, TIO_ERR_OBJECT_OPEN);
    if (text && tio_check(calls, TIO_Read_Variable(file->id, variable, TIO_UCHAR, text)))
        calls->h5.status = tr_raw_parse(text, sizes[0], true, description, calls->h5.err);
    description->records = states.records;
    free(text);
    tio_check(calls, TIO_Close_Variable(file->id, variable));
    tio_check(calls, TIO_Close_State(file->id, state));
}

/* TyphonIO removes nothing. It knows its states from a dataset of their names. */
void tio_keep_states(tio_calls *calls, const tio_handle *file, tio_states states) {
    hsize_t count = (hsize_t)(states.has_once + states.records);
    if (h5_exists(&calls->h5, file->hdf5, STATE_LIST)) {
        hid_t list = H5Dopen2(file->hdf5, STATE_LIST, H5P_DEFAULT);
        H5Dset_extent(list, &count);
        H5Dclose(list);
    }
    if (!states.has_once && h5_exists(&calls->h5, file->hdf5, TIO_ONCE))
        H5Ldelete(file->hdf5, TIO_ONCE, H5P_DEFAULT);
    for (int64_t record = states.records;
         tio_ok(calls) && h5_exists(&calls->h5, file->hdf5, tio_state_name(record).text); record++)
        H5Ldelete(file->hdf5, tio_state_name(record).text, H5P_DEFAULT);
}
