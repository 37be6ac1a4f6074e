//! Numbers as people read and type them.

use fourpass_graph::{Value, Vector};
use iced::Element;

use super::{Event, Message};
use crate::edit::address::Address;
use crate::widget::entry::{Entry, Scrub};
use crate::widget::scrub;

const AUTOMATIC: &str = "auto";

/// At most four decimals, unless that would hide the number.
pub fn show(number: f64) -> String {
    let rounded = (number * 1e4).round() / 1e4;
    if rounded == 0.0 && number.abs() > 1e-12 { format!("{number:.1e}") } else { (rounded + 0.0).to_string() }
}

/// With as many decimals as fit in so many letters.
pub fn brief(number: f64, letters: usize) -> String {
    let rounded = |decimals: i32| show((number * 10f64.powi(decimals)).round() / 10f64.powi(decimals));
    let mut texts = (0..=4).rev().map(rounded).filter(|text| text != "0" || number == 0.0);
    texts.find(|text| text.len() <= letters).unwrap_or_else(|| format!("{number:.0e}"))
}

pub fn with_unit(number: f64, unit: &str) -> String {
    if is_automatic(number, unit) {
        return AUTOMATIC.to_owned();
    }
    format!("{}{}{unit}", brief(number, 7), if matches!(unit, "" | "°") { "" } else { " " })
}

/// A size of no pixels leaves the choice to the node.
pub fn is_automatic(number: f64, unit: &str) -> bool {
    number == 0.0 && unit == "px"
}

/// Takes a decimal comma, a fraction and a trailing unit.
pub fn parse(text: &str, unit: &str) -> Option<f64> {
    let text = text.trim();
    let text = text.strip_suffix(unit).unwrap_or(text).replace(',', ".").replace('−', "-");
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let value = match text.split_once('/') {
        Some((above, below)) => number(above)? / number(below)?,
        None => number(&text)?,
    };
    (value as f32).is_finite().then_some(value)
}

/// One to four numbers, with commas or blanks between them.
pub fn parse_vector(text: &str) -> Option<Vector> {
    let words = text.split([',', ' ', '(', ')']).filter(|word| !word.is_empty());
    let parts: Vec<_> = words.map(|word| parse(word, "")).collect::<Option<_>>()?;
    (1..=4).contains(&parts.len()).then(|| Vector::new(&parts))
}

/// What typing `text` into a number's field asks for. `limits` allow only the whole numbers between them.
fn typed(address: &Address, text: &str, unit: &str, limits: Option<(f64, f64)>, wrap: impl Fn(f64) -> Value) -> Event {
    match (parse(text, unit), limits) {
        _ if text.trim().is_empty() => Event::Set(address.clone(), None),
        (Some(number), Some((low, high))) if number.fract() != 0.0 || !(low..=high).contains(&number) => {
            Event::Refused(format!("“{text}” is not a whole number from {low} to {high}."))
        }
        (Some(number), _) => Event::Set(address.clone(), Some(wrap(number))),
        (None, _) => Event::Refused(format!("“{text}” is not a number.")),
    }
}

fn with_component(vector: Vector, axis: usize, number: f64) -> Value {
    Vector::from_fn(vector.width(), |i| if i == axis { number } else { vector.at(i) }).into()
}

/// A field of one to four numbers, as its node shows it.
#[derive(Clone, Copy, Debug)]
pub struct Numbers {
    pub value: Vector,
    pub range: Option<(f64, f64)>,
    /// Only whole numbers, and only within the range.
    pub is_whole: bool,
    pub unit: &'static str,
}

impl Numbers {
    /// The field's value with one component changed.
    pub fn with(self, axis: usize, number: f64) -> Value {
        with_component(self.value, axis, number)
    }

    pub fn typed(self, address: &Address, axis: usize, text: &str) -> Event {
        typed(address, text, self.unit, self.range.filter(|_| self.is_whole), |number| self.with(axis, number))
    }

    /// The part of its cell that a component fills, if it is a slider.
    pub fn bar(self, axis: usize) -> Option<(f32, f32)> {
        let (from, to) = scrub::bar(self.value.at(axis), self.range.filter(|_| !self.is_whole)?);
        (from < to).then_some((from, to))
    }
}

/// A number to drag or type.
#[derive(Clone, Copy, Default)]
pub struct Number<'a> {
    /// `None` shows the placeholder.
    pub value: Option<f64>,
    pub placeholder: &'a str,
    pub range: Option<(f64, f64)>,
    /// Only whole numbers, and only within the range.
    pub is_whole: bool,
    pub prefix: &'a str,
    pub unit: &'a str,
}

impl<'a> Number<'a> {
    /// `wrap` makes the field's value from the number.
    pub fn view(self, address: &Address, wrap: impl Fn(f64) -> Value + Copy + 'a) -> Element<'a, Message> {
        let Self { value, placeholder, range, is_whole, prefix, unit } = self;
        let (value, placeholder) =
            if value.is_some_and(|value| is_automatic(value, unit)) { (None, AUTOMATIC) } else { (value, placeholder) };
        let (committed, dragged) = (address.clone(), address.clone());
        let limits = range.filter(|_| is_whole);
        let on_commit = move |text: String| typed(&committed, &text, unit, limits, wrap).into();
        let scrub = Scrub {
            value: value.or_else(|| parse(placeholder, "")).or(range.map(|(low, _)| low)).unwrap_or_default(),
            range,
            is_whole,
            prefix,
            unit,
            on_drag: Box::new(move |number| Event::Dragged(dragged.clone(), wrap(number)).into()),
            on_release: Event::Released.into(),
        };
        Entry::new(value.map(show).unwrap_or_default(), on_commit).placeholder(placeholder).scrub(scrub).into()
    }

    /// A field for each component of `vector`.
    pub fn each(self, address: &Address, vector: Vector, prefixes: &'a [&'a str]) -> Element<'a, Message> {
        let fields = (0..vector.width()).map(|axis| {
            let wrap = move |number| with_component(vector, axis, number);
            let prefix = if vector.width() > 1 { prefixes[axis] } else { "" };
            Self { value: Some(vector.at(axis)), prefix, ..self }.view(address, wrap)
        });
        iced::widget::row(fields).spacing(3).into()
    }
}
