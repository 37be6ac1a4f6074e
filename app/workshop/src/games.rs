//! Every target.

use fourpass_passes::Game;

const FAMILIES: &[&[&dyn Game]] = &[
    fourpass_neversoft::GAMES,
    fourpass_scripts::GAMES,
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
