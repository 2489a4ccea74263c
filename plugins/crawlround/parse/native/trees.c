/* What a model of blocks needs: hashed words, and sums over decision trees. */
#include "interface.h"

enum { LANES = 8, MAX_DEPTH = 20 };

static void hash_first_words(const u8 *text, const u8 *end, const u8 *letters, i32 buckets, i32 *out, size_t most) {
    size_t count = 0;
    while (count < most && text < end) {
        if (!letters[*text]) {
            text++;
            continue;
        }
        u32 hash = 2166136261u;
        for (; text < end && letters[*text]; text++) {
            hash = (hash ^ letters[*text]) * 16777619u;
        }
        out[count++] = 1 + (i32)((u64)(hash * 2654435761u) * (buckets - 1) >> 32);
    }
}

/* For each of the texts, which end with NUL, the hashes of its first `most` words. `letters` folds case, and is 0
 * between words. A hash is never 0, which stays where a text has fewer words. Returns the number of texts. */
EXPORT i64 hash_words(const u8 *text, size_t size, const u8 *letters, size_t letters_size, size_t most, i32 buckets,
                      i32 *out, size_t out_size) {
    if (letters_size != 256 || buckets < 1) {
        return MISFIT;
    }
    size_t count = 0;
    for (size_t at = 0; at < size; count++) {
        const u8 *end = memchr(text + at, 0, size - at);
        if (!end || (count + 1) * most > out_size) {
            return MISFIT;
        }
        hash_first_words(text + at, end, letters, buckets, out + count * most, most);
        at = end - text + 1;
    }
    return count;
}

/* Several rows at once, because each step must wait for the one before. */
static inline void add_tree(const Fork *tree, i32 depth, const float **rows, float *sums) {
    u32 at[LANES] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (int level = 0; level < depth; level++) {
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            const Fork *fork = &tree[at[lane]];
            at[lane] = 2 * at[lane] + (rows[lane][fork->feature] > fork->value);
        }
    }
    for (int lane = 0; lane < LANES; lane++) {
        sums[lane] += tree[at[lane]].value;
    }
}

/* Each tree is complete, and laid out as a heap from index 1. `rows` has `width` features for each score.
 * Returns the number of scores. */
EXPORT i64 sum_trees(const Fork *forks, size_t fork_count, i32 depth, const float *rows, size_t rows_size, size_t width,
                     float *scores, size_t count) {
    if ((u32)depth > MAX_DEPTH || fork_count % (2 << depth) || rows_size != width * count) {
        return MISFIT;
    }
    u32 last_feature = 0;
    for (size_t at = 0; at < fork_count; at++) {
        last_feature = (u32)forks[at].feature > last_feature ? (u32)forks[at].feature : last_feature;
    }
    if (last_feature >= width) {
        return MISFIT;
    }
    for (size_t first = 0; first < count; first += LANES) {
        const float *lanes[LANES];
        float sums[LANES] = {0};
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] = rows + smaller(first + lane, count - 1) * width;
        }
        for (size_t at = 0; at < fork_count; at += 2 << depth) {
            add_tree(forks + at, depth, lanes, sums);
        }
        for (int lane = 0; lane < LANES && first + lane < count; lane++) {
            scores[first + lane] = sums[lane];
        }
    }
    return count;
}
