// ADIOS2's C API keeps error messages to itself and cannot change an attribute, hence C++.
#ifndef TR_ADIOS2_FILE_HPP
#define TR_ADIOS2_FILE_HPP

#include "adios2/index.hpp"

#include <adios2.h>
#include <complex>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tailrace/backend.h>
#include <vector>

namespace tailrace::bp {

// Attributes that say what BP cannot: of the file, and of a variable.
inline constexpr const char *record_dimension_key = "tailrace_record_dimension";
inline constexpr const char *type_key = "tailrace_type";
inline constexpr const char *once_key = "tailrace_once"; // It belongs to no step in particular.

struct Failure {
    tr_error error;
};

template <typename... Args>
[[noreturn]] void fail(tr_status status, const char *format, Args... args) {
    tr_error error{};
    tr_fail(&error, status, format, args...);
    throw Failure{error};
}

inline void check(tr_status status, const tr_error &error) {
    if (status != TR_OK) throw Failure{error};
}

// Calls `action` with a value of the C++ type that stores `kind`.
template <typename Action> void with_type(tr_kind kind, Action action) {
    switch (kind) {
    case TR_CHAR:
    case TR_STRING: return action(char{});
    case TR_BYTE:
    case TR_BOOL:
    case TR_UINT8: return action(uint8_t{});
    case TR_INT8: return action(int8_t{});
    case TR_INT16: return action(int16_t{});
    case TR_INT32: return action(int32_t{});
    case TR_INT64: return action(int64_t{});
    case TR_UINT16: return action(uint16_t{});
    case TR_UINT32: return action(uint32_t{});
    case TR_UINT64: return action(uint64_t{});
    case TR_FLOAT32: return action(float{});
    case TR_FLOAT64: return action(double{});
    case TR_COMPLEX64: return action(std::complex<float>{});
    case TR_COMPLEX128: return action(std::complex<double>{});
    default:
        fail(TR_ERR_VALUE, "ADIOS2 has no type for a %s; use hdf5 or mpiio", tr_kind_name(kind));
    }
}

// One of ADIOS2's messages without its colours, date and line breaks.
std::string plain(const std::string &message);

template <typename Action> tr_status status_of(tr_error *err, Action action) {
    try {
        action();
        return TR_OK;
    } catch (const Failure &failure) {
        *err = failure.error;
        return err->status;
    } catch (const std::bad_alloc &) {
        return tr_fail(err, TR_ERR_MEMORY, "ADIOS2 ran out of memory; write less in one event");
    } catch (const std::exception &exception) {
        return tr_fail(err, TR_ERR_IO, "ADIOS2 failed: %s; check the file system and `options`",
                       plain(exception.what()).c_str());
    }
}

inline std::string stored_name(const char *name) { return name + (*name == '/'); }

// An open BP file. Its methods throw Failure, or what ADIOS2 throws.
class File {
  public:
    explicit File(const tr_open &how);
    virtual ~File() = default;
    virtual void close() = 0;
    MPI_Comm communicator() const { return comm; }

  protected:
    void set_user_parameters(const tr_setting *options);

    std::string path;
    MPI_Comm comm;
    int rank = 0, ranks = 1;
    adios2::ADIOS adios;
    adios2::IO io;
    adios2::Engine engine;
};

class Writer : public File {
  public:
    explicit Writer(const tr_open &how);
    void tune(const tr_open &how);
    void define(const tr_schema &next);
    void begin_step();
    void write(const tr_blocks &blocks);
    void commit();
    void close() override;

  private:
    struct Layout {
        tr_kind kind;
        adios2::Dims shape;
        bool fixed;
    };
    void learn_earlier_records();
    void open_engine();
    void destroy_engine();
    template <typename Action> void together(Action action);
    void define_variable(const tr_variable &variable);
    void define_attribute(const std::string &name, const tr_attribute &attribute);

    const char *record_dimension;
    bool updating, durable, bp4, in_step = false;
    Interposer interposer;
    std::optional<Index> index; // On rank 0, when appending.
    int64_t records;
    const tr_schema *schema = nullptr;
    std::vector<bool> written;
    std::map<std::string, Layout> earlier;
};

class Reader : public File {
  public:
    explicit Reader(const tr_open &how);
    void inquire(const char *name, size_t number, tr_stored &stored);
    void record_shape(size_t number, int64_t record, int64_t *shape);
    void read(const tr_blocks *blocks, size_t count);
    void read_attribute(const char *object, const char *name, tr_attribute &attribute);
    int64_t count_records() const { return steps; }
    bool is_appended() const { return appended; }
    std::vector<std::string> variable_names();
    void close() override;

  private:
    struct Variable {
        std::string name;
        const tr_type *type = nullptr;
        bool native_string = false, appended = false;
        int rank = 0;
        std::vector<size_t> steps; // Those that have it.
        std::vector<char> fill;
    };
    void refine_type(Variable &variable, adios2::Dims &shape);
    void name_dimensions(const Variable &variable, tr_stored &stored);
    std::string get_string(const Variable &variable, size_t nth);
    void get_box(const Variable &variable, size_t step, adios2::Box<adios2::Dims> box, char *data);
    void get_blocks(const tr_blocks &blocks);
    template <typename T> T *keep(std::vector<T> values);
    const tr_type *string_type(size_t bytes);

    int64_t steps = 0;
    bool appended = false;
    std::vector<Variable> variables;
    std::vector<std::shared_ptr<void>> kept; // Until the file is closed.
};

} // namespace tailrace::bp
#endif
