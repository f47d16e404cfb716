#include "src/host/copy.h"

#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    LINE = 64,
    LOOKAHEAD = 2048,   /* bytes requested before they are needed; more would crowd out those in use */
    DEMOTION_LAG = 512, /* a line is demoted once its store has had time to land */
    CPUID_FEATURES = 7, /* the leaf */
    CLDEMOTE_BIT = 25,  /* in its ECX */
};

/* For a processor with AVX-512, which has that leaf. Asked once: a virtual machine traps every cpuid. */
static bool can_demote(void) {
    static atomic_int known = -1;
    if (known < 0) {
        unsigned abcd[4];
        __cpuid_count(CPUID_FEATURES, 0, abcd[0], abcd[1], abcd[2], abcd[3]);
        known = (int)(abcd[2] >> CLDEMOTE_BIT & 1);
    }
    return known;
}

static inline void stream_line_sse2(char *to, const char *from) {
    for (int i = 0; i < LINE; i += (int)sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
}

/* With one instruction for a line, the processor keeps more lines in flight. */
__attribute__((target("avx512f"))) static inline void stream_line_avx512(char *to, const char *from) {
    _mm512_stream_si512((__m512i *)to, _mm512_loadu_si512(from));
}

/* Moves an earlier line to the shared cache. That is a hint, and never faults. */
static inline void demote_behind(const char *line) {
    /* cldemote (%rax), which GCC 8 and its assembler do not know */
    __asm__ volatile(".byte 0x0f, 0x1c, 0x00" : : "a"((uintptr_t)line - DEMOTION_LAG));
}

/* So staging costs no memory traffic. */
__attribute__((target("avx512f"))) static inline void demote_line(char *to, const char *from) {
    _mm512_store_si512(to, _mm512_loadu_si512(from));
    demote_behind(to);
}

__attribute__((target("avx512f"))) static inline void release_line(char *to, const char *from) {
    stream_line_avx512(to, from);
    demote_behind(from);
}

__attribute__((always_inline)) static inline void copy_lines(char *to, const char *from, size_t bytes,
                                                             const char *following,
                                                             void (*copy_line)(char *, const char *)) {
    size_t ahead = bytes < LOOKAHEAD ? bytes : LOOKAHEAD;
    size_t at = -(uintptr_t)to % LINE;
    memcpy(to, from, at);
    for (; at + LINE <= bytes; at += LINE) {
        __builtin_prefetch(at + ahead < bytes ? from + at + ahead : following + (at + ahead - bytes), 0, 2);
        copy_line(to + at, from + at);
    }
    memcpy(to + at, from + at, bytes - at);
}

__attribute__((target("avx512f"))) static void stream_avx512(char *to, const char *from, size_t bytes,
                                                             const char *following) {
    copy_lines(to, from, bytes, following, stream_line_avx512);
}

__attribute__((target("avx512f"))) static void demote(char *to, const char *from, size_t bytes,
                                                      const char *following) {
    copy_lines(to, from, bytes, following, demote_line);
}

__attribute__((target("avx512f"))) static void release(char *to, const char *from, size_t bytes,
                                                       const char *following) {
    copy_lines(to, from, bytes, following, release_line);
}

void gs_copy_run(char *to, const char *from, size_t bytes, const char *following, gs_reader reader) {
    if (reader == GS_FOR_PROGRAM_SOON || bytes < 4UL * LINE)
        memcpy(to, from, bytes);
    else if (!__builtin_cpu_supports("avx512f"))
        copy_lines(to, from, bytes, following, stream_line_sse2);
    else if (reader == GS_FOR_LINK && can_demote())
        demote(to, from, bytes, following);
    else if (reader == GS_FOR_PROGRAM_AND_LINK && can_demote())
        release(to, from, bytes, following);
    else
        stream_avx512(to, from, bytes, following);
}

void gs_copy_publish(void) {
    _mm_sfence();
}

#else

/* AArch64 cores notice a stream of stores by themselves. */
void gs_copy_run(char *to, const char *from, size_t bytes, const char *following, gs_reader reader) {
    (void)reader;
    __builtin_prefetch(following);
    memcpy(to, from, bytes);
}

void gs_copy_publish(void) {}

#endif
