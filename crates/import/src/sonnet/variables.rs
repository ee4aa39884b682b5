//! The dimensions that variables set.

use super::lines::{Line, Lines};
use super::model::{Anchor, Dimension};
use crate::report::{Result, damaged};

pub fn dimension(head: &Line, lines: &mut Lines) -> Result<Dimension> {
    let (mut nominal, mut references, mut sets) = (None, [None; 2], [Vec::new(), Vec::new()]);
    lines.block("END", |line, lines| {
        let which = usize::from(line.key().ends_with('2'));
        match line.key() {
            "NOM" => nominal = Some(line.number(1)?),
            "REF1" | "REF2" => references[which] = Some(lines.vertex_of(&line, 2)?),
            "PS1" | "PS2" => lines.block("END", |line, lines| {
                let vertices =
                    (0..line.whole::<usize>(2)?).map(|_| lines.required("a vertex")?.whole(0));
                sets[which].push((line.whole(1)?, vertices.collect::<Result<_>>()?));
                Ok(())
            })?,
            _ => {}
        }
        Ok(())
    })?;
    let (Some(nominal), [Some(first), Some(second)]) = (nominal, references) else {
        return Err(damaged("the dimension lacks its value or a reference point"));
    };
    let anchor = match head.word(2)? {
        "SYM" => Anchor::Middle,
        "RAD" => Anchor::Radial,
        _ => Anchor::First,
    };
    Ok(Dimension {
        variable: head.word(1)?.into(),
        anchor,
        axis: usize::from(head.has("YDIR")),
        is_forward: !head.has("-1"),
        scales: [head.has("SCUNI") || head.has("SCXY"), head.has("SCXY")],
        nominal,
        references: [first, second],
        sets,
    })
}
