// The terms of a band, in single precision. The formulas are those of planarem-mom's `integrals::terms`.
//
// Each term is a symmetric matrix of TILE × TILE tiles, each by columns. Those of the upper triangle are
// stored, column after column.

const int TERMS = 16, TILE = 32;

struct __align__(64) Terms {
    float4 quarters[TERMS / 4];
};

struct TermTable {
    const Class* classes;
    const float* weights;
    const Terms *samples, *polynomials;
    Index count, kernels, nodes;
};

__device__ inline Index tile_start(Index row, Index column) { return (column * (column + 1) / 2 + row) * (TILE * TILE); }

__device__ inline void add_terms(float* sums, float scale, const Terms& terms) {
#pragma unroll
    for (int i = 0; i < TERMS / 4; i++) {
        float4 own = terms.quarters[i];
        sums[4 * i] += scale * own.x, sums[4 * i + 1] += scale * own.y, sums[4 * i + 2] += scale * own.z, sums[4 * i + 3] += scale * own.w;
    }
}

// What multiplies each moment of gA, by the test cell's 1, ξ₀ and ξ₁ and by the source's, and the means of the other kernels.
struct Shares {
    float horizontal[3][3], others[3];
};

__device__ inline void add_near(const TermTable& table, unsigned code, const Shares& shares, float* sums) {
    Class own = table.classes[code / 8];
    const int places[9][2] = {{0, 0}, {1, 0}, {2, 0}, {0, 1}, {0, 2}, {1, 1}, {2, 2}, {1, 2}, {2, 1}};
    float signs[3] = {1.0f, code & 1 ? -1.0f : 1.0f, code & 2 ? -1.0f : 1.0f}, of_moment[9];
#pragma unroll
    for (int moment = 0; moment < 9; moment++) {
        int i = places[moment][0], j = places[moment][1];
        of_moment[moment] = signs[i] * signs[j] * (code & 4 ? shares.horizontal[j][i] : shares.horizontal[i][j]);
    }
    const Terms* samples = table.samples + own.pair * table.kernels * table.nodes + own.span.first_node;
    for (unsigned node = 0; node < own.span.count; node++) {
        const float* weights = table.weights + 9 * ((Index)own.span.start + node);
        float sum = 0.0f;
#pragma unroll
        for (int moment = 0; moment < 9; moment++) sum += of_moment[moment] * weights[moment];
        add_terms(sums, sum, samples[node]);
#pragma unroll
        for (int other = 0; other < 3; other++) {
            if (shares.others[other] != 0.0f) add_terms(sums, shares.others[other] * weights[0], samples[node + (1 + other) * table.nodes]);
        }
    }
}

// Adds multiples of u = ρ·g, ρ²·g′ and ρ³·g″. `widths` is the distance over the interval's width.
__device__ inline void add_far(const Terms* polynomial, float position, float widths, float3 scales, float* sums) {
    float radial = scales.y - 2.0f * scales.z, of_value = scales.x - radial, of_slope = radial * widths, of_bend = scales.z * widths * widths;
    float powers[3] = {1.0f, 0.0f, 0.0f};
#pragma unroll
    for (int power = 0; power < STENCIL; power++) {
        add_terms(sums, of_value * powers[0] + of_slope * power * powers[1] + of_bend * (power * (power - 1)) * powers[2], polynomial[power]);
        powers[2] = powers[1], powers[1] = powers[0], powers[0] *= position;
    }
}

// The polynomial of a far pair's first kernel, and the pair's place in it.
struct Sight {
    const Terms* polynomial;
    float position, widths;
};

__device__ inline Sight sight_of(const Scene& scene, const TermTable& table, const Cell& a, const Cell& b, float distance) {
    // In single precision the interval's number would take the digits of the position in it.
    double2 octave = scene.octaves[octave_of(distance * scene.inverse_unit)];
    double place = distance * octave.x + octave.y;
    int interval = (int)place;
    unsigned lower = min(a.z_profile, b.z_profile), upper = max(a.z_profile, b.z_profile);
    return {table.polynomials + STENCIL * ((upper * (upper + 1) / 2 + lower) * table.kernels * table.nodes + interval), (float)(place - interval), (float)(distance * octave.x)};
}

// One of the two is magnetic.
__device__ inline void add_crossed(const Scene& scene, const TermTable& table, const HalfRooftop& test, const HalfRooftop& source, float sign, float* sums) {
    float2 offset = offset_of<float2>(scene.cells[test.cell], scene.cells[source.cell]);
    unsigned code;
    bool is_near = find_near(scene, test.cell, source.cell, offset, code);
#pragma unroll 1
    for (int part = 0; part < 4; part++) {
        int on = part % 2, is_vertical = part / 2;
        const HalfRooftop &flow = on ? source : test, &other = on ? test : source;
        const Cell &a = scene.cells[flow.cell], &b = scene.cells[other.cell];
        float scale = sign * (float)(is_vertical ? b.is_wall * other.vertical : other.divergence);
        if (scale == 0.0f) continue;
        int kernel = is_vertical ? 1 : 2 + (b.z_profile > a.z_profile);
        float shares[4] = {scale * (float)flow.zeroth[0], scale * (float)flow.zeroth[1], scale * (float)flow.first[0], scale * (float)flow.first[1]};
        if (is_near) {
            Class own = table.classes[code / 8];
            const Terms* samples = table.samples + (own.pair * table.kernels + kernel) * table.nodes + own.span.first_node;
            for (unsigned node = 0; node < own.span.count; node++) {
                const float* weights = table.weights + 9 * ((Index)own.span.start + node) + 4 * (on ^ (code >> 2 & 1));
                float sum = 0.0f;
#pragma unroll
                for (int i = 0; i < 4; i++) sum += mirror_sign<float>(code, i) * shares[i] * weights[i];
                add_terms(sums, sum, samples[node]);
            }
            continue;
        }
        float distance = sqrtf(square(offset)), inverse = 1.0f / distance, weights[4][3], scales[3] = {};
        slope_weights(a, b, on ? float2{-offset.x, -offset.y} : offset, weights);
#pragma unroll
        for (int i = 0; i < 12; i++) scales[i % 3] += shares[i / 3] * weights[i / 3][i % 3];
        Sight sight = sight_of(scene, table, a, b, distance);
        add_far(sight.polynomial + STENCIL * kernel * table.nodes, sight.position, sight.widths,
                {scales[0] * inverse, scales[1] * inverse * inverse, scales[2] * inverse * inverse * inverse}, sums);
    }
}

__device__ inline void add_pair(const Scene& scene, const TermTable& table, unsigned test, unsigned source, float2 turn, const Shares& shares, float* sums) {
    const Cell &a = scene.cells[test], &b = scene.cells[source];
    float2 offset = offset_of<float2>(a, b);
    unsigned code;
    if (find_near(scene, test, source, offset, code)) return add_near(table, code, shares, sums);
    float distance = sqrtf(square(offset)), inverse = 1.0f / distance, cube = inverse * inverse * inverse;
    float2 ray = {offset.x * inverse, offset.y * inverse};
    auto [polynomial, position, widths] = sight_of(scene, table, a, b, distance);

    View<float2> own = view_of(a, ray), other = view_of(b, ray);
    float lengthwise = own.radial_variance + other.radial_variance;
    float3 mean = {inverse, (own.variance + other.variance - lengthwise) * cube / 2.0f, lengthwise * cube / 2.0f};
    float3 scales = {mean.x * shares.horizontal[0][0], mean.y * shares.horizontal[0][0], mean.z * shares.horizontal[0][0]};
#pragma unroll
    for (int k = 0; k < 2; k++) {
        scales.y += (own.radial_arms[k] * shares.horizontal[1 + k][0] - other.radial_arms[k] * shares.horizontal[0][1 + k]) * inverse * inverse;
#pragma unroll
        for (int l = 0; l < 2; l++) {
            float share = (float)scene.first_moment_weight * cube * shares.horizontal[1 + k][1 + l], radial = own.radial_arms[k] * other.radial_arms[l];
            scales.y += (radial - dot(in_frame(turn, own.arms[k]), other.arms[l])) * share;
            scales.z -= radial * share;
        }
    }
    add_far(polynomial, position, widths, scales, sums);
#pragma unroll
    for (int kernel = 0; kernel < 3; kernel++) {
        float share = shares.others[kernel];
        if (share != 0.0f) add_far(polynomial + STENCIL * (1 + kernel) * table.nodes, position, widths, {mean.x * share, mean.y * share, mean.z * share}, sums);
    }
}

template <bool CHARGES>
__device__ inline void add_halves(const Scene& scene, const TermTable& table, const HalfRooftop& test, const HalfRooftop& source, float sign, float* sums) {
    const Cell &a = scene.cells[test.cell], &b = scene.cells[source.cell];
    if (is_beyond(scene, a, b)) return;
    if (!CHARGES && is_magnetic(a) != is_magnetic(b)) return add_crossed(scene, table, test, source, sign, sums);
    float2 turn = in_frame(as<float2>(a.axis), as<float2>(b.axis));
    Shares shares = {};
    if (CHARGES) shares.horizontal[0][0] = sign * (float)source.divergence;
#pragma unroll
    for (int pair = 0; !CHARGES && pair < 4; pair++) {
        int k = pair / 2, l = pair % 2;
        float cosine = sign * (k == l ? turn.x : k ? turn.y : -turn.y), zeroth = (float)source.zeroth[l] * cosine, first = (float)source.first[l] * cosine;
        shares.horizontal[0][0] += (float)test.zeroth[k] * zeroth;
        shares.horizontal[1 + k][0] += (float)test.first[k] * zeroth;
        shares.horizontal[0][1 + l] += (float)test.zeroth[k] * first;
        shares.horizontal[1 + k][1 + l] = (float)test.first[k] * first;
    }
    if (!CHARGES && table.kernels > 1) {
        float own = a.is_wall ? sign * (float)test.vertical : 0.0f, other = b.is_wall ? (float)source.vertical : 0.0f;
        float on_test = own * (float)source.divergence, on_source = sign * (float)test.divergence * other;
        bool is_above = a.z_profile > b.z_profile;
        shares.others[0] = own * other, shares.others[1] = is_above ? on_source : on_test, shares.others[2] = is_above ? on_test : on_source;
    }
    add_pair(scene, table, test.cell, source.cell, turn, shares, sums);
}

// One thread for each entry of the stored tiles, of one class. The scene's basis has `size` tests, and as many sources for each reflection.
template <bool CHARGES>
__device__ inline void fill_terms(const Scene& scene, const TermTable& table, Index size, Index reflections, Index symmetry, Index per_term, float* terms) {
    Index row = thread_number(), column = (Index)blockIdx.y * blockDim.y + threadIdx.y;
    if (row / TILE > column / TILE) return;
    Index test = min(row, column), source = max(row, column);
    float sums[TERMS] = {};
    for (int reflection = 0; source < size && reflection < reflections; reflection++) {
        const unsigned* starts = scene.function_starts + scene.first_source + reflection * size + source;
        float sign = __popc(reflection & symmetry) % 2 ? -1.0f : 1.0f;
        for (unsigned s = starts[0]; s < starts[1]; s++) {
            for (unsigned t = scene.function_starts[test]; t < scene.function_starts[test + 1]; t++) {
                add_halves<CHARGES>(scene, table, scene.halves[t], scene.halves[s], sign, sums);
            }
        }
    }
    terms += tile_start(row / TILE, column / TILE) + column % TILE * TILE + row % TILE;
#pragma unroll
    for (int term = 0; term < TERMS; term++) {
        if (term < table.count) terms[term * per_term] = sums[term];
    }
}

#define TERM_KERNEL(NAME, CHARGES)                                                                                                \
    extern "C" __global__ void __launch_bounds__(256)                                                                             \
        NAME(Scene scene, TermTable table, Index size, Index reflections, Index symmetry, Index per_term, float* terms) {         \
        fill_terms<CHARGES>(scene, table, size, reflections, symmetry, per_term, terms);                                          \
    }

TERM_KERNEL(fill_current_terms, false)
TERM_KERNEL(fill_charge_terms, true)
