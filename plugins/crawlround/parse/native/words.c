/* Numbers the words of many passages, and counts them in each. */
#include "kernel.h"

enum { SPARE = 8 };

/* Hashes the word at `*at`, eight bytes at a time, and moves on to its end. */
static inline u64 pass_word(const u8 **at, u64 hash) {
    while (true) {
        Lanes bytes;
        __builtin_memcpy(&bytes, *at, 8);
        u64 stops = (u64)(bytes <= ' ');
        if (stops) {
            *at += __builtin_ctzll(stops) / 8;
            return mix(hash, (u64)bytes & ((stops & -stops) - 1));
        }
        hash = mix(hash, (u64)bytes);
        *at += 8;
    }
}

/* `text` has spaces between words, a NUL after each passage, and then 8 spare bytes. Words are numbered as they first
 * appear. Fills in the numbers, where each passage `ends` among them, and the distinct words as Arrow lays strings out.
 * Returns how many of those there are. */
EXPORT i64 number_words(const u8 *text, size_t text_size, u64 seed, i32 *sequence, size_t sequence_size, i32 *ends,
                        size_t ends_size, u8 *distinct, size_t distinct_size, i32 *offsets, size_t offsets_size) {
    if (text_size < SPARE || text_size > INT32_MAX) {
        return MISFIT;
    }
    size_t size = text_size - SPARE;
    bool has_room = sequence_size >= size / 2 && offsets_size > size / 2 && distinct_size >= size;
    if (!has_room || (size && text[size - 1])) {
        return MISFIT;
    }
    Map numbers = {0};
    size_t passages = 0;
    i32 count = 0;
    i32 known = 0;
    offsets[0] = 0;
    for (const u8 *at = text; at < text + size; at++) {
        if (*at > ' ') {
            const u8 *word = at;
            i32 *number = map_at(&numbers, pass_word(&at, seed));
            if (*number < 0) {
                memcpy(distinct + offsets[known], word, at - word);
                offsets[known + 1] = offsets[known] + (at - word);
                *number = known++;
            }
            sequence[count++] = *number;
        }
        if (!*at) {
            if (passages < ends_size) {
                ends[passages] = count;
            }
            passages++;
        }
    }
    free(numbers.entries);
    return passages == ends_size ? known : MISFIT;
}

/* How often each word stands in one passage, and a bit for each that does. Both are zeros between passages. */
typedef struct {
    i32 *tallies;
    u64 *seen;
    size_t size;
} Tally;

static bool add_words(Tally tally, const i32 *word, const i32 *end) {
    for (; word < end; word++) {
        if ((size_t)*word >= tally.size) {
            return false;
        }
        tally.tallies[*word]++;
        tally.seen[*word / 64] |= (u64)1 << *word % 64;
    }
    return true;
}

/* Empties the tally into `pairs` and `counts`, and returns the number of distinct words. */
static size_t take_words(Tally tally, i64 passage, i64 *pairs, i32 *counts) {
    size_t found = 0;
    for (size_t group = 0; group <= tally.size / 64; group++) {
        for (; tally.seen[group]; tally.seen[group] &= tally.seen[group] - 1) {
            size_t word = 64 * group + __builtin_ctzll(tally.seen[group]);
            pairs[found] = passage * tally.size + word;
            counts[found] = tally.tallies[word];
            tally.tallies[word] = 0;
            found++;
        }
    }
    return found;
}

static void *zeros(size_t size) {
    return memset(reallocate(NULL, size), 0, size);
}

/* Lists each passage's distinct words in order, as passage * `words` + word, with their counts, and returns how many.
 * `starts` has the start of each passage in `sequence`, and the end of the last. */
EXPORT i64 count_words(const i32 *sequence, size_t sequence_size, const i32 *starts, size_t starts_size, size_t words,
                       i64 *pairs, size_t pairs_size, i32 *counts, size_t counts_size) {
    if (pairs_size < sequence_size || counts_size < sequence_size || words > INT32_MAX) {
        return MISFIT;
    }
    Tally tally = {zeros((words + 1) * sizeof(i32)), zeros((words / 64 + 1) * sizeof(u64)), words};
    i64 found = 0;
    for (size_t passage = 0; passage + 1 < starts_size; passage++) {
        size_t start = starts[passage];
        size_t end = starts[passage + 1];
        if (start > end || end > sequence_size || !add_words(tally, sequence + start, sequence + end)) {
            found = MISFIT;
            break;
        }
        if (start < end) {
            found += take_words(tally, passage, pairs + found, counts + found);
        }
    }
    free(tally.tallies);
    free(tally.seen);
    return found;
}
