/** @file
 *  Writing and reading JSON, for plugins and tools. Neither depends on the locale. Needs no MPI. */
#ifndef TAILRACE_JSON_H
#define TAILRACE_JSON_H

#include <stdio.h>
#include <tailrace/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A writer. Set the first three fields and zero the rest. A failure to write stays with `file`. */
typedef struct tr_json {
    FILE *file;
    int indent; /**< Spaces a level. */
    int levels; /**< Lists and objects that lie deeper than this are put on one line. */
    int depth;
    bool empty, keyed;
    const char *bad_text; /**< Some text that was not UTF-8, and in which U+FFFD was written. */
} tr_json;

/** Begin a member of an object, whose value is written next. @p bytes may be SIZE_MAX. */
TR_API void tr_json_key(tr_json *json, const char *key, size_t bytes);

/* These write a value. In an object, @p key names it, unless tr_json_key() has; else it is NULL. */

/** Begin a list or an object, by its @p bracket. */
TR_API void tr_json_open(tr_json *json, const char *key, char bracket);
TR_API void tr_json_close(tr_json *json, char bracket);
/** Text up to its first NUL, and at most @p bytes of it. */
TR_API void tr_json_text(tr_json *json, const char *key, const char *text, size_t bytes);
/** A bool, an integer or a real of @p kind. A real reads back exactly, or is null if not finite. */
TR_API void tr_json_number(tr_json *json, const char *key, tr_kind kind, const void *data);
/** What @p format gives, as it is. */
TR_API void tr_json_literal(tr_json *json, const char *key, const char *format, ...)
    TR_PRINTF(3, 4);

static inline void tr_json_string(tr_json *json, const char *key, const char *text) {
    tr_json_text(json, key, text, SIZE_MAX);
}

static inline void tr_json_integer(tr_json *json, const char *key, int64_t value) {
    tr_json_number(json, key, TR_INT64, &value);
}

typedef enum { TR_JSON_SCALAR, TR_JSON_LIST, TR_JSON_OBJECT } tr_json_kind;

typedef struct tr_json_node {
    tr_json_kind kind;
    bool is_string; /**< Tells the scalar "1" from 1. */
    size_t line;
    const char *text; /**< A string, or another scalar as it is spelled; otherwise "". */
    size_t count;
    const struct tr_json_node **keys, **items; /**< Only an object has keys. */
} tr_json_node;

typedef struct tr_json_document {
    const tr_json_node *root; /**< NULL if the text is empty. */
    size_t node_count; /**< The text may be YAML too, so nodes can be shared, or in a cycle. */
    void *memory;
} tr_json_document;

/** TR_ERR_CORRUPT if @p text is not JSON, with a message that begins "line N". @p name says of
 * what. */
TR_API tr_status tr_json_parse(const char *text, size_t bytes, const char *name,
                               tr_json_document *document, tr_error *err);
TR_API void tr_json_free(tr_json_document *document);

/** The value of @p key in @p object; of two, the last. NULL if there is none, or no object. */
TR_API const tr_json_node *tr_json_member(const tr_json_node *object, const char *key);

#ifdef __cplusplus
}
#endif
#endif
