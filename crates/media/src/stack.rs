//! The layered medium: dielectric layers without end in x and y, between two boundaries.

use crate::conductor::Conductor;
use crate::dielectric::Dielectric;
use crate::plane::Plane;
use crate::roughness::Roughness;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DielectricLayer {
    pub thickness: f64,
    pub medium: Dielectric,
}

/// What ends the stack on one side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Boundary {
    /// A perfect conductor.
    Ground,
    /// A real conductor, thicker than its skin depth.
    LossyGround(Conductor, Roughness),
    /// A sheet of so many ohms per square, with nothing behind it.
    Cover(f64),
    HalfSpace(Dielectric),
}

impl Boundary {
    pub fn medium(self) -> Option<Dielectric> {
        if let Self::HalfSpace(medium) = self { Some(medium) } else { None }
    }

    pub fn is_ground(self) -> bool {
        self.medium().is_none()
    }
}

/// Heights start at the bottom of the lowest layer.
#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    /// Bottom to top.
    pub layers: Vec<DielectricLayer>,
    pub below: Boundary,
    pub above: Boundary,
    /// Bottom to top. The layer at a thick one's heights fills its openings.
    pub planes: Vec<Plane>,
}

/// What lies between two neighbouring planes, or beyond the last.
#[derive(Clone, Debug)]
pub struct Region {
    /// With a perfect ground for each of those planes.
    pub stack: Stack,
    /// The height of that stack's bottom in the whole.
    pub bottom: f64,
}

impl Stack {
    /// With no plane.
    pub fn new(layers: Vec<DielectricLayer>, [below, above]: [Boundary; 2]) -> Self {
        Self { layers, below, above, planes: Vec::new() }
    }

    pub fn thickness(&self) -> f64 {
        self.layers.iter().map(|layer| layer.thickness).sum()
    }

    /// The heights of the layers' faces, from zero up.
    pub fn faces(&self) -> impl Iterator<Item = f64> + '_ {
        let tops = self.layers.iter().scan(0.0, |top, layer| {
            *top += layer.thickness;
            Some(*top)
        });
        std::iter::once(0.0).chain(tops)
    }

    /// Each run of one medium with its heights, from the bottom up, however its layers are listed.
    pub fn runs(&self) -> Vec<(Dielectric, [f64; 2])> {
        let (mut runs, faces) =
            (Vec::<(Dielectric, [f64; 2])>::new(), Vec::from_iter(self.faces()));
        let below = self.below.medium().map(|own| (own, [f64::NEG_INFINITY, 0.0]));
        let above = self.above.medium().map(|own| (own, [self.thickness(), f64::INFINITY]));
        let layers = self
            .layers
            .iter()
            .zip(faces.windows(2))
            .map(|(own, ends)| (own.medium, [ends[0], ends[1]]));
        for (medium, [low, high]) in below.into_iter().chain(layers).chain(above) {
            match runs.last_mut().filter(|last| last.0 == medium) {
                Some((_, ends)) => ends[1] = high,
                None => runs.push((medium, [low, high])),
            }
        }
        runs
    }

    /// The medium just above a height. Past a ground it is air.
    pub fn medium_at(&self, height: f64) -> Dielectric {
        let run = self.runs().into_iter().find(|(_, [low, high])| (*low..*high).contains(&height));
        run.map_or(Dielectric::AIR, |own| own.0)
    }

    /// Gives the layers a face at `height`, with more of what lies above them if they end below it.
    pub fn split_at(&mut self, height: f64) {
        let faces = Vec::from_iter(self.faces());
        if faces.iter().any(|face| (face - height).abs() <= self.coincident()) {
            return;
        }
        let layer = faces.partition_point(|&face| face < height) - 1;
        let thickness = height - faces[layer];
        self.layers.insert(
            layer,
            DielectricLayer { thickness, medium: self.medium_at(faces[layer].midpoint(height)) },
        );
        self.layers.iter_mut().skip(layer + 1).take(1).for_each(|rest| rest.thickness -= thickness);
    }

    /// Puts a `medium` in the place of what lies between two heights.
    pub fn fill(&mut self, [low, high]: [f64; 2], medium: Dielectric) {
        [low, high].into_iter().for_each(|height| self.split_at(height));
        let bottoms = Vec::from_iter(self.faces());
        for (layer, bottom) in self.layers.iter_mut().zip(bottoms) {
            if (low..high).contains(&(bottom + layer.thickness / 2.0)) {
                layer.medium = medium;
            }
        }
    }

    /// Heights closer than this differ only by rounding.
    pub fn coincident(&self) -> f64 {
        1e-9 * self.thickness()
    }

    /// The layers' media, then those of the half-spaces.
    pub fn media(&self) -> impl Iterator<Item = Dielectric> + '_ {
        let half_spaces = [self.below, self.above].into_iter().filter_map(Boundary::medium);
        self.layers.iter().map(|layer| layer.medium).chain(half_spaces)
    }

    /// Both [axes](Dielectric::axes) of each of those.
    pub fn axes(&self) -> impl Iterator<Item = Dielectric> + '_ {
        self.media().flat_map(Dielectric::axes)
    }

    /// The same with each of its [media](Self::media) changed, given its number.
    pub fn with_media(&self, changed: impl Fn(usize, Dielectric) -> Dielectric) -> Self {
        let layer = |(index, layer): (usize, &DielectricLayer)| DielectricLayer {
            medium: changed(index, layer.medium),
            ..*layer
        };
        let side = |index, side: Boundary| {
            side.medium().map_or(side, |own| Boundary::HalfSpace(changed(index, own)))
        };
        Self {
            layers: self.layers.iter().enumerate().map(layer).collect(),
            below: side(self.layers.len(), self.below),
            above: side(self.layers.len() + usize::from(!self.below.is_ground()), self.above),
            planes: self.planes.clone(),
        }
    }

    /// The same with lossless dielectrics, of the permittivity that they have at `frequency`.
    pub fn without_dielectric_loss(&self, frequency: f64) -> Self {
        self.with_media(|_, own| own.without_loss(frequency))
    }

    /// Whether its media, its grounds and its planes take no power.
    pub fn is_lossless(&self, frequency: f64) -> bool {
        let is_inductive = |own: &Plane| {
            own.tee(frequency).arms.iter().chain([&own.tee(frequency).shunt]).all(|z| z.im == 0.0)
        };
        self.axes().all(|own| own.permittivity(frequency).im == 0.0)
            && [self.below, self.above]
                .iter()
                .all(|own| matches!(own, Boundary::Ground | Boundary::HalfSpace(_)))
            && self.planes.iter().all(is_inductive)
    }

    /// The same with air between each of some pairs of `heights`, which are faces of its layers.
    pub fn emptied(&self, heights: &[[f64; 2]]) -> Self {
        let middles = Vec::from_iter(
            self.faces().zip(&self.layers).map(|(bottom, own)| bottom + own.thickness / 2.0),
        );
        let is_emptied =
            |middle: &f64| heights.iter().any(|&[low, high]| (low..high).contains(middle));
        self.with_media(|index, own| {
            if middles.get(index).is_some_and(is_emptied) { Dielectric::AIR } else { own }
        })
    }

    pub fn with_perfect_grounds(&self) -> Self {
        let perfect = |side: Boundary| if side.is_ground() { Boundary::Ground } else { side };
        let planes = self.planes.iter().map(|own| Plane { plate: None, ..*own }).collect();
        Self { below: perfect(self.below), above: perfect(self.above), planes, ..self.clone() }
    }

    /// The largest εr of any layer or half-space, which sets the shortest wavelength.
    pub fn densest_er(&self) -> f64 {
        self.axes().map(|medium| medium.er).fold(1.0, f64::max)
    }

    /// Whether both of its boundaries are grounds.
    pub fn is_closed(&self) -> bool {
        self.below.is_ground() && self.above.is_ground()
    }

    /// The heights of each endless conductor, from the bottom up: the grounds, and the planes.
    pub fn endless(&self) -> impl Iterator<Item = [f64; 2]> + '_ {
        let [below, above] = [(self.below, 0.0), (self.above, self.thickness())]
            .map(|(side, height)| side.is_ground().then_some([height; 2]));
        below.into_iter().chain(self.planes.iter().map(|own| own.heights)).chain(above)
    }

    /// The distance from `height` to the nearest of those that it is not on, if there is one.
    pub fn distance_to_ground(&self, height: f64) -> Option<f64> {
        let gaps = self.endless().map(|[low, high]| (low - height).max(height - high));
        gaps.filter(|&gap| gap > self.coincident()).reduce(f64::min)
    }

    /// The number of the plane that `height` lies on or within.
    pub fn plane_at(&self, height: f64) -> Option<usize> {
        let is_met = |[low, high]: [f64; 2]| (low - height).max(height - high) <= self.coincident();
        self.planes.iter().position(|own| is_met(own.heights))
    }

    /// The numbers of the regions that `height` touches: one, or the two beside a plane.
    pub fn regions_at(&self, height: f64) -> std::ops::RangeInclusive<usize> {
        let within = self.planes.partition_point(|own| own.heights[0] < height);
        self.plane_at(height).map_or(within..=within, |plane| plane..=plane + 1)
    }

    /// Region n has n planes under it.
    pub fn region(&self, number: usize) -> Region {
        let [under, over] = [number.wrapping_sub(1), number].map(|own| self.planes.get(own));
        let bottom = under.map_or(0.0, |own| own.heights[1]);
        let within = bottom..over.map_or(f64::INFINITY, |own| own.heights[0]);
        let layers = self.layers.iter().zip(self.faces());
        let layers = layers.filter(|(own, low)| within.contains(&(low + own.thickness / 2.0)));
        let sides = [(under, self.below), (over, self.above)]
            .map(|(plane, side)| plane.map_or(side, |_| Boundary::Ground));
        Region { stack: Self::new(layers.map(|own| *own.0).collect(), sides), bottom }
    }

    pub fn regions(&self) -> impl Iterator<Item = Region> + '_ {
        (0..=self.planes.len()).map(|number| self.region(number))
    }
}
