// What becomes of a stream's readers. ADIOS2 tells nothing of them, and waits for ever for one that
// dies or stops while it joins, or that keeps a step at the end. So SST's calls to EVPath are
// redirected to follow them. All of their control messages go to rank 0.
#ifndef TR_SST_READERS_HPP
#define TR_SST_READERS_HPP

#include "sst/network.hpp"

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <set>

namespace tailrace::sst {

class Readers {
  public:
    // `queue_steps` is the most that can be unfinished. Throws a Failure if the calls cannot be
    // redirected.
    Readers(Timeout timeout, size_t queue_steps);
    ~Readers();
    Readers(const Readers &) = delete;
    Readers &operator=(const Readers &) = delete;

    // Make a call in which ADIOS2 admits the readers that wait: Open() or EndStep().
    void admit_during(const std::function<void()> &call);
    // Make the call to Close(), and disconnect the readers once none has finished a step for the
    // length of the timeout.
    void dismiss_during(const std::function<void()> &call);
    // How many steps some reader has finished. None if the messages could not be followed.
    std::optional<int64_t> finished_steps() const;

  private:
    friend struct Hooks;
    struct Reader {
        Socket socket;
        bool active = false;
    };
    void note_finished(uint32_t step);

    Timeout timeout;
    size_t queue_steps;
    std::map<void *, Reader> readers; // By SST's own pointer to each, which its messages carry.
    std::set<uint32_t> recent_steps;  // Finished by one reader, and perhaps yet to be by another.
    int64_t finished = 0;
    std::condition_variable changed;
};

} // namespace tailrace::sst
#endif
