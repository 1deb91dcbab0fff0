/* Every key of a strategy, a plugin's own aside. */
#include "strategy/describe.h"

#define CHOICES(...)                                                                               \
    .choices = (const char *const[]) { __VA_ARGS__, NULL }
#define RANGE(low, high) .flags = TR_OPT_RANGE, .minimum = (low), .maximum = (high)
#define POSITIVE RANGE(1, INT32_MAX)
/* Key, type and help, which every entry has. */
#define KEY(name, kind, text) .key = (name), .type = TR_OPT_##kind, .help = (text)

static const tr_option text_item = {.type = TR_OPT_TEXT};
static const tr_option name_item = {.type = TR_OPT_NAME};
static const tr_option template_item = {.type = TR_OPT_TEMPLATE};
static const tr_option value_item = {.type = TR_OPT_VALUE};
/* Lists of dimensions may name a whole array, so the compiler reads their items itself. */
static const tr_option dimension_item = {.type = TR_OPT_CUSTOM, .help = "An integer expression."};

#define DIMENSIONS(name, text) KEY(name, LIST, text), .item = &dimension_item
#define EVENTS(name, text) KEY(name, LIST, text), .item = &text_item
#define ATTRIBUTES(text)                                                                           \
    KEY("attributes", MAP, text), .flags = TR_OPT_KEYS_ARE_TEMPLATES, .item = &value_item
#define DIMENSION_NAMES                                                                            \
    KEY("dimensions", LIST, "The names of the dimensions in the file."), .item = &text_item
#define ASYNC                                                                                      \
    KEY("async", CHOICE, "Write in the background, in a thread or on server ranks."),              \
        .initial = "off", CHOICES("off", "thread", "server")

/* Types and symbols */

static const tr_option type_fields[] = {
    {KEY("type", TEXT,
         "A scalar type, a name under `types`, or array, blocks, string, struct, record, tuple, "
         "pointer or any.")},
    {KEY("subtype", CUSTOM,
         "The type of the elements of an array or of blocks, or of a pointer's target.")},
    {DIMENSIONS("size", "An array's size in memory, ghost cells included, or a string's bytes.")},
    {DIMENSIONS("start", "An array's first element that is not a ghost cell.")},
    {DIMENSIONS("subsize", "An array's size without ghost cells.")},
    {KEY("count", NUMBER, "How many blocks this rank has.")},
    {KEY("starts", TEXT, "Integer metadata with a row for each block: where it starts, from 0.")},
    {KEY("sizes", TEXT,
         "Integer metadata with a row for each block: its size without ghost cells.")},
    {DIMENSIONS("ghost",
                "The ghost cells on each side of a block: one number, or one a dimension.")},
    {KEY("order", CHOICE, "Dimensions are listed slowest first (C) or fastest first (F)."),
     .initial = "C", CHOICES("C", "F")},
    {KEY("kind", INTEGER, "A Fortran type's kind is its size in bytes, such as 4 or 8.")},
    {KEY("members", CUSTOM, "The names and types in a struct or a record.")},
    {KEY("elements", CUSTOM, "The types in a tuple.")},
    {KEY("buffersize", NUMBER, "The bytes of a record, or of a tuple whose elements have `disp`.")},
    {KEY("disp", NUMBER, "A member's offset in bytes, where its holder has a `buffersize`.")},
    {0},
};
const tr_option tr_type_option = {
    .type = TR_OPT_SECTION, .flags = TR_OPT_SHORTHAND, .help = "A type.", .fields = type_fields};

static const tr_option global_fields[] = {
    {DIMENSIONS("size", "The size of the global array."), .flags = TR_OPT_REQUIRED},
    {DIMENSIONS("start", "Where this rank's box starts, counting from 0.")},
    {KEY("map", CUSTOM, "Integer metadata that gives each element's flat index.")},
    {KEY("base", INTEGER, "The map's first index. Lower ones are skipped."), .initial = "0",
     RANGE(0, 1)},
    {DIMENSION_NAMES},
    {0},
};

static const tr_option symbol_fields[] = {
    {KEY("global", CUSTOM, "How the ranks' values form one variable. Absent: all hold the same."),
     .fields = global_fields, CHOICES("concatenate", "per_rank")},
    {DIMENSION_NAMES},
    {KEY("fill", VALUE, "The value of elements that no rank owns.")},
    {ATTRIBUTES("Stored with the variable, such as its units.")},
    {0},
};
const tr_option tr_symbol_option = {
    .type = TR_OPT_SECTION, .help = "A type, with these keys added.", .fields = symbol_fields};

/* Streams */

static const tr_option compress_fields[] = {
    {KEY("codec", CHOICE, "Every reader has deflate; zstd is faster."), .initial = "deflate",
     CHOICES("deflate", "zstd", "none")},
    {KEY("level", INTEGER, "1 to 9 for deflate, 1 to 22 for zstd."), .initial = "1", RANGE(1, 22)},
    {KEY("shuffle", BOOL, "Group the numbers' bytes first, which helps floating-point data."),
     .initial = "true"},
    {DIMENSIONS("chunk", "The shape of the blocks that are compressed.")},
    {KEY("checksum", BOOL, "Store a Fletcher-32 checksum with each chunk, in HDF5."),
     .initial = "false"},
    {0},
};
#define COMPRESS(text)                                                                             \
    KEY("compress", SECTION, text), .flags = TR_OPT_SHORTHAND | TR_OPT_SWITCH,                     \
        .fields = compress_fields

static const tr_option precision_fields[] = {
    {KEY("bits", INTEGER, "The bits of the mantissa to keep. Three digits need about 10."),
     RANGE(1, 52)},
    {KEY("digits", INTEGER, "The significant decimal digits to keep."), RANGE(1, 15)},
    {KEY("error", NUMBER, "The largest absolute error, in the variable's units.")},
    {0},
};

#define PRECISION(text) KEY("precision", SECTION, text), .fields = precision_fields

static const tr_option period_fields[] = {
    {KEY("length", TEXT, "A length in the calendar, such as 6 hours, 1 day, 1 month or 1 year.")},
    {KEY("steps", INTEGER, "A number of samples, which needs no clock."), POSITIVE},
    {0},
};

static const tr_option memory_fields[] = {
    {DIMENSIONS("start", "Its first element, counted from the first that is not a ghost cell.")},
    {DIMENSIONS("size", "Its size.")},
    {0},
};

static const tr_option select_fields[] = {
    {DIMENSIONS("start", "Its first element in the global array. Absent: 0.")},
    {DIMENSIONS("size", "The extent that it spans. Absent: the rest of the array.")},
    {DIMENSIONS("stride", "The distance between the elements that are taken. Absent: 1.")},
    {0},
};

static const tr_option into_fields[] = {
    {DIMENSIONS("shape", "The size of the whole dataset.")},
    {DIMENSIONS("start", "Where the data starts in it.")},
    {DIMENSIONS("size", "The size of the block that the data fills.")},
    {KEY("grows", BOOL, "A size of 0 in `shape` is an unlimited dimension, in netCDF-4."),
     .initial = "false"},
    {0},
};

#define WARN_IF_EXISTS                                                                             \
    KEY("warn_if_exists", BOOL, "Log a warning when `exists` applies."), .initial = "false"

static const tr_option transfer_fields[] = {
    {KEY("as", TEMPLATE, "The variable's name in the file, which may hold groups.")},
    {KEY("type", TYPE, "The type that is stored, such as float for doubles.")},
    {KEY("packed", CHOICE,
         "auto: floating-point memory holds physical values, so scale_factor, add_offset and "
         "_Unsigned apply. raw: it holds the stored numbers. Absent: auto, or raw if lenient."),
     CHOICES("auto", "raw")},
    {KEY("when", NUMBER, "A condition for this variable, besides the stream's.")},
    {ATTRIBUTES("Added to the variable's own. When reading: the variables to fill.")},
    {COMPRESS("Compression of this variable, in place of the stream's.")},
    {PRECISION("Rounding of this variable, in place of the stream's; false for none."),
     .flags = TR_OPT_SWITCH},
    {KEY("once", BOOL, "It has no record dimension, and goes into each new file."),
     .initial = "false"},
    {KEY("reduce", CHOICE, "What a record holds of the samples in its `period`."),
     .initial = "last", CHOICES("last", "mean", "sum", "min", "max")},
    {KEY("memory", SECTION, "Transfer a part of the array."), .fields = memory_fields},
    {KEY("select", SECTION, "Transfer a part of the global array, such as a plane."),
     .fields = select_fields},
    {DIMENSIONS("coarsen", "Write the mean over each block of this shape.")},
    {KEY("association", CHOICE,
         "What its values belong to in the stream's `mesh`; none keeps it outside the mesh. "
         "Absent: field for scalars and metadata, cell for AMR, and otherwise point."),
     CHOICES("point", "cell", "field", "none")},
    {KEY("level", INTEGER, "Its level in an AMR mesh, where 0 is the coarsest."), .initial = "0",
     RANGE(0, 63)},
    {KEY("into", SECTION, "Place the data within a larger dataset."), .fields = into_fields},
    {KEY("size_of", TEMPLATE, "Read the shape of this variable in the file.")},
    {KEY("attribute", TEMPLATE, "Transfer it as this attribute, such as group/name.")},
    {KEY("exists", CHOICE, "If the file that is updated has the variable."), .initial = "update",
     CHOICES("update", "replace", "skip", "error")},
    {WARN_IF_EXISTS},
    {KEY("matches", TEXT, "Transfer only if this regular expression matches the stored name.")},
    {KEY("unless_matches", LIST, "Transfer only if none of these does. At most one may."),
     .item = &text_item},
    {KEY("dimensions", LIST, "The dimensions' names, in place of the variable's own."),
     .item = &template_item},
    {KEY("type_name", TEMPLATE, "The name of a record's type, in netCDF-4.")},
    {0},
};
const tr_option tr_transfer_option = {
    .type = TR_OPT_SECTION, .help = "How one variable is transferred.", .fields = transfer_fields};

static const tr_option append_fields[] = {
    {KEY("key", NAME,
         "A rising number. One not above the last replaces the records from there on.")},
    {KEY("dimension", TEXT, "The name of the record dimension."), .initial = "time"},
    {0},
};

static const tr_option mesh_fields[] = {
    {KEY("kind", CHOICE, "What the stream's arrays lie on."), .flags = TR_OPT_REQUIRED,
     CHOICES("image", "particles", "unstructured", "amr")},
    {KEY("origin", VALUE, "Of an image or AMR: its corner, with x first. Absent: 0.")},
    {KEY("spacing", VALUE, "Of an image or AMR level 0: a cell's size, with x first. Absent: 1.")},
    {KEY("points", LIST, "The positions: one array with a row for each point, or one an axis."),
     .item = &name_item},
    {KEY("connectivity", NAME, "The points of each cell: a row each, or one list with `offsets`.")},
    {KEY("offsets", NAME,
         "Where each cell begins in `connectivity`, and where the last one ends.")},
    {KEY("cell", CHOICE, "The shape that all cells have."),
     CHOICES("vertex", "line", "triangle", "polygon", "quad", "tetra", "hexahedron", "wedge",
             "pyramid")},
    {KEY("types", NAME, "In place of `cell`: VTK's number for the shape of each cell.")},
    {KEY("base", INTEGER, "The number of the first point in `connectivity`."), .initial = "0",
     RANGE(0, 1)},
    {KEY("partitioned", BOOL, "Store a piece for each rank, which a parallel viewer deals out."),
     .initial = "false"},
    {KEY("time", NUMBER, "A step's time. Absent: the clock, or else the key, or its number.")},
    {0},
};

static const tr_option rearrange_fields[] = {
    {KEY("method", CHOICE, "box: I/O ranks own ranges of the file. subset: each serves a group."),
     .initial = "auto", CHOICES("auto", "box", "subset", "none")},
    {KEY("domains", CHOICE,
         "How the file is dealt to the I/O ranks: one range each, or stripe by stripe."),
     .initial = "auto", CHOICES("auto", "contiguous", "cyclic")},
    {KEY("io_ranks", INTEGER, "How many ranks touch the file."), .initial = "auto", POSITIVE,
     CHOICES("auto")},
    {KEY("stride", INTEGER, "The distance between I/O ranks."), .initial = "auto", POSITIVE,
     CHOICES("auto")},
    {KEY("max_pending", INTEGER, "The most messages that a rank has in flight."), .initial = "64",
     POSITIVE},
    {KEY("buffer", BYTES, "What an I/O rank gathers in one round."), .initial = "auto",
     RANGE(4 << 10, 1 << 30), CHOICES("auto")},
    {0},
};

static const tr_option layout_fields[] = {
    {KEY("stripe_count", INTEGER,
         "Stripes of the file; 0 for the default, -1 for one on every storage target, and -N for N "
         "on each."),
     RANGE(-32, 2000)},
    {KEY("overstripe", BOOL,
         "Let a storage target hold several of the stripes. Absent: as in the directory.")},
    {KEY("stripe_size", BYTES, "The bytes that go to one target before the next.")},
    {KEY("pool", TEXT, "The pool of storage targets.")},
    {0},
};

#define FILES                                                                                      \
    KEY("files", INTEGER, "How many files hold the one dataset."), .initial = "shared", POSITIVE,  \
        CHOICES("shared", "per_node", "per_rank")
#define REARRANGE                                                                                  \
    KEY("rearrange", SECTION, "How data reaches the I/O ranks."), .fields = rearrange_fields
#define LAYOUT KEY("layout", SECTION, "The Lustre layout of a new file."), .fields = layout_fields

#define TRANSPORT                                                                                  \
    KEY("transport", CHOICE, "How the direct path reaches the file."), .initial = "auto",          \
        CHOICES("auto", "posix", "mpiio")
#define HINTS KEY("hints", MAP, "MPI-IO hints."), .item = &text_item
#define DURABLE                                                                                    \
    KEY("durable", BOOL, "Reach stable storage before a write counts as done."), .initial = "fals" \
                                                                                            "e"

static const tr_option stream_fields[] = {
    {EVENTS("on_event", "The events that fire the stream. Absent: sharing its one variable does.")},
    {KEY("when", NUMBER, "A condition, which must be the same on all ranks.")},
    {KEY("write", CUSTOM, "A list of names, or a map of names to transfers."),
     .item = &tr_transfer_option},
    {KEY("read", CUSTOM, "A list of names, or a map of names to transfers."),
     .item = &tr_transfer_option},
    {KEY("record", NUMBER, "Which appended record to read; negative counts from the end.")},
    {KEY("file", TEMPLATE, "The path. Missing directories are created.")},
    {KEY("backend", TEXT, "The format's plugin. Absent: the file's extension selects it.")},
    {KEY("append", SECTION, "Add one record to the file at each write."), .flags = TR_OPT_SWITCH,
     .fields = append_fields},
    {KEY("period", SECTION, "Take a sample at each event, and append a record for each period."),
     .flags = TR_OPT_SHORTHAND, .fields = period_fields},
    {KEY("exists", CHOICE, "If the file exists. Absent: replace it, or extend it when appending."),
     CHOICES("replace", "extend", "update", "error", "skip", "renew")},
    {WARN_IF_EXISTS},
    {KEY("lenient", BOOL, "Warn of data that is not available and skip it, as PDI does."),
     .initial = "false"},
    {KEY("communicator", TEXT, "The ranks that share the file: world, self or $NAME."),
     .initial = "world", CHOICES("world", "self")},
    {FILES},
    {REARRANGE},
    {KEY("path", CHOICE, "Who writes the bytes: Tailrace (direct) or the format's library."),
     .initial = "auto", CHOICES("auto", "direct", "library")},
    {TRANSPORT},
    {ASYNC},
    {COMPRESS("Compression of every variable.")},
    {PRECISION("Round floating-point fields, so that they compress better.")},
    {LAYOUT},
    {HINTS},
    {DURABLE},
    {ATTRIBUTES("The file's attributes. When reading: the variables to fill.")},
    {KEY("mesh", SECTION, "The mesh that a viewer is to show the arrays on."),
     .flags = TR_OPT_SHORTHAND, .fields = mesh_fields},
    {KEY("options", CUSTOM, "The backend's own settings.")},
    {0},
};
const tr_option tr_stream_option = {
    .type = TR_OPT_SECTION, .help = "What is written or read, and how.", .fields = stream_fields};

/* The files of programs that call ParallelIO or MPI-IO */

static const tr_option file_rule_fields[] = {
    {KEY("match", LIST, "Patterns for the end of a file's path, with * and ? as in the shell."),
     .flags = TR_OPT_REQUIRED, .item = &text_item},
    {REARRANGE},
    {TRANSPORT},
    {LAYOUT},
    {HINTS},
    {DURABLE},
    {KEY("async", CHOICE, "With ParallelIO: write in a background thread."), .initial = "off",
     CHOICES("off", "thread")},
    {COMPRESS("With ParallelIO: make a new file netCDF-4, and compress its variables.")},
    {PRECISION("With ParallelIO: round the distributed fields of each record.")},
    {0},
};
const tr_option tr_file_rule_option = {.type = TR_OPT_SECTION,
                                       .help = "Settings for the files whose names match.",
                                       .fields = file_rule_fields};

/* Checkpoints */

#define EVERY                                                                                      \
    KEY("every", INTEGER, "N uses this level for saves N, 2N, ..."), .initial = "1", POSITIVE
#define ONLY_ON EVENTS("only_on", "Use this level only at these of the `save_on` events.")

static const tr_option local_fields[] = {
    {KEY("dir", TEMPLATE, "A directory on each node's own storage; auto is the site's."),
     .flags = TR_OPT_REQUIRED},
    {EVERY},
    {ONLY_ON},
    {0},
};

static const tr_option partner_fields[] = {{EVERY}, {ONLY_ON}, {0}};

static const tr_option erasure_fields[] = {
    {KEY("group", INTEGER, "The nodes that protect each other."), .initial = "4", RANGE(2, 128)},
    {KEY("parity", INTEGER, "How many nodes of a group may be lost."), .initial = "1",
     RANGE(1, 127)},
    {EVERY},
    {ONLY_ON},
    {0},
};

static const tr_option global_level_fields[] = {
    {KEY("dir", TEMPLATE, "A directory that all nodes share."), .flags = TR_OPT_REQUIRED},
    {KEY("backend", TEXT, "The format's plugin."), .initial = "hdf5"},
    {FILES},
    {REARRANGE},
    {COMPRESS("Lossless compression of every variable.")},
    {LAYOUT},
    {EVERY},
    {ONLY_ON},
    {0},
};

static const tr_option level_fields[] = {
    {KEY("local", SECTION, "On each node: survives a crash."), .fields = local_fields},
    {KEY("partner", SECTION, "A copy on another node: survives the loss of one."),
     .fields = partner_fields},
    {KEY("erasure", SECTION, "Parity over a group of nodes: survives the loss of several."),
     .fields = erasure_fields},
    {KEY("global", SECTION, "An ordinary shared file: restores on any number of ranks."),
     .fields = global_level_fields},
    {0},
};

static const tr_option final_fields[] = {
    {KEY("event", TEXT, "At this event.")},
    {KEY("signal", CHOICE, "At the next `save_on` after this signal."),
     CHOICES("USR1", "USR2", "TERM", "INT", "HUP", "XCPU", "URG")},
    {KEY("before_walltime", DURATION, "At the next `save_on` once the job has this long left.")},
    {0},
};
static const tr_option final_item = {
    .type = TR_OPT_SECTION, .flags = TR_OPT_SHORTHAND, .fields = final_fields};

static const tr_option checkpoint_fields[] = {
    {KEY("data", LIST, "The variables to save."), .flags = TR_OPT_REQUIRED, .item = &name_item},
    {EVENTS("save_on", "The events that save.")},
    {KEY("when", NUMBER, "A condition for saving, which must be the same on all ranks.")},
    {KEY("interval", DURATION, "Save only when this much wall time has passed.")},
    {EVENTS("restore_on", "The events that restore the newest checkpoint that verifies.")},
    {EVENTS("clear_on", "The events that remove every save, so that the next run starts afresh.")},
    {KEY("lenient", BOOL, "Restore only the variables that are shared for input."),
     .initial = "false"},
    {KEY("required", BOOL, "Fail when there is nothing to restore."), .initial = "false"},
    {EVENTS("sizes_on", "The events that restore the metadata alone, before allocating.")},
    {KEY("final_on", LIST, "When to save to the global level, for the end of a job."),
     .item = &final_item},
    {KEY("id", TEMPLATE, "Jobs with one id continue one sequence. Absent: directory and name.")},
    {KEY("engine", CHOICE, "What stores the node-local levels."), .initial = "builtin",
     CHOICES("builtin", "fti")},
    {KEY("levels", SECTION, "Where checkpoints go."), .flags = TR_OPT_REQUIRED,
     .fields = level_fields},
    {KEY("failure_domain", INTEGER,
         "How many adjacent nodes may fail together. Absent: the site's number."),
     POSITIVE},
    {KEY("keep", INTEGER, "The checkpoints kept at each level."), .initial = "2", POSITIVE},
    {ASYNC},
    {0},
};
const tr_option tr_checkpoint_option = {
    .type = TR_OPT_SECTION, .help = "What a restart needs.", .fields = checkpoint_fields};

/* The top level */

static const tr_option include_fields[] = {
    {KEY("file", TEXT, "A path, relative to the including file."), .flags = TR_OPT_REQUIRED},
    {KEY("subtree", TEXT, "The part of the file to take, such as .io.")},
    {0},
};
static const tr_option include_item = {
    .type = TR_OPT_SECTION, .flags = TR_OPT_SHORTHAND, .fields = include_fields};

static const tr_option servers_fields[] = {
    {KEY("per_node", INTEGER, "The ranks of each node that only write."),
     .flags = TR_OPT_REQUIRED | TR_OPT_RANGE, .minimum = 1, .maximum = INT32_MAX},
    {0},
};

static const tr_option staging_fields[] = {
    {KEY("memory", BYTES, "The most that a rank holds for background output, or for a restore."),
     .initial = "1GiB", RANGE(1, INT64_MAX)},
    {KEY("dir", TEMPLATE,
         "Node-local storage that background output passes through; auto is the site's.")},
    {0},
};

static const tr_option logging_fields[] = {
    {KEY("level", CHOICE, "The least important messages to show."), .initial = "warn",
     CHOICES("trace", "debug", "info", "warn", "error", "off")},
    {KEY("file", TEMPLATE, "Log to this file.")},
    {KEY("console", CHOICE, "Where else to log. Absent: stderr, unless there is a `file`."),
     CHOICES("stderr", "stdout", "off")},
    {KEY("pattern", TEMPLATE, "The form of a line: %T time, %n source, %l level, %v text.")},
    {0},
};

static const tr_option month_item = {.type = TR_OPT_INTEGER, RANGE(1, 1000)};

static const tr_option clock_fields[] = {
    {KEY("now", NUMBER, "The model's time, which must be the same on all ranks."),
     .flags = TR_OPT_REQUIRED},
    {KEY("units", TEMPLATE, "What it counts, such as days since 2000-01-01."),
     .flags = TR_OPT_REQUIRED},
    {KEY("calendar", TEMPLATE,
         "One of CF's: standard, proleptic_gregorian, julian, noleap, all_leap, 360_day, tai, utc "
         "or none. Absent: standard.")},
    {KEY("step", NUMBER,
         "The length of the step that ends now, in those units. It weights means.")},
    {KEY("month_lengths", LIST, "For a calendar of your own: the days in each of 12 months."),
     .item = &month_item},
    {KEY("leap_year", INTEGER, "One of that calendar's leap years, which come every four years."),
     RANGE(-1000000, 1000000)},
    {KEY("leap_month", INTEGER, "The month that has its leap day."), .initial = "2", RANGE(1, 12)},
    {0},
};

static const tr_option strategy_fields[] = {
    {KEY("tailrace", INTEGER, "The version of the format."), .initial = "1", RANGE(1, 1)},
    {KEY("include", LIST, "Other files to merge in."), .item = &include_item},
    {KEY("types", CUSTOM, "Named types."), .item = &tr_type_option},
    {KEY("metadata", CUSTOM, "Small values, remembered after they are exposed."),
     .item = &tr_symbol_option},
    {KEY("data", CUSTOM, "Large values, used only while they are shared."),
     .item = &tr_symbol_option},
    {KEY("clock", SECTION, "The model's time, for the streams that append."),
     .fields = clock_fields},
    {KEY("streams", CUSTOM, "What is written and read."), .item = &tr_stream_option},
    {KEY("checkpoints", CUSTOM, "What is saved for a restart."), .item = &tr_checkpoint_option},
    {KEY("file_rules", MAP,
         "For the files of ParallelIO and MPI-IO. The first that matches counts."),
     .item = &tr_file_rule_option},
    {KEY("plugins", CUSTOM, "Hooks, each with its own settings.")},
    {KEY("plugin_path", LIST, "Directories to search for plugins."), .item = &template_item},
    {KEY("servers", SECTION, "Ranks set aside for `async: server`."), .fields = servers_fields},
    {KEY("staging", SECTION, "Room for background output."), .fields = staging_fields},
    {KEY("on_error", CHOICE, "Return a failure to the application, or abort the job."),
     .initial = "return", CHOICES("return", "abort")},
    {KEY("logging", SECTION, "What Tailrace prints."), .flags = TR_OPT_SHORTHAND,
     .fields = logging_fields},
    {KEY("report", TEMPLATE, "Where to write the run's report, as JSON.")},
    {0},
};
const tr_option tr_strategy_option = {
    .type = TR_OPT_SECTION, .help = "A Tailrace strategy.", .fields = strategy_fields};
