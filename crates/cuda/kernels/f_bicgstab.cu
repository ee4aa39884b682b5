// BiCGstab in five launches an iteration. The scalars stay on the device: every iteration has its
// own zeroed `Sums` for each column, into which the kernels reduce.

const int PRODUCT_COLUMNS = 4;
const int WARPS = 8;

// aᴴ·b and ‖b‖², the latter in its real part.
struct Reduction {
    Complex dot, norm;
};

struct Sums {
    Reduction residual, image, smoothed;
};

// Blocks are WARPS warps, and all of their threads must call this.
__device__ inline void add_warps(Reduction* total, Complex dot, double norm) {
    __shared__ double parts[WARPS][3];
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        double* own = parts[threadIdx.x / 32];
        own[0] = dot.re, own[1] = dot.im, own[2] = norm;
    }
    __syncthreads();
    if (threadIdx.x < 3) {
        double sum = 0.0;
        for (int warp = 0; warp < WARPS; warp++) sum += parts[warp][threadIdx.x];
        atomicAdd((double*)total + threadIdx.x, sum);
    }
}

// Zero for a column that has converged, which then rests.
__device__ inline Complex ratio(Complex above, Complex below, const Sums& sums, double tolerance) {
    double scale = fmax(fabs(below.re), fabs(below.im));
    if (sums.residual.norm.re <= tolerance * tolerance || scale == 0.0) return {};
    return above * (1.0 / scale) * reciprocal(below * (1.0 / scale));
}

__device__ inline Complex alpha_of(const Sums& sums, double tolerance) { return ratio(sums.residual.dot, sums.image.dot, sums, tolerance); }
__device__ inline Complex omega_of(const Sums& sums, double tolerance) { return ratio(conjugate(sums.smoothed.dot), sums.smoothed.norm, sums, tolerance); }

template <int COLUMNS>
__device__ inline void product_rows(Index size, const Index* starts, const unsigned* columns, const Complex* values, const Complex* x, Index first, const Complex* partner, Complex* result, Reduction* reductions) {
    Index row = thread_number() / 32;
    Complex sums[COLUMNS] = {};
    Index end = row < size ? starts[row + 1] : 0;
#pragma unroll 4
    for (Index i = row < size ? starts[row] + threadIdx.x % 32 : 0; i < end; i += 32) {
        double2 raw = __ldcs((const double2*)values + i);
        Complex value = {raw.x, raw.y};
        const Complex* entries = x + first * size + __ldcs(columns + i);
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) sums[j] += value * entries[j * size];
    }
#pragma unroll
    for (int j = 0; j < COLUMNS; j++) {
        Complex sum = warp_sum(sums[j]), dot = {};
        if (threadIdx.x % 32 == 0 && row < size) {
            result[row + (first + j) * size] = sum;
            dot = conjugate(partner[row + (first + j) * size]) * sum;
        }
        add_warps(reductions + 3 * (first + j), dot, square(sum));
    }
}

// result = Z·x with one warp for each row, reduced against `partner` on the way.
// `reductions` points into the first column's `Sums`.
extern "C" __global__ void sparse_product(Index size, const Index* starts, const unsigned* columns, const Complex* values, const Complex* x, Index count, const Complex* partner, Complex* result, Reduction* reductions) {
    Index first = (Index)blockIdx.y * PRODUCT_COLUMNS, left = count - first;
    if (left >= 4) product_rows<4>(size, starts, columns, values, x, first, partner, result, reductions);
    else if (left >= 2) product_rows<2>(size, starts, columns, values, x, first, partner, result, reductions);
    if (left == 1 || left == 3) product_rows<1>(size, starts, columns, values, x, count - 1, partner, result, reductions);
}

// p = r + β(p − ωv), and with a diagonal preconditioner also y = M⁻¹p.
extern "C" __global__ void update_direction(Index size, const Sums* before, const Sums* now, const double* tolerances, const Complex* residual, const Complex* image, Complex* direction, const Complex* scales, Complex* step) {
    Index row = thread_number(), column = blockIdx.y, i = row + column * size;
    if (row >= size) return;
    Sums last = before[column];
    double tolerance = tolerances[column];
    Complex omega = omega_of(last, tolerance);
    Complex beta = ratio(now[column].residual.dot, last.residual.dot, last, tolerance) * ratio(alpha_of(last, tolerance), omega, last, tolerance);
    Complex next = residual[i] + beta * (direction[i] - omega * image[i]);
    direction[i] = next;
    if (scales) step[i] = next * scales[row];
}

// s = r − αv, in place, and with a diagonal preconditioner also z = M⁻¹s.
extern "C" __global__ void update_halfway(Index size, const Sums* now, const double* tolerances, const Complex* image, Complex* residual, const Complex* scales, Complex* smoothing) {
    Index row = thread_number(), column = blockIdx.y, i = row + column * size;
    if (row >= size) return;
    Complex next = residual[i] - alpha_of(now[column], tolerances[column]) * image[i];
    residual[i] = next;
    if (scales) smoothing[i] = next * scales[row];
}

// x += αy + ωz and r = s − ωt, reduced for the next iteration.
extern "C" __global__ void update_solution(Index size, const Sums* now, Sums* next, const double* tolerances, const Complex* shadow, const Complex* step, const Complex* smoothing, const Complex* smoothed, Complex* solution, Complex* residual) {
    Index row = thread_number(), column = blockIdx.y, i = row + column * size;
    Complex left = {}, dot = {};
    if (row < size) {
        Complex omega = omega_of(now[column], tolerances[column]);
        solution[i] += alpha_of(now[column], tolerances[column]) * step[i] + omega * smoothing[i];
        left = residual[i] - omega * smoothed[i];
        residual[i] = left;
        dot = conjugate(shadow[i]) * left;
    }
    add_warps(&next[column].residual, warp_sum(dot), warp_sum(Complex{square(left), 0.0}).re);
}
