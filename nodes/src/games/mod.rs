//! Each game's own settings: the sections of `surface`.

pub mod celestial;
pub mod gamebryo;
pub mod lithtech;
pub mod neversoft;
pub mod quake3;
pub mod sc2;

use fourpass_graph::Field;

pub const SECTIONS: &[Field] =
    &[neversoft::SECTION, quake3::SECTION, celestial::SECTION, gamebryo::SECTION, sc2::SECTION, lithtech::SECTION];
