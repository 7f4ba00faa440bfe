#include "svm/solver/host_dual.h"

#include "base/arith.h"
#include "base/memory.h"

enum {
    MOST_CACHE_BYTES = 1 << 30,
    LEAST_ROWS = 16, /* The device's kernel cache has the same minimum. */
    CENTRE_SAMPLES = 31
};

static kn_dd value_between(const kn_host_problem *host, uint32_t sample, uint32_t vector)
{
    const kiln_svm_data *data = &host->set->data;
    return kn_exact_value(&host->exact, data, kn_host_row(host, sample), data, kn_host_row(host, vector));
}

static double centred_value(const kn_dual *dual, uint32_t sample, uint32_t vector)
{
    kn_dd value = value_between(dual->host, sample, vector);
    if (!dual->host->exact.is_extended)
        return value.high;
    return kn_dd_subtract(value, kn_dd_add(dual->to_centre[sample], dual->to_centre[vector])).high;
}

/* Gives the point of median norm among a few, which is no outlier. */
static uint32_t central_point(const kn_host_problem *host)
{
    double lengths[CENTRE_SAMPLES];
    uint32_t points[CENTRE_SAMPLES] = {0};
    size_t count = KN_MIN(host->point_count, CENTRE_SAMPLES);
    for (size_t i = 0; i < count; i++) {
        uint32_t point = (uint32_t)(i * (uint64_t)host->point_count / count);
        double length = value_between(host, point, point).high;
        size_t at = i;
        for (; at > 0 && lengths[at - 1] > length; at--) {
            lengths[at] = lengths[at - 1];
            points[at] = points[at - 1];
        }
        lengths[at] = length;
        points[at] = point;
    }
    return points[count / 2];
}

static void centre(kn_dual *dual)
{
    const kn_host_problem *host = dual->host;
    uint32_t central = central_point(host);
    kn_dd half = kn_dd_multiply(kn_dd_of(0.5), value_between(host, central, central));
    for (uint32_t point = 0; point < host->point_count; point++)
        dual->to_centre[point] = kn_dd_subtract(value_between(host, point, central), half);
}

static void list_variables(kn_dual *dual)
{
    const kn_problem *problem = dual->host->problem;
    for (unsigned side = 0; side < 2; side++) {
        const kn_side *own = &problem->sides[side];
        uint32_t first_point = side < kn_block_count(problem) ? side * problem->sides[0].count : 0;
        for (uint32_t i = 0; i < own->count; i++)
            dual->variables[dual->count++] =
                (kn_dual_variable){.lower = side ? -kn_bound_of(own, i) : 0,
                                   .upper = side ? 0 : kn_bound_of(own, i),
                                   .diagonal = centred_value(dual, first_point + i, first_point + i),
                                   .point = first_point + i,
                                   .constraint = kn_has_separate_sides(dual->host->params->type) ? side : 0};
    }
}

kiln_status kn_dual_init(kn_dual *dual, const kn_host_problem *host)
{
    uint64_t points = host->point_count;
    uint64_t affordable = KN_MIN(host->params->cache_bytes, MOST_CACHE_BYTES) / (points * sizeof(double));
    *dual = (kn_dual){.host = host, .capacity = (uint32_t)KN_MAX(KN_MIN(affordable, points), LEAST_ROWS)};
    KILN_TRY(KN_NEW(dual->variables, kn_variable_count(host->problem)));
    KILN_TRY(KN_NEW(dual->active, kn_variable_count(host->problem)));
    KILN_TRY(KN_NEW(dual->to_centre, points));
    KILN_TRY(KN_NEW(dual->cached, dual->capacity));
    KILN_TRY(KN_NEW(dual->rows, points));
    if (host->exact.is_extended)
        centre(dual);
    list_variables(dual);
    return KILN_OK;
}

void kn_dual_release(kn_dual *dual)
{
    for (uint32_t point = 0; dual->rows && point < dual->host->point_count; point++)
        free(dual->rows[point]);
    free(dual->rows);
    free(dual->cached);
    free(dual->to_centre);
    free(dual->active);
    free(dual->variables);
}

/* Gives the memory for a kernel row, which is new or is taken from the oldest row. */
static double *make_room(kn_dual *dual, uint32_t point)
{
    double *row = NULL;
    if (dual->rows_made < dual->capacity) {
        row = kn_allocate(dual->host->point_count, sizeof *row);
    } else {
        uint32_t oldest = dual->cached[dual->rows_made % dual->capacity];
        row = dual->rows[oldest];
        dual->rows[oldest] = NULL;
    }
    if (row)
        dual->cached[dual->rows_made++ % dual->capacity] = point;
    return row;
}

const double *kn_dual_row(kn_dual *dual, const kn_dual_variable *variable)
{
    uint32_t own = variable->point;
    if (dual->rows[own])
        return dual->rows[own];
    double *row = dual->rows[own] = make_room(dual, own);
    for (uint32_t point = 0; row && point < dual->host->point_count; point++)
        row[point] = centred_value(dual, point, own);
    dual->work += dual->host->point_count;
    return row;
}

kiln_status kn_dual_move(kn_dual *dual, kn_dual_variable *variable, double beta)
{
    beta = KN_MIN(KN_MAX(beta, variable->lower), variable->upper);
    double change = beta - variable->beta;
    const double *row = kn_dual_row(dual, variable);
    if (!row)
        return KILN_ERR_OUT_OF_MEMORY;
    variable->beta = beta;
    for (uint32_t i = 0; i < dual->active_count; i++) {
        kn_dual_variable *other = &dual->variables[dual->active[i]];
        other->gradient -= change * row[other->point];
    }
    dual->work += dual->active_count;
    return KILN_OK;
}
