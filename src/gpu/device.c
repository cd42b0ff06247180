#include "gpu/device.h"

#include "base/vec.h"

#include <ctype.h>
#include <stdio.h>

typedef struct {
    const char *name;
    int arch, sm_count;
    double memory_gib;
} Card;

// From NVIDIA's data sheets. The first card of each architecture is its typical one.
// clang-format off
static const Card cards[] = {
    {"8800 GTX", 10, 16, 0.75},   {"8800 GT", 11, 14, 0.5},     {"GT 240", 12, 12, 0.5},
    {"C1060", 13, 30, 4},         {"GTX 280", 13, 30, 1},       {"GTX 285", 13, 30, 1},
    {"C2050", 20, 14, 3},         {"GTX 480", 20, 15, 1.5},     {"GTX 580", 20, 16, 1.5},
    {"GTX 460", 21, 7, 1},        {"GTX 680", 30, 8, 2},        {"K40", 35, 15, 12},
    {"K20", 35, 13, 5},           {"K80", 37, 13, 12},          {"GTX 750 Ti", 50, 5, 2},
    {"GTX 980", 52, 16, 4},       {"GTX 970", 52, 13, 4},       {"M60", 52, 16, 8},
    {"Jetson Nano", 53, 1, 4},    {"P100", 60, 56, 16},         {"GTX 1080", 61, 20, 8},
    {"GTX 1050 Ti", 61, 6, 4},    {"GTX 1060", 61, 10, 6},      {"GTX 1070", 61, 15, 8},
    {"GTX 1080 Ti", 61, 28, 11},  {"P4", 61, 20, 8},            {"P40", 61, 30, 24},
    {"Jetson TX2", 62, 2, 8},     {"V100", 70, 80, 16},         {"Titan V", 70, 80, 12},
    {"AGX Xavier", 72, 8, 32},    {"T4", 75, 40, 16},           {"GTX 1650", 75, 14, 4},
    {"GTX 1660", 75, 22, 6},      {"RTX 2060", 75, 30, 6},      {"RTX 2070", 75, 36, 8},
    {"RTX 2080", 75, 46, 8},      {"RTX 2080 Ti", 75, 68, 11},  {"A100", 80, 108, 40},
    {"A30", 80, 56, 24},          {"RTX 3090", 86, 82, 24},     {"RTX 3060", 86, 28, 12},
    {"RTX 3060 Ti", 86, 38, 8},   {"RTX 3070", 86, 46, 8},      {"RTX 3080", 86, 68, 10},
    {"RTX 3080 Ti", 86, 80, 12},  {"A10", 86, 72, 24},          {"A10G", 86, 80, 24},
    {"A40", 86, 84, 48},          {"RTX A4000", 86, 48, 16},    {"RTX A5000", 86, 64, 24},
    {"RTX A6000", 86, 84, 48},    {"AGX Orin", 87, 16, 64},     {"RTX 4090", 89, 128, 24},
    {"RTX 4060", 89, 24, 8},      {"RTX 4060 Ti", 89, 34, 8},   {"RTX 4070", 89, 46, 12},
    {"RTX 4070 Ti", 89, 60, 12},  {"RTX 4080", 89, 76, 16},     {"L4", 89, 58, 24},
    {"L40", 89, 142, 48},         {"L40S", 89, 142, 48},        {"RTX 6000 Ada", 89, 142, 48},
    {"H100", 90, 132, 80},        {"H100 PCIe", 90, 114, 80},   {"H100 NVL", 90, 132, 94},
    {"H200", 90, 132, 141},       {"GH200", 90, 132, 96},       {"B200", 100, 148, 180},
    {"AGX Thor", 110, 20, 128},   {"RTX 5090", 120, 170, 32},   {"RTX 5060", 120, 30, 8},
    {"RTX 5070", 120, 48, 12},    {"RTX 5070 Ti", 120, 70, 16}, {"RTX 5080", 120, 84, 16},
    {"RTX PRO 6000", 120, 188, 96}, {"GB10", 121, 48, 128},
};
// clang-format on

enum { GIB = 1 << 30, LARGEST_GIB = 200 };

Device device_of_arch(const Arch *arch) {
    return (Device){.limits = *arch, .sm_count = UNKNOWN, .memory_bytes = UNKNOWN, .free_bytes = UNKNOWN};
}

bool device_at(size_t index, Device *device) {
    if (index >= COUNT_OF(cards)) return false;
    *device = device_of_arch(arch_by_number(cards[index].arch));
    device->name = cards[index].name;
    device->sm_count = cards[index].sm_count;
    device->memory_bytes = (int64_t)(cards[index].memory_gib * GIB);
    return true;
}

bool device_typical(int arch, Device *device) {
    size_t index = 0;
    while (index < COUNT_OF(cards) && cards[index].arch != arch) index++;
    return device_at(index, device);
}

// What is left of a name without its brand, packaging and memory size.
typedef struct {
    char model[64];
    bool is_pcie;
    int64_t memory_gib;
} CardName;

static void add_word(CardName *name, Str word) {
    int64_t gib = 0;
    if (str_starts_with(word, "rtx") || str_starts_with(word, "gtx")) word = str_drop(word, 3);
    if (str_is(word, "pcie"))
        name->is_pcie = true;
    else if (str_ends_with(word, "gb") && str_to_int((Str){word.data, word.size - 2}, &gib))
        name->memory_gib = gib <= LARGEST_GIB ? gib : 0; // a GH200 is named for its CPU's memory
    else if (!str_in(word, "nvidia geforce tesla jetson agx generation blackwell") &&
             !str_starts_with(word, "sxm") && !str_starts_with(word, "hbm"))
        snprintf(name->model + strlen(name->model), sizeof name->model - strlen(name->model), "%.*s",
                 STR_ARG(word));
}

static CardName parse_card_name(const char *text) {
    char lower[128] = "";
    for (size_t i = 0; text[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)(isalnum((unsigned char)text[i]) ? tolower((unsigned char)text[i]) : ' ');
    CardName name = {0};
    for (Str rest = str_of(lower); rest.size;) add_word(&name, str_split(&rest, ' '));
    return name;
}

bool device_find(const char *name, Device *device, Error *error) {
    CardName wanted = parse_card_name(name);
    size_t found = COUNT_OF(cards);
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        CardName known = parse_card_name(cards[i].name);
        if (strcmp(known.model, wanted.model) == 0 && (!known.is_pcie || wanted.is_pcie)) found = i;
    }
    if (!device_at(found, device))
        return FAIL(error,
                    "unknown GPU '%s'; 'kernfit launch --list-gpus' lists the known ones, and --arch covers "
                    "any other",
                    name);
    if (wanted.memory_gib) device->memory_bytes = wanted.memory_gib * GIB;
    return true;
}
