#include "cli/man_page.h"

#include <stdio.h>

static const char opening[] =
    ".TH KERNFIT 1 \"\" \"kernfit " KERNFIT_VERSION "\" \"User Commands\"\n"
    ".SH NAME\n"
    "kernfit \\- speed up CUDA kernels that use local memory, and explain failed launches\n"
    ".SH SYNOPSIS\n"
    ".B kernfit\n.I COMMAND\n.RI [ ARGUMENTS ]\n.br\n"
    ".BR \"kernfit help \" [\\fICOMMAND\\fR]\n.br\n"
    ".B kernfit \\-\\-version\n"
    ".SH DESCRIPTION\n"
    "kernfit moves the per-thread arrays of CUDA kernels out of slow local memory, with no change to the\n"
    "source and none to the results. It also names the variable that is there and why, and explains "
    "launches\n"
    "that fail.\n"
    ".SH COMMANDS\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    "0 if all is well; 1 if a launch cannot run or failed, or a gate tripped; 2 for bad usage or unreadable\n"
    "input. nvcc, jit and run pass on the status of the program that they start.\n"
    ".SH SEE ALSO\n"
    "The manual, with a tutorial, starts at share/doc/kernfit/README.md under the installation's prefix.\n";

static const EnvironmentVariable environment[] = {
    {"CUDA_HOME, CUDA_PATH, CUDACXX", "Where to look for the toolkit if it is not in PATH."},
    {"KERNFIT_PLAN", "A plan for the compiler wrapper to follow."},
    {"KERNFIT_CUPTI", "The libcupti.so for run and tune to use."},
    {"NO_COLOR", "Turns colour off."},
    {0}};

// Each line follows `macro`, and is escaped so that it stays text.
static void print_text(const char *macro, const char *text) {
    for (Str rest = str_of(text ? text : ""); rest.size; putchar('\n')) {
        Str line = str_split(&rest, '\n');
        printf("%s\\&", macro);
        for (size_t i = 0; i < line.size; i++) {
            char c = line.data[i];
            fputs(c == '\\'   ? "\\e"
                  : c == '-'  ? "\\-"
                  : c == '\'' ? "\\(aq"
                  : c == '"'  ? "\\(dq"
                              : (char[]){c, 0},
                  stdout);
        }
    }
}

static void print_commands(const char *text) {
    puts(".RS 2\n.nf");
    print_text("", text);
    puts(".fi\n.RE");
}

// Without a label it is a heading.
static void print_row(const char *label, const char *text) {
    print_text(".TP\n.B ", label);
    print_text(label ? "" : ".PP\n.I ", text);
}

static void print_variables(const EnvironmentVariable *variable) {
    for (; variable && variable->help; variable++) print_row(variable->setting, variable->help);
}

void man_page_print(const Command *const *commands) {
    Arena arena = {0};
    fputs(opening, stdout);
    for (const Command *command; (command = *commands); commands++) {
        printf(".SS kernfit %s\n", command->name);
        print_commands(command->usage);
        print_text(".PP\n", command->description);
        for (const Option *option = command->options; option->help; option++)
            print_row(option->name ? option_spelling(&arena, option) : NULL, option->help);
        print_variables(command->variables);
        print_text(".PP\n", command->notes);
        print_row(NULL, "Examples");
        print_commands(command->examples);
    }
    puts(".SH ENVIRONMENT");
    print_variables(environment);
    fputs(closing, stdout);
    arena_free(&arena);
}
