// CUDA 13's runtime hands an address that is no kernel's on to the driver, which turns it down. But a driver
// that has to report the launch first reads the kernel's name from that address, and crashes. So it is not
// asked to report launches while the runtime is making one that it could not name.
#pragma once
#include "request.h"

// Registers one of the driver's launch calls, before any is heard.
void guard_add_call(uint32_t id);

// Takes the entry of a launch of the runtime's, and raises the guard if it needs one.
void guard_before_launch(const ApiCall *call, RequestForm form);
// Takes the exit of cuModuleGetFunction or cuLibraryGetKernel. The runtime looks up only kernels that it
// knows.
void guard_after_look_up(const ApiCall *call);
// Returns whether this thread had raised it. It stays up while another has.
bool guard_lower(void);

// The runtime does not name a CUfunction either, though it is safe to report.
void guard_trust(Handle function);
void guard_forget_handles(void);
