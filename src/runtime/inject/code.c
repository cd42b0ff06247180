#include "code.h"

#include "context.h"
#include "describe.h"
#include "request.h"
#include "stack.h"
#include "table.h"

#include <elf.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// Small modules have a budget of their own, so that libraries' large ones cannot crowd them out.
enum { SMALL_MODULE_BYTES = 1 << 20, BUDGET_BYTES = 32 << 20, LARGEST_IMAGE_BYTES = 64 << 20 };
enum { MOST_FAILED_LOADS = 64 };

static atomic_size_t small_bytes, large_bytes, image_bytes;
static atomic_uint files_saved, failed_loads;
static Table fatbins = TABLE_INIT, functions = TABLE_INIT;
static _Thread_local EventId failed_load;

static bool spend(atomic_size_t *spent, size_t size, size_t budget) {
    if (atomic_fetch_add(spent, size) + size <= budget) return true;
    atomic_fetch_sub(spent, size);
    return false;
}

void code_module_loaded(const LoadedModule *module) {
    if (!module || !module->cubin) return;
    if (spend(module->size <= SMALL_MODULE_BYTES ? &small_bytes : &large_bytes, module->size, BUDGET_BYTES))
        journal_save("cubin", ++files_saved, module->cubin, module->size);
}

void code_module_unloading(void) {
    table_clear(&functions);
}

// The fatbin that a wrapper points at, or NULL if `code` is no wrapper.
static const void *unwrap(const void *code) {
    FatbinWrapper wrapper;
    if (!code) return NULL;
    memcpy(&wrapper.magic, code, sizeof wrapper.magic);
    if (wrapper.magic != FATBIN_WRAPPER_MAGIC) return NULL;
    memcpy(&wrapper, code, sizeof wrapper);
    return wrapper.fatbin;
}

// The loading calls take no size. This gives 0 for PTX, which is text.
static size_t image_size(const char *image) {
    if (memcmp(image, "\x50\xed\x55\xba", 4) == 0) {
        uint64_t header[2];
        memcpy(header, image, sizeof header);
        return header[1] < LARGEST_IMAGE_BYTES ? sizeof header + header[1] : 0;
    }
    if (memcmp(image, ELFMAG, SELFMAG) != 0) return 0;
    Elf64_Ehdr elf;
    memcpy(&elf, image, sizeof elf);
    size_t sections_end = elf.e_shoff + (size_t)elf.e_shnum * elf.e_shentsize;
    size_t segments_end = elf.e_phoff + (size_t)elf.e_phnum * elf.e_phentsize;
    size_t size = sections_end > segments_end ? sections_end : segments_end;
    return size < LARGEST_IMAGE_BYTES ? size : 0;
}

static void load_failed(const ApiCall *call, const char *name, const void *image, const char *path) {
    int result = *call->result;
    if (result != RESULT_NO_IMAGE && result != RESULT_PTX_TOO_NEW) return;
    uint64_t key = hash_text(hash_text(hash_pointer((uint64_t)result, image), name), path);
    failed_load = journal_find(key);
    if (failed_load || ++failed_loads > MOST_FAILED_LOADS) return;
    Event event;
    event_begin(&event, "load");
    event_number(&event, "result", result);
    event_text(&event, "api", call->function);
    event_text(&event, "name", name);
    event_number(&event, "device", context_device(context_of(call)));
    char *absolute = path ? realpath(path, NULL) : NULL;
    event_text(&event, "path", absolute);
    free(absolute);
    size_t size = image ? image_size(image) : 0;
    unsigned number = ++files_saved;
    if (size && spend(&image_bytes, size, LARGEST_IMAGE_BYTES) && journal_save("image", number, image, size))
        event_number(&event, "image", number);
    Stack stack;
    stack_capture(&stack);
    event_addresses(&event, "stack", stack.frames, stack.count);
    event_python_stack(&event);
    failed_load = event_finish(&event, key);
}

void code_data_loaded(const ApiCall *call) {
    if (*call->result == 0) return;
    const void *code = call_argument(call, 1), *fatbin = unwrap(code);
    load_failed(call, NULL, fatbin ? fatbin : code, NULL);
}

void code_file_loaded(const ApiCall *call) {
    load_failed(call, NULL, NULL, call_argument(call, 1));
}

void code_library_loaded(const ApiCall *call) {
    code_data_loaded(call);
    if (*call->result != 0) return;
    // A library fails only when it is first used. By then any code but the program's own may be freed.
    const Handle *library = call_argument(call, 0);
    table_put(&fatbins, hash_pointer(0, *library),
              (TableValue){.pointer = (void *)unwrap(call_argument(call, 1))});
}

static const void *library_fatbin(const ApiCall *call) {
    return table_get(&fatbins, hash_pointer(0, call_argument(call, 1))).pointer;
}

void code_module_found(const ApiCall *call) {
    if (*call->result != 0) load_failed(call, NULL, library_fatbin(call), NULL);
}

void code_kernel_found(const ApiCall *call, bool is_in_library) {
    const Handle *function = call_argument(call, 0);
    const char *name = call_argument(call, 2);
    if (*call->result != 0) {
        load_failed(call, name, is_in_library ? library_fatbin(call) : NULL, NULL);
        return;
    }
    table_put(&functions, hash_text(call->context_number, name), (TableValue){.pointer = *function});
    if (is_in_library) remember_library_kernel(*function);
}

Handle code_find_function(const ApiCall *call, const char *name) {
    return name ? table_get(&functions, hash_text(call->context_number, name)).pointer : NULL;
}

EventId code_take_failed_load(void) {
    EventId id = failed_load;
    failed_load = 0;
    return id;
}
