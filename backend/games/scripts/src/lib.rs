//! What the stage scripts of Quake 3 and Celestial Impact share: tokens, the statements that move coordinates and
//! vertices, the way that stages become a graph, and their images.

pub mod batch;
pub mod compose;
pub mod deforms;
pub mod drawing;
pub mod files;
pub mod images;
pub mod kept;
pub mod paths;
pub mod read_back;
pub mod statements;
pub mod textures;
pub mod tokens;
