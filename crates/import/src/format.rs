//! Tells the formats apart, and turns bytes into text.

use crate::report::{ImportError, Result, UNKNOWN_FORMAT};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Format {
    #[strum(to_string = "GDSII")]
    Gdsii,
    Gerber,
    /// Holds a stack-up and names other files, but has no shapes.
    #[strum(to_string = "Gerber job")]
    GerberJob,
    Excellon,
    #[strum(to_string = "DXF")]
    Dxf,
    #[strum(to_string = "KiCad")]
    Kicad,
}

/// How files that are not read begin, what they are, and the remedy.
const FOREIGN: [(&[u8], &str, &str); 8] = [
    (b"FTYP SON", "a Sonnet project", "give it alone to `planarem new`"),
    (b"%SEMI-OASIS", "an OASIS file", "save it as GDSII"),
    (b"\x1f\x8b", "a gzip archive", "unpack it first"),
    (b"PK\x03\x04", "a zip archive", "unpack it first"),
    (b"AutoCAD Binary DXF", "a binary DXF file", "save it as ASCII DXF"),
    (b"AC10", "a DWG file", "save it as ASCII DXF"),
    (b"PCBNEW-BOARD", "a legacy KiCad board", "open it in KiCad and save it again"),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
];

impl Format {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        Ok(Self::detect(bytes)?.0)
    }

    /// The format, and the file's text if it is not a binary one.
    pub(crate) fn detect(bytes: &[u8]) -> Result<(Self, Cow<'_, str>)> {
        if bytes.get(2..4) == Some(&[0, 2]) && bytes[0] == 0 {
            return Ok((Self::Gdsii, Cow::default()));
        }
        if let Some((_, what, remedy)) = FOREIGN.iter().find(|kind| bytes.starts_with(kind.0)) {
            return Err(ImportError::new(format!("this is {what}, which is not read"), *remedy));
        }
        let mut text = decode(bytes);
        if text.contains('\r') {
            // Lone returns end lines only where there are no line feeds.
            text = text.replace('\r', if text.contains('\n') { "" } else { "\n" }).into();
        }
        Ok((Self::of_text(text.trim_matches(is_padding))?, text))
    }

    fn of_text(text: &str) -> Result<Self> {
        let lines = || text.lines().take(1000).map(str::trim);
        let is_board = |rest: &str| rest.trim_start().starts_with("kicad_pcb");
        let is_tool =
            |line: &str| line.starts_with('T') && line.contains('C') && line.contains('.');
        let is_gerber = |line: &str| {
            !line.starts_with(';') && ["%FS", "%MO", "%AD", "%TF"].iter().any(|m| line.contains(m))
        };
        let is_drill = |line: &str| {
            line.starts_with("M48")
                || line == "M30"
                || is_tool(line)
                || line.starts_with(';') && line.contains("Holesize")
        };
        match text {
            "" => Err(ImportError::new("the file is empty", "copy or export it again")),
            _ if text.strip_prefix('(').is_some_and(is_board) => Ok(Self::Kicad),
            _ if text.starts_with('{') && text.contains("\"Header\"") => Ok(Self::GerberJob),
            _ if matches!(lines().next(), Some("0" | "999")) => Ok(Self::Dxf),
            _ if text.starts_with("G04") || lines().any(is_gerber) => Ok(Self::Gerber),
            _ if lines().any(is_drill) => Ok(Self::Excellon),
            _ => {
                let remedy = "give a GDSII, Gerber, Gerber job, Excellon, DXF or KiCad board file";
                Err(ImportError::new(UNKNOWN_FORMAT, remedy))
            }
        }
    }
}

/// A byte-order mark decides. Without one, what is not UTF-8 is taken as Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let is_utf8 = std::str::from_utf8(bytes).is_ok();
    if is_utf8 { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 }.decode(bytes).0
}

/// Blanks, and what old tools fill the last block of a file with.
pub fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\0' | '\x1a')
}
