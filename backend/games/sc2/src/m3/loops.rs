//! Adding motion that always plays. [`sequences`](super::sequences) says how animations are laid out.

use std::collections::HashSet;

use fourpass_graph::Diagnostic;
use glam::Mat4;

use super::file::{File, Layout, REF_BYTES, Record, Ref};
use super::geometry::BOUNDS;
use super::layer::Holds;
use super::model::Model;
use super::sequences::{
    ALWAYS_GLOBAL, Animations, Array, COLLECTIONS, GROUPS, MAX_KEYS, SEQUENCES, STATES, TIMES, kinds, tracks_of,
};
use super::track::Track;

const EVENT: Layout = Layout(b"EVNT", &[(2, 108)]);
const END_EVENT_ID: u32 = 0x65BD_3215;

impl Animations {
    /// Whether [`Self::set_loops`] wrote its keys for this material, and will overwrite them.
    pub fn is_loop_of(&self, id: u32, material: &str) -> bool {
        let is_own =
            |&(collection, _): &(usize, u32)| self.collections[collection].0.starts_with(&motion_name(material, ""));
        self.tracks.get(&id).is_some_and(|all| all.iter().any(is_own))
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
            Some((total, (length, tracks))) => {
                *length = total;
                tracks.push(track);
            }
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
