/** @file
 *  Backends: plugins that know a file format. Include <tailrace/plugin.h>.
 *
 *  The core packs, converts and moves data, chooses temporary names, and makes ranks agree on the
 *  outcome of every call below before it makes the next. A backend sees one of these sequences:
 *
 *      write:  open  (define  (locate, reserve | write)...  commit)...  close
 *      read:   open  (inquire  (locate | read)...)...  close
 *
 *  On the `direct` path one process makes the calls, and the core moves the bytes. On the `library`
 *  path every rank of `comm` makes each call with the same variables, and a rank that meets an
 *  error must still join that call's remaining collective steps. */
#ifndef TAILRACE_BACKEND_H
#define TAILRACE_BACKEND_H

#include <mpi.h>
#include <tailrace/geometry.h>
#include <tailrace/options.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tr_attribute {
    const char *name;
    const tr_type *type; /**< Of one element: a number, a bool, a record or a string. */
    int rank;            /**< 0 for a single value. */
    const int64_t *shape;
    const void *data; /**< Dense. */
} tr_attribute;

typedef enum {
    TR_CODEC_NONE,
    TR_CODEC_DEFLATE,
    TR_CODEC_ZSTD,
    /** Chunks that are moved one by one, as compressed ones are, but keep their bytes. Only a
     *  backend with TR_OMITS_CHUNKS is given it. */
    TR_CODEC_STORED
} tr_codec;

typedef struct tr_compression {
    tr_codec codec;
    int level;
    bool shuffle;
    /** One size for each dimension of the variable. Set with a codec, and in HDF5 also without. */
    const int64_t *chunk;
    bool checksum;
} tr_compression;

/** A variable's flags. The first two say what define() does if the file already has it. */
enum {
    TR_VARIABLE_REPLACES = 1, /**< Nothing of it is kept, so its shape and type may differ. */
    TR_VARIABLE_ADAPTS = 2,   /**< It may have another type of number, and the library converts. */
    /** It has no record dimension, though writes append. It is in the schema of every record, and
     *  is located and written only if the file lacks it. */
    TR_VARIABLE_FIXED = 4,
    /** Much of it may have no data. What is not written must read as `fill`, or else as zeros. */
    TR_VARIABLE_SPARSE = 8,
    /** With TR_HOLDS_MESHES, when appending: it has no record dimension, and each record adds its
     *  rows, however many, to those of the earlier ones. */
    TR_VARIABLE_RAGGED = 16
};

/** A variable in a file. In an appended file: one record of it. */
typedef struct tr_variable {
    const char *name;    /**< May hold groups: "ocean/salt". */
    const tr_type *type; /**< Of one stored element; has no pointers and no ghost cells. */
    int rank;
    const int64_t *shape;
    const char *const *dimensions; /**< `rank` names, or NULL. */
    const void *fill;              /**< One element that marks missing data, or NULL. */
    size_t attribute_count;
    const tr_attribute *attributes;
    tr_compression compress;
    unsigned flags;
    uint32_t unlimited;    /**< Bit d: dimension d grows, and `shape[d]` is the least it needs. */
    const char *type_name; /**< For a record, in formats that name types; or NULL. */
    uint64_t digest;       /**< Of the values of a ragged variable that may not change; or 0. */
} tr_variable;

static inline bool tr_variable_is_fixed(const tr_variable *variable) {
    return variable->flags & TR_VARIABLE_FIXED;
}

/** What one write puts in a file. */
typedef struct tr_schema {
    size_t variable_count;
    const tr_variable *variables;
    size_t attribute_count;
    const tr_attribute *attributes; /**< The file's. A name "a/b" is attribute b of object a. */
    bool repeated; /**< Equal, attributes included, to the previous schema of this open file. */
} tr_schema;

typedef enum {
    TR_OPEN_CREATE, /**< `path` exists, empty and with its layout set: truncate, never unlink. */
    TR_OPEN_UPDATE, /**< Add records or variables to an existing file, or overwrite variables. */
    TR_OPEN_READ
} tr_open_mode;

typedef struct tr_open {
    const char *path; /**< A new file has a temporary name until it is closed. */
    const char *name; /**< The final path, for messages. */
    tr_open_mode mode;
    bool direct;
    /** `path` is a new file or a copy, which no one else sees and which a failure discards. */
    bool draft;
    bool durable; /**< commit() must reach stable storage. The core syncs new, closed files. */
    /** Other nodes write the data, each through a cache of its own. So do not lock the file. */
    bool via_mpiio;
    /** Write with O_DSYNC. On NFS, a cached write puts back the stale rest of its page. And other
     *  nodes must see a change to a file that stays open. */
    bool synchronous;
    MPI_Comm comm; /**< MPI_COMM_NULL when one process is alone; MPI may then not be running. */
    MPI_Info hints;
    const tr_setting *options;
    const char *record_dimension; /**< Set when writes append records. */
    /** When appending: the records to keep. The first define() drops the rest, once it has checked
     *  the whole schema, so that a refused write leaves them. */
    int64_t records;
    int64_t alignment; /**< Large variables are best placed at a multiple of this many bytes. */
    /** With TR_SPLITS_ITSELF: how many data files to write. With TR_KEEPS_SHARDS: how many ranks
     *  will write. */
    int files;
    void *context; /**< That of tr_attach(); otherwise NULL. */
} tr_open;

/** Where a compressed chunk lies in a file. */
typedef struct tr_chunk {
    int64_t offset, bytes;
} tr_chunk;

/** Where a variable, or one record of it, lies. Valid until the backend's next call. */
typedef struct tr_location {
    bool known;   /**< False when only the library can reach the data. */
    bool swapped; /**< The file's byte order is not this machine's. */
    size_t count;
    const tr_extent *extents; /**< Rising, and covering the variable. */
    /** When reading, in place of extents: how the variable is compressed, and its chunks in C
     *  order. The core then decodes them. */
    tr_compression compress;
    size_t chunk_count;
    const tr_chunk *chunks;
    const int64_t *chunk_numbers; /**< Which chunks those are, unless they are all; or NULL. */
    const void *fill;             /**< The element that the others hold, or NULL for zeros. */

    bool is_stored; /**< When writing: the file has these values already, so they are not moved. */
    /** With TR_KEEPS_SHARDS, beside `compress`: how many chunks in a row, from a multiple of that
     *  number, one rank must write; and what its tr_shard_store is told of the variable. */
    int64_t shard_chunks;
    size_t description_bytes;
    const void *description;
} tr_location;

/** A variable's data in one call of write() or read(): boxes whose elements follow one another in
 *  `data`. They do not overlap, and rise in the variable's C order. A rank may have none. */
typedef struct tr_blocks {
    size_t variable; /**< Its position in the schema, or the number given to inquire(). */
    int64_t record;  /**< For read(): which record, or -1 for the variable as a whole. */
    size_t count;
    const int64_t *starts, *sizes; /**< `count` rows of `rank` numbers, the record's left out. */
    void *data;                    /**< In this machine's byte order. write() leaves it as it is. */
    bool lasting;                  /**< `data` stays valid until commit(). */
} tr_blocks;

/** A box of a variable that a part file holds. There, a 1-D variable of the same name has the
 *  elements of that file's boxes, one box after another. */
typedef struct tr_part {
    const char *file;            /**< Relative to the index's directory. */
    const int64_t *start, *size; /**< The record's dimension is left out. */
} tr_part;

typedef struct tr_parts {
    size_t count;
    const tr_part *parts; /**< They cover the variable, and each file's follow one another. */
    /** The one part is another index, which has the whole variable in its own shape. */
    bool nested;
} tr_parts;

/** What a file says of a variable. Valid until the file is closed. */
typedef struct tr_stored {
    const tr_type *type; /**< Of the elements that read() and locate() give. */
    int rank;            /**< Counts the record dimension, which comes first. */
    int64_t shape[TR_MAX_DIMS + 1];
    const char *dimensions[TR_MAX_DIMS + 1]; /**< NULL for one that the file gives no name. */
    bool appended;
    tr_parts parts; /**< Of an index over part files; otherwise none. */
    bool varies;    /**< Its records differ in shape, and record_shape() tells each one's. */
} tr_stored;

/** From define(), before it has changed the file: a kill during this change could damage it. The
 *  core then closes the file, and starts again on a `draft` that is a copy of it. */
#define TR_NEEDS_COPY ((tr_status)15)

/** With TR_KEEPS_SHARDS: how an I/O rank, which has not opened the output, moves whole chunks. It
 *  names a variable by its location's description, and a chunk by its number in C order. These
 *  calls may come from a background thread, and so must not use MPI. */
typedef struct tr_shard_store {
    /** Of @p how, only `path`, `name`, `mode`, `durable` and `synchronous` are set. */
    tr_status (*open)(const tr_open *how, void **store, tr_error *err);
    /** A shard's chunks come in rising order, and some may be left out. */
    tr_status (*put)(void *store, const void *description, int64_t number, const void *chunk,
                     int64_t *stored_bytes, tr_error *err);
    tr_status (*get)(void *store, const void *description, int64_t number, void *chunk,
                     tr_error *err);
    /** Complete the last shard, and free @p store, also on failure. */
    tr_status (*close)(void *store, tr_error *err);
} tr_shard_store;

typedef struct tr_backend {
    /** Optional. The suffix of a second file that belongs to each output, such as ".json". */
    const char *sidecar_suffix;
    /** Optional. The library's name and version, for the report. */
    void (*describe)(char *text, size_t size);

    tr_status (*open)(const tr_open *how, void **file, tr_error *err);
    /** Free @p file, also on failure. What was defined and not committed is taken back. */
    tr_status (*close)(void *file, tr_error *err);

    /** Create the variables, or check those that exist; set attributes; start the next record when
     *  appending. The schema stays valid until commit() or close(). */
    tr_status (*define)(void *file, const tr_schema *schema, tr_error *err);
    /** Make what was defined and written part of the file, and readable by others. */
    tr_status (*commit)(void *file, tr_error *err);
    tr_status (*write)(void *file, const tr_blocks *blocks, size_t count, tr_error *err);

    /** Describe @p name (TR_ERR_NOT_FOUND if absent), known from now on as number @p variable. */
    tr_status (*inquire)(void *file, const char *name, size_t variable, tr_stored *stored,
                         tr_error *err);
    /** For a variable that `varies`. The shape of one record. */
    tr_status (*record_shape)(void *file, size_t variable, int64_t record, int64_t *shape,
                              tr_error *err);
    tr_status (*read)(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
    /** Optional. Read attribute @p name of @p object ("/" for the file), valid until close().
     *  TR_ERR_NOT_FOUND if it is absent. */
    tr_status (*read_attribute)(void *file, const char *object, const char *name,
                                tr_attribute *attribute, tr_error *err);
    /** With TR_CAN_APPEND. The number of committed records in a file open for reading. */
    tr_status (*count_records)(void *file, int64_t *records, tr_error *err);

    /** With TR_CAN_DIRECT. Where a variable lies: when writing, in the record being written;
     *  when reading, in @p record (-1: the variable as a whole). A compressed variable that is
     * being written has no extents, and is `known` if reserve() can place its chunks. */
    tr_status (*locate)(void *file, size_t variable, int64_t record, tr_location *location,
                        tr_error *err);
    /** With TR_CAN_DIRECT and a codec. Set aside @p bytes for the compressed chunk whose first
     *  element is at @p start. */
    tr_status (*reserve)(void *file, size_t variable, const int64_t *start, int64_t bytes,
                         int64_t *offset, tr_error *err);

    /** With TR_CAN_SPLIT. On one process, create at `how->path` an index that presents part files
     *  as the schema's variables, with `how->records` records when appending. @p parts has one
     *  entry for each variable. */
    tr_status (*write_index)(const tr_open *how, const tr_schema *schema, const tr_parts *parts,
                             tr_error *err);

    /** Optional, for formats that are not one plain file. On one process, give closed output the
     *  name @p to in place of what is there, on stable storage if @p durable. */
    tr_status (*rename)(const char *from, const char *to, bool durable, tr_error *err);
    /** Optional, likewise. Remove output, if there is any, and nothing else. */
    tr_status (*remove)(const char *path, tr_error *err);

    const tr_shard_store *shards; /**< With TR_KEEPS_SHARDS. */
    /** Optional, with TR_STREAMS. Called just before close(): let the readers finish. On rank 0,
     *  set @p dropped to the number of committed steps that no reader got, or -1 if unknown. */
    tr_status (*end_steps)(void *file, int64_t *dropped, tr_error *err);
} tr_backend;

/** Give the complete file @p from the name @p to in one step, in place of what is there. With
 *  @p durable, its bytes reach stable storage before that, and its name after. */
TR_API tr_status tr_publish(const char *from, const char *to, bool durable, tr_error *err);

/** Give every rank of @p comm the status and message of the lowest rank that failed. Collective,
 *  unless @p comm is MPI_COMM_NULL. */
TR_API tr_status tr_agree(MPI_Comm comm, tr_status status, tr_error *err);

#ifdef __cplusplus
}
#endif
#endif
