//! Putting looks on the shapes of a model.
//!
//! No block is renumbered or removed, since blocks that we cannot read may refer to it. A shape lets go of its old
//! material and is given copies of the new one, so what it shared with other shapes stays as it was.

mod scene;
mod vertices;

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::DAffine3;

use self::scene::Scene;
pub use self::vertices::paint;
use crate::copy::{Copier, Store};
use crate::look::{Layer, Look, is_part};
use crate::model::Model;
use crate::nif::{Body, Extra, Geometry, Layout, Nif, Object, Property, Ref, Shape, Source, kind};
use crate::recipe::{Recipe, SIGNATURE};

const TANGENTS: &str = "Tangent space (binormal & tangent vectors)";
/// In Oblivion's `BSXFlags`.
const ANIMATED: u8 = 1;

pub struct Dressing<'a> {
    /// An index into the model's shapes.
    pub shape: usize,
    pub look: &'a Look,
}

/// A shape without its material.
struct Bare {
    block: Ref,
    shape: Shape,
    /// Without the UV sets that an earlier export made.
    geometry: Geometry,
    /// Its controllers that are no part of a material.
    controllers: Vec<Ref>,
    /// The space that it stands in.
    space: DAffine3,
}

/// A failure comes with the index of its dressing.
pub fn dress(model: Model, dressings: &[Dressing], target: Layout) -> Result<Nif, (usize, String)> {
    let bare = |(index, dressing): (usize, &Dressing)| Bare::of(&model, dressing.shape).map_err(|cause| (index, cause));
    let bare: Vec<_> = dressings.iter().enumerate().map(bare).collect::<Result<_, _>>()?;
    let mut scene = Scene { store: Store::new(model.nif), parents: model.parents };
    for (dressing, bare) in dressings.iter().zip(&bare) {
        scene.unwrap(&model.shapes[dressing.shape].iter().map(|placed| placed.block).collect::<Vec<_>>());
        let mut shape = bare.shape.clone();
        shape.object.named.controller = scene.store.nif.link_chain(&bare.controllers);
        scene.store.nif.replace(bare.block, shape.into());
    }
    scene.shield(&bare.iter().map(|bare| bare.block).collect());
    let users = sweep(&mut scene.store);
    for (index, (dressing, bare)) in dressings.iter().zip(&bare).enumerate() {
        let is_shared = users.get(&bare.shape.data).is_some_and(|&count| count > 1);
        bare.wear(&mut scene, dressing.look, is_shared, target).map_err(|cause| (index, cause))?;
    }
    if target == Layout::Oblivion && dressings.iter().any(|dressing| moves(dressing.look)) {
        flag_as_animated(&mut scene.store);
    }
    Ok(scene.store.nif)
}

fn moves(look: &Look) -> bool {
    look.nif.refs().any(|link| matches!(look.nif.body(link), Body::Controller(_)))
}

/// Frees the blocks that nothing can reach any more, and counts the references to the others.
fn sweep(store: &mut Store) -> HashMap<Ref, usize> {
    let nif = &store.nif;
    let unread = nif.refs().filter(|&link| matches!(nif.body(link), Body::Opaque));
    let mut waiting: Vec<_> = nif.roots.iter().copied().chain(unread).collect();
    let (mut reached, mut users) = (HashSet::new(), HashMap::new());
    while let Some(block) = waiting.pop() {
        if reached.insert(block) {
            let links = nif.possible_links(block);
            links.iter().for_each(|&link| *users.entry(link).or_default() += 1);
            waiting.extend(links);
        }
    }
    // The new material may still show an image that lies inside the file.
    let is_embedded = |link| nif.get::<Source>(link).is_some_and(|source| source.external == 0);
    for link in nif.refs().filter(|&link| !reached.contains(&link) && !is_embedded(link)) {
        store.free.entry(nif.kind(link).to_owned()).or_default().insert(link);
    }
    users
}

fn flag_as_animated(store: &mut Store) {
    let Some(&root) = store.nif.roots.first() else { return };
    let extras = store.nif.body(root).named().map(|named| named.extras.clone()).unwrap_or_default();
    match extras.into_iter().find(|&link| store.nif.kind(link) == kind::FLAGS) {
        Some(flags) => _ = store.nif.edit::<Extra>(flags).map(|flags| flags.value[0] |= ANIMATED),
        None => {
            let flags = store.add(kind::FLAGS, Extra::number("BSX", ANIMATED.into()));
            store.nif.edit::<crate::nif::Node>(root).into_iter().for_each(|root| root.object.named.extras.push(flags));
        }
    }
}

impl Bare {
    fn of(model: &Model, index: usize) -> Result<Self, String> {
        let (nif, placed) = (&model.nif, &model.shapes[index][0]);
        let (mut shape, mut geometry) = (model.shape(placed).clone(), model.geometry(placed)?.clone());
        if let Some((marker, recipe)) = Recipe::on(nif, &shape) {
            let made = recipe.confirmed(&geometry, &geometry).derived;
            while made
                .iter()
                .any(|derived| derived.set as usize + 1 == geometry.uvs.len() && derived.source != derived.set)
            {
                geometry.uvs.pop();
            }
            let extras = &mut shape.object.named.extras;
            extras.retain(|&link| link != marker);
            extras.extend(nif.get::<Extra>(marker).map(|marker| marker.next).filter(|&next| next != Ref::NONE));
        }
        shape.object.properties.retain(|&link| link != Ref::NONE && !is_part(nif.kind(link)));
        let mut controllers = nif.chain(shape.object.named.controller)?;
        controllers.retain(|&link| nif.kind(link) != kind::UV_CONTROLLER);
        let space = model.transforms.get(&model.parents[&placed.block]).copied().unwrap_or_default();
        Ok(Self { block: placed.block, shape, geometry, controllers, space })
    }

    fn wear(&self, scene: &mut Scene, look: &Look, is_shared: bool, target: Layout) -> Result<(), String> {
        let about = scene.store.nif.describe(self.block);
        if let Some(&own) = self.controllers.first().filter(|_| look.layers.len() > 1) {
            let own = scene.store.nif.describe(own);
            return Err(format!("the material needs an overlay, which would not follow {about} as {own} moves it"));
        }
        let inherited = scene.inherited_kinds(self.block);
        let [shape_kind, data_kind] = [self.block, self.shape.data].map(|link| scene.store.nif.kind(link).to_owned());
        let mut copier = Copier::new(&look.nif, &mut scene.store);
        let mut members = Vec::new();
        for (index, layer) in look.layers.iter().enumerate() {
            let (geometry, recipe) =
                vertices::fitted(&self.geometry, look, layer).map_err(|cause| format!("{about} {cause}"))?;
            copier.sets =
                layer.recipe.derived.iter().zip(&recipe.derived).map(|(old, new)| (old.set, new.set)).collect();
            let mut shape = if index == 0 { self.shape.clone() } else { self.overlay(index) };
            let block = if index == 0 { self.block } else { copier.to.add(&shape_kind, shape.clone()) };
            mark(copier.to, &mut shape.object, &recipe);
            let has_tangents =
                |&link: &Ref| copier.to.nif.get::<Extra>(link).is_some_and(|it| it.name == TANGENTS.as_bytes());
            if target == Layout::Oblivion
                && !geometry.uvs.is_empty()
                && !shape.object.named.extras.iter().any(has_tangents)
            {
                shape
                    .object
                    .named
                    .extras
                    .push(copier.to.add(kind::BINARY, Extra::new(TANGENTS, vertices::tangent_space(&geometry))));
            }
            let mut chain = copier.controllers(&layer.controllers, block);
            chain.extend(self.controllers.iter().filter(|_| index == 0));
            shape.object.named.controller = copier.to.nif.link_chain(&chain);
            shape.object.properties.extend(properties(&mut copier, look, layer, &inherited)?);
            match copier.to.nif.get::<Geometry>(shape.data) {
                Some(old)
                    if index == 0
                        && (&old.uvs, &old.colors, &old.normals)
                            == (&geometry.uvs, &geometry.colors, &geometry.normals) => {}
                _ if index == 0 && !is_shared => copier.to.nif.replace(shape.data, geometry.into()),
                _ => shape.data = copier.to.add(&data_kind, geometry),
            }
            copier.to.nif.replace(block, shape.into());
            let effects =
                layer.effects.iter().filter_map(|&link| copier.effect(link, |own| self.space.inverse() * own));
            members.push((block, effects.collect()));
        }
        scene.wrap(members, look.layout() == Layout::Morrowind && moves(look));
        Ok(())
    }

    fn overlay(&self, index: usize) -> Shape {
        let own = &self.shape.object;
        let mut object = Object::named([&own.named.name[..], format!(" overlay {index}").as_bytes()].concat());
        object.copy_place(own);
        object.properties.clone_from(&own.properties);
        Shape { object, shader: None, ..self.shape }
    }
}

fn mark(store: &mut Store, object: &mut Object, recipe: &Recipe) {
    let mut marker = Extra::new(SIGNATURE, recipe.to_string().into());
    if store.nif.layout() == Layout::Morrowind {
        marker.next = object.named.extras.pop().unwrap_or_default();
    }
    object.named.extras.push(store.add(kind::TEXT, marker));
}

/// The layer's properties, and a neutral one for each that the shape would otherwise inherit.
fn properties(copier: &mut Copier, look: &Look, layer: &Layer, inherited: &[String]) -> Result<Vec<Ref>, String> {
    let own = layer.properties.iter().map(|&link| (look.nif.kind(link), Some(link)));
    // In the order of a look that is lifted from a model, so that carrying one over changes nothing.
    let by_kind: BTreeMap<_, _> = inherited.iter().map(|kind| (kind.as_str(), None)).chain(own).collect();
    let mut properties = Vec::new();
    for (kind, own) in by_kind {
        match own {
            Some(link) => properties.push(copier.property(link)?),
            None => properties.extend(Property::neutral(kind).map(|neutral| copier.to.add(kind, neutral))),
        }
    }
    Ok(properties)
}
