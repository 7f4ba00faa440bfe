#include "svm/data/libsvm_range.h"

#include "base/number.h"

#include <inttypes.h>

enum {
    ROUND_TRIP_DIGITS = 17
};

static kiln_status need_line(kn_scanner *scanner, const char *what)
{
    if (!kn_scanner_next_line(scanner))
        return KN_SCAN_FAIL(scanner, kn_scanner_here(scanner), "the file ends before %s", what);
    return KILN_OK;
}

static kiln_status end_line(kn_scanner *scanner)
{
    kn_word word;
    if (kn_scanner_next_word(scanner, &word))
        return KN_SCAN_FAIL(scanner, word, "is one word too many for this line of a range file");
    return KILN_OK;
}

/* The rest of the line. What was seen may be one value, but a target may not. */
static kiln_status scan_interval(kn_scanner *scanner, kn_interval *interval, bool is_target)
{
    kn_word word;
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(kn_scan_number(scanner, &interval->least, word, "a lower bound"));
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(kn_scan_number(scanner, &interval->most, word, "an upper bound"));
    if (interval->most < interval->least || (is_target && interval->most == interval->least))
        return KN_SCAN_FAIL(scanner, word, "is not above the lower bound");
    return end_line(scanner);
}

static kiln_status scan_heading(kn_scanner *scanner, kn_word *heading)
{
    KILN_TRY(need_line(scanner, "the line \"x\""));
    kn_scanner_next_word(scanner, heading);
    return KILN_OK;
}

static kiln_status scan_label_section(kn_libsvm_range *range, kn_scanner *scanner)
{
    range->scales_labels = true;
    KILN_TRY(end_line(scanner));
    KILN_TRY(need_line(scanner, "the bounds of the scaled labels"));
    KILN_TRY(scan_interval(scanner, &range->label_target, true));
    KILN_TRY(need_line(scanner, "the bounds of the labels"));
    return scan_interval(scanner, &range->labels_seen, false);
}

static kiln_status scan_header(kn_libsvm_range *range, kn_scanner *scanner)
{
    kn_word heading;
    KILN_TRY(scan_heading(scanner, &heading));
    if (kn_word_is(heading, "y")) {
        KILN_TRY(scan_label_section(range, scanner));
        KILN_TRY(scan_heading(scanner, &heading));
    }
    if (!kn_word_is(heading, "x"))
        return KN_SCAN_FAIL(scanner, heading, "is not the line \"x\" of a range file");
    KILN_TRY(end_line(scanner));
    KILN_TRY(need_line(scanner, "the bounds of the scaled features"));
    return scan_interval(scanner, &range->target, true);
}

static kiln_status scan_features(kn_bytes *features, kn_scanner *scanner, const char *last)
{
    for (int64_t index = 0, previous = -1; kn_scanner_next_line(scanner); previous = index) {
        kn_word word;
        kn_scanner_next_word(scanner, &word);
        if (last && kn_word_is(word, last))
            break;
        KILN_TRY(kn_scan_integer(scanner, &index, word, "an index", 0, INT32_MAX));
        if (index <= previous)
            return KN_SCAN_FAIL(scanner, word, "follows index %" PRId64 ", but the indices must ascend", previous);
        kn_feature_range feature = {.index = (int32_t)index};
        KILN_TRY(scan_interval(scanner, &feature.seen, false));
        if (feature.seen.least < feature.seen.most)
            kn_bytes_append(features, &feature, sizeof feature);
    }
    return kn_bytes_status(features);
}

kiln_status kn_libsvm_range_scan(kn_libsvm_range *range, kn_scanner *scanner, const char *last)
{
    *range = (kn_libsvm_range){0};
    KILN_TRY(scan_header(range, scanner));
    kn_bytes features = {0};
    kiln_status status = scan_features(&features, scanner, last);
    range->features = (void *)features.data;
    range->feature_count = features.size / sizeof *range->features;
    return status;
}

kiln_status kn_libsvm_range_parse(kn_libsvm_range *range, kn_bytes *text, const char *name)
{
    *range = (kn_libsvm_range){0};
    kn_scanner scanner;
    KILN_TRY(kn_scanner_init(&scanner, text, name));
    return kn_libsvm_range_scan(range, &scanner, NULL);
}

static void print_interval(kn_bytes *text, const char *before, kn_interval interval)
{
    kn_bytes_print(text, "%s%s %s\n", before, kn_number_with_digits(interval.least, ROUND_TRIP_DIGITS).text,
                   kn_number_with_digits(interval.most, ROUND_TRIP_DIGITS).text);
}

void kn_libsvm_range_print(kn_bytes *text, const kn_libsvm_range *range)
{
    if (range->scales_labels) {
        print_interval(text, "y\n", range->label_target);
        print_interval(text, "", range->labels_seen);
    }
    print_interval(text, "x\n", range->target);
    for (size_t i = 0; i < range->feature_count; i++) {
        kn_bytes_print(text, "%" PRId32, range->features[i].index);
        print_interval(text, " ", range->features[i].seen);
    }
}

void kn_libsvm_range_release(kn_libsvm_range *range)
{
    free(range->features);
    *range = (kn_libsvm_range){0};
}
