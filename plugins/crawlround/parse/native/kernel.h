/* The kernel does what is too slow in Python, and decides nothing: it knows no tag, class name or word.
 * It needs no headers of Python, lexbor or the C library, so one build serves every Python on a platform.
 * walker.py mirrors the structures that Python sees. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
typedef uint8_t u8;
typedef int32_t i32;
typedef uint64_t u64;
typedef u8 Lanes __attribute__((vector_size(8)));

void *realloc(void *, size_t), free(void *), *memchr(const void *, int, size_t);
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);

typedef struct { const u8 *data; size_t size; } Bytes;
typedef struct { u8 *data; size_t size, capacity; } Buffer;
typedef struct { struct Entry { u64 key; i32 value; } *entries; size_t size, capacity; } Map;

/* Memory for `size` more bytes at a buffer's end, which are not yet counted. */
static inline u8 *room(Buffer *buffer, size_t size) {
    if (buffer->size + size >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->size + size) + 4096;
        if (!(buffer->data = realloc(buffer->data, buffer->capacity))) __builtin_trap();
    }
    return buffer->data + buffer->size;
}

static inline void *append(Buffer *buffer, const void *data, size_t size) {
    u8 *start = room(buffer, size);
    if (size) memcpy(start, data, size);
    buffer->size += size;
    return start;
}

static inline void append_byte(Buffer *buffer, u8 byte) { *room(buffer, 1) = byte, buffer->size++; }

static inline u64 mix(u64 hash, u64 value) {
    __uint128_t product = (__uint128_t)(hash ^ value ^ 0x243F6A8885A308D3) * 0x9E3779B97F4A7C15;
    return (u64)product ^ (u64)(product >> 64);
}

static inline u64 mix_bytes(u64 hash, const u8 *data, size_t size) {
    u64 word;
    for (hash = mix(hash, size); size >= 8; data += 8, size -= 8) __builtin_memcpy(&word, data, 8), hash = mix(hash, word);
    for (word = 0; size; size--) word = word << 8 | data[size - 1];
    return mix(hash, word);
}

/* Where a key's value is. That of a new key is -1. */
i32 *map_at(Map *map, u64 key);
void map_clear(Map *map);
void append_number(Buffer *buffer, int64_t number);
/* Without control characters, which separate what is handed to Python. */
void append_clean(Buffer *buffer, Bytes value);
