/* Values as people type them: any letter case, spaces around and between the parts, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Part of a string; not terminated. */
typedef struct {
    const char *start;
    size_t length;
} gs_text;

/* All of `string` but surrounding white space, line ends and one pair of quotes. */
gs_text gs_text_of(const char *string);

/* Removes and returns, trimmed, what precedes the first of `separators` in `rest`, or all of it. */
gs_text gs_text_split(gs_text *rest, const char *separators);

/* Whether `text` is `word` in any letter case. */
bool gs_text_is(gs_text text, const char *word);

/* The position of `text` in `choices`, a list such as "auto, cpu, gpu"; -1 if it is not there. */
int gs_parse_choice(gs_text text, const char *choices);

/* A finite number, not negative, with an optional decimal multiplier: "1e9", "2.5", "4 G". */
bool gs_parse_number(gs_text text, double *number);

/* A whole number from `least` to `most`. */
bool gs_parse_integer(gs_text text, int least, int most, int *integer);

/* An amount of memory: one of the two fields is zero. */
typedef struct {
    double bytes, share;
} gs_amount;

/* "8G", "8 GiB", "8gb" (all powers of 1024), "1e9" bytes, or "50%". */
bool gs_parse_amount(gs_text text, gs_amount *amount);
