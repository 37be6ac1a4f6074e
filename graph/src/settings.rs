//! Typed reading of fields, with their defaults.

use crate::{Choice, Field, Fields, Kind, Value, Vector};

static NO_FIELDS: Fields = Fields::new();

/// Fields seen through their definitions. A value that is omitted, or of the wrong kind, reads as its
/// default; the compiler reports wrong kinds.
///
/// # Panics
/// Every method panics on a name that the definitions lack or give another kind: that is a fault in our code.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    pub fields: &'a Fields,
    pub definitions: &'static [Field],
}

impl<'a> Settings<'a> {
    /// The settings held by `value`, which is a record or absent.
    pub fn of(value: Option<&'a Value>, definitions: &'static [Field]) -> Self {
        Self { fields: value.and_then(Value::as_record).unwrap_or(&NO_FIELDS), definitions }
    }

    pub(crate) fn lookup(&self, name: &str) -> (Kind, Option<&'a Value>) {
        let field = Field::find(self.definitions, name).unwrap_or_else(|| panic!("no field `{name}` is defined"));
        (field.kind, self.fields.get(name))
    }

    /// Whether the file gives this field.
    pub fn is_set(&self, name: &str) -> bool {
        self.lookup(name).1.is_some()
    }

    pub fn flag(&self, name: &str) -> bool {
        match self.lookup(name) {
            (_, Some(&Value::Bool(flag))) | (Kind::Flag(flag), _) => flag,
            _ => panic!("`{name}` is not a flag"),
        }
    }

    pub fn whole(&self, name: &str) -> i64 {
        let (Kind::Whole { default, min, max }, value) = self.lookup(name) else { panic!("`{name}` is not whole") };
        value.and_then(Value::as_vector).map_or(default, |number| (number.at(0) as i64).clamp(min, max))
    }

    pub fn vector(&self, name: &str) -> Option<Vector> {
        let (Kind::Constant(_, default), value) = self.lookup(name) else { panic!("`{name}` is not a constant") };
        value.and_then(Value::as_vector).or(default)
    }

    /// A constant of one component; 0 if it is unset and has no default.
    pub fn number(&self, name: &str) -> f64 {
        self.vector(name).map_or(0.0, |vector| vector.at(0))
    }

    pub fn choice<C: Choice>(&self, name: &str) -> C {
        let (Kind::Choice { default, .. }, value) = self.lookup(name) else { panic!("`{name}` is not a choice") };
        match value {
            Some(Value::Word(word)) => C::from_word(word),
            _ => None,
        }
        .unwrap_or(C::ALL[default])
    }

    /// Text, or a path as written.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.lookup(name).1.and_then(Value::as_text)
    }

    pub fn list(&self, name: &str) -> &'a [Value] {
        self.lookup(name).1.and_then(Value::as_list).unwrap_or_default()
    }

    pub fn record(&self, name: &str) -> Settings<'a> {
        let (Kind::Record(definitions), value) = self.lookup(name) else { panic!("`{name}` is not a record") };
        Self::of(value, definitions)
    }

    /// The items of a list of records.
    pub fn records(&self, name: &str) -> Vec<Settings<'a>> {
        let (Kind::List(&Kind::Record(definitions)), _) = self.lookup(name) else {
            panic!("`{name}` is not a list of records")
        };
        self.list(name).iter().map(|item| Self::of(Some(item), definitions)).collect()
    }
}
