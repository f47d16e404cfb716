#include "src/cli/cards.h"

#include "src/cli/cli.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* What 16 lanes move from pinned memory, by PCIe generation. */
static const double LINK[] = {[3] = 12e9, [4] = 24e9, [5] = 50e9};

/* A bare name is the SXM module, where there is one. Clocks are boost clocks. */
static const struct {
    const char *name;
    int major, minor, multiprocessors, megahertz, fp64_ratio, gigabytes_per_second, pcie;
} cards[] = {
    {"H200", 9, 0, 132, 1980, 2, 4800, 5},
    {"H200 NVL", 9, 0, 132, 1785, 2, 4800, 5},
    {"H100", 9, 0, 132, 1980, 2, 3350, 5},
    {"H100 NVL", 9, 0, 132, 1785, 2, 3900, 5},
    {"H100 PCIe", 9, 0, 114, 1755, 2, 2000, 5},
    {"A100", 8, 0, 108, 1410, 2, 2039, 4},
    {"A100 40GB", 8, 0, 108, 1410, 2, 1555, 4},
    {"A100 PCIe", 8, 0, 108, 1410, 2, 1935, 4},
    {"A100 PCIe 40GB", 8, 0, 108, 1410, 2, 1555, 4},
    {"A30", 8, 0, 56, 1440, 2, 933, 4},
    {"V100", 7, 0, 80, 1530, 2, 900, 3},
    {"V100 PCIe", 7, 0, 80, 1380, 2, 900, 3},
    {"V100S PCIe", 7, 0, 80, 1597, 2, 1134, 3},
    {"L40", 8, 9, 142, 2490, 64, 864, 4},
    {"L40S", 8, 9, 142, 2520, 64, 864, 4},
    {"L4", 8, 9, 58, 2040, 64, 300, 4},
    {"A40", 8, 6, 84, 1740, 64, 696, 4},
    {"A10", 8, 6, 72, 1695, 64, 600, 4},
    {"A10G", 8, 6, 80, 1710, 64, 600, 4},
    {"T4", 7, 5, 40, 1590, 32, 320, 3},
    {"RTX 6000 Ada", 8, 9, 142, 2505, 64, 960, 4},
    {"RTX A6000", 8, 6, 84, 1800, 64, 768, 4},
    {"RTX 5090", 12, 0, 170, 2407, 64, 1792, 5},
    {"RTX 4090", 8, 9, 128, 2520, 64, 1008, 4},
    {"RTX 4080", 8, 9, 76, 2505, 64, 717, 4},
    {"RTX 3090", 8, 6, 82, 1695, 64, 936, 4},
    {"RTX 3080", 8, 6, 68, 1710, 64, 760, 4},
};

static gs_card card_at(int i) {
    return (gs_card){cards[i].name,
                     gs_gpu_prior(cards[i].major, cards[i].minor, cards[i].multiprocessors,
                                  1e6 * cards[i].megahertz, cards[i].fp64_ratio,
                                  1e9 * cards[i].gigabytes_per_second),
                     LINK[cards[i].pcie]};
}

/* Drops what does not tell these cards apart, so that nvidia-smi's names match as well. */
static char *essence(const char *name) {
    static const char *const noise[] = {"nvidia", "geforce", "tesla", "generation", "rtx",  "sxm2", "sxm4",
                                        "sxm5",   "sxm",     "hbm3e", "hbm3",       "80gb", "32gb", "16gb"};
    char *text = gs_format("%s", name);
    size_t length = 0;
    for (const char *c = name; *c; c++)
        if (isalnum((unsigned char)*c))
            text[length++] = (char)tolower((unsigned char)*c);
    text[length] = '\0';
    for (int i = 0; i < GS_COUNT(noise); i++) {
        char *found = strstr(text, noise[i]);
        if (found)
            memmove(found, found + strlen(noise[i]), strlen(found + strlen(noise[i])) + 1);
    }
    return text;
}

gs_card gs_card_named(const char *name) {
    const char *wanted = essence(name);
    for (int i = 0; i < GS_COUNT(cards); i++)
        if (strcmp(wanted, essence(cards[i].name)) == 0)
            return card_at(i);
    return (gs_card){0};
}

void gs_list_cards(void) {
    printf("%-14s %13s %13s %12s %10s\n", "expected of", "FP32 TFLOP/s", "FP64 TFLOP/s", "memory GB/s",
           "link GB/s");
    for (int i = 0; i < GS_COUNT(cards); i++) {
        const gs_card card = card_at(i);
        printf("%-14s %13.1f %13.1f %12.0f %10.0f\n", card.name, card.rates.flops[0] / 1e12,
               card.rates.flops[1] / 1e12, card.rates.bandwidth / 1e9, card.link / 1e9);
    }
}
