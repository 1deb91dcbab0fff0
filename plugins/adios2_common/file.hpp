// ADIOS2's C API keeps error messages to itself and cannot change an attribute, hence C++.
#ifndef TR_ADIOS2_COMMON_FILE_HPP
#define TR_ADIOS2_COMMON_FILE_HPP

#include <adios2.h>
#include <complex>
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

// The library and its version, for the report.
void describe(char *text, size_t size);

inline std::string stored_name(const char *name) { return name + (*name == '/'); }

// An open BP file or stream. Its methods throw Failure, or what ADIOS2 throws.
class File {
  public:
    explicit File(const tr_open &how);
    virtual ~File() = default;
    virtual void close() = 0;
    MPI_Comm communicator() const { return comm; }

  protected:
    std::string path;
    MPI_Comm comm;
    int rank = 0, ranks = 1;
    adios2::ADIOS adios;
    adios2::IO io;
    adios2::Engine engine;
};

} // namespace tailrace::bp
#endif
