/* What the strategy compiler knows of the netcdf backend. */
#include "../netcdf_common/formats.h"

static const tr_option fields[] = {
    {.key = "format",
     .type = TR_OPT_CHOICE,
     .initial = "netcdf4",
     .help = "The format of a new file. Only netcdf4 has groups and compression.",
     .choices = (const char *const[]){"netcdf4", "cdf1", "cdf2", "cdf5", NULL}},
    {.key = "parallel",
     .type = TR_OPT_BOOL,
     .help = "true: all I/O ranks write. false: they send their data to one writer. Absent: true "
             "for netcdf4."},
    {0},
};
static const tr_option options = {.type = TR_OPT_SECTION, .fields = fields};

static tr_status check(const tr_setting *stream, const char *name, tr_kind kind, int64_t bytes,
                       tr_error *err) {
    tr_nc_format format = tr_nc_format_chosen(tr_setting_at(stream, "options"));
    if (name || format == TR_NETCDF4) return tr_nc_check(stream, name, kind, bytes, err);
    if (tr_setting_at(stream, "options.parallel")->integer ||
        tr_setting_is(stream, "path", "direct"))
        return tr_fail(err, TR_ERR_VALUE,
                       "this backend writes %s serially; use `backend: pnetcdf`, or remove "
                       "`parallel` and `path`",
                       tr_nc_format_name(format));
    if (tr_setting_at(stream, "compress")->integer &&
        (!tr_setting_is(stream, "compress.codec", "none") ||
         tr_setting_at(stream, "compress.chunk")->given))
        return tr_fail(err, TR_ERR_VALUE,
                       "%s has no compression; use `format: netcdf4`, or remove `compress`",
                       tr_nc_format_name(format));
    return tr_nc_check(stream, name, kind, bytes, err);
}

static const char *needs_library(const tr_setting *given) {
    const tr_setting *parallel = tr_setting_at(given, "parallel");
    if (parallel->given && !parallel->integer) return "`parallel` is false";
    return tr_setting_at(given, "format")->text && tr_nc_format_chosen(given) != TR_NETCDF4
               ? "netCDF-C does not tell where a classic file's variables lie"
               : NULL;
}

/* In parallel, netCDF-C misses some failures, hangs after others, and has no journal. */
static const char *needs_one_writer(bool updates) {
    (void)updates;
    return "netCDF-C is safe against failures and kills only on one rank";
}

const tr_plugin_info tr_netcdf_info = {
    .name = "netcdf",
    .kind = TR_PLUGIN_BACKEND,
    .help = "netCDF-4 and classic netCDF files, through netCDF-C.",
    .options = &options,
    .abilities = TR_CAN_DIRECT | TR_CAN_READ | TR_CAN_APPEND | TR_CAN_UPDATE | TR_CAN_DEFLATE |
                 TR_CAN_ZSTD | TR_CAN_SERIAL,
    .check = check,
    .traits = TR_OMITS_CHUNKS,
    .needs_library = needs_library,
    .needs_one_writer = needs_one_writer,
};
