// The reactions of pairs of cells. The structures and formulas are those of planarem-mom's
// `integrals` module, which explains them.

const int STENCIL = 6;

struct __align__(16) Cell {
    double2 center, size, axis;
    double skew;
    unsigned z_profile, is_wall;
};

struct HalfRooftop {
    unsigned cell, axis;
    double divergence, zeroth[2], first[2], vertical;
};



// The vector kernel and the scalar kernel, in a horizontal table.
struct Kernels {
    Complex vector, scalar;
};

struct __align__(32) Interval {
    Kernels coefficients[STENCIL];
    double start;
};

struct __align__(8) Neighbour {
    unsigned cell, code;
};

struct WeightSpan {
    unsigned start, count, first_node;
};

struct Class {
    WeightSpan span;
    unsigned pair;
    unsigned short has_wall, is_test_above;
    unsigned surface;
    double inverse_area;
};

struct Moments {
    Complex scalar, vector, test_first[2], source_first[2], both_first[2], crossed_first[2], vertical, z_charge[2];
    double2 turn;
};

struct Current {
    Complex divergence, zeroth[2], first[2], vertical;
};

struct Field {
    Complex potential, zeroth[2], first[2], vertical;
};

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
};

// The moments that currents along one axis need, on a Manhattan mesh.
struct AxisMoments {
    Complex scalar, vector, test_first, source_first, both_first;
};

__device__ inline double along(double2 pair, int axis) { return axis ? pair.y : pair.x; }
__device__ inline double square(double2 pair) { return pair.x * pair.x + pair.y * pair.y; }

struct Derivatives {
    Complex value, radial, curvature;
};

// Of kernel = u/ρ, from the polynomial u whose coefficients lie two apart.
__device__ inline Derivatives differentiate(const Complex* coefficients, double past, double inverse) {
    Complex u = coefficients[2 * (STENCIL - 1)], du = u, half_ddu = u;
    u = u * past + coefficients[2 * (STENCIL - 2)];
#pragma unroll
    for (int power = STENCIL - 3; power >= 0; power--) {
        if (power < STENCIL - 3) half_ddu = half_ddu * past + du;
        du = du * past + u;
        u = u * past + coefficients[2 * power];
    }
    Complex value = u * inverse, radial = (du - value) * inverse;
    return {value, radial, (half_ddu - radial) * (2.0 * inverse)};
}

__device__ inline int locate(const Scene& scene, double distance) {
    double2 octave = scene.octaves[(__double2hiint(1.0 + distance * scene.inverse_unit) >> 20) - 1023];
    return (int)(distance * octave.x + octave.y);
}

__device__ inline AxisMoments far_moments(const Scene& scene, const Cell& test, const Cell& source, double2 offset, int axis) {
    double inverse = rsqrt(square(offset)), distance = square(offset) * inverse;
    const Interval& interval = scene.intervals[locate(scene, distance)];
    double past = distance - interval.start;
    Derivatives vector = differentiate(&interval.coefficients[0].vector, past, inverse);
    Derivatives scalar = differentiate(&interval.coefficients[0].scalar, past, inverse);

    double2 cosine = {offset.x * inverse, offset.y * inverse};
    double spread_x = (test.size.x * test.size.x + source.size.x * source.size.x) * (1.0 / 24.0);
    double spread_y = (test.size.y * test.size.y + source.size.y * source.size.y) * (1.0 / 24.0);
    double lengthwise = spread_x * cosine.x * cosine.x + spread_y * cosine.y * cosine.y;
    double sideways = (spread_x + spread_y - lengthwise) * inverse;
    double a = along(test.size, axis), b = along(source.size, axis), own = along(cosine, axis);
    Complex first = vector.radial * (own * (1.0 / 12.0));
    Complex second = vector.curvature * (own * own) + vector.radial * ((1.0 - own * own) * inverse);
    return {scalar.value + scalar.curvature * lengthwise + scalar.radial * sideways,
            vector.value + vector.curvature * lengthwise + vector.radial * sideways,
            first * a,
            first * -b,
            second * (a * b * scene.first_moment_weight * (-1.0 / 144.0))};
}

// The host's list decides which pairs are near, so that rounding cannot make the two disagree.
__device__ inline bool find_near(const Scene& scene, unsigned test, unsigned source, double2 offset, unsigned& code) {
    double range = scene.near_range * scene.near_range * (square(scene.cells[test].size) + square(scene.cells[source].size));
    if (square(offset) >= 1.001 * range) return false;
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
    if (square(offset) < 0.999 * range) __trap();
    return false;
}

__device__ inline AxisMoments pair_moments(const Scene& scene, unsigned test, unsigned source, int axis) {
    const Cell &own = scene.cells[test], &other = scene.cells[source];
    double2 offset = {own.center.x - other.center.x, own.center.y - other.center.y};
    unsigned code;
    if (find_near(scene, test, source, offset, code)) {
        const Moments& moments = scene.near_moments[code / 8];
        double sign = (code >> axis & 1) ? -1.0 : 1.0;
        Complex first = moments.test_first[axis] * sign, second = moments.source_first[axis] * sign;
        bool swapped = code & 4;
        return {moments.scalar, moments.vector, swapped ? second : first, swapped ? first : second, moments.both_first[axis]};
    }
    return far_moments(scene, own, other, offset, axis);
}

__device__ inline double dot(double2 a, double2 b) { return a.x * b.x + a.y * b.y; }
__device__ inline double2 in_frame(double2 axis, double2 v) { return {dot(axis, v), axis.x * v.y - axis.y * v.x}; }

struct View {
    double2 arms[2];
    double radial_arms[2], radial_variance, variance;
};

__device__ inline View view_of(const Cell& cell, double2 ray) {
    double2 own = in_frame(cell.axis, ray), size = cell.size;
    double skew = cell.skew == 0.0 ? 0.0 : cell.skew / (size.x * size.y);
    double2 first = {size.x * (1.0 / 12.0), skew * size.y}, second = {skew * size.x, size.y * (1.0 / 12.0)};
    double2 radial = {dot(first, own), dot(second, own)};
    return {{first, second}, {radial.x, radial.y}, dot(radial, {size.x * own.x, size.y * own.y}), square(size) * (1.0 / 12.0)};
}

__device__ inline void set_far_moments(const Scene& scene, const Cell& test, const Cell& source, double2 offset, Moments& m) {
    double inverse = rsqrt(square(offset)), distance = square(offset) * inverse;
    double2 ray = {offset.x * inverse, offset.y * inverse};
    View own = view_of(test, ray), other = view_of(source, ray);
    double lengthwise = (own.radial_variance + other.radial_variance) / 2.0;
    double sideways = ((own.variance + other.variance) / 2.0 - lengthwise) * inverse;
    unsigned lower = min(test.z_profile, source.z_profile), upper = max(test.z_profile, source.z_profile);
    const Interval* interval = scene.intervals + (upper * (upper + 1) / 2 + lower) * (scene.nodes - 1) + locate(scene, distance);
    double past = distance - interval->start;
    auto zeroth = [=](Derivatives kernel) { return kernel.value + kernel.curvature * lengthwise + kernel.radial * sideways; };

    Derivatives vector = differentiate(&interval->coefficients[0].vector, past, inverse);
    m.vector = zeroth(vector);
    m.scalar = zeroth(differentiate(&interval->coefficients[0].scalar, past, inverse));
    Complex across = vector.radial * (-inverse * scene.first_moment_weight);
    Complex excess = (vector.radial * inverse - vector.curvature) * scene.first_moment_weight;
#pragma unroll
    for (int k = 0; k < 2; k++) {
        double2 arm = in_frame(m.turn, own.arms[k]);
        m.test_first[k] = vector.radial * own.radial_arms[k];
        m.source_first[k] = vector.radial * -other.radial_arms[k];
        m.both_first[k] = excess * (own.radial_arms[k] * other.radial_arms[k]) + across * dot(arm, other.arms[k]);
        m.crossed_first[k] = excess * (own.radial_arms[k] * other.radial_arms[1 - k]) + across * dot(arm, other.arms[1 - k]);
    }
    if (test.is_wall | source.is_wall) {
        Index step = scene.profile_pairs * (scene.nodes - 1);
        m.vertical = zeroth(differentiate(&interval[step].coefficients[0].vector, past, inverse));
        const Complex* z_charges = &interval[2 * step].coefficients[0].vector;
        int is_above = test.z_profile > source.z_profile;
        m.z_charge[0] = zeroth(differentiate(z_charges + is_above, past, inverse));
        m.z_charge[1] = zeroth(differentiate(z_charges + 1 - is_above, past, inverse));
    }
}

// Adds the fields of `currents` on the cell `source` to those on the cell `test`, in any scene.
template <int COUNT>
__device__ inline void add_fields(const Scene& scene, unsigned test, unsigned source, const Current* currents, Field* fields) {
    const Cell &own = scene.cells[test], &other = scene.cells[source];
    double2 offset = {own.center.x - other.center.x, own.center.y - other.center.y};
    Moments m = {};
    m.turn = in_frame(own.axis, other.axis);
    unsigned code;
    if (find_near(scene, test, source, offset, code)) {
        const Moments& near = scene.near_moments[code / 8];
        int swapped = code >> 2 & 1;
        m.scalar = near.scalar, m.vector = near.vector, m.vertical = near.vertical;
#pragma unroll
        for (int k = 0; k < 2; k++) {
            double sign = (code >> k & 1) ? -1.0 : 1.0;
            m.test_first[k] = (swapped ? near.source_first : near.test_first)[k] * sign;
            m.source_first[k] = (swapped ? near.test_first : near.source_first)[k] * sign;
            m.both_first[k] = near.both_first[k];
            m.crossed_first[k] = near.crossed_first[k ^ swapped] * ((code ^ code >> 1) & 1 ? -1.0 : 1.0);
            m.z_charge[k] = near.z_charge[k ^ swapped];
        }
    } else {
        set_far_moments(scene, own, other, offset, m);
    }
#pragma unroll
    for (int f = 0; f < COUNT; f++) {
        const Current& current = currents[f];
        fields[f].potential += m.scalar * current.divergence + m.z_charge[1] * current.vertical;
        fields[f].vertical += m.z_charge[0] * current.divergence + m.vertical * current.vertical;
#pragma unroll
        for (int pair = 0; pair < 4; pair++) {
            int k = pair / 2, l = pair % 2;
            double cosine = k == l ? m.turn.x : k ? m.turn.y : -m.turn.y;
            Complex zeroth = current.zeroth[l] * cosine, first = current.first[l] * cosine;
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
