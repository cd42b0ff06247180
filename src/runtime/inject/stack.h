// Where in the host program a call came from, as addresses that kernfit turns into lines afterwards.
#pragma once
#include "journal.h"

enum { DEEPEST_STACK = 40 };

typedef struct {
    void *frames[DEEPEST_STACK];
    int count;
} Stack;

void stack_capture(Stack *stack);
uint64_t stack_hash(uint64_t hash, const Stack *stack);

// Adds each address as two numbers: the id of a "module" event, and the address in that file.
void event_addresses(Event *event, const char *key, void *const *addresses, int count);
// Adds this thread's Python traceback, if it has one.
void event_python_stack(Event *event);
