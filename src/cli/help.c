#include "cli/help.h"

#include "render/wrap.h"

enum { MARGIN = 2, GAP = 2 };

void help_print_overview(FILE *out, const Command *const *commands) {
    fputs("Usage: kernfit COMMAND [ARGUMENTS]\n\n"
          "Makes CUDA kernels faster by moving per-thread arrays out of local memory, and explains\n"
          "launches that fail.\n\nCommands:\n",
          out);
    for (; *commands; commands++) fprintf(out, "  %-8s %s\n", (*commands)->name, (*commands)->summary);
    fputs("\nRun 'kernfit help COMMAND' for its options and an example, or 'kernfit --version'.\n\n"
          "Examples:\n"
          "  kernfit why app.cu\n"
          "  kernfit nvcc -arch=sm_90 app.cu -o app\n",
          out);
}

static void print_lines(const char *first_lead, const char *lead, const char *text) {
    for (Str rest = str_of(text); rest.size; first_lead = lead) {
        Str line = str_split(&rest, '\n');
        printf("%s%.*s\n", first_lead, STR_ARG(line));
    }
}

// Long names line up, whether or not a letter comes first.
static const char *label_of(Arena *arena, const Option *option) {
    return arena_printf(arena, "%s%s", option->letter ? "" : "    ", option_spelling(arena, option));
}

static void print_row(int width, const char *label, const char *text) {
    printf("%*s%-*s", MARGIN, "", width + GAP, label);
    print_wrapped(stdout, MARGIN + width + GAP, text);
}

static int wider(int width, const char *text) {
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static void print_options(Arena *arena, const Option *options) {
    int width = 0;
    for (const Option *option = options; option->help; option++)
        if (option->name) width = wider(width, label_of(arena, option));
    putchar('\n');
    for (const Option *option = options; option->help; option++)
        if (option->name)
            print_row(width, label_of(arena, option), option->help);
        else
            printf("%s:\n", option->help);
}

static void print_variables(const EnvironmentVariable *variables) {
    int width = 0;
    for (const EnvironmentVariable *variable = variables; variable->help; variable++)
        if (variable->setting) width = wider(width, variable->setting);
    putchar('\n');
    for (const EnvironmentVariable *variable = variables; variable->help; variable++)
        if (variable->setting)
            print_row(width, variable->setting, variable->help);
        else
            printf("%s:\n", variable->help);
}

static void print_paragraphs(Arena *arena, const char *text) {
    for (Str rest = str_of(text ? text : ""); rest.size;) {
        Str paragraph = str_split(&rest, '\n');
        putchar('\n');
        print_wrapped(stdout, 0, arena_copy(arena, paragraph.data, paragraph.size));
    }
}

void help_print(const Command *command) {
    Arena arena = {0};
    print_lines("Usage: ", "       ", command->usage);
    print_paragraphs(&arena, command->description);
    print_options(&arena, command->options);
    if (command->variables) print_variables(command->variables);
    print_paragraphs(&arena, command->notes);
    printf("\nExample%s:\n", strchr(command->examples, '\n') ? "s" : "");
    print_lines("  ", "  ", command->examples);
    arena_free(&arena);
}

static bool is_spelled(const Option *option, const char *word) {
    if (word[0] != '-' || !word[1]) return false;
    return word[1] == '-' ? strcmp(word + 2, option->name) == 0 : word[1] == option->letter && !word[2];
}

bool help_print_words(const Command *command, const char *option) {
    for (const Option *known = command->options; known->help; known++) {
        if (!known->name) continue;
        if (!option) printf("--%s ", known->name);
        if (!option || !known->choices || !is_spelled(known, option)) continue;
        Arena arena = {0};
        puts(known->choices(&arena));
        arena_free(&arena);
        return true;
    }
    if (!option) puts("--help");
    return !option;
}
