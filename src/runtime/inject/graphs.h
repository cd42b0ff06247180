// Knows the kernels of each executable graph, so that a replay counts as their launches.
#pragma once
#include "request.h"

// Each takes the exit of the calls named.
void graph_instantiated(const ApiCall *call);              // cuGraphInstantiate and its like
void graph_updated(const ApiCall *call);                   // cuGraphExecUpdate
void graph_destroyed(const ApiCall *call);                 // cuGraphExecDestroy
void graph_launched(const ApiCall *call, bool per_thread); // cuGraphLaunch
// cuGraphExecKernelNodeSetParams and cuGraphExecNodeSetParams, when they have worked.
void graph_node_changed(const ApiCall *call, const Request *request);
