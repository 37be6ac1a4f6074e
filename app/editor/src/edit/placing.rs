//! Finding room for nodes on the canvas.

use std::collections::HashSet;
use std::sync::Arc;

use fourpass_graph::layout;
use fourpass_graph::{Document, EditError, OUTPUT};
use iced::{Point, Rectangle, Size, Vector};

use crate::canvas::diagram::{Card, Diagram, HEADER, Shape};

/// Between one column of nodes and the next.
pub const GAP: f32 = 44.0;

pub fn position(point: Point) -> [f64; 2] {
    [point.x, point.y].map(|part| f64::from(part).round())
}

/// The bounds of a frame that holds `area`.
pub fn frame_around(area: Rectangle) -> Rectangle {
    area.expand(iced::padding::all(20).top(20.0 + HEADER))
}

/// Lays the nodes out in columns. Frames go with their nodes, and notes stand in a row above.
pub fn arrange(document: &mut Document, diagram: &Diagram) -> Result<(), EditError> {
    layout::arrange(document);
    let moved = |card: &Card| {
        let [x, y] = document.node(&card.id)?.position?;
        Some(Rectangle::new(Point::new(x as f32, y as f32), card.bounds.size()))
    };
    let (loose, nodes): (Vec<_>, Vec<_>) =
        diagram.cards.iter().partition(|card| matches!(card.shape, Shape::Frame | Shape::Note));
    let around = |keep: &dyn Fn(&Card) -> bool| {
        nodes.iter().filter(|card| keep(card)).filter_map(|card| moved(card)).reduce(|all, one| all.union(&one))
    };
    let mut corner = frame_around(around(&|_| true).ok_or(EditError::NoSuchNode(OUTPUT.to_owned()))?).position();
    let mut positions = Vec::new();
    for card in loose {
        let held = around(&|node| card.shape == Shape::Frame && node.bounds.is_within(&card.bounds));
        let bounds = held.map(frame_around).unwrap_or_else(|| {
            let at = Point::new(corner.x, corner.y - card.bounds.height - 12.0);
            corner.x += card.bounds.width + 12.0;
            Rectangle::new(at, card.bounds.size())
        });
        positions.push((card, bounds));
    }
    positions.into_iter().try_for_each(|(card, bounds)| {
        if bounds.size() != card.bounds.size() {
            document.set(&card.id, "size", position(Point::new(bounds.width, bounds.height)))?;
        }
        document.place(&card.id, position(bounds.position()))
    })
}

/// The nearest corner to `wanted` where a node of this size covers none that `counts`, in `view` if it can be.
pub fn free_spot(
    diagram: &Diagram,
    wanted: Point,
    size: Size,
    view: Rectangle,
    counts: impl Fn(&Card) -> bool,
) -> Point {
    const STEP: f32 = 18.0;
    let area = |at: Point| Rectangle::new(at, size);
    let around = area(wanted).expand(16.0 * STEP + 8.0);
    let near = diagram.cards.iter().filter(|card| card.shape != Shape::Frame && card.bounds.intersects(&around));
    let taken: Vec<_> = near.filter(|card| counts(card)).map(|card| card.bounds.expand(8)).collect();
    let spots = (-16..=16).flat_map(|x| (-16..=16).map(move |y| wanted + Vector::new(x as f32, y as f32) * STEP));
    let cost = |at: &Point| at.distance(wanted) as u32 + if area(*at).is_within(&view) { 0 } else { 150 };
    spots.filter(|at| taken.iter().all(|other| !other.intersects(&area(*at)))).min_by_key(cost).unwrap_or(wanted)
}

/// Where nodes must go for `bounds` to fit between the cards `from` and `to`: what feeds the first gives way to the
/// left, and what the second feeds to the right.
pub fn making_room(diagram: &Diagram, from: &str, bounds: Rectangle, to: &str) -> Vec<(Arc<str>, Point)> {
    let place = |id: &str| diagram.cards.iter().position(|card| &*card.id == id);
    let Some((from, to)) = place(from).zip(place(to)) else { return Vec::new() };
    let (source, user) = (diagram.cards[from].bounds, diagram.cards[to].bounds);
    let left = (bounds.x - GAP - source.x - source.width).min(0.0);
    let right = (bounds.x + bounds.width + GAP - user.x).max(0.0);
    // A wire that runs backwards has no gap to widen, and a small shortfall is not worth a move.
    let sides = [(from, left, true), (to, right, false)];
    let sides = sides.into_iter().filter(|(_, by, _)| by.abs() > GAP / 2.0 && source.x < user.x);
    let moved = sides.flat_map(|(start, by, is_upstream)| {
        let cards = reach(diagram, start, is_upstream).into_iter().map(|place| &diagram.cards[place]);
        cards.map(move |card| (card.id.clone(), card.bounds.position() + Vector::new(by, 0.0)))
    });
    moved.collect()
}

/// A card, and all that wires lead to from it in one direction.
fn reach(diagram: &Diagram, start: usize, is_upstream: bool) -> HashSet<usize> {
    let mut next = vec![Vec::new(); diagram.cards.len()];
    for wire in &diagram.wires {
        let (near, far) = if is_upstream { (wire.to.0, wire.from.0) } else { (wire.from.0, wire.to.0) };
        next[near].push(far);
    }
    let (mut found, mut waiting) = (HashSet::from([start]), vec![start]);
    while let Some(card) = waiting.pop() {
        waiting.extend(next[card].iter().filter(|&&far| found.insert(far)));
    }
    found
}
