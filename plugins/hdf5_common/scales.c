/* Named dimensions as dimension scales, in the way of netCDF-4. A dimension's scale is the 1-D
 * dataset of its name, beside the variable or at the root. Without one it gets a placeholder. */
#include "hdf5_common/references.h"

#include "support/dimensions.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* netCDF-C and h5netcdf know a placeholder by a NAME that begins like this. */
static const char NO_VARIABLE[] = "This is a netCDF dimension but not a netCDF variable.";
enum { UNLIMITED = -1, MOST_NAMES = 16, NAME_BYTES = 300 };

typedef struct scale {
    struct scale *next;
    hid_t id;
    hobj_ref_t reference;
    int64_t length;
    h5_uses uses;
    char path[];
} scale;

typedef struct attaching {
    h5_file *file;
    h5_calls calls;
    scale *scales;
} attaching;

bool h5_is_placeholder(hid_t dataset) {
    if (H5Aexists(dataset, H5_NAME) <= 0) return false;
    hid_t id = H5Aopen(dataset, H5_NAME, H5P_DEFAULT), type = H5Aget_type(id);
    char name[128] = "";
    if (H5Tget_class(type) == H5T_STRING && !H5Tis_variable_str(type) &&
        H5Aget_storage_size(id) < sizeof name)
        H5Aread(id, type, name);
    H5Tclose(type);
    H5Aclose(id);
    return strncmp(name, NO_VARIABLE, strlen(NO_VARIABLE)) == 0;
}

static bool is_scale(hid_t dataset) { return H5Aexists(dataset, H5_CLASS) > 0; }

/* Less than UNLIMITED for anything but a dataset of one dimension. */
static int64_t length_of(hid_t object) {
    hid_t space = H5Iget_type(object) == H5I_DATASET ? H5Dget_space(object) : H5I_INVALID_HID;
    hsize_t length = 0, limit = 0;
    bool is_row = space >= 0 && H5Sget_simple_extent_ndims(space) == 1 &&
                  H5Sget_simple_extent_dims(space, &length, &limit) == 1;
    if (space >= 0) H5Sclose(space);
    return !is_row ? UNLIMITED - 1 : limit == H5S_UNLIMITED ? UNLIMITED : (int64_t)length;
}

static void mark_placeholder(h5_calls *calls, hid_t dataset, int64_t length) {
    char name[sizeof NO_VARIABLE + 24];
    (void)snprintf(name, sizeof name, "%s%10" PRId64, NO_VARIABLE, length < 0 ? 0 : length);
    h5_mark_scale(calls, dataset, name);
}

/* The `nth` name that a dimension may have, where other things have those before it. */
static void name_instead(char *path, const char *name, int64_t length, int nth) {
    int used = snprintf(path, PATH_MAX, "%.*s", PATH_MAX - 64, name);
    if (nth > 0 && length != UNLIMITED) used += sprintf(path + used, "_%" PRId64, length);
    if (nth > (length != UNLIMITED)) (void)sprintf(path + used, "_%d", nth);
}

static hid_t create_placeholder(attaching *a, const char *path, int64_t length) {
    h5_calls calls = h5_begin(a->calls.err, "define the dimension", path);
    hid_t creation = h5_own(&calls, H5Pcreate(H5P_DATASET_CREATE));
    hid_t space =
        h5_own(&calls, length == UNLIMITED ? h5_space(0, 0, NULL) : h5_space(-1, 1, &length));
    h5_check(&calls, H5Pset_obj_track_times(creation, false));
    if (length == UNLIMITED) h5_check(&calls, H5Pset_chunk(creation, 1, &(hsize_t){1024}));
    hid_t id =
        H5Dcreate2(a->file->id, path, H5T_STD_I8LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (h5_check(&calls, id)) mark_placeholder(&calls, id, length);
    a->calls.status = h5_end(&calls);
    return id;
}

/* Opens what is at `path` if it is the dimension's scale, or can become that. */
static hid_t open_scale(attaching *a, const char *path, const char *name, int64_t length,
                        bool makes_it) {
    H5L_info_t link = {0};
    if (H5Lget_info(a->file->id, path, &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_HARD)
        return H5I_INVALID_HID;
    hid_t id = H5Oopen(a->file->id, path, H5P_DEFAULT);
    if (!h5_check(&a->calls, id)) return id;
    bool suits = length_of(id) == length;
    if (suits && !is_scale(id)) {
        suits = makes_it && H5Aexists(id, H5_SCALES) == 0 && h5_may_be_labelled(id, name);
        if (suits) h5_mark_scale(&a->calls, id, name);
    }
    if (!suits) H5Oclose(id);
    return suits ? id : H5I_INVALID_HID;
}

static scale *remember(attaching *a, const char *path, int64_t length, hid_t id) {
    scale *s = h5_allocate(&a->calls, 1, sizeof *s + strlen(path) + 1);
    if (!s) H5Oclose(id);
    if (!s) return NULL;
    *s = (scale){
        .next = a->scales, .id = id, .reference = h5_reference(&a->calls, id), .length = length};
    memcpy(s->path, path, strlen(path) + 1);
    h5_read_uses(&a->calls, id, &s->uses);
    return a->scales = s;
}

/* A coordinate that comes after the variables that use it takes over from their placeholder. */
static void take_over(attaching *a, scale *heir) {
    hid_t root = a->file->id;
    char path[PATH_MAX];
    name_instead(path, heir->path, heir->length, 1);
    if (a->file->how.mode == TR_OPEN_CREATE || h5_is_placeholder(heir->id) ||
        !h5_exists(&a->calls, root, path))
        return;
    hid_t old = H5Oopen(root, path, H5P_DEFAULT);
    bool inherits =
        h5_check(&a->calls, old) && h5_is_placeholder(old) && length_of(old) == heir->length;
    size_t first = heir->uses.count;
    if (inherits) h5_read_uses(&a->calls, old, &heir->uses);
    for (const h5_use *use = heir->uses.items + first; use < heir->uses.items + heir->uses.count;
         use++) {
        hid_t user = H5Rdereference2(root, H5P_DEFAULT, H5R_OBJECT, &use->dataset);
        hobj_ref_t scales[TR_MAX_DIMS + 1];
        int ndims = h5_check(&a->calls, user) ? h5_read_scales(&a->calls, user, scales) : 0;
        if (use->dimension >= 0 && use->dimension < ndims) {
            scales[use->dimension] = heir->reference;
            h5_write_scales(&a->calls, user, ndims, scales);
        }
        H5Oclose(user);
    }
    /* A list that is full may have left users out, which still need it. */
    if (inherits && heir->uses.count - first < H5_MOST_USES)
        h5_check(&a->calls, H5Ldelete(root, path, H5P_DEFAULT));
    H5Oclose(old);
}

static scale *scale_at(attaching *a, const char *path, const char *name, int64_t length,
                       bool is_own_name, bool creates) {
    for (scale *s = a->scales; s; s = s->next)
        if (s->length == length && strcmp(s->path, path) == 0) return s;
    bool exists = h5_exists(&a->calls, a->file->id, path);
    if (a->calls.status != TR_OK || (!exists && !creates)) return NULL;
    hid_t id = exists ? open_scale(a, path, name, length, is_own_name)
                      : create_placeholder(a, path, length);
    scale *s = id >= 0 ? remember(a, path, length, id) : NULL;
    if (s && exists && is_own_name) take_over(a, s);
    return s;
}

/* NULL if all the names that it could have are taken. */
static scale *find_scale(attaching *a, const char *variable, const char *name, int64_t length) {
    char path[PATH_MAX];
    const char *slash = strrchr(variable, '/');
    scale *found = NULL;
    if (slash &&
        snprintf(path, sizeof path, "%.*s/%s", (int)(slash - variable), variable, name) < PATH_MAX)
        found = scale_at(a, path, name, length, true, false);
    for (int nth = 0; !found && nth < MOST_NAMES; nth++) {
        name_instead(path, name, length, nth);
        found = scale_at(a, path, name, length, nth == 0, true);
    }
    return found;
}

/* netCDF-C needs a scale for every dimension of a dataset, or for none. */
static void attach(attaching *a, const tr_variable *variable, const h5_dataset *dataset) {
    const char *record_dimension = h5_record_dimension(a->file, variable);
    int lead = record_dimension != NULL, ndims = lead + variable->rank;
    hobj_ref_t own = h5_reference(&a->calls, dataset->id), references[TR_MAX_DIMS + 1];
    scale *scales[TR_MAX_DIMS + 1];
    for (int d = 0; d < ndims; d++) {
        const char *name = d < lead               ? record_dimension
                           : variable->dimensions ? variable->dimensions[d - lead]
                                                  : NULL;
        int64_t length = d < lead ? UNLIMITED : variable->shape[d - lead];
        char made_up[NAME_BYTES];
        if (!name || !*name || strchr(name, '/') || strcmp(name, ".") == 0) {
            tr_dimension_name(made_up, sizeof made_up, d - lead, length);
            name = made_up;
        }
        scales[d] = find_scale(a, dataset->name, name, length);
        if (!scales[d] || scales[d]->reference == own) return;
        references[d] = scales[d]->reference;
    }
    if (ndims == 0 || is_scale(dataset->id)) return;
    h5_write_scales(&a->calls, dataset->id, ndims, references);
    for (int d = 0; d < ndims; d++) h5_uses_add(&a->calls, &scales[d]->uses, (h5_use){own, d});
}

static bool names_dimensions(const h5_file *file, const tr_schema *schema) {
    const char *record_dimension = file->how.record_dimension;
    for (const tr_variable *v = schema->variables; v < schema->variables + schema->variable_count;
         v++)
        if (v->dimensions ||
            (record_dimension && v->rank == 0 && strcmp(v->name, record_dimension) == 0))
            return true;
    return false;
}

tr_status h5_attach_scales(h5_file *file, const tr_schema *schema, tr_error *err) {
    if (h5_uses_connector() || !names_dimensions(file, schema)) return TR_OK;
    attaching a = {.file = file, .calls = h5_begin(err, "name the dimensions", NULL)};
    for (size_t i = 0; a.calls.status == TR_OK && i < schema->variable_count; i++) {
        const tr_variable *variable = &schema->variables[i];
        h5_dataset *dataset = file->variables[i];
        if (dataset->unnamed && (variable->dimensions || h5_record_dimension(file, variable)))
            attach(&a, variable, dataset);
        dataset->unnamed = false;
    }
    for (scale *s; (s = a.scales); free(s)) {
        a.scales = s->next;
        h5_write_uses(&a.calls, s->id, &s->uses);
        H5Oclose(s->id);
        free(s->uses.items);
    }
    return h5_end(&a.calls);
}

static void move_aside(h5_calls *calls, hid_t root, const char *name, int64_t length) {
    char path[PATH_MAX];
    int nth = 0;
    do name_instead(path, name, length, ++nth);
    while (h5_exists(calls, root, path));
    h5_check(calls, H5Lmove(root, name, root, path, H5P_DEFAULT, H5P_DEFAULT));
}

tr_status h5_free_name(const h5_file *file, const char *name, tr_error *err) {
    h5_calls calls = h5_begin(err, "write", name);
    hid_t id = h5_exists(&calls, file->id, name)
                   ? h5_own(&calls, H5Oopen(file->id, name, H5P_DEFAULT))
                   : H5I_INVALID_HID;
    if (id >= 0 && h5_is_placeholder(id)) move_aside(&calls, file->id, name, length_of(id));
    return h5_end(&calls);
}

static void detach(h5_calls *calls, hid_t root, hobj_ref_t dataset, hobj_ref_t reference) {
    hid_t id = H5Rdereference2(root, H5P_DEFAULT, H5R_OBJECT, &reference);
    if (id < 0) return;
    h5_uses uses = {0};
    h5_read_uses(calls, id, &uses);
    size_t kept = 0;
    for (size_t i = 0; i < uses.count; i++)
        if (uses.items[i].dataset != dataset) uses.items[kept++] = uses.items[i];
    uses.count = kept;
    h5_write_uses(calls, id, &uses);
    free(uses.items);
    H5Oclose(id);
}

tr_status h5_unlink(const h5_file *file, const h5_dataset *dataset, tr_error *err) {
    h5_calls calls = h5_begin(err, "replace", dataset->name);
    hobj_ref_t scales[TR_MAX_DIMS + 1];
    for (int d = h5_read_scales(&calls, dataset->id, scales); d-- > 0;)
        if (scales[d]) detach(&calls, file->id, h5_reference(&calls, dataset->id), scales[d]);
    if (H5Aexists(dataset->id, H5_USERS) > 0) {
        mark_placeholder(&calls, dataset->id, length_of(dataset->id));
        move_aside(&calls, file->id, dataset->name, length_of(dataset->id));
    } else {
        h5_check(&calls, H5Ldelete(file->id, dataset->name, H5P_DEFAULT));
    }
    return h5_end(&calls);
}
