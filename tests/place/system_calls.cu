// Rules as in hazards.cu. They have a module of their own, since a table elsewhere in it can move the
// addresses that these kernels call, and so be dropped.
#include "rules.cuh"

#include <cassert>
#include <cstdio>

// shared: shared | printf-arguments
KERNEL(beside_printf) { ARRAY; printf("%d\n", n); }

// shared: shared
KERNEL(beside_assert_and_malloc) { ARRAY; assert(n > 0); free(malloc(n)); }
