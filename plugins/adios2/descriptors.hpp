// The files that ADIOS2 has open for writing. It never syncs them, does not tell which rank writes
// which, and leaves the other ranks waiting when one fails to. So they are reached behind its back.
#ifndef TR_ADIOS2_DESCRIPTORS_HPP
#define TR_ADIOS2_DESCRIPTORS_HPP

#include <string>
#include <vector>

namespace tailrace::bp {

struct Descriptor {
    int fd;
    int data_file; // The N of data.N, or -1 for metadata.
};

std::vector<Descriptor> descriptors_in(const std::string &directory);

// These return 0 or an errno.
int sync_all(const std::vector<Descriptor> &descriptors);
// Take the space for so many more bytes, where the file system can say in advance.
int reserve(int fd, long long bytes);
// Let whatever is still written to them go to memory, where it cannot fail.
int disconnect(const std::vector<Descriptor> &descriptors);

} // namespace tailrace::bp
#endif
