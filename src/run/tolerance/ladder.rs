//! What is known of each aspect's error, and which aspects the next step refines.

use super::difference::Difference;
use planarem_mom::Aspect;

/// The share of the error that a rung usually leaves, and the most that a change is taken to show.
const USUAL_SHARE: f64 = 0.45;
const LARGEST_SHARE: f64 = 0.65;
/// The aspects' changes may cancel by luck, so a step is taken to leave at least this share.
const LEAST_SHARE: f64 = 0.33;
/// The logarithm of the growth in time, for a rung that adds few unknowns.
const LEAST_COST: f64 = 0.15;
/// No plan looks further ahead than this many rungs in all.
const MOST_PLANNED: usize = 40;

pub struct Ladder {
    pub aspect: Aspect,
    /// From the mesh so far to one that is converged in this aspect.
    pub error: Difference,
    /// For each part of that, the change that its next rung should make.
    expected: Vec<f64>,
    /// Of the unknowns, in one rung.
    growth: f64,
    /// Why it has no further rung.
    pub end: Option<End>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// The changes no longer fall.
    Erratic,
    Highest,
    TooLarge,
}

impl Ladder {
    /// From the `change` that one rung of this aspect alone makes.
    pub fn new(aspect: Aspect, mut change: Difference, growth: f64) -> Self {
        let expected = change.parts().collect();
        change.parts_mut().for_each(|part| *part /= 1.0 - USUAL_SHARE);
        Self { aspect, error: change, expected, growth, end: None }
    }

    /// Nothing is known of its error in S, or in so many resonances.
    pub fn untried(aspect: Aspect, resonances: usize, end: End) -> Self {
        let error = Difference {
            size: f64::INFINITY,
            frequency: 0.0,
            moves: vec![f64::INFINITY; resonances],
        };
        Self { aspect, error, expected: Vec::new(), growth: 1.0, end: Some(end) }
    }

    /// What a rung gains for its unknowns, after `rungs` others.
    fn worth(&self, rungs: i32) -> f64 {
        self.error.size * USUAL_SHARE.powi(rungs) / self.growth.ln().max(LEAST_COST)
    }
}

/// The ladders that the next step climbs, the worthiest first. They are those with the longest way on
/// the cheapest route to `aim`, so that the last step takes in all that have any way to go.
pub fn next_step(ladders: &[Ladder], aim: f64) -> Vec<usize> {
    let (all, mut rungs) = (0..ladders.len(), vec![0; ladders.len()]);
    let open = || all.clone().filter(|&own| ladders[own].end.is_none());
    let fixed: f64 = ladders.iter().filter(|own| own.end.is_some()).map(|own| own.error.size).sum();
    // Where that alone misses the aim, the others are brought well below it.
    let allowed = (aim - fixed).max(fixed / 4.0);
    for _ in 0..MOST_PLANNED {
        let left = open().map(|own| ladders[own].error.size * USUAL_SHARE.powi(rungs[own]));
        let worth = |own: usize| ladders[own].worth(rungs[own]);
        match open().max_by(|&a, &b| worth(a).total_cmp(&worth(b))) {
            Some(best) if left.sum::<f64>() > allowed => rungs[best] += 1,
            _ => break,
        }
    }
    let longest = rungs.iter().copied().fold(1, i32::max);
    let mut step: Vec<_> = open().filter(|&own| rungs[own] == longest).collect();
    step.sort_by(|&a, &b| ladders[b].worth(0).total_cmp(&ladders[a].worth(0)));
    step
}

/// Sets the errors of the ladders of a `step` from the `change` that they have made together.
pub fn climb(ladders: &mut [Ladder], step: &[usize], change: &Difference) {
    for (part, size) in change.parts().enumerate() {
        let of = |ladder: &Ladder| ladder.expected[part] + f64::MIN_POSITIVE;
        let expected: f64 = step.iter().map(|&own| of(&ladders[own])).sum();
        let share = (USUAL_SHARE * size / expected).clamp(USUAL_SHARE, LARGEST_SHARE);
        let size = size.max(LEAST_SHARE / USUAL_SHARE * expected);
        for &own in step {
            let (size, ladder) = (size * (of(&ladders[own]) / expected), &mut ladders[own]);
            ladder.expected[part] = USUAL_SHARE * size;
            ladder
                .error
                .parts_mut()
                .nth(part)
                .into_iter()
                .for_each(|error| *error = size * share / (1.0 - share));
        }
    }
    step.iter().for_each(|&own| ladders[own].error.frequency = change.frequency);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(size: f64) -> Difference {
        Difference { size, frequency: 0.0, moves: Vec::new() }
    }

    /// Of errors that fall by the same `share` with each rung: the rungs, the true error and its estimate.
    fn search(mut errors: [f64; 2], share: f64, aim: f64) -> ([i32; 2], f64, f64) {
        let first =
            |own: usize| Ladder::new(Aspect::ALL[own], change(errors[own] * (1.0 - share)), 1.5);
        let (mut ladders, mut rungs) = ([0, 1].map(first), [0; 2]);
        while let step @ [_, ..] = &next_step(&ladders, aim)[..] {
            let before: f64 = errors.iter().sum();
            for &own in step {
                (errors[own], rungs[own]) = (errors[own] * share, rungs[own] + 1);
            }
            climb(&mut ladders, step, &change(before - errors.iter().sum::<f64>()));
        }
        (rungs, errors.iter().sum(), ladders.iter().map(|own| own.error.size).sum())
    }

    #[test]
    fn an_aspect_with_little_error_is_left_as_it_is() {
        assert_eq!(search([0.02, 1e-4], USUAL_SHARE, 0.002).0, [3, 0]);
        assert_eq!(search([0.002, 0.002], USUAL_SHARE, 0.002).0, [1, 1]);
    }

    #[test]
    fn the_estimate_follows_errors_that_fall_faster_or_slower_than_usual() {
        for share in [0.25, 0.35, 0.45, 0.55, 0.6, 0.7] {
            let (_, error, estimate) = search([0.03, 0.02], share, 0.002);
            assert!(
                estimate <= 0.002 && (0.15..1.5).contains(&(error / estimate)),
                "{share}: {error}, {estimate}"
            );
        }
    }
}
