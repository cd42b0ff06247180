#include "runtime/jit/session.h"

#include "runtime/jit/protocol.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VARIABLES = 6 };

static char *variables[MOST_VARIABLES + 1];
Session session = {.variables = variables};

static const char *keep(const char *name) {
    static size_t count;
    const char *value = getenv(name);
    char *copy = NULL;
    if (!value || !*value || asprintf(&copy, "%s=%s", name, value) < 0) return NULL;
    variables[count++] = copy;
    return copy + strlen(name) + 1;
}

__attribute__((constructor)) static void read_session(void) {
    session.program = keep(JIT_PROGRAM_VARIABLE);
    session.cache = keep(JIT_CACHE_VARIABLE);
    session.tools = keep(JIT_TOOLS_VARIABLE);
    keep(JIT_PTXAS_VARIABLE);
    const char *remarks = keep(JIT_REMARKS_VARIABLE), *json = keep(JIT_JSON_VARIABLE);
    session.wants_decisions = remarks || json;
    session.is_active = session.program && session.cache && session.tools;
}
