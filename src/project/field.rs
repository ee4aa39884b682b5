//! Typed access to the TOML tree, in which every error and warning knows its place.

use super::expression::{Quantity, Scope};
use super::files::Files;
use super::keys::Keys;
use super::limits;
use crate::diagnostic::{Code, Diagnostic, Span, suggest};
use crate::options::{Choice, from_word, words};
use crate::units::{Dimension, Unit, figures, hertz, metres, rounded};
use planarem_geometry::Point;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub type Read<T> = Result<T, Diagnostic>;

/// What every field of one file shares.
pub struct Context {
    pub scope: Scope,
    pub warnings: RefCell<Vec<Diagnostic>>,
    /// What the names of other files are relative to.
    folder: PathBuf,
    pub files: RefCell<Files>,
    /// Where the text names another file, and how.
    pub paths: RefCell<Vec<(Span, String)>>,
}

impl Context {
    pub fn new(scope: Scope, folder: &Path, files: Files) -> Self {
        Self {
            scope,
            warnings: RefCell::default(),
            folder: folder.into(),
            files: files.into(),
            paths: RefCell::default(),
        }
    }

    pub fn warn(&self, warning: Diagnostic) {
        self.warnings.borrow_mut().push(warning);
    }

    pub fn unit(&self) -> Unit {
        self.scope.unit
    }
}

/// A value, under the key that messages call it by.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub key: &'a str,
    pub value: &'a Spanned<DeValue<'a>>,
    pub context: &'a Context,
}

impl<'a> Field<'a> {
    pub fn span(self) -> Span {
        self.value.span()
    }

    pub fn diagnostic(
        self,
        code: Code,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(code, cause, remedy).at(self.span())
    }

    /// An error with no more specific code.
    pub fn error(self, cause: impl Into<String>, remedy: impl Into<String>) -> Diagnostic {
        self.diagnostic(Code::InvalidProject, cause, remedy)
    }

    pub fn warn(self, code: Code, cause: impl Into<String>, remedy: impl Into<String>) {
        self.context.warn(self.diagnostic(code, cause, remedy));
    }

    /// An error unless `holds`. `rule` completes "must be".
    pub fn require(self, holds: bool, rule: &str, remedy: impl Into<String>) -> Read<()> {
        let cause = || format!("`{}` must be {rule}", self.key);
        if holds { Ok(()) } else { Err(self.error(cause(), remedy)) }
    }

    pub fn wrong_type(self, wanted: &str, remedy: impl Into<String>) -> Diagnostic {
        let found = match self.value.get_ref() {
            DeValue::String(_) => "text",
            DeValue::Integer(_) | DeValue::Float(_) => "a number",
            DeValue::Boolean(_) => "true or false",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.error(format!("`{}` must be {wanted}, not {found}", self.key), remedy)
    }

    pub fn as_text(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn text(self) -> Read<&'a str> {
        self.as_text().ok_or_else(|| self.wrong_type("text", "put it in double quotes"))
    }

    /// The file that the field names.
    pub fn input_path(self) -> Read<PathBuf> {
        self.path_of(self.text()?)
    }

    pub fn path_of(self, name: &str) -> Read<PathBuf> {
        if name.contains(char::is_control) {
            let meant = format!("{name:?}");
            let meant = meant.trim_matches('"');
            let cause = "between double quotes, a backslash and the letter after it are a control \
                         character";
            let remedy = format!("write '{meant}' or \"{}\"", meant.replace('\\', "/"));
            return Err(self.error(cause, remedy));
        }
        self.context.paths.borrow_mut().extend(self.as_text().map(|own| (self.span(), own.into())));
        // A project that was written on Windows opens elsewhere too.
        let name = if cfg!(windows) { name.into() } else { name.replace('\\', "/") };
        Ok(self.context.folder.join(name))
    }

    pub fn length_unit(self) -> Read<Unit> {
        let name = self.text()?;
        let cause = || format!("{name:?} is not a unit of length");
        Unit::of_length(name).map_err(|remedy| self.error(cause(), remedy))
    }

    pub fn flag(self) -> Read<bool> {
        let flag = self.value.get_ref().as_bool();
        flag.ok_or_else(|| self.wrong_type("true or false", "write it without quotes"))
    }

    pub fn choice<T: Choice>(self) -> Read<T> {
        let word = self.text()?;
        let cause = || format!("`{}` cannot be {word:?}", self.key);
        from_word(word).ok_or_else(|| self.error(cause(), suggest(word, words::<T>())))
    }

    pub fn quantity(self) -> Read<Quantity> {
        let value = match self.value.get_ref() {
            DeValue::String(text) => {
                return self.context.scope.evaluate(text).map_err(|error| error.at(self.span()));
            }
            DeValue::Integer(n) => {
                i128::from_str_radix(n.as_str(), n.radix()).ok().map(|n| n as f64)
            }
            DeValue::Float(x) => x.as_str().parse().ok(),
            _ => return Err(self.wrong_type("a number", "write one, or an expression in quotes")),
        };
        let value = value.unwrap_or(f64::NAN);
        self.require(value.is_finite(), "a finite number", "write a number such as 2.46")?;
        Ok(Quantity::bare(value))
    }

    fn measure(self, dimension: Dimension, remedy: &str) -> Read<f64> {
        let quantity = self.quantity()?;
        self.context.scope.convert(quantity, dimension).ok_or_else(|| {
            let (wanted, found) = (dimension.name(), quantity.dimension.name());
            self.error(format!("`{}` must be {wanted}, not {found}", self.key), remedy)
        })
    }

    pub fn number(self) -> Read<f64> {
        self.measure(Dimension::BARE, "write it without a unit")
    }

    pub fn ohms(self) -> Read<f64> {
        self.measure(Dimension::RESISTANCE, "write it like 50 or \"50 ohm\"")
    }

    /// A length in metres.
    pub fn length(self) -> Read<f64> {
        let remedy = "write it like 0.25 or \"10 mil\"; a unit binds to the number before it";
        let length = self.measure(Dimension::LENGTH, remedy)?;
        if length.abs() > limits::LONGEST {
            let cause =
                format!("{} is past the limit of {}", metres(length), metres(limits::LONGEST));
            return Err(self.error(cause, "check the value and `units`"));
        }
        Ok(length)
    }

    pub fn positive_length(self) -> Read<f64> {
        let length = self.length()?;
        let remedy =
            format!("it is {}: give a length above zero", self.context.unit().show(length));
        self.require(length > 0.0, "positive", remedy)?;
        Ok(length)
    }

    /// A quantity of at least 0. `example` shows how it is written.
    pub fn not_negative(self, dimension: Dimension, example: &str) -> Read<f64> {
        let remedy = format!("write it like {example}");
        let value = self.measure(dimension, &remedy)?;
        self.require(value >= 0.0, "at least 0", remedy).map(|()| value)
    }

    /// A frequency in hertz, which may be 0.
    pub fn frequency_or_dc(self) -> Read<f64> {
        let is_dc = self.measure(Dimension::FREQUENCY, "").is_ok_and(|frequency| frequency == 0.0);
        if is_dc { Ok(0.0) } else { self.frequency() }
    }

    /// A frequency in hertz, above 0.
    pub fn frequency(self) -> Read<f64> {
        let remedy = "a frequency always carries its unit, like \"2.4 GHz\"";
        // "2.01 GHz" and "2010 MHz" are one frequency.
        let frequency = rounded(self.measure(Dimension::FREQUENCY, remedy)?, 15);
        let range = limits::FREQUENCY_RANGE;
        let rule = format!("from {} to {}", hertz(*range.start()), hertz(*range.end()));
        self.require(range.contains(&frequency), &rule, format!("it is {}", hertz(frequency)))?;
        Ok(frequency)
    }

    /// A whole number from `least` to `limit`.
    pub fn count(self, least: usize, limit: usize) -> Read<usize> {
        let value = self.number()?;
        let (whole, remedy) = (value.round(), format!("it is {}", figures(value, 9)));
        let rule = format!("a whole number of at least {least}");
        self.require(whole >= least as f64 && (value - whole).abs() < 1e-6, &rule, &remedy)?;
        self.require(whole <= limit as f64, &format!("within the limit of {limit}"), remedy)?;
        Ok(whole as usize)
    }

    /// `form` shows how the list is written.
    pub fn list(self, form: &str) -> Read<Vec<Self>> {
        let items = self.value.get_ref().as_array();
        let items =
            items.ok_or_else(|| self.wrong_type("a list", format!("write it as {form}")))?;
        Ok(items.iter().map(|value| Self { value, ..self }).collect())
    }

    pub fn pair<T>(self, form: &str, read: impl Fn(Self) -> Read<T>) -> Read<[T; 2]> {
        let items = self.list(form)?;
        let [first, second] = items[..] else {
            let cause = format!("`{}` needs 2 values here, not {}", self.key, items.len());
            return Err(self.error(cause, format!("write it as {form}, with a point in decimals")));
        };
        Ok([read(first)?, read(second)?])
    }

    pub fn point(self) -> Read<Point> {
        self.pair("[x, y]", Self::length).map(Point::from)
    }

    /// A table whose keys the caller checks.
    pub fn any_table(self, title: &'static str) -> Read<Table<'a>> {
        let entries = self.value.get_ref().as_table().ok_or_else(|| {
            let remedy = format!("write {title} as {{ key = value, ... }} or under a [heading]");
            self.wrong_type("a table", remedy)
        })?;
        Ok(Table { title, entries, whole: self })
    }

    pub fn table(self, keys: &Keys) -> Read<Table<'a>> {
        self.any_table(keys.title)?.checked(keys)
    }
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    /// What messages call the table.
    title: &'static str,
    entries: &'a DeTable<'a>,
    pub whole: Field<'a>,
}

impl<'a> Table<'a> {
    /// Each field with the place of its key, in file order.
    pub fn fields(self) -> Vec<(Span, Field<'a>)> {
        let entries = self.entries.iter();
        let mut fields: Vec<_> = entries
            .map(|(key, value)| (key.span(), Field { key: key.get_ref(), value, ..self.whole }))
            .collect();
        fields.sort_by_key(|(span, _)| span.start);
        fields
    }

    pub fn checked(self, keys: &Keys) -> Read<Self> {
        let known = || keys.known.iter().map(|key| key.name);
        for (span, Field { key, .. }) in self.fields() {
            if known().all(|name| name != key) {
                let cause = format!("unknown key `{key}` in {}", keys.title);
                let remedy = suggest(key, known());
                return Err(Diagnostic::new(Code::UnknownKey, cause, remedy).at(span));
            }
        }
        Ok(Self { title: keys.title, ..self })
    }

    pub fn get(self, key: &'a str) -> Option<Field<'a>> {
        self.entries.get(key).map(|value| Field { key, value, ..self.whole })
    }

    pub fn optional<T>(
        self,
        key: &'a str,
        read: impl FnOnce(Field<'a>) -> Read<T>,
    ) -> Read<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// `example` is a value to show when the key is missing.
    pub fn required(self, key: &'a str, example: &str) -> Read<Field<'a>> {
        let cause = format!("{} has no `{key}`", self.title);
        self.get(key)
            .ok_or_else(|| self.whole.error(cause, format!("add it, like {key} = {example}")))
    }

    /// The only one of `keys` that is given, or else an error with the remedy that fits.
    pub fn one_of(self, keys: &[&'a str], if_none: &str, if_several: &str) -> Read<Field<'a>> {
        let (title, mut given) = (self.title, keys.iter().filter_map(|key| self.get(key)));
        let missing = format!("{title} has no `{}`", keys.join("` or `"));
        let first = given.next().ok_or_else(|| self.whole.error(missing, if_none))?;
        let Some(other) = given.next() else { return Ok(first) };
        let cause = format!("{title} has both `{}` and `{}`", first.key, other.key);
        Err(other.error(cause, if_several))
    }

    /// The entries of `[[key]]`, of which there may be none.
    pub fn entries(self, key: &'a str, limit: usize) -> Read<Vec<Field<'a>>> {
        let form = format!("[[{key}]], with two brackets");
        let entries = self.optional(key, |field| field.list(&form))?.unwrap_or_default();
        let Some(extra) = entries.get(limit) else { return Ok(entries) };
        let cause = format!("the project has {} {key}s, and the limit is {limit}", entries.len());
        Err(extra.diagnostic(Code::TooLarge, cause, "simulate a smaller part of the layout"))
    }
}
