// The library's work for `kernfit tune`: kernels' times, their arguments, and what is copied back.
#pragma once

// Writes to the folder as tune_protocol.h says. If CUPTI cannot be had, it writes nothing.
void tuning_start(const char *folder);
