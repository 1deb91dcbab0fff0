/* netCDF-C, as the shared netCDF code calls it. */
#include "netcdf/compound.h"
#include "netcdf/file.h"
#include "support/files.h"

#include <netcdf.h>
#include <netcdf_filter.h>

enum { CHUNK_BYTES = 4 << 20, SMALLEST_CHUNK_BYTES = 4096 };

/* A group lists its own unlimited dimensions, but may use those of its ancestors. */
static int is_unlimited(int group, int id, bool *unlimited) {
    int ids[NC_MAX_DIMS], count = 0, status = nc_inq_unlimdims(group, &count, NULL);
    if (!status) status = count > NC_MAX_DIMS ? NC_EMAXDIMS : nc_inq_unlimdims(group, NULL, ids);
    *unlimited = false;
    for (int i = 0; !status && i < count; i++) *unlimited |= ids[i] == id;
    int parent;
    if (status || *unlimited || nc_inq_grp_parent(group, &parent) != NC_NOERR) return status;
    return is_unlimited(parent, id, unlimited);
}

static int inq_dim(int group, int id, char *name, int64_t *length, bool *unlimited) {
    size_t found = 0;
    int status = nc_inq_dim(group, id, name, &found);
    *length = (int64_t)found;
    return status ? status : is_unlimited(group, id, unlimited);
}

static int def_dim(int group, const char *name, int64_t length, int *id) {
    return nc_def_dim(group, name, (size_t)length, id);
}

static int inq_att(int group, int id, const char *name, int *code, int64_t *count) {
    size_t found = 0;
    int status = nc_inq_att(group, id, name, code, &found);
    *count = (int64_t)found;
    return status;
}

static int put_att(int group, int id, const char *name, int code, int64_t count, const void *data) {
    return nc_put_att(group, id, name, code, (size_t)count, data);
}

static int set_chunk(const tr_nc_variable *made, const tr_variable *variable) {
    int64_t chunk[TR_MAX_DIMS];
    tr_default_chunk(variable->rank, variable->shape, variable->type->bytes, CHUNK_BYTES, chunk);
    const int64_t *chosen = variable->compress.chunk ? variable->compress.chunk : chunk;
    int64_t bytes = tr_element_count(variable->rank, chosen) * variable->type->bytes;
    /* Small records share a chunk, unless it would be compressed again for each of them. */
    size_t sizes[TR_NC_MAX_DIMS] = {1};
    if (!variable->compress.codec && bytes < SMALLEST_CHUNK_BYTES)
        sizes[0] = (size_t)(SMALLEST_CHUNK_BYTES / bytes);
    int first = made->ndims - made->text - variable->rank;
    for (int d = 0; d < variable->rank; d++) sizes[first + d] = (size_t)chosen[d];
    if (made->text) sizes[made->ndims - 1] = (size_t)variable->type->bytes;
    return nc_def_var_chunking(made->group, made->id, NC_CHUNKED, sizes);
}

/* netCDF's own default is not zero. It also makes an attribute of the value, which netcdf4.c takes
 * away again unless the variable has a `fill`. */
static int fill_missing_chunks(const tr_nc_variable *made, const tr_variable *variable) {
    static const int64_t zero = 0;
    if (variable->type->kind == TR_RECORD || made->text)
        return nc_def_var_fill(made->group, made->id, NC_FILL, NULL);
    return nc_def_var_fill(made->group, made->id, NC_FILL, variable->fill ? variable->fill : &zero);
}

static int arrange(const tr_nc_variable *made, const tr_variable *variable) {
    const tr_compression *compress = &variable->compress;
    /* PDI leaves netCDF's fill value in what it does not write. */
    bool filled = (variable->flags & TR_VARIABLE_ADAPTS) && variable->type->kind != TR_RECORD;
    int status = filled ? nc_def_var_fill(made->group, made->id, NC_FILL, NULL) : NC_NOERR;
    if (!status && compress->codec && variable->flags & TR_VARIABLE_SPARSE)
        status = fill_missing_chunks(made, variable);
    if (status || (!compress->chunk && !made->unlimited)) return status;
    status = set_chunk(made, variable);
    bool deflate = compress->codec == TR_CODEC_DEFLATE;
    if (!status && h5_filters(compress))
        status = nc_def_var_deflate(made->group, made->id, compress->shuffle, deflate,
                                    deflate ? compress->level : 0);
    unsigned level = (unsigned)compress->level;
    if (!status && compress->codec == TR_CODEC_ZSTD)
        status = nc_def_var_filter(made->group, made->id, H5_FILTER_ZSTD, 1, &level);
    return status;
}

const tr_nc_library tr_netcdf_library = {
    .explain = nc_strerror,
    .redef = nc_redef,
    .inq_nvars = nc_inq_nvars,
    .inq_varid = nc_inq_varid,
    .inq_varndims = nc_inq_varndims,
    .inq_var = nc_inq_var,
    .inq_dimid = nc_inq_dimid,
    .def_var = nc_def_var,
    .get_att = nc_get_att,
    .inq_dim = inq_dim,
    .def_dim = def_dim,
    .inq_att = inq_att,
    .put_att = put_att,
    .inq_grp_ncid = nc_inq_grp_ncid,
    .inq_grps = nc_inq_grps,
    .def_grp = nc_def_grp,
    .free_string = nc_free_string,
    .arrange = arrange,
    .define_compound = tr_netcdf_define_compound,
    .describe_compound = tr_netcdf_describe_compound,
    .measure_strings = tr_netcdf_measure_strings,
};
