//! What an imported graph remembers of its scene.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fourpass_graph::{Choice, Document};
use fourpass_kit::Origin;
use fourpass_kit::bytes::{Put, Reader};
use fourpass_nodes::games::neversoft::Terrain;

use crate::format::Format;
use crate::format::record::{MAX_PASSES, Record, mode};
use crate::target::RETHAWED;
use crate::uv::Signature;

/// The `record` of an `origin`.
pub struct ImportedRecord {
    pub record: Record,
    pub format: Format,
    /// The UV set that the graph reads for each pass: the first that equals the pass's own.
    pub sets: [u8; MAX_PASSES],
    pub signature: Signature,
}

impl ImportedRecord {
    /// `None` if the graph came from another family of games or from none, or its record has been damaged.
    pub fn of(document: &Document) -> Option<Self> {
        let origin = Origin::of(document)?;
        let game = if origin.game == RETHAWED.name { Format::Thaw.name() } else { origin.game };
        let format = Format::ALL.into_iter().find(|format| format.name() == game)?;
        let bytes = STANDARD.decode(origin.record?).ok()?;
        let mut reader = Reader::new(&bytes, 0);
        let (sets, signature) = (reader.get::<[u8; MAX_PASSES]>().ok()?, reader.get().ok()?);
        let record = Record::from_bytes(&bytes[reader.at..], format).ok()?;
        Some(Self { record, format, sets: sets.map(|set| set % MAX_PASSES as u8), signature })
    }

    pub fn store_in(&self, document: &mut Document, shapes: Vec<String>) {
        let multiplies =
            self.record.passes[1..].iter().any(|pass| matches!(pass.mode, mode::MODULATE_COLOR | mode::OVERLAY));
        let game = if self.format == Format::Thaw && multiplies { RETHAWED.name } else { self.format.name() };
        let mut bytes = self.sets.to_vec();
        bytes.put(self.signature);
        bytes.extend(self.record.to_bytes(self.format));
        Origin { game, shapes, record: Some(&STANDARD.encode(bytes)) }.store_in(document);
    }
}

/// io_thps_scene keeps a terrain number in the first pass's filter word, where 0 is also what it writes for none.
pub fn terrain(record: &Record) -> Terrain {
    let word = record.passes[0].filter as usize;
    Terrain::ALL[1..].get(word).copied().filter(|_| word != 0).unwrap_or(Terrain::Auto)
}
