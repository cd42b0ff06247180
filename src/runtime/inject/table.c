#include "table.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 256, LARGEST_CAPACITY = 1 << 17 };

struct TableEntry {
    uint64_t key; // 0 if unused
    TableValue value;
};

static TableEntry *find(TableEntry *entries, size_t capacity, uint64_t key) {
    size_t index = (key >> 1U) & (capacity - 1);
    while (entries[index].key && entries[index].key != key) index = (index + 1) & (capacity - 1);
    return &entries[index];
}

static bool make_room(Table *table) {
    if (2 * table->count < table->capacity) return true;
    size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    TableEntry *entries = capacity <= LARGEST_CAPACITY ? calloc(capacity, sizeof *entries) : NULL;
    if (!entries) return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].key) *find(entries, capacity, table->entries[i].key) = table->entries[i];
    free(table->entries);
    table->entries = entries;
    table->capacity = capacity;
    return true;
}

TableValue table_get(Table *table, uint64_t key) {
    pthread_mutex_lock(&table->lock);
    TableValue value = {0};
    if (table->capacity) value = find(table->entries, table->capacity, key | 1U)->value;
    pthread_mutex_unlock(&table->lock);
    return value;
}

bool table_put(Table *table, uint64_t key, TableValue value) {
    key |= 1U;
    pthread_mutex_lock(&table->lock);
    bool is_known = table->capacity && find(table->entries, table->capacity, key)->key;
    bool fits = is_known || make_room(table);
    if (fits) {
        *find(table->entries, table->capacity, key) = (TableEntry){key, value};
        table->count += !is_known;
    }
    pthread_mutex_unlock(&table->lock);
    return fits;
}

void table_clear(Table *table) {
    pthread_mutex_lock(&table->lock);
    free(table->entries);
    table->entries = NULL;
    table->count = table->capacity = 0;
    pthread_mutex_unlock(&table->lock);
}

uint64_t hash_text(uint64_t hash, const char *text) {
    for (; text && *text; text++) hash = hash_add(hash, (unsigned char)*text);
    return hash;
}
