/* The range files of svm-scale, which hold the interval that each feature had and the one that it is mapped onto. */
#include "svm/data/scaling.h"

#include "base/file.h"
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

/* Reads the rest of the line. A measured range may be a single value, but a target may not. */
static kiln_status scan_interval(kn_scanner *scanner, kiln_svm_interval *interval, bool is_target)
{
    kn_word word;
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(kn_scan_number(scanner, &interval->lower, word, "a lower bound"));
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(kn_scan_number(scanner, &interval->upper, word, "an upper bound"));
    if (interval->upper < interval->lower || (is_target && interval->upper == interval->lower))
        return KN_SCAN_FAIL(scanner, word, "is not above the lower bound");
    return end_line(scanner);
}

static kiln_status scan_label_section(kiln_svm_scaling_info *info, kn_scanner *scanner)
{
    info->scales_labels = true;
    KILN_TRY(end_line(scanner));
    KILN_TRY(need_line(scanner, "the bounds of the scaled labels"));
    KILN_TRY(scan_interval(scanner, &info->label_target, true));
    KILN_TRY(need_line(scanner, "the bounds of the labels"));
    return scan_interval(scanner, &info->labels_seen, false);
}

static kiln_status scan_header(kiln_svm_scaling_info *info, kn_scanner *scanner)
{
    kn_word heading;
    KILN_TRY(need_line(scanner, "the line \"x\""));
    kn_scanner_next_word(scanner, &heading);
    if (kn_word_is(heading, "y")) {
        KILN_TRY(scan_label_section(info, scanner));
        KILN_TRY(need_line(scanner, "the line \"x\""));
        kn_scanner_next_word(scanner, &heading);
    }
    if (!kn_word_is(heading, "x"))
        return KN_SCAN_FAIL(scanner, heading, "is not the line \"x\" of a range file");
    KILN_TRY(end_line(scanner));
    KILN_TRY(need_line(scanner, "the bounds of the scaled features"));
    return scan_interval(scanner, &info->target, true);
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
        kiln_svm_range feature = {.index = (int32_t)index};
        KILN_TRY(scan_interval(scanner, &feature.seen, false));
        if (feature.seen.lower < feature.seen.upper)
            kn_bytes_append(features, &feature, sizeof feature);
    }
    return kn_bytes_status(features);
}

kiln_status kn_scaling_scan(kiln_svm_scaling *scaling, kn_scanner *scanner, const char *last)
{
    kiln_svm_scaling_info *info = &scaling->info;
    *info = (kiln_svm_scaling_info){0};
    KILN_TRY(scan_header(info, scanner));
    kn_bytes features = {0};
    kiln_status status = scan_features(&features, scanner, last);
    info->features = (void *)features.data;
    info->feature_count = features.size / sizeof *info->features;
    return status;
}

kiln_status kn_scaling_parse(kiln_svm_scaling *scaling, kn_bytes *text, const char *name)
{
    *scaling = (kiln_svm_scaling){0};
    kn_scanner scanner;
    KILN_TRY(kn_scanner_init(&scanner, text, name));
    return kn_scaling_scan(scaling, &scanner, NULL);
}

static void print_interval(kn_bytes *text, const char *before, kiln_svm_interval interval)
{
    kn_bytes_print(text, "%s%s %s\n", before, kn_number_with_digits(interval.lower, ROUND_TRIP_DIGITS).text,
                   kn_number_with_digits(interval.upper, ROUND_TRIP_DIGITS).text);
}

void kn_scaling_print(kn_bytes *text, const kiln_svm_scaling *scaling)
{
    const kiln_svm_scaling_info *info = &scaling->info;
    if (info->scales_labels) {
        print_interval(text, "y\n", info->label_target);
        print_interval(text, "", info->labels_seen);
    }
    print_interval(text, "x\n", info->target);
    for (size_t i = 0; i < info->feature_count; i++) {
        kn_bytes_print(text, "%" PRId32, info->features[i].index);
        print_interval(text, " ", info->features[i].seen);
    }
}

/* Frees the text. */
static kiln_status parse_text(kiln_svm_scaling **scaling, kn_bytes *text, const char *name)
{
    kiln_status status = kn_bytes_status(text);
    if (status == KILN_OK)
        status = KN_NEW(*scaling, 1);
    if (status == KILN_OK)
        status = kn_scaling_parse(*scaling, text, name);
    free(text->data);
    if (status != KILN_OK)
        kiln_svm_scaling_destroy(scaling);
    return status;
}

kiln_status kiln_svm_scaling_load(kiln_svm_scaling **scaling, const char *path)
{
    KN_REQUIRE("load scaling", scaling);
    *scaling = NULL;
    KN_REQUIRE("load scaling", path);
    kn_bytes text;
    KILN_TRY(kn_load_file(&text, path));
    return parse_text(scaling, &text, path);
}

kiln_status kiln_svm_scaling_parse(kiln_svm_scaling **scaling, const void *bytes, size_t size, const char *name)
{
    KN_REQUIRE("parse scaling", scaling);
    *scaling = NULL;
    if (size > 0)
        KN_REQUIRE("parse scaling", bytes);
    kn_bytes text = {0};
    kn_bytes_append(&text, bytes, size);
    return parse_text(scaling, &text, name ? name : "ranges");
}

kiln_status kiln_svm_scaling_save(const kiln_svm_scaling *scaling, const char *path)
{
    KN_REQUIRE("save scaling", scaling);
    KN_REQUIRE("save scaling", path);
    kn_bytes text = {0};
    kn_scaling_print(&text, scaling);
    return kn_save_text(path, &text);
}
