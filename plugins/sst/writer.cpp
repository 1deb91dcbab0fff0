#include "sst/writer.hpp"

#include <csignal>
#include <strings.h>

namespace tailrace::sst {
namespace {

constexpr std::chrono::seconds default_timeout{10};
// More than any job lasts, and little enough for a clock in nanoseconds.
constexpr double longest_timeout_seconds = 1e9;

// The first SST stream of a process has SIGINT call exit(), whatever the application had chosen.
class KeepsSigint {
  public:
    KeepsSigint() { sigaction(SIGINT, nullptr, &action); }
    ~KeepsSigint() { sigaction(SIGINT, &action, nullptr); }
    KeepsSigint(const KeepsSigint &) = delete;
    KeepsSigint &operator=(const KeepsSigint &) = delete;

  private:
    struct sigaction action = {};
};

} // namespace

Settings::Settings(const tr_setting *options) {
    auto number = [&](const char *key) {
        return std::to_string(tr_setting_at(options, key)->integer);
    };
    const char *named = tr_setting_at(options, "interface")->text;
    parameters = {
        // ADIOS2 would prefer UCX or RDMA, which a reader outside the job may not be able to use.
        {"DataTransport", "WAN"},
        {"NetworkInterface", named ? named : ""},
        {"QueueFullPolicy", tr_setting_is(options, "when_full", "block") ? "Block" : "Discard"},
        {"QueueLimit", number("queue")},
        {"RendezvousReaderCount", number("wait_for_readers")},
        {"StatsLevel", "0"},
        {"UseOneTimeAttributes", "true"}, // The other way loses lists of strings.
    };
    // Unlike BP's, SST's parameters must be in the right case.
    const tr_setting *own = tr_setting_at(options, "parameters");
    for (auto &[key, value] : parameters)
        for (size_t i = 0; i < own->count; i++)
            if (strcasecmp(own->items[i].key, key.c_str()) == 0) value = own->items[i].text;
    interface = parameters["NetworkInterface"];
    if (interface.empty()) parameters.erase("NetworkInterface");
    queue_steps = std::stoul(parameters["QueueLimit"]);
    const tr_setting *given = tr_setting_at(options, "timeout");
    if (given->given)
        timeout.emplace(std::min(given->real, longest_timeout_seconds));
    else if (strcasecmp(parameters["QueueFullPolicy"].c_str(), "Block") != 0)
        timeout = default_timeout;
}

Writer::Writer(const tr_open &how)
    : StepWriter(how), record_dimension(how.record_dimension), settings(how.options),
      network(settings.interface, settings.timeout),
      readers(settings.timeout, settings.queue_steps) {
    io.SetEngine("SST");
    io.SetParameters(settings.parameters);
    if (rank == 0) contact_file.emplace(path);
}

void Writer::open() {
    KeepsSigint keeps;
    readers.admit_during([&] { engine = io.Open(path, adios2::Mode::Write); });
    if (contact_file) contact_file->check_published();
}

// A reader keeps its variables from step to step, and only their extents can change.
void Writer::check_variable(const tr_variable &variable) {
    std::pair form{variable.type->kind, variable.rank};
    const auto &first = earlier.emplace(bp::stored_name(variable.name), form).first->second;
    if (first != form)
        bp::fail(TR_ERR_VALUE,
                 "'%s' had another %s in an earlier step; keep that, or use another name",
                 variable.name, first.first != form.first ? "type" : "number of dimensions");
}

void Writer::define(const tr_schema &next) {
    take_schema(next);
    for (size_t i = 0; !next.repeated && i < next.variable_count; i++) {
        check_variable(next.variables[i]);
        define_variable(next.variables[i]);
    }
    engine.BeginStep();
    // SST sends an attribute only in the step that defines it, which a late reader has missed.
    io.RemoveAllAttributes();
    define_attributes();
    if (record_dimension && rank == 0)
        io.DefineAttribute<std::string>(bp::record_dimension_key, record_dimension);
}

void Writer::commit() {
    write_empty_arrays();
    readers.admit_during([&] { engine.EndStep(); });
    steps++;
}

// A step that is still open is not sent.
int64_t Writer::end_steps() {
    if (engine) readers.dismiss_during([&] { engine.Close(); });
    std::optional<int64_t> finished = readers.finished_steps();
    return finished ? steps - *finished : -1;
}

void Writer::close() { end_steps(); }

} // namespace tailrace::sst
