//! Sonnet's metals and dielectrics as the keys of a stack.

use super::amount::{Amount, Variables};
use super::{Notes, Outcome};
use crate::units::Unit;
use planarem_import::sonnet::{Dielectric, Growth, Loss, Metal, MetalModel, Project};
use planarem_media::{VACUUM_IMPEDANCE, VACUUM_PERMEABILITY};
use std::f64::consts::PI;

/// The thickness of a metal that has a skin effect but no resistance at 0 Hz, in metres.
const DEEP: f64 = 1e-3;

#[derive(Clone)]
pub struct Conductor {
    pub name: String,
    pub conductivity: Option<Amount>,
    pub thickness: Amount,
    pub growth: Growth,
    /// The keys of a film, or of a roughness.
    pub surface: String,
}

impl Conductor {
    /// How far it rises from its level.
    pub fn rise(&self) -> Amount {
        self.thickness.clone()
            * match self.growth {
                Growth::None => 0.0,
                Growth::Up => 1.0,
                Growth::Down => -1.0,
            }
    }

    /// Its sheet impedance is what it is drawn for.
    pub fn is_film(&self) -> bool {
        self.conductivity.is_none() && !self.surface.is_empty()
    }

    /// Each after a comma.
    pub fn keys(&self) -> String {
        let growth = match self.growth {
            Growth::None if self.conductivity.is_none() => return self.surface.clone(),
            Growth::None => ", sheet = true",
            Growth::Up => "",
            Growth::Down => ", lies_below = true",
        };
        format!(
            ", thickness = {}{growth}{}{}",
            self.thickness,
            self.conductivity_key(", "),
            self.surface
        )
    }

    pub fn conductivity_key(&self, before: &str) -> String {
        self.conductivity
            .as_ref()
            .map_or(String::new(), |own| format!("{before}conductivity = {own}"))
    }
}

pub struct Materials<'a> {
    pub project: &'a Project,
    pub variables: &'a Variables,
    pub unit: Unit,
}

impl Materials<'_> {
    /// The metal with this number, or the perfect one.
    pub fn numbered(&self, number: Option<usize>, notes: &mut Notes) -> Outcome<Conductor> {
        self.conductor(
            number.map_or(&Metal { name: "Lossless".into(), ..Metal::default() }, |own| {
                &self.project.metals[own]
            }),
            notes,
        )
    }

    fn conductor(&self, metal: &Metal, notes: &mut Notes) -> Outcome<Conductor> {
        let (name, units, amount) =
            (&metal.name, &self.project.units, |value| self.variables.amount(value));
        let mut own = Conductor {
            name: name.clone(),
            conductivity: None,
            thickness: 0.0.into(),
            growth: Growth::None,
            surface: String::new(),
        };
        match &metal.model {
            MetalModel::Perfect => {}
            MetalModel::WaveguideLoad => {
                notes.changed("a waveguide load is taken as a cover of 377 ohm, as for free space");
                own.surface = format!(", sheet_resistance = {}", Amount::from(VACUUM_IMPEDANCE));
            }
            MetalModel::Surface([resistance, skin, reactance, inductance]) => {
                let [resistance, skin, reactance, inductance] =
                    [amount(resistance)?, amount(skin)?, amount(reactance)?, amount(inductance)?];
                if reactance.value != 0.0 {
                    notes
                        .left_out(format!("the fixed reactance of the metal {name:?} is left out"));
                }
                if skin.value > 0.0 && inductance.value == 0.0 {
                    // The surface resistance is sqrt(pi f mu / sigma).
                    let conductivity = skin.times(&skin).recip() * (PI * VACUUM_PERMEABILITY);
                    own.thickness = if resistance.value > 0.0 {
                        conductivity.times(&resistance).recip()
                    } else {
                        DEEP.into()
                    } * self.unit.size.recip();
                    own.conductivity = Some(conductivity);
                    return Ok(own);
                } else if skin.value > 0.0 {
                    notes.left_out(format!("the skin effect of the metal {name:?} is left out"));
                }
                let resistance =
                    (resistance.value != 0.0).then(|| format!(", sheet_resistance = {resistance}"));
                own.surface = String::from_iter(
                    resistance.into_iter().chain(
                        (inductance.value != 0.0)
                            .then(|| format!(", sheet_inductance = {}", inductance.in_unit("pH"))),
                    ),
                );
            }
            MetalModel::Bulk { loss, thickness, growth, roughness } => {
                own.thickness = amount(thickness)?;
                own.growth = if own.thickness.value > 0.0 { *growth } else { Growth::None };
                let conductivity = match loss {
                    Loss::None => None,
                    Loss::Conductivity(value) => Some(amount(value)? * units.conductivity),
                    Loss::Resistivity(value) => Some((amount(value)? * units.resistivity).recip()),
                    Loss::SheetResistance(value) => Some(
                        (amount(value)?.times(&own.thickness)
                            * (units.sheet_resistance * self.unit.size))
                            .recip(),
                    ),
                    Loss::Resistance(_) => {
                        notes.left_out(format!(
                            "the resistance of each via of {name:?} is left out"
                        ));
                        None
                    }
                };
                own.conductivity = conductivity.filter(|own| own.value.is_finite());
                if let Some([top, bottom]) =
                    roughness.as_ref().filter(|_| own.conductivity.is_some())
                {
                    notes.changed(format!(
                        "the roughness of {name:?} follows the gradient model, and not Sonnet's"
                    ));
                    own.surface = format!(
                        ", roughness = {{ top = {}, bottom = {} }}",
                        amount(top)?.in_unit("um"),
                        amount(bottom)?.in_unit("um")
                    );
                }
            }
        }
        Ok(own)
    }

    /// The value of `above` or `below`, and whether that is a good conductor.
    pub fn cover(&self, metal: &Metal, notes: &mut Notes) -> Outcome<(String, bool)> {
        let own = self.conductor(metal, notes)?;
        let thickness = own.thickness.clone() * self.unit.size;
        if let Some(conductivity) = own.conductivity.as_ref().filter(|_| thickness.value > 0.0) {
            let depth = (PI
                * super::sweep::highest(&self.project.sweeps)
                * VACUUM_PERMEABILITY
                * conductivity.value)
                .sqrt()
                .recip();
            if thickness.value < depth {
                notes.changed(format!(
                    "the cover {:?} is thinner than its skin depth, and is taken as a sheet",
                    own.name
                ));
                let ohms = conductivity.times(&thickness).recip();
                return Ok((format!("{{ sheet_resistance = {ohms} }}"), ohms.value < 1.0));
            }
        }
        Ok(match own.surface.split(", ").find(|key| key.starts_with("sheet_resistance")) {
            _ if own.conductivity.is_some() => {
                (format!("{{ {} }}", own.conductivity_key("")), true)
            }
            key => {
                if own.surface.contains("sheet_inductance") {
                    notes.left_out(format!(
                        "the inductance of the cover {:?} is left out",
                        own.name
                    ));
                }
                key.map_or(("\"ground\"".into(), true), |key| (format!("{{ {key} }}"), false))
            }
        })
    }

    /// Each after a comma.
    pub fn dielectric(&self, own: &Dielectric, notes: &mut Notes) -> Outcome<String> {
        if own.has_more {
            notes.left_out(format!("{:?} keeps only its permittivity and electric loss along x and z: it is not magnetic here", own.name));
        }
        let mut keys = vec![
            ("er", &own.across[0]),
            ("loss_tangent", &own.across[1]),
            ("conductivity", &own.conductivity),
        ];
        keys.extend(
            own.along_z.iter().flat_map(|[er, loss]| [("er_z", er), ("loss_tangent_z", loss)]),
        );
        let key = |(key, value)| {
            let value = self.variables.amount(value)?
                * if key == "conductivity" { self.project.units.conductivity } else { 1.0 };
            Ok(if value == 0.0.into() && key != "loss_tangent_z" {
                String::new()
            } else {
                format!(", {key} = {value}")
            })
        };
        keys.into_iter().map(key).collect()
    }
}
