//! Sonnet's sweeps as one.

use super::Notes;
use super::amount::Amount;
use planarem_import::sonnet::Sweep;

/// The most frequencies that are written out as a list.
const LONGEST_LIST: f64 = 200.0;

pub fn table(sweeps: &[Sweep], notes: &mut Notes) -> String {
    let shown = |hertz: f64| Amount::from(hertz / 1e9).in_unit("GHz");
    let (mut ranges, mut list) = (Vec::new(), Vec::new());
    for sweep in sweeps {
        match sweep {
            Sweep::List(own) => list.extend(own),
            &Sweep::Linear([start, stop], count) if sweeps.len() > 1 && count <= LONGEST_LIST => {
                list.extend(
                    (0..count as usize)
                        .map(|step| start + (stop - start) * step as f64 / (count - 1.0).max(1.0)),
                );
            }
            &Sweep::Linear(band, count) => ranges.push((band, format!("points = {count}\n"))),
            &Sweep::Logarithmic(band, count) => {
                ranges.push((band, format!("points = {count}\nspacing = \"log\"\n")))
            }
            &Sweep::Adaptive(band) => ranges.push((band, String::new())),
        }
    }
    ranges.dedup();
    if ranges.len() > 1 {
        notes
            .changed("the sweeps are joined into one range, whose points are chosen to resolve it");
    } else if ranges.is_empty() && list.is_empty() {
        notes.changed("the project has no sweep, so it gets one from 0.1 to 6 GHz");
        ranges.push(([1e8, 6e9], String::new()));
    }
    let range = ranges
        .into_iter()
        .reduce(|(a, _), (b, _)| ([a[0].min(b[0]), a[1].max(b[1])], String::new()));
    let range = range.map(|([start, stop], keys)| {
        format!(
            "start = {}\nstop = {}\n{}",
            shown(start),
            shown(stop),
            if start == stop { "" } else { &keys }
        )
    });
    let list = (!list.is_empty()).then(|| {
        format!("frequencies = [{}]\n", Vec::from_iter(list.into_iter().map(shown)).join(", "))
    });
    format!("[sweep]\n{}{}", range.unwrap_or_default(), list.unwrap_or_default())
}

/// In hertz.
pub fn highest(sweeps: &[Sweep]) -> f64 {
    let of_sweep = |sweep: &Sweep| match sweep {
        Sweep::List(all) => all.iter().copied().fold(0.0, f64::max),
        Sweep::Linear(band, _) | Sweep::Logarithmic(band, _) | Sweep::Adaptive(band) => band[1],
    };
    sweeps.iter().map(of_sweep).fold(0.0, f64::max)
}
