// SST's sockets belong to its library EVPath, which has one set of them for the whole process. Left
// to itself, that listens on every interface, waits for ever for a peer that has stopped, reseeds
// the application's random numbers, and registers names with a server on the internet. So those of
// its calls to the C library are redirected.
#ifndef TR_SST_NETWORK_HPP
#define TR_SST_NETWORK_HPP

#include <chrono>
#include <optional>
#include <string>
#include <sys/types.h>

namespace tailrace::sst {

using Timeout = std::optional<std::chrono::duration<double>>; // None: for ever.

// One stream's use of the sockets. The longest timeout of those that exist applies to all.
class Network {
  public:
    // An empty `interface` is all of them. Throws a Failure if this node lacks it, if another
    // stream has another, or if the calls cannot be redirected.
    Network(const std::string &interface, Timeout timeout);
    ~Network();
    Network(const Network &) = delete;
    Network &operator=(const Network &) = delete;

    const std::string interface;
    const Timeout timeout;
};

// One of EVPath's connections. EVPath may close it at any time, and its number be used again.
class Socket {
  public:
    // The one that this thread has written to since it last asked, if any.
    static Socket last_written();
    bool is_connected() const;
    // EVPath then finds what it would if the peer had died.
    void disconnect() const;

  private:
    int duplicate() const;

    int fd = -1;
    ino_t inode = 0;
};

} // namespace tailrace::sst
#endif
