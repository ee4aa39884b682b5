//! Gives a random circuit a coating, a box, a board's edge or a wire.

use crate::design::{Design, Layer, Outline, Point, Role};
use crate::random::Random;

#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// On the top metal: its thickness and its er.
    pub coating: Option<[f64; 2]>,
    /// Two opposite corners.
    pub walls: Option<[Point; 2]>,
    /// Those of every dielectric under the top metal.
    pub board: Option<[Point; 2]>,
    /// Its ends on the top metal, and its height.
    pub wire: Option<([Point; 2], f64)>,
}

impl Surroundings {
    pub fn points(&mut self) -> impl Iterator<Item = &mut Point> {
        let wire = self.wire.iter_mut().map(|own| &mut own.0);
        self.walls.iter_mut().chain(&mut self.board).chain(wire).flatten()
    }
}

/// The seeds take the four in turn.
pub fn add(design: &mut Design, random: &mut Random, seed: u64) {
    let own = &mut design.surroundings;
    match seed % 4 {
        0 => own.coating = Some([random.length(0.01, 0.03), random.length(2.5, 7.0)]),
        1 => own.walls = Some([[-4.5, -random.length(2.2, 4.0)], [4.5, random.length(2.2, 4.0)]]),
        2 => own.board = Some([[-5.0, -random.length(2.2, 3.0)], [5.0, random.length(2.2, 3.0)]]),
        _ => {
            own.wire = Some(([[-2.3, 0.0], [-2.3, -2.0]], random.length(0.15, 0.4)));
            design.draw(Role::Metal(0), Outline::dot([-2.3, -2.0], 0.2, false));
            let top = design.layers.iter().position(|own| matches!(own, Layer::Metal { .. }));
            design.layers.drain(..top.unwrap_or(0));
            design.has_lid = false;
        }
    }
}
