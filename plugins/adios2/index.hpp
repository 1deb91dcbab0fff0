// A BP5 step exists once md.idx lists it and mmd.0 describes its metadata. ADIOS2 changes both in
// an order that a kill, or another rank's failure, leaves unreadable. So while it appends it works
// on copies in memory, and the files get each step when all of its data is stored.
#ifndef TR_ADIOS2_INDEX_HPP
#define TR_ADIOS2_INDEX_HPP

#include "adios2/interposer.hpp"

namespace tailrace::bp {

// For rank 0. Its methods throw Failure.
class Index {
  public:
    Index(const std::string &directory, bool sync);
    // Before ADIOS2 opens the output on so many ranks: keep so many steps, and make the copies.
    void prepare(Interposer &interposer, int64_t count, int ranks);
    void publish_step();
    // The header tells readers whether a writer is at work.
    void publish_header();

  private:
    // A file that only grows, and its copy.
    struct Staged {
        ~Staged();
        std::string load();
        void stage(const std::string &contents);
        void publish(bool sync);
        void check(int code, const char *action) const;

        std::string path;
        int file = -1, copy = -1;
        int64_t least_bytes = 0;
        int64_t file_bytes = 0, copy_bytes = 0; // Where the next step starts in each.
    };
    Staged steps, formats;
    std::string metadata_path;
    bool durable;
};

} // namespace tailrace::bp
#endif
