// A stream of steps, which stays open from its first write to the end of the job.
#ifndef TR_SST_WRITER_HPP
#define TR_SST_WRITER_HPP

#include "adios2_common/steps.hpp"
#include "sst/contact_file.hpp"
#include "sst/readers.hpp"

namespace tailrace::sst {

// The options, and the parameters that take their place.
struct Settings {
    explicit Settings(const tr_setting *options);

    adios2::Params parameters;
    std::string interface;
    size_t queue_steps;
    Timeout timeout;
};

class Writer : public bp::StepWriter {
  public:
    // Local, as is all that can fail before the ranks wait for one another in open().
    explicit Writer(const tr_open &how);
    void open();
    void define(const tr_schema &next);
    void commit();
    // Lets the readers finish. Returns, on rank 0, how many steps none did, or -1.
    int64_t end_steps();
    void close() override;

  private:
    void check_variable(const tr_variable &variable);

    const char *record_dimension;
    Settings settings;
    Network network;
    Readers readers;
    std::optional<ContactFile> contact_file;                // On rank 0.
    std::map<std::string, std::pair<tr_kind, int>> earlier; // Each variable's type and dimensions.
    int64_t steps = 0;
};

} // namespace tailrace::sst
#endif
