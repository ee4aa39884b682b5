// The layout that Rust gives each structure that the kernels mirror. A test prints these lines.

#define AT(NAME, FIELD, OFFSET) static_assert(__INTADDR__(&((NAME *)0)->FIELD) == OFFSET, #NAME "." #FIELD);

static_assert(sizeof(Cell) == 64, "Cell");
AT(Cell, center, 0) AT(Cell, size, 16) AT(Cell, axis, 32) AT(Cell, skew, 48) AT(Cell, z_profile, 56) AT(Cell, is_wall, 60) AT(Cell, kind, 62)
static_assert(sizeof(HalfRooftop) == 56, "HalfRooftop");
AT(HalfRooftop, cell, 0) AT(HalfRooftop, axis, 4) AT(HalfRooftop, divergence, 8) AT(HalfRooftop, zeroth, 16) AT(HalfRooftop, first, 32) AT(HalfRooftop, vertical, 48)
static_assert(sizeof(Interval) == 224, "Interval");
AT(Interval, coefficients, 0) AT(Interval, start, 192)
static_assert(sizeof(Neighbour) == 8, "Neighbour");
AT(Neighbour, cell, 0) AT(Neighbour, code, 4)
static_assert(sizeof(Class) == 32, "Class");
AT(Class, span, 0) AT(Class, pair, 12) AT(Class, has_wall, 16) AT(Class, crossed, 17) AT(Class, is_test_above, 18) AT(Class, surface, 20) AT(Class, inverse_area, 24)
static_assert(sizeof(Moments) == 224, "Moments");
AT(Moments, scalar, 0) AT(Moments, vector, 16) AT(Moments, test_first, 32) AT(Moments, source_first, 64) AT(Moments, both_first, 96) AT(Moments, crossed_first, 128) AT(Moments, vertical, 160) AT(Moments, z_charge, 176) AT(Moments, turn, 208)
static_assert(sizeof(Current) == 96, "Current");
AT(Current, divergence, 0) AT(Current, zeroth, 16) AT(Current, first, 48) AT(Current, vertical, 80)
static_assert(sizeof(Field) == 96, "Field");
AT(Field, potential, 0) AT(Field, zeroth, 16) AT(Field, first, 48) AT(Field, vertical, 80)
static_assert(sizeof(Scene) == 120, "Scene");
AT(Scene, cells, 0) AT(Scene, function_starts, 8) AT(Scene, halves, 16) AT(Scene, neighbour_starts, 24) AT(Scene, neighbours, 32) AT(Scene, octaves, 40) AT(Scene, intervals, 48) AT(Scene, near_moments, 56) AT(Scene, inverse_unit, 64) AT(Scene, near_range, 72) AT(Scene, first_moment_weight, 80) AT(Scene, nodes, 88) AT(Scene, profile_pairs, 96) AT(Scene, reach, 104) AT(Scene, first_source, 112)
static_assert(sizeof(TermTable) == 56, "TermTable");
AT(TermTable, classes, 0) AT(TermTable, weights, 8) AT(TermTable, samples, 16) AT(TermTable, polynomials, 24) AT(TermTable, count, 32) AT(TermTable, kernels, 40) AT(TermTable, nodes, 48)
static_assert(sizeof(Rows) == 24, "Rows");
AT(Rows, starts, 0) AT(Rows, places, 8) AT(Rows, weights, 16)
static_assert(sizeof(Operand) == 16, "Operand");
AT(Operand, start, 0) AT(Operand, steps, 8)
static_assert(sizeof(Step) == 72, "Step");
AT(Step, sum, 0) AT(Step, a, 16) AT(Step, b, 32) AT(Step, rows, 48) AT(Step, columns, 52) AT(Step, depth, 56) AT(Step, first_block, 60) AT(Step, scale, 64)
static_assert(sizeof(RowTerm) == 16, "RowTerm");
AT(RowTerm, to, 0) AT(RowTerm, from, 4) AT(RowTerm, weight, 8)
static_assert(sizeof(PointSource) == 24, "PointSource");
AT(PointSource, z_profile, 16) AT(PointSource, carrier, 20)
static_assert(sizeof(Sampling) == 24, "Sampling");
AT(Sampling, shrink, 0) AT(Sampling, least_square, 8) AT(Sampling, real_scale, 16)
static_assert(sizeof(PointTable) == 136, "PointTable");
AT(PointTable, scene, 0) AT(PointTable, least, 120) AT(PointTable, most, 128)
