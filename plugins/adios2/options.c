/* What the strategy compiler knows of the adios2 backend. */
#include <string.h>
#include <strings.h>
#include <tailrace/options.h>

static const tr_option fields[] = {
    {.key = "engine",
     .type = TR_OPT_TEXT,
     .initial = "BP5",
     .help = "The file engine: BP5 or BP4."},
    {.key = "parameters",
     .type = TR_OPT_MAP,
     .help = "The engine's parameters, which take the place of Tailrace's tuned ones.",
     .item = &(const tr_option){.type = TR_OPT_TEXT}},
    {0},
};
static const tr_option options = {.type = TR_OPT_SECTION, .fields = fields};

/* ADIOS2 ignores a parameter that it does not know. These are those of 2.12 that leave the output
 * as steps in one local directory, each written by the time it ends, to files that do not change.
 */
static const char shared_keys[] =
    "AggregatorRatio AsyncOpen BeginStepPollingFrequencySecs InitialBufferSize NumAggregators "
    "OpenTimeoutSecs Profile ProfileUnits StatsLevel StreamReader Threads Verbose";
static const char bp5_keys[] =
    "AggregationType BufferChunkSize BufferVType DirectIO DirectIOAlignBuffer "
    "DirectIOAlignOffset GrowthFactor IgnoreFlattenSteps MaxOpenFilesAtOnce "
    "MaxShmSize MetadataThreads MinDeferredSize NumSubFiles OneLevelGatherRanksLimit "
    "SelectSteps StripeSize UseOneTimeAttributes "
    "UseSelectiveMetadataAggregation";
static const char bp4_keys[] =
    "BufferGrowthFactor FlushStepsCount MaxBufferSize StatsBlockSize SubStreams";
static const char file_count_keys[] = "AggregatorRatio NumAggregators NumSubFiles SubStreams";

static bool is_among(const char *word, const char *words) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == strlen(word) && strncasecmp(word, words, length) == 0) return true;
    }
    return false;
}

static tr_status check_parameter(const tr_setting *stream, const char *key, bool bp4,
                                 tr_error *err) {
    const char *own = bp4 ? bp4_keys : bp5_keys;
    if (!is_among(key, shared_keys) && !is_among(key, own))
        return tr_fail(err, TR_ERR_VALUE,
                       "'%.100s' is not a %s parameter that can be set; use one of %s %s", key,
                       bp4 ? "BP4" : "BP5", shared_keys, own);
    if (is_among(key, file_count_keys) && tr_setting_at(stream, "files")->given &&
        !tr_setting_is(stream, "files", "shared"))
        return tr_fail(err, TR_ERR_VALUE,
                       "`files` and %s both set the number of data files; remove one", key);
    return TR_OK;
}

static tr_status check(const tr_setting *stream, const char *name, tr_kind kind, int64_t bytes,
                       tr_error *err) {
    (void)bytes;
    if (name && kind == TR_RECORD)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' is a record, which ADIOS2's readers lack; write its members as "
                       "separate variables, or use hdf5 or mpiio",
                       *name ? name : "this variable");
    if (name) return TR_OK;
    const char *engine = tr_setting_at(stream, "options.engine")->text;
    bool bp4 = is_among(engine, "BP4");
    if (!bp4 && !is_among(engine, "BP5 BPFile File"))
        return tr_fail(err, TR_ERR_VALUE,
                       "the engine '%.100s' does not write BP files; use BP5 or BP4, or for HDF5 "
                       "`backend: hdf5`",
                       engine);
    if (bp4 && tr_setting_at(stream, "append")->integer)
        return tr_fail(err, TR_ERR_VALUE,
                       "BP4 cannot take a step back, which `append` needs; use BP5");
    const tr_setting *parameters = tr_setting_at(stream, "options.parameters");
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < parameters->count; i++)
        rc = check_parameter(stream, parameters->items[i].key, bp4, err);
    return rc;
}

const tr_plugin_info tr_adios2_info = {
    .name = "adios2",
    .kind = TR_PLUGIN_BACKEND,
    .help = "ADIOS2's BP files, with records as steps.",
    .options = &options,
    .extensions = (const char *const[]){".bp", NULL},
    .abilities = TR_CAN_READ | TR_CAN_APPEND | TR_CAN_SPLIT | TR_CAN_SERIAL,
    .check = check,
    .traits = TR_KEEPS_BLOCKS | TR_SPLITS_ITSELF | TR_IS_DIRECTORY,
};
