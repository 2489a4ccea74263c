/* A look at markup before it is parsed. `classes` has a class for each pair of bytes that may follow a "<". */
#include "kernel.h"

enum { BYTE_PAIRS = 1 << 16 };

/* A bit in each of the eight bytes from `at` that is "<". */
static inline u64 openings(const u8 *data, size_t size, size_t at) {
    Lanes bytes = {0};
    if (at + 8 <= size) {
        __builtin_memcpy(&bytes, data + at, 8);
    } else {
        memcpy(&bytes, data + at, size - at);
    }
    return (u64)(bytes == '<') & 0x0101010101010101;
}

/* For a "<" that is not the last byte. */
static inline u8 class_at(const u8 *data, size_t size, size_t tag, const u8 *classes) {
    u8 second = tag + 2 < size ? data[tag + 2] : 0;
    return classes[data[tag + 1] << 8 | second];
}

/* Counts each "<" by its class. Lists those that are further than `far` from the next one or the end, and returns
 * their number. */
EXPORT i64 survey_tags(const u8 *data, size_t size, const u8 *classes, size_t classes_size, size_t far, u64 *counts,
                       size_t counts_size, u64 *far_ones, size_t far_ones_size) {
    if (classes_size != BYTE_PAIRS || !far || far_ones_size < size / far) {
        return MISFIT;
    }
    size_t found = 0;
    size_t last = size;
    for (size_t at = 0; at < size; at += 8) {
        for (u64 left = openings(data, size, at); left; left &= left - 1) {
            size_t tag = at + __builtin_ctzll(left) / 8;
            if (tag + 1 < size) {
                u8 class = class_at(data, size, tag, classes);
                if (class >= counts_size) {
                    return MISFIT;
                }
                counts[class]++;
            }
            if (last + far < tag) {
                far_ones[found++] = last;
            }
            last = tag;
        }
    }
    if (last + far < size) {
        far_ones[found++] = last;
    }
    return found;
}

/* What follows a tag's last ">" does not make it distinct. */
static u64 hash_tag(u64 seed, const u8 *tag, size_t size) {
    size_t closed = size;
    while (closed && tag[closed - 1] != '>') {
        closed--;
    }
    return mix_bytes(seed, tag, closed ? closed : size);
}

/* Lists the start and end of the distinct tags of one class, and returns their number. A tag is taken to reach to
 * the next "<". */
EXPORT i64 distinct_tags(const u8 *data, size_t size, const u8 *classes, size_t classes_size, u8 wanted, u64 seed,
                         u64 *out, size_t out_size) {
    if (classes_size != BYTE_PAIRS) {
        return MISFIT;
    }
    Map seen = {0};
    size_t found = 0;
    for (size_t at = 0; at < size; at += 8) {
        for (u64 left = openings(data, size, at); left; left &= left - 1) {
            size_t tag = at + __builtin_ctzll(left) / 8;
            if (tag + 1 == size || class_at(data, size, tag, classes) != wanted) {
                continue;
            }
            const u8 *next = memchr(data + tag + 1, '<', size - tag - 1);
            size_t end = next ? (size_t)(next - data) : size;
            i32 *known = map_at(&seen, hash_tag(seed, data + tag, end - tag));
            if (*known >= 0) {
                continue;
            }
            if (2 * found + 2 > out_size) {
                free(seen.entries);
                return MISFIT;
            }
            *known = 0;
            out[2 * found] = tag;
            out[2 * found + 1] = end;
            found++;
        }
    }
    free(seen.entries);
    return found;
}
