//! Gauss–Legendre rules, and interpolation through their points.

use gauss_quad::GaussLegendre;
use std::num::NonZero;
use std::sync::LazyLock;

pub const MOST_POINTS: usize = 24;

static RULES: LazyLock<Vec<Vec<(f64, f64)>>> = LazyLock::new(|| {
    let rule = |points| GaussLegendre::new(points).as_node_weight_pairs().to_vec();
    (1..=MOST_POINTS).filter_map(NonZero::new).map(rule).collect()
});

/// The points of a rule over an interval, each with its weight.
#[inline(always)]
pub fn over(points: usize, [low, high]: [f64; 2]) -> impl Iterator<Item = (f64, f64)> + Clone {
    let half = (high - low) / 2.0;
    RULES[points - 1].iter().map(move |&(node, weight)| (low + half * (1.0 + node), half * weight))
}

/// A node, with the coefficients of its [`lagrange`] polynomial from the constant on.
pub type Cardinal = (f64, Vec<f64>);

/// Of a rule from −1 to 1.
#[inline(always)]
pub fn cardinals(points: usize) -> &'static [Cardinal] {
    static ALL: LazyLock<Vec<Vec<Cardinal>>> = LazyLock::new(|| {
        let of_node = |rule: &[(f64, f64)], node: f64| {
            let times = |known: Vec<f64>, &(other, _): &(f64, f64)| {
                let (raised, level) = ([&[0.0], &known[..]].concat(), known.iter().chain(&[0.0]));
                raised.iter().zip(level).map(|(a, b)| (a - other * b) / (node - other)).collect()
            };
            (node, rule.iter().filter(|own| own.0 != node).fold(vec![1.0], times))
        };
        RULES[..8]
            .iter()
            .map(|rule| rule.iter().map(|own| of_node(rule, own.0)).collect())
            .collect()
    });
    &ALL[points - 1]
}

/// The polynomial that is 1 at `nodes[own]` and 0 at the other nodes.
pub fn lagrange(nodes: &[f64], own: usize, position: f64) -> f64 {
    let others = nodes.iter().enumerate().filter(|&(other, _)| other != own);
    let factors = others.map(|(_, node)| (position - node, nodes[own] - node));
    let (above, below) = factors.fold((1.0, 1.0), |(above, below), (a, b)| (above * a, below * b));
    above / below
}

/// The averages of that polynomial over `span`, times 1 and times ξ, which runs from −½ to ½.
pub fn lagrange_moments(
    nodes: &[f64],
    own: usize,
    [low, high]: [f64; 2],
    points: usize,
) -> [f64; 2] {
    over(points, [-0.5, 0.5]).fold([0.0; 2], |[zeroth, first], (xi, weight)| {
        let value = weight * lagrange(nodes, own, low + (high - low) * (xi + 0.5));
        [zeroth + value, first + xi * value]
    })
}
