// Writes this process's records, as protocol.h lays them out. It keeps no file open, since the program
// may close descriptors that it does not know.
#pragma once
#include "protocol.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef uint32_t EventId; // 0 if the event could not be written

typedef struct {
    FILE *stream; // NULL if memory ran out; everything else then does nothing
    char *text;
    size_t size;
    bool is_routine; // it leaves the last of the ids to events that are not
} Event;

bool journal_open(const char *records_folder);

void event_begin(Event *event, const char *type);
void event_number(Event *event, const char *key, long long value);
void event_text(Event *event, const char *key, const char *value); // nothing for NULL
void event_numbers(Event *event, const char *key, const long long *values, size_t count);
// A hash of what the event says so far.
uint64_t event_key(Event *event);
// Writes the event unless one with this key was written before, and frees it.
EventId event_finish(Event *event, uint64_t key);
void event_discard(Event *event);

EventId journal_find(uint64_t key);
// Adds one to the count of an event, or of INJECT_LOST_LAUNCHES or INJECT_LOST_FAILURES.
void journal_count(EventId id);
// Writes the file KIND-NUMBER.
bool journal_save(const char *kind, uint32_t number, const void *bytes, size_t size);
