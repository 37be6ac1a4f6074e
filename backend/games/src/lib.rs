//! Every game that Fourpass exports to. The rest of the program knows them only through this list.

use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_kit::Game;
use image::RgbaImage;

/// Celestial Impact comes before Quake 3, since it tells its own `.shader` files by their first words.
const FAMILIES: &[&[&dyn Game]] = &[
    fourpass_neversoft::GAMES,
    &[&fourpass_celestial::Celestial, &fourpass_quake3::Quake3],
    fourpass_gamebryo::GAMES,
    &[&fourpass_sc2::StarCraft2],
    &[&fourpass_lithtech::LithTech],
];

pub fn games() -> impl Iterator<Item = &'static dyn Game> + Clone {
    FAMILIES.iter().flat_map(|family| family.iter().copied())
}

/// The game of a target's name.
pub fn game(name: &str) -> Option<&'static dyn Game> {
    games().find(|game| game.target().name == name)
}

/// The game that imports this file.
pub fn reader_of(path: &Path) -> Option<&'static dyn Game> {
    games().find(|game| game.imports(path))
}

/// The layers of an image file, in a usual format or in one of a game's own.
pub fn decode_image(bytes: &[u8], name: &Path) -> Result<Vec<RgbaImage>, Diagnostic> {
    let decode = games().find_map(|game| game.image_decoder(bytes, name)).unwrap_or(fourpass_image::decode);
    decode(bytes, name)
}
