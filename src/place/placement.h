#pragma once
#include <stdbool.h>

typedef enum { PLACE_LOCAL, PLACE_REGISTERS, PLACE_TABLE, PLACE_SHARED, PLACE_COUNT } Placement;

// "local", "registers", "table" or "shared".
const char *placement_name(Placement placement);
bool placement_parse(const char *name, Placement *placement);
