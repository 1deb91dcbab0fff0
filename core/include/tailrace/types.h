/** @file
 *  Statuses, errors and data types. Needs no MPI. */
#ifndef TAILRACE_TYPES_H
#define TAILRACE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TR_API __attribute__((visibility("default")))
#define TR_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define TR_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/** The most dimensions that an array may have. */
#define TR_MAX_DIMS 32

typedef enum {
    TR_OK = 0,
    TR_ERR_STRATEGY,  /**< The strategy has errors. */
    TR_ERR_VALUE,     /**< A value, size or type is wrong, or was never exposed. */
    TR_ERR_STATE,     /**< The call is out of order, or ranks made different calls. */
    TR_ERR_PLUGIN,    /**< A plugin is missing or does not fit. */
    TR_ERR_IO,        /**< The system or a format library failed. */
    TR_ERR_NOT_FOUND, /**< A file, variable, record or checkpoint does not exist. */
    TR_ERR_CORRUPT,   /**< Stored data is damaged. */
    TR_ERR_MEMORY
} tr_status;

/** Failures to which PDI gives statuses of their own. Only a handle from tr_init_pdi() returns
 * them; any other gives TR_ERR_STATE, TR_ERR_VALUE and TR_ERR_STRATEGY in their place. */
#define TR_PDI_PERMISSION ((tr_status)12)
#define TR_PDI_TYPE ((tr_status)13)
#define TR_PDI_INVALID_ACTION ((tr_status)14)

/** What Tailrace may do with a buffer. OUT: the application's data goes out. IN: it is filled. */
typedef enum { TR_NONE, TR_IN, TR_OUT, TR_INOUT } tr_mode;

/** A failure. It holds no pointers, so it can be sent to other ranks as bytes. */
typedef struct tr_error {
    tr_status status;
    char message[1020];
} tr_error;

/** Fill @p err with a message that names the cause, the place and the remedy.
 *  @return @p status. */
TR_API tr_status tr_fail(tr_error *err, tr_status status, const char *format, ...) TR_PRINTF(3, 4);

/** Put "TEXT: " before the message in @p err. @return Its status. */
TR_API tr_status tr_fail_within(tr_error *err, const char *format, ...) TR_PRINTF(2, 3);

/** Fail with "cannot ACTION PATH", the system's reason for @p code (an errno), and a remedy. */
TR_API tr_status tr_fail_system(tr_error *err, int code, const char *action, const char *path);

typedef enum {
    TR_OPAQUE, /**< Bytes that cannot be stored, such as an MPI handle. */
    TR_BYTE,   /**< One byte with no numeric meaning. */
    TR_CHAR,   /**< One byte of text; unsigned in arithmetic. */
    TR_BOOL,
    TR_INT8,
    TR_INT16,
    TR_INT32,
    TR_INT64,
    TR_UINT8,
    TR_UINT16,
    TR_UINT32,
    TR_UINT64,
    TR_FLOAT32,
    TR_FLOAT64,
    TR_COMPLEX64,
    TR_COMPLEX128,
    TR_STRING, /**< Text in `bytes` bytes, which ends at the first NUL if there is one. */
    TR_ARRAY,
    TR_RECORD, /**< Structs, records and tuples. A tuple's members are named "0", "1", ... */
    TR_POINTER
} tr_kind;

typedef struct tr_type tr_type;

typedef struct tr_member {
    const char *name;
    int64_t offset;
    const tr_type *type;
} tr_member;

/** One dimension of an array in memory. */
typedef struct tr_axis {
    int64_t size;    /**< With ghost cells. */
    int64_t start;   /**< The first element that is not a ghost. */
    int64_t subsize; /**< Without ghost cells. */
    int64_t stride;  /**< Bytes between neighbours. */
} tr_axis;

/** A type whose sizes are all known. */
struct tr_type {
    tr_kind kind;
    int count; /**< Of `axes` or of `members`. */
    int64_t bytes;
    int64_t alignment;
    const tr_type *element; /**< Of an array (never itself an array), or a pointer's target. */
    const tr_axis *axes;    /**< Slowest first. */
    const tr_member *members;
};

/** Typed memory that someone else owns. */
typedef struct tr_value {
    void *data;
    const tr_type *type;
    bool writable;
} tr_value;

/** The type of a kind from TR_OPAQUE (which has no bytes) to TR_COMPLEX128; NULL for others. */
TR_API const tr_type *tr_scalar_type(tr_kind kind);

/** The kind's name in a strategy, such as "int32". */
TR_API const char *tr_kind_name(tr_kind kind);

/** Whether two types have the same meaning and the same layout. */
TR_API bool tr_type_equal(const tr_type *a, const tr_type *b);

#ifdef __cplusplus
}
#endif
#endif
