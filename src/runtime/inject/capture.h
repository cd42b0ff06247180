// Stream captures. A launch into one does not run; it becomes a node of a graph.
#pragma once
#include "abi.h"

#include <stdbool.h>

void capture_began(void);
void capture_ended(void);
bool captures_are_open(void);

// Also true once a failure has broken the capture.
bool stream_is_capturing(Handle stream);
