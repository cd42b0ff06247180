// Follows the loading of device code: what was loaded, and what could not be.
#pragma once
#include "abi.h"
#include "journal.h"

// Keeps a copy, within a budget, for what the driver does not tell: required block sizes and recursion.
void code_module_loaded(const LoadedModule *module);
void code_module_unloading(void);

// Each takes the exit of the calls named.
void code_data_loaded(const ApiCall *call);    // cuModuleLoadData and its like
void code_file_loaded(const ApiCall *call);    // cuModuleLoad, cuLibraryLoadFromFile
void code_library_loaded(const ApiCall *call); // cuLibraryLoadData
void code_module_found(const ApiCall *call);   // cuLibraryGetModule
// cuLibraryGetKernel, or else cuModuleGetFunction.
void code_kernel_found(const ApiCall *call, bool is_in_library);

// The kernel last looked up by this name, or NULL.
Handle code_find_function(const ApiCall *call, const char *name);
// The "load" event for this thread's latest failure, once; else 0.
EventId code_take_failed_load(void);
