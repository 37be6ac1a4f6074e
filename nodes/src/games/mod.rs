//! Each game's own settings: the sections of `surface`.

use fourpass_graph::Field;

pub const SECTIONS: &[Field] = &[];
