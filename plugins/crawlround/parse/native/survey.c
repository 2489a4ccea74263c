/* A look at markup before it is parsed. */
#include "kernel.h"

typedef u8 Lanes __attribute__((vector_size(8)));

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
