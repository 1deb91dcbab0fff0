// The backend's entry points, where exceptions become statuses.
#include "sst/writer.hpp"

#include <memory>
#include <tailrace/plugin.h>

namespace tailrace::sst {
namespace {

using bp::status_of;

Writer &writer(void *file) { return *static_cast<Writer *>(file); }

tr_status close_stream(void *file, tr_error *err) {
    std::unique_ptr<Writer> owned(&writer(file));
    return status_of(err, [&] { owned->close(); });
}

tr_status open_stream(const tr_open *how, void **opened, tr_error *err) {
    std::unique_ptr<Writer> file;
    tr_status rc = status_of(err, [&] { file = std::make_unique<Writer>(*how); });
    rc = tr_agree(how->comm, rc, err);
    if (rc != TR_OK) return rc;
    rc = tr_agree(how->comm, status_of(err, [&] { file->open(); }), err);
    tr_error later;
    if (rc == TR_OK)
        *opened = file.release();
    else
        close_stream(file.release(), &later);
    return rc;
}

tr_status define(void *file, const tr_schema *schema, tr_error *err) {
    return status_of(err, [&] { writer(file).define(*schema); });
}

tr_status write_blocks(void *file, const tr_blocks *blocks, size_t count, tr_error *err) {
    return status_of(err, [&] {
        for (size_t i = 0; i < count; i++) writer(file).write(blocks[i]);
    });
}

tr_status commit(void *file, tr_error *err) {
    return status_of(err, [&] { writer(file).commit(); });
}

tr_status end_steps(void *file, int64_t *dropped, tr_error *err) {
    return status_of(err, [&] { *dropped = writer(file).end_steps(); });
}

constexpr tr_backend make_backend() {
    tr_backend made{};
    made.describe = bp::describe;
    made.open = open_stream;
    made.close = close_stream;
    made.define = define;
    made.commit = commit;
    made.write = write_blocks;
    made.end_steps = end_steps;
    return made;
}

constexpr tr_backend backend = make_backend();

} // namespace
} // namespace tailrace::sst

extern "C" const tr_plugin_info tr_sst_info;
TR_PLUGIN(sst) = {TR_PLUGIN_ABI, &tr_sst_info, &tailrace::sst::backend, nullptr};
