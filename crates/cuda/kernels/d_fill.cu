// Entries of Z, dense, in blocks or in compressed rows, and the fields of given currents.

const int FIELD_FUNCTIONS = 2;

__device__ inline double2 extent(const Cell& cell) {
    double cosine = fabs(cell.axis.x), sine = fabs(cell.axis.y);
    return {cosine * cell.size.x + sine * cell.size.y, sine * cell.size.x + cosine * cell.size.y};
}

__device__ inline bool is_within(const Cell& a, const Cell& b, double range) {
    double2 gap = {fmax(fabs(a.center.x - b.center.x) - (extent(a).x + extent(b).x) / 2.0, 0.0),
                   fmax(fabs(a.center.y - b.center.y) - (extent(a).y + extent(b).y) / 2.0, 0.0)};
    return square(gap) < range * range;
}

__device__ inline Complex manhattan_reaction(const Scene& scene, const HalfRooftop& test, const HalfRooftop& source) {
    int axis = source.axis;
    AxisMoments<double2> m = pair_moments<double2>(scene, test.cell, source.cell, axis);
    double zeroth = test.zeroth[axis], first = test.first[axis];
    return m.scalar * (test.divergence * source.divergence) + (m.vector * zeroth + m.test_first * first) * source.zeroth[axis] +
           (m.source_first * zeroth + m.both_first * first) * source.first[axis];
}

__device__ inline Complex react(const HalfRooftop& test, const Field& field) {
    return field.potential * test.divergence + field.vertical * test.vertical + field.zeroth[0] * test.zeroth[0] + field.zeroth[1] * test.zeroth[1] +
           field.first[0] * test.first[0] + field.first[1] * test.first[1];
}

__device__ inline Complex reaction(const Scene& scene, const HalfRooftop& test, const HalfRooftop& source) {
    Current current = {{source.divergence}, {{source.zeroth[0]}, {source.zeroth[1]}}, {{source.first[0]}, {source.first[1]}}, {source.vertical}};
    Field field = {};
    add_fields<1>(scene, test.cell, source.cell, &current, &field);
    return react(test, field);
}

template <bool MANHATTAN, bool THRESHOLDED>
__device__ inline Complex matrix_entry(const Scene& scene, Index row, Index column, double range) {
    Complex entry = {};
    // The sparse matrices leave out the images in a box's walls.
    if (!THRESHOLDED) column += scene.first_source;
    for (unsigned s = scene.function_starts[column]; s < scene.function_starts[column + 1]; s++) {
        for (unsigned t = scene.function_starts[row]; t < scene.function_starts[row + 1]; t++) {
            const HalfRooftop &source = scene.halves[s], &test = scene.halves[t];
            const Cell &a = scene.cells[test.cell], &b = scene.cells[source.cell];
            if (THRESHOLDED ? !is_within(a, b, range) : is_beyond(scene, a, b)) continue;
            entry += MANHATTAN ? manhattan_reaction(scene, test, source) : reaction(scene, test, source);
        }
    }
    return entry;
}

// One thread for each entry of the upper triangle. A warp runs down a column.
template <bool MANHATTAN>
__device__ inline void fill_triangle(const Scene& scene, Index size, Complex* matrix) {
    Index row = thread_number(), column = (Index)blockIdx.y * blockDim.y + threadIdx.y;
    if (row <= column && column < size) matrix[row + column * size] = matrix_entry<MANHATTAN, false>(scene, row, column, 0.0);
}

// One warp for each row.
template <bool MANHATTAN>
__device__ inline void fill_rows(const Scene& scene, Index size, const Index* starts, const unsigned* columns, double range, Complex* values) {
    Index row = thread_number() / 32;
    if (row >= size) return;
    for (Index i = starts[row] + threadIdx.x % 32; i < starts[row + 1]; i += 32) {
        values[i] = matrix_entry<MANHATTAN, true>(scene, row, columns[i], range);
    }
}

// A block of threads for each block of a strip. Each has six numbers: its first row and column among the
// functions, how many it has of each, the place of its first entry, and the height of its strip.
template <bool MANHATTAN>
__device__ inline void fill_rectangles(const Scene& scene, const Index* blocks, Complex* values) {
    const Index* own = blocks + 6 * (Index)blockIdx.x;
    for (Index i = threadIdx.x; i < own[2] * own[3]; i += blockDim.x) {
        Index row = own[0] + i % own[2], column = own[1] + i / own[2];
        values[own[4] + i % own[2] + i / own[2] * own[5]] = matrix_entry<MANHATTAN, false>(scene, min(row, column), max(row, column), 0.0);
    }
}

// One warp for each observer and each FIELD_FUNCTIONS functions.
template <bool MANHATTAN, class V>
__device__ inline void sum_fields(const Scene& scene, Index observers, const unsigned* sources, Index source_count, const CurrentOf<V>* currents, Index functions, Field* results) {
    Index observer = thread_number() / 32, first = (Index)blockIdx.y * FIELD_FUNCTIONS;
    if (observer >= observers) return;
    FieldOf<V> sums[FIELD_FUNCTIONS] = {};
    for (Index source = threadIdx.x % 32; source < source_count; source += 32) {
        CurrentOf<V> own[FIELD_FUNCTIONS];
#pragma unroll
        for (int f = 0; f < FIELD_FUNCTIONS; f++) own[f] = currents[source * functions + min(first + f, functions - 1)];
        if (!MANHATTAN) add_fields<FIELD_FUNCTIONS>(scene, observer, sources[source], own, sums);
#pragma unroll
        for (int axis = 0; MANHATTAN && axis < 2; axis++) {
            AxisMoments<V> m = pair_moments<V>(scene, observer, sources[source], axis);
#pragma unroll
            for (int f = 0; f < FIELD_FUNCTIONS; f++) {
                if (axis == 0) sums[f].potential += m.scalar * own[f].divergence;
                sums[f].zeroth[axis] += m.vector * own[f].zeroth[axis] + m.source_first * own[f].first[axis];
                sums[f].first[axis] += m.test_first * own[f].zeroth[axis] + m.both_first * own[f].first[axis];
            }
        }
    }
#pragma unroll
    for (int f = 0; f < FIELD_FUNCTIONS; f++) {
        auto of_warp = [](Number<V> own) { return as<double2>(warp_sum(own)); };
        Field total = {of_warp(sums[f].potential),
                       {of_warp(sums[f].zeroth[0]), of_warp(sums[f].zeroth[1])},
                       {of_warp(sums[f].first[0]), of_warp(sums[f].first[1])},
                       MANHATTAN ? Complex{} : of_warp(sums[f].vertical)};
        if (threadIdx.x % 32 == 0 && first + f < functions) results[observer * functions + first + f] = total;
    }
}

#define FILL_KERNELS(SUFFIX, MANHATTAN)                                                                                \
    extern "C" __global__ void __launch_bounds__(256) fill_dense##SUFFIX(Scene scene, Index size, Complex* matrix) {   \
        fill_triangle<MANHATTAN>(scene, size, matrix);                                                                 \
    }                                                                                                                  \
    extern "C" __global__ void fill_sparse##SUFFIX(Scene scene, Index size, const Index* starts,                       \
                                                   const unsigned* columns, double range, Complex* values) {           \
        fill_rows<MANHATTAN>(scene, size, starts, columns, range, values);                                             \
    }                                                                                                                  \
    extern "C" __global__ void __launch_bounds__(256)                                                                  \
        fill_blocks##SUFFIX(Scene scene, const Index* blocks, Complex* values) {                                       \
        fill_rectangles<MANHATTAN>(scene, blocks, values);                                                             \
    }                                                                                                                  \
    extern "C" __global__ void fields##SUFFIX(Scene scene, Index observers, const unsigned* sources, Index count,      \
                                              const Current* currents, Index functions, Field* results) {              \
        sum_fields<MANHATTAN>(scene, observers, sources, count, currents, functions, results);                         \
    }                                                                                                                  \
    extern "C" __global__ void single_fields##SUFFIX(Scene scene, Index observers, const unsigned* sources,            \
                                                     Index count, const CurrentOf<float2>* currents, Index functions,  \
                                                     Field* results) {                                                 \
        sum_fields<MANHATTAN>(scene, observers, sources, count, currents, functions, results);                         \
    }

FILL_KERNELS(, false)
FILL_KERNELS(_manhattan, true)
