/* What no library can beat: the longest of a call's kernel, its upload and its download at the pinned rate.
 * Usage: bench_floor WORK:N...   Prints the GPU's name and link, then "WORK N KERNEL UP DOWN" in
 * milliseconds. */
#include "bench/common.h"

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <stdbool.h>
#include <string.h>

enum { TRIALS = 5, SAMPLE_BYTES = 256 << 20 };

static void check(int status, const char *step) {
    if (status != 0) {
        fprintf(stderr, "%s failed with status %d\n", step, status);
        exit(EXIT_FAILURE);
    }
}
#define CHECK(call) check((int)(call), #call)

static double link_rate(void *to, const void *from) {
    double seconds[TRIALS];
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = now();
        CHECK(cudaMemcpy(to, from, SAMPLE_BYTES, cudaMemcpyDefault));
        seconds[trial] = now() - start;
    }
    return SAMPLE_BYTES / median(seconds, TRIALS);
}

/* Random, since a GPU multiplies zeros faster. */
static void fill(void *sample, bool is_double) {
    for (size_t i = 0; i < SAMPLE_BYTES / (is_double ? sizeof(double) : sizeof(float)); i++) {
        if (is_double)
            ((double *)sample)[i] = random_real();
        else
            ((float *)sample)[i] = (float)random_real();
    }
}

static double kernel_seconds(cublasHandle_t handle, const char *name, int n, size_t bytes,
                             const void *sample) {
    char *all = NULL;
    CHECK(cudaMalloc((void **)&all, 3 * bytes));
    for (size_t at = 0; at < 2 * bytes; at += SAMPLE_BYTES)
        CHECK(cudaMemcpy(all + at, sample, 2 * bytes - at < SAMPLE_BYTES ? 2 * bytes - at : SAMPLE_BYTES,
                         cudaMemcpyDefault));
    void *a = all;
    void *b = all + bytes;
    void *c = all + 2 * bytes;
    double seconds[TRIALS];
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = now();
        if (strcmp(name, "sgemm") == 0)
            CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &(float){1}, a, n, b, n, &(float){0},
                              c, n));
        else if (strcmp(name, "dgemm") == 0)
            CHECK(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &(double){1}, a, n, b, n,
                              &(double){0}, c, n));
        else
            CHECK(cublasDsyrk(handle, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, n, n, &(double){1}, a, n,
                              &(double){0}, c, n));
        CHECK(cudaDeviceSynchronize());
        seconds[trial] = now() - start;
    }
    CHECK(cudaFree(all));
    return median(seconds, TRIALS);
}

int main(int argc, char **argv) {
    struct cudaDeviceProp properties;
    cublasHandle_t handle = NULL;
    void *host = NULL;
    void *device = NULL;
    CHECK(cudaGetDeviceProperties(&properties, 0));
    CHECK(cublasCreate(&handle));
    CHECK(cudaMallocHost(&host, SAMPLE_BYTES));
    CHECK(cudaMalloc(&device, SAMPLE_BYTES));
    double up = link_rate(device, host);
    double down = link_rate(host, device);
    printf("%s; pinned copies go up at %.1f GB/s and down at %.1f GB/s\n", properties.name, up / 1e9,
           down / 1e9);
    for (int i = 1; i < argc; i++) {
        char *size = argv[i];
        const char *name = strsep(&size, ":");
        int n = size ? (int)strtol(size, NULL, 10) : 1;
        bool is_double = name[0] == 'd';
        size_t bytes = (size_t)n * (size_t)n * (is_double ? sizeof(double) : sizeof(float));
        double half = strcmp(name, "dsyrk") == 0 ? 0.5 : 1; /* one input of two, and one triangle */
        fill(host, is_double);
        printf("%s %d %.4f %.4f %.4f\n", name, n, 1e3 * kernel_seconds(handle, name, n, bytes, host),
               1e3 * half * 2 * (double)bytes / up, 1e3 * half * (double)bytes / down);
    }
    return EXIT_SUCCESS;
}
