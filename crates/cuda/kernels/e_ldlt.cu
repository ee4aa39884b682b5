// The steps of L·D·Lᵀ that cuBLAS lacks. Z stays in the upper triangle and L goes below it.

const int LEAF = 32;

// Copies the upper triangle to the lower, and saves the diagonal. Blocks are LEAF × 8.
extern "C" __global__ void mirror_upper(Complex* matrix, Index size, Complex* diagonal) {
    __shared__ Complex tile[LEAF][LEAF + 1];
    if (blockIdx.x > blockIdx.y) return;
    Index top = (Index)blockIdx.x * LEAF, left = (Index)blockIdx.y * LEAF;
    for (int j = threadIdx.y; j < LEAF; j += blockDim.y) {
        Index row = top + threadIdx.x, column = left + j;
        if (row <= column && column < size) tile[j][threadIdx.x] = matrix[row + column * size];
    }
    __syncthreads();
    for (int j = threadIdx.y; j < LEAF; j += blockDim.y) {
        Index row = left + threadIdx.x, column = top + j;
        if (row > column && row < size) matrix[row + column * size] = tile[threadIdx.x][j];
        if (row == column && row < size) diagonal[row] = tile[j][j];
    }
}

// Factors the square of `width` at `corner`, writes 1/D, and puts Z's diagonal back.
// One block of LEAF × LEAF threads.
template <class Complex>
__device__ inline void factor_corner(Complex* corner, Index stride, Index width, const Complex* diagonal, Complex* inverse_pivots) {
    __shared__ Complex finished[LEAF][LEAF], inverses[LEAF];
    int row = threadIdx.x, column = threadIdx.y;
    bool is_inside = column <= row && row < width;
    Complex entry = is_inside ? corner[row + column * stride] : Complex{};
    for (int pivot = 0; pivot < width; pivot++) {
        if (column == pivot) {
            finished[pivot][row] = entry;
            if (row == pivot) inverses[pivot] = reciprocal(entry);
        }
        __syncthreads();
        if (is_inside && column > pivot) entry -= finished[pivot][row] * (finished[pivot][column] * inverses[pivot]);
    }
    if (is_inside) corner[row + column * stride] = row == column ? diagonal[row] : entry * inverses[column];
    if (is_inside && row == column) inverse_pivots[row] = inverses[row];
}

// Turns the `height` rows under a whole factored leaf into L, and keeps L·D in `scaled`.
// One warp for each row, and blocks of LEAF × 8, which pass their rows through shared memory.
template <class Complex>
__device__ inline void solve_under_corner(Complex* corner, Index stride, Index height, const Complex* inverse_pivots, Complex* scaled) {
    __shared__ Complex factor[LEAF][LEAF], rows[8][LEAF + 1];
    int lane = threadIdx.x, thread = threadIdx.y * LEAF + lane;
    for (int j = threadIdx.y; j < LEAF; j += 8) factor[j][lane] = corner[lane + j * stride];
    Index row = (Index)blockIdx.x * 8 + thread % 8, place = LEAF + row + thread / 8 * stride;
    rows[thread % 8][thread / 8] = row < height ? corner[place] : Complex{};
    __syncthreads();
    Complex entry = rows[threadIdx.y][lane];
    for (int pivot = 0; pivot < LEAF - 1; pivot++) {
        Complex known = {__shfl_sync(WHOLE_WARP, entry.re, pivot), __shfl_sync(WHOLE_WARP, entry.im, pivot)};
        if (lane > pivot) entry -= known * factor[pivot][lane];
    }
    rows[threadIdx.y][lane] = entry;
    __syncthreads();
    if (row < height) {
        entry = rows[thread % 8][thread / 8];
        scaled[place] = entry;
        corner[place] = entry * inverse_pivots[thread / 8];
    }
}

#define LEAF_KERNELS(SUFFIX, T)                                                                                                    \
    extern "C" __global__ void factor_leaf##SUFFIX(T* corner, Index stride, Index width, const T* diagonal, T* inverse_pivots) {   \
        factor_corner(corner, stride, width, diagonal, inverse_pivots);                                                            \
    }                                                                                                                              \
    extern "C" __global__ void solve_under_leaf##SUFFIX(T* corner, Index stride, Index height, const T* inverse_pivots, T* scaled) { \
        solve_under_corner(corner, stride, height, inverse_pivots, scaled);                                                        \
    }

LEAF_KERNELS(, Complex)
LEAF_KERNELS(_single, Single)

// Multiplies each column of `source` by `scales`, entry by entry.
extern "C" __global__ void scale_rows(const Complex* source, Index size, const Complex* scales, Complex* result) {
    Index row = thread_number(), place = row + blockIdx.y * size;
    if (row < size) result[place] = source[place] * scales[row];
}
