// A hash table of bounded size that threads share. Keys are hashes already, and 0 stands for no value.
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct TableEntry TableEntry;

typedef struct {
    pthread_mutex_t lock;
    TableEntry *entries;
    size_t count, capacity;
} Table;

#define TABLE_INIT                                                                                           \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

typedef union {
    uintptr_t number;
    void *pointer;
} TableValue;

TableValue table_get(Table *table, uint64_t key);
// False if the table is full.
bool table_put(Table *table, uint64_t key, TableValue value);
void table_clear(Table *table);

static inline uint64_t hash_add(uint64_t hash, uint64_t word) {
    hash = (hash + word + 1) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32U) * 0xd6e8feb86659fd93U;
    return hash ^ hash >> 32U;
}

static inline uint64_t hash_pointer(uint64_t hash, const void *pointer) {
    return hash_add(hash, (uintptr_t)pointer);
}

uint64_t hash_text(uint64_t hash, const char *text);
