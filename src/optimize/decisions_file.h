// The file of --json-out. A build names the same one in every compile, so each adds to it.
#pragma once
#include "render/json.h"

// Writes the document, with what the file already says of other outputs. Safe beside other processes that do
// the same. Releases `document`.
bool decisions_save(Arena *arena, json_t *document, const char *path, Error *error);
