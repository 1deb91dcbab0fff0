// The layouts are those that BP5Writer.cpp writes in ADIOS2 2.9 to 2.12.
#include "adios2/index.hpp"

#include "adios2/file.hpp"
#include "support/files.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tailrace::bp {
namespace {

// After its header, md.idx has records of a letter, a length and so many bytes.
constexpr size_t header_bytes = 64, version_at = 37, number_bytes = sizeof(uint64_t);
constexpr char step_record = 's', writer_map_record = 'w';

uint64_t number_at(const std::string &contents, size_t at) {
    uint64_t number = 0;
    std::memcpy(&number, contents.data() + at, sizeof number);
    return number;
}

struct Ends {
    size_t index = header_bytes;
    uint64_t metadata = 0; // In md.0. A step's record starts with its offset and length there.
};

// Where the first `steps` steps end, or all the whole ones if there are fewer.
Ends end_of_steps(const std::string &index, int64_t steps) {
    Ends ends;
    for (size_t at = header_bytes; steps > 0 && at + 1 + number_bytes <= index.size();) {
        bool is_step = index[at] == step_record;
        uint64_t bytes = number_at(index, at + 1);
        at += 1 + number_bytes;
        if (bytes > index.size() - at || bytes < 2 * number_bytes) break;
        if (is_step)
            ends = {at + bytes, number_at(index, at) + number_at(index, at + number_bytes)};
        at += bytes;
        steps -= is_step;
    }
    return ends;
}

// Readers take each step's metadata to follow the last one's, so what a failed step left must go.
void cut_metadata(const std::string &path, uint64_t bytes) {
    tr_error error{};
    struct stat facts = {};
    if (stat(path.c_str(), &facts) != 0 ||
        (uint64_t(facts.st_size) > bytes && truncate(path.c_str(), off_t(bytes)) != 0))
        check(tr_fail_system(&error, errno, "shorten", path.c_str()), error);
}

// Each record of mmd.0 is two lengths, and then so many bytes of an identifier and a format.
size_t end_of_formats(const std::string &formats) {
    size_t end = 0;
    while (end + 2 * number_bytes <= formats.size()) {
        uint64_t left = formats.size() - end - 2 * number_bytes;
        uint64_t first = number_at(formats, end), second = number_at(formats, end + number_bytes);
        if (first > left || second > left - first) break;
        end += 2 * number_bytes + first + second;
    }
    return end;
}

// ADIOS2 sizes a table by the most data files that the index names, and reads past its end when a
// run has more. A map of no writers names enough of them.
std::string empty_writer_map(int files) {
    const uint64_t numbers[] = {3 * number_bytes, 0, 0, uint64_t(files)};
    return writer_map_record + std::string(reinterpret_cast<const char *>(numbers), sizeof numbers);
}

} // namespace

Index::Staged::~Staged() {
    if (file >= 0) close(file);
    if (copy >= 0) close(copy);
}

void Index::Staged::check(int code, const char *action) const {
    tr_error error{};
    if (code) bp::check(tr_fail_system(&error, code, action, path.c_str()), error);
}

std::string Index::Staged::load() {
    struct stat facts = {};
    file = open(path.c_str(), O_RDWR | O_CLOEXEC);
    check(file < 0 || fstat(file, &facts) != 0 ? errno : 0, "open");
    std::string contents(size_t(facts.st_size), '\0');
    check(tr_file_read(file, 0, contents.data(), facts.st_size), "read");
    return contents;
}

void Index::Staged::stage(const std::string &contents) {
    copy = memfd_create("tailrace", MFD_CLOEXEC);
    check(copy < 0 ? errno : tr_file_write(copy, 0, contents.data(), int64_t(contents.size())),
          "copy");
}

void Index::Staged::publish(bool sync) {
    struct stat facts = {};
    check(fstat(copy, &facts) != 0 ? errno : 0, "copy");
    int64_t bytes = facts.st_size - copy_bytes;
    if (bytes <= 0) return;
    std::vector<char> added(static_cast<size_t>(bytes));
    check(tr_file_read(copy, copy_bytes, added.data(), bytes), "copy");
    int code = tr_file_write(file, file_bytes, added.data(), bytes);
    if (!code && sync && fdatasync(file) != 0) code = errno;
    if (code) (void)tr_file_extend(file, std::max(file_bytes, least_bytes), true);
    check(code, "write");
    file_bytes += bytes;
    copy_bytes += bytes;
    // ADIOS2 does not read it again, and an index grows by 8 bytes for each rank and step.
    if (copy_bytes > int64_t(header_bytes))
        (void)fallocate(copy, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, header_bytes,
                        copy_bytes - int64_t(header_bytes));
}

Index::Index(const std::string &directory, bool sync)
    : metadata_path(directory + "/md.0"), durable(sync) {
    steps.path = directory + "/md.idx";
    steps.least_bytes = header_bytes;
    formats.path = directory + "/mmd.0";
}

void Index::prepare(Interposer &interposer, int64_t count, int ranks) {
    std::string index = steps.load();
    if (index.size() < header_bytes || index[version_at] != 5)
        fail(TR_ERR_VALUE, "%s", "only BP5 output can be appended to; write to a new file");
    std::string known = formats.load(), map = empty_writer_map(ranks);
    Ends ends = end_of_steps(index, count);
    size_t kept = ends.index, whole = end_of_steps(index, INT64_MAX).index;
    size_t described = count > 0 ? end_of_formats(known) : 0;
    // The copy keeps the surplus steps, from which ADIOS2 learns where to cut the data files.
    steps.stage(index.substr(0, whole).insert(header_bytes, map));
    formats.stage(known.substr(0, described));
    interposer.substitute("md.idx", steps.copy);
    interposer.substitute("mmd.0", formats.copy);
    if (kept < index.size()) {
        steps.check(tr_file_extend(steps.file, int64_t(kept), true), "shorten");
        steps.check(tr_file_sync(steps.path.c_str()), "sync");
    }
    cut_metadata(metadata_path, ends.metadata);
    if (described < known.size())
        formats.check(tr_file_extend(formats.file, int64_t(described), true), "shorten");
    formats.file_bytes = formats.copy_bytes = int64_t(described);
    if (count == 0) return; // ADIOS2 then starts again with the header.
    steps.file_bytes = int64_t(kept);
    steps.copy_bytes = int64_t(kept + map.size());
}

void Index::publish_step() {
    formats.publish(durable);
    steps.publish(durable);
}

void Index::publish_header() {
    char header[header_bytes];
    if (steps.copy_bytes == 0) return;
    steps.check(tr_file_read(steps.copy, 0, header, sizeof header), "copy");
    steps.check(tr_file_write(steps.file, 0, header, sizeof header), "write");
}

} // namespace tailrace::bp
