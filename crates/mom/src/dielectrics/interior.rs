//! The polarisation within the boards that the kernels have everywhere: formulation.md (V2).
//!
//! With that, the currents radiate into air, and not along a board without end.

use super::bodies::Body;
use super::columns;
use super::prisms::{Border, Catalogue, Plan, Prisms};
use crate::basis::Basis;
use crate::circuit::DrawnDielectric;
use crate::diagnostic::Diagnostic;
use crate::discretisation::Discretisation;
use crate::integrals::{
    Cell, Current, Element, KernelTable, NearPairs, Observers, PairMoments, Reach, Sources,
};
use crate::ports::Feed;
use crate::sections::{Fixed, SectionMatrix};
use num_complex::Complex64;
use planarem_geometry::{Rect, Vector, area, edges};
use planarem_green::{Merging, RadialGrid, ZProfile, tabulate};
use planarem_linalg::{Matrix, Scale};
use planarem_mesh::{Spacing, mesh_layers};
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

/// A plane wave is nearly linear over a prism: so many to a wavelength in the board, and so many across it.
const PRISMS: [f64; 2] = [14.0, 16.0];
const MOST_COLUMNS: f64 = 8000.0;
/// A feed's board is taken to so many of its heights aside, and twice as far along it, within these numbers of periods.
const BOARD_REACH: f64 = 12.0;
const PERIODS: [f64; 2] = [8.0, 200.0];
const SETTLED: f64 = 1e-6;
const MOST_STEPS: usize = 500;

pub struct Interior {
    /// The model's, and then more.
    pub z_profiles: Vec<ZProfile>,
    pub cells: Vec<Cell>,
    basis: Basis,
    /// By function, and by port or by wave.
    coefficients: Matrix,
}

/// Conjugate gradients for a complex symmetric `matrix`, with its diagonal as the preconditioner.
fn solved(matrix: &SectionMatrix, values: &[Complex64], rhs: &Matrix) -> Matrix {
    let starts = matrix.starts();
    let row = |row: usize| {
        matrix.columns(row).iter().map(|&own| own as usize).zip(&values[starts[row]..])
    };
    let diagonal = Vec::from_iter(
        (0..rhs.nrows())
            .map(|i| row(i).filter(|own| own.0 == i).map(|own| own.1).sum::<Complex64>()),
    );
    let scaled = |x: &Matrix| Matrix::from_fn(x.nrows(), 1, |i, _| x[(i, 0)] / diagonal[i]);
    let dot = |a: &Matrix, b: &Matrix| {
        a.col_as_slice(0).iter().zip(b.col_as_slice(0)).map(|(a, b)| a * b).sum::<Complex64>()
    };
    let mut all = Matrix::zeros(rhs.nrows(), rhs.ncols());
    for column in 0..rhs.ncols() {
        let (mut residual, mut x) = (rhs.subcols(column, 1).to_owned(), all.subcols_mut(column, 1));
        let mut direction = scaled(&residual);
        let mut size = dot(&residual, &direction);
        for _ in 0..MOST_STEPS {
            if residual.norm_l2() <= SETTLED * rhs.col(column).norm_l2() {
                break;
            }
            let product = Matrix::from_fn(rhs.nrows(), 1, |i, _| {
                row(i).map(|(j, own)| own * direction[(j, 0)]).sum()
            });
            let step = Scale(size / dot(&direction, &product));
            x += &direction * step;
            residual -= product * step;
            let (next, earlier) = (scaled(&residual), size);
            size = dot(&residual, &next);
            direction = next + direction * Scale(size / earlier);
        }
    }
    all
}

impl Interior {
    /// `currents` are on each cell of the discretisation, by cell and port.
    pub fn new(
        discretisation: &Discretisation,
        frequency: f64,
        currents: &[Current],
    ) -> Result<Self, Diagnostic> {
        let model = &discretisation.model;
        let of_feeds =
            discretisation.cells[model.cells()..].iter().map(|&own| Element::perfect(own));
        let sources = Vec::from_iter(model.elements.iter().copied().chain(of_feeds));
        Self::within(
            discretisation,
            frequency,
            (&model.dielectrics.filled, 0.0),
            &model.z_profiles,
            (&sources, currents),
        )
    }

    /// That of one period of a feed, in the feed's frame, if a board goes on there. Each of the `waves` has its phase step and
    /// its currents on one period.
    pub fn of_feed(
        &self,
        discretisation: &Discretisation,
        feed: &Feed,
        frequency: f64,
        waves: &[(Complex64, &[Current])],
    ) -> Result<Option<Self>, Diagnostic> {
        let (placement, section) = (&feed.placement, &feed.periodic.section);
        let (center, reach) =
            (placement.strips[0].across[0], BOARD_REACH * placement.substrate.height);
        let slice = |drawn: &DrawnDielectric| {
            let ends = drawn
                .rings
                .iter()
                .flat_map(|ring| edges(ring))
                .map(|edge| edge.map(|end| placement.local(end)));
            let on_plane =
                ends.filter(|own| own.iter().all(|end| end.x.abs() < placement.rounding()));
            let spans = on_plane
                .map(|own| own.map(|end| end.y.clamp(center - reach, center + reach)))
                .filter(|own| own[1] > own[0]);
            let rings = Vec::from_iter(spans.map(|own| {
                Rect::from_intervals(0, [-section.period / 2.0, section.period / 2.0], own)
                    .corners()
                    .into()
            }));
            (!rings.is_empty()).then_some(DrawnDielectric { heights: drawn.heights, rings })
        };
        let slices =
            Vec::from_iter(discretisation.model.dielectrics.filled.iter().filter_map(slice));
        if slices.is_empty() {
            return Ok(None);
        }
        let count = (2.0 * reach / section.period).clamp(PERIODS[0], PERIODS[1]) as i32;
        let (mut sources, mut currents) = (Vec::new(), Vec::new());
        for period in (-count..=count).map(f64::from) {
            let window = (PI / 2.0 * (period / f64::from(count + 1)).powi(2)).cos().powi(2);
            for (index, column) in section.columns.iter().enumerate() {
                sources.push(Element::perfect(Cell {
                    center: column.cell.center + period * section.period * Vector::X,
                    ..column.cell
                }));
                currents.extend(waves.iter().map(|(step, own)| {
                    own[index].scaled(window * (-Complex64::I * step * period).exp())
                }));
            }
        }
        Self::within(
            discretisation,
            frequency,
            (&slices, 1.001 * section.period),
            &self.z_profiles,
            (&sources, &currents),
        )
        .map(Some)
    }

    /// No prism is shorter than `least_cell`. `currents` are by source and column.
    fn within(
        discretisation: &Discretisation,
        frequency: f64,
        (boards, least_cell): (&[DrawnDielectric], f64),
        z_profiles: &[ZProfile],
        (sources, currents): (&[Element], &[Current]),
    ) -> Result<Self, Diagnostic> {
        let (model, mut prisms) = (&discretisation.model, Prisms::default());
        let mut catalogue = Catalogue {
            z_profiles: z_profiles.to_vec(),
            reactances: Vec::new(),
            coincident: model.stack.coincident(),
        };
        for drawn in boards {
            let size = Rect::around(drawn.rings.iter().flatten().copied())
                .unwrap_or_default()
                .longer_side();
            let wanted =
                (TAU / model.densest_wavenumber(frequency) / PRISMS[0]).min(size / PRISMS[1]);
            let cell = wanted.max((area(&drawn.rings) / MOST_COLUMNS).sqrt()).max(least_cell);
            let body = Body::within(drawn, &model.media, cell);
            let plain = planarem_mesh::MetalLayer { volume: None, ..body.layer.clone() };
            let mesh = &mesh_layers(&[plain], Spacing::Uniform { cell })?.layers[0];
            let borders = Vec::from_iter(mesh.boundary_edges().map(|own| (own.side, Border::Face)));
            let columns =
                columns::of(&body, &mesh.cells, (&model.stack, &[]), &catalogue.z_profiles);
            prisms.add(&body, &Plan { mesh, borders: &borders, columns: &columns }, &mut catalogue);
        }
        let (count, Catalogue { z_profiles, reactances, .. }) = (prisms.elements.len(), catalogue);
        let elements = [&prisms.elements, sources].concat();
        let cells = Vec::from_iter(elements.iter().map(|own| own.cell));
        let reach = Cell::reach(&cells);
        let finest = cells
            .iter()
            .filter(|own| own.is_wall == 1)
            .map(|own| own.size.min_element())
            .fold(reach, f64::min);
        let merging = Merging::new(&model.stack, &z_profiles);
        let grid =
            Arc::new(RadialGrid::new(&model.stack, &merging.parts, finest, frequency, reach));
        let tables = merging.tables(tabulate(&model.stack, frequency, &merging.parts, &grid)?);
        let table = &KernelTable::new(
            grid.clone(),
            frequency,
            &tables,
            discretisation.metal_impedances(frequency).into(),
        );
        let near = &NearPairs::new(&elements, &grid, |a, b| (a < count) != (b < count));
        let pairs = PairMoments {
            cells: &cells,
            near,
            near_moments: &near.evaluate(table, Reach::All),
            table,
        };
        let sources =
            Sources { cells: &Vec::from_iter(count as u32..cells.len() as u32), currents };
        let fields = pairs.fields(sources, &Observers::new(&cells, [count, cells.len()]), count);

        let basis = Basis::in_order(count, prisms.functions.into_iter().map(|own| own.halves));
        let of_prisms = reactances
            .iter()
            .map(|own| own.impedance(own.kernel([&model.media; 2], frequency), frequency));
        let impedances =
            Vec::from_iter(Fixed::ALL.iter().map(|own| own.impedance(frequency)).chain(of_prisms));
        let matrix = SectionMatrix::new(&prisms.sections, &basis);
        let coefficients = solved(
            &matrix,
            &matrix.values(&impedances),
            &-basis.tested(&fields, sources.functions()),
        );
        Ok(Self { z_profiles, cells: cells[..count].to_vec(), basis, coefficients })
    }

    /// On each of its cells, for some amplitudes of the columns that it was made for.
    pub fn currents(&self, waves: &Matrix) -> Vec<Current> {
        self.basis.currents(&planarem_linalg::product(&self.coefficients, waves))
    }
}
