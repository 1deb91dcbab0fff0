// The file NAME.sst, which tells readers where to connect. ADIOS2 writes it as NAME.tmp and renames
// that, with no regard for who can read it or for what has either name.
#ifndef TR_SST_CONTACT_FILE_HPP
#define TR_SST_CONTACT_FILE_HPP

#include <string>

namespace tailrace::sst {

class ContactFile {
  public:
    // Creates NAME.tmp for its owner alone, and keeps it locked. Throws a Failure if NAME.sst
    // belongs to a running stream, or if either name has some other file.
    explicit ContactFile(const std::string &name);
    // Removes the file, unless ADIOS2 has.
    ~ContactFile();
    ContactFile(const ContactFile &) = delete;
    ContactFile &operator=(const ContactFile &) = delete;

    // Throws unless ADIOS2, which ignores a failure there, has written and renamed the file.
    void check_published() const;

  private:
    bool is_at(const std::string &path) const;

    std::string temporary, published;
    int fd = -1;
};

} // namespace tailrace::sst
#endif
