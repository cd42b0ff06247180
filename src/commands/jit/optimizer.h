// The process that the library starts for a module. It leaves a result in the cache.
#pragma once

int jit_optimizer_run(int argc, char **argv);
