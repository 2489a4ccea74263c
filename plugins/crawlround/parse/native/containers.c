/* Growing buffers, and a hash table. */
#include "kernel.h"

enum { FIRST_MAP_CAPACITY = 1024, LEAST_SLACK = 4096 };

void *reallocate(void *memory, size_t size) {
    memory = realloc(memory, size);
    if (!memory) {
        __builtin_trap();
    }
    return memory;
}

void grow_buffer(Buffer *buffer, size_t needed) {
    buffer->capacity = 2 * needed + LEAST_SLACK;
    buffer->data = reallocate(buffer->data, buffer->capacity);
    buffer->unpoisoned = buffer->capacity;
}

void free_buffer(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

/* In decimal. A negative number is written as 0. */
void append_number(Buffer *buffer, i64 number) {
    u8 digits[20];
    size_t first = sizeof digits;
    u64 rest = larger(number, 0);
    do {
        first--;
        digits[first] = '0' + rest % 10;
        rest /= 10;
    } while (rest);
    append(buffer, digits + first, sizeof digits - first);
}

/* Without control characters, which separate what is handed to Python. */
void append_clean(Buffer *buffer, Bytes value) {
    u8 *out = room(buffer, value.size);
    for (size_t at = 0; at < value.size; at++) {
        u8 byte = value.data[at];
        if (byte >= ' ' || byte == '\t' || byte == '\n' || byte == '\r') {
            *out++ = byte;
        }
    }
    buffer->size = out - buffer->data;
}

static Entry *find(const Map *map, u64 key) {
    size_t at = key & (map->capacity - 1);
    while (map->entries[at].key && map->entries[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->entries[at];
}

static void grow_map(Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? 4 * old.capacity : FIRST_MAP_CAPACITY;
    map->entries = reallocate(NULL, map->capacity * sizeof(Entry));
    memset(map->entries, 0, map->capacity * sizeof(Entry));
    for (size_t at = 0; at < old.capacity; at++) {
        if (old.entries[at].key) {
            *find(map, old.entries[at].key) = old.entries[at];
        }
    }
    free(old.entries);
}

/* Where a key's value is, until the next call. That of a new key is -1. */
i32 *map_at(Map *map, u64 key) {
    if (2 * map->size >= map->capacity) {
        grow_map(map);
    }
    key |= (u64)1 << 63; /* 0 marks a free entry */
    Entry *entry = find(map, key);
    if (!entry->key) {
        *entry = (Entry){key, -1};
        map->size++;
    }
    return &entry->value;
}

void map_clear(Map *map) {
    if (map->capacity > FIRST_MAP_CAPACITY) {
        free(map->entries);
        *map = (Map){0};
    } else if (map->size) {
        memset(map->entries, 0, map->capacity * sizeof(Entry));
        map->size = 0;
    }
}
