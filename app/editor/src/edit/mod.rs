//! Changes to a document that take more than one call. Nothing here knows of the window.

pub mod address;
pub mod clipboard;
pub mod group;
pub mod paths;
pub mod wiring;

/// An id for a new node of this kind: `uv_wibble` for `UvWibble`.
pub fn id_for(kind: &str) -> String {
    let mut id = String::new();
    for letter in kind.chars() {
        if letter.is_uppercase() && !id.is_empty() {
            id.push('_');
        }
        id.extend(letter.to_lowercase());
    }
    id
}
