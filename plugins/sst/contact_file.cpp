#include "sst/contact_file.hpp"

#include "adios2_common/file.hpp"

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <string_view>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tailrace::sst {
namespace {

[[noreturn]] void fail_system(int code, const char *action, const std::string &path) {
    tr_error error{};
    tr_fail_system(&error, code, action, path.c_str());
    throw bp::Failure{error};
}

bool holds_contact(int fd) {
    constexpr std::string_view magic = "#ADIOS2-SST";
    char head[magic.size()] = {};
    return pread(fd, head, sizeof head, 0) == sizeof head &&
           magic == std::string_view(head, sizeof head);
}

// A job that was killed leaves its file, but not its lock.
void check_replaceable(const std::string &path) {
    int fd = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT) return;
    if (fd < 0) fail_system(errno, "open", path);
    bool is_contact = holds_contact(fd);
    bool is_held = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    if (!is_contact)
        bp::fail(TR_ERR_IO, "%s is there, and is no contact file; move it, or change `file`",
                 path.c_str());
    if (is_held)
        bp::fail(TR_ERR_IO, "%s belongs to a stream that is running; give each its own `file`",
                 path.c_str());
}

} // namespace

ContactFile::ContactFile(const std::string &name)
    : temporary(name + ".tmp"), published(name + ".sst") {
    std::filesystem::path folder = std::filesystem::path(name).parent_path();
    std::error_code code;
    if (!folder.empty()) std::filesystem::create_directories(folder, code);
    if (code) fail_system(code.value(), "create", folder);
    fd = open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EEXIST)
        bp::fail(TR_ERR_IO, "%s is there, and SST would overwrite it; move it, or change `file`",
                 temporary.c_str());
    if (fd < 0) fail_system(errno, "create", temporary);
    (void)flock(fd, LOCK_EX | LOCK_NB); // Not every file system has locks.
    // Only one writer can hold the temporary name, so two cannot both pass this check.
    try {
        check_replaceable(published);
    } catch (...) {
        unlink(temporary.c_str());
        close(fd);
        throw;
    }
}

ContactFile::~ContactFile() {
    if (is_at(temporary)) unlink(temporary.c_str());
    if (is_at(published)) unlink(published.c_str());
    close(fd);
}

bool ContactFile::is_at(const std::string &path) const {
    struct stat own = {}, named = {};
    return fstat(fd, &own) == 0 && lstat(path.c_str(), &named) == 0 && own.st_dev == named.st_dev &&
           own.st_ino == named.st_ino;
}

void ContactFile::check_published() const {
    if (!is_at(published) || !holds_contact(fd))
        bp::fail(TR_ERR_IO,
                 "%s could not be written, so no reader would find the stream; check the folder's "
                 "permissions and free space",
                 published.c_str());
}

} // namespace tailrace::sst
