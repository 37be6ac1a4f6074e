//! File names that every system takes.

/// One part of a path, without what Windows refuses or reads as a device, and short enough to extend.
///
/// ```
/// use fourpass_graph::portable_name;
/// assert_eq!(["Eau claire.png", "a:b", "Nul.png", ".."].map(portable_name), ["Eau claire.png", "a_b", "_Nul.png", "__"]);
/// ```
pub fn portable_name(part: &str) -> String {
    const MAX_BYTES: usize = 200;
    let is_refused = |letter: char| letter.is_control() || r#"<>:"/\|?*"#.contains(letter);
    let part = part[..part.floor_char_boundary(MAX_BYTES)].replace(is_refused, "_");
    let stem = part.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let is_device = matches!(stem.as_str(), "con" | "prn" | "aux" | "nul")
        || matches!(stem.as_bytes(), [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']);
    match if part.ends_with(['.', ' ']) { part.replace(['.', ' '], "_") } else { part } {
        part if is_device || part.is_empty() => format!("_{part}"),
        part => part,
    }
}
