#include "src/runtime/parse.h"
#include "tests/support/cmocka.h"
#include "tests/support/matrix.h"

#include <math.h>

TEST(amounts_are_read_as_people_type_them) {
    static const struct {
        const char *text;
        double bytes, share;
    } cases[] = {{"8G", 0x1p33, 0},     {" 8 GiB\r\n", 0x1p33, 0}, {"8gb", 0x1p33, 0},    {"8Gi", 0x1p33, 0},
                 {"\"8g\"", 0x1p33, 0}, {"1.5 M", 0x1.8p20, 0},    {"1e9", 1e9, 0},       {"512 B", 512, 0},
                 {"0", 0, 0},           {"50%", 0, 0.5},           {"\t12.5 %", 0, 0.125}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        gs_amount amount = {-1, -1};
        assert_true(gs_parse_amount(gs_text_of(cases[i].text), &amount));
        assert_true(amount.bytes == cases[i].bytes && amount.share == cases[i].share);
    }
}

TEST(unclear_amounts_are_refused) {
    static const char *const texts[] = {"",     "G",    "-1G", "1,5G", "8",     "0.5",    "8192", "101%",
                                        "8 GG", "8G x", "nan", "inf",  "1e999", "1e308T", "0x10", "8 ib"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        gs_amount amount = {7, 7};
        if (gs_parse_amount(gs_text_of(texts[i]), &amount) || amount.bytes != 7)
            fail_msg("accepted \"%s\"", texts[i]);
    }
}

TEST(numbers_take_exponents_and_multipliers) {
    static const char *const billions[] = {"1e9", "1E+9", "1000000000", " 1 G ", "1000m", "+1e9"};
    for (size_t i = 0; i < COUNT(billions); i++) {
        double number = 0;
        assert_true(gs_parse_number(gs_text_of(billions[i]), &number) && number == 1e9);
    }
    double number = 0;
    assert_false(gs_parse_number(gs_text_of("1,000"), &number));
    assert_false(gs_parse_number(gs_text_of("1 2"), &number));
}

TEST(integers_are_whole_and_in_range) {
    int integer = 0;
    assert_true(gs_parse_integer(gs_text_of(" 08 "), 1, 8, &integer) && integer == 8);
    static const char *const bad[] = {"0", "9", "2.5", "1e30", "four"};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(gs_parse_integer(gs_text_of(bad[i]), 1, 8, &integer));
}

TEST(choices_ignore_case_and_nothing_else) {
    assert_int_equal(gs_parse_choice(gs_text_of(" GPU\r"), "auto, cpu, gpu"), 2);
    assert_int_equal(gs_parse_choice(gs_text_of("'Auto'"), "auto, cpu, gpu"), 0);
    assert_int_equal(gs_parse_choice(gs_text_of("gp"), "auto, cpu, gpu"), -1);
    assert_int_equal(gs_parse_choice(gs_text_of("cpu, gpu"), "auto, cpu, gpu"), -1);
    assert_int_equal(gs_parse_choice(gs_text_of(""), "auto, cpu, gpu"), -1);
}

TEST(random_text_is_refused_or_gives_a_usable_value) {
    int accepted = 0;
    for (int round = 0; round < 50000; round++) {
        char text[100] = {0};
        for (int i = random_below(round % 10 ? 7 : 99); i-- > 0;)
            text[i] = random_letter("0112359..eE+- \t\"%GgKibT,\xff");
        gs_amount amount;
        if (gs_parse_amount(gs_text_of(text), &amount)) {
            assert_true(isfinite(amount.bytes) && amount.bytes >= 0 && amount.share >= 0 &&
                        amount.share <= 1);
            accepted++;
        }
    }
    assert_true(accepted > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amounts_are_read_as_people_type_them),
        cmocka_unit_test(unclear_amounts_are_refused),
        cmocka_unit_test(numbers_take_exponents_and_multipliers),
        cmocka_unit_test(integers_are_whole_and_in_range),
        cmocka_unit_test(choices_ignore_case_and_nothing_else),
        cmocka_unit_test(random_text_is_refused_or_gives_a_usable_value),
    };
    return cmocka_run_group_tests_name("parse", tests, NULL, NULL);
}
