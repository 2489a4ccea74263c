/* What a model of blocks needs: hashed words, and sums over decision trees. */
#include "kernel.h"

/* For each of the texts, which end with NUL, the hashes of its first `most` words. `letters` folds case, and is 0
 * between words. A hash is never 0, which stays where a text has fewer words. */
EXPORT void hash_words(const u8 *text, size_t size, const u8 *letters, i32 most, i32 buckets, i32 *out) {
    for (const u8 *end = text + size; text < end; out += most) {
        for (i32 count = 0; count < most && *text;) {
            uint32_t hash = 2166136261u;
            if (!letters[*text]) { text++; continue; }
            while (letters[*text]) hash = (hash ^ letters[*text++]) * 16777619u;
            out[count++] = 1 + (i32)((u64)(hash * 2654435761u) * (buckets - 1) >> 32);
        }
        text = (const u8 *)memchr(text, 0, end - text) + 1;
    }
}

typedef struct { i32 feature; float value; } Fork; /* a leaf's value is its score */
enum { LANES = 8 };

/* Each tree is complete, and laid out as a heap from index 1. `rows` has `width` features for each score. */
EXPORT void sum_trees(const Fork *trees, i32 tree_count, i32 depth, const float *rows, i32 width, i32 count, float *scores) {
    for (i32 first = 0; first < count; first += LANES) {
        const float *lanes[LANES]; /* several rows at once, because each step must wait for the one before */
        float sums[LANES] = {0};
        for (int lane = 0; lane < LANES; lane++) lanes[lane] = rows + (size_t)MIN(first + lane, count - 1) * width;
        for (const Fork *tree = trees; tree < trees + ((size_t)tree_count << (depth + 1)); tree += 2 << depth) {
            uint32_t at[LANES] = {1, 1, 1, 1, 1, 1, 1, 1};
            for (int level = 0; level < depth; level++)
#pragma clang loop unroll(full)
                for (int lane = 0; lane < LANES; lane++)
                    at[lane] = 2 * at[lane] + (lanes[lane][tree[at[lane]].feature] > tree[at[lane]].value);
            for (int lane = 0; lane < LANES; lane++) sums[lane] += tree[at[lane]].value;
        }
        for (int lane = 0; lane < LANES && first + lane < count; lane++) scores[first + lane] = sums[lane];
    }
}
