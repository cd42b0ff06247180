// Runs the kernels that were linked in, through <<<>>>. Usage: run_cases [backwards]
#include "digest.h"

#include <algorithm>
#include <utility>

static std::vector<std::pair<const char *, Case::Launch>> &cases() {
    static std::vector<std::pair<const char *, Case::Launch>> all;
    return all;
}

Case::Case(const char *name, Launch launch) { cases().emplace_back(name, launch); }

int main(int argc, char **) {
    if (argc > 1) std::reverse(cases().begin(), cases().end());
    for (auto &[name, launch] : cases()) print_digest(name, launch);
}
