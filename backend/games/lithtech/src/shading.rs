//! What a key and its texture's header make of its alpha.

use crate::dtx::{FULL_BRIGHT, Header};

use crate::Key;
use crate::command::{Commands, MASKED_ENVIRONMENT};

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

    /// The first rule that matches decides. `wanted` comes from the user's override list.
    pub fn of(key: &Key, header: Option<&Header>, wanted: Option<Self>) -> Self {
        match wanted.or(header.map(Self::stated_by)).unwrap_or(Self::Meaningless) {
            // Such a texture has no alpha: what we decode there is its glow.
            Self::Glow if header.is_some_and(|header| header.is_paletted()) => Self::Glow,
            _ if key.transparent => Self::Opacity,
            Self::Opacity | Self::Cutout(_) if key.is_blended() && wanted.is_none() => Self::Meaningless,
            other => other,
        }
    }
}
