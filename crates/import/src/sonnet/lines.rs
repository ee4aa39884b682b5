//! The statements of a project, each a line of words.

use super::model::{Value, Vertex};
use crate::format::is_padding;
use crate::report::{Place, Result, damaged, number, quoted, truncated};

/// Each word has whether it was in quotes. There is at least one.
pub struct Line<'a>(Vec<(&'a str, bool)>);

impl<'a> Line<'a> {
    fn new(text: &'a str) -> Option<Self> {
        let (mut words, mut rest) = (Vec::new(), text.trim_matches(is_padding));
        while !rest.is_empty() && !rest.starts_with(['!', ';']) {
            let inner = rest.strip_prefix('"');
            let (word, tail) = match inner {
                Some(inner) => inner.split_once('"').unwrap_or((inner, "")),
                None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
            };
            words.push((word, inner.is_some()));
            rest = tail.trim_start();
        }
        (!words.is_empty()).then_some(Self(words))
    }

    pub fn key(&self) -> &'a str {
        self.0[0].0
    }

    pub fn words(&self) -> impl Iterator<Item = &'a str> + '_ {
        self.0.iter().map(|own| own.0)
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.contains(&(word, false))
    }

    pub fn word(&self, index: usize) -> Result<&'a str> {
        self.0.get(index).map(|own| own.0).ok_or_else(|| {
            damaged(format!("the line that starts with {} is too short", quoted(self.key())))
        })
    }

    pub fn number(&self, index: usize) -> Result<f64> {
        number(self.word(index)?)
    }

    pub fn whole<T: std::str::FromStr>(&self, index: usize) -> Result<T> {
        let word = self.word(index)?;
        word.parse().map_err(|_| damaged(format!("{} is not a usable whole number", quoted(word))))
    }

    pub fn value(&self, index: usize) -> Result<Value> {
        let word = self.word(index)?;
        number(word).map(Value::Number).or_else(|error| {
            if self.0[index].1 { Ok(Value::Equation(word.into())) } else { Err(error) }
        })
    }

    /// `default` where the line has ended.
    pub fn value_or(&self, index: usize, default: f64) -> Result<Value> {
        if index < self.0.len() { self.value(index) } else { Ok(Value::Number(default)) }
    }
}

#[derive(Clone)]
pub struct Lines<'a> {
    rest: std::str::Lines<'a>,
    taken: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        self.rest.by_ref().inspect(|_| self.taken += 1).find_map(Line::new)
    }
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.lines(), taken: 0 }
    }

    pub fn place(&self) -> Place {
        Place::Line(self.taken.max(1))
    }

    pub fn required(&mut self, what: &str) -> Result<Line<'a>> {
        self.next().ok_or_else(|| truncated(what))
    }

    /// The next line, if it starts with `key`.
    pub fn optional(&mut self, key: &str) -> Option<Line<'a>> {
        let mut ahead = self.clone();
        let line = ahead.next().filter(|line| line.key() == key)?;
        *self = ahead;
        Some(line)
    }

    /// Hands each line up to the line `end` to `take`, which may take more.
    pub fn block(
        &mut self,
        end: &str,
        mut take: impl FnMut(Line<'a>, &mut Self) -> Result<()>,
    ) -> Result<()> {
        loop {
            let line = self.required(end)?;
            if line.words().eq(end.split(' ')) {
                return Ok(());
            }
            take(line, self)?;
        }
    }

    /// `POLY id 1`, and the vertex's number on the next line.
    pub fn vertex(&mut self) -> Result<Vertex> {
        let line = self.required("POLY")?;
        self.vertex_of(&line, 1)
    }

    /// Of the polygon that is word `index` of `line`.
    pub fn vertex_of(&mut self, line: &Line, index: usize) -> Result<Vertex> {
        Ok(Vertex { polygon: line.whole(index)?, index: self.required("a vertex")?.whole(0)? })
    }
}
