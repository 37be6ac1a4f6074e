//! Making and breaking links.

use std::fmt;
use std::sync::Arc;

use fourpass_graph::{Document, EditError, Link, OUTPUT, PortType};

/// An output, as the text of a link to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub link: String,
    /// `Any` if its width is not known.
    pub ty: PortType,
}

/// An input.
#[derive(Clone, Debug, PartialEq)]
pub struct Sink {
    pub node: Arc<str>,
    pub port: String,
    pub ty: PortType,
}

impl Sink {
    /// The output's colour.
    pub fn material() -> Self {
        Self { node: OUTPUT.into(), port: "color".to_owned(), ty: PortType::Color }
    }
}

/// One end of a wire.
#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Source(Source),
    Sink(Sink),
}

impl End {
    pub fn ty(&self) -> PortType {
        match self {
            Self::Source(source) => source.ty,
            Self::Sink(sink) => sink.ty,
        }
    }

    /// Both ends in order, if they are of opposite kinds.
    pub fn with(self, other: Self) -> Option<(Source, Sink)> {
        match (self, other) {
            (Self::Source(source), Self::Sink(sink)) | (Self::Sink(sink), Self::Source(source)) => Some((source, sink)),
            _ => None,
        }
    }
}

pub fn width(ty: PortType) -> Option<usize> {
    (1..=4).find(|&width| PortType::of_width(width) == ty)
}

/// How badly a value of type `from` suits an input of type `to`: 0 is best, and `None` is not worth offering.
pub fn misfit(from: PortType, to: PortType) -> Option<u8> {
    use PortType::{Any, Color, Number, Vec2, Vec3};
    match (from, to) {
        _ if from == to => Some(0),
        (Number | Vec2 | Vec3 | Color, Any) | (Vec3, Color) | (Color, Vec3) | (Any, Color) => Some(1),
        (Any, _) | (Number, Color) => Some(2),
        (Number, Vec2 | Vec3) => Some(3),
        // A mask is usually one channel of an image.
        (Color | Vec3, Number) => Some(4),
        _ => None,
    }
}

/// Why a wire cannot be made as it stands.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Cycle,
    /// Picking components would mend it.
    Width {
        port: String,
        wanted: PortType,
        width: usize,
    },
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cycle => f.write_str("That wire would make a node depend on itself."),
            Self::Width { port, wanted, width } => {
                let carried = if *width == 2 { "a pair" } else { "several channels" };
                write!(
                    f,
                    "“{port}” takes {}, and this wire carries {carried}. Which should it read?",
                    wanted.describe()
                )
            }
        }
    }
}

pub fn check(document: &Document, source: &Source, sink: &Sink) -> Result<(), Refusal> {
    match width(source.ty).filter(|&width| sink.ty.accepts(width).is_err()) {
        _ if document.feeds(&sink.node, Link::parse(&source.link).node) => Err(Refusal::Cycle),
        Some(width) => Err(Refusal::Width { port: sink.port.clone(), wanted: sink.ty, width }),
        None => Ok(()),
    }
}

/// The usual ways to pick components of a value of type `from` for an input of type `to`, with their names.
pub fn swizzles(from: PortType, to: PortType) -> Vec<(&'static str, &'static str)> {
    let all: &[_] = match from {
        PortType::Number => &[],
        PortType::Vec2 => &[("x", "X"), ("y", "Y"), ("yx", "Y, X"), ("xyy", "X, Y, Y")],
        PortType::Vec3 => &[("x", "X"), ("y", "Y"), ("z", "Z"), ("xy", "X, Y"), ("xz", "X, Z"), ("yz", "Y, Z")],
        PortType::Color | PortType::Any => {
            &[("r", "Red"), ("g", "Green"), ("b", "Blue"), ("a", "Alpha"), ("rg", "Red, green"), ("rgb", "RGB")]
        }
    };
    let mut fitting: Vec<_> = all.iter().copied().filter(|(letters, _)| to.accepts(letters.len()).is_ok()).collect();
    fitting.sort_by_key(|(letters, _)| Some(letters.len()) != width(to));
    fitting
}

/// `link`, picking `letters` from what it gives.
pub fn swizzled(link: &str, letters: Option<&str>) -> String {
    let link = Link::parse(link);
    let composed = link.swizzle.zip(letters.and_then(Link::components)).map(|(first, picks)| {
        // A lone component stands for every colour channel.
        picks.iter().map(|&pick| char::from(first.as_bytes()[pick.min(first.len() - 1)])).collect::<String>()
    });
    Link { swizzle: composed.as_deref().or(letters).or(link.swizzle), ..link }.to_string()
}

/// Links them, with the likeliest swizzle if one is needed.
pub fn connect(document: &mut Document, source: &Source, sink: &Sink) -> Result<(), EditError> {
    let letters = width(source.ty).and_then(|width| sink.ty.accepts(width).err());
    document.set(&sink.node, &sink.port, swizzled(&source.link, letters))
}

/// Removes a node, and joins its first wire to all that it fed.
pub fn dissolve(document: &mut Document, id: &str) -> Result<(), EditError> {
    let through = document.node(id).and_then(|node| {
        let rank =
            |port: &str| node.definition.and_then(|kind| kind.fields.iter().position(|field| field.name == port));
        node.links().min_by_key(|(port, _)| rank(port)).map(|(_, link)| link.to_string())
    });
    if let Some(through) = through {
        document.relink_users(id, |link| Some(swizzled(&through, link.swizzle)));
    }
    document.remove(id)
}
