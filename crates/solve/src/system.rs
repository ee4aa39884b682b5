//! The block system of one frequency, formulation.md (P8):
//!
//! ```text
//! [ Z   B ] [ x ]      x: the mesh's basis functions
//! [ Bᵀ  C ] [ w ]      w: the feeds' waves, the sources in the mesh, and any probes
//! ```
//!
//! A solver finds X = Z⁻¹·B. The Schur complement C − Bᵀ·X then holds all that the ports see.

use crate::assembly::{Assembly, ImpedanceMatrix};
use crate::backend::Backend;
use planarem_green::PairTable;
use planarem_linalg::{Block, DeviceResult, Matrix, Product::Bilinear, joined};
use planarem_media::{REFERENCE_OHMS, VACUUM_IMPEDANCE, vacuum_wavenumber};
use planarem_mom::integrals::{Field, KernelTable, Reach, Sources};
use planarem_mom::ports::{Modes, PortBlocks, PortWaves};
use planarem_mom::sections::Holds;
use planarem_mom::{Diagnostic, Discretisation};
use std::f64::consts::TAU;
use std::sync::Arc;

/// At these electrical sizes Z holds the inductance of its smallest loops to four figures, and that
/// of its largest to about seven.
const LEAST_CELL_RADIANS: f64 = 1e-6;
const LEAST_LAYOUT_RADIANS: f64 = 1e-3;

/// At least this fraction of the slowest RC mode's impedance stays capacitive, so that few modes are
/// slow. Each costs a step of the iteration.
const CHARGING_MARGIN: f64 = 0.03;
/// An α this many times too large leaves the smallest loops two figures.
const DROWNED: f64 = 100.0;
/// As a fraction of Z's largest entry: a thousand times its rounding.
const LEAST_OHMS: f64 = 1e-13;
/// Leakage raises α only until that is this much.
const HARMLESS_OHMS: f64 = 1e-5;

/// An iteration is done with the probes at this relative residual, once its last step has changed
/// their reactions by this share. What is left is below the misfit that their fit aims at.
const PROBE_RESIDUAL: f64 = 1e-2;
const PROBE_CHANGE: f64 = 3e-4;

/// The kernels of one frequency.
pub struct Kernels {
    pub frequency: f64,
    /// α of formulation.md (S4). Below 1 where Z needs low-frequency stabilisation, and 0 where it is separated.
    pub potential_scale: f64,
    pub tables: Vec<PairTable>,
    pub table: Arc<KernelTable>,
    /// With the scalar potential times α. Z is filled from this one.
    pub scaled_table: Arc<KernelTable>,
}

impl Kernels {
    pub fn new(discretisation: &Discretisation, frequency: f64) -> Result<Self, Diagnostic> {
        let tables = discretisation.tables(&discretisation.model.stack, frequency)?;
        let table = Arc::new(discretisation.interpolated(&tables, frequency));
        let [inductive, potential_scale] = potential_scales(discretisation, frequency);
        // What α has beyond that drowns the loops of perfect metal, so they get a trace of resistance.
        let excess = (1.0 - DROWNED * inductive / potential_scale).max(0.0);
        let least_ohms =
            LEAST_OHMS * excess * largest_ohms(discretisation, frequency, potential_scale);
        let scaled_table = match inductive < 1.0 {
            true => Arc::new(table.stabilised(Holds::ALL_CHARGES, potential_scale, least_ohms)),
            false => table.clone(),
        };
        Ok(Self { frequency, potential_scale, tables, table, scaled_table })
    }
}

/// What the inductances ask α to be, and α.
pub fn potential_scales(
    discretisation @ Discretisation { model, smallest_cell, .. }: &Discretisation,
    frequency: f64,
) -> [f64; 2] {
    let size =
        (smallest_cell / LEAST_CELL_RADIANS).min(model.bounds.longer_side() / LEAST_LAYOUT_RADIANS);
    let inductive = (model.densest_wavenumber(frequency) * size).powi(2);
    let ([resistive, leaky_time], rate) = (model.leakage, TAU * frequency);
    if inductive < 1.0 && (model.is_crossed() || model.dielectrics.unknowns > 0) {
        return [inductive, 0.0];
    }
    let harmless = HARMLESS_OHMS / (LEAST_OHMS * largest_ohms(discretisation, frequency, 1.0));
    let leaking = (CHARGING_MARGIN * (resistive + rate * leaky_time)).min(harmless);
    [inductive, inductive.max(CHARGING_MARGIN * rate * model.charging_time).max(leaking).min(1.0)]
}

/// B and C on the host.
pub struct Drives {
    pub frequency: f64,
    /// Of each feed.
    pub modes: Vec<Modes>,
    pub rhs: Matrix,
    pub ports: Matrix,
    pub divergences: Matrix,
}

impl Drives {
    /// `probes` are voltages on the mesh, which a low frequency leaves out: the mesh is then far too small to
    /// resonate. The fields are as for [`Discretisation::port_blocks`].
    pub fn new(
        discretisation: &Discretisation,
        (frequency, table): (f64, &KernelTable),
        probes: Option<&Matrix>,
        feed_fields: impl Fn(Sources, usize) -> DeviceResult<Vec<Field>>,
        mesh_fields: impl Fn(Sources) -> DeviceResult<Vec<Field>>,
    ) -> Result<Self, Diagnostic> {
        let modes = discretisation.modes(table, frequency)?;
        let PortBlocks { mut rhs, mut ports, divergences } =
            discretisation.port_blocks(&modes, feed_fields, mesh_fields)?;
        if let Some(voltages) =
            probes.filter(|_| potential_scales(discretisation, frequency)[1] >= 1.0)
        {
            rhs = joined(&rhs, &(voltages * -REFERENCE_OHMS));
            ports.resize_with(rhs.ncols(), rhs.ncols(), |_, _| 0.0.into());
        }
        Ok(Self { frequency, modes, rhs, ports, divergences })
    }
}

/// About the largest entry of Z: the reactance of the smallest cell's capacitance.
fn largest_ohms(
    Discretisation { model, smallest_cell, .. }: &Discretisation,
    frequency: f64,
    potential_scale: f64,
) -> f64 {
    potential_scale * VACUUM_IMPEDANCE
        / (vacuum_wavenumber(frequency) * model.stack.densest_er() * smallest_cell)
}

/// All of the block system but Z, which each solver holds in its own way.
pub struct System<'a, B: Backend> {
    pub assembly: &'a Assembly<'a, B>,
    pub frequency: f64,
    pub tables: &'a [PairTable],
    pub potential_scale: f64,
    /// Of each feed.
    pub modes: Vec<Modes>,
    pub blocks: PortBlocks<B::Block>,
}

/// An approximate X, and what the ports see of it.
pub struct Currents<V> {
    pub x: V,
    pub schur_complement: Matrix,
    /// ‖B − Z·X‖/‖B‖ of the ports' worst column, and of the probes'.
    pub relative_residual: f64,
    pub probe_residual: f64,
    /// How much that residual changed the Schur complement, for currents of at most 1 A.
    pub correction_ohms: f64,
    /// Of GMRES or BiCGstab.
    pub iterations: usize,
    pub warnings: Vec<Diagnostic>,
}

impl<'a, B: Backend> System<'a, B> {
    /// `assembly` and `z` are those of the scaled table.
    pub fn new(
        kernels: &'a Kernels,
        assembly: &'a Assembly<'a, B>,
        z: &dyn ImpedanceMatrix<B::Block>,
        probes: Option<&Matrix>,
    ) -> Result<Self, Diagnostic> {
        let Kernels { frequency, potential_scale, ref table, .. } = *kernels;
        let Assembly { backend, discretisation, .. } = *assembly;
        let unscaled = (!Arc::ptr_eq(table, &kernels.scaled_table))
            .then(|| backend.reactions(table, Reach::Feeds))
            .transpose()?;
        let reactions = unscaled.as_ref().unwrap_or(&assembly.reactions);
        let Drives { modes, rhs, ports, divergences, .. } = Drives::new(
            discretisation,
            (frequency, table),
            probes,
            |sources, observers| backend.fields(reactions, sources, observers),
            |sources| z.fields(sources),
        )?;
        let blocks = PortBlocks { rhs: backend.upload(rhs)?, ports, divergences };
        Ok(Self { assembly, frequency, tables: &kernels.tables, potential_scale, modes, blocks })
    }

    pub fn is_low_frequency(&self) -> bool {
        self.potential_scale < 1.0
    }

    /// The number of columns that are probes. They come last.
    pub fn probes(&self) -> usize {
        self.blocks.ports.ncols() - self.port_columns()
    }

    pub fn port_columns(&self) -> usize {
        self.assembly.discretisation.model.columns()
    }

    /// The part of a Schur complement that the probes have no share in.
    pub fn of_ports(&self, schur_complement: &Matrix) -> Matrix {
        schur_complement.submatrix(0, 0, self.port_columns(), self.port_columns()).to_owned()
    }

    /// Whether an iteration is done with the probes, whose step before gave an `earlier` Schur
    /// complement.
    pub fn have_probes_settled<V>(&self, earlier: &Matrix, currents: &Currents<V>) -> bool {
        let (first, count) = (self.port_columns(), self.probes());
        let [before, now] = [earlier, &currents.schur_complement]
            .map(|all| all.submatrix(first, first, count, count));
        currents.probe_residual <= PROBE_RESIDUAL
            && (now - before).norm_max() <= PROBE_CHANGE * now.norm_max()
    }

    /// C − Bᵀ·X.
    pub fn schur_complement(&self, x: &B::Block) -> DeviceResult<Matrix> {
        Ok(&self.blocks.ports - self.blocks.rhs.inner(x, Bilinear)?)
    }

    /// Z is symmetric, so to first order Xᵀ·(B − Z·X) is what an inexact X leaves
    /// out of the Schur complement: formulation.md (S2).
    pub fn currents(&self, x: B::Block, residual: &B::Block) -> DeviceResult<Currents<B::Block>> {
        let correction = x.inner(residual, Bilinear)?;
        let schur_complement = self.schur_complement(&x)? - &correction;
        let (residuals, rhs) = (residual.norms()?, self.blocks.rhs.norms()?);
        let of_probes = (self.port_columns()..x.width()).map(|probe| residuals[probe] / rhs[probe]);
        let ratios = (0..self.port_columns()).map(|column| {
            // A source meets Z's largest entries only in the solution, not in its own column.
            let amperes = self.source_amperes(&schur_complement, column).unwrap_or(0.0);
            let ratio = residuals[column]
                / (rhs[column] + 0.1 * self.largest_ohms() * amperes + f64::MIN_POSITIVE);
            if ratio.is_finite() { ratio } else { f64::INFINITY }
        });
        Ok(Currents {
            relative_residual: ratios.fold(0.0, f64::max),
            probe_residual: of_probes.fold(0.0, f64::max),
            correction_ohms: self.at_one_ampere(&correction, &schur_complement),
            schur_complement,
            x,
            iterations: 0,
            warnings: Vec::new(),
        })
    }

    /// The current of a column that is a source in the mesh, which may far exceed a wave's 1 A.
    fn source_amperes(&self, schur_complement: &Matrix, column: usize) -> Option<f64> {
        (column >= 2 * self.assembly.discretisation.model.line_ports())
            .then(|| (schur_complement[(column, column)].norm() / REFERENCE_OHMS).max(1.0))
    }

    /// The largest of some `changes` to the ports' Schur complement, for currents of at most 1 A.
    pub fn at_one_ampere(&self, changes: &Matrix, schur_complement: &Matrix) -> f64 {
        let amperes = |column| self.source_amperes(schur_complement, column).unwrap_or(1.0);
        let scaled = |i, j| changes[(i, j)] / (amperes(i) * amperes(j));
        Matrix::from_fn(self.port_columns(), self.port_columns(), scaled).norm_max()
    }

    pub fn largest_ohms(&self) -> f64 {
        largest_ohms(self.assembly.discretisation, self.frequency, self.potential_scale)
    }

    pub fn port_waves(&self, schur_complement: &Matrix) -> PortWaves {
        self.assembly.discretisation.deembed(
            &self.modes,
            &self.of_ports(schur_complement),
            self.frequency,
        )
    }
}
