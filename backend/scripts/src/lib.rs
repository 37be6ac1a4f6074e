//! Stage scripts for Fourpass: Quake 3's `.shader` and Celestial Impact's material script.
//!
//! Each language has its own syntax and target. They share tokens, the statements that move coordinates and
//! vertices, the way that stages become a graph, and the search for images.

mod celestial;
mod compose;
mod deforms;
mod drawing;
mod files;
mod images;
mod kept;
mod paths;
pub mod quake3;
mod statements;
mod textures;
mod tokens;

use fourpass_passes::Game;

pub const GAMES: &[&dyn Game] = &[&celestial::Celestial, &quake3::Quake3];
