//! The accuracy policy: all that `accuracy` changes, in one table.

/// A part of the model that can be refined alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    /// The length of cells, along metal and along vias.
    Waves,
    /// The rows along the edges of signals, and of the ground beside them.
    Edges,
    /// The walls and sections of thick metal, the outlines and columns of vias, and the cells where
    /// vias and terminals meet a metal.
    Bodies,
    /// Far ground, bystanders, and what is left out.
    Surroundings,
}

impl Aspect {
    pub const ALL: [Self; 4] = [Self::Waves, Self::Edges, Self::Bodies, Self::Surroundings];
}

/// For each aspect, a rung on a ladder of meshes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accuracy(pub [i32; 4]);

/// Wavelengths are those of the densest medium of the stack.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub cells_per_wavelength: f64,
    /// Along a via.
    pub segments_per_wavelength: f64,
    /// The tallest segment of a thick metal's wall, over the metal's narrowest feature.
    pub wall_segment: f64,
    /// The fewest segments of a wall that carries much of a skin current.
    pub skin_segments: usize,
    /// Of the cells on a section's fine grid.
    pub section_growth: f64,
    /// The size of a wire's pieces and z-segments, over their distance from its ends and from the metals.
    pub wire_growth: f64,
    /// A coating's cap is lumped below this fraction of the metal's narrowest feature.
    pub lumped_cap: f64,
    /// The fewest sides of a round via. A long one has four more.
    pub via_sides: usize,
    /// The most columns across a via that feeds its plates over its area.
    pub columns_across_via: f64,
    /// Of the cells at vias and contacts.
    pub junction_scale: f64,
    /// At low frequencies this bounds the cells in place of the wavelength.
    pub cells_across_layout: f64,
    /// The width of the row of cells along an edge, over that of its strip or gap.
    pub edge_fraction: f64,
    /// The same for far ground and bystanders.
    pub far_fraction: f64,
    /// How fast cells grow with their distance from an edge.
    pub growth: f64,
    /// The same for the cells of a drawn dielectric.
    pub dielectric_growth: f64,
    /// How far from the metal a board's edge shows, over the thickness of air that polarises as much as the board.
    pub dielectric_reach: f64,
    /// What is left out may change a signal's line by as much as this share of a wavelength of it holds.
    pub omitted_share: f64,
    /// The error in S that thresholding may cause.
    pub sparse_tolerance: f64,
    /// The relative error of a skeleton's field in the hierarchical solver.
    pub skeleton_tolerance: f64,
}

impl Accuracy {
    pub const DRAFT: Self = Self([-1; 4]);
    pub const NORMAL: Self = Self([0; 4]);
    pub const FINE: Self = Self([1; 4]);

    /// Each rung has cells this much shorter than the one before.
    pub const STEP: f64 = 1.5;

    pub fn finer(self) -> Self {
        Self(self.0.map(|rung| rung + 1))
    }

    pub fn rung(self, aspect: Aspect) -> i32 {
        self.0[aspect as usize]
    }

    pub fn with(mut self, aspect: Aspect, rung: i32) -> Self {
        self.0[aspect as usize] = rung;
        self
    }

    /// Each row is its value at `NORMAL`, and the power of `STEP` by which a rung changes it.
    pub fn policy(self) -> Policy {
        let ladder =
            |rung: i32| move |normal: f64, power| normal * Self::STEP.powi(rung).powf(power);
        let [waves, edges, bodies, surroundings] = self.0.map(ladder);
        let solvers = ladder(self.0.into_iter().fold(i32::MIN, i32::max));
        Policy {
            // A cell is then 0.35 rad long, and formulation.md (D6) leaves a phase error of fourth order.
            cells_per_wavelength: waves(18.0, 1.0),
            // A via's current is constant in a segment, where a rooftop's is linear.
            segments_per_wavelength: waves(30.0, 1.0),
            // Sections resolve a wall's own field, so only that of its neighbours needs segments.
            wall_segment: bodies(2.0, -1.0),
            // One segment leaves the resistance of a square bar 3 % low, and four under 1 %.
            skin_segments: (1 + 3 * self.rung(Aspect::Bodies)).max(1) as usize,
            // At 2.2 the grid's own error in a resistance is up to 1 %.
            section_growth: 1.0 + bodies(1.2, -1.0).min(1.2),
            wire_growth: bodies(0.8, -1.0),
            lumped_cap: bodies(0.08, -3.0),
            via_sides: 4 * (1 + self.rung(Aspect::Bodies)).max(1) as usize,
            columns_across_via: bodies(6.0, 1.0),
            // The mesher halves those cells, so a smaller step might leave them as they are, and hide their error.
            junction_scale: 0.5_f64.powi(self.rung(Aspect::Bodies)).min(1.36),
            cells_across_layout: waves(6.0, 1.0),
            // The edge's singular charge gives an error of lower order than the wave's.
            edge_fraction: edges(0.025, -1.5),
            far_fraction: surroundings(0.025, -1.5),
            // Unless every rung adds rows of cells, a resonance does not converge.
            growth: edges(4.5, -1.25),
            dielectric_growth: edges(1.0, -1.75),
            dielectric_reach: surroundings(10.0, 1.0),
            // That is 0.003 in S. Each rung leaves the same part of this error as of the mesh's.
            omitted_share: surroundings(1e-3, -2.25),
            // A tenth of the 0.02 that the normal mesh is meant for, and of second order like it.
            sparse_tolerance: solvers(0.002, -2.0),
            // It leaves under 0.001 in S, and falls faster than the mesh's error does.
            skeleton_tolerance: solvers(1e-4, -3.0).clamp(1e-6, 1e-4),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct MeshSettings {
    pub accuracy: Accuracy,
    /// What the cells are sized for.
    pub frequency: f64,
    /// Overrides the policy's.
    pub cells_per_wavelength: Option<f64>,
    /// Asks for a uniform mesh with cells of this size.
    pub cell: Option<f64>,
    /// Allows a graded mesh to leave out what hardly matters.
    pub simplify: bool,
}
