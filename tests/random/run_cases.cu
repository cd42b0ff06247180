// Runs the kernels that were linked in, through <<<>>>. Usage: run_cases [MOST]
#include "digest.h"

#include <utility>

static std::vector<std::pair<const char *, Case::Launch>> &cases() {
    static std::vector<std::pair<const char *, Case::Launch>> all;
    return all;
}

Case::Case(const char *name, Launch launch) { cases().emplace_back(name, launch); }

int main(int argc, char **argv) {
    size_t most = argc > 1 ? atoi(argv[1]) : cases().size();
    for (size_t i = 0; i < cases().size() && i < most; i++) print_digest(cases()[i].first, cases()[i].second);
}
