//! Random layouts whose connections are easy to get wrong: grids of vias over the edges of several
//! tracks, vias in tight antipads, round nicks, and sharp tips that just reach or just miss.

use crate::design::{Design, Kind, Layer, Material, Outline, Port, Role};
use crate::laws::matrix;
use crate::random::Random;
use crate::scanning::{GROUND, nets};
use planarem::{Error, Options};
use planarem_linalg::Matrix;
use planarem_network::delta_s;

/// The tracks' ports lie at this x, and at minus this.
const END: f64 = 3.0;

pub struct Tangle {
    pub design: Design,
    /// Of each port.
    nets: Vec<usize>,
}

/// A track's metal, its y and its width.
type Track = (usize, f64, f64);

impl Tangle {
    /// The metal's resistance stays below this in S, and any wrong connection changes S by 0.1 or more.
    pub const BOUND: f64 = 0.05;

    /// ΔS from ideal wires that join what the drawing does, at 0 Hz and 1 MHz.
    pub fn error(&self, options: &Options) -> Result<f64, Error> {
        let (results, nets) = (self.design.solve(options)?, &self.nets);
        let ideal = Matrix::from_fn(nets.len(), nets.len(), |to, from| {
            let sharing = nets.iter().filter(|&&net| net == nets[from]).count();
            let is_joined = nets[to] == nets[from] && nets[from] != GROUND;
            (f64::from(is_joined) * 2.0 / sharing as f64 - f64::from(to == from)).into()
        });
        Ok(delta_s(&matrix(&results, 0), &ideal).max(delta_s(&matrix(&results, 1), &ideal)))
    }
}

/// It is drawn again until no port's net hangs on a neck or a gap too fine for the judge.
pub fn tangle(seed: u64) -> Tangle {
    let random = &mut Random::new(seed);
    let (metals, draw): (_, fn(&mut Design, &mut Random)) = random.pick(&[
        (2, via_grid as fn(&mut Design, &mut Random)),
        (3, antipad),
        (1, nicks),
        (1, tips),
    ]);
    loop {
        let scale = random.pick(&[1.0, 1.0, 0.03, 0.001]);
        let mut design = stack(random, metals, scale);
        draw(&mut design, random);
        design.shrink(scale);
        if let Some(nets) = nets(&design, metals) {
            return Tangle { design, nets };
        }
    }
}

fn stack(random: &mut Random, metals: usize, scale: f64) -> Design {
    let mut layers = Vec::new();
    for number in 0..metals {
        let (thickness, material) = match random.pick(&[0, 0, 0, 1, 1, 1, 1, 2]) {
            0 => (0.0, Material::Perfect),
            1 => (0.0, Material::SheetResistance(random.magnitude(1e-4, 0.01))),
            _ => (0.1, Material::Conductivity(5.8e7)),
        };
        let dielectric = Layer::Dielectric {
            thickness: random.length(0.4, 1.0),
            er: 4.4,
            loss_tangent: 0.0,
            anisotropy: 1.0,
        };
        layers.extend([Layer::Metal { number, thickness, material }, dielectric]);
    }
    Design::new(layers, vec![0.0, 1e6 * scale])
}

/// From `inner` out to a port on one `side`, −1 or 1.
fn add_track(
    design: &mut Design,
    random: &mut Random,
    (metal, y, width): Track,
    inner: f64,
    side: f64,
) {
    design.draw(Role::Metal(metal), Outline::strip([inner, side * END], y, width));
    let line = Kind::Line { width, shift: 0.0, grounds: Vec::new() };
    let kind = if random.chance(0.15) { line } else { Kind::Probe(None) };
    design.ports.push(Port { metal, at: [side * END, y], kind });
}

/// A miss, an exact touch or an overlap, from well below the judge's margin up to `most`.
fn nearly_nothing(random: &mut Random, most: f64) -> f64 {
    random.pick(&[-1.0, -1.0, 0.0, 1.0, 1.0]) * random.magnitude(1e-4, most)
}

fn via(random: &mut Random, from: usize, to: Option<usize>) -> Role {
    Role::Via {
        from,
        to,
        material: random.pick(&[Material::Perfect, Material::Conductivity(5.8e7)]),
    }
}

fn via_grid(design: &mut Design, random: &mut Random) {
    let (width, gap) = (random.length(0.3, 0.7), random.length(0.04, 0.4));
    let offset = random.pick(&[0.0, 0.0, 1.0]) * random.length(-0.3, 0.3);
    for (metal, side) in [(0, -1.0), (1, 1.0)] {
        let inner = -side * random.length(0.3, 0.9);
        for track in 0..random.pick(&[1, 2, 2]) {
            let y = f64::from(track) * (width + gap) + metal as f64 * offset;
            add_track(design, random, (metal, y, width), inner, side);
        }
    }
    let (radius, is_round) = (random.length(0.05, 0.17), random.chance(0.5));
    let pitch = 2.0 * radius * random.between(1.1, 2.8);
    let rows = random.pick(&[pitch, (width + gap).max(2.1 * radius)]);
    let first = [-pitch / 2.0, random.pick(&[0.0, 1.0]) * random.length(-0.3, 0.3)];
    let to = random.pick(&[Some(1), Some(1), Some(1), None]);
    let role = via(random, 0, to);
    for row in 0..random.pick(&[2, 2, 3]) {
        for column in 0..2 {
            let center = [first[0] + f64::from(column) * pitch, first[1] + f64::from(row) * rows];
            design.draw(role, Outline::dot(center, radius, is_round));
        }
    }
}

/// The via is drawn as one or as two stacked, and the middle metal has a via to the ground plane.
fn antipad(design: &mut Design, random: &mut Random) {
    let (radius, width) = (random.length(0.15, 0.4), random.length(0.3, 0.9));
    for (metal, side) in [(0, -1.0), (2, 1.0)] {
        let reach = random.pick(&[0.5, 0.5, 0.5, 0.0, -radius]) + nearly_nothing(random, 0.05);
        add_track(design, random, (metal, 0.0, width), -side * reach, side);
    }
    design.draw(Role::Metal(1), Outline::Rectangle([[-0.9, -0.9], [0.9, 1.5]]));
    let (clearance, angle) =
        (random.magnitude(0.01, 0.2), random.between(0.0, std::f64::consts::TAU));
    let astray = random.pick(&[0.0, 1.0]) * (clearance + nearly_nothing(random, clearance));
    let center = [astray * angle.cos(), astray * angle.sin()];
    design.draw(Role::Cut(1), Outline::dot(center, radius + clearance, random.chance(0.7)));
    let outline = Outline::dot([0.0; 2], radius, random.chance(0.85));
    let is_stacked = random.chance(0.15)
        && design
            .layers
            .iter()
            .all(|layer| !matches!(layer, Layer::Metal { thickness: 1e-9.., .. }));
    for (from, to) in if is_stacked { vec![(0, 1), (1, 2)] } else { vec![(0, 2)] } {
        design.draw(via(random, from, Some(to)), outline.clone());
    }
    design.draw(via(random, 1, None), Outline::Circle([0.0, 1.2], 0.15));
}

/// Round cuts and bumps that just reach the track's edges, or each other.
fn nicks(design: &mut Design, random: &mut Random) {
    let width = random.length(0.4, 1.0);
    for side in [-1.0, 1.0] {
        add_track(design, random, (0, 0.0, width), 0.0, side);
    }
    let mut x = random.length(-1.2, 0.0);
    for _ in 0..random.pick(&[1, 2]) {
        let radius = random.pick(&[width / 2.0, width / 4.0])
            + random.pick(&[0.0, 1.0]) * random.length(-0.05, 0.2);
        let from_edge = random.pick(&[radius, radius, -radius, 0.0]) + nearly_nothing(random, 0.05);
        let y = random.pick(&[-1.0, 1.0]) * (width / 2.0 - from_edge);
        let role = random.pick(&[Role::Cut(0), Role::Cut(0), Role::Cut(0), Role::Metal(0)]);
        design.draw(role, Outline::Circle([x, y], radius));
        x += random.pick(&[0.0, 1.0]) * random.length(0.1, 1.2);
    }
}

/// A wedge of metal toward the other half of a broken track, or a wedge cut across a whole one.
fn tips(design: &mut Design, random: &mut Random) {
    let (width, gap) = (random.length(0.4, 1.0), random.pick(&[0.0, 0.3, 1.0]));
    add_track(design, random, (0, 0.0, width), -gap, -1.0);
    add_track(design, random, (0, 0.0, width), 0.0, 1.0);
    for _ in 0..random.pick(&[1, 1, 2]) {
        let (past, half) = (nearly_nothing(random, 0.2), random.length(0.03, width / 2.0));
        let aside = random.length(-width / 2.0, width / 2.0);
        if gap > 0.0 {
            let base = -gap - random.pick(&[0.0, 0.1]);
            design.draw(
                Role::Metal(0),
                Outline::Triangle([[base, -half], [base, half], [past, aside]]),
            );
        } else {
            let (x, side) = (random.length(-0.5, 0.5), random.pick(&[-1.0, 1.0]));
            let corners = [[x - half, -width], [x + half, -width], [x + aside, width / 2.0 + past]];
            design.draw(Role::Cut(0), Outline::Triangle(corners.map(|[x, y]| [x, side * y])));
        }
    }
}
