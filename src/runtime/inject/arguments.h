// Reads the integer arguments that `kernfit tune` asks for, and keeps them until their launch's time is
// known.
#pragma once
#include "request.h"

#include <stdio.h>

// False if no kernel is watched.
bool arguments_start(const char *folder);
// Takes the exit of a driver's launch that worked.
void arguments_note(const ApiCall *call, RequestForm form);
// Prints the rest of this launch's line, if its kernel is watched.
void arguments_print(FILE *times, const KernelActivity *launch);
