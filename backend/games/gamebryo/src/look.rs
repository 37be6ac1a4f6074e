//! A material on its own: the blocks that say how a shape is drawn, in a small file of their own.
//!
//! Importing lifts a look out of a model and draws its graph. Exporting builds one and puts it on a shape.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::copy::{Copier, Store};
use crate::embedded;
use crate::model::{Model, Placed};
use crate::nif::{
    Controller, Drive, Effect, Geometry, Layout, Nif, Node, Object, Property, Ref, Source, State, Texturing, kind,
};
use crate::recipe::Recipe;

/// What one shape is given.
#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub recipe: Recipe,
    pub properties: Vec<Ref>,
    /// Placed in the model's space.
    pub effects: Vec<Ref>,
    /// The shape's UV controllers.
    pub controllers: Vec<Ref>,
}

#[derive(Clone, Debug)]
pub struct Look {
    pub nif: Nif,
    /// The shape, then its overlays.
    pub layers: Vec<Layer>,
    /// What the model had that this does not.
    pub lost: Vec<String>,
}

/// Whether a property of this kind belongs to a look. Others stay on their shape.
pub fn is_part(kind: &str) -> bool {
    Property::neutral(kind).is_some()
}

impl Look {
    pub fn of(model: &Model, stacked: &[Placed]) -> Result<Self, String> {
        let nif = &model.nif;
        let mut store = Store::new(Nif::new(nif.layout()));
        let mut copier = Copier::new(nif, &mut store);
        let (mut layers, unread) = (Vec::new(), Geometry::default());
        let geometry = |placed| model.geometry(placed).unwrap_or(&unread);
        for placed in stacked {
            let shape = model.shape(placed);
            let recipe = Recipe::on(nif, shape).map(|(_, recipe)| recipe).unwrap_or_default();
            let mut properties = placed.properties.clone();
            properties.retain(|&link| is_part(nif.kind(link)));
            properties.sort_by_key(|&link| nif.kind(link));
            let mut chain = nif.chain(shape.object.named.controller)?;
            chain.retain(|&link| nif.kind(link) == kind::UV_CONTROLLER);
            let place = |link| move |own| model.transforms.get(&link).copied().unwrap_or(own);
            layers.push(Layer {
                recipe: recipe.confirmed(geometry(placed), geometry(&stacked[0])),
                properties: properties.into_iter().map(|link| copier.property(link)).collect::<Result<_, _>>()?,
                effects: placed.effects.iter().filter_map(|&link| copier.effect(link, place(link))).collect(),
                controllers: copier.controllers(&chain, Ref::NONE),
            });
            if let Some((name, _)) = &shape.shader {
                let name = crate::nif::text(name);
                copier.lost.push(format!("the game draws it with the shader {name:?}; the graph shows it without"));
            }
        }
        Ok(Self { lost: copier.lost, nif: store.nif, layers })
    }

    pub fn layout(&self) -> Layout {
        self.nif.layout()
    }

    /// Equal for equal looks: a NIF file in Base64, with a node for each layer.
    pub fn record(&self) -> String {
        let mut nif = self.nif.clone();
        // One that was read from a record has its nodes already.
        for layer in &self.layers[nif.roots.len()..] {
            let mut object = Object::named(layer.recipe.to_string().into());
            object.properties.clone_from(&layer.properties);
            object.named.controller = layer.controllers.first().copied().unwrap_or_default();
            let node = nif.push(kind::NODE, Node { object, effects: layer.effects.clone(), ..Node::default() });
            nif.roots.push(node);
        }
        BASE64_STANDARD.encode(nif.write())
    }

    pub fn from_record(record: &str) -> Option<Self> {
        let nif = Nif::read(&BASE64_STANDARD.decode(record).ok()?).ok()?;
        let layer = |&root| {
            let node = nif.get::<Node>(root)?;
            Some(Layer {
                recipe: Recipe::parse(&node.object.named.name)?,
                properties: node.object.properties.clone(),
                effects: node.effects.clone(),
                controllers: nif.chain(node.object.named.controller).ok()?,
            })
        };
        let layers: Vec<_> = nif.roots.iter().map(layer).collect::<Option<_>>()?;
        (!layers.is_empty()).then_some(Self { nif, layers, lost: Vec::new() })
    }

    pub fn property(&self, layer: &Layer, kind: &str) -> Option<&Property> {
        self.nif.get(*layer.properties.iter().find(|&&link| self.nif.kind(link) == kind)?)
    }

    pub fn state(&self, layer: &Layer, kind: &str) -> Option<&State> {
        self.property(layer, kind).map(|property| &property.state)
    }

    pub fn is_on(&self, layer: &Layer, kind: &str) -> bool {
        self.property(layer, kind).is_some_and(|property| property.flags & 1 != 0)
    }

    pub fn texturing(&self, layer: &Layer) -> Option<&Texturing> {
        if let State::Texturing(texturing) = self.state(layer, kind::TEXTURING)? { Some(texturing) } else { None }
    }

    pub fn effects<'a>(&'a self, layer: &'a Layer) -> impl Iterator<Item = &'a Effect> {
        let effects = layer.effects.iter().filter_map(|&link| self.nif.get::<Effect>(link));
        effects.filter(|effect| effect.is_on && effect.map.source != Ref::NONE)
    }

    /// The layer's last running controller that `drives` accepts, which is the one that has its way.
    pub fn controller(&self, layer: &Layer, drives: impl Fn(&Drive) -> bool) -> Option<&Controller> {
        let properties = layer.properties.iter().filter_map(|&link| self.nif.get::<Property>(link));
        let chains = properties.flat_map(|property| self.nif.chain(property.named.controller).unwrap_or_default());
        (chains.chain(layer.controllers.iter().copied()).filter_map(|link| self.nif.get::<Controller>(link)))
            .rfind(|controller| controller.flags & Controller::ACTIVE != 0 && drives(&controller.drive))
    }

    /// Whether it shows an image that lies inside the model that it came from.
    pub fn has_embedded_image(&self) -> bool {
        self.sources().any(|source| embedded::is_name(&crate::nif::text(&source.path)))
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.nif.refs().filter_map(|link| self.nif.get(link))
    }

    /// The textures that it reads on each pixel.
    pub fn passes(&self) -> usize {
        let maps = |layer| self.texturing(layer).map_or(0, |texturing| texturing.slots.iter().flatten().count());
        self.layers.iter().map(|layer| (maps(layer) + layer.effects.len()).max(1)).sum()
    }
}
