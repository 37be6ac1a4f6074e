//! Gives the meshes of a replaced material what its new record needs of them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use fourpass_graph::{Diagnostic, Document};
use fourpass_kit::Job;

use super::draft::{Draft, wants_full_bright};
use super::history::{History, MeshSets};
use crate::format::scene::{Changes, MeshIndex, Scene};
use crate::format::shape::{Shape, UvSet};
use crate::import::common_wibble;
use crate::names::hex;
use crate::origin::Origin;
use crate::uv::{self, Placement, Signature, same_set, set_or_first};

/// The changes to one scene.
pub struct Mender<'a> {
    scene: &'a Scene,
    users: BTreeMap<u32, Vec<MeshIndex>>,
    /// The sectors that have been read, as they are in the file.
    sectors: BTreeMap<usize, Vec<Shape>>,
    pub changes: Changes,
}

fn signature(meshes: &MeshSets) -> Signature {
    Signature::of(meshes.iter().map(Vec::as_slice))
}

fn same_sets(a: &[UvSet], b: &[UvSet]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_set(a, b))
}

impl<'a> Mender<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        Self { scene, users: scene.users(), sectors: BTreeMap::new(), changes: Changes::default() }
    }

    fn shape(&self, (sector, mesh): MeshIndex) -> &Shape {
        &self.sectors[&sector][mesh]
    }

    fn edit(&mut self, (sector, mesh): MeshIndex) -> &mut Shape {
        self.changes.shapes.entry((sector, mesh)).or_insert_with(|| self.sectors[&sector][mesh].clone())
    }

    fn refusal(&self, (sector, _): MeshIndex, cause: &str) -> Diagnostic {
        Diagnostic::error(format_args!("its mesh in sector {} {cause}", hex(self.scene.sectors[sector].id)))
    }

    fn read_meshes(&mut self, material: u32) -> Result<Vec<MeshIndex>, Diagnostic> {
        let mut meshes = self.users.get(&material).cloned().unwrap_or_default();
        for &(sector, _) in &meshes {
            if let Entry::Vacant(vacant) = self.sectors.entry(sector) {
                vacant.insert(self.scene.shapes(sector)?);
            }
        }
        meshes.retain(|&mesh| !self.shape(mesh).positions.is_empty());
        Ok(meshes)
    }

    fn sets(&self, meshes: &[MeshIndex]) -> MeshSets {
        meshes.iter().map(|&mesh| self.shape(mesh).uvs.clone()).collect()
    }

    /// The box round the UVs that a graph for this material speaks of.
    pub fn uv_range(&mut self, material: u32, document: &Document, history: &History) -> Option<[f64; 4]> {
        let meshes = self.read_meshes(material).ok()?;
        let current = self.sets(&meshes);
        let kept = history.original(material, &current);
        let sets = imported_sets(Origin::of(document).as_ref(), &current, kept).or(kept).unwrap_or(&current);
        uv::range(sets.iter().flatten().flatten().copied())
    }

    /// Replaces the record at `place`, and returns whether anything changed.
    pub fn replace(
        &mut self,
        place: usize,
        job: &Job,
        draft: &mut Draft,
        history: &mut History,
    ) -> Result<bool, Diagnostic> {
        let (id, format, old) = (draft.record.id, self.scene.format, &self.scene.records[place].record);
        let is_same = old.to_bytes(format) == draft.record.to_bytes(format);
        let is_untouched = is_same && job.stack.is_none();
        if is_untouched && !history.has(id) {
            return Ok(false);
        }
        let meshes = self.read_meshes(id)?;
        self.place_uvs(&meshes, job, draft, history)?;
        if !is_untouched {
            self.point_wibbles(&meshes, draft)?;
        }
        let is_shaded =
            |&mesh: &MeshIndex| self.shape(mesh).colors.iter().any(|it| it[..3] != format.neutral_color()[..3]);
        if wants_full_bright(job) && meshes.iter().any(is_shaded) {
            let note = "`lighting: Unlit` is left out: the level's light is in its vertex colours, which are kept";
            draft.notes.push(Diagnostic::note(note).on_field("surface.lighting"));
        }
        if draft.record.needs_normals() && !is_same {
            meshes.iter().try_for_each(|&mesh| self.add_normals(mesh))?;
        }
        if !is_same {
            self.changes.records.insert(place, draft.record.clone());
        }
        Ok(!is_same || meshes.iter().any(|mesh| self.changes.shapes.contains_key(mesh)))
    }

    fn place_uvs(
        &mut self,
        meshes: &[MeshIndex],
        job: &Job,
        draft: &mut Draft,
        history: &mut History,
    ) -> Result<(), Diagnostic> {
        let id = draft.record.id;
        let current = self.sets(meshes);
        let Some(original) = graph_sets(job, draft, &current, history.original(id, &current))?.cloned() else {
            return Ok(());
        };
        let highest = draft.placements.iter().flatten().map(|placement| usize::from(placement.set)).max();
        let (mut written, mut is_lossy, mut count) = (Vec::new(), false, 0);
        for ((&mesh, sets), now) in meshes.iter().zip(&original).zip(&current) {
            if highest.is_some() && sets.is_empty() {
                return Err(self.refusal(mesh, "has no UVs to lay a texture on"));
            }
            let mut new = uv::placed(sets, self.shape(mesh).positions.len(), &draft.placements);
            is_lossy |=
                !sets.is_empty() && new.iter().enumerate().any(|(i, set)| !same_set(set, set_or_first(sets, i)));
            count = count.max(new.len() as u32);
            new.extend(now.iter().skip(new.len()).cloned());
            if !same_sets(&new, now) {
                self.edit(mesh).uvs = new.clone();
            }
            written.push(new);
        }
        if let Some(set) = highest.filter(|&set| original.iter().any(|sets| sets.len() <= set)) {
            draft.notes.push(Diagnostic::warning(format_args!("a mesh has no UV set {set}, so its set 0 is used")));
        }
        // A graph that was imported from the patched scene, and moves nothing, leaves the record of older ones.
        if is_lossy || written.iter().zip(&current).any(|(new, now)| !same_sets(new, now)) {
            let narrowest = written.iter().map(Vec::len).min().unwrap_or(0) as u32;
            let count = count.min(narrowest).max(draft.placements.len() as u32);
            history.record(id, &current, is_lossy.then_some((count, &written, original)));
        }
        Ok(())
    }

    fn point_wibbles(&mut self, meshes: &[MeshIndex], draft: &mut Draft) -> Result<(), Diagnostic> {
        let common = common_wibble(&meshes.iter().map(|&mesh| self.shape(mesh)).collect::<Vec<_>>());
        let (count, mut is_cut) = (draft.record.sequences.len(), false);
        for &mesh in meshes {
            let shape = self.shape(mesh);
            let indices: Vec<_> = match draft.wibble {
                0 if common != 0 => vec![0; shape.wibble.len()],
                0 => shape.wibble.iter().map(|&index| if usize::from(index) > count { 0 } else { index }).collect(),
                _ if shape.colors.is_empty() => return Err(self.refusal(mesh, "has no vertex colours to wibble")),
                wibble => vec![wibble; shape.positions.len()],
            };
            if indices != shape.wibble {
                is_cut |= draft.wibble == 0;
                self.edit(mesh).wibble = indices;
            }
        }
        draft
            .notes
            .extend(is_cut.then(|| Diagnostic::note("vertices whose colour wibble is gone keep their own colour")));
        Ok(())
    }

    /// A sector says whether its meshes have normals, so all of them get some.
    fn add_normals(&mut self, mesh: MeshIndex) -> Result<(), Diagnostic> {
        let (sector, _) = mesh;
        if self.scene.sectors[sector].is_billboard() {
            return Err(self.refusal(mesh, "is a billboard, which cannot have the normals that this material needs"));
        }
        if self.changes.shapes.get(&mesh).unwrap_or(self.shape(mesh)).normals.is_empty() {
            for other in (0..self.sectors[&sector].len()).map(|other| (sector, other)) {
                if self.shape(other).normals.is_empty() && !self.shape(other).positions.is_empty() {
                    self.edit(other).normals = self.shape(other).derived_normals();
                }
            }
        }
        Ok(())
    }

    /// Reads the patched scene again, and checks that each mesh that was read has the UVs that it should.
    pub fn prove(&self, patched: &Scene) -> Result<(), Diagnostic> {
        for (&sector, shapes) in &self.sectors {
            for (mesh, (before, after)) in shapes.iter().zip(patched.shapes(sector)?).enumerate() {
                let wanted = self.changes.shapes.get(&(sector, mesh)).unwrap_or(before);
                let kept = after.uvs.get(..wanted.uvs.len());
                if !kept.is_some_and(|kept| same_sets(kept, &wanted.uvs)) || after.triangles != before.triangles {
                    return Err(self.refusal((sector, mesh), "did not read back as it was written"));
                }
            }
        }
        Ok(())
    }
}

/// Whichever of these the graph was imported with.
fn imported_sets<'a>(
    origin: Option<&Origin>,
    current: &'a MeshSets,
    kept: Option<&'a MeshSets>,
) -> Option<&'a MeshSets> {
    let imported = origin?.signature;
    kept.into_iter().chain([current]).find(|sets| imported.becomes(&[], &signature(sets)))
}

/// The UV sets that the graph speaks of. `None` if they are lost, but the meshes already have what it needs.
fn graph_sets<'a>(
    job: &Job,
    draft: &mut Draft,
    current: &'a MeshSets,
    kept: Option<&'a MeshSets>,
) -> Result<Option<&'a MeshSets>, Diagnostic> {
    let (origin, now) = (Origin::of(&job.document), signature(current));
    let Some(imported) = origin.as_ref().map(|it| it.signature).filter(|it| it.vertices == now.vertices) else {
        return Ok(kept.or(Some(current)));
    };
    if let Some(sets) = imported_sets(origin.as_ref(), current, kept) {
        return Ok(Some(sets));
    }
    if imported.becomes(&draft.placements, &now) && current.iter().all(|sets| sets.len() >= draft.placements.len()) {
        return Ok(None);
    }
    let cause = "its meshes no longer have the UVs that it was imported with";
    if draft.placements.iter().flatten().any(|placement| *placement != Placement::plain(placement.set)) {
        let help = "export into the unpatched game file, or import the material again from this one";
        return Err(Diagnostic::error(format_args!("{cause}, so its tiling could be applied twice")).with_help(help));
    }
    draft.notes.push(Diagnostic::warning(cause));
    Ok(kept.or(Some(current)))
}
