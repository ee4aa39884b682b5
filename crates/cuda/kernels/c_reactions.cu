// The reactions of pairs of cells. The structures and formulas are those of planarem-mom's
// `integrals` module, which explains them.

const int STENCIL = 6;

struct __align__(16) Cell {
    double2 center, size, axis;
    double skew;
    unsigned z_profile;
    unsigned short is_wall, kind;
};

__device__ inline bool is_magnetic(const Cell& cell) { return cell.kind & 1; }

struct HalfRooftop {
    unsigned cell, axis;
    double divergence, zeroth[2], first[2], vertical;
};

// The vector kernel and the scalar kernel, in a horizontal table.
template <class V>
struct KernelsOf {
    Number<V> vector, scalar;
};

typedef KernelsOf<double2> Kernels;

struct __align__(32) Interval {
    Kernels coefficients[STENCIL];
    double start;
    static constexpr double rate = 1.0;
};

// Its polynomials are in the distance times `rate`, since powers of metres would overflow.
struct __align__(16) SingleInterval {
    KernelsOf<float2> coefficients[STENCIL];
    float start, rate;
};

static_assert(sizeof(SingleInterval) == 16 * (STENCIL + 1), "as the host counts it");

template <class V> struct Precision { typedef Interval Table; };
template <> struct Precision<float2> { typedef SingleInterval Table; };

struct __align__(8) Neighbour {
    unsigned cell, code;
};

struct WeightSpan {
    unsigned start, count, first_node;
};

struct Class {
    WeightSpan span;
    unsigned pair;
    unsigned char has_wall, crossed;
    unsigned short is_test_above;
    unsigned surface;
    double inverse_area;
};

template <class V>
struct MomentsOf {
    Number<V> scalar, vector, test_first[2], source_first[2], both_first[2], crossed_first[2], vertical, z_charge[2];
    V turn;
};

template <class V>
struct CurrentOf {
    Number<V> divergence, zeroth[2], first[2], vertical;
};

template <class V>
struct FieldOf {
    Number<V> potential, zeroth[2], first[2], vertical;
};

typedef MomentsOf<double2> Moments;
typedef CurrentOf<double2> Current;
typedef FieldOf<double2> Field;

// In single precision, `intervals` are `SingleInterval`s.
struct Scene {
    const Cell* cells;
    const unsigned* function_starts;
    const HalfRooftop* halves;
    const unsigned* neighbour_starts;
    const Neighbour* neighbours;
    const double2* octaves;
    const Interval* intervals;
    const Moments* near_moments;
    double inverse_unit, near_range, first_moment_weight;
    Index nodes, profile_pairs;
    double reach;
    Index first_source;
};

// The moments that currents along one axis need, on a Manhattan mesh.
template <class V>
struct AxisMoments {
    Number<V> scalar, vector, test_first, source_first, both_first;
};

template <class V> __device__ inline RealOf<V> along(V pair, int axis) { return axis ? pair.y : pair.x; }
template <class V> __device__ inline RealOf<V> dot(V a, V b) { return a.x * b.x + a.y * b.y; }
template <class V> __device__ inline RealOf<V> square(V pair) { return dot(pair, pair); }
template <class V> __device__ inline V in_frame(V axis, V v) { return {dot(axis, v), axis.x * v.y - axis.y * v.x}; }

// Whether no kernel joins two cells. Each lies within twice its half-diagonal of its centre.
__device__ inline bool is_beyond(const Scene& scene, const Cell& a, const Cell& b) {
    if (isinf(scene.reach)) return false;
    float2 offset = {(float)(a.center.x - b.center.x), (float)(a.center.y - b.center.y)};
    float reach = (float)scene.reach + (float)(a.size.x + a.size.y + b.size.x + b.size.y);
    return square(offset) > reach * reach;
}

template <class Real>
struct Derivatives {
    ComplexOf<Real> value, radial, curvature;
};

// Of kernel = u/ρ, from the polynomial u in one `lane` of an interval.
template <class Table, class Real>
__device__ inline Derivatives<Real> differentiate(const Table& interval, int lane, Real distance, Real inverse) {
    const ComplexOf<Real>* coefficients = &interval.coefficients[0].vector + lane;
    Real rate = interval.rate, past = (distance - interval.start) * rate;
    ComplexOf<Real> u = coefficients[2 * (STENCIL - 1)], du = u, half_ddu = u;
    u = u * past + coefficients[2 * (STENCIL - 2)];
#pragma unroll
    for (int power = STENCIL - 3; power >= 0; power--) {
        if (power < STENCIL - 3) half_ddu = half_ddu * past + du;
        du = du * past + u;
        u = u * past + coefficients[2 * power];
    }
    ComplexOf<Real> value = u * inverse, radial = (du * rate - value) * inverse;
    return {value, radial, (half_ddu * (rate * rate) - radial) * (2 * inverse)};
}

__device__ inline int octave_of(double scaled) { return (__double2hiint(1.0 + scaled) >> 20) - 1023; }
__device__ inline int octave_of(float scaled) { return (__float_as_int(1.0f + scaled) >> 23) - 127; }

// The interval at a distance, in the table with this `number`.
template <class V>
__device__ inline const auto* locate(const Scene& scene, Index number, RealOf<V> distance) {
    V octave = as<V>(scene.octaves[octave_of(distance * (RealOf<V>)scene.inverse_unit)]);
    return (const typename Precision<V>::Table*)scene.intervals + number * (scene.nodes - 1) + (int)(distance * octave.x + octave.y);
}

// One thread for each interval.
extern "C" __global__ void narrow_intervals(Scene scene, Index count, SingleInterval* narrow) {
    if (thread_number() >= count) return;
    const Interval& wide = scene.intervals[thread_number()];
    SingleInterval own = {{}, (float)wide.start, (float)(1.0 / (wide.start + 1.0 / scene.inverse_unit))};
    double scale = 1.0;
    for (int power = 0; power < STENCIL; power++, scale /= own.rate) {
        own.coefficients[power] = {as<float2>(wide.coefficients[power].vector * scale), as<float2>(wide.coefficients[power].scalar * scale)};
    }
    narrow[thread_number()] = own;
}

template <class V>
__device__ inline AxisMoments<V> far_moments(const Scene& scene, V test, V source, V offset, int axis) {
    typedef RealOf<V> Real;
    Real inverse = rsqrt(square(offset)), distance = square(offset) * inverse;
    const auto& interval = *locate<V>(scene, 0, distance);
    Derivatives<Real> vector = differentiate(interval, 0, distance, inverse), scalar = differentiate(interval, 1, distance, inverse);

    V cosine = {offset.x * inverse, offset.y * inverse};
    Real spread_x = (test.x * test.x + source.x * source.x) * Real(1.0 / 24.0);
    Real spread_y = (test.y * test.y + source.y * source.y) * Real(1.0 / 24.0);
    Real lengthwise = spread_x * cosine.x * cosine.x + spread_y * cosine.y * cosine.y;
    Real sideways = (spread_x + spread_y - lengthwise) * inverse;
    Real a = along(test, axis), b = along(source, axis), own = along(cosine, axis);
    Number<V> first = vector.radial * (own * Real(1.0 / 12.0));
    Number<V> second = vector.curvature * (own * own) + vector.radial * ((1 - own * own) * inverse);
    return {scalar.value + scalar.curvature * lengthwise + scalar.radial * sideways,
            vector.value + vector.curvature * lengthwise + vector.radial * sideways,
            first * a,
            first * -b,
            second * (a * b * (Real)scene.first_moment_weight * Real(-1.0 / 144.0))};
}

// The host's list decides which pairs are near, so that rounding cannot make the two disagree.
template <class V>
__device__ inline bool find_near(const Scene& scene, unsigned test, unsigned source, V offset, unsigned& code) {
    RealOf<V> range = scene.near_range;
    range *= range * (square(as<V>(scene.cells[test].size)) + square(as<V>(scene.cells[source].size)));
    if (square(offset) >= 1.001f * range) return false;
    unsigned low = scene.neighbour_starts[test], high = scene.neighbour_starts[test + 1];
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        Neighbour neighbour = scene.neighbours[middle];
        code = neighbour.code;
        if (neighbour.cell == source) return true;
        if (neighbour.cell < source) low = middle + 1;
        else high = middle;
    }
    // A pair that was not wanted, as the CPU's panic.
    if (square(offset) < 0.999f * range) __trap();
    return false;
}

template <class V>
__device__ inline V offset_of(const Cell& test, const Cell& source) { return as<V>(double2{test.center.x - source.center.x, test.center.y - source.center.y}); }

template <class V>
__device__ inline AxisMoments<V> pair_moments(const Scene& scene, unsigned test, unsigned source, int axis) {
    const Cell &own = scene.cells[test], &other = scene.cells[source];
    V offset = offset_of<V>(own, other);
    unsigned code;
    if (find_near(scene, test, source, offset, code)) {
        const Moments& moments = scene.near_moments[code / 8];
        RealOf<V> sign = (code >> axis & 1) ? -1 : 1;
        Number<V> first = as<V>(moments.test_first[axis]) * sign, second = as<V>(moments.source_first[axis]) * sign;
        bool swapped = code & 4;
        return {as<V>(moments.scalar), as<V>(moments.vector), swapped ? second : first, swapped ? first : second, as<V>(moments.both_first[axis])};
    }
    return far_moments(scene, as<V>(own.size), as<V>(other.size), offset, axis);
}

template <class V>
struct View {
    V arms[2];
    RealOf<V> radial_arms[2], radial_variance, variance;
};

template <class V>
__device__ inline View<V> view_of(const Cell& cell, V ray) {
    V own = in_frame(as<V>(cell.axis), ray), size = as<V>(cell.size);
    RealOf<V> skew = cell.skew, twelfth = 1.0 / 12.0;
    skew = skew == 0 ? 0 : skew / (size.x * size.y);
    V first = {size.x * twelfth, skew * size.y}, second = {skew * size.x, size.y * twelfth};
    V radial = {dot(first, own), dot(second, own)};
    return {{first, second}, {radial.x, radial.y}, dot(radial, V{size.x * own.x, size.y * own.y}), square(size) * twelfth};
}

template <class V>
__device__ inline void set_far_moments(const Scene& scene, const Cell& test, const Cell& source, V offset, MomentsOf<V>& m) {
    typedef RealOf<V> Real;
    Real inverse = rsqrt(square(offset)), distance = square(offset) * inverse, weight = scene.first_moment_weight;
    V ray = {offset.x * inverse, offset.y * inverse};
    View<V> own = view_of(test, ray), other = view_of(source, ray);
    Real lengthwise = (own.radial_variance + other.radial_variance) / 2;
    Real sideways = ((own.variance + other.variance) / 2 - lengthwise) * inverse;
    unsigned lower = min(test.z_profile, source.z_profile), upper = max(test.z_profile, source.z_profile);
    const auto* interval = locate<V>(scene, upper * (upper + 1) / 2 + lower, distance);
    auto of_kind = [&](int kind, int lane) { return differentiate(interval[kind * scene.profile_pairs * (scene.nodes - 1)], lane, distance, inverse); };
    auto zeroth = [=](Derivatives<Real> kernel) { return kernel.value + kernel.curvature * lengthwise + kernel.radial * sideways; };

    Derivatives<Real> vector = of_kind(0, 0);
    m.vector = zeroth(vector);
    m.scalar = zeroth(of_kind(0, 1));
    Number<V> across = vector.radial * (-inverse * weight), excess = (vector.radial * inverse - vector.curvature) * weight;
#pragma unroll
    for (int k = 0; k < 2; k++) {
        V arm = in_frame(m.turn, own.arms[k]);
        m.test_first[k] = vector.radial * own.radial_arms[k];
        m.source_first[k] = vector.radial * -other.radial_arms[k];
        m.both_first[k] = excess * (own.radial_arms[k] * other.radial_arms[k]) + across * dot(arm, other.arms[k]);
        m.crossed_first[k] = excess * (own.radial_arms[k] * other.radial_arms[1 - k]) + across * dot(arm, other.arms[1 - k]);
    }
    if (test.is_wall | source.is_wall) {
        int is_above = test.z_profile > source.z_profile;
        m.vertical = zeroth(of_kind(1, 0));
        m.z_charge[0] = zeroth(of_kind(2, is_above));
        m.z_charge[1] = zeroth(of_kind(2, 1 - is_above));
    }
}

// The weights of g′, g″ and g‴ in each of the four moments on the `first` cell of a far crossed pair.
template <class V>
__device__ inline void slope_weights(const Cell& first, const Cell& second, V offset, RealOf<V> (&weights)[4][3]) {
    typedef RealOf<V> Real;
    Real inverse = rsqrt(square(offset)), distance = square(offset) * inverse;
    V ray = {offset.x * inverse, offset.y * inverse}, axis = as<V>(first.axis), size = as<V>(first.size);
    View<V> own = view_of(first, ray), other = view_of(second, ray);
    Real lengthwise = (own.radial_variance + other.radial_variance) / 2, sideways = (own.variance + other.variance) / 2 - lengthwise;
    V spread = in_frame(in_frame(as<V>(second.axis), axis), V{(Real)second.size.x * other.radial_arms[0], (Real)second.size.y * other.radial_arms[1]});
    spread = {spread.x + size.x * own.radial_arms[0], spread.y + size.y * own.radial_arms[1]};
    ray = in_frame(axis, ray);
#pragma unroll
    for (int moment = 0; moment < 4; moment++) {
        int k = moment % 2;
        auto turned = [=](V v) { return k ? -v.x : v.y; };
        Real a = moment < 2 ? distance * turned(ray) : turned(own.arms[k]), c = moment < 2 ? lengthwise * turned(ray) : 0;
        Real b = ((moment < 2 ? sideways * turned(ray) + turned(spread) : own.radial_arms[k] * distance * turned(ray)) - 2 * c) * inverse;
        weights[moment][0] = (a - b) * inverse, weights[moment][1] = b, weights[moment][2] = c;
    }
}

template <class Real>
__device__ inline Real mirror_sign(unsigned code, int moment) { return (moment == 0 ? code >> 1 : moment == 1 ? code : code ^ code >> 1) & 1 ? -1 : 1; }

// As `add_fields`, where one of the cells is magnetic. A near pair's moments lie as `Crossed` has them.
template <int COUNT, class V>
__device__ __noinline__ void add_crossed_fields(const Scene& scene, unsigned test, unsigned source, const CurrentOf<V>* currents, FieldOf<V>* fields) {
    typedef RealOf<V> Real;
    const Cell &own = scene.cells[test], &other = scene.cells[source];
    V offset = offset_of<V>(own, other);
    Number<V> moments[3][4] = {};
    unsigned code;
    if (find_near(scene, test, source, offset, code)) {
        const Complex* near = (const Complex*)&scene.near_moments[code / 8];
        for (int set = 0; set < 3; set++) {
            for (int i = 0; i < 4; i++) moments[set][i] = as<V>(near[4 * (set < 2 ? set ^ (code >> 2 & 1) : set) + i]) * mirror_sign<Real>(code, i);
        }
    } else {
        Real inverse = rsqrt(square(offset)), distance = square(offset) * inverse, weights[2][4][3];
        slope_weights(own, other, offset, weights[0]);
        slope_weights(other, own, V{-offset.x, -offset.y}, weights[1]);
        unsigned lower = min(own.z_profile, other.z_profile), upper = max(own.z_profile, other.z_profile);
        const auto* interval = locate<V>(scene, upper * (upper + 1) / 2 + lower, distance);
        int is_above = own.z_profile > other.z_profile;
#pragma unroll
        for (int set = 0; set < 3; set++) {
            if (set == 2 && !(own.is_wall | other.is_wall)) break;
            auto kernel = differentiate(interval[(set < 2 ? 2 : 1) * scene.profile_pairs * (scene.nodes - 1)], set < 2 ? is_above ^ set ^ 1 : 0, distance, inverse);
            auto& of = weights[set < 2 ? set : is_magnetic(other)];
            for (int i = 0; i < 4; i++) moments[set][i] = kernel.value * of[i][0] + kernel.radial * of[i][1] + kernel.curvature * of[i][2];
        }
    }
    for (int f = 0; f < COUNT; f++) {
        for (int i = 0; i < 4; i++) {
            const Number<V>& flow = i < 2 ? currents[f].zeroth[i] : currents[f].first[i - 2];
            Number<V>& field = i < 2 ? fields[f].zeroth[i] : fields[f].first[i - 2];
            field += moments[0][i] * currents[f].divergence;
            fields[f].potential += moments[1][i] * flow;
            if (is_magnetic(own)) field += moments[2][i] * currents[f].vertical;
            else fields[f].vertical += moments[2][i] * flow;
        }
    }
}

// Adds the fields of `currents` on the cell `source` to those on the cell `test`, in any scene.
template <int COUNT, class V>
__device__ inline void add_fields(const Scene& scene, unsigned test, unsigned source, const CurrentOf<V>* currents, FieldOf<V>* fields) {
    const Cell &own = scene.cells[test], &other = scene.cells[source];
    if (is_magnetic(own) != is_magnetic(other)) {
        // Copies, so that the callers' own stay in registers.
        CurrentOf<V> copies[COUNT];
        FieldOf<V> added[COUNT] = {};
#pragma unroll
        for (int f = 0; f < COUNT; f++) copies[f] = currents[f];
        add_crossed_fields<COUNT>(scene, test, source, copies, added);
#pragma unroll
        for (int f = 0; f < COUNT; f++) {
            fields[f].potential += added[f].potential, fields[f].vertical += added[f].vertical;
#pragma unroll
            for (int k = 0; k < 2; k++) fields[f].zeroth[k] += added[f].zeroth[k], fields[f].first[k] += added[f].first[k];
        }
        return;
    }
    V offset = offset_of<V>(own, other);
    MomentsOf<V> m = {};
    m.turn = in_frame(as<V>(own.axis), as<V>(other.axis));
    unsigned code;
    if (find_near(scene, test, source, offset, code)) {
        const Moments& near = scene.near_moments[code / 8];
        int swapped = code >> 2 & 1;
        m.scalar = as<V>(near.scalar), m.vector = as<V>(near.vector), m.vertical = as<V>(near.vertical);
#pragma unroll
        for (int k = 0; k < 2; k++) {
            RealOf<V> sign = (code >> k & 1) ? -1 : 1;
            m.test_first[k] = as<V>((swapped ? near.source_first : near.test_first)[k]) * sign;
            m.source_first[k] = as<V>((swapped ? near.test_first : near.source_first)[k]) * sign;
            m.both_first[k] = as<V>(near.both_first[k]);
            m.crossed_first[k] = as<V>(near.crossed_first[k ^ swapped]) * RealOf<V>((code ^ code >> 1) & 1 ? -1 : 1);
            m.z_charge[k] = as<V>(near.z_charge[k ^ swapped]);
        }
    } else {
        set_far_moments(scene, own, other, offset, m);
    }
#pragma unroll
    for (int f = 0; f < COUNT; f++) {
        const CurrentOf<V>& current = currents[f];
        fields[f].potential += m.scalar * current.divergence + m.z_charge[1] * current.vertical;
        fields[f].vertical += m.z_charge[0] * current.divergence + m.vertical * current.vertical;
#pragma unroll
        for (int pair = 0; pair < 4; pair++) {
            int k = pair / 2, l = pair % 2;
            RealOf<V> cosine = k == l ? m.turn.x : k ? m.turn.y : -m.turn.y;
            Number<V> zeroth = current.zeroth[l] * cosine, first = current.first[l] * cosine;
            fields[f].zeroth[k] += m.vector * zeroth + m.source_first[l] * first;
            fields[f].first[k] += m.test_first[k] * zeroth + (k == l ? m.both_first[k] : m.crossed_first[k]) * first;
        }
    }
}

extern "C" __global__ void near_moments(Scene scene, const Class* classes, const float* weights, const Kernels* samples,
                                        const Complex* impedances, Index count, Moments* moments) {
    Index index = thread_number();
    if (index >= count) return;
    Class own = classes[index];
    samples += own.pair * scene.nodes + own.span.first_node;
    Index step = scene.profile_pairs * scene.nodes;
    if (own.crossed) {
        Complex* crossed = (Complex*)&moments[index];
        for (int moment = 0; moment < 12; moment++) {
            int set = moment / 4, on = set < 2 ? set : own.crossed == 1;
            Complex sum = {};
            for (unsigned node = 0; node < own.span.count && (set < 2 || own.has_wall); node++) {
                const Kernels& sample = samples[node + (set < 2 ? 2 : 1) * step];
                sum += (set < 2 && set == own.is_test_above ? sample.scalar : sample.vector) * weights[9 * ((Index)own.span.start + node) + 4 * on + moment % 4];
            }
            crossed[moment] = sum;
        }
        return;
    }
    Complex scalar = {}, sums[9] = {}, vertical = {}, lower = {}, upper = {};
    for (unsigned node = 0; node < own.span.count; node++) {
        Kernels sample = samples[node];
        const float* weight = weights + 9 * ((Index)own.span.start + node);
        scalar += sample.scalar * weight[0];
#pragma unroll
        for (int moment = 0; moment < 9; moment++) sums[moment] += sample.vector * weight[moment];
        if (own.has_wall) {
            vertical += samples[node + step].vector * weight[0];
            lower += samples[node + 2 * step].vector * weight[0];
            upper += samples[node + 2 * step].scalar * weight[0];
        }
    }
    Complex ohms = impedances[own.surface] * own.inverse_area, sloped = ohms * (scene.first_moment_weight / 12.0);
    if (own.has_wall) vertical += ohms;
    bool is_above = own.is_test_above;
    moments[index] = {scalar, sums[0] + ohms, {sums[1], sums[2]}, {sums[3], sums[4]}, {sums[5] + sloped, sums[6] + sloped},
                      {sums[7], sums[8]}, vertical, {is_above ? upper : lower, is_above ? lower : upper}, {1.0, 0.0}};
}
