//! How to solve: the settings that a project's `[solve]` table and the caller can both give.

use std::ops::RangeInclusive;
use strum::{IntoStaticStr, VariantArray};

/// A setting that is one of a few words.
pub(crate) trait Choice: VariantArray + Copy + Into<&'static str> + Send + Sync {}

impl<T: VariantArray + Copy + Into<&'static str> + Send + Sync> Choice for T {}

/// The words that a setting is written as.
pub(crate) fn words<T: Choice>() -> Vec<&'static str> {
    T::VARIANTS.iter().map(|&variant| variant.into()).collect()
}

pub(crate) fn from_word<T: Choice>(word: &str) -> Option<T> {
    T::VARIANTS.iter().copied().find(|&variant| variant.into() == word)
}

/// How fine the mesh is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Accuracy {
    /// For a first look.
    Draft,
    /// For design work.
    #[default]
    Normal,
    /// For a final check.
    Fine,
}

/// Where the matrix is filled and solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Device {
    /// The faster of the devices that are present.
    #[default]
    Auto,
    /// The processor.
    Cpu,
    /// An NVIDIA GPU. Solving fails without one.
    Gpu,
}

/// How the linear system is solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Solver {
    /// The fastest solver that fits the memory.
    #[default]
    Auto,
    /// Factor the whole matrix.
    Dense,
    /// Drop the matrix's small entries, and iterate.
    Sparse,
    /// Iterate with a compressed matrix. Time and memory grow nearly as the unknowns do.
    Fast,
}

/// The arithmetic of the dense solver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Precision {
    /// The quicker one.
    #[default]
    Auto,
    /// Each frequency is filled and solved whole, in double precision.
    Double,
    /// The band is filled and factored once in single precision, and each frequency is refined.
    Mixed,
}

/// Whether mirror symmetry saves work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Symmetry {
    /// Where the mesh has it.
    #[default]
    Auto,
    /// The same mesh is solved whole.
    Off,
}

/// Which frequencies are solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Sampling {
    /// A few frequency points, with a rational fit between them.
    #[default]
    Adaptive,
    /// Every frequency point of the sweep.
    Every,
}

/// What speeds up the sparse solver's iteration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Preconditioner {
    /// A factorisation of the reactions between near cells.
    #[default]
    NearField,
    /// The matrix's diagonal.
    Jacobi,
}

pub(crate) const SPARSE_TOLERANCES: RangeInclusive<f64> = 1e-9..=0.5;
pub(crate) const SPARSE_TOLERANCE_HELP: &str =
    "it is the change in S that dropping entries may cause: use 1e-9 to 0.5, such as 0.005";
pub(crate) const TOLERANCES: RangeInclusive<f64> = 1e-5..=0.2;
pub(crate) const TOLERANCE_HELP: &str =
    "it is the error allowed in S: use 1e-5 to 0.2, such as 0.002";
pub(crate) const THREADS: RangeInclusive<usize> = 1..=1024;

/// Settings for one solve. Each one that is given wins over the project's `[solve]` table.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) accuracy: Option<Accuracy>,
    pub(crate) tolerance: Option<f64>,
    pub(crate) device: Option<Device>,
    pub(crate) solver: Option<Solver>,
    pub(crate) precision: Option<Precision>,
    pub(crate) symmetry: Option<Symmetry>,
    pub(crate) sampling: Option<Sampling>,
    pub(crate) sparse_tolerance: Option<f64>,
    pub(crate) preconditioner: Option<Preconditioner>,
    pub(crate) threads: Option<usize>,
    pub(crate) estimate_error: bool,
    /// How many variants of a parameter sweep share one start of a GPU. 0 outside a sweep.
    pub(crate) variants: usize,
    /// Whether no one will read the summary, so that what only that holds can be left out.
    pub(crate) is_brief: bool,
}

impl Options {
    /// Sets how fine the mesh is.
    pub fn accuracy(self, accuracy: Accuracy) -> Self {
        Self { accuracy: Some(accuracy), ..self }
    }

    /// Refines the mesh where it matters, from that of the accuracy, until the estimated error in S is
    /// below this. Resonant frequencies are held to a tenth of it, and the L, C and R of an
    /// electrically small layout to twice it, as fractions.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Sets where the work is done.
    pub fn device(self, device: Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Sets how the linear system is solved.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver: Some(solver), ..self }
    }

    /// Sets the dense solver's arithmetic.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision: Some(precision), ..self }
    }

    /// Sets whether mirror symmetry is used.
    pub fn symmetry(self, symmetry: Symmetry) -> Self {
        Self { symmetry: Some(symmetry), ..self }
    }

    /// Sets which frequencies are solved.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling: Some(sampling), ..self }
    }

    /// Sets the change in S that the sparse solver may cause by dropping entries.
    pub fn sparse_tolerance(self, tolerance: f64) -> Self {
        Self { sparse_tolerance: Some(tolerance), ..self }
    }

    /// Sets the sparse solver's preconditioner.
    pub fn preconditioner(self, preconditioner: Preconditioner) -> Self {
        Self { preconditioner: Some(preconditioner), ..self }
    }

    /// Sets the number of threads. The default is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Also solves a finer mesh at a few frequencies, to tell how far S is from converged.
    pub fn estimate_error(self, estimate_error: bool) -> Self {
        Self { estimate_error, ..self }
    }

    /// These settings, with the file's where they give none.
    pub(crate) fn over(self, file: Self) -> Self {
        Self {
            accuracy: self.accuracy.or(file.accuracy),
            tolerance: self.tolerance.or(file.tolerance),
            device: self.device.or(file.device),
            solver: self.solver.or(file.solver),
            precision: self.precision.or(file.precision),
            symmetry: self.symmetry.or(file.symmetry),
            sampling: self.sampling.or(file.sampling),
            sparse_tolerance: self.sparse_tolerance.or(file.sparse_tolerance),
            preconditioner: self.preconditioner.or(file.preconditioner),
            ..self
        }
    }
}
