// What the readers in this folder share.
#pragma once
#include "binary/device_code.h"
#include "binary/mapping.h"
#include "binary/ptxas_log.h"
#include "inventory/inventory.h"

// Adds a copy of the kernel, with its strings, if the selection takes it.
bool collect_kernel(Inventory *inventory, Kernel kernel, const char *file);
void collect_image(Inventory *inventory, Image image);
void collect_problem(Inventory *inventory, const char *format, ...) __attribute__((format(printf, 2, 3)));
void collect_note(Inventory *inventory, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Takes the diagnostics that no kernel has. An error among them is a problem.
void collect_diagnostics(Inventory *inventory, const char *path, const PtxasLog *log);
void collect_drop_copies(Inventory *inventory);

// Each of these is one kind of input. `log` is what ptxas said when it made the code, or is empty.
// The result is whether the file held any device code, or had problems.
bool collect_binary(Inventory *inventory, const char *path, const Mapping *file, Str log);
void collect_source(Inventory *inventory, const char *path);
void collect_ptx(Inventory *inventory, const char *path, Str ptx, const StringVec *flags);
void collect_ptx_for(Inventory *inventory, const char *path, Str ptx, const char *arch,
                     const StringVec *flags);
