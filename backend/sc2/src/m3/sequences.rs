//! Animations: finding the keys of a field, and adding loops that always play.
//!
//! A sequence (`SEQS`) plays the collections (`STC_`) that its group (`STG_`) lists. A collection holds tracks by
//! the ids of the fields that they move, and has a state (`STS_`) that lists those ids again.

use std::collections::{HashMap, HashSet};

use fourpass_graph::Diagnostic;
use glam::Mat4;

use super::file::{File, Layout, REF_BYTES, Record, Ref, Tag, damaged};
use super::geometry::BOUNDS;
use super::layer::{Anim, Holds};
use super::model::Model;
use super::track::Track;

/// An array of the model: where its reference lies, and its records.
type Array = (usize, Layout);

const SEQUENCES: Array = (16, Layout(b"SEQS", &[(2, 92), (1, 96)]));
const COLLECTIONS: Array = (28, Layout(b"STC_", &[(4, 204)]));
const GROUPS: Array = (40, Layout(b"STG_", &[(0, 24)]));
const STATES: Array = (68, Layout(b"STS_", &[(0, 28)]));
const TIMES: Layout = Layout(b"I32_", &[(0, 4)]);
const EVENT: Layout = Layout(b"EVNT", &[(2, 108)]);

const TRACK_TAGS: [Tag; 9] = [b"SDEV", b"SD2V", b"SD3V", b"SD4Q", b"SDCC", b"SDR3", b"SDU8", b"SDS6", b"SDU6"];
const TRACK_BYTES: usize = 32;
const END_EVENT_ID: u32 = 0x65BD_3215;
/// A sequence with this flag plays by itself, on its own clock, beside whichever other is playing.
const ALWAYS_GLOBAL: u32 = 0x2;
pub const MAX_KEYS: usize = 1 << 16;

/// The kinds of track that can move a field, each with its keys. We write the first.
fn kinds(holds: Holds) -> &'static [(usize, Layout)] {
    match holds {
        Holds::Floats(1) => &[(5, Layout(b"REAL", &[(0, 4)]))],
        Holds::Floats(2) => &[(1, Layout(b"VEC2", &[(0, 8)]))],
        Holds::Floats(_) => &[(2, Layout(b"VEC3", &[(0, 12)]))],
        Holds::Color => &[(4, Layout(b"\0COL", &[(0, 4)]))],
        Holds::Frame => &[(8, Layout(b"U16_", &[(0, 2)])), (7, Layout(b"I16_", &[(0, 2)]))],
        Holds::Switch => &[],
    }
}

fn tracks_of(kind: usize) -> Array {
    (48 + REF_BYTES * kind, Layout(TRACK_TAGS[kind], &[(0, TRACK_BYTES)]))
}

struct Sequence {
    name: String,
    start: u32,
    length: u32,
    is_global: bool,
    collections: Vec<u32>,
}

/// What a model's animations move.
pub struct Animations {
    sequences: Vec<Sequence>,
    /// The name and record of each collection.
    collections: Vec<(String, Vec<u8>)>,
    /// For each id, the collections that hold it, and the kind and index of its track there.
    tracks: HashMap<u32, Vec<(usize, u32)>>,
    /// The sequence whose clock each collection follows while the model stands idle, if it plays then.
    idle: HashMap<usize, usize>,
}

impl Animations {
    pub fn of(model: &Model) -> Result<Self, Diagnostic> {
        let file = &model.file;
        let array = |(at, layout): Array| file.list(model.record().ref_at(at), layout);
        // Lists can be shared, so a small file could ask for endless copies of a long one.
        let mut budget = file.chunks.iter().map(|chunk| chunk.bytes.len()).sum::<usize>();
        let mut numbers = |to: Ref| {
            budget = budget.checked_sub(to.count).ok_or_else(|| damaged("its animations list more than it holds"))?;
            file.numbers(to)
        };
        let mut sequences = Vec::new();
        for (sequence, group) in array(SEQUENCES)?.into_iter().zip(array(GROUPS)?) {
            let start = sequence.u32_at(20);
            sequences.push(Sequence {
                name: file.text(sequence.ref_at(8))?,
                start,
                length: sequence.u32_at(24).saturating_sub(start).min(i32::MAX as u32),
                is_global: sequence.u32_at(32) & ALWAYS_GLOBAL != 0,
                collections: numbers(group.ref_at(12))?,
            });
        }
        let (mut collections, mut tracks) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (index, record) in array(COLLECTIONS)?.into_iter().enumerate() {
            for (id, track) in numbers(record.ref_at(20))?.into_iter().zip(numbers(record.ref_at(32))?) {
                tracks.entry(id).or_default().push((index, track));
            }
            collections.push((file.text(record.ref_at(0))?, record.to_vec()));
        }
        let ordinary = || sequences.iter().enumerate().filter(|(_, it)| !it.is_global);
        let stand = ordinary().min_by_key(|(_, it)| (!it.name.to_lowercase().starts_with("stand"), it.name.len() > 5));
        let playing = stand.into_iter().chain(sequences.iter().enumerate().filter(|(_, it)| it.is_global));
        let idle =
            playing.flat_map(|(index, it)| it.collections.iter().map(move |&own| (own as usize, index))).collect();
        Ok(Self { sequences, collections, tracks, idle })
    }

    pub fn moves(&self, id: u32) -> bool {
        self.tracks.contains_key(&id)
    }

    pub fn has_other_keys(&self, id: u32) -> bool {
        self.tracks.get(&id).is_some_and(|all| all.iter().any(|(collection, _)| !self.idle.contains_key(collection)))
    }

    /// Whether [`Self::set_loops`] wrote its keys for this material, and will overwrite them.
    pub fn is_loop_of(&self, id: u32, material: &str) -> bool {
        let is_own =
            |&(collection, _): &(usize, u32)| self.collections[collection].0.starts_with(&motion_name(material, ""));
        self.tracks.get(&id).is_some_and(|all| all.iter().any(is_own))
    }

    /// The keys that a field follows while the model stands idle.
    pub fn track(&self, file: &File, anim: Anim, layer: &[u8]) -> Result<Option<Track>, Diagnostic> {
        let playing = self.tracks.get(&anim.id(layer)).into_iter().flatten().filter_map(|&(collection, track)| {
            let (kind, keys) = kinds(anim.holds).iter().find(|&&(kind, _)| kind == track as usize >> 16)?;
            Some((&self.sequences[*self.idle.get(&collection)?], collection, track as u16, *kind, *keys))
        });
        let Some((sequence, collection, index, kind, keys)) = playing.max_by_key(|it| it.0.is_global) else {
            return Ok(None);
        };
        let (at, layout) = tracks_of(kind);
        let record = (file.records(self.collections[collection].1.ref_at(at), layout)?.1.nth(index.into()))
            .ok_or_else(|| damaged(format_args!("animation {:?} lacks its track {index}", sequence.name)))?;
        let (times, values) = (file.records(record.ref_at(0), TIMES)?.1, file.records(record.ref_at(20), keys)?.1);
        if times.len() > MAX_KEYS {
            return Err(Diagnostic::error(format_args!(
                "a track has {} keys, past the limit of {MAX_KEYS}",
                times.len()
            )));
        }
        let time = |bytes: &[u8]| ((bytes.u32_at(0) as i32).max(0) as u32).saturating_sub(sequence.start);
        let mut keys: Vec<_> = times.zip(values).map(|(at, value)| (time(at), anim.holds.read(value))).collect();
        keys.sort_by_key(|key| key.0);
        Ok((!keys.is_empty()).then(|| Track {
            steps: layer.u16_at(anim.at) == 0,
            length: sequence.length.max(1),
            keys,
        }))
    }

    /// Makes `tracks` loop during every animation, in place of the loops that this material had.
    pub fn set_loops(
        &self,
        model: &mut Model,
        material: &str,
        tracks: Vec<(u32, Holds, Track)>,
    ) -> Result<(), Diagnostic> {
        let mut loops = grouped(tracks).into_iter();
        let mut longest = self.sequences.iter().filter(|it| !it.is_global).map(|it| it.length).max().unwrap_or(0);
        if self.sequences.is_empty() {
            let (length, tracks) = loops.next().unwrap_or((1000, Vec::new()));
            let collection = store_collection(model, None, "Stand_full", &tracks, Some(length), false)?;
            add_sequence(model, "Stand", length, 0, &[collection])?;
            longest = length;
        }
        let find = |name: &str| self.collections.iter().position(|(known, _)| known == name);
        for number in 1.. {
            let (name, end_name) = (motion_name(material, number), format!("{material}_end{number}"));
            let old = find(&name).zip(find(&end_name));
            let Some((length, tracks)) = loops.next().or(old.map(|_| (1000, Vec::new()))) else { break };
            // Where the global sequence is not honoured, the keys must last through the longest of the others.
            let most_keys = tracks.iter().map(|it| it.2.keys.len() + 2).max().unwrap_or(1);
            let times =
                longest.div_ceil(length).min((MAX_KEYS / most_keys) as u32).min(i32::MAX as u32 / length).max(1);
            let tracks: Vec<_> =
                tracks.into_iter().map(|(id, holds, track)| (id, holds, track.repeated(times))).collect();
            let length = length * times;
            let motion = store_collection(model, old.map(|it| it.0), &name, &tracks, None, true)?;
            // The end has a collection of its own, so that it cannot end the other sequences.
            let end = store_collection(model, old.map(|it| it.1), &end_name, &[], Some(length), true)?;
            match self.sequences.iter().position(|it| old.is_some() && it.collections.contains(&end)) {
                Some(index) => {
                    _ = store(model, SEQUENCES, Some(index), |_, record| {
                        record.put_u32(24, length);
                        Ok(())
                    })?
                }
                None => {
                    play_in_every_sequence(model, motion)?;
                    let taken: HashSet<_> =
                        Self::of(model)?.sequences.into_iter().map(|it| it.name.to_lowercase()).collect();
                    let mut names = ["GLstand".to_owned()].into_iter().chain((1..).map(|n| format!("GLstand {n:02}")));
                    let name = names.find(|name| !taken.contains(&name.to_lowercase())).unwrap_or_default();
                    add_sequence(model, &name, length, ALWAYS_GLOBAL, &[motion, end])?;
                }
            }
        }
        Ok(())
    }
}

fn motion_name(material: &str, number: impl std::fmt::Display) -> String {
    format!("{material}_motion{number}")
}

type Loop = (u32, Vec<(u32, Holds, Track)>);

/// Tracks share a loop where a short one holds a whole number of each.
fn grouped(tracks: Vec<(u32, Holds, Track)>) -> Vec<Loop> {
    const LONGEST_SHARED: u32 = 120_000;
    let mut loops: Vec<Loop> = Vec::new();
    for track in tracks {
        let own = track.2.length;
        let shared = |(length, tracks): &Loop| {
            let mut totals = (1..=64).map_while(|times| length.checked_mul(times));
            let total =
                totals.find(|total| total % own == 0).filter(|&it| it <= LONGEST_SHARED.max(own).max(*length))?;
            let is_small = |it: &(_, _, Track)| {
                (it.2.keys.len() + 2) * (total / it.2.length) as usize <= 4096 || total == it.2.length
            };
            tracks.iter().chain([&track]).all(is_small).then_some(total)
        };
        match loops.iter_mut().find_map(|group| Some((shared(group)?, group))) {
            Some((total, group)) => (group.0, _) = (total, group.1.push(track)),
            None => loops.push((own, vec![track])),
        }
    }
    for (length, tracks) in &mut loops {
        tracks.iter_mut().for_each(|(_, _, track)| *track = track.repeated(*length / track.length));
    }
    loops
}

/// Changes a record of an array whose reference is `old`, or adds one. Returns the new reference and the index.
fn store_in(
    file: &mut File,
    (old, layout): (Ref, Layout),
    index: Option<usize>,
    fill: impl FnOnce(&mut File, &mut [u8]) -> Result<(), Diagnostic>,
) -> Result<(Ref, u32), Diagnostic> {
    let (version, records) = file.records(old, layout)?;
    let mut records: Vec<_> = records.map(<[u8]>::to_vec).collect();
    let index = index.filter(|&index| index < records.len()).unwrap_or_else(|| {
        records.push(vec![0; layout.size(version).unwrap_or_default()]);
        records.len() - 1
    });
    fill(file, &mut records[index])?;
    Ok((file.store(old, layout.0, version, records.len(), records.concat()), index as u32))
}

fn store(
    model: &mut Model,
    (at, layout): Array,
    index: Option<usize>,
    fill: impl FnOnce(&mut File, &mut [u8]) -> Result<(), Diagnostic>,
) -> Result<u32, Diagnostic> {
    let old = model.record().ref_at(at);
    let (array, index) = store_in(&mut model.file, (old, layout), index, fill)?;
    model.record_mut().put_ref(at, array);
    Ok(index)
}

/// Writes the `index`th track of a kind into a collection, and returns how the collection refers to it.
fn store_track(
    file: &mut File,
    collection: &mut [u8],
    (kind, layout, index): (usize, Layout, usize),
    length: u32,
    keys: impl Iterator<Item = (u32, Vec<u8>)>,
) -> Result<u32, Diagnostic> {
    let (at, tracks) = tracks_of(kind);
    let (times, values): (Vec<_>, Vec<_>) = keys.map(|(time, value)| (time.to_le_bytes(), value)).unzip();
    let (array, index) = store_in(file, (collection.ref_at(at), tracks), Some(index), |file, track| {
        track.put_ref(0, file.replace(track.ref_at(0), TIMES, times.concat()));
        track.put_u32(16, length);
        track.put_ref(20, file.replace(track.ref_at(20), layout, values.concat()));
        Ok(())
    })?;
    collection.put_ref(at, array);
    Ok((kind as u32) << 16 | index)
}

/// Overwriting one reuses its chunks, so that exporting again and again does not grow the file.
fn store_collection(
    model: &mut Model,
    old: Option<usize>,
    name: &str,
    tracks: &[(u32, Holds, Track)],
    end: Option<u32>,
    is_concurrent: bool,
) -> Result<u32, Diagnostic> {
    let mut ids: Vec<_> = tracks.iter().map(|it| it.0).chain(end.map(|_| END_EVENT_ID)).collect();
    // Other readers want every chunk referred to, so a list that is no longer needed keeps an id that moves nothing.
    let is_idle = ids.is_empty();
    ids.extend(is_idle.then_some(!END_EVENT_ID));
    let existing = model.file.list(model.record().ref_at(COLLECTIONS.0), COLLECTIONS.1)?;
    let old_state = old.map(|index| usize::from(existing[index].u16_at(16)));
    let state = store(model, STATES, old_state, |file, state| {
        state.put_ref(0, file.store_numbers(state.ref_at(0), &ids));
        state.put(12, &[0xFF; 14]);
        Ok(())
    })?;
    store(model, COLLECTIONS, old, |file, record| {
        record.put_ref(0, file.store_text(record.ref_at(0), name));
        let priority = if is_concurrent { 100 } else { 0 };
        record.put(12, &[is_concurrent.into(), priority, state as u16, state as u16].map(u16::to_le_bytes).concat());
        let mut refs: Vec<u32> = file.numbers(record.ref_at(32))?.into_iter().take(is_idle.into()).collect();
        for (_, holds, track) in tracks {
            let Some(&(kind, layout)) = kinds(*holds).first() else { continue };
            let index = refs.iter().filter(|&&known| known as usize >> 16 == kind).count();
            let keys = track.keys.iter().map(|(time, value)| (*time, holds.write(value)));
            refs.push(store_track(file, record, (kind, layout, index), track.length, keys)?);
        }
        if let Some(length) = end {
            let event = end_event(file, record)?;
            refs.push(store_track(file, record, (0, EVENT, 0), length, [(length, event)].into_iter())?);
        }
        record.put_ref(20, file.store_numbers(record.ref_at(20), &ids));
        record.put_ref(32, file.store_numbers(record.ref_at(32), &refs));
        Ok(())
    })
}

/// The one that the collection has, or a new one.
fn end_event(file: &mut File, collection: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let (at, tracks) = tracks_of(0);
    if let Some(track) = file.list(collection.ref_at(at), tracks)?.first()
        && let Some(event) = file.list(track.ref_at(20), EVENT)?.first()
    {
        return Ok(event.to_vec());
    }
    let mut event = vec![0; EVENT.1[0].1];
    event.put_ref(0, file.store_text(Ref::default(), "Evt_SeqEnd"));
    event.put(12, &[0xFF; 6]);
    event.put_floats(20, &Mat4::IDENTITY.to_cols_array());
    event.put_u32(84, 4);
    Ok(event)
}

fn add_sequence(model: &mut Model, name: &str, length: u32, flags: u32, collections: &[u32]) -> Result<(), Diagnostic> {
    let bounds = model.record()[BOUNDS].to_vec();
    store(model, SEQUENCES, None, |file, record| {
        record.put(0, &[0xFF; 8]);
        record.put_ref(8, file.store_text(Ref::default(), name));
        record.put(24, &[length, 0, flags, 100, 1, 1, 100].map(u32::to_le_bytes).concat());
        record.put(record.len() - REF_BYTES - bounds.len(), &bounds);
        Ok(())
    })?;
    store(model, GROUPS, None, |file, record| {
        record.put_ref(0, file.store_text(Ref::default(), name));
        record.put_ref(12, file.store_numbers(Ref::default(), collections));
        Ok(())
    })?;
    Ok(())
}

fn play_in_every_sequence(model: &mut Model, collection: u32) -> Result<(), Diagnostic> {
    let sequences = Animations::of(model)?.sequences;
    for (index, sequence) in sequences.into_iter().enumerate().filter(|(_, it)| !it.is_global) {
        let old = model.file.list(model.record().ref_at(GROUPS.0), GROUPS.1)?[index].ref_at(12);
        let list =
            model.file.store_numbers(model.file.unless_shared(old), &[sequence.collections, vec![collection]].concat());
        store(model, GROUPS, Some(index), |_, record| {
            record.put_ref(12, list);
            Ok(())
        })?;
    }
    Ok(())
}
