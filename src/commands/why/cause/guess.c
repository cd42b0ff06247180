#include "commands/why/cause/guess.h"

#include <ctype.h>

enum { FURTHEST_DECLARATION = 400 }; // lines

typedef struct {
    const char *name;
    Location declaration;
    int votes;
} Guess;

typedef VEC(Guess) Guesses;

// Whether the line has "TYPE name[" or ", name[", and the array is the thread's own.
static bool declares_array(const char *text, const char *name) {
    const char *at = text_find_word(text, name);
    if (!at || *text_skip_space(at + strlen(name)) != '[' ||
        text_find_any(text, "__shared__ __constant__ __device__ __global__ static extern return else"))
        return false;
    Str before = str_trim(str_between(text, at));
    if (!before.size || memchr(before.data, '(', before.size) || memchr(before.data, '=', before.size))
        return false;
    char last = before.data[before.size - 1];
    return isalnum((unsigned char)last) || last == '_' || last == '>' || last == ',';
}

static void vote(Graph *graph, Guesses *guesses, const Location *location, const char *name) {
    for (int line = location->line; line > 0 && line > location->line - FURTHEST_DECLARATION; line--) {
        const char *text = source_line(graph->sources, location->file, line);
        if (!declares_array(text, name)) {
            if (text[0] == '}' || text_find_any(text, "__global__ __device__ CUDA_CALLABLE"))
                return; // the last is Warp's
            continue;
        }
        Guess guess = {name, source_location(graph->sources, location->file, line), 1};
        VEC_EACH (known, guesses) {
            if (strcmp(known->name, name) != 0 ||
                !location_same_line(&known->declaration, &guess.declaration))
                continue;
            known->votes++;
            return;
        }
        VEC_PUSH(&graph->scratch, guesses, guess);
        return;
    }
}

void guess_name(Graph *graph, Node *node, const Uses *uses, Finding *finding) {
    Guesses guesses = {0};
    StringVec lines = {0};
    VEC_EACH (use, uses) {
        Location innermost = node_location(graph, node, use->statement);
        for (const Location *location = &innermost; location;
             location = location->is_called ? NULL : location->caller) {
            size_t known = lines.count;
            if (location->text && !source_is_python(location->file))
                strings_add_once(&graph->scratch, &lines, location->text);
            StringVec words = {0};
            const char *text = location->text;
            for (Str word; lines.count > known && (word = text_next_word(&text)).size;)
                strings_add_once(&graph->scratch, &words, arena_copy(&graph->scratch, word.data, word.size));
            VEC_EACH (word, &words) vote(graph, &guesses, location, *word);
        }
    }
    const Guess *best = NULL;
    bool is_tied = false;
    VEC_EACH (guess, &guesses) {
        if (best && guess->votes < best->votes) continue;
        is_tied = best && guess->votes == best->votes;
        best = guess;
    }
    if (!best || is_tied) return;
    finding->name = arena_strdup(graph->arena, best->name);
    finding->declaration = best->declaration;
    finding->type.is_volatile = text_find_word(best->declaration.text, "volatile") != NULL;
    point_at_word(&finding->declaration, finding->name);
}

const char *guess_assigned_name(Arena *arena, const char *line) {
    for (Str word; line && (word = text_next_word(&line)).size;) {
        const char *next = text_skip_space(line);
        if (next[0] == '=' && next[1] != '=') return arena_copy(arena, word.data, word.size);
    }
    return NULL;
}
