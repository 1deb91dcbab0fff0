// ADIOS2 throws on the rank whose write fails, between two messages, and leaves the other ranks
// waiting for ever. It never syncs its files either. So the system calls that it makes on one
// output directory pass through an interposer, which keeps a failure until the ranks can agree on
// it. Its calls on any other file, such as the application's own, go straight to the C library.
#ifndef TR_ADIOS2_INTERPOSER_HPP
#define TR_ADIOS2_INTERPOSER_HPP

#include <cstdint>
#include <map>
#include <string>

namespace tailrace::bp {

class Interposer {
  public:
    // Throws a Failure if ADIOS2's calls cannot be redirected.
    explicit Interposer(const std::string &directory);
    ~Interposer();
    Interposer(const Interposer &) = delete;
    Interposer &operator=(const Interposer &) = delete;

    // ADIOS2 is given a duplicate of `fd` when it opens the file `name`.
    void substitute(const std::string &name, int fd);
    // The errno of the first call that failed, or 0. Nothing is written after one.
    int failure() const;
    void sync();
    // What has been written so far stays.
    void commit();
    // Cut off what was written since, and write no more.
    void roll_back();

  private:
    friend struct Hooks;
    void note(int failed);

    std::string prefix;
    std::map<std::string, int> substitutes;
    std::map<int, int64_t> first_changes; // Of each open file, since the last commit.
    int code = 0;
};

} // namespace tailrace::bp
#endif
