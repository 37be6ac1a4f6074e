//! Material keys: the one parser and the one printer.

use std::fmt;
use std::str::FromStr;

use fourpass_graph::Diagnostic;
use fourpass_kit::names::base_name;

const OPAQUE: u16 = 1000;

/// `PATH#transparent#alpha0.7#chrome`. Keys that are equal are the same material, and print alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    path: String,
    /// The texture's alpha is opacity.
    pub transparent: bool,
    /// In thousandths.
    opacity: u16,
    /// It reflects an environment map.
    pub chrome: bool,
    unknown: Vec<String>,
}

impl Key {
    /// The key of a texture with no options.
    pub fn plain(path: &str) -> Result<Self, Diagnostic> {
        let segments: Vec<_> =
            path.split(['/', '\\']).map(str::trim).filter(|part| !matches!(*part, "" | ".")).collect();
        let fault = if segments.is_empty() {
            "it names no texture"
        } else if segments.contains(&"..") {
            "`..` would lead out of the game's folder"
        } else if path.contains(':') {
            "a path starts at the game's folder, with no drive letter"
        } else if path.contains(|letter: char| letter == '#' || letter.is_control()) {
            "a path cannot hold `#` or a control character"
        } else {
            let path = segments.join("/").to_ascii_uppercase();
            return Ok(Self { path, transparent: false, opacity: OPAQUE, chrome: false, unknown: Vec::new() });
        };
        Err(Diagnostic::error(fault))
    }

    /// From the game's folder, in upper case and with `/`.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn opacity(&self) -> f64 {
        f64::from(self.opacity) / f64::from(OPAQUE)
    }

    /// Rounded to three places, within 0..1.
    pub fn set_opacity(&mut self, opacity: f64) {
        self.opacity = (opacity.clamp(0.0, 1.0) * f64::from(OPAQUE)).round() as u16;
    }

    /// Whether its options make the surface blend with what lies behind.
    pub fn is_blended(&self) -> bool {
        self.transparent || self.opacity != OPAQUE
    }

    /// Its known options as they are printed, each after its `#`.
    pub(crate) fn known_options(&self) -> String {
        let alpha = format!("#alpha{}", self.opacity());
        let options = [(self.transparent, "#transparent"), (self.opacity != OPAQUE, &alpha), (self.chrome, "#chrome")];
        options.into_iter().filter_map(|(is_on, option)| is_on.then_some(option)).collect()
    }

    /// The options that mean nothing to us, as given.
    pub fn unknown_options(&self) -> &[String] {
        &self.unknown
    }

    /// Keeps its options, on another texture.
    pub(crate) fn move_to(&mut self, texture: Self) {
        self.path = texture.path;
    }

    /// With `.DTX` after its path, if that lacks it.
    pub(crate) fn with_extension(self) -> Self {
        if self.names_dtx() { self } else { Self { path: self.path + ".DTX", ..self } }
    }

    pub(crate) fn has_file_name(&self, name: &str) -> bool {
        base_name(&self.path).eq_ignore_ascii_case(name)
    }

    pub(crate) fn names_dtx(&self) -> bool {
        self.path.ends_with(".DTX")
    }

    fn read(text: &str) -> Result<Self, Diagnostic> {
        let mut parts = text.split('#').map(str::trim);
        let mut key = Self::plain(parts.next().unwrap_or_default())?;
        let mut stated = None;
        for option in parts {
            let word = option.to_ascii_lowercase();
            match (word.as_str(), word.strip_prefix("alpha").and_then(decimal)) {
                ("", _) => return Err(Diagnostic::error("a `#` has no option after it")),
                ("transparent", _) => key.transparent = true,
                ("chrome", _) => key.chrome = true,
                (_, Some(opacity)) if !(0.0..=1.0).contains(&opacity) => {
                    return Err(Diagnostic::error(format_args!("opacity runs from 0 to 1, not to {opacity}")));
                }
                (_, Some(opacity)) => {
                    key.set_opacity(opacity);
                    if *stated.get_or_insert(key.opacity) != key.opacity {
                        return Err(Diagnostic::error("it gives two different opacities"));
                    }
                }
                _ if option.contains(char::is_control) => {
                    return Err(Diagnostic::error("an option cannot hold a control character"));
                }
                _ => key.unknown.push(option.to_owned()),
            }
        }
        Ok(key)
    }
}

/// Rust's own parser would also take `inf`, `nan` and exponents.
fn decimal(text: &str) -> Option<f64> {
    text.bytes().all(|byte| byte.is_ascii_digit() || b".-+".contains(&byte)).then(|| text.parse().ok()).flatten()
}

impl FromStr for Key {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        Self::read(text).map_err(|fault| {
            let shown: String = text.chars().take(200).filter(|letter| !letter.is_control()).collect();
            Diagnostic::error(format_args!("`{shown}` is not a material key: {}", fault.message))
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.path, self.known_options())?;
        self.unknown.iter().try_for_each(|option| write!(f, "#{option}"))
    }
}
