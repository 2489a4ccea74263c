/* Numbers the words of many passages, and counts them in each. */
#include "kernel.h"

/* Hashes the word at `*at`, and moves on to its end. */
static inline u64 pass_word(const u8 **at, u64 hash) {
    for (;; *at += 8) {
        Lanes bytes;
        __builtin_memcpy(&bytes, *at, 8);
        u64 stops = (u64)(bytes <= ' ');
        if (stops) return *at += __builtin_ctzll(stops) / 8, mix(hash, (u64)bytes & ((stops & -stops) - 1));
        hash = mix(hash, (u64)bytes);
    }
}

/* `text` has spaces between words, a NUL after each passage, and 8 bytes to spare. Words are numbered as they first
 * appear. Fills in the numbers, where each passage `ends` among them, and the distinct words as Arrow lays strings out.
 * Returns how many of those there are. */
EXPORT i32 number_words(const u8 *text, size_t size, u64 seed, i32 *sequence, i32 *ends, u8 *distinct, i32 *offsets) {
    Map numbers = {0};
    i32 count = 0, known = offsets[0] = 0;
    for (const u8 *at = text; at < text + size; at++) {
        if (*at > ' ') {
            const u8 *word = at;
            i32 *number = map_at(&numbers, pass_word(&at, seed));
            if (*number < 0) {
                memcpy(distinct + offsets[known], word, at - word);
                offsets[known + 1] = offsets[known] + (at - word), *number = known++;
            }
            sequence[count++] = *number;
        }
        if (!*at) *ends++ = count;
    }
    free(numbers.entries);
    return known;
}

/* Lists each passage's distinct words in order, as passage * `size` + word, with their counts, and returns how many.
 * `tallies` and `seen` are zeros to work in: a number and a bit for each of `size` words. */
EXPORT size_t count_words(const i32 *sequence, const i32 *starts, i32 passages, i32 size, i32 *tallies, u64 *seen,
                          int64_t *pairs, i32 *counts) {
    size_t found = 0;
    for (i32 passage = 0; passage < passages; passage++) {
        const i32 *word = sequence + starts[passage], *end = sequence + starts[passage + 1];
        if (word == end) continue;
        for (; word < end; word++) tallies[*word]++, seen[*word >> 6] |= (u64)1 << (*word & 63);
        for (i32 group = 0; group <= size >> 6; group++)
            for (; seen[group]; seen[group] &= seen[group] - 1) {
                i32 each = group << 6 | __builtin_ctzll(seen[group]);
                pairs[found] = (int64_t)passage * size + each, counts[found++] = tallies[each], tallies[each] = 0;
            }
    }
    return found;
}
