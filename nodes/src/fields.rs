//! Ports and settings that several families share.

use fourpass_graph::ir::Input;
use fourpass_graph::{Field, Port, PortType, choices};

choices! {
    pub enum Space { World, Local }
}

impl Space {
    pub(crate) fn position(self) -> Input {
        if self == Self::Local { Input::LocalPosition } else { Input::Position }
    }

    pub(crate) fn normal(self) -> Input {
        if self == Self::Local { Input::LocalNormal } else { Input::Normal }
    }
}

pub(crate) const SPACE: Field = Field::choice::<Space>("space", "`Local` follows the model as it moves.");
pub(crate) const TIME: Field = Field::reading("time", PortType::Number, Input::Time, "The clock.").unit("s");
pub(crate) const TABLE: Field = Field::flag("table", false, "Steps through Quake 3's table of 1024 entries.");
pub(crate) const NORMAL: Field =
    Field::reading("normal", PortType::Vec3, Input::Normal, "A unit normal, in the world.");

pub(crate) const VALUE_OUT: &[Port] = &[Port::new("value", PortType::Any)];
pub(crate) const NUMBER_OUT: &[Port] = &[Port::new("value", PortType::Number)];
pub(crate) const COLOR_OUT: &[Port] = &[Port::new("color", PortType::Color)];
pub(crate) const UV_OUT: &[Port] = &[Port::new("uv", PortType::Vec2)];

pub(crate) const fn uv(help: &'static str) -> Field {
    Field::reading("uv", PortType::Vec2, Input::Uv(0), help)
}

pub(crate) const fn pair(name: &'static str, default: &[f64], help: &'static str) -> Field {
    Field::port(name, PortType::Vec2, default, help)
}

pub(crate) const fn triple(name: &'static str, default: &[f64], help: &'static str) -> Field {
    Field::port(name, PortType::Vec3, default, help).slider(-1.0, 1.0)
}

pub(crate) const fn color(name: &'static str, grey: f64, help: &'static str) -> Field {
    Field::port(name, PortType::Color, &[grey, grey, grey], help)
}

/// A port of a maths node, as wide as what it is given.
pub(crate) const fn operand(name: &'static str, default: f64, help: &'static str) -> Field {
    Field::port(name, PortType::Any, &[default], help).slider(0.0, 1.0)
}

pub(crate) const fn count(groups: &[&[Field]]) -> usize {
    match groups {
        [] => 0,
        [first, rest @ ..] => first.len() + count(rest),
    }
}

pub(crate) const fn flatten<const N: usize>(groups: &[&[Field]]) -> [Field; N] {
    let mut fields = [TIME; N];
    let (mut group, mut filled) = (0, 0);
    while group < groups.len() {
        fields.split_at_mut(filled).1.split_at_mut(groups[group].len()).0.copy_from_slice(groups[group]);
        filled += groups[group].len();
        group += 1;
    }
    fields
}

/// Several slices of fields as one.
macro_rules! joined {
    ($($group:expr),* $(,)?) => {{
        const GROUPS: &[&[fourpass_graph::Field]] = &[$($group),*];
        &const { $crate::fields::flatten::<{ $crate::fields::count(GROUPS) }>(GROUPS) }
    }};
}
pub(crate) use joined;
