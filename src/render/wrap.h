// Paragraphs that fit the terminal.
#pragma once
#include <stdio.h>

// The width to lay text out for: the terminal's, or 100 columns for a pipe or a file.
int layout_width(FILE *stream);

// Prints `text` and a newline, the cursor being at column `indent`, where further lines start too.
void print_wrapped(FILE *stream, int indent, const char *text);
