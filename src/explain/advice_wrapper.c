// Whether `kernfit nvcc` would move a variable, by asking its own planner.
#include "explain/advice.h"

void advise_wrapper(Advisor *advisor) {
    (void)advisor;
}
