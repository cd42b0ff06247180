// In "result = a * pair[mine].c[k]", the load is in the library's complex::real, inlined into operator*,
// inlined into this line. Of the two subscripts, k is the counter of a loop that was unrolled, so the answer
// is this line, for the sake of `mine`.
#include "commands/why/cause/subscript.h"

#include "commands/why/cause/aliases.h"
#include "commands/why/cause/origin.h"
#include "commands/why/model/names.h"

#include <ctype.h>

enum { FURTHEST_LOOP = 40, LONGEST_STATEMENT = 6 }; // lines

static bool is_counter(Sources *sources, const Location *location, Str word) {
    for (int line = location->line; line > 0 && line > location->line - FURTHEST_LOOP; line--) {
        const char *text = source_line(sources, location->file, line), *at = text_find_word(text, "for");
        const char *end = at ? strchr(at, ';') : NULL;
        for (Str other; end && (other = text_next_word(&at)).size && at < end;)
            if (str_equal(other, word) && *text_skip_space(at) == '=') return true;
        if (text && (text[0] == '}' || text_find_any(text, "__global__ __device__"))) break;
    }
    return false;
}

static bool has_lower_case(Str word) {
    for (size_t i = 0; i < word.size; i++)
        if (islower((unsigned char)word.data[i])) return true;
    return false;
}

// Numbers, names in capitals and the counters of loops are what unrolling makes constants of.
static bool varies(Sources *sources, const Location *location, const char *at, const char *end) {
    for (Str word; (word = text_next_word(&at)).size && word.data < end;)
        if (!isdigit((unsigned char)word.data[0]) && has_lower_case(word) &&
            !is_counter(sources, location, word))
            return true;
    return false;
}

// Whether an access that starts with the word, as "name.member[i][j]" does, has a subscript that varies.
static bool is_indexed_at(Sources *sources, const Location *location, const char *at) {
    for (text_next_word(&at);;) {
        const char *close = *at == '[' ? text_past_brackets(at) : NULL;
        if (close && varies(sources, location, at, close)) return true;
        if (close)
            at = close;
        else if (at[0] == '.' || (at[0] == '-' && at[1] == '>'))
            text_next_word(&at);
        else
            return false;
    }
}

// With no name, any variable will do.
static bool line_indexes(Sources *sources, const Location *location, const char *name) {
    const char *at = location->text;
    for (Str word; at && (word = text_next_word(&at)).size;)
        if ((!name || str_is(word, name)) && is_indexed_at(sources, location, word.data)) return true;
    return false;
}

static Location on_line(Sources *sources, const Location *location, int line) {
    Location moved = source_location(sources, location->file, line);
    moved.function = location->function;
    moved.caller = location->caller;
    moved.is_called = location->is_called;
    return moved;
}

// The code of a statement has the number of its first line. Moves the place to the one with the subscript.
static bool statement_indexes(Sources *sources, Location *location, const char *name) {
    for (int line = location->line; location->file && line < location->line + LONGEST_STATEMENT; line++) {
        Location moved = on_line(sources, location, line);
        if (line_indexes(sources, &moved, name)) {
            *location = moved;
            point_at_subscript(location, name);
            return true;
        }
        if (!moved.text || strpbrk(moved.text, ";{}")) break;
    }
    return false;
}

// The subscript is on the variable, or on an alias, or in the line that made the alias.
static bool indexes_variable(Graph *graph, Location *location, const char *name,
                             const Location *declaration) {
    if (statement_indexes(graph->sources, location, name)) return true;
    Aliases aliases = aliases_find(&graph->scratch, graph->sources, name, location->file, declaration->line,
                                   location->line);
    VEC_EACH (alias, &aliases)
        if (statement_indexes(graph->sources, location, alias->name)) return true;
    for (size_t i = aliases.count; i-- > 0;) {
        Location made = on_line(graph->sources, location, aliases.items[i].line);
        if (!text_find_word(location->text, aliases.items[i].name) ||
            !statement_indexes(graph->sources, &made, name))
            continue;
        *location = made;
        return true;
    }
    return false;
}

// Scaling an index and adding it to a pointer take the line of the access, whoever chose the index.
static bool only_scales(const PtxStatement *statement) {
    switch (statement->op) {
    case OP_ADD:
    case OP_CVT:
    case OP_CVTA:
    case OP_MAD:
    case OP_MOV:
    case OP_MUL:
    case OP_SHL: return true;
    default: return false;
    }
}

static bool library_chooses(Graph *graph, Node *node, int access, const Location *innermost,
                            const Location *own) {
    const Location *entry = innermost;
    while (entry->caller != own) entry = entry->caller;
    const char *function = entry->function ? name_bare(&graph->scratch, entry->function) : "";
    if (str_in(str_of(function), "operator[] at")) return false;
    IntVec steps = {0};
    Origin origin = origin_of_address(node_tracer(graph, node), access, &steps);
    VEC_EACH (step, &steps) {
        const PtxStatement *statement = &node->function->statements.items[*step];
        bool is_merged = statement->writes.count &&
                         node->function->registers.items[statement->writes.items[0]].definitions.count > 1;
        if ((!only_scales(statement) || (is_merged && (origin.loops.count || origin.is_irregular))) &&
            node_location(graph, node, *step).is_library)
            return true;
    }
    return false;
}

static bool is_in_function_of(const Location *location, const Location *declaration) {
    return location->function && declaration->function && location->file && declaration->file &&
           strcmp(location->function, declaration->function) == 0 &&
           strcmp(location->file, declaration->file) == 0;
}

Location subscript_location(Graph *graph, Node *node, int access, const char *name,
                            const Location *declaration) {
    Location innermost = node_location(graph, node, access);
    const Location *own = location_in_own_code(&innermost);
    bool is_for_library = own != &innermost && library_chooses(graph, node, access, &innermost, own);
    Location fallback = is_for_library ? innermost : *own;
    for (const Location *level = own; level; level = level->is_called ? NULL : level->caller) {
        Location location = *level;
        if (is_in_function_of(level, declaration)) {
            if (is_for_library ? statement_indexes(graph->sources, &location, name) && !location.is_library
                               : indexes_variable(graph, &location, name, declaration))
                return location;
            break;
        }
        // A helper knows the variable by the name of a parameter or a member.
        if (!is_for_library && !level->is_library &&
            (statement_indexes(graph->sources, &location, name) ||
             statement_indexes(graph->sources, &location, NULL)))
            return location;
    }
    if (!point_at_subscript(&fallback, name)) point_at_word(&fallback, name);
    return fallback;
}

bool subscript_is_written(Graph *graph, Node *node, int access) {
    Location innermost = node_location(graph, node, access);
    for (const Location *level = &innermost; level; level = level->is_called ? NULL : level->caller)
        if (line_indexes(graph->sources, level, NULL)) return true;
    return false;
}
