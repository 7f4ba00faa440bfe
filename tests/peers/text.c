/* The rates at which LIBSVM's files are parsed from memory and printed to it. A name that ends with ".model" is a
 * model's. The first run is shown apart because, as in real use, it pays for fresh memory. The peer is the C library,
 * which only converts the indices and values, and so does less than Kiln. */
#include "../support/data_text.h"
#include "base/arith.h"
#include "base/file.h"
#include "base/number.h"
#include "svm/model/model.h"

#include <float.h>
#include <string.h>

enum {
    RUNS = 5
};

typedef struct contents {
    bool is_model;
    kn_libsvm_data data;
    kn_libsvm_model model;
} contents;

static void must(kiln_status status)
{
    if (status != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
        exit(EXIT_FAILURE);
    }
}

static double rate_since(double start, const kn_bytes *text)
{
    return 1e-6 * (double)text->size / (kn_now() - start);
}

static double read_rate(contents *parsed, kn_bytes *text, const char *path)
{
    double start = kn_now();
    must(parsed->is_model ? kn_model_file_parse(&(kn_preamble){0}, &parsed->model, text, path)
                          : kn_libsvm_data_parse(&parsed->data, text, path, false));
    return rate_since(start, text);
}

static double write_rate(const contents *parsed)
{
    kn_bytes text = {0};
    double start = kn_now();
    if (parsed->is_model)
        must(kn_libsvm_model_print(&text, &parsed->model));
    else
        print_libsvm_data(&text, &parsed->data);
    double rate = rate_since(start, &text);
    must(kn_bytes_status(&text));
    free(text.data);
    return rate;
}

static int digits_needed(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strtod(kn_number_with_digits(values[i], DBL_DIG).text, NULL) != values[i])
            return DBL_DECIMAL_DIG;
    return DBL_DIG;
}

/* Times snprintf and strtod on the indices and values of the rows. The rates are of the bytes in `text`. */
static void time_c_library(double *reading, double *writing, const kn_sparse *sparse, const kn_bytes *text)
{
    const int32_t *indices = (const void *)sparse->indices.data;
    const double *values = (const void *)sparse->values.data;
    size_t count = sparse->values.size / sizeof *values;
    int digits = digits_needed(values, count);
    char *printed = NULL;
    must(KN_NEW(printed, count * KN_NUMBER_BYTES));
    char *at = printed;
    double start = kn_now();
    for (size_t i = 0; i < count; i++)
        at += snprintf(at, KN_NUMBER_BYTES, "%d:%.*g ", (int)indices[i], digits, values[i]);
    *writing = rate_since(start, text);
    at = printed;
    start = kn_now();
    for (size_t i = 0; i < count; i++)
        if (strtol(at, &at, 10) != indices[i] || strtod(at + 1, &at) != values[i])
            must(KN_INVALID("the C library reads back another number"));
    *reading = rate_since(start, text);
    free(printed);
}

static void print_rates(double *rates)
{
    printf(" %6.0f", rates[0]);
    qsort(rates, RUNS, sizeof *rates, kn_compare_doubles);
    printf(" %6.0f", rates[RUNS / 2]);
}

static void measure(const char *path)
{
    kn_bytes text;
    must(kn_load_file(&text, path));
    const char *suffix = strrchr(path, '.');
    double reading[RUNS];
    double writing[RUNS];
    double peer_reading[RUNS];
    double peer_writing[RUNS];
    for (size_t run = 0; run < RUNS; run++) {
        contents parsed = {.is_model = suffix && strcmp(suffix, ".model") == 0};
        reading[run] = read_rate(&parsed, &text, path);
        writing[run] = write_rate(&parsed);
        time_c_library(&peer_reading[run], &peer_writing[run],
                       parsed.is_model ? &parsed.model.vectors : &parsed.data.features, &text);
        kn_libsvm_data_release(&parsed.data);
        kn_libsvm_model_release(&parsed.model);
    }
    printf("%-24s %6.1f", kn_path_name(path), 1e-6 * (double)text.size);
    print_rates(reading);
    print_rates(writing);
    print_rates(peer_reading);
    print_rates(peer_writing);
    printf("\n");
    free(text.data);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        fprintf(stderr, "usage: text FILE...\n");
        return 2;
    }
    printf("%-31s %13s %13s %13s %13s\n", "MB/s", "Kiln reads", "Kiln writes", "libc reads", "libc writes");
    printf("%-24s %6s", "file", "MB");
    for (int column = 0; column < 4; column++)
        printf(" %6s %6s", "first", "median");
    printf("\n");
    for (int i = 1; i < count; i++)
        measure(arguments[i]);
    return 0;
}
