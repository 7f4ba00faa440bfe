/* Choosing between classification and regression. */
#include "auto.h"

#include "base/arith.h"

#include <math.h>

enum {
    FEW_CLASSES = 10,
    MOST_EVEN_CLASSES = 200,
    EVEN_RATIO = 10,       /* the most that the largest class may be, as a multiple of the smallest */
    MOST_DIMENSIONS = 512, /* Features past these are added onto the first, which keeps distances roughly. */
    SURE_DEVIATIONS = 4,   /* The labels' means must differ by this many standard deviations more than by chance. */
    CLEAR_GAP = 5          /* Neighbouring labels that lie this many standard deviations apart are classes. */
};

/* The moments of the features, over the rows that have each label. */
typedef struct moments {
    size_t dimensions;
    double *means;   /* for each label, one for each dimension */
    double *squares; /* for each dimension, of the distances from those means */
    double *row;
    double *counts; /* for each label */
} moments;

static void add_row(const moments *sums, const kiln_svm_data *data, uint64_t row, size_t label)
{
    memset(sums->row, 0, sums->dimensions * sizeof *sums->row);
    cli_span span = cli_span_of_row(data, row);
    for (uint64_t at = span.first; at < span.end; at++)
        sums->row[(size_t)cli_index_at(data, span, at) % sums->dimensions] += cli_value_at(data, at);
    double *means = sums->means + label * sums->dimensions;
    sums->counts[label]++;
    for (size_t i = 0; i < sums->dimensions; i++) {
        double step = sums->row[i] - means[i];
        means[i] += step / sums->counts[label];
        sums->squares[i] += step * (sums->row[i] - means[i]);
    }
}

/* Mean squared distances between the labels' means, less what chance adds to them. */
typedef struct distances {
    double any;        /* These two and the next are in units of each dimension's whole variance. */
    double neighbours; /* between labels that follow each other */
    double chance_variance;
    double gap; /* the same as `neighbours`, in units of the variance within a label */
} distances;

static void add_dimension(distances *found, const moments *sums, size_t dimension, size_t labels, uint64_t rows)
{
    double mean = 0;
    double between = 0;
    double steps = 0;
    double inverse_counts = 0;
    for (size_t i = 0; i < labels; i++) {
        double own = sums->means[i * sums->dimensions + dimension];
        double step = own - mean;
        mean += step / (double)(i + 1);
        between += step * (own - mean);
        steps += i > 0 ? pow(own - sums->means[(i - 1) * sums->dimensions + dimension], 2) : 0;
        inverse_counts += 1 / sums->counts[i];
    }
    between /= (double)(labels - 1);
    double within = sums->squares[dimension] / (double)(rows - labels);
    double whole = between + within;
    if (!(whole > 0 && isfinite(whole)))
        return;
    double chance = 2 * within * inverse_counts / (double)labels;
    double neighbours = steps / (double)(labels - 1) - chance;
    found->any += (2 * between - chance) / whole;
    found->neighbours += neighbours / whole;
    found->chance_variance += pow(chance / whole, 2) * 2 / (double)(labels - 1);
    found->gap += within > 0 ? neighbours / within : HUGE_VAL;
}

static kiln_status measure_distances(distances *found, const kiln_svm_data *data, const cli_value_counts *counts)
{
    moments sums = {.dimensions = (size_t)KN_MIN(data->columns + 1, MOST_DIMENSIONS)};
    KILN_TRY(KN_NEW(sums.means, (counts->count + 2) * sums.dimensions + counts->count));
    sums.squares = sums.means + counts->count * sums.dimensions;
    sums.row = sums.squares + sums.dimensions;
    sums.counts = sums.row + sums.dimensions;
    for (uint64_t row = 0; row < data->rows; row++)
        add_row(&sums, data, row, counts->value_of[row]);
    *found = (distances){0};
    for (size_t i = 0; i < sums.dimensions; i++)
        add_dimension(found, &sums, i, counts->count, data->rows);
    free(sums.means);
    return KILN_OK;
}

/* Ages and the numbers of letters may both be many and equally common. Rows of neighbouring ages are alike, and those
 * of neighbouring letters no more than any others. Where the features' means tell nothing, codes count from 0 or 1. */
static kiln_status judge_even_labels(bool *has_classes, const char **reason, const kiln_svm_data *data,
                                     const cli_value_counts *counts)
{
    distances found;
    KILN_TRY(measure_distances(&found, data, counts));
    if (found.any > SURE_DEVIATIONS * sqrt(found.chance_variance)) {
        *has_classes = 2 * found.neighbours > found.any || found.gap > CLEAR_GAP * CLEAR_GAP;
        *reason = *has_classes ? "the labels are whole numbers that are about equally common, and the rows of "
                                 "neighbouring ones differ; else give --task regression"
                               : "the labels are whole numbers, but many, and the rows of neighbouring ones are alike; "
                                 "else give --task classification";
        return KILN_OK;
    }
    *has_classes = counts->values[0] == 0 || counts->values[0] == 1;
    *reason = *has_classes ? "the labels are whole numbers that are about equally common, and count from 0 or 1; else "
                             "give --task regression"
                           : "the labels are whole numbers, but many, and do not count from 0 or 1; else give --task "
                             "classification";
    return KILN_OK;
}

kiln_status cli_choose_task(bool *has_classes, const char **reason, const cli_samples *samples,
                            const cli_value_counts *counts)
{
    const cli_table *table = &samples->table;
    bool has_days = samples->is_sheet && cli_format_has_days(table->formats[table->label_source]);
    bool are_whole = true;
    for (size_t i = 0; i < counts->count; i++)
        are_whole &= cli_is_class_label(counts->values[i]);
    *has_classes = table->has_class_names;
    *reason = *has_classes ? "the labels are names"
              : has_days   ? "the labels are dates or times, which are predicted in days"
                           : "the labels are not all whole numbers";
    if (*has_classes || has_days || !are_whole)
        return KILN_OK;
    *has_classes = counts->count <= FEW_CLASSES && 2 * counts->count <= samples->data.rows;
    *reason = *has_classes
                  ? "the labels are a few whole numbers; else give --task regression"
                  : "the labels are whole numbers, but many, and some are rare; else give --task classification";
    bool are_even = counts->count <= MOST_EVEN_CLASSES && counts->smallest >= CLI_AUTO_FOLDS &&
                    counts->largest <= EVEN_RATIO * counts->smallest;
    return !*has_classes && are_even ? judge_even_labels(has_classes, reason, &samples->data, counts) : KILN_OK;
}
