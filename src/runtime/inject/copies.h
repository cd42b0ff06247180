// Finds the copies from the device to the host among the driver's calls, through which the runtime's go too.
#pragma once
#include "abi.h"

#include <stdbool.h>

typedef struct CopyForm CopyForm;

// NULL if the call cannot copy to the host. `name` is as CUPTI spells it.
const CopyForm *copy_form_named(const char *name);
// Takes the exit of such a call that worked, and hands what it copied back to results.h.
void copies_note(const ApiCall *call, const CopyForm *form, bool per_thread);
