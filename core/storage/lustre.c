#include "storage/lustre.h"

#include "storage/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The layouts below follow lustre_user.h: lov_user_md_v3 (version 1 ends before the pool),
 * lov_comp_md_v1 and lov_comp_md_entry_v1. */
typedef struct plain_layout {
    uint32_t magic, pattern;
    uint64_t object[2];
    uint32_t stripe_bytes;
    uint16_t stripe_count, first_target;
    char pool[16];
} plain_layout;

enum {
    MAGIC_PLAIN = 0x0BD10BD0,
    MAGIC_WITH_POOL = 0x0BD30BD0,
    MAGIC_COMPOSITE = 0x0BD60BD0,
    PATTERN_RAID0 = 1,
    PATTERN_OVERSTRIPING = 0x200,
    ANY_TARGET = 0xFFFF,
    MOST_STRIPES_AN_OST = 32, /* Counts of -1 to -32 are stored in 16 bits. */
    COMPOSITE_COUNT_AT = 14,
    COMPOSITE_BYTES = 32,
    ENTRY_FLAGS_AT = 4,
    ENTRY_START_AT = 8,
    ENTRY_OFFSET_AT = 24,
    ENTRY_BYTES = 48,
    ENTRY_IS_RESERVE = 0x40,
    LARGEST_ATTRIBUTE_BYTES = 65536
};

int tr_lustre_set_layout(int fd, const tr_layout *layout) {
    if (layout->stripe_bytes > UINT32_MAX || layout->stripe_count < -MOST_STRIPES_AN_OST ||
        layout->stripe_count > INT16_MAX)
        return EOVERFLOW;
    bool overstriped = layout->overstriped || layout->stripe_count < -1;
    plain_layout request = {.magic = layout->pool[0] ? MAGIC_WITH_POOL : MAGIC_PLAIN,
                            .pattern = PATTERN_RAID0 | (overstriped ? PATTERN_OVERSTRIPING : 0),
                            .stripe_bytes = (uint32_t)layout->stripe_bytes,
                            .stripe_count = (uint16_t)layout->stripe_count,
                            .first_target = ANY_TARGET};
    memcpy(request.pool, layout->pool, sizeof request.pool);
    return ioctl(fd, _IOW('f', 154, long), &request) == 0 ? 0 : errno;
}

static bool decode_plain(const char *data, size_t bytes, tr_layout *layout) {
    plain_layout plain = {0};
    memcpy(&plain, data, bytes < sizeof plain ? bytes : sizeof plain);
    if (plain.magic != MAGIC_PLAIN && plain.magic != MAGIC_WITH_POOL) return false;
    layout->stripe_count = (int16_t)plain.stripe_count;
    layout->overstriped = plain.pattern & PATTERN_OVERSTRIPING;
    layout->stripe_bytes = plain.stripe_bytes;
    if (plain.magic == MAGIC_WITH_POOL) memcpy(layout->pool, plain.pool, sizeof layout->pool - 1);
    return true;
}

static bool decode_composite(const char *data, size_t bytes, uint64_t at, tr_layout *layout) {
    uint32_t magic, flags, offset;
    uint16_t count;
    if (bytes < COMPOSITE_BYTES) return false;
    memcpy(&magic, data, sizeof magic);
    memcpy(&count, data + COMPOSITE_COUNT_AT, sizeof count);
    if (magic != MAGIC_COMPOSITE || bytes < COMPOSITE_BYTES + (size_t)count * ENTRY_BYTES)
        return false;
    layout->components = count;
    for (size_t i = count; i-- > 0;) {
        const char *entry = data + COMPOSITE_BYTES + i * ENTRY_BYTES;
        memcpy(&flags, entry + ENTRY_FLAGS_AT, sizeof flags);
        memcpy(&offset, entry + ENTRY_OFFSET_AT, sizeof offset);
        uint64_t start;
        memcpy(&start, entry + ENTRY_START_AT, sizeof start);
        if (!(flags & ENTRY_IS_RESERVE) && start <= at)
            return offset < bytes && decode_plain(data + offset, bytes - offset, layout);
    }
    return false;
}

static bool read_layout(const char *path, int64_t offset, tr_layout *layout) {
    *layout = (tr_layout){0};
    char *data = malloc(LARGEST_ATTRIBUTE_BYTES);
    ssize_t bytes = data ? getxattr(path, "lustre.lov", data, LARGEST_ATTRIBUTE_BYTES) : -1;
    bool known = bytes > 0 && (decode_plain(data, (size_t)bytes, layout) ||
                               decode_composite(data, (size_t)bytes, (uint64_t)offset, layout));
    free(data);
    return known;
}

bool tr_lustre_layout(const char *path, tr_layout *layout) {
    return read_layout(path, INT64_MAX, layout);
}

/* LL_IOC_GETOBDCOUNT, on a directory. It counts the OSTs when it is given 0. */
static int count_osts(const char *path) {
    tr_path directory;
    tr_path_directory(path, &directory);
    int fd = open(directory.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC), count[2] = {0};
    if (fd < 0) return 0;
    int code = ioctl(fd, _IOR('f', 168, long), count);
    close(fd);
    return code == 0 ? count[0] : 0;
}

bool tr_lustre_striping(const char *path, int64_t offset, tr_layout *layout) {
    if (!read_layout(path, offset, layout)) return false;
    if (layout->stripe_count < 0) layout->stripe_count *= -count_osts(path);
    return true;
}
