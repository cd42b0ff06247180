// Times every kernel with CUPTI's activity records, for `kernfit tune`.
#pragma once

// Writes to the folder as tune_protocol.h says. If CUPTI cannot be had, it writes nothing.
void activity_start(const char *folder);
