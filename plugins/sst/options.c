/* What the strategy compiler knows of the sst backend. */
#include <stdlib.h>
#include <strings.h>
#include <tailrace/options.h>

enum { MOST_STEPS = 1000000 };

static const tr_option fields[] = {
    {.key = "engine",
     .type = TR_OPT_TEXT,
     .initial = "SST",
     .help = "SST, which also selects this backend from `backend: adios2`."},
    {.key = "queue",
     .type = TR_OPT_INTEGER,
     .flags = TR_OPT_RANGE,
     .minimum = 1,
     .maximum = MOST_STEPS,
     .initial = "2",
     .help = "How many steps each rank keeps in memory for readers that have not finished them."},
    {.key = "when_full",
     .type = TR_OPT_CHOICE,
     .choices = (const char *const[]){"drop", "block", NULL},
     .initial = "drop",
     .help = "Whether a write that finds the queue full is dropped, or waits for the readers."},
    {.key = "wait_for_readers",
     .type = TR_OPT_INTEGER,
     .flags = TR_OPT_RANGE,
     .maximum = MOST_STEPS,
     .initial = "0",
     .help = "The first write waits until this many readers have connected."},
    {.key = "timeout",
     .type = TR_OPT_DURATION,
     .help = "How long a reader may hold the job up before it is disconnected: 10 s, or with "
             "`when_full: block` for ever."},
    {.key = "interface",
     .type = TR_OPT_TEXT,
     .help = "The one network interface to listen on, such as ib0, or lo for readers on the same "
             "node. Without it, all."},
    {.key = "parameters",
     .type = TR_OPT_MAP,
     .help = "SST's own parameters, such as DataTransport.",
     .item = &(const tr_option){.type = TR_OPT_TEXT}},
    {0},
};
static const tr_option options = {.type = TR_OPT_SECTION, .fields = fields};

/* ADIOS2 ignores a parameter that it does not know, and most of the others would change the
 * protocol that the count of dropped steps and the timeout rely on. */
typedef struct parameter {
    const char *key;
    const char *option; /* That sets it too. */
    const char *const *words;
    long least, most; /* Of a number. */
    const char *wanted;
} parameter;

static const parameter parameters[] = {
    {"DataTransport", .words = (const char *const[]){"WAN", "EVPath", "RDMA", "UCX", "MPI", NULL},
     .wanted = "WAN, RDMA, UCX or MPI"},
    {"NetworkInterface", .option = "options.interface"},
    {"QueueFullPolicy", "options.when_full", (const char *const[]){"Discard", "Block", NULL},
     .wanted = "Discard or Block"},
    {"QueueLimit", "options.queue", NULL, 1, MOST_STEPS, "a number of steps from 1 to 1000000"},
    {"RendezvousReaderCount", "options.wait_for_readers", NULL, 0, MOST_STEPS,
     "a number of readers"},
    {"StatsLevel", .most = 1, .wanted = "0 or 1"},
    {0},
};

static bool accepts(const parameter *known, const char *text) {
    for (const char *const *word = known->words; word && *word; word++)
        if (strcasecmp(*word, text) == 0) return true;
    if (!known->most) return !known->words;
    char *end;
    long number = strtol(text, &end, 10);
    return end != text && !*end && number >= known->least && number <= known->most;
}

static tr_status check_parameter(const tr_setting *stream, const tr_setting *given, tr_error *err) {
    const parameter *known = parameters;
    while (known->key && strcasecmp(known->key, given->key) != 0) known++;
    if (!known->key)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%.100s' is not an SST parameter that can be set; use one of DataTransport "
                       "NetworkInterface QueueFullPolicy QueueLimit RendezvousReaderCount "
                       "StatsLevel",
                       given->key);
    if (known->option && tr_setting_at(stream, known->option)->given)
        return tr_fail(err, TR_ERR_VALUE, "`%s` and %s set the same thing; remove one",
                       known->option, known->key);
    if (!given->text || accepts(known, given->text)) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "%s cannot be '%.100s'; use %s", known->key, given->text,
                   known->wanted);
}

static tr_status check(const tr_setting *stream, const char *name, tr_kind kind, int64_t bytes,
                       tr_error *err) {
    (void)bytes;
    if (name && kind == TR_RECORD)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' is a record, which ADIOS2's readers lack; write its members as "
                       "separate variables",
                       *name ? name : "this variable");
    if (name) return TR_OK;
    const char *engine = tr_setting_at(stream, "options.engine")->text;
    if (engine && strcasecmp(engine, "sst") != 0)
        return tr_fail(err, TR_ERR_VALUE,
                       "this backend's engine is SST; for '%.100s' use `backend: adios2`", engine);
    if (tr_setting_is(stream, "async", "server"))
        return tr_fail(err, TR_ERR_VALUE,
                       "SST has a queue of its own, and cannot go through servers; remove `async`");
    const tr_setting *timeout = tr_setting_at(stream, "options.timeout");
    if (timeout->given && timeout->real <= 0)
        return tr_fail(err, TR_ERR_VALUE,
                       "a `timeout` of 0 would disconnect every reader; give a time such as 10s");
    const tr_setting *own = tr_setting_at(stream, "options.parameters");
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < own->count; i++)
        rc = check_parameter(stream, &own->items[i], err);
    return rc;
}

const tr_plugin_info tr_sst_info = {
    .name = "sst",
    .kind = TR_PLUGIN_BACKEND,
    .help = "Sends each write as a step to running readers, through ADIOS2's SST engine.",
    .options = &options,
    .abilities = TR_CAN_APPEND | TR_CAN_SERIAL,
    .check = check,
    .traits = TR_DISCARDS | TR_STREAMS | TR_KEEPS_BLOCKS,
};
