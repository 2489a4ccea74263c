/* The kernel does what is too slow in Python, and decides nothing: it knows no tag, class name or word.
 * It needs no headers of Python, lexbor or the C library, so one build serves every Python on a platform.
 * Each array that Python passes comes with its number of items. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

typedef uint8_t u8;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;
typedef u8 Lanes __attribute__((vector_size(8)));

/* What an exported function returns if its arguments do not fit one another. */
enum { MISFIT = -1 };

void *realloc(void *, size_t);
void free(void *);
void *memchr(const void *, int, size_t);
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);

typedef struct {
    const u8 *data;
    size_t size;
} Bytes;

typedef struct {
    u8 *data;
    size_t size;
    size_t capacity;
    size_t unpoisoned; /* only under the address sanitizer */
} Buffer;

typedef struct {
    u64 key;
    i32 value;
} Entry;

typedef struct {
    Entry *entries;
    size_t size;
    size_t capacity;
} Map;

/* containers.c */
void *reallocate(void *memory, size_t size);
void grow_buffer(Buffer *buffer, size_t needed);
void free_buffer(Buffer *buffer);
void append_number(Buffer *buffer, i64 number);
void append_clean(Buffer *buffer, Bytes value);
i32 *map_at(Map *map, u64 key);
void map_clear(Map *map);

static inline i64 smaller(i64 a, i64 b) {
    return a < b ? a : b;
}

static inline i64 larger(i64 a, i64 b) {
    return a > b ? a : b;
}

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define POISONS_SLACK
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(POISONS_SLACK)
void __asan_poison_memory_region(void const volatile *, size_t);
void __asan_unpoison_memory_region(void const volatile *, size_t);

/* A buffer has more capacity than was asked for. Poisoned, that slack hides no overrun from the sanitizer. */
static inline void poison_from(Buffer *buffer, size_t end) {
    if (end < buffer->unpoisoned) {
        __asan_poison_memory_region(buffer->data + end, buffer->unpoisoned - end);
    } else {
        __asan_unpoison_memory_region(buffer->data + buffer->unpoisoned, end - buffer->unpoisoned);
    }
    buffer->unpoisoned = end;
}
#else
static inline void poison_from(Buffer *buffer, size_t end) {
    (void)buffer;
    (void)end;
}
#endif

/* Memory for `size` more bytes at a buffer's end, which are not yet counted. */
static inline u8 *room(Buffer *buffer, size_t size) {
    if (buffer->size + size >= buffer->capacity) {
        grow_buffer(buffer, buffer->size + size);
    }
    poison_from(buffer, buffer->size + size);
    return buffer->data + buffer->size;
}

static inline void append(Buffer *buffer, const void *data, size_t size) {
    u8 *start = room(buffer, size);
    if (size) {
        memcpy(start, data, size);
    }
    buffer->size += size;
}

static inline void append_byte(Buffer *buffer, u8 byte) {
    *room(buffer, 1) = byte;
    buffer->size++;
}

/* Whether a byte of UTF-8 is the first of its character. */
static inline bool starts_character(u8 byte) {
    return (byte & 0xC0) != 0x80;
}

static inline u64 mix(u64 hash, u64 value) {
    __uint128_t product = (__uint128_t)(hash ^ value ^ 0x243F6A8885A308D3) * 0x9E3779B97F4A7C15;
    return (u64)product ^ (u64)(product >> 64);
}

static inline u64 mix_bytes(u64 hash, const u8 *data, size_t size) {
    hash = mix(hash, size);
    size_t at = 0;
    for (; at + 8 <= size; at += 8) {
        u64 word;
        __builtin_memcpy(&word, data + at, 8);
        hash = mix(hash, word);
    }
    u64 rest = 0;
    for (; at < size; at++) {
        rest = rest << 8 | data[at];
    }
    return mix(hash, rest);
}
