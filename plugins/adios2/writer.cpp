// Steps in a BP file, each of which is either complete or taken back.
#include "adios2/directory.h"
#include "adios2/file.hpp"
#include "support/files.h"

#include <algorithm>
#include <cstring>
#include <iostream>

namespace tailrace::bp {
namespace {

// One file is written by one rank at a time, so a node gets a few; more would only load the
// metadata server.
constexpr int files_a_node = 4;

int count_nodes(MPI_Comm comm) {
    MPI_Comm node;
    int place = 0;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_free(&node);
    int nodes = place == 0;
    MPI_Allreduce(MPI_IN_PLACE, &nodes, 1, MPI_INT, MPI_SUM, comm);
    return nodes;
}

} // namespace

Writer::Writer(const tr_open &how)
    : StepWriter(how), record_dimension(how.record_dimension), updating(how.mode == TR_OPEN_UPDATE),
      durable(how.durable), bp4(strcasecmp(tr_setting_at(how.options, "engine")->text, "BP4") == 0),
      interposer(path), records(how.records) {
    tr_error error{};
    if (rank == 0 && !updating) check(tr_bp_check_replaceable(how.name, &error), error);
    if (rank == 0 && updating) learn_earlier_records();
}

// ADIOS2 would let a variable change from step to step, and it could then not be read as a whole.
void Writer::learn_earlier_records() {
    tr_open how{};
    how.path = path.c_str();
    how.comm = MPI_COMM_NULL;
    Reader reader(how);
    for (const std::string &name : reader.variable_names()) {
        tr_stored stored{};
        try {
            reader.inquire(name.c_str(), 0, stored);
        } catch (const Failure &) {
            continue; // Another program's, of a kind that is not written here.
        }
        earlier[name] = {stored.type->kind,
                         {stored.shape + stored.appended, stored.shape + stored.rank},
                         reader.is_appended() && !stored.appended};
    }
    reader.close();
}

void Writer::tune(const tr_open &how) {
    io.SetEngine(tr_setting_at(how.options, "engine")->text);
    int files = how.files;
    if (files == 0) files = ranks <= files_a_node ? ranks : files_a_node * count_nodes(comm);
    const tr_setting *own = tr_setting_at(how.options, "parameters");
    bool counted = std::any_of(own->items, own->items + own->count, [](const tr_setting &item) {
        return strcasecmp(item.key, "AggregatorRatio") == 0 ||
               strcasecmp(item.key, "SubStreams") == 0 || strcasecmp(item.key, "NumSubFiles") == 0;
    });
    if (!counted) io.SetParameter("numaggregators", std::to_string(std::min(files, ranks)));
    io.SetParameters({
        {"aggregationtype", "EveryoneWritesSerial"}, // No copy through shared memory.
        {"mindeferredsize", "65536"},                // Nor into a buffer.
        {"statslevel", "0"},                         // Nor a pass for the minimum and maximum.
        {"asyncopen", "false"},
        {"profile", "off"},
    });
    set_user_parameters(io, how.options);
}

// Every rank learns of a failure in `action` on any, also of one that the interposer has concealed.
template <typename Action> void Writer::together(Action action) {
    tr_error error{};
    tr_status rc = status_of(&error, action);
    if (interposer.failure())
        rc = tr_fail_system(&error, interposer.failure(), "write", "the file");
    check(tr_agree(comm, rc, &error), error);
}

// Opening drops the surplus records, so it waits until the first schema has been accepted.
void Writer::open_engine() {
    if (updating) {
        io.SetParameter("appendaftersteps", std::to_string(records));
        together([&] {
            if (rank == 0) index.emplace(path, durable).prepare(interposer, records, ranks);
        });
    }
    together([&] {
        engine = io.Open(path, updating ? adios2::Mode::Append : adios2::Mode::Write);
        if (index) index->publish_header();
    });
    if (record_dimension && rank == 0)
        io.DefineAttribute<std::string>(record_dimension_key, record_dimension);
}

void Writer::check_variable(const tr_variable &variable) {
    std::string name = stored_name(variable.name);
    tr_kind kind = variable.type->kind;
    Layout layout{
        kind, {variable.shape, variable.shape + variable.rank}, tr_variable_is_fixed(&variable)};
    const Layout &first = earlier.emplace(name, layout).first->second;
    if (first.kind != kind || first.shape != layout.shape || first.fixed != layout.fixed)
        fail(TR_ERR_VALUE,
             "'%s' is in the file with another %s; write it as it is there, under another name, or "
             "to a new file",
             variable.name, first.kind != kind ? "type" : "shape");
    if (bp4 && is_native_string(variable) && variable.type->bytes > UINT16_MAX)
        fail(TR_ERR_VALUE, "'%s' is a string of over 65535 bytes, which BP4 would cut; use BP5",
             variable.name);
}

void Writer::define(const tr_schema &next) {
    take_schema(next);
    if (next.repeated) return;
    for (size_t i = 0; i < next.variable_count; i++) {
        check_variable(next.variables[i]);
        define_variable(next.variables[i]);
    }
    define_attributes();
}

void Writer::begin_step() {
    in_step = true;
    if (!engine) open_engine();
    engine.BeginStep();
}

void Writer::commit() {
    write_empty_arrays();
    together([&] {
        engine.EndStep();
        if (durable) interposer.sync();
    });
    interposer.commit();
    if (updating)
        together([&] {
            if (index) index->publish_step();
        });
    in_step = false;
}

// ADIOS2 would warn that the engine was not closed.
void Writer::destroy_engine() {
    std::ios::iostate before = std::cerr.rdstate();
    std::cerr.setstate(std::ios::failbit);
    adios.RemoveIO(io.Name());
    std::cerr.clear(before);
}

// Close() would write a step that is open. After BP5's last step it only adds a profile, also an
// unwanted one, and the process aborts if that cannot be written.
void Writer::close() {
    if (in_step) {
        interposer.roll_back();
        destroy_engine();
    } else if (engine) {
        bool profiles = strcasecmp(io.Parameters()["profile"].c_str(), "off") != 0;
        together([&] { bp4 || profiles ? engine.Close() : destroy_engine(); });
    }
    if (index) index->publish_header();
}

} // namespace tailrace::bp
