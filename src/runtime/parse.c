#include "src/runtime/parse.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* tolower() would follow the program's locale, where I may not become i. */
static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static gs_text skip(gs_text text, size_t count) {
    return (gs_text){text.start + count, text.length - count};
}

static gs_text trim(gs_text text) {
    while (text.length > 0 && is_space(text.start[0]))
        text = skip(text, 1);
    while (text.length > 0 && is_space(text.start[text.length - 1]))
        text.length--;
    return text;
}

gs_text gs_text_of(const char *string) {
    gs_text text = trim((gs_text){string, strlen(string)});
    /* Files of settings, Docker's among them, pass quotes on as part of the value. */
    if (text.length >= 2 && strchr("\"'", text.start[0]) && text.start[text.length - 1] == text.start[0])
        text = trim((gs_text){text.start + 1, text.length - 2});
    return text;
}

gs_text gs_text_split(gs_text *rest, const char *separators) {
    gs_text first = {rest->start, 0};
    while (first.length < rest->length && !strchr(separators, rest->start[first.length]))
        first.length++;
    *rest = trim(skip(*rest, first.length < rest->length ? first.length + 1 : first.length));
    return trim(first);
}

static bool same_letters(gs_text a, gs_text b) {
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++)
        if (lower(a.start[i]) != lower(b.start[i]))
            return false;
    return true;
}

bool gs_text_is(gs_text text, const char *word) {
    return same_letters(text, (gs_text){word, strlen(word)});
}

int gs_parse_choice(gs_text text, const char *choices) {
    gs_text rest = gs_text_of(choices);
    for (int position = 0; rest.length > 0; position++)
        if (same_letters(text, gs_text_split(&rest, ",")))
            return position;
    return -1;
}

/* Removes a decimal number from the front of `text`. */
static bool take_number(gs_text *text, double *number) {
    char digits[64] = {0};
    for (size_t i = 0; i < text->length && i + 1 < sizeof digits && strchr("0123456789.+-eE", text->start[i]);
         i++)
        digits[i] = text->start[i];
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    char *end = NULL;
    *number = strtod_l(digits, &end, plain);
    freelocale(plain);
    *text = trim(skip(*text, (size_t)(end - digits)));
    return end > digits && *number >= 0 && isfinite(*number);
}

/* Removes a K, M, G or T from the front of `text` and returns its worth, or 1. */
static double take_multiplier(gs_text *text, double base) {
    double worth = base;
    for (const char *prefix = "kmgt"; *prefix && text->length > 0; prefix++) {
        if (lower(text->start[0]) == *prefix) {
            *text = skip(*text, 1);
            return worth;
        }
        worth *= base;
    }
    return 1;
}

bool gs_parse_number(gs_text text, double *number) {
    double value = 0;
    if (!take_number(&text, &value))
        return false;
    value *= take_multiplier(&text, 1000);
    if (text.length > 0 || !isfinite(value))
        return false;
    *number = value;
    return true;
}

bool gs_parse_integer(gs_text text, int least, int most, int *integer) {
    double value = 0;
    if (!gs_parse_number(text, &value) || value < least || value > most || value != (int)value)
        return false;
    *integer = (int)value;
    return true;
}

bool gs_parse_amount(gs_text text, gs_amount *amount) {
    double value = 0;
    if (!take_number(&text, &value))
        return false;
    if (gs_text_is(text, "%")) {
        if (value > 100)
            return false;
        *amount = (gs_amount){.share = value / 100};
        return true;
    }
    double unit = take_multiplier(&text, 1024);
    bool known_unit = text.length == 0 || gs_parse_choice(text, unit > 1 ? "b, i, ib" : "b, bytes") >= 0;
    /* "0.5" or "8192" might be meant as a share, gigabytes or megabytes, but not as bytes. */
    bool ambiguous = value > 0 && value < 1e6 && unit == 1 && text.length == 0;
    if (!known_unit || ambiguous || !isfinite(value * unit))
        return false;
    *amount = (gs_amount){.bytes = value * unit};
    return true;
}
