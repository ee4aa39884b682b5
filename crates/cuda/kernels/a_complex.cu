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

// What is written for both precisions goes by its vectors in the plane: V is double2 or float2.
template <class V> using RealOf = decltype(V::x);
template <class V> using Number = ComplexOf<RealOf<V>>;
template <class V> __device__ inline V as(double2 pair) { return {(RealOf<V>)pair.x, (RealOf<V>)pair.y}; }
template <class V, class Real> __device__ inline Number<V> as(ComplexOf<Real> z) { return {(RealOf<V>)z.re, (RealOf<V>)z.im}; }

// The result is valid in lane 0.
template <class Real>
__device__ inline ComplexOf<Real> warp_sum(ComplexOf<Real> value) {
    for (int step = 16; step > 0; step /= 2) {
        value.re += __shfl_down_sync(WHOLE_WARP, value.re, step);
        value.im += __shfl_down_sync(WHOLE_WARP, value.im, step);
    }
    return value;
}

__device__ inline Index thread_number() { return (Index)blockIdx.x * blockDim.x + threadIdx.x; }
