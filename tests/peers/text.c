/* The rates at which LIBSVM's files are parsed from memory and printed to it, in the environment's locale. A name that
 * ends with ".model" is a model's. The first turn is shown apart: as in a real run, it pays for fresh memory. */
#include "../support/data_text.h"
#include "base/arith.h"
#include "base/file.h"
#include "svm/model/model_file.h"

#include <locale.h>
#include <string.h>

enum {
    TURNS = 5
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

static void print_rates(double *rates)
{
    printf(" %6.0f", rates[0]);
    qsort(rates, TURNS, sizeof *rates, kn_compare_doubles);
    printf(" %6.0f", rates[TURNS / 2]);
}

static void measure(const char *path)
{
    kn_bytes text;
    must(kn_load_file(&text, path));
    const char *suffix = strrchr(path, '.');
    double reading[TURNS];
    double writing[TURNS];
    for (size_t turn = 0; turn < TURNS; turn++) {
        contents parsed = {.is_model = suffix && strcmp(suffix, ".model") == 0};
        reading[turn] = read_rate(&parsed, &text, path);
        writing[turn] = write_rate(&parsed);
        kn_libsvm_data_release(&parsed.data);
        kn_libsvm_model_release(&parsed.model);
    }
    printf("%-24s %6.1f", kn_path_name(path), 1e-6 * (double)text.size);
    print_rates(reading);
    print_rates(writing);
    printf("\n");
    free(text.data);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        fprintf(stderr, "usage: text FILE...\n");
        return 2;
    }
    setlocale(LC_ALL, "");
    printf("%-31s %13s %13s\n", "", "read, MB/s", "write, MB/s");
    printf("%-24s %6s %6s %6s %6s %6s\n", "file", "MB", "first", "median", "first", "median");
    for (int i = 1; i < count; i++)
        measure(arguments[i]);
    return 0;
}
