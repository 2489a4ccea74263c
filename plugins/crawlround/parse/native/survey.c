/* A look at markup before it is parsed. */
#include "kernel.h"

/* A bit in each of the next eight bytes that is "<". */
static inline u64 openings(const u8 *at) {
    Lanes bytes;
    __builtin_memcpy(&bytes, at, 8);
    return (u64)(bytes == '<') & 0x0101010101010101;
}

/* Counts each "<" in `counts`, by the class of the two bytes after it. Lists those that are further than `far` from
 * the next one or the end, and returns their number. `data` has a NUL after it, as Python's bytes do. */
EXPORT size_t survey_tags(const u8 *data, size_t size, const u8 *classes, size_t far, size_t *counts, size_t *far_ones) {
    size_t found = 0, last = size;
    for (size_t at = 0; at < size; at += 8) {
        u8 tail[8] = {0};
        for (u64 left = openings(at + 8 <= size ? data + at : memcpy(tail, data + at, size - at)); left; left &= left - 1) {
            size_t tag = at + __builtin_ctzll(left) / 8;
            if (tag + 1 < size) counts[classes[data[tag + 1] << 8 | data[tag + 2]]]++;
            if (last + far < tag) far_ones[found++] = last;
            last = tag;
        }
    }
    if (last + far < size) far_ones[found++] = last;
    return found;
}

/* Lists the start and end of the distinct tags of one class, and returns their number. A tag is taken to
 * reach to the next "<". What follows its last ">" does not make it distinct. */
EXPORT size_t distinct_tags(const u8 *data, size_t size, const u8 *classes, u8 wanted, u64 seed, size_t *out) {
    Map seen = {0};
    size_t found = 0;
    for (size_t at = 0; at < size; at += 8) {
        u8 tail[8] = {0};
        for (u64 left = openings(at + 8 <= size ? data + at : memcpy(tail, data + at, size - at)); left; left &= left - 1) {
            size_t tag = at + __builtin_ctzll(left) / 8;
            if (tag + 1 == size || classes[data[tag + 1] << 8 | data[tag + 2]] != wanted) continue;
            const u8 *next = memchr(data + tag + 1, '<', size - tag - 1);
            size_t end = next ? (size_t)(next - data) : size, last = end;
            while (last > tag && data[last - 1] != '>') last--;
            i32 *known = map_at(&seen, mix_bytes(seed, data + tag, (last > tag ? last : end) - tag));
            if (*known < 0) *known = 0, *out++ = tag, *out++ = end, found++;
        }
    }
    free(seen.entries);
    return found;
}
