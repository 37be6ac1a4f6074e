//! What a key and its texture's header mean for the picture.

use crate::dtx::{FULL_BRIGHT, Header};

use crate::Key;
use crate::command::{Commands, ENVIRONMENT, MASKED_ENVIRONMENT};

/// What a texture's alpha is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alpha {
    Opacity,
    /// Texels with less than this are not drawn.
    Cutout(u8),
    Glow,
    ReflectionMask,
    Meaningless,
}

impl Alpha {
    /// What a header says by itself.
    pub fn stated_by(header: &Header) -> Self {
        let commands = Commands::parse(&header.command);
        match commands.alpha_ref() {
            _ if header.has_alpha_planes() => Self::Opacity,
            Some(least) => Self::Cutout(least),
            None if header.flags & FULL_BRIGHT != 0 => Self::Glow,
            None if commands.shader() == Some(MASKED_ENVIRONMENT) => Self::ReflectionMask,
            None => Self::Meaningless,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reflection {
    /// `base + environment - 1/2`, with the texture's own map or else the scene's.
    Signed(Option<String>),
    /// `base + base.alpha * environment`
    Masked(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shading {
    pub alpha: Alpha,
    pub reflection: Option<Reflection>,
}

impl Shading {
    /// The first rule that matches decides what alpha is. `wanted` comes from the user's override list.
    pub fn of(key: &Key, header: Option<&Header>, wanted: Option<Alpha>) -> Self {
        let commands = header.map(|header| Commands::parse(&header.command)).unwrap_or_default();
        let named = |name| commands.argument(name).map(str::to_owned);
        let alpha = match wanted.or(header.map(Alpha::stated_by)).unwrap_or(Alpha::Meaningless) {
            // Such a texture has no alpha: what we decode there is its glow.
            Alpha::Glow if header.is_some_and(|header| header.version != -5) => Alpha::Glow,
            _ if key.transparent => Alpha::Opacity,
            Alpha::Opacity | Alpha::Cutout(_) if key.is_blended() && wanted.is_none() => Alpha::Meaningless,
            other => other,
        };
        let reflection = match commands.shader() {
            _ if key.chrome => Some(Reflection::Signed(named(ENVIRONMENT))),
            Some(ENVIRONMENT) => Some(Reflection::Signed(named(ENVIRONMENT))),
            Some(MASKED_ENVIRONMENT) => named(MASKED_ENVIRONMENT).map(Reflection::Masked),
            _ => None,
        };
        Self { alpha, reflection }
    }
}
