/* A hash table, and writing to buffers. */
#include "kernel.h"

static struct Entry *find(const Map *map, u64 key) {
    size_t at = key & (map->capacity - 1);
    while (map->entries[at].key && map->entries[at].key != key) at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static void grow(Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? 4 * old.capacity : 1024;
    if (!(map->entries = realloc(NULL, map->capacity * sizeof *map->entries))) __builtin_trap();
    memset(map->entries, 0, map->capacity * sizeof *map->entries);
    for (size_t at = 0; at < old.capacity; at++)
        if (old.entries[at].key) *find(map, old.entries[at].key) = old.entries[at];
    free(old.entries);
}

i32 *map_at(Map *map, u64 key) {
    if (2 * map->size >= map->capacity) grow(map);
    struct Entry *entry = find(map, key |= (u64)1 << 63);
    if (!entry->key) *entry = (struct Entry){key, -1}, map->size++;
    return &entry->value;
}

void map_clear(Map *map) {
    if (map->capacity > 1024) free(map->entries), *map = (Map){0};
    else if (map->size) memset(map->entries, 0, map->capacity * sizeof *map->entries), map->size = 0;
}

void append_number(Buffer *buffer, int64_t number) {
    u8 digits[10], *first = digits + sizeof digits;
    uint32_t rest = MAX(number, 0);
    do *--first = '0' + rest % 10;
    while (rest /= 10);
    append(buffer, first, digits + sizeof digits - first);
}

void append_clean(Buffer *buffer, Bytes value) {
    u8 *out = room(buffer, value.size);
    for (size_t at = 0; at < value.size; at++) {
        u8 byte = value.data[at];
        if (byte >= 32 || byte == '\t' || byte == '\n' || byte == '\r') *out++ = byte;
    }
    buffer->size = out - buffer->data;
}
