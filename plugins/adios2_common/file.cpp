#include "adios2_common/file.hpp"

#include <algorithm>
#include <cstdio>

namespace tailrace::bp {

File::File(const tr_open &how)
    : path(how.path), comm(how.comm),
      adios(comm == MPI_COMM_NULL ? adios2::ADIOS() : adios2::ADIOS(comm)),
      io(adios.DeclareIO("tailrace")) {
    if (comm == MPI_COMM_NULL) return;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
}

std::string plain(const std::string &message) {
    std::string text;
    size_t body = message.find("> : ");
    for (size_t at = body == std::string::npos ? 0 : body + 4; at < message.size(); at++)
        if (message[at] == '\033')
            at = std::min(message.find('m', at), message.size());
        else
            text += message[at] == '\n' ? ' ' : message[at];
    return text.erase(text.find_last_not_of(' ') + 1);
}

void describe(char *text, size_t size) {
    (void)snprintf(text, size, "ADIOS2 %s", ADIOS2_VERSION_STR);
}

} // namespace tailrace::bp
