//! Where a resonance stores its electric energy, and where it loses its power: formulation.md (E1) and (E2).

use super::drive::{Loads, layout_ports};
use super::feeds::FeedWaves;
use crate::assembly::{Assembly, ImpedanceMatrix};
use crate::backend::Backend;
use crate::hierarchical::Hierarchy;
use num_complex::Complex64;
use planarem_green::PairTable;
use planarem_linalg::{Matrix, product, stacked, transposed_product};
use planarem_media::{Dielectric, Plane, REFERENCE_OHMS, SurfaceImpedance};
use planarem_mom::integrals::{Current, KernelTable, Sources};
use planarem_mom::ports::Modes;
use planarem_mom::sections::Fixed;
use planarem_mom::{Diagnostic, Discretisation};
use planarem_network::{Loaded, Part};
use std::f64::consts::TAU;

/// The relative step in a permittivity that stands for a derivative.
const STEP: f64 = 1e-5;
/// A probe is a voltage source, which this admittance stands for.
const PROBE_SIEMENS: f64 = 1e9;
/// Each multiplies the mode's share of the response by the square of its lead over the rest.
const POWER_STEPS: usize = 20;

/// Each loss is the inverse of the Q that it alone would allow.
#[derive(Clone, Debug)]
pub struct Participation {
    /// For each group of media, its share of the electric energy and its loss.
    pub dielectrics: Vec<[f64; 2]>,
    pub metal_loss: f64,
    pub loss_in_parts: f64,
}

/// The system of one frequency, solved for its ports and its probes.
pub struct Driven<'a> {
    pub frequency: f64,
    pub modes: &'a [Modes],
    pub schur_complement: &'a Matrix,
    /// As X of formulation.md (P8).
    pub x: &'a Matrix,
}

/// The mode on every cell, and in ohms what the parts store as electric energy and what they take.
fn mode(
    discretisation: &Discretisation,
    driven: &Driven,
    loads: Loads,
) -> (Vec<Current>, [f64; 2]) {
    let &Driven { frequency, modes, schur_complement, x } = driven;
    let (model, waves) =
        (&discretisation.model, discretisation.deembed(modes, schur_complement, frequency));
    let (count, ports) = (waves.lines.len(), model.line_ports() + model.sources.count());
    let siemens = |port: usize| match loads.references.get(port) {
        Some(ohms) => ohms.unwrap_or(REFERENCE_OHMS.into()).inv(),
        None => (f64::from(port >= ports) * PROBE_SIEMENS).into(),
    };
    // Each source offers about the same power.
    let amperes = |port: usize| if port < ports { 1.0 } else { REFERENCE_OHMS * PROBE_SIEMENS };
    let injected = Matrix::from_fn(count, count, |i, j| (f64::from(i == j) * amperes(i)).into());
    let terminations: Vec<_> = (0..count).map(siemens).collect();
    let loaded = Loaded::new(
        layout_ports(&waves).each_ref(),
        (loads.parts, frequency),
        &terminations,
        &injected,
    );
    let drives = loaded.drives.subrows(0, waves.outgoing.ncols()).to_owned();
    let weights = stacked(&product(&waves.outgoing, &drives), &drives);
    let (coefficients, feeds) =
        (-product(x, &weights), FeedWaves::all(discretisation, modes, frequency, &weights));
    let on_cells = |sources: &Matrix| {
        let mut currents = model.basis.currents(&product(&coefficients, sources));
        feeds.iter().for_each(|feed| feed.add_at_port_plane(sources, &mut currents));
        currents
    };
    // The sources that put the most charge on the mesh drive the resonance, and little else.
    let each = Vec::from_iter(
        (0..count)
            .map(|own| on_cells(&Matrix::from_fn(count, 1, |i, _| f64::from(i == own).into()))),
    );
    let charges =
        Matrix::from_fn(model.cells(), count, |cell, source| each[source][cell].divergence);
    let gram = transposed_product(&charges.conjugate().to_owned(), &charges);
    let strongest =
        (0..count).max_by(|&a, &b| gram[(a, a)].re.total_cmp(&gram[(b, b)].re)).unwrap_or(0);
    let step = |sources: Matrix, _| {
        let next = product(&gram, &sources);
        &next / next.norm_l2()
    };
    let sources = (0..POWER_STEPS)
        .fold(Matrix::from_fn(count, 1, |i, _| f64::from(i == strongest).into()), step);
    let (voltages, mut in_parts) = (product(&loaded.voltages, &sources), [0.0; 2]);
    for part in loads.parts {
        if let Part::Series { port, elements } = part {
            let square = (voltages[(*port, 0)] * elements.admittance(frequency)).norm_sqr();
            in_parts[0] +=
                elements.capacitance.map_or(0.0, |farads| square / (TAU * frequency * farads));
            in_parts[1] += square * elements.resistance;
        }
    }
    (on_cells(&sources), in_parts)
}

/// `groups` has the number of each of the stack's media. The parts are all lumped elements.
pub fn participation<B: Backend>(
    (backend, discretisation): (&B, &Discretisation),
    hierarchy: Option<&Hierarchy<B>>,
    driven: &Driven,
    loads: Loads,
    groups: &[usize],
) -> Result<Participation, Diagnostic> {
    let (Discretisation { model, grid, .. }, frequency) = (discretisation, driven.frequency);
    let (stack, count) = (&model.media, groups.iter().max().map_or(0, |last| last + 1));
    let changed = |group: usize, change: &dyn Fn(Dielectric) -> Dielectric| {
        stack.with_media(|index, own| if groups[index] == group { change(own) } else { own })
    };
    let is_lossy = |group: &usize| {
        let mut own =
            stack.media().zip(groups).filter(|own| own.1 == group).flat_map(|own| own.0.axes());
        own.any(|own| own.permittivity(frequency).im != 0.0)
    };
    let lossy: Vec<_> = (0..count).filter(is_lossy).collect();
    let mut variants: Vec<_> =
        (0..count).map(|own| changed(own, &|own| own.scaled(1.0 + STEP))).collect();
    variants.extend(lossy.iter().map(|&own| changed(own, &|own| own.without_loss(frequency))));
    let mut ideal = stack.with_perfect_grounds();
    // An inductance alone changes what the openings radiate, and that is no loss in the metal.
    let is_lossless = |own: &Plane| {
        own.tee(frequency).arms.iter().chain([&own.tee(frequency).shunt]).all(|z| z.im == 0.0)
    };
    ideal
        .planes
        .iter_mut()
        .zip(&stack.planes)
        .filter(|own| is_lossless(own.1))
        .for_each(|(ideal, own)| *ideal = *own);
    let has_metal_loss =
        ideal != *stack || model.surfaces.iter().any(|own| *own != SurfaceImpedance::Perfect);
    variants.extend(has_metal_loss.then_some(ideal));
    let endless =
        Vec::from_iter(variants.iter().map(|own| own.emptied(&model.dielectrics.emptied)));
    let changes = discretisation.changes(&endless, frequency)?;

    let (currents, [in_capacitors, in_resistors]) = mode(discretisation, driven, loads);
    let cells: Vec<_> = (0..model.cells() as u32).collect();
    let (sources, impedances) = (
        Sources { cells: &cells, currents: &currents },
        discretisation.metal_impedances(frequency),
    );
    // Energies come from the real parts of the first changes, and losses from the imaginary parts of the others.
    let part = |variant: usize, z: Complex64| if variant < count { z.re / STEP } else { z.im };
    let mut ohms = vec![0.0; changes.len()];
    // Each is a real kernel, so one pass takes two. The last one is a resistance, beside the metals' own.
    for last in (0..changes.len()).rev().step_by(2) {
        let first = last.saturating_sub(1);
        let packed = |(a, b): (&PairTable, _)| {
            a.combined(b, |a, b| Complex64::new(part(first, a), -part(last, b)))
        };
        let tables: Vec<_> = changes[first].iter().zip(&changes[last]).map(packed).collect();
        let mut resistances =
            impedances.resistances([0.0, f64::from(has_metal_loss && last + 1 == changes.len())]);
        for (ohms, own) in
            resistances.sections[Fixed::ALL.len()..].iter_mut().zip(&model.reactances)
        {
            let [a, b] = [first, last].map(|variant| {
                part(
                    variant,
                    own.kernel([&endless[variant], &variants[variant]], frequency)
                        - own.kernel([&model.stack, stack], frequency),
                )
            });
            *ohms = own.impedance(Complex64::new(a, -b), frequency);
        }
        let table = KernelTable::new(grid.clone(), frequency, &tables, resistances.into());
        let exact = &Assembly::new(backend, discretisation, table.into())?;
        let fields = match hierarchy {
            Some(hierarchy) => hierarchy.matrix(exact)?.fields(sources)?,
            None => exact.fields_on_mesh(sources, true)?,
        };
        let form: Complex64 =
            currents.iter().zip(&fields).map(|(own, field)| own.conjugate().react(field)).sum();
        (ohms[first], ohms[last]) = (form.im, form.re);
    }
    let stored = ohms[..count].iter().sum::<f64>() + in_capacitors;
    let loss = |group| {
        lossy.iter().position(|&own| own == group).map_or(0.0, |own| ohms[count + own] / stored)
    };
    Ok(Participation {
        dielectrics: (0..count).map(|group| [ohms[group] / stored, loss(group)]).collect(),
        metal_loss: if has_metal_loss { ohms[ohms.len() - 1] / stored } else { 0.0 },
        loss_in_parts: in_resistors / stored,
    })
}
