/* ISO C leaves the name `access` to programs, and PDI's own tests use it. The dynamic linker would
 * send the library's calls to such a function, so they go to this hidden one. */
#include <fcntl.h>
#include <unistd.h>

__attribute__((visibility("hidden"))) int access(const char *name, int type) {
    return faccessat(AT_FDCWD, name, type, 0);
}
