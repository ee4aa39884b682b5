//! What a gradient adds to a project's time, and how long tuning takes.

use crate::cases::example;
use crate::machine::{Machine, least, timed};
use crate::{Outcome, duration, heading};
use planarem::Project;

/// A line with ten open stubs, each with its own length and width.
fn comb() -> String {
    let parameters = (0..10).map(|own| {
        format!(
            "l{own} = {}, w{own} = {}",
            3.1 + 0.17 * f64::from(own),
            0.9 + 0.03 * f64::from(own)
        )
    });
    let stubs = (0..10).map(|own| {
        format!("{{ rectangle = {{ x = [{0}, '{0} + w{own}'], y = [0, 'l{own}'] }} }}", 2 + 4 * own)
    });
    format!(
        "units = 'mm'\nparameters = {{ {} }}\nsweep = {{ start = '1 GHz', stop = '8 GHz' }}
        stack = {{ below = 'ground', layers = [{{ metal = 'm' }}, {{ dielectric = 'd', thickness = 0.5, er = 3.5 }}] }}
        shape = [{{ rectangle = {{ x = [0, 41], y = [-0.5, 0.5] }} }}, {}]\nport = [{{ at = [0, 0] }}, {{ at = [41, 0] }}]",
        Vec::from_iter(parameters).join(", "),
        Vec::from_iter(stubs).join(", ")
    )
}

pub fn gradients(machine: &Machine) -> Outcome {
    heading("Gradients", "Project | Unknowns | Parameters | Time without | Time with | Ratio");
    let all = String::from_iter((0..10).map(|own| format!("l{own} w{own} ")));
    let (comb, array) = (comb(), example!("array").replacen("\nn = 2", "\nn = 4", 1));
    let cases = [
        ("Ten stubs", &*comb, "l2 w2 l7 w7"),
        ("Ten stubs", &*comb, &all),
        ("tuning/filter", example!("tuning/filter"), "l1 l3 s1 s3"),
        ("tuning/filter", example!("tuning/filter"), "feed w1 w2 w3 s1 s2 s3 l1 l2 l3"),
        ("tuning/coil", example!("tuning/coil"), "a w gap"),
        ("double_coupler", example!("double_coupler"), "w50 w35 arm branch"),
        ("interdigital", example!("interdigital"), "short long tap"),
        ("inverted_f", example!("inverted_f"), "arm height feed match"),
        ("radial_stub", example!("radial_stub"), "w radius mitre"),
        ("slot_fed_patch", example!("slot_fed_patch"), "slot stub"),
        ("array, 4 × 4", &*array, "length width inset line"),
    ];
    for (name, text, varied) in cases {
        let varied = Vec::from_iter(varied.split_whitespace());
        let mut unknowns = 0;
        let mut seconds = |names: &[&str]| {
            least(|| {
                let (results, seconds) = timed(|| {
                    text.parse::<Project>()?.with_gradient(names)?.solve(&machine.options())
                });
                unknowns = results?.unknowns();
                Ok(seconds)
            })
        };
        let [a, b] = [seconds(&[])?, seconds(&varied)?];
        println!(
            "| {name} | {unknowns} | {} | {} | {} | {:.1} |",
            varied.len(),
            duration(a),
            duration(b),
            b / a
        );
    }
    Ok(())
}

pub fn tuning(machine: &Machine) -> Outcome {
    heading("Tuning", "Project | Unknowns | Parameters | Solves | Time");
    for (name, text) in [
        ("filter", example!("tuning/filter")),
        ("patch", example!("tuning/patch")),
        ("coil", example!("tuning/coil")),
    ] {
        let project: Project = text.parse()?;
        let (tuned, seconds) = timed(|| project.optimise(&machine.options()));
        let tuned = tuned?;
        let missed = if tuned.is_met() { "" } else { ", missed" };
        println!(
            "| {name} | {} | {} | {}{missed} | {} |",
            tuned.results.unknowns(),
            tuned.parameters.len(),
            tuned.solves,
            duration(seconds)
        );
    }
    Ok(())
}
