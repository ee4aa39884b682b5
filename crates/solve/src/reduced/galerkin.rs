//! One frequency's system in the space: formulation.md (R3).
//!
//! The outgoing waves are unknowns too, so the currents are those of the circuit with its feeds. Each wave
//! is first joined with the currents that cancel most of its charge, so nothing large cancels later.

use super::band::Band;
use super::factors::Residuals;
use super::sample::Sample;
use super::space::{Space, Vectors};
use num_complex::Complex64;
use planarem_linalg::{
    DeviceResult, Matrix, Scale, joined, mixed_product, multiplied, orthonormal_extension,
    parts_of, product, real_product, solve, stacked, transposed_product,
};

/// The functions are the space's currents but for the exits, the outgoing waves, and then the drives: the
/// incoming waves, the sources and the probes.
pub struct Galerkin {
    /// By coordinate and function: in the space's currents, in its charges, and in the ports' columns.
    currents: Matrix,
    charges: Matrix,
    columns: Matrix,
    /// The reactions within the mesh, by potential, and those with the feeds and the sources.
    of_mesh: [Matrix; 2],
    of_drives: Matrix,
    unknowns: usize,
    waves: usize,
}

/// The parts of a sample's Z that are in no term, in the space as far as an earlier system has needed them.
pub struct Projected {
    surfaces: Matrix,
    /// By potential.
    modal: [Matrix; 2],
}

impl Default for Projected {
    fn default() -> Self {
        Self { surfaces: Matrix::new(), modal: [Matrix::new(), Matrix::new()] }
    }
}

pub struct Solved {
    /// By function and drive.
    pub amounts: Matrix,
    /// In the form that de-embedding takes: the outgoing waves drive nothing, and are given outright.
    pub schur_complement: Matrix,
    /// By drive and potential, in ohms.
    pub energies: Vec<[f64; 2]>,
    /// By drive: the lesser share of those that is stored, and not lost.
    pub stored: Vec<f64>,
}

/// Takes from the outgoing waves what they have in common, such as the charge of a floating net. Their
/// `charges` change, and the result says how they were mixed.
pub fn unmixed(charges: &mut Matrix) -> Matrix {
    let count = charges.ncols();
    let (mut mixing, mut left) = (Matrix::identity(count, count), Vec::from_iter(0..count));
    while !left.is_empty() {
        left.sort_by(|&a, &b| charges.col(a).norm_l2().total_cmp(&charges.col(b).norm_l2()));
        let pivot = left.remove(left.len() - 1);
        let (own, mix) = (charges.col(pivot).to_owned(), mixing.col(pivot).to_owned());
        for &other in &left {
            let inner: Complex64 =
                own.iter().zip(charges.col_as_slice(other)).map(|(a, b)| a.conj() * b).sum();
            let share = Scale(inner / (own.squared_norm_l2() + f64::MIN_POSITIVE));
            let (mut charge, mut mixed) = (charges.col_mut(other), mixing.col_mut(other));
            charge -= &own * share;
            mixed -= &mix * share;
        }
    }
    mixing
}

impl Galerkin {
    pub fn new(
        space: &Space,
        sample: &Sample,
        Projected { surfaces, modal }: &mut Projected,
    ) -> Self {
        let (count, exits, waves) = (space.currents.count(), space.exits, sample.profiles.ncols());
        let (own, width) = (count - exits, sample.drives.rhs.ncols());
        let mut left = mixed_product(space.of_exits.as_ref(), sample.profiles.as_ref());
        let mut lifted = Matrix::zeros(count, waves);
        lifted.subrows_mut(0, exits).copy_from(&sample.profiles);
        for _ in 0..2 {
            let shares = mixed_product(space.of_charged.transpose(), left.as_ref());
            left -= mixed_product(space.of_charged.as_ref(), shares.as_ref());
            for (&current, shares) in space.charged.iter().zip(shares.row_iter()) {
                let mut row = lifted.row_mut(current);
                row -= shares;
            }
        }
        let mixing = unmixed(&mut left);
        let lifted = product(&lifted, &mixing);

        let size = own + width;
        let mut currents =
            Matrix::from_fn(count, size, |i, j| f64::from(j < own && i == exits + j).into());
        currents.subcols_mut(own, waves).copy_from(&lifted);
        // With its own outgoing wave, an incoming one carries no current into the mesh.
        let mut mixed = Matrix::from_fn(width, width, |i, j| {
            f64::from(i == j || i < waves && j == i + waves).into()
        });
        mixed.submatrix_mut(0, 0, waves, waves).copy_from(&mixing);
        let places: Vec<_> =
            space.charged.iter().map(|own| own - exits).chain(own..own + waves).collect();
        let of_charged = &space.of_charged;
        let held = joined(
            &Matrix::from_fn(of_charged.nrows(), of_charged.ncols(), |i, j| {
                of_charged[(i, j)].into()
            }),
            &left,
        );
        let mut charges = Matrix::zeros(held.nrows(), size);
        places
            .iter()
            .zip(held.col_iter())
            .for_each(|(&place, own)| charges.col_mut(place).copy_from(own));

        let [mut inductive, of_charges] =
            [(0, &space.currents), (1, &space.charges)].map(|(own, vectors)| {
                let mut sum = vectors.matrix(&sample.z.coefficients[own].values);
                if let Some(kernels) = &sample.z.modal {
                    vectors.amplitudes.project(&kernels[own], &mut modal[own]);
                    sum += &modal[own];
                }
                sum
            });
        if !sample.z.surfaces.is_empty() {
            let (known, all) = (surfaces.nrows(), &space.currents.columns);
            let new = sample.z.surfaces.projected(all.as_ref(), all.subcols(known, count - known));
            surfaces.resize_with(count, count, |i, j| new[(i.min(j), i.max(j) - known)]);
            inductive += &*surfaces;
        }
        // Most functions are single currents of the space, which saves these products.
        let tested = |fields: &Matrix| {
            let of_waves = transposed_product(&lifted, fields);
            let drives = Matrix::zeros(width - waves, fields.ncols());
            stacked(&stacked(&fields.subrows(exits, own).to_owned(), &of_waves), &drives)
        };
        let inductive = tested(&tested(&inductive).transpose().to_owned());
        let mut between = transposed_product(&held, &product(&of_charges, &held));
        sample.z.elastances.add_reactions(&space.charges.columns, &held, &mut between);
        let mut capacitive = Matrix::zeros(size, size);
        for (j, &column) in places.iter().enumerate() {
            places
                .iter()
                .enumerate()
                .for_each(|(i, &row)| capacitive[(row, column)] = between[(i, j)]);
        }
        let (rhs, all) = (&sample.drives.rhs, &space.currents.columns);
        let seen = tested(&product(
            &mixed_product(all.subrows(0, rhs.nrows()).transpose(), rhs.as_ref()),
            &mixed,
        ));
        let mut of_drives = Matrix::zeros(size, size);
        of_drives.subcols_mut(own, width).copy_from(&seen);
        let mut rows = of_drives.subrows_mut(own, width);
        rows += seen.transpose();
        let mut corner = of_drives.submatrix_mut(own, own, width, width);
        corner += transposed_product(&mixed, &product(&sample.drives.ports, &mixed));
        let columns = joined(&Matrix::zeros(width, own), &mixed);
        Self {
            currents,
            charges,
            columns,
            of_mesh: [inductive, capacitive],
            of_drives,
            unknowns: own + waves,
            waves,
        }
    }

    fn scales(&self) -> Vec<f64> {
        let parts = [&self.of_mesh[0], &self.of_mesh[1], &self.of_drives];
        let size = |i| parts.iter().map(|own| own[(i, i)].l1_norm()).sum::<f64>();
        (0..self.unknowns).map(|i| (size(i) + f64::MIN_POSITIVE).sqrt().recip()).collect()
    }

    pub fn solve(&self) -> Solved {
        let (z, unknowns) = (&self.of_mesh[0] + &self.of_mesh[1] + &self.of_drives, self.unknowns);
        let (scales, drives, waves) = (self.scales(), z.ncols() - unknowns, self.waves);
        let scaled =
            Matrix::from_fn(unknowns, unknowns, |i, j| z[(i, j)] * (scales[i] * scales[j]));
        let x = solve(
            &scaled,
            &Matrix::from_fn(unknowns, drives, |i, j| -z[(i, unknowns + j)] * scales[i]),
        );
        let amounts = stacked(
            &Matrix::from_fn(unknowns, drives, |i, j| x[(i, j)] * scales[i]),
            &Matrix::identity(drives, drives),
        );
        let at_ports = multiplied(z.subrows(unknowns, drives), amounts.as_ref());
        let outgoing = multiplied(self.columns.subrows(0, waves), amounts.as_ref());
        let schur_complement =
            joined(&Matrix::identity(waves + drives, waves), &stacked(&-outgoing, &at_ports));
        let fields = self.of_mesh.each_ref().map(|own| product(own, &amounts));
        let energy = |fields: &Matrix, j: usize| {
            let terms = amounts.col_as_slice(j).iter().zip(fields.col_as_slice(j));
            terms.map(|(a, b)| a.conj() * b).sum::<Complex64>()
        };
        let complex: Vec<_> =
            (0..drives).map(|j| fields.each_ref().map(|own| energy(own, j))).collect();
        let energies = complex.iter().map(|own| own.map(Complex64::norm)).collect();
        let stored = complex
            .iter()
            .map(|own| own.iter().map(|z| z.im.abs() / z.norm()).fold(1.0, f64::min))
            .collect();
        Solved { amounts, schur_complement, energies, stored }
    }

    /// The space may have grown since. By drive, the coefficients of the functions and the divergence of the cells.
    pub fn on_mesh(&self, space: &Space, amounts: &Matrix) -> [Matrix; 2] {
        [(&space.currents, &self.currents), (&space.charges, &self.charges)].map(|(all, own)| {
            mixed_product(all.columns.subcols(0, own.nrows()), product(own, amounts).as_ref())
        })
    }

    pub fn residuals(
        &self,
        (band, space): (&Band, &Space),
        sample: &Sample,
        Solved { amounts, .. }: &Solved,
    ) -> Residuals {
        let currents = product(&self.currents, amounts);
        let mut voltages = space.currents.fields(&sample.z.coefficients[0].values, &currents);
        if !sample.z.surfaces.is_empty() {
            let x =
                real_product(space.currents.columns.as_ref(), parts_of(currents.as_ref()).as_ref());
            voltages += sample.z.surfaces.product(x.as_ref());
        }
        let mut on_mesh = voltages.subrows_mut(0, sample.drives.rhs.nrows());
        on_mesh += product(&sample.drives.rhs, &product(&self.columns, amounts));
        let charges = product(&self.charges, amounts);
        let mut potentials = space.charges.fields(&sample.z.coefficients[1].values, &charges);
        sample.z.elastances.add_potentials(&space.charges.columns, &charges, &mut potentials);
        if let Some([vector, scalar]) = &sample.z.modal {
            space.currents.amplitudes.add_fields(band, vector, &currents, &mut voltages);
            space.charges.amplitudes.add_fields(band, scalar, &charges, &mut potentials);
        }
        Residuals { voltages, potentials }
    }

    /// Makes the mesh's reactions exact wherever one of the two currents is a solution: formulation.md (R7).
    /// `exact` gives the fields of currents and of their divergence.
    pub fn correct(
        &mut self,
        space: &Space,
        solved: &Solved,
        exact: impl FnOnce([Matrix; 2]) -> DeviceResult<Residuals>,
    ) -> DeviceResult<()> {
        let (scales, size) = (self.scales(), self.of_drives.ncols());
        let by_row = |x: &Matrix, power: i32| {
            Matrix::from_fn(size, x.ncols(), |i, j| {
                scales.get(i).map_or(Complex64::ZERO, |own| x[(i, j)] * own.powi(power))
            })
        };
        let unit = orthonormal_extension(&[], by_row(&solved.amounts, -1))?;
        let (amounts, duals) = (by_row(&unit, 1), by_row(&unit.conjugate().to_owned(), -1));
        let Residuals { voltages, potentials } = exact(self.on_mesh(space, &amounts))?;
        let tested = |all: &Vectors, own: &Matrix, fields: &Matrix| {
            let all = all.columns.subcols(0, own.nrows());
            transposed_product(own, &mixed_product(all.transpose(), fields.as_ref()))
        };
        let missed = tested(&space.currents, &self.currents, &voltages)
            + tested(&space.charges, &self.charges, &potentials)
            - product(&(&self.of_mesh[0] + &self.of_mesh[1]), &amounts);
        let half = &missed - product(&duals, &transposed_product(&amounts, &missed)) * 0.5;
        let change = multiplied(half.as_ref(), duals.transpose());
        self.of_drives += &change + change.transpose();
        Ok(())
    }
}
