//! What a coating, wires, a box or a drawn board add to a project's time.

use crate::cases::example;
use crate::machine::{Machine, timed};
use crate::{Outcome, duration, heading};
use planarem::Project;

fn boxed(text: &str, [x, y]: [[f64; 2]; 2]) -> String {
    format!("{text}\n[box]\nx = {x:?}\ny = {y:?}\n")
}

/// Its one metal is "top", and its one dielectric has this `label`.
fn on_board(text: &str, label: &str, [x, y]: [[f64; 2]; 2]) -> String {
    let text = text.replace(&format!("{label:?},"), &format!("{label:?}, drawn = true,"));
    format!("{text}\n[[shape]]\nlayer = {label:?}\nrectangle = {{ x = {x:?}, y = {y:?} }}\n")
}

/// Ten lines, whose gaps are bridged by wires or by strips.
fn bus(has_wires: bool) -> String {
    let bridge = |line: u8| {
        let y = 250 * u32::from(line);
        match has_wires {
            true => format!(
                "[[wire]]\nfrom = {{ at = [-200, {y}] }}\nto = {{ at = [200, {y}] }}\nheight = 120\ndiameter = 25\nmaterial = 'gold'\n"
            ),
            false => {
                format!("[[shape]]\npath = {{ points = [[-200, {y}], [200, {y}]], width = 25 }}\n")
            }
        }
    };
    format!(
        "units = 'um'\nsweep = {{ start = '0 Hz', stop = '40 GHz' }}
        stack = {{ below = 'ground', layers = [{{ metal = 'm', thickness = 4, material = 'gold' }}, {{ dielectric = 'd', thickness = 127, material = 'alumina' }}] }}
        port = [{{ at = [-900, 1000] }}, {{ at = [900, 1000] }}]
        [[shape]]\nrectangle = {{ x = [-900, -150], y = [-62, 62] }}\nrepeat = {{ count = [2, 10], pitch = [1050, 250] }}\n{}",
        String::from_iter((0..10).map(bridge))
    )
}

pub fn table(machine: &Machine) -> Outcome {
    heading(
        "Coatings, wires, boxes and boards",
        "Project | With | Unknowns without | Unknowns with | Time without | Time with | Ratio",
    );
    let (coil, filter, patch, antenna) =
        (example!("inductor"), example!("interdigital"), example!("patch"), example!("inverted_f"));
    let (housed, notch) = (example!("housed_filter"), example!("notch"));
    let masked = filter.replacen(
        "{ metal",
        "{ coating = \"mask\", thickness = \"15 um\", er = 3.6 },\n{ metal",
        1,
    );
    let unboxed =
        String::from_iter(housed.split_inclusive("\n\n").filter(|own| !own.starts_with("[box]")));
    let pairs = [
        (
            "inductor",
            "Passivation",
            coil.into(),
            coil.replacen("{ dielectric", "{ coating", 2)
                .replace("thickness = 1.5,", "thickness = 1.5, side_thickness = 0.6,"),
        ),
        ("interdigital", "A mask", filter.into(), masked),
        ("Ten lines", "Wires in the place of strips", bus(false), bus(true)),
        ("notch", "A box", notch.into(), boxed(notch, [[-6.0, 6.0], [-3.0, 15.0]])),
        ("housed_filter", "Its box", unboxed, housed.into()),
        ("inductor", "A box", coil.into(), boxed(coil, [[-300.0, 300.0]; 2])),
        (
            "patch",
            "A board 3 mm wider",
            patch.into(),
            on_board(patch, "substrate", [[-3.0, 15.5], [-8.0, 19.0]]),
        ),
        (
            "patch",
            "A board 15 mm wider",
            patch.into(),
            on_board(patch, "substrate", [[-15.0, 27.0], [-8.0, 31.0]]),
        ),
        (
            "inverted_f",
            "Its board",
            antenna.into(),
            on_board(antenna, "FR-4", [[-3.0, 27.0], [-40.0, 7.0]]),
        ),
    ];
    for (name, addition, without, with) in pairs {
        let run = |text: &String| -> Outcome<_> {
            let (results, seconds) =
                timed(|| Outcome::Ok(text.parse::<Project>()?.solve(&machine.options())?));
            Ok((results?.unknowns(), seconds))
        };
        let (a, b) = (run(&without)?, run(&with)?);
        println!(
            "| {name} | {addition} | {} | {} | {} | {} | {:.1} |",
            a.0,
            b.0,
            duration(a.1),
            duration(b.1),
            b.1 / a.1
        );
    }
    Ok(())
}
