//! Random circuits of the ordinary kind: a track from x = −3 to 3, with something in its middle.

use crate::design::{Design, Kind, Layer, Material, Outline, Port, Role};
use crate::random::Random;

pub const END: f64 = 3.0;
/// In air the track is then a tenth of a wavelength long, and a third in the densest dielectric.
const TOP_FREQUENCY: f64 = 5e9;
/// Earlier seeds keep the projects that they have always meant.
pub const FIRST_UNIAXIAL: u64 = 1_000_000;
pub const FIRST_WITH_PLANE: u64 = 2_000_000;
pub const FIRST_SURROUNDED: u64 = 3_000_000;

pub fn circuit(seed: u64) -> Design {
    let random = &mut Random::new(seed);
    let has_plane = (FIRST_WITH_PLANE..FIRST_SURROUNDED).contains(&seed);
    let metals = random.pick(&[1, 1, 2]);
    let top = TOP_FREQUENCY * random.between(0.3, 1.0);
    let mut design = stack(random, metals, vec![top / 30.0, top]);
    if seed >= FIRST_UNIAXIAL {
        for layer in &mut design.layers {
            if let Layer::Dielectric { anisotropy, .. } = layer {
                *anisotropy = random.pick(&[0.5, 0.8, 1.0, 1.25, 2.0]);
            }
        }
    }

    let (width, last) = (random.length(0.3, 0.8), metals - 1);
    let mut sides = [-1.0, 1.0].map(|side| [side, width]);
    if metals == 2 {
        change_of_layer(&mut design, random, width);
    } else if random.chance(0.25) {
        let gap = random.length(0.1, 0.3);
        design.draw(Role::Metal(0), Outline::strip([-END, 0.0], 0.0, width));
        design.draw(Role::Metal(0), Outline::strip([gap, END], 0.0, width));
        let bridge = Port { metal: 0, at: [0.0; 2], kind: Kind::Bridge([gap, 0.0]) };
        design.ports.extend(random.chance(0.6).then_some(bridge));
    } else {
        sides[1][1] = random.pick(&[width, width, 1.5 * width]);
        design.draw(Role::Metal(0), Outline::strip([-END, 0.0], 0.0, width));
        design.draw(Role::Metal(0), Outline::strip([0.0, END], 0.0, sides[1][1]));
    }
    let is_coplanar = metals == 1 && random.chance(if has_plane { 0.5 } else { 0.15 });
    let grounds =
        if is_coplanar { coplanar_grounds(&mut design, random, sides[1][1]) } else { Vec::new() };
    if !is_coplanar {
        branch(&mut design, random, width);
    }
    if random.chance(0.2) {
        design.ports.push(Port { metal: last, at: [1.9, 0.0], kind: Kind::Gap });
    }
    for ([side, width], metal) in sides.into_iter().zip([0, last]) {
        let line = Kind::Line { width, shift: random.pick(&[0.0, 0.5]), grounds: grounds.clone() };
        let (x, kind) = match random.pick(&[0, 0, 0, 0, 1, 2, 3, 4]) {
            1 if !is_coplanar => (END, Kind::Probe(None)),
            2 if !is_coplanar => (END - width / 2.0, Kind::Probe(Some(width / 4.0))),
            choice @ 3.. => {
                let returns = grounds.iter().map(|&[y, _]| y).collect();
                (END, Kind::Pin { width: (choice == 4).then_some(width / 2.0), returns })
            }
            _ => (END, line),
        };
        design.ports.push(Port { metal, at: [side * x, 0.0], kind });
    }
    if has_plane {
        crate::planes::add(&mut design, random, width, &grounds);
    }
    if seed >= FIRST_SURROUNDED {
        crate::surroundings::add(&mut design, random, seed);
    }
    design.shrink(random.pick(&[1.0, 1.0, 0.1, 0.01]));
    design
}

fn stack(random: &mut Random, metals: usize, frequencies: Vec<f64>) -> Design {
    let (has_lid, common_er) = (random.chance(0.25), random.length(2.0, 10.0));
    let is_mixed = random.chance(0.5);
    let dielectric = |random: &mut Random| Layer::Dielectric {
        thickness: random.length(0.15, 0.6),
        er: if is_mixed { random.length(2.0, 10.0) } else { common_er },
        loss_tangent: random.pick(&[0.0, 0.002, 0.02]),
        anisotropy: 1.0,
    };
    let mut layers = Vec::from_iter((has_lid || random.chance(0.25)).then(|| dielectric(random)));
    for number in 0..metals {
        let (thickness, material) = conductor(random);
        layers.extend([Layer::Metal { number, thickness, material }, dielectric(random)]);
    }
    Design { has_lid, ..Design::new(layers, frequencies) }
}

/// Its thickness and its material.
pub fn conductor(random: &mut Random) -> (f64, Material) {
    let (thick, film) = (random.length(0.02, 0.1), random.magnitude(0.01, 10.0));
    random.pick(&[
        (0.0, Material::Perfect),
        (0.0, Material::Perfect),
        (0.0, Material::SheetResistance(film)),
        (thick, Material::Perfect),
        (thick, Material::Conductivity(5.8e7)),
    ])
}

pub fn via(random: &mut Random, to: Option<usize>) -> Role {
    let materials = [Material::Perfect, Material::Conductivity(5.8e7), Material::Conductivity(1e5)];
    Role::Via { from: 0, to, material: random.pick(&materials) }
}

/// Through one via, or an array of four.
fn change_of_layer(design: &mut Design, random: &mut Random, width: f64) {
    design.draw(Role::Metal(0), Outline::strip([-END, width / 2.0], 0.0, width));
    design.draw(Role::Metal(1), Outline::strip([-width / 2.0, END], 0.0, width));
    let (role, is_round) = (via(random, Some(1)), random.chance(0.5));
    if random.chance(0.7) {
        design.draw(role, Outline::dot([0.0; 2], width * random.between(0.15, 0.45), is_round));
    } else {
        for corner in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
            design.draw(
                role,
                Outline::dot(corner.map(|side| side * width / 6.0), width / 12.0, is_round),
            );
        }
    }
}

/// An open or a shorted stub, a wedge or a round pad, on the left half of the track.
fn branch(design: &mut Design, random: &mut Random, width: f64) {
    let (x, reach) = (random.length(-1.6, -1.1), random.length(0.9, 2.0));
    let choice = random.pick(&[0, 1, 2, 3, 4]);
    let outline = match choice {
        0 | 1 => Outline::Rectangle([[x - 0.2, 0.0], [x + 0.2, reach]]),
        2 => Outline::Triangle([
            [x - 0.4, 0.0],
            [x + 0.4, 0.0],
            [x + random.length(-0.5, 0.5), reach],
        ]),
        3 => Outline::Circle([x, width / 2.0], 0.8 * width),
        _ => return,
    };
    design.draw(Role::Metal(0), outline);
    if choice == 1 {
        design.draw(via(random, None), Outline::dot([x, reach - 0.2], 0.12, random.chance(0.5)));
    }
}

/// Each as its y and its width. A fence of vias holds each to the plane.
fn coplanar_grounds(design: &mut Design, random: &mut Random, track: f64) -> Vec<[f64; 2]> {
    let (width, role) = (random.length(0.5, 0.9), via(random, None));
    let offset = (track + width) / 2.0 + random.length(0.15, 0.3);
    for y in [-offset, offset] {
        design.draw(Role::Metal(0), Outline::strip([-END, END], y, width));
        design.fence(role, [-END, END], y);
    }
    vec![[-offset, width], [offset, width]]
}
