#include "adios2/interposer.hpp"

#include "adios2/file.hpp"
#include "adios2_common/imports.h"

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <dlfcn.h>
#include <fcntl.h>
#include <mutex>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

namespace tailrace::bp {
namespace {

constexpr int64_t unchanged = INT64_MAX, large_write = 1 << 20;

// The background writer and ADIOS2's `AsyncOpen` make calls from other threads. The state is never
// destroyed, as the application may still close an engine of its own while the process exits.
struct Registry {
    std::mutex mutex;
    std::vector<Interposer *> interposers;
};

Registry &registry() {
    static auto *const only = new Registry;
    return *only;
}

using Lock = std::lock_guard<std::mutex>;

// An ADIOS2 that is linked statically shares this library's redirected table.
template <typename Function> Function *original(const char *name) {
    return reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
}

} // namespace

struct Hooks {
    static Interposer *interposer_of(int fd) {
        Lock lock(registry().mutex);
        for (Interposer *interposer : registry().interposers)
            if (interposer->first_changes.count(fd)) return interposer;
        return nullptr;
    }

    static Interposer *interposer_of(const std::string &path) {
        Lock lock(registry().mutex);
        for (Interposer *interposer : registry().interposers)
            if (path.rfind(interposer->prefix, 0) == 0) return interposer;
        return nullptr;
    }

    // Makes the call, and returns `pretended` if it or an earlier one has failed.
    template <typename Result, typename Call>
    static Result conceal(Interposer *interposer, Result pretended, Call call) {
        if (!interposer) return call();
        if (interposer->failure()) return pretended;
        Result result = call();
        if (result >= 0 || errno == EINTR) return result;
        interposer->note(errno);
        return pretended;
    }

    // NOLINTNEXTLINE(cert-dcl50-cpp,modernize-avoid-variadic-functions): it stands for open().
    static int open(const char *path, int flags, ...) {
        static auto *const call = original<int(const char *, int, ...)>("open");
        va_list rest;
        va_start(rest, flags);
        mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
        va_end(rest);
        Interposer *interposer = (flags & O_ACCMODE) == O_RDONLY ? nullptr : interposer_of(path);
        if (!interposer) return call(path, flags, mode);
        auto substitute = interposer->substitutes.find(path);
        if (substitute != interposer->substitutes.end())
            return fcntl(substitute->second, F_DUPFD_CLOEXEC, 0);
        int fd = call(path, flags | O_CLOEXEC, mode & 0666);
        if (fd < 0) {
            interposer->note(errno);
            fd = memfd_create("tailrace", MFD_CLOEXEC);
        }
        Lock lock(registry().mutex);
        if (fd >= 0) interposer->first_changes[fd] = unchanged;
        return fd;
    }

    static off_t lseek(int fd, off_t offset, int from) {
        static auto *const call = original<decltype(lseek)>("lseek");
        return conceal(interposer_of(fd), offset, [&] { return call(fd, offset, from); });
    }

    static Interposer *before_write(int fd, off_t bytes) {
        Interposer *interposer = interposer_of(fd);
        if (!interposer || interposer->failure()) return interposer;
        int64_t offset = lseek(fd, 0, SEEK_CUR);
        // Blocks that are taken in one piece are written faster. A failure shows in the write.
        if (bytes >= large_write) (void)fallocate(fd, FALLOC_FL_KEEP_SIZE, offset, bytes);
        Lock lock(registry().mutex);
        int64_t &first = interposer->first_changes[fd];
        if (!interposer->code) first = std::min(first, offset);
        return interposer;
    }

    static ssize_t write(int fd, const void *data, size_t bytes) {
        static auto *const call = original<decltype(write)>("write");
        return conceal(before_write(fd, off_t(bytes)), ssize_t(bytes),
                       [&] { return call(fd, data, bytes); });
    }

    static ssize_t writev(int fd, const iovec *pieces, int count) {
        static auto *const call = original<decltype(writev)>("writev");
        ssize_t bytes = 0;
        for (int i = 0; i < count; i++) bytes += ssize_t(pieces[i].iov_len);
        return conceal(before_write(fd, bytes), bytes, [&] { return call(fd, pieces, count); });
    }

    static int ftruncate(int fd, off_t bytes) {
        static auto *const call = original<decltype(ftruncate)>("ftruncate");
        return conceal(interposer_of(fd), 0, [&] { return call(fd, bytes); });
    }

    static int close(int fd) {
        static auto *const call = original<decltype(close)>("close");
        Interposer *interposer = interposer_of(fd);
        if (!interposer) return call(fd);
        {
            Lock lock(registry().mutex);
            interposer->first_changes.erase(fd);
        }
        if (call(fd) != 0) interposer->note(errno);
        return 0;
    }

    // A function has several names, by the compiler's options when ADIOS2 was built.
    template <typename Function>
    static bool redirect(Function *hook, std::initializer_list<const char *> symbols) {
        size_t count = 0;
        for (const char *symbol : symbols)
            count += tr_redirect_import("adios2", symbol, reinterpret_cast<void *>(hook));
        return count > 0;
    }

    static bool install() {
        redirect(writev, {"writev"});
        return redirect(close, {"close"}) && redirect(write, {"write"}) &&
               redirect(lseek, {"lseek", "lseek64"}) &&
               redirect(ftruncate, {"ftruncate", "ftruncate64"}) &&
               redirect(open, {"open", "open64", "__open_2", "__open64_2"});
    }
};

Interposer::Interposer(const std::string &directory) : prefix(directory + "/") {
    static const bool installed = Hooks::install();
    if (!installed)
        fail(TR_ERR_PLUGIN, "%s",
             "this ADIOS2 cannot be kept from hanging when a write fails, since its system calls "
             "cannot be redirected; use an ADIOS2 with shared libraries, or another backend");
    Lock lock(registry().mutex);
    registry().interposers.push_back(this);
}

Interposer::~Interposer() {
    Lock lock(registry().mutex);
    std::vector<Interposer *> &interposers = registry().interposers;
    interposers.erase(std::find(interposers.begin(), interposers.end(), this));
}

void Interposer::substitute(const std::string &name, int fd) { substitutes[prefix + name] = fd; }

void Interposer::note(int failed) {
    Lock lock(registry().mutex);
    if (!code) code = failed;
}

int Interposer::failure() const {
    Lock lock(registry().mutex);
    return code;
}

void Interposer::sync() {
    for (const auto &[fd, first] : first_changes)
        if (!failure() && first != unchanged && fdatasync(fd) != 0) note(errno);
}

void Interposer::commit() {
    Lock lock(registry().mutex);
    for (auto &[fd, first] : first_changes) first = unchanged;
}

// What cannot be cut off is only waste, as the index does not refer to it.
void Interposer::roll_back() {
    static auto *const cut = original<int(int, off_t)>("ftruncate");
    note(ECANCELED);
    struct stat facts = {};
    for (const auto &[fd, first] : first_changes)
        if (first != unchanged && fstat(fd, &facts) == 0 && facts.st_size > first) cut(fd, first);
}

} // namespace tailrace::bp
