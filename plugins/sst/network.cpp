#include "sst/network.hpp"

#include "adios2_common/file.hpp"
#include "adios2_common/imports.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <mutex>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <random>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <utility>

namespace tailrace::sst {
namespace {

// EVPath's thread makes calls too. The state is never destroyed, as that may outlive main().
struct Registry {
    std::mutex mutex;
    std::vector<const Network *> networks;
    in_addr address{}; // To listen on, while there are networks.
};

Registry &registry() {
    static auto *const only = new Registry;
    return *only;
}

using Lock = std::lock_guard<std::mutex>;

thread_local int last_written_fd = -1;

template <typename Function> Function *original(const char *name) {
    return reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
}

// As poll() takes it: -1 is for ever.
int timeout_milliseconds() {
    Lock lock(registry().mutex);
    double longest = -1;
    for (const Network *network : registry().networks) {
        if (!network->timeout) return -1;
        longest = std::max(longest, 1 + 1000 * network->timeout->count());
    }
    return int(std::min<double>(longest, INT_MAX));
}

bool blocks(int fd) { return !(fcntl(fd, F_GETFL) & O_NONBLOCK); }

// Disconnects a peer that makes no room, or sends nothing, in that time.
bool wait_for_peer(int fd, short event, int milliseconds) {
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
    pollfd wanted{fd, event, 0};
    int ready = 0;
    while ((ready = poll(&wanted, 1, milliseconds)) < 0 && errno == EINTR) {
        std::chrono::duration<double, std::milli> left = end - std::chrono::steady_clock::now();
        milliseconds = int(std::max(0.0, left.count()));
    }
    if (ready != 0) return true;
    shutdown(fd, SHUT_RDWR);
    errno = ETIMEDOUT;
    return false;
}

// EVPath holds a lock that every step needs while it writes. It goes on after a short write, but
// takes a signal for a broken connection.
ssize_t timed_writev(int fd, const iovec *pieces, int count) {
    static auto *const call = original<decltype(writev)>("writev");
    last_written_fd = fd;
    int milliseconds = timeout_milliseconds();
    if (milliseconds < 0 || !blocks(fd)) return call(fd, pieces, count);
    msghdr message{};
    message.msg_iov = const_cast<iovec *>(pieces);
    message.msg_iovlen = size_t(count);
    for (;;) {
        ssize_t sent = sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno == ENOTSOCK) return call(fd, pieces, count);
        if (sent >= 0 || errno != EAGAIN) return sent;
        if (!wait_for_peer(fd, POLLOUT, milliseconds)) return -1;
    }
}

// It also holds that lock while it reads the rest of a message that has begun to arrive.
ssize_t timed_read(int fd, void *data, size_t bytes) {
    static auto *const call = original<decltype(read)>("read");
    int milliseconds = timeout_milliseconds();
    if (milliseconds >= 0 && blocks(fd) && !wait_for_peer(fd, POLLIN, milliseconds)) return -1;
    return call(fd, data, bytes);
}

// With SO_LINGER, close() waits a minute for a reader that has stopped. Without it, the kernel
// sends what is left in the background.
int set_option_but_linger(int fd, int level, int name, const void *value, socklen_t bytes) {
    static auto *const call = original<decltype(setsockopt)>("setsockopt");
    return level == SOL_SOCKET && name == SO_LINGER ? 0 : call(fd, level, name, value, bytes);
}

// SST's NetworkInterface only chooses the address that readers are told.
int bind_to_interface(int fd, const sockaddr *address, socklen_t bytes) {
    static auto *const call = original<decltype(bind)>("bind");
    if (address->sa_family != AF_INET) return call(fd, address, bytes);
    sockaddr_in narrowed{};
    memcpy(&narrowed, address, sizeof narrowed);
    Lock lock(registry().mutex);
    if (!registry().networks.empty() && narrowed.sin_addr.s_addr == INADDR_ANY)
        narrowed.sin_addr = registry().address;
    return call(fd, reinterpret_cast<sockaddr *>(&narrowed), sizeof narrowed);
}

// EVPath draws port numbers. It needs no more than that they differ between processes.
int own_rand() {
    thread_local std::minstd_rand generator{std::random_device{}()};
    return int(generator());
}
long own_lrand48() { return own_rand(); }
double own_drand48() { return own_rand() / (std::minstd_rand::max() + 1.0); }
void keep_rand_seed(unsigned /*seed*/) {}
void keep_rand48_seed(long /*seed*/) {}

// The names of EVPath's attributes are hashed locally. The server only keeps a list of them.
hostent *no_atom_server(const char * /*name*/) { return nullptr; }

template <typename Function> bool redirect(const char *library, const char *symbol, Function *to) {
    return tr_redirect_import(library, symbol, reinterpret_cast<void *>(to)) > 0;
}

bool install() {
    redirect("atl.so", "gethostbyname", no_atom_server);
    redirect("evpath", "srand", keep_rand_seed);
    redirect("evpath", "srand48", keep_rand48_seed);
    redirect("evpath", "rand", own_rand);
    redirect("evpath", "lrand48", own_lrand48);
    redirect("evpath", "drand48", own_drand48);
    return redirect("evpath", "writev", timed_writev) && redirect("evpath", "read", timed_read) &&
           redirect("evpath", "setsockopt", set_option_but_linger) &&
           redirect("evpath", "bind", bind_to_interface);
}

// EVPath would go on with another interface. It takes the first whose name begins with the one
// given, so the address must be found in the same way.
in_addr address_of(const std::string &interface) {
    ifaddrs *all = nullptr;
    std::optional<in_addr> first;
    std::string names;
    bool exists = false;
    if (getifaddrs(&all) != 0) all = nullptr;
    for (const ifaddrs *one = all; one; one = one->ifa_next) {
        if (!one->ifa_addr || one->ifa_addr->sa_family != AF_INET) continue;
        names += std::string(" ") + one->ifa_name;
        exists |= interface == one->ifa_name;
        if (!first && strncmp(one->ifa_name, interface.c_str(), interface.size()) == 0)
            first = reinterpret_cast<const sockaddr_in *>(one->ifa_addr)->sin_addr;
    }
    if (all) freeifaddrs(all);
    if (!exists || !first)
        bp::fail(
            TR_ERR_VALUE,
            "this node has no interface '%s' with an IPv4 address; set `interface` to one of%s",
            interface.c_str(), names.c_str());
    return *first;
}

} // namespace

Network::Network(const std::string &interface, Timeout timeout)
    : interface(interface), timeout(timeout) {
    static const bool installed = install();
    if (!installed)
        bp::fail(TR_ERR_PLUGIN, "%s",
                 "this ADIOS2 cannot be kept from waiting for ever for a reader, since its system "
                 "calls cannot be redirected; use an ADIOS2 with shared libraries");
    in_addr address = interface.empty() ? in_addr{INADDR_ANY} : address_of(interface);
    Lock lock(registry().mutex);
    if (!registry().networks.empty() && registry().networks.front()->interface != interface)
        bp::fail(TR_ERR_VALUE, "%s",
                 "another stream listens on another interface, and SST has one port for all; give "
                 "them the same `interface`");
    registry().address = address;
    registry().networks.push_back(this);
}

Network::~Network() {
    Lock lock(registry().mutex);
    std::vector<const Network *> &networks = registry().networks;
    networks.erase(std::find(networks.begin(), networks.end(), this));
}

Socket Socket::last_written() {
    Socket socket;
    struct stat facts = {};
    int fd = std::exchange(last_written_fd, -1);
    if (fstat(fd, &facts) != 0 || !S_ISSOCK(facts.st_mode)) return socket;
    socket.fd = fd;
    socket.inode = facts.st_ino;
    return socket;
}

// The copy stays this socket between the check and its use. -1 if it has been closed.
int Socket::duplicate() const {
    struct stat facts = {};
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || (fstat(copy, &facts) == 0 && S_ISSOCK(facts.st_mode) && facts.st_ino == inode))
        return copy;
    close(copy);
    return -1;
}

bool Socket::is_connected() const {
    pollfd ended{duplicate(), POLLRDHUP, 0};
    if (ended.fd < 0) return false;
    bool connected = poll(&ended, 1, 0) <= 0;
    close(ended.fd);
    return connected;
}

void Socket::disconnect() const {
    int copy = duplicate();
    if (copy < 0) return;
    shutdown(copy, SHUT_RDWR);
    close(copy);
}

} // namespace tailrace::sst
