//! The sections' part of Z between basis functions, in compressed rows.

use super::{Section, weighed};
use crate::basis::Basis;
use crate::parallel::{filled, split, starts};
use num_complex::Complex64;
use planarem_linalg::Matrix;
use rayon::prelude::*;

/// What a basis function gives to the mean and the slope of a panel's current.
#[derive(Clone, Copy)]
struct Term {
    function: u32,
    panel: u32,
    weights: [f64; 2],
}

pub struct SectionMatrix {
    /// For each section, its shape and its terms by rising function.
    sections: Vec<(usize, Vec<Term>)>,
    /// For each function, the sections that it crosses, and its row's rising columns.
    rows: Vec<(Vec<u32>, Vec<u32>)>,
}

impl SectionMatrix {
    pub fn new(sections: &[Section], basis: &Basis) -> Self {
        let mut on_cell = vec![Vec::new(); if sections.is_empty() { 0 } else { basis.cells }];
        let functions = if sections.is_empty() { 0 } else { basis.len() };
        for function in 0..functions {
            basis
                .function(function)
                .iter()
                .for_each(|half| on_cell[half.cell as usize].push((function as u32, half)));
        }
        let terms = |section: &Section| {
            let mut terms = Vec::new();
            for share in &section.shares {
                for &(function, half) in &on_cell[share.cell()] {
                    let weights = share
                        .weights
                        .map(|weights| weighed(&weights, &half.current(Complex64::ONE)).re);
                    terms.extend((weights != [0.0; 2]).then_some(Term {
                        function,
                        panel: share.panel as u32,
                        weights,
                    }));
                }
            }
            terms.sort_by_key(|term| term.function);
            (section.shape, terms)
        };
        let sections: Vec<_> = sections.par_iter().map(terms).collect();
        let mut crossed = vec![Vec::new(); functions];
        for (number, (_, terms)) in sections.iter().enumerate() {
            for own in terms.chunk_by(|a, b| a.function == b.function) {
                crossed[own[0].function as usize].push(number as u32);
            }
        }
        let row = |crossed: Vec<u32>| {
            let terms = crossed.iter().flat_map(|&section| &sections[section as usize].1);
            let mut columns: Vec<_> = terms.map(|term| term.function).collect();
            columns.sort_unstable();
            columns.dedup();
            columns.shrink_to_fit();
            (crossed, columns)
        };
        Self { rows: crossed.into_par_iter().map(row).collect(), sections }
    }

    pub fn columns(&self, row: usize) -> &[u32] {
        self.rows.get(row).map_or(&[], |(_, columns)| columns)
    }

    /// The row and the column of each entry.
    pub fn entries(&self) -> impl Iterator<Item = [usize; 2]> {
        (0..self.rows.len())
            .flat_map(|row| self.columns(row).iter().map(move |&column| [row, column as usize]))
    }

    /// Where each row's entries start, and where the last one's end.
    pub fn starts(&self) -> Vec<usize> {
        starts(self.rows.iter().map(|(_, columns)| columns.len()))
    }

    /// The value of each entry, from the impedances of each shape.
    pub fn values(&self, impedances: &[Matrix]) -> Vec<Complex64> {
        let lengths = || self.rows.iter().map(|(_, columns)| columns.len());
        let mut values: Vec<Complex64> = filled(lengths().sum());
        let rows = split(&mut values, lengths()).into_par_iter().zip(&self.rows).enumerate();
        rows.with_min_len(256).for_each(|(row, (values, (crossed, columns)))| {
            for (shape, terms) in crossed.iter().map(|&section| &self.sections[section as usize]) {
                let mut volts = vec![[Complex64::ZERO; 2]; impedances[*shape].nrows()];
                for own in terms.iter().filter(|term| term.function as usize == row) {
                    for (volts, ohms) in
                        volts.iter_mut().zip(impedances[*shape].col_as_slice(own.panel as usize))
                    {
                        *volts = [0, 1].map(|order| volts[order] + ohms * own.weights[order]);
                    }
                }
                let mut place = 0;
                for &Term { function, panel, weights } in terms {
                    place += columns[place..].partition_point(|&column| column < function);
                    let [mean, slope] = volts[panel as usize];
                    values[place] += mean * weights[0] + slope * weights[1];
                }
            }
        });
        values
    }
}
