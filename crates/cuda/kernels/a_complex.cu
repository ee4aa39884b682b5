// The files of this folder are compiled as one source, in name order, with no includes.
// Every scalar argument of a kernel is eight bytes wide.

typedef long long Index;

const unsigned WHOLE_WARP = 0xffffffffu;

template <class Real>
struct __align__(2 * sizeof(Real)) ComplexOf {
    Real re, im;

    friend __device__ ComplexOf operator+(ComplexOf a, ComplexOf b) { return {a.re + b.re, a.im + b.im}; }
    friend __device__ ComplexOf operator-(ComplexOf a, ComplexOf b) { return {a.re - b.re, a.im - b.im}; }
    friend __device__ ComplexOf operator*(ComplexOf a, Real b) { return {a.re * b, a.im * b}; }
    friend __device__ ComplexOf operator*(ComplexOf a, ComplexOf b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
    friend __device__ void operator+=(ComplexOf& a, ComplexOf b) { a = a + b; }
    friend __device__ void operator-=(ComplexOf& a, ComplexOf b) { a = a - b; }
    friend __device__ ComplexOf conjugate(ComplexOf a) { return {a.re, -a.im}; }
    friend __device__ Real square(ComplexOf a) { return a.re * a.re + a.im * a.im; }
    friend __device__ ComplexOf reciprocal(ComplexOf a) { return conjugate(a) * (Real(1) / square(a)); }
};

typedef ComplexOf<double> Complex;
typedef ComplexOf<float> Single;

// The result is valid in lane 0.
__device__ inline Complex warp_sum(Complex value) {
    for (int step = 16; step > 0; step /= 2) {
        value.re += __shfl_down_sync(WHOLE_WARP, value.re, step);
        value.im += __shfl_down_sync(WHOLE_WARP, value.im, step);
    }
    return value;
}

__device__ inline Index thread_number() { return (Index)blockIdx.x * blockDim.x + threadIdx.x; }
