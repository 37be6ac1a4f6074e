//! The nodes that a material needs round its shape: to hold its effects and overlays, and to play its motion.

use std::collections::BTreeSet;

use crate::model::{Model, Placed};
use crate::nif::{Body, Effect, Node, Object, Ref, kind};
use crate::vertex_needs::SIGNATURE;

/// What a real self-playing node has.
const PLAYING_FLAGS: u16 = Object::PLAYS | 0x0A;

impl Model {
    fn node(&self, link: Ref) -> Option<&Node> {
        self.nif.get(link)
    }

    fn is_effect(&self, link: Ref) -> bool {
        self.nif.get::<Effect>(link).is_some()
    }

    /// The nearest first.
    fn ancestors(&self, block: Ref) -> impl Iterator<Item = Ref> {
        let parent = |block: &Ref| self.parents.get(block).copied().filter(|&parent| parent != Ref::NONE);
        std::iter::successors(parent(&block), parent)
    }

    /// Puts `new`, or nothing, where `old` stands.
    fn substitute(&mut self, old: Ref, new: Option<Ref>) {
        let parent = self.parents.get(&old).copied().unwrap_or_default();
        let nif = &mut self.nif;
        let siblings = if parent == Ref::NONE {
            Some(&mut nif.roots)
        } else {
            nif.edit::<Node>(parent).map(|node| &mut node.children)
        };
        if let Some(siblings) = siblings {
            *siblings = siblings.iter().filter_map(|&link| if link == old { new } else { Some(link) }).collect();
        }
        self.parents.extend(new.map(|new| (new, parent)));
    }

    /// The node that we put round `shape`, if it holds nothing else.
    fn holder(&self, shape: Ref) -> Option<Ref> {
        let is_ours = |node: &Node| {
            node.object.named.name.starts_with(SIGNATURE.as_bytes())
                && node.children.iter().all(|&child| child == shape || self.is_effect(child))
        };
        self.ancestors(shape).next().filter(|&parent| self.node(parent).is_some_and(is_ours))
    }

    /// Takes away the overlays of a shape, and the nodes that we put round it.
    pub fn strip(&mut self, stacked: &[Placed]) {
        for overlay in stacked[1..].iter().map(|placed| placed.block) {
            self.substitute(self.holder(overlay).unwrap_or(overlay), None);
        }
        while let Some(holder) = self.holder(stacked[0].block) {
            self.substitute(holder, Some(stacked[0].block));
        }
    }

    /// Stops texture effects from reaching `shapes`, by handing them down to all else that they reach.
    pub fn shield(&mut self, shapes: &BTreeSet<Ref>) {
        let mut path = BTreeSet::new();
        for &shape in shapes {
            let new: Vec<_> = self.ancestors(shape).take_while(|node| !path.contains(node)).collect();
            path.extend(new);
        }
        let mut waiting: Vec<_> = self.nif.roots.clone();
        while let Some(parent) = waiting.pop() {
            let Some(node) = self.node(parent).filter(|_| path.remove(&parent)).cloned() else { continue };
            waiting.extend(&node.children);
            let (effects, lights): (Vec<_>, Vec<_>) = node.effects.iter().partition(|&&link| self.is_effect(link));
            if effects.is_empty() {
                continue;
            }
            let mut is_used = false;
            for &child in node.children.iter().filter(|child| !shapes.contains(child)) {
                let is_drawn =
                    matches!(self.nif.body(child), Body::Shape(_)) || self.nif.kind(child).contains("Particle");
                if let Some(below) = self.nif.edit::<Node>(child) {
                    below.effects.splice(..0, effects.iter().copied());
                } else if is_drawn {
                    self.parents.insert(child, parent);
                    let holder = Node { children: vec![child], effects: effects.clone(), ..Node::default() };
                    self.put_in(child, holder, false);
                } else {
                    continue;
                }
                is_used = true;
            }
            if let Some(node) = self.nif.edit::<Node>(parent) {
                node.children.retain(|child| is_used || !effects.contains(child));
                node.effects = lights;
            }
        }
    }

    fn add_node(&mut self, shape: Ref, mut node: Node, plays: bool) -> Ref {
        node.object = Object::named(format!("{SIGNATURE} {shape}").into());
        node.object.flags = if plays { PLAYING_FLAGS } else { node.object.flags };
        self.nif.add(if plays { kind::ANIMATION_NODE } else { kind::NODE }, node)
    }

    /// Puts `node`, which holds `shape`, in its place.
    fn put_in(&mut self, shape: Ref, node: Node, plays: bool) {
        let holder = self.add_node(shape, node, plays);
        self.substitute(shape, Some(holder));
        self.parents.insert(shape, holder);
    }

    /// `members` are a shape and its overlays, each with its effects.
    pub fn wrap(&mut self, members: Vec<(Ref, Vec<Ref>)>, must_play: bool) {
        let shape = members[0].0;
        let player = self.ancestors(shape).find(|&node| self.nif.kind(node) == kind::ANIMATION_NODE);
        let is_played =
            player.and_then(|node| self.node(node)).is_some_and(|node| node.object.flags & Object::PLAYS != 0);
        // An effect reaches all that lies under its node.
        let own_node = |(shape, effects): &(Ref, Vec<Ref>)| Node {
            children: [&effects[..], &[*shape]].concat(),
            effects: effects.clone(),
            ..Node::default()
        };
        let node = match &members[..] {
            [(_, effects)] if effects.is_empty() && (is_played || !must_play) => return,
            [only] => own_node(only),
            _ => {
                let child = |member: &(Ref, Vec<Ref>)| {
                    if member.1.is_empty() { member.0 } else { self.add_node(member.0, own_node(member), false) }
                };
                Node { children: members.iter().map(child).collect(), ..Node::default() }
            }
        };
        self.put_in(shape, node, must_play && !is_played);
    }

    /// The kinds of property that reach `shape` from above.
    pub fn inherited_kinds(&self, shape: Ref) -> BTreeSet<String> {
        let nodes = self.ancestors(shape).filter_map(|node| self.node(node));
        nodes.flat_map(|node| &node.object.properties).map(|&link| self.nif.kind(link).to_owned()).collect()
    }
}
