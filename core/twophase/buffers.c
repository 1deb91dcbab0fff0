#include "twophase/buffers.h"

char *tr_buffers_attach(tr_buffers *buffers, const tr_segment_handle *handle) {
    if (handle->bytes == 0) return NULL;
    tr_segment *segment = buffers->attached, *end = segment + TR_MOST_ATTACHED;
    while (segment < end && segment->handle.owner != handle->owner) segment++;
    if (segment == end) segment = &buffers->attached[buffers->attachments++ % TR_MOST_ATTACHED];
    if (segment->handle.token != handle->token) {
        tr_segment_detach(segment);
        tr_segment_attach(segment, handle);
    }
    return segment->data;
}

void tr_buffers_free(tr_buffers *b) {
    tr_pages *pages[] = {&b->window, &b->receive, &b->send, &b->node, &b->marks, &b->bounce};
    for (size_t i = 0; i < TR_COUNT(pages); i++) tr_pages_free(pages[i]);
    tr_message_free(&b->runs);
    tr_segment_detach(&b->shared_window);
    tr_segment_detach(&b->shared_node);
    for (int i = 0; i < TR_MOST_ATTACHED; i++) tr_segment_detach(&b->attached[i]);
}
