// The backend's entry points, where exceptions become statuses.
#include "adios2/directory.h"
#include "adios2/file.hpp"

#include <tailrace/plugin.h>

namespace tailrace::bp {

// ADIOS2 disregards a key's case, but keeps both of two spellings.
void set_user_parameters(adios2::IO &io, const tr_setting *options) {
    const tr_setting *parameters = options ? tr_setting_at(options, "parameters") : nullptr;
    for (size_t i = 0; parameters && i < parameters->count; i++) {
        std::string key = parameters->items[i].key;
        for (char &letter : key)
            letter = letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
        io.SetParameter(key, parameters->items[i].text);
    }
}

namespace {

Writer &writer(void *file) { return *static_cast<Writer *>(static_cast<File *>(file)); }
Reader &reader(void *file) { return *static_cast<Reader *>(static_cast<File *>(file)); }

tr_status open_file(const tr_open *how, void **opened, tr_error *err) {
    std::unique_ptr<File> file;
    tr_status rc = status_of(err, [&] {
        if (how->mode == TR_OPEN_READ)
            file = std::make_unique<Reader>(*how);
        else
            file = std::make_unique<Writer>(*how);
    });
    rc = tr_agree(how->comm, rc, err);
    if (rc == TR_OK && how->mode != TR_OPEN_READ)
        rc = status_of(err, [&] { writer(file.get()).tune(*how); });
    *opened = rc == TR_OK ? file.release() : nullptr;
    return rc;
}

tr_status close_file(void *opened, tr_error *err) {
    std::unique_ptr<File> file(static_cast<File *>(opened));
    return status_of(err, [&] { file->close(); });
}

tr_status define(void *file, const tr_schema *schema, tr_error *err) {
    tr_status rc = status_of(err, [&] { writer(file).define(*schema); });
    if (!schema->repeated) rc = tr_agree(writer(file).communicator(), rc, err);
    return rc == TR_OK ? status_of(err, [&] { writer(file).begin_step(); }) : rc;
}

tr_status commit(void *file, tr_error *err) {
    return status_of(err, [&] { writer(file).commit(); });
}

tr_status write_blocks(void *file, const tr_blocks *blocks, size_t count, tr_error *err) {
    return status_of(err, [&] {
        for (size_t i = 0; i < count; i++) writer(file).write(blocks[i]);
    });
}

tr_status inquire(void *file, const char *name, size_t number, tr_stored *stored, tr_error *err) {
    return status_of(err, [&] { reader(file).inquire(name, number, *stored); });
}

tr_status record_shape(void *file, size_t number, int64_t record, int64_t *shape, tr_error *err) {
    return status_of(err, [&] { reader(file).record_shape(number, record, shape); });
}

tr_status read_blocks(void *file, const tr_blocks *blocks, size_t count, tr_error *err) {
    return status_of(err, [&] { reader(file).read(blocks, count); });
}

tr_status read_attribute(void *file, const char *object, const char *name, tr_attribute *attribute,
                         tr_error *err) {
    return status_of(err, [&] { reader(file).read_attribute(object, name, *attribute); });
}

tr_status count_records(void *file, int64_t *records, tr_error *err) {
    *records = reader(file).count_records();
    if (*records == 0 || reader(file).is_appended()) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "the file was written without `append`; write a new file");
}

constexpr tr_backend make_backend() {
    tr_backend made{};
    made.describe = describe;
    made.open = open_file;
    made.close = close_file;
    made.define = define;
    made.commit = commit;
    made.write = write_blocks;
    made.inquire = inquire;
    made.record_shape = record_shape;
    made.read = read_blocks;
    made.read_attribute = read_attribute;
    made.count_records = count_records;
    made.rename = tr_bp_rename;
    made.remove = tr_bp_remove;
    return made;
}

constexpr tr_backend backend = make_backend();

} // namespace
} // namespace tailrace::bp

extern "C" const tr_plugin_info tr_adios2_info;
TR_PLUGIN(adios2) = {TR_PLUGIN_ABI, &tr_adios2_info, &tailrace::bp::backend, nullptr};
