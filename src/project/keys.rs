//! The project file's format: every table, with its keys.
//!
//! The reader refuses any key that is not here, and `planarem schema` is generated from these
//! tables. To add a key, list it here, read it with `Table::optional` or `Table::required`, and
//! save the output of `planarem schema` as schema/project.schema.json.

#![cfg_attr(not(feature = "cli"), expect(dead_code, reason = "the command prints the schema"))]

use crate::options::{
    Accuracy, Device, Precision, Preconditioner, Sampling, Solver, Symmetry, words,
};
use crate::units::length_names;
use Form::*;
use planarem_import::Nested;
use planarem_media::RoughnessModel;
use strum::{IntoStaticStr, VariantArray};

/// The keys that a table takes.
pub struct Keys {
    /// What messages call the table.
    pub title: &'static str,
    pub known: &'static [Key],
}

pub struct Key {
    pub name: &'static str,
    pub form: Form,
    pub need: Need,
    /// An editor shows this.
    pub help: &'static str,
}

/// How a value is written. The reader also checks its range and its unit.
pub enum Form {
    /// A number, or an expression in quotes.
    Number,
    Text,
    Flag,
    /// Two numbers.
    Pair,
    Word(fn() -> Vec<&'static str>),
    /// The form of the items, and their least number.
    List(&'static Form, usize),
    /// A table whose keys the user chooses.
    Map(&'static Form),
    Table(&'static Keys),
    Either(&'static [Form]),
}

/// Whether the schema asks for a key. The reader asks for more, where one key implies another.
#[derive(PartialEq)]
pub enum Need {
    Optional,
    Required,
    /// The table has exactly one of the keys with this mark.
    ExactlyOne,
    /// The table has at least one of the keys with this mark.
    AtLeastOne,
    /// The key belongs to a sibling table, and is listed so that a message can suggest it.
    Suggested,
}

#[derive(Clone, Copy, PartialEq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Spacing {
    Linear,
    Log,
}

#[derive(Clone, Copy, PartialEq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Side {
    Ground,
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Connection {
    Grounded,
    Differential,
}

const fn table(title: &'static str, known: &'static [Key]) -> Keys {
    Keys { title, known }
}

const fn key(name: &'static str, form: Form, help: &'static str) -> Key {
    Key { name, form, need: Need::Optional, help }
}

impl Key {
    const fn need(self, need: Need) -> Self {
        Self { need, ..self }
    }

    const fn required(self) -> Self {
        self.need(Need::Required)
    }
}

pub const PROJECT: Keys = Keys {
    title: "the project",
    known: &[
        key("format", Number, "The version of the file format: 1."),
        key("units", LENGTH_UNIT, "The unit of every bare length.").required(),
        key("parameters", Map(&Number), "Named numbers and expressions, in any order."),
        key(
            "sweep",
            Table(&SWEEP),
            "A range of frequencies, a list, or both. Only `capacitance` needs none.",
        ),
        key("stack", Table(&STACK), "The metals and the dielectrics.").required(),
        key("box", Table(&BOX), "Perfect side walls through the whole stack."),
        key("import", List(&Table(&IMPORT), 0), "Layout files. They come before the shapes."),
        key("shape", List(&Table(&SHAPE), 0), "Metal, merged in file order."),
        key("via", List(&Table(&VIA), 0), "Solid vias, which join every metal that they touch."),
        key("wire", List(&Table(&WIRE), 0), "Round wires, such as bond wires."),
        key(
            "port",
            List(&PORT, 1),
            "Ports, numbered from 1 in file order. Only `capacitance` needs none.",
        ),
        key("part", List(&PART, 0), "Resistors, inductors, capacitors and Touchstone models."),
        key(
            "conductor",
            List(&Table(&CONDUCTOR), 0),
            "For `capacitance`. The default is each separate piece of metal.",
        ),
        key("optimise", Table(&OPTIMISE), "What `optimise` may change."),
        key("goal", List(&Table(&GOAL), 0), "What `optimise` aims at."),
        key("mesh", Table(&MESH), "Overrides of the automatic mesh."),
        key("solve", Table(&SOLVE), "How to solve. Flags of the same name win."),
    ],
};

/// The micro sign and the Greek letter both spell "um".
const LENGTH_UNIT: Form = Word(|| [length_names(), vec!["\u{b5}m", "\u{3bc}m"]].concat());

pub const SWEEP: Keys = Keys {
    title: "[sweep]",
    known: &[
        key("start", Text, "The lowest frequency, such as \"1 GHz\"."),
        key("stop", Text, "The highest frequency, such as \"20 GHz\"."),
        key("points", Number, "The number of frequencies. The default resolves every resonance."),
        key("spacing", Word(words::<Spacing>), "The spacing of the range."),
        key("frequencies", List(&Text, 0), "Single frequencies, such as [\"0 Hz\", \"2.4 GHz\"]."),
    ],
};

pub const STACK: Keys = Keys {
    title: "[stack]",
    known: &[
        key("use", Text, "A ready stack, or a file that holds one."),
        key("planes", List(&Text, 0), "The metals of the stack in `use` that are endless planes."),
        key(
            "layers",
            List(&Either(&[Table(&METAL), Table(&DIELECTRIC), Table(&COATING)]), 0),
            "From the top.",
        ),
        key("below", BOUNDARY, "What lies below the layers."),
        key("above", BOUNDARY, "What lies above the layers. The default is \"open\"."),
    ],
};
pub const DIELECTRIC: Keys = Keys {
    title: "a dielectric",
    known: &[
        key("dielectric", Text, "A label, which may repeat.").required(),
        READY_DIELECTRIC,
        key("thickness", Number, "The clear distance between its neighbours."),
        DRAWN,
        ER,
        ER_Z,
        LOSS_TANGENT,
        LOSS_TANGENT_Z,
        CONDUCTIVITY,
        MEASURED_AT,
    ],
};
pub const COATING: Keys = Keys {
    title: "a coating",
    known: &[
        key("coating", Text, "A label. It follows the metal that is listed next.").required(),
        READY_DIELECTRIC,
        key("thickness", Number, "On the metal's top, and on the surface beside it."),
        key("side_thickness", Number, "On the metal's sides. The default is `thickness`."),
        DRAWN,
        ER,
        ER_Z,
        LOSS_TANGENT,
        LOSS_TANGENT_Z,
        CONDUCTIVITY,
        MEASURED_AT,
    ],
};
pub const METAL: Keys = Keys {
    title: "a metal",
    known: &[
        key("metal", Text, "A unique name.").required(),
        key("lies_below", Flag, "Beside it lies the material listed below it, and not that above."),
        key(
            "stops_vias",
            Flag,
            "A via that meets this metal from above ends on it, as on a capacitor's plate.",
        ),
        key("sheet", Flag, "It is one sheet of no height, whose `thickness` sets only its loss."),
        key("plane", Flag, "The metal is endless and grounded, and shapes with `cut` open it."),
        MATERIAL,
        key("thickness", Number, "The default is zero."),
        key("conductivity", Number, "In S/m. It needs `thickness`. The default is perfect."),
        key(
            "roughness",
            Either(&[Number, Table(&FACES)]),
            "The rms height of the surface, or of each face.",
        ),
        ROUGHNESS_MODEL,
        LONDON_DEPTH,
        key("sheet_resistance", Number, "A film's ohms per square."),
        key("sheet_inductance", Text, "A film's inductance per square, such as \"10 pH\"."),
    ],
};
const BOUNDARY: Form =
    Either(&[Word(words::<Side>), Table(&HALF_SPACE), Table(&LOSSY_GROUND), Table(&COVER)]);
pub const COVER: Keys = table(
    "a resistive cover",
    &[key(
        "sheet_resistance",
        Number,
        "In ohms per square. With 376.73 it absorbs like free space.",
    )
    .required()],
);
pub const HALF_SPACE: Keys = table(
    "a half-space",
    &[
        READY_DIELECTRIC.need(Need::AtLeastOne),
        ER.need(Need::AtLeastOne),
        ER_Z,
        LOSS_TANGENT,
        LOSS_TANGENT_Z,
        CONDUCTIVITY,
        MEASURED_AT,
    ],
);
pub const LOSSY_GROUND: Keys = Keys {
    title: "a lossy ground",
    known: &[
        MATERIAL.need(Need::AtLeastOne),
        CONDUCTIVITY.need(Need::AtLeastOne),
        LONDON_DEPTH.need(Need::AtLeastOne),
        key("roughness", Number, "The rms height of its surface."),
        ROUGHNESS_MODEL,
        ER.need(Need::Suggested),
        key("sheet_resistance", Number, "A resistive cover's.").need(Need::Suggested),
    ],
};
const ER: Key = key("er", Number, "The relative permittivity.");
const LOSS_TANGENT: Key = key("loss_tangent", Number, "A ratio, such as 0.02.");
const ER_Z: Key = key("er_z", Number, "The relative permittivity along z, where it differs.");
const LOSS_TANGENT_Z: Key =
    key("loss_tangent_z", Number, "The loss tangent along z, where it differs.");
const READY_DIELECTRIC: Key = key("material", Text, "A ready dielectric.");
const DRAWN: Key = key(
    "drawn",
    Flag,
    "It lies only where shapes or imports on its label put it, and air is elsewhere.",
);
const MEASURED_AT: Key =
    key("measured_at", Text, "Where `er` and `loss_tangent` hold, for a causal model.");
const MATERIAL: Key = key("material", Text, "A ready metal.");
const CONDUCTIVITY: Key = key("conductivity", Number, "In S/m.");
const ROUGHNESS_MODEL: Key =
    key("roughness_model", Word(words::<RoughnessModel>), "The default is \"gradient\".");
const LONDON_DEPTH: Key = key("london_depth", Number, "A superconductor's penetration depth.");
pub const FACES: Keys = table(
    "the roughness of each face",
    &[key("bottom", Number, SMOOTH), key("top", Number, SMOOTH), key("sides", Number, SMOOTH)],
);
const SMOOTH: &str = "An rms height. The default is zero.";

pub const IMPORT: Keys = Keys {
    title: "an import",
    known: &[
        key("file", Text, "The layout file, relative to the project file.").required(),
        key("layer", Text, "The metal that takes a file of one layer."),
        key("via", Table(&SPAN), "The span of a drill file's plated holes."),
        key("layers", Map(&Either(&[Text, Table(&SPAN)])), "A metal or a span for each layer."),
        key("cell", Text, "The top cell."),
        key("nets", List(&Text, 0), "The nets to keep."),
        key("units", Text, "The unit of a file that states none, or of any DXF file."),
        key("nested", Word(words::<Nested>), "What a DXF loop inside another is."),
        key("digits", Text, "A drill file's digits before and after the point, such as \"3:3\"."),
        key("offset", Pair, "[dx, dy]"),
        key("crop", Table(&CROP), "What to keep, after the offset."),
        key("negative", Flag, "The metal is the crop minus the shapes."),
    ],
};
pub const SPAN: Keys = table("a via's span", &[FROM, TO, MATERIAL, CONDUCTIVITY]);
pub const BOX: Keys = table("[box]", RECTANGLE.known);
pub const CROP: Keys = table("a crop", RECTANGLE.known);

pub const SHAPE: Keys =
    table("a shape", &[LAYER, A_RECTANGLE, A_POLYGON, A_CIRCLE, A_PATH, CUT, A_REPEAT]);
pub const VIA: Keys = table(
    "a via",
    &[FROM, TO, MATERIAL, CONDUCTIVITY, A_RECTANGLE, A_POLYGON, A_CIRCLE, A_PATH, CUT, A_REPEAT],
);
pub const WIRE: Keys = table(
    "a wire",
    &[
        key(
            "points",
            List(&List(&Number, 3), 2),
            "Its axis, as [x, y, z]. Each end joins the metal under it.",
        )
        .need(Need::ExactlyOne),
        key("from", Table(&PLACE), "The ball bond of a standard loop.").need(Need::ExactlyOne),
        key("to", Table(&PLACE), "Its wedge bond."),
        key("height", Number, "Of that loop's axis, above the higher bond."),
        key("diameter", Number, "A length.").required(),
        MATERIAL,
        CONDUCTIVITY,
    ],
);
const LAYER: Key = key(
    "layer",
    Text,
    "The metal's name, or for a shape that of a drawn dielectric. Optional where the stack has one metal.",
);
const FROM: Key = key("from", Text, "A metal, or the plane \"below\" or \"above\".").required();
const TO: Key = key("to", Text, "The via's other end.").required();
const A_RECTANGLE: Key = outline("rectangle", Table(&RECTANGLE), "A rectangle along the axes.");
const A_POLYGON: Key = outline("polygon", List(&Pair, 3), "The vertices, in either direction.");
const A_CIRCLE: Key = outline("circle", Table(&CIRCLE), "A disc.");
const A_PATH: Key = outline("path", Table(&PATH), "A strip with flush ends and mitred joins.");
const CUT: Key = key("cut", Flag, "Removes what was drawn earlier.");
const A_REPEAT: Key = key("repeat", Table(&REPEAT), "An array, of which this is the first copy.");
pub const RECTANGLE: Keys = table("a rectangle", &[pair("x", "[x0, x1]"), pair("y", "[y0, y1]")]);
pub const CIRCLE: Keys =
    table("a circle", &[pair("center", "[x, y]"), key("radius", Number, "A length.").required()]);
pub const PATH: Keys = Keys {
    title: "a path",
    known: &[
        key("points", List(&Pair, 2), "The centre line.").required(),
        key("width", Number, "A length.").required(),
    ],
};
pub const REPEAT: Keys = table("a repeat", &[pair("count", "[nx, ny]"), pair("pitch", "[dx, dy]")]);

const fn outline(name: &'static str, form: Form, help: &'static str) -> Key {
    key(name, form, help).need(Need::ExactlyOne)
}

const fn pair(name: &'static str, help: &'static str) -> Key {
    key(name, Pair, help).required()
}

const PORT: Form =
    Either(&[Table(&LINE_PORT), Table(&GAP_PORT), Table(&LUMPED_PORT), Table(&PIN_PORT)]);
pub const LINE_PORT: Keys = Keys {
    title: "a line port",
    known: &[
        AT,
        LAYER,
        key("kind", Word(|| vec!["line"]), "A line that enters through a straight metal edge."),
        NAME,
        key(
            "impedance",
            Number,
            "The reference of S: ohms (50), maybe complex, or \"line\" for the feed's own.",
        ),
        key("shift", Number, "Moves the reference plane inward."),
        key("grounds", List(&Table(&PLACE), 0), "Where drawn ground meets the port plane."),
    ],
};
pub const GAP_PORT: Keys =
    table("a gap port", &[AT, LAYER, GAP.required(), NAME, IMPEDANCE, DIRECTION]);
pub const LUMPED_PORT: Keys =
    table("a lumped port", &[AT, LAYER, LUMPED.required(), NAME, IMPEDANCE, RETURN, RADIUS, WIDTH]);
pub const PIN_PORT: Keys =
    table("a pin", &[AT, LAYER, PIN.required(), NAME, IMPEDANCE, RETURN, RADIUS, WIDTH]);
const PART: Form = Either(&[Table(&GAP_PART), Table(&LUMPED_PART), Table(&FILE_PART)]);
pub const GAP_PART: Keys =
    table("a part in a gap", &[AT, LAYER, GAP, NAME, DIRECTION, OHMS, HENRIES, FARADS]);
pub const LUMPED_PART: Keys = table(
    "a lumped part",
    &[AT, LAYER, LUMPED_OR_PIN, NAME, RETURN, RADIUS, WIDTH, OHMS, HENRIES, FARADS],
);
pub const FILE_PART: Keys = Keys {
    title: "a part from a file",
    known: &[
        key("file", Text, "A Touchstone file. {name} in it stands for a parameter's value.")
            .required(),
        key("pins", List(&Table(&PART_PIN), 1), "One for each of the file's ports.").required(),
        NAME,
    ],
};
pub const PART_PIN: Keys = table("a part's pin", &[AT, LAYER, RETURN, RADIUS, WIDTH]);
pub const TERMINAL: Keys = table("a return", &[AT, LAYER, RADIUS, WIDTH]);
pub const PLACE: Keys = table("a place on a metal", &[AT, LAYER]);
const AT: Key = pair("at", "[x, y]");
const GAP: Key = key("kind", Word(|| vec!["gap"]), "In a cut across a strip.");
const LUMPED: Key = key("kind", Word(|| vec!["lumped"]), "From a return to a terminal.");
const PIN: Key = key("kind", Word(|| vec!["pin"]), "An ideal terminal, with no probe.");
const LUMPED_OR_PIN: Key =
    key("kind", Word(|| vec!["lumped", "pin"]), "With a probe, or with none.");
const NAME: Key = key("name", Text, "Shown in the outputs.");
const IMPEDANCE: Key =
    key("impedance", Number, "The reference of S: ohms (50), such as 75 or \"15 - 150j\".");
const DIRECTION: Key = pair("direction", "[dx, dy] of positive current.");
const RETURN: Key = key(
    "return",
    Either(&[Word(|| vec!["below", "above"]), Table(&TERMINAL), List(&Table(&TERMINAL), 1)]),
    "The negative terminal, or several. The default is \"below\".",
);
const RADIUS: Key = key("radius", Number, "The radius of a terminal that lies inside metal.");
const WIDTH: Key = key("width", Number, "Of a terminal on an edge. The default is the whole edge.");
const OHMS: Key = key("resistance", Number, "In ohms, in series.");
const HENRIES: Key = key("inductance", Text, "In series, such as \"2.2 nH\".");
const FARADS: Key = key("capacitance", Text, "In series, such as \"1.5 pF\".");

pub const CONDUCTOR: Keys = table("a conductor", &[NAME.required(), AT, LAYER]);

pub const OPTIMISE: Keys = table(
    "[optimise]",
    &[
        key("vary", Map(&Pair), "The least and the most of each parameter that may change.")
            .required(),
        key("solves", Number, "The most designs to try. The default is 60."),
    ],
);

pub const GOAL: Keys = table(
    "a goal",
    &[
        key(
            "quantity",
            Text,
            "An entry such as \"S21\" or \"Sdd21\", or \"L\", \"Q\" or \"resonance\".",
        )
        .required(),
        key("below", Number, "Its upper limit, such as \"-15 dB\".").need(Need::AtLeastOne),
        key("above", Number, "Its lower limit.").need(Need::AtLeastOne),
        key("equals", Number, "Its target.").need(Need::AtLeastOne),
        key("within", Number, "How near the target is near enough."),
        key(
            "band",
            List(&Text, 2),
            "The frequencies between which it holds. The default is the sweep.",
        ),
        key("at", Text, "The one frequency at which it holds."),
        key(
            "connection",
            Word(words::<Connection>),
            "Of L and Q: at port 1 with the others grounded, or between ports 1 and 2.",
        ),
    ],
);

pub const MESH: Keys = Keys {
    title: "[mesh]",
    known: &[
        key("frequency", Text, "What the mesh is sized for. The default is the top of the sweep."),
        key("cells_per_wavelength", Number, "Overrides the number that `accuracy` sets."),
        key("cell", Number, "A mesh without grading, of cells of at most this size."),
        key("simplify", Flag, "With false, everything is meshed as it is drawn."),
    ],
};

pub const SOLVE: Keys = Keys {
    title: "[solve]",
    known: &[
        key("accuracy", Word(words::<Accuracy>), "How fine the mesh is."),
        key("tolerance", Number, "Refine the mesh until the estimated error in S is below this."),
        key("device", Word(words::<Device>), "Where to solve."),
        key("solver", Word(words::<Solver>), "How to solve the linear system."),
        key("precision", Word(words::<Precision>), "The dense solver's arithmetic."),
        key("symmetry", Word(words::<Symmetry>), "Whether the mesh's mirror symmetry is used."),
        key("sampling", Word(words::<Sampling>), "Fit between a few frequencies, or solve all."),
        key("sparse_tolerance", Number, "The change in S that the sparse solver may cause."),
        key("preconditioner", Word(words::<Preconditioner>), "The sparse solver's preconditioner."),
        key("pairs", List(&Pair, 0), "Pairs of ports for mixed-mode S, such as [[1, 2], [3, 4]]."),
    ],
};
