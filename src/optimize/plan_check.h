// Holds a plan's constants against the kernels that they are for.
#pragma once
#include "analysis/arguments.h"
#include "optimize/plan.h"

// Fails, with "PATH:LINE: what is wrong", if an entry for this very code has a constant that does not fit it.
bool plan_fits_module(const Plan *plan, const PtxModule *module, int arch, Error *error);

// How a plan names the argument. Its value is 0.
ConstantArgument argument_as_constant(const Argument *argument);
