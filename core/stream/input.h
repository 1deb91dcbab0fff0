/* A file that a stream is reading. Private to this folder. */
#ifndef TR_STREAM_INPUT_H
#define TR_STREAM_INPUT_H

#include "stream/state.h"

/* What the file says of one item. */
typedef struct tr_found {
    tr_stored stored; /* Without the record's dimension, if one record is read. */
    int64_t record;   /* Or -1. */
    bool packed;
    tr_packing packing;
} tr_found;

typedef struct tr_input {
    bool direct;
    const tr_group *keepers; /* NULL on the ranks that do not have it open. */
    void *file;
    tr_wire answers;
    tr_found *found;
    tr_location *locations;
    const tr_attribute **attributes;
    bool reachable, has_parts;
} tr_input;

/* Open the file, and tell every rank what it holds of the request. Collective. */
tr_status tr_input_open(tr_stream *stream, const tr_request *request, tr_input *input,
                        tr_error *err);
/* Collective over the keepers. */
void tr_input_close(const tr_stream *stream, tr_input *input);

/* Reads the part files under an index, each through the backend on this rank alone. */
typedef struct tr_joining_port {
    tr_port port;
    const tr_stream *stream;
    const tr_request *request;
    const tr_input *input;
    const char *part; /* The one that is open. */
    void *file;
} tr_joining_port;

tr_joining_port tr_joining_port_make(const tr_stream *stream, const tr_request *request,
                                     const tr_input *input);
void tr_joining_port_close(tr_joining_port *joining);
/* Local. Fails with TR_ERR_CORRUPT if a part's file is missing. */
tr_status tr_parts_present(const tr_stream *stream, const char *index, const tr_parts *parts,
                           tr_error *err);

#endif
