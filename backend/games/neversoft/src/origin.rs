//! What an imported graph remembers of its scene.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fourpass_graph::{Choice, Document, Fields, Value};
use fourpass_nodes::games::neversoft::Terrain;

use crate::format::Format;
use crate::format::record::{MAX_PASSES, Record};
use crate::target::RETHAWED;
use crate::uv::Signature;
use fourpass_kit::bytes::{Put, Reader};

pub struct Origin {
    pub record: Record,
    pub format: Format,
    /// The UV set that the graph reads for each pass: the first that equals the pass's own.
    pub sets: [u8; MAX_PASSES],
    pub signature: Signature,
}

impl Origin {
    /// `None` if the graph came from another family of games or from none, or its record has been damaged.
    pub fn of(document: &Document) -> Option<Self> {
        let origin = document.settings().record("origin");
        let game = origin.text("game").map(|game| if game == RETHAWED.name { Format::Thaw.name() } else { game })?;
        let format = Format::ALL.into_iter().find(|format| format.name() == game)?;
        let bytes = STANDARD.decode(origin.text("record")?).ok()?;
        let mut reader = Reader::new(&bytes, 0);
        let (sets, signature) = (reader.get::<[u8; MAX_PASSES]>().ok()?, reader.get().ok()?);
        let record = Record::from_bytes(&bytes[reader.at..], format).ok()?;
        Some(Self { record, format, sets: sets.map(|set| set % MAX_PASSES as u8), signature })
    }

    pub fn to_fields(&self, game: &str, shapes: Vec<Value>) -> Fields {
        let mut bytes = self.sets.to_vec();
        bytes.put(self.signature);
        bytes.extend(self.record.to_bytes(self.format));
        Fields::new().with("game", game).with("shapes", shapes).with("record", STANDARD.encode(bytes))
    }
}

/// io_thps_scene keeps a terrain number in the first pass's filter word, where 0 is also what it writes for none.
pub fn terrain(record: &Record) -> Terrain {
    let word = record.passes[0].filter as usize;
    Terrain::ALL[1..].get(word).copied().filter(|_| word != 0).unwrap_or(Terrain::Auto)
}
