//! The code of every error and warning. Each is kept for ever, and docs/diagnostics.md explains it.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    // Errors of the input.
    UnreadableFile,
    InvalidToml,
    UnknownKey,
    InvalidProject,
    InvalidExpression,
    UnknownParameter,
    InvalidGeometry,
    MisplacedPort,
    InvalidImport,
    InvalidOption,
    InvalidOutput,
    FrequencyOutOfRange,
    TooLarge,
    NoGradient,
    ActivePart,

    // Errors of the machine or the solver. `is_bad_input` names the first and the last.
    NoGpu,
    DeviceFailed,
    GpuOutOfMemory,
    MeshFailed,
    SolverFailed,
    WriteFailed,
    Cancelled,
    InternalFault,

    // Warnings about the project.
    ImplausibleValue,
    UnusedParameter,
    EmptyMetal,
    EmptyCut,
    GapClosed,
    SliverRemoved,
    StepLevelled,
    EdgeStraightened,
    VertexJoined,
    CornerContact,
    LooseVia,
    LongSource,
    ShortedSource,
    IdealConnection,
    WideTerminal,
    LongProbe,
    FarReturn,
    CoarsePart,
    LowMeshFrequency,
    CroppedOpening,

    // Warnings about layout files.
    InexactImport,
    NegativeImage,
    UnexpectedLayerRole,
    UnmappedLayers,
    MisalignedDrills,

    // Warnings of the solver.
    FeedMeetsMetal,
    FeedsCross,
    StaggeredPlanes,
    SecondMode,
    LeakyFeed,
    UnlistedMetal,
    LongVia,
    ThickWire,
    InexactCoating,
    InexactDielectric,
    DenseOnly,
    NoFarField,
    LooseGround,
    SlotMode,
    DeepOpening,
    CoarseMesh,
    UnmatchedMeshes,
    LostPrecision,
    ThinLossyLayer,
    SparseFellBack,
    GpuFellBack,
    FastInexact,

    // Warnings about the results.
    NotPassive,
    NotReciprocal,
    FitFailed,
    UnfinishedSearch,
    ToleranceNotMet,
    PowerImbalance,
    FadingHalfSpace,
    InexactGradient,
    InexactModel,
    ConductingDielectric,

    // What a proposal tells.
    GuessedLayers,
    GuessedDielectrics,
    GuessedGroundPlane,
    GuessedPorts,
    GuessedStack,
    PortsFound,
    PartsFound,
    PartsLeftOut,
    GroundPlaneFound,
    PlaneProposed,
    NoGroundPlane,
    NoPortFound,
    CroppedAtPorts,
    DrillsMoved,
    LayerLeftOut,
    FileLeftOut,
    NotCarriedOver,
    CarriedOverChanged,
}

impl Code {
    /// Whether an error with this code is the input's fault.
    pub fn is_bad_input(self) -> bool {
        !(Self::NoGpu..=Self::InternalFault).contains(&self)
    }
}
