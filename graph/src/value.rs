//! What a field of a material file can hold.

use crate::Vector;

/// A value as written. What it means, and whether it is allowed, depends on its [`Field`](crate::Field).
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(Vector),
    Bool(bool),
    /// A bare word, such as `Alpha`.
    Word(String),
    /// A link on a port; elsewhere a path or free text.
    Text(String),
    List(Vec<Value>),
    Record(Fields),
    /// RON that no field accepts, kept as written so that the file still opens and saves.
    Other(String),
}

impl Value {
    pub fn as_vector(&self) -> Option<Vector> {
        if let Self::Number(vector) = self { Some(*vector) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_record(&self) -> Option<&Fields> {
        if let Self::Record(fields) = self { Some(fields) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }
}

macro_rules! value_from {
    ($($source:ty => |$it:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($it: $source) -> Self {
                $value
            }
        }
    )*};
}

value_from! {
    Vector => |vector| Self::Number(vector);
    f64 => |number| Self::Number(number.into());
    bool => |flag| Self::Bool(flag);
    &str => |text| Self::Text(text.to_owned());
    String => |text| Self::Text(text);
    Fields => |fields| Self::Record(fields);
    Vec<Value> => |items| Self::List(items);
}

impl<const N: usize> From<[f64; N]> for Value {
    fn from(parts: [f64; N]) -> Self {
        Self::Number(parts.into())
    }
}

/// Named values, in their written order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields(Vec<(String, Value)>);

impl Fields {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.set(name, value);
        self
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|&(key, _)| key == name).map(|(_, value)| value)
    }

    /// Replaces the value where it stands, or appends it.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        let place = self.iter().position(|(key, _)| key == name).unwrap_or(self.0.len());
        self.remove(name);
        self.0.insert(place, (name.to_owned(), value.into()));
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(key, _)| key != name);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> + Clone {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }
}

impl FromIterator<(String, Value)> for Fields {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

/// The text of a link taken apart: `"node"`, `"node.port"`, `"node.rg"` or `"node.port.rg"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link<'a> {
    pub node: &'a str,
    /// `None` is the node's first output.
    pub port: Option<&'a str>,
    pub swizzle: Option<&'a str>,
}

impl<'a> Link<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (rest, swizzle) = match text.rsplit_once('.') {
            Some((rest, last)) if Self::components(last).is_some() => (rest, Some(last)),
            _ => (text, None),
        };
        let (node, port) = rest.split_once('.').map_or((rest, None), |(node, port)| (node, Some(port)));
        Self { node, port, swizzle }
    }

    /// The components that a swizzle picks, or `None` if `word` is not spelt like one.
    pub fn components(word: &str) -> Option<Vec<usize>> {
        let pick = |letters: &str| word.chars().map(|letter| letters.find(letter)).collect::<Option<Vec<_>>>();
        (1..=4).contains(&word.len()).then(|| pick("rgba").or_else(|| pick("xyzw"))).flatten()
    }
}

impl std::fmt::Display for Link<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.node)?;
        self.port.iter().chain(&self.swizzle).try_for_each(|part| write!(f, ".{part}"))
    }
}
