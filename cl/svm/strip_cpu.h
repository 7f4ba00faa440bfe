/* A strip is some points laid out as columns, in a core's own workspace: first their norms, and then a row of values
 * for each feature. It is packed where it is used, so the data is held only once. */

#define STRIP SVM_CPU_STRIP(VEC)
#define STRIP_VECTORS (STRIP / VEC)
#define MATCHES_AT_ONCE 64
#define EACH_VECTOR(v) _Pragma("unroll") for (uint v = 0; v < STRIP_VECTORS; v++)
#define OUT_OF_LINE static __attribute__((noinline))

/* A core's part of the workspace, which is all zeros between uses of a sparse strip. */
typedef struct workbench {
    shards all;
    svm_function function;
    global float *strips;
    global uint *rows_of; /* for SVM_WIDE: the row of the strip that a feature has, or 0 */
    global float *values; /* room for SVM_CPU_TERMS rows of a strip */
} workbench;

#define WORKBENCH_PARAMETERS global float *workspace, ulong workspace_floats, svm_function function, SHARD_PARAMETERS

#define TAKE_WORKBENCH(name) \
    TAKE_SHARDS(all);        \
    const workbench name =   \
        workbench_in(workspace + get_global_id(0) * workspace_floats, workspace_floats, function, all)

#define needs_clearing(function) (is_sparse(function) && (function).unit == 0)
#define rows_of_floats(function) ((function).layout == SVM_WIDE ? ((function).depth + STRIP) / STRIP * STRIP : 0)
#define strip_floats(function) ((size_t)(1 + ((function).depth + 3) / 4 * ((function).unit != 0 ? 1 : 4)) * STRIP)

INLINE workbench workbench_in(global float *space, ulong size, svm_function function, shards all)
{
    workbench bench = {all, function, space + rows_of_floats(function), (global uint *)space,
                       space + size - SVM_CPU_TERMS * STRIP};
    return bench;
}

/* Transposes the first `end` points. Every `pitch` of them, a power of two, become a panel of their own. */
OUT_OF_LINE void pack_dense(global float *strip, const svm_point *points, uint end, uint pitch, const workbench *bench)
{
    size_t quads = (bench->function.depth + 3) / 4;
    for (uint column = 0; column < end; column += 4) {
        const global float4 *a = quads_of(bench->all, points[column]);
        const global float4 *b = quads_of(bench->all, points[column + 1]);
        const global float4 *c = quads_of(bench->all, points[column + 2]);
        const global float4 *d = quads_of(bench->all, points[column + 3]);
        global float4 *to = (global float4 *)(strip + STRIP + (column & -pitch) * 4 * quads + (column & (pitch - 1)));
        size_t step = pitch / 4;
        for (size_t k = 0; k < quads; k++, to += pitch) {
            float4 p = a[k], q = b[k], r = c[k], s = d[k];
            to[0] = (float4)(p.x, q.x, r.x, s.x);
            to[step] = (float4)(p.y, q.y, r.y, s.y);
            to[2 * step] = (float4)(p.z, q.z, r.z, s.z);
            to[3 * step] = (float4)(p.w, q.w, r.w, s.w);
        }
    }
}

/* Sets the values of a sparse strip, or with `clear` takes them out again. */
OUT_OF_LINE void scatter(global float *strip, const svm_point *points, uint count, bool clear, const workbench *bench)
{
    bool wide_layout = bench->function.layout == SVM_WIDE;
    uint rows = 0;
    for (uint column = 0; column < count; column++) {
        const global svm_entry *entries = entries_of(bench->all, points[column]);
        SHORT_LOOP
        for (uint i = 0; i < points[column].count; i++) {
            size_t row = entries[i].feature + 1;
            if (wide_layout) {
                global uint *own = &bench->rows_of[entries[i].feature];
                row = *own = *own ? *own : ++rows;
            }
            strip[row * STRIP + column] = clear ? 0.0f : entries[i].value;
        }
    }
    for (uint column = 0; clear && wide_layout && column < count; column++) {
        const global svm_entry *entries = entries_of(bench->all, points[column]);
        SHORT_LOOP
        for (uint i = 0; i < points[column].count; i++)
            bench->rows_of[entries[i].feature] = 0;
    }
}

/* Where all entries are equal, a byte says whether a feature is there. A product is then a count, of a quarter of the
 * work, and the strip stays in the first-level cache. */
OUT_OF_LINE void scatter_marks(global float *strip, const svm_point *points, uint count, const workbench *bench)
{
    SHORT_LOOP
    for (size_t at = STRIP, end = strip_floats(bench->function); at < end; at += STRIP)
        EACH_VECTOR(v)
    storev((floatv)0.0f, strip + at + v * VEC);
    global uchar *marks = (global uchar *)(strip + STRIP);
    for (uint column = 0; column < count; column++) {
        const global svm_entry *entries = entries_of(bench->all, points[column]);
        /* Byte b of a vector's integers makes the b-th vector of sums. */
        uint byte = column / VEC % 4;
        size_t place = column / (4 * VEC) * (4 * VEC) + column % VEC * 4 + BYTE_POSITION(byte);
        SHORT_LOOP
        for (size_t i = 0, end = points[column].count; i < end; i++)
            marks[(size_t)entries[i].feature * STRIP + place] = 1;
    }
}

/* The points of a strip. Past the last, they repeat it. */
typedef struct columns {
    svm_point points[STRIP];
    uint count;
} columns;

/* Takes the points from `first`, or with a list those that it names from there. */
OUT_OF_LINE void take_columns(columns *taken, const global svm_point *points, const uint *list, uint first, uint count)
{
    taken->count = min(count, (uint)STRIP);
    SHORT_LOOP
    for (uint i = 0; i < STRIP; i++) {
        uint at = first + min(i, count - 1);
        taken->points[i] = points[list ? list[at] : at];
    }
}

INLINE void pack_norms(global float *strip, const columns *from)
{
    SHORT_LOOP
    for (uint i = 0; i < STRIP; i++)
        strip[i] = from->points[i].norm;
}

INLINE void pack_strip(global float *strip, const columns *from, const workbench *bench)
{
    pack_norms(strip, from);
    if (bench->function.unit != 0)
        scatter_marks(strip, from->points, from->count, bench);
    else if (is_sparse(bench->function))
        scatter(strip, from->points, from->count, false, bench);
    else
        pack_dense(strip, from->points, STRIP, STRIP, bench);
}

INLINE void clear_strip(global float *strip, const columns *from, const workbench *bench)
{
    if (needs_clearing(bench->function))
        scatter(strip, from->points, from->count, true, bench);
}

/* Turns sums into kernel values, in place. */
OUT_OF_LINE void apply_kernel(global float *line, uint width, float row_norm, const global float *norms,
                              const workbench *bench)
{
    const svm_function function = bench->function;
    SHORT_LOOP
    for (uint at = 0; at < width; at += VEC)
        storev(kernel_of(loadv(line + at), row_norm, loadv(norms + at), function), line + at);
}

INLINE void add_products(floatv *sums, float value, const global float *row)
{
    EACH_VECTOR(v)
    sums[v] = multiply_add((floatv)value, loadv(row + v * VEC), sums[v]);
}

INLINE void add_differences(floatv *sums, float value, const global float *row)
{
    EACH_VECTOR(v)
    {
        floatv gap = value - loadv(row + v * VEC);
        sums[v] = multiply_add(gap, gap, sums[v]);
    }
}

/* Few of a row's features are in the strip, and no branch could guess which. So they are first listed. */
INLINE void add_matches(floatv *sums, const global svm_entry *entries, uint count, const global float *strip,
                        const global uint *rows_of)
{
    for (uint first = 0; first < count; first += MATCHES_AT_ONCE) {
        uint rows[MATCHES_AT_ONCE];
        float values[MATCHES_AT_ONCE];
        uint matches = 0;
        SHORT_LOOP
        for (uint i = first; i < min(first + MATCHES_AT_ONCE, count); i++) {
            uint row = rows_of[entries[i].feature];
            rows[matches] = row;
            values[matches] = entries[i].value;
            matches += row != 0;
        }
        SHORT_LOOP
        for (uint i = 0; i < matches; i++)
            add_products(sums, values[i], strip + (size_t)rows[i] * STRIP);
    }
}

/* No count overflows into its neighbour, so four are added as one integer. */
INLINE void count_marks(floatv *sums, const global svm_entry *entries, uint count, const global float *strip,
                        float unit)
{
    const global uint *marks = (const global uint *)(strip + STRIP);
    PASTE(uint, VEC) counts[] = {0, 0};
    SHORT_LOOP
    for (size_t i = 0; i < count; i++) {
        const global uint *row = marks + (size_t)entries[i].feature * (STRIP / 4);
        counts[0] += loadv(row);
        counts[1] += loadv(row + VEC);
    }
    EACH_VECTOR(v)
    sums[v] = to_floatv(as_intv(counts[v / 4] >> 8 * (v % 4) & 255)) * unit;
}

/* K(row, each column of the strip) */
OUT_OF_LINE void evaluate_strip(global float *line, const global svm_point *row, const global float *strip,
                                const workbench *bench)
{
    const svm_point point = *row;
    const svm_function function = bench->function;
    const global float *values = values_of(bench->all, point);
    const global svm_entry *entries = entries_of(bench->all, point);
    floatv sums[STRIP_VECTORS];
    EACH_VECTOR(v)
    sums[v] = 0.0f;
    if (function.differences) {
        SHORT_LOOP
        for (size_t k = 0; k < function.depth; k++)
            add_differences(sums, values[k], strip + (k + 1) * STRIP);
    } else if (function.unit != 0) {
        count_marks(sums, entries, point.count, strip, function.unit);
    } else if (function.layout == SVM_NARROW) {
        SHORT_LOOP
        for (size_t i = 0; i < point.count; i++)
            add_products(sums, entries[i].value, strip + STRIP + (size_t)entries[i].feature * STRIP);
    } else if (function.layout == SVM_WIDE) {
        add_matches(sums, entries, point.count, strip, bench->rows_of);
    } else {
        SHORT_LOOP
        for (size_t k = 0; k < function.depth; k++)
            add_products(sums, values[k], strip + (k + 1) * STRIP);
    }

    if (function.kind != SVM_RBF || function.keep_faint) {
        EACH_VECTOR(v)
        storev(sums[v], line + v * VEC);
        apply_kernel(line, STRIP, point.norm, strip, bench);
        return;
    }
    if (!function.differences) {
        EACH_VECTOR(v)
        sums[v] = distance_of(sums[v], point.norm, loadv(strip + v * VEC));
    }
    EACH_VECTOR(v)
    sums[v] = rbf_of(sums[v], function);
    EACH_VECTOR(v)
    storev(sums[v], line + v * VEC);
}
