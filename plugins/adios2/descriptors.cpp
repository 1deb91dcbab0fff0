#include "adios2/descriptors.hpp"

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tailrace::bp {

std::vector<Descriptor> descriptors_in(const std::string &directory) {
    namespace fs = std::filesystem;
    fs::path folder = fs::canonical(directory);
    std::vector<Descriptor> found;
    for (const fs::directory_entry &entry : fs::directory_iterator("/proc/self/fd")) {
        std::error_code closed;
        fs::path target = fs::read_symlink(entry, closed);
        int fd = std::stoi(entry.path().filename());
        if (closed || target.parent_path() != folder ||
            (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
            continue;
        bool data = target.stem() == "data";
        found.push_back({fd, data ? std::stoi(target.extension().string().substr(1)) : -1});
    }
    return found;
}

int sync_all(const std::vector<Descriptor> &descriptors) {
    for (const Descriptor &descriptor : descriptors)
        if (fdatasync(descriptor.fd) != 0) return errno;
    return 0;
}

int reserve(int fd, long long bytes) {
    struct stat facts = {};
    if (bytes == 0 || fstat(fd, &facts) != 0) return 0;
    if (fallocate(fd, FALLOC_FL_KEEP_SIZE, facts.st_size, bytes) == 0) return 0;
    return errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? errno : 0;
}

int disconnect(const std::vector<Descriptor> &descriptors) {
    int nowhere = memfd_create("tailrace", MFD_CLOEXEC), code = nowhere < 0 ? errno : 0;
    for (const Descriptor &descriptor : descriptors)
        if (!code && dup3(nowhere, descriptor.fd, O_CLOEXEC) < 0) code = errno;
    if (nowhere >= 0) close(nowhere);
    return code;
}

} // namespace tailrace::bp
