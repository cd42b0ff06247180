// Times every kernel with CUPTI's activity records, for `kernfit tune`.
#pragma once
#include <stdbool.h>

// Call once subscribed. False if CUPTI refuses.
bool activity_start(const char *folder);
void activity_finish(void);
