#include "gpu/cards.h"

#include "base/vec.h"
#include "gpu/arch.h"

// clang-format off
// Cards whose size is known, from their data sheets: name, architecture, SMs, GiB, and other GiB or 0.
// The first of an architecture is its typical card. One whose architecture arch.c lacks is never found.
static const Card sized[] = {
    {"8800 GTX", 10, 16, 0.75, 0},      {"8800 GT", 11, 14, 0.5, 0},        {"GT 240", 12, 12, 0.5, 0},
    {"C1060", 13, 30, 4, 0},            {"GTX 280", 13, 30, 1, 0},          {"GTX 285", 13, 30, 1, 0},
    {"C2050", 20, 14, 3, 0},            {"GTX 480", 20, 15, 1.5, 0},        {"GTX 580", 20, 16, 1.5, 0},
    {"GTX 460", 21, 7, 1, 0},           {"GTX 680", 30, 8, 2, 0},           {"K40", 35, 15, 12, 0},
    {"K20", 35, 13, 5, 0},              {"K80", 37, 13, 12, 0},             {"GTX 750 Ti", 50, 5, 2, 0},
    {"GTX 980", 52, 16, 4, 0},          {"GTX 970", 52, 13, 4, 0},          {"M60", 52, 16, 8, 0},
    {"Jetson Nano", 53, 1, 4, 0},       {"P100", 60, 56, 16, 12},           {"GTX 1080", 61, 20, 8, 0},
    {"GTX 1050 Ti", 61, 6, 4, 0},       {"GTX 1060", 61, 10, 6, 0},         {"GTX 1070", 61, 15, 8, 0},
    {"GTX 1080 Ti", 61, 28, 11, 0},     {"P4", 61, 20, 8, 0},               {"P40", 61, 30, 24, 0},
    {"Jetson TX2", 62, 2, 8, 0},        {"V100", 70, 80, 16, 32},           {"Titan V", 70, 80, 12, 0},
    {"AGX Xavier", 72, 8, 32, 0},       {"T4", 75, 40, 16, 0},              {"GTX 1650", 75, 14, 4, 0},
    {"GTX 1660", 75, 22, 6, 0},         {"RTX 2060", 75, 30, 6, 0},         {"RTX 2070", 75, 36, 8, 0},
    {"RTX 2080", 75, 46, 8, 0},         {"RTX 2080 Ti", 75, 68, 11, 0},     {"Quadro RTX 8000", 75, 72, 48, 0},
    {"A100", 80, 108, 40, 80},          {"A30", 80, 56, 24, 0},             {"RTX 3090", 86, 82, 24, 0},
    {"RTX 3060", 86, 28, 12, 0},        {"RTX 3060 Ti", 86, 38, 8, 0},      {"RTX 3070", 86, 46, 8, 0},
    {"RTX 3080", 86, 68, 10, 0},        {"RTX 3080 Ti", 86, 80, 12, 0},     {"A10", 86, 72, 24, 0},
    {"A10G", 86, 80, 24, 0},            {"A40", 86, 84, 48, 0},             {"RTX A4000", 86, 48, 16, 0},
    {"RTX A5000", 86, 64, 24, 0},       {"RTX A6000", 86, 84, 48, 0},       {"AGX Orin", 87, 16, 64, 0},
    {"RTX 4090", 89, 128, 24, 0},       {"RTX 4060", 89, 24, 8, 0},         {"RTX 4060 Ti", 89, 34, 8, 16},
    {"RTX 4070", 89, 46, 12, 0},        {"RTX 4070 SUPER", 89, 56, 12, 0},  {"RTX 4070 Ti", 89, 60, 12, 0},
    {"RTX 4070 Ti SUPER", 89, 66, 16, 0},{"RTX 4080", 89, 76, 16, 0},        {"RTX 4080 SUPER", 89, 80, 16, 0},
    {"L4", 89, 58, 24, 0},              {"L40", 89, 142, 48, 0},            {"L40S", 89, 142, 48, 0},
    {"RTX 6000 Ada", 89, 142, 48, 0},   {"H100", 90, 132, 80, 0},           {"H100 PCIe", 90, 114, 80, 0},
    {"H100 NVL", 90, 132, 94, 0},       {"H200", 90, 132, 141, 0},          {"GH200", 90, 132, 96, 144},
    {"B200", 100, 148, 180, 0},         {"AGX Thor", 110, 20, 128, 0},      {"Jetson T5000", 110, 20, 128, 0},
    {"Jetson T4000", 110, 12, 64, 0},   {"RTX 5090", 120, 170, 32, 0},      {"RTX 5060", 120, 30, 8, 0},
    {"RTX 5070", 120, 48, 12, 0},       {"RTX 5070 Ti", 120, 70, 16, 0},    {"RTX 5080", 120, 84, 16, 0},
    {"RTX PRO 6000", 120, 188, 96, 0},  {"GB10", 121, 48, 128, 0},
};

typedef struct {
    int arch;
    const char *const *names;
    size_t count;
} Group;

#define LIST(...) (const char *const[]){__VA_ARGS__}
#define GROUP(arch, ...) {(arch), LIST(__VA_ARGS__), sizeof(LIST(__VA_ARGS__)) / sizeof(const char *)}

// The rest of NVIDIA's current and legacy lists of compute capabilities, and other names that the driver gives.
// Where a list contradicts the chip that the PCI IDs name, as for the 910M and the M5000M, the chip counts.
static const Group others[] = {
    GROUP(10, "8800 GTS", "8800 Ultra", "C870", "D870", "S870", "Quadro FX 4600", "Quadro FX 5600",
          "Quadro Plex 2100 S4"),
    GROUP(11, "8100 mGPU", "8200 mGPU", "8300 mGPU", "8400 GS", "8500 GT", "8600 GT", "8600 GTS", "8800 GS",
          "8800 GTS 512", "9300 mGPU", "9400 mGPU", "9400 GT", "9500 GT", "9600 GSO", "9600 GT", "9800 GT",
          "9800 GTX", "9800 GX2", "G100", "GT 120", "GT 130", "GTS 150", "GTS 240", "GTS 250", "8400M GS",
          "8400M GT", "8600M GS", "8600M GT", "8700M GT", "8800M GTS", "8800M GTX", "9100M G", "9200M GS",
          "9300M G", "9300M GS", "9400M", "9500M G", "9500M GS", "9600M GS", "9600M GT", "9650M GS",
          "9700M GT", "9800M GT", "9800M GTS", "9800M GTX", "G102M", "G103M", "G105M", "G110M", "GTX 260M",
          "GTX 280M", "GTX 285M", "Quadro FX 370", "Quadro FX 370 Low Profile", "Quadro FX 380",
          "Quadro FX 470", "Quadro FX 570", "Quadro FX 580", "Quadro FX 1700", "Quadro FX 1800",
          "Quadro FX 3700", "Quadro FX 4700 X2", "Quadro FX 360M", "Quadro FX 370M", "Quadro FX 570M",
          "Quadro FX 770M", "Quadro FX 1600M", "Quadro FX 1700M", "Quadro FX 2700M", "Quadro FX 2800M",
          "Quadro FX 3600M", "Quadro FX 3700M", "Quadro FX 3800M", "Quadro NVS 290", "Quadro NVS 295",
          "Quadro NVS 420", "Quadro NVS 450", "Quadro NVS 130M", "Quadro NVS 135M", "Quadro NVS 140M",
          "Quadro NVS 150M", "Quadro NVS 160M", "Quadro NVS 320M", "Quadro Plex 2100 D4"),
    GROUP(12, "GeForce 210", "GeForce 310", "GeForce 315", "GT 220", "GT 320", "GT 330", "GT 340", "305M",
          "310M", "G210M", "GT 230M", "GT 240M", "GT 325M", "GT 330M", "GT 335M", "GTS 250M", "GTS 260M",
          "GTS 350M", "GTS 360M", "Quadro 400", "Quadro FX 380 Low Profile", "Quadro FX 380M",
          "Quadro FX 880M", "Quadro FX 1800M", "NVS 300", "NVS 2100M", "NVS 3100M", "NVS 5100M"),
    GROUP(13, "M1060", "S1070", "GTX 260", "GTX 275", "GTX 295", "Quadro CX", "Quadro FX 3800",
          "Quadro FX 4800", "Quadro FX 5800", "Quadro Plex 2200 D2"),
    GROUP(20, "C2070", "C2075", "M2050", "M2070", "M2075", "M2090", "GTX 465", "GTX 470", "GTX 570",
          "GTX 590", "GTX 480M", "Quadro 4000", "Quadro 5000", "Quadro 6000", "Quadro 5000M", "Quadro 5010M",
          "Quadro Plex 7000"),
    GROUP(21, "GT 420", "GT 430", "GT 440", "GT 520", "GT 610", "GT 620", "GT 630", "GT 640 (GDDR3)",
          "GT 705", "GT 730 DDR3,128bit", "GTS 450", "GTX 550 Ti", "GTX 560", "GTX 560 Ti", "410M", "610M",
          "705M", "710M", "800M", "820M", "GT 415M", "GT 420M", "GT 425M", "GT 435M", "GT 445M", "GT 520M",
          "GT 520MX", "GT 525M", "GT 540M", "GT 550M", "GT 555M", "GT 620M", "GT 625M", "GT 630M", "GT 635M",
          "GT 720M", "GTX 460M", "GTX 470M", "GTX 485M", "GTX 560M", "GTX 570M", "GTX 580M", "GTX 670M",
          "GTX 675M", "Quadro 600", "Quadro 2000", "Quadro 2000D", "Quadro 1000M", "Quadro 2000M",
          "Quadro 3000M", "Quadro 4000M", "NVS 310", "NVS 315", "NVS 4200M", "NVS 5200M", "NVS 5400M"),
    GROUP(30, "K10", "GRID K1", "GRID K2", "GRID K340", "GRID K520", "GT 740", "GTX 645", "GTX 650",
          "GTX 650 Ti", "GTX 650 Ti BOOST", "GTX 660", "GTX 660 Ti", "GTX 670", "GTX 690", "GTX 760",
          "GTX 770", "GT 640M", "GT 640M LE", "GT 645M", "GT 650M", "GT 730M", "GT 740M", "GT 745M",
          "GT 750M", "GT 755M", "GTX 660M", "GTX 670MX", "GTX 675MX", "GTX 680M", "GTX 680MX", "GTX 760M",
          "GTX 765M", "GTX 770M", "GTX 775M", "GTX 780M", "GTX 860M (Kepler)", "GTX 870M", "GTX 880M",
          "Quadro 410", "Quadro K420", "Quadro K600", "Quadro K2000", "Quadro K2000D", "Quadro K4000",
          "Quadro K4200", "Quadro K5000", "Quadro K500M", "Quadro K1000M", "Quadro K1100M", "Quadro K2000M",
          "Quadro K2100M", "Quadro K3000M", "Quadro K3100M", "Quadro K4000M", "Quadro K4100M",
          "Quadro K4200M", "Quadro K5000M", "Quadro K5100M", "Quadro K5200M", "Quadro K6000M", "NVS 510"),
    GROUP(32, "Jetson TK1", "Tegra K1"),
    GROUP(35, "K20c", "K20m", "K20s", "K20X", "K20Xm", "K40c", "K40m", "K40s", "K40t", "GT 635",
          "GT 640 (GDDR5)", "GT 710", "GT 720", "GT 730", "GT 735M", "GTX 780", "GTX 780 Ti", "GTX TITAN",
          "GTX TITAN Black", "GTX TITAN Z", "910M", "920M", "Quadro K5200", "Quadro K6000", "Quadro K510M",
          "Quadro K610M"),
    GROUP(50, "M10", "GTX 745", "GTX 750", "GTX 850M", "GTX 860M (Maxwell)", "GTX 950M", "GTX 960M", "830M",
          "840M", "845M", "920MX", "930M", "930MX", "940M", "940MX", "945M", "MX110", "MX130", "Quadro K620",
          "Quadro K1200", "Quadro K2200", "Quadro K620M", "Quadro K2200M", "Quadro M500M", "Quadro M520",
          "Quadro M600M", "Quadro M620", "Quadro M1000M", "Quadro M1200", "Quadro M2000M", "NVS 810"),
    GROUP(52, "M4", "M6", "M40", "GTX 950", "GTX 960", "GTX 980 Ti", "GTX TITAN X", "GTX 965M", "GTX 970M",
          "GTX 980M", "Quadro M2000", "Quadro M4000", "Quadro M5000", "Quadro M6000", "Quadro M2200",
          "Quadro M3000M", "Quadro M4000M", "Quadro M5000M", "Quadro M5500", "Quadro M5500M"),
    GROUP(53, "Jetson TX1", "Tegra X1"),
    GROUP(60, "Quadro GP100"),
    GROUP(61, "P6", "P102-100", "P104-100", "P106-090", "P106-100", "GT 1010", "GT 1030", "GTX 1050",
          "GTX 1070 Ti", "TITAN X", "TITAN Xp", "MX150", "MX230", "MX250", "MX330", "MX350", "Quadro P400",
          "Quadro P500", "Quadro P520", "Quadro P600", "Quadro P620", "Quadro P1000", "Quadro P2000",
          "Quadro P2200", "Quadro P3000", "Quadro P3200", "Quadro P4000", "Quadro P4200", "Quadro P5000",
          "Quadro P5200", "Quadro P6000"),
    GROUP(62, "Tegra X2"),
    GROUP(70, "V100S", "PG500-216", "PG503-216", "Quadro GV100"),
    GROUP(72, "Jetson Xavier NX", "Xavier"),
    GROUP(75, "T4G", "T10", "GTX 1630", "GTX 1650 SUPER", "GTX 1650 Ti", "GTX 1660 SUPER", "GTX 1660 Ti",
          "RTX 2060 SUPER", "RTX 2070 SUPER", "RTX 2080 SUPER", "TITAN RTX", "MX450", "MX550",
          "Quadro RTX 3000", "Quadro RTX 4000", "Quadro RTX 5000", "Quadro RTX 6000", "T400", "T400E",
          "T500", "T550", "T600", "T1000", "T1200", "Quadro T2000", "CMP 30HX", "CMP 40HX", "CMP 50HX",
          "DGX Display", "Matrox D-Series D2450", "Matrox D-Series D2480"),
    GROUP(80, "A800", "AX800", "A100-PG509-200", "PG506-232", "PG509-210", "CMP 170HX"),
    GROUP(86, "A2", "A10M", "A16", "MX570", "MX570 A", "RTX 2050", "RTX 3050", "RTX 3050 OEM", "RTX 3050 Ti",
          "RTX 3070 Ti", "RTX 3090 Ti", "RTX A400", "RTX A500", "RTX A1000", "RTX A2000", "RTX A3000",
          "RTX A4000H", "RTX A4500", "RTX A5500", "CMP 70HX", "CMP 90HX"),
    GROUP(87, "Jetson Orin NX", "Jetson Orin Nano", "Orin"),
    GROUP(89, "L2", "L20", "RTX 3050 A", "RTX 4050", "RTX 4090 D", "RTX 500 Ada", "RTX 1000 Ada",
          "RTX 2000 Ada", "RTX 2000E Ada", "RTX 3000 Ada", "RTX 3500 Ada", "RTX 4000 Ada",
          "RTX 4000 SFF Ada", "RTX 4500 Ada", "RTX 5000 Ada", "RTX 5880 Ada"),
    GROUP(90, "H20", "H20-3e", "H20 NVL16", "H200 NVL", "H800", "H800 NVL"),
    GROUP(100, "B100", "GB200", "DRIVE P2021"),
    GROUP(103, "B300", "GB300"),
    GROUP(110, "Thor"),
    GROUP(120, "RTX 5050", "RTX 5060 Ti", "RTX 5090 D", "RTX 5090 D v2", "RTX 6000D", "RTX PRO 500",
          "RTX PRO 1000", "RTX PRO 2000", "RTX PRO 3000", "RTX PRO 4000", "RTX PRO 4000 SFF", "RTX PRO 4500",
          "RTX PRO 5000", "RTX PRO 5500", "RTX PRO 6000D"),
    GROUP(121, "RTX Spark N1X"),
};
// clang-format on

// Gives the architecture's card number `*index`. If it has too few, subtracts their number from `*index`.
static bool card_of_arch(int arch, size_t *index, Card *card) {
    for (size_t i = 0; i < COUNT_OF(sized); i++) {
        if (sized[i].arch != arch || (*index)--) continue;
        *card = sized[i];
        return true;
    }
    for (const Group *group = others; group < others + COUNT_OF(others); group++) {
        if (group->arch != arch) continue;
        if (*index < group->count) {
            *card = (Card){.name = group->names[*index], .arch = arch};
            return true;
        }
        *index -= group->count;
    }
    return false;
}

bool card_at(size_t index, Card *card) {
    size_t count = 0;
    const Arch *archs = arch_table(&count);
    for (size_t i = 0; i < count; i++)
        if (card_of_arch(archs[i].number, &index, card)) return true;
    return false;
}

bool card_typical(int arch, Card *card) {
    size_t first = 0;
    return card_of_arch(arch, &first, card) && card->sm_count;
}
