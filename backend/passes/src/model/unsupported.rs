//! How a target turns something down.

use std::borrow::Cow;

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::Output;

/// Why a game cannot draw something, in an artist's words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{why}")]
pub struct Unsupported {
    why: Cow<'static, str>,
    output: Option<Output>,
}

impl Unsupported {
    /// An error if the rule is broken.
    pub fn when(is_broken: bool, why: &'static str) -> Result<(), Self> {
        if is_broken { Err(why.into()) } else { Ok(()) }
    }

    /// For [`Target::lay_out`](crate::Target::lay_out), which sees every output at once: the refusal names the node
    /// of this output, and not that of the colour.
    pub fn about(self, output: Output) -> Self {
        Self { output: Some(output), ..self }
    }

    pub(crate) fn output(&self) -> Option<Output> {
        self.output
    }
}

impl From<&'static str> for Unsupported {
    fn from(why: &'static str) -> Self {
        Self { why: why.into(), output: None }
    }
}

impl From<String> for Unsupported {
    fn from(why: String) -> Self {
        Self { why: why.into(), output: None }
    }
}

impl From<Unsupported> for Diagnostic {
    fn from(why: Unsupported) -> Self {
        Self::error(why)
    }
}

/// The fields of `surface` that change the picture, and so cannot simply be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Blend,
    AlphaCutoff,
    InsideOut,
    DepthTest,
    ColorWrite,
}

impl Setting {
    /// Its name in a material file.
    pub fn field(self) -> &'static str {
        match self {
            Self::Blend => "blend",
            Self::AlphaCutoff => "alpha_cutoff",
            Self::InsideOut => "inside_out",
            Self::DepthTest => "depth_test",
            Self::ColorWrite => "color_write",
        }
    }

    /// An error if the surface has a value here that the game lacks.
    pub fn refuse_if(self, is_lacking: bool, why: impl Into<Unsupported>) -> Result<(), UnsupportedSetting> {
        if is_lacking { Err(UnsupportedSetting { setting: self, why: why.into() }) } else { Ok(()) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnsupportedSetting {
    pub setting: Setting,
    pub why: Unsupported,
}

/// Notes on the settings that are lost without changing the picture, or else the one that would change it.
pub type SurfaceVerdict = Result<Vec<String>, UnsupportedSetting>;
