//! A control for every [`Kind`] of field.

use fourpass_graph::ir::Input;
use fourpass_graph::{Fallback, Field, Fields, Kind, Link, PathKind, PortType, Value, Vector};
use iced::widget::text::Wrapping;
use iced::widget::tooltip::Position::Left;
use iced::widget::{Column, button, checkbox, column, container, image, row, space};
use iced::{Center, Element, Fill};

use super::number::{self, Number};
use super::{Context, Event, Inspector, Message, color};
use crate::edit::address::Address;
use crate::edit::{paths, wiring};
use crate::theme;
use crate::widget::entry::Entry;
use crate::widget::paint::shortened;
use crate::widget::{self, Icon};

const LABEL_WIDTH: f32 = 112.0;
/// Of what a section holds.
const INDENT: f32 = 10.0;
const WIDTHS: [&str; 4] = ["Num", "XY", "RGB", "RGBA"];
pub const SPACING: f32 = 4.0;

#[derive(Clone, Copy)]
pub struct Form<'a> {
    pub inspector: &'a Inspector,
    pub context: Context<'a>,
}

/// One field with its value.
#[derive(Clone)]
pub struct Slot<'a> {
    pub address: Address,
    pub label: String,
    pub field: Field,
    /// That of the field, unless a subgraph's file gives its own.
    pub help: &'a str,
    pub value: Option<&'a Value>,
}

/// `Wrap u` for `wrap_u`.
pub fn label(name: &str) -> String {
    let word = |word| match word {
        "u" | "v" | "uv" | "id" => word.to_uppercase(),
        _ => word.to_owned(),
    };
    widget::prose(&name.split('_').map(word).collect::<Vec<_>>().join(" "))
}

/// What paint programs call one of the `words` of a choice, where the games' name is another.
pub fn other_names(word: &str, words: &[&str]) -> &'static [&'static str] {
    match word {
        "Modulate" => &["multiply"],
        "Modulate2x" => &["multiply 2x"],
        "Alpha" if words.contains(&"Modulate") => &["normal", "mix", "over"],
        _ => &[],
    }
}

/// One line of a choice's list.
#[derive(Clone, Copy, PartialEq)]
struct Word {
    word: &'static str,
    other_name: Option<&'static str>,
}

impl std::fmt::Display for Word {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.other_name {
            Some(other_name) => write!(f, "{} ({other_name})", self.word),
            None => f.write_str(self.word),
        }
    }
}

/// Fields that few materials set, which would push the others out of sight.
#[rustfmt::skip]
const RARE: &[&str] = &[
    "game_path", "wrap_u", "wrap_v", "filter", "mip_bias", "team_color", "affect_alpha", "render_target", "ignore_alpha",
    "alpha_test", "alpha_reference", "clamp_position", "mirror", "mask", "translation", "rotation", "normalize", "local",
    "inside_out", "depth_write", "depth_test", "color_write", "alpha_write", "draw_order", "z_bias", "texture_size",
    "entity_color",
];

pub fn is_rare(field: &Field) -> bool {
    RARE.contains(&field.name)
}

/// Blend factors are read only under the mode `Factors`, and would only confuse elsewhere.
pub fn matters(field: &Field, fields: Option<&Fields>) -> bool {
    let reads_it =
        |(name, value): (&str, &Value)| name == field.name || matches!(value, Value::Word(word) if word == "Factors");
    !matches!(field.name, "source_factor" | "destination_factor")
        || fields.is_some_and(|fields| fields.iter().any(reads_it))
}

impl<'a> Slot<'a> {
    pub fn new(address: Address, field: &Field, fields: Option<&'a Fields>) -> Self {
        let label = field.title.map_or_else(|| label(field.name), str::to_owned);
        Self {
            address,
            label,
            field: *field,
            help: field.help,
            value: fields.and_then(|fields| fields.get(field.name)),
        }
    }

    fn shown(&self) -> Option<Value> {
        self.value.cloned().or_else(|| self.field.default_value())
    }

    fn setter<T: Into<Value>>(&self) -> impl Fn(T) -> Message + use<T> {
        let address = self.address.clone();
        move |value| Message::set(&address, Some(value.into()))
    }

    /// The label, the control, and a button that resets it.
    pub fn line(&self, control: impl Into<Element<'a, Message>>) -> Element<'a, Message> {
        let name = widget::line(self.label.clone()).wrapping(Wrapping::WordOrGlyph);
        let name = name.color(if self.value.is_some() { theme::TEXT } else { theme::DIM });
        let help = format!("{}: {}", self.label, widget::prose(self.help));
        let reset = match self.value {
            Some(Value::Text(_)) if self.field.is_port() => {
                widget::tool(Icon::Close, "Disconnect", Message::set(&self.address, None))
            }
            Some(_) => widget::tool(Icon::Reset, "Reset to the default", Message::set(&self.address, None)),
            None => space().width(theme::CONTROL).height(theme::CONTROL).into(),
        };
        let name = widget::hint_at(Left, container(name).width(LABEL_WIDTH).clip(true), help);
        row![name, container(control).width(Fill), reset].spacing(3).align_y(Center).into()
    }

    pub fn text_entry(&self) -> Entry<'a, Message> {
        let address = self.address.clone();
        let is_path = matches!(self.field.kind, Kind::Path(_));
        Entry::new(self.value.and_then(Value::as_text).unwrap_or_default(), move |text| {
            let text = if is_path { text.trim().trim_matches('"').replace('\\', "/") } else { text };
            Message::set(&address, (!text.is_empty()).then(|| text.into()))
        })
    }
}

impl<'a> Form<'a> {
    pub fn record(self, address: &Address, definitions: &[Field], value: Option<&'a Value>) -> Column<'a, Message> {
        let slot = |field: &Field| Slot::new(address.field(field.name), field, value.and_then(Value::as_record));
        let shown = definitions.iter().filter(|field| matters(field, value.and_then(Value::as_record)));
        self.fields(shown.map(slot).collect())
    }

    /// The usual fields, then the rare ones folded away, then the sections.
    pub fn fields(self, mut slots: Vec<Slot<'a>>) -> Column<'a, Message> {
        if let Some(game) = self.context.game {
            slots.retain(|slot| !fourpass_workshop::is_section_of_others(slot.field.name, game));
        }
        let is_rare = |slot: &Slot| is_rare(&slot.field);
        let folds = slots.iter().filter(|slot| is_rare(slot)).count() > 2;
        let (rare, rest): (Vec<_>, Vec<_>) = slots.into_iter().partition(|slot| folds && is_rare(slot));
        let (sections, usual): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|slot| matches!(slot.field.kind, Kind::Record(_)));
        let set: Vec<_> = rare.iter().filter(|slot| slot.value.is_some()).map(|slot| &*slot.label).collect();
        let more = Slot {
            // One address for all, so that it stays open from node to node.
            address: Address::new(None, "more"),
            label: if set.is_empty() { "More".to_owned() } else { shortened(&format!("More: {}", set.join(", ")), 48) },
            field: Field::new("", Kind::Text, ""),
            help: "Settings that few materials need.",
            value: rare.iter().find_map(|slot| slot.value),
        };
        let lines = |slots: Vec<Slot<'a>>| slots.into_iter().map(move |slot| self.field(slot));
        let more = folds.then(|| self.section(&more, false, || column(lines(rare)).spacing(SPACING).into()));
        column(lines(usual)).push(more).extend(lines(sections)).spacing(SPACING)
    }

    pub fn field(self, slot: Slot<'a>) -> Element<'a, Message> {
        let control: Element<_> = match (slot.field.kind, slot.value) {
            (Kind::Port(ty, _), Some(Value::Text(link))) => self.link(&slot, ty, link),
            (Kind::Constant(PortType::Any, None), _) => free_numbers(&slot),
            (Kind::Port(ty, _) | Kind::Constant(ty, _), _) => return self.numbers(&slot, ty),
            (Kind::Whole { min, max, .. }, _) => {
                let value = slot.shown().and_then(|value| value.as_vector()).map(|number| number.at(0));
                let range = Some((min as f64, max as f64));
                Number { value, range, is_whole: true, unit: slot.field.unit, ..Number::default() }
                    .view(&slot.address, Value::from)
            }
            (Kind::Flag(_), _) => {
                checkbox(slot.shown() == Some(true.into())).on_toggle(slot.setter()).size(16).style(theme::check).into()
            }
            (Kind::Choice { words, .. }, _) => {
                let (set, shown) = (slot.setter(), slot.shown());
                let line = |&word| Word { word, other_name: other_names(word, words).first().copied() };
                let lines: Vec<_> = words.iter().map(line).collect();
                let chosen =
                    lines.iter().copied().find(|line| matches!(&shown, Some(Value::Word(it)) if it == line.word));
                widget::choose(lines, chosen, move |line| set(Value::Word(line.word.to_owned()))).width(Fill).into()
            }
            (Kind::Text, _) if slot.address.node.is_some() => slot.text_entry().id(super::TEXT_ID).into(),
            (Kind::Text | Kind::Path(PathKind::Game), _) => slot.text_entry().into(),
            (Kind::Path(kind), _) => return self.path(&slot, kind),
            (Kind::List(&item), _) => return self.list(slot, item),
            (Kind::Record(definitions), _) => {
                return self.section(&slot, false, || self.record(&slot.address, definitions, slot.value).into());
            }
        };
        slot.line(control)
    }

    /// A heading that folds its contents away.
    pub fn section(
        self,
        slot: &Slot<'a>,
        starts_open: bool,
        contents: impl FnOnce() -> Element<'a, Message>,
    ) -> Element<'a, Message> {
        let is_open = starts_open != self.inspector.toggled.contains(&slot.address);
        let color = if slot.value.is_some() { theme::TEXT } else { theme::DIM };
        let title = row![
            if is_open { Icon::Down } else { Icon::Right }.view(theme::DIM),
            widget::line(slot.label.clone()).color(color)
        ];
        let heading = button(title.spacing(4).align_y(Center)).width(Fill).padding([3, 0]).style(theme::quiet(false));
        let heading =
            widget::hint_at(Left, heading.on_press(Message::Toggled(slot.address.clone())), widget::prose(slot.help));
        let contents = is_open.then(|| container(contents()).padding(iced::padding::left(INDENT)));
        column![widget::rule(theme::RAISED), heading, contents].spacing(SPACING).into()
    }

    fn link(self, slot: &Slot<'a>, ty: PortType, text: &'a str) -> Element<'a, Message> {
        let link = Link::parse(text);
        let (whole, given) = (Link { swizzle: None, ..link }.to_string(), self.context.diagram.type_of(link));
        let name = widget::line(shortened(&whole, 18)).color(theme::mix(theme::port(given), theme::TEXT, 0.3));
        let source = button(name)
            .width(Fill)
            .padding([3, 7])
            .clip(true)
            .style(theme::plain)
            .on_press(Event::Jumped(link.node.into()).into());
        let takes_all = wiring::width(given).is_none_or(|width| ty.accepts(width).is_ok());
        let picks = wiring::swizzles(given, ty).into_iter().map(|(letters, _)| letters);
        let options: Vec<_> = takes_all.then_some("all").into_iter().chain(picks).collect();
        let set = slot.setter();
        let channels = (options.len() > 1).then(|| {
            let pick = move |letters| set(wiring::swizzled(&whole, Some(letters).filter(|&letters| letters != "all")));
            widget::hint_at(
                Left,
                widget::choose(options, Some(link.swizzle.unwrap_or("all")), pick).width(52).style(theme::quiet_picker),
                "Which components to read",
            )
        });
        row![source, channels].spacing(3).into()
    }

    fn numbers(self, slot: &Slot<'a>, ty: PortType) -> Element<'a, Message> {
        let number = Number { range: slot.field.slider, unit: slot.field.unit, ..Number::default() };
        let Some(vector) = slot.shown().and_then(|value| value.as_vector()) else {
            let placeholder = fallback(slot.field.kind);
            return slot.line(match ty {
                PortType::Number | PortType::Any => Number { placeholder, ..number }.view(&slot.address, Value::from),
                _ => {
                    let start = if ty == PortType::Color { [0.5; 3].into() } else { ty.convert(0.0.into()) };
                    let face = widget::line(placeholder).color(theme::DIM).width(Fill).center();
                    let set = button(face).padding(3).style(theme::plain).on_press(slot.setter()(start));
                    widget::hint(set, "Click to give it a fixed value")
                }
            });
        };
        let is_color = ty == PortType::Color || (ty == PortType::Any && vector.width() > 2);
        let control = match ty {
            _ if is_color => color::swatch(&slot.address, vector),
            _ if slot.field.name == "range" => number.each(&slot.address, ty.convert(vector), &["Min", "Max"]),
            _ => number.each(&slot.address, ty.convert(vector), &["X", "Y", "Z", "W"]),
        };
        let set = slot.setter();
        let widths = (ty == PortType::Any).then(|| {
            let resize = move |name| {
                let ty = PortType::of_width(WIDTHS.iter().position(|width| *width == name).unwrap_or_default() + 1);
                let part =
                    |i: usize| if i == 3 && vector.width() < 4 { 1.0 } else { vector.at(i.min(vector.width() - 1)) };
                set(Vector::from_fn(wiring::width(ty).unwrap_or(1), part))
            };
            widget::hint_at(
                Left,
                widget::choose(WIDTHS, Some(WIDTHS[vector.width() - 1]), resize).width(60).style(theme::quiet_picker),
                "A number, a pair or a colour",
            )
        });
        let picker = (is_color && self.inspector.toggled.contains(&slot.address)).then(|| {
            let picker = container(color::picker(&slot.address, vector, ty == PortType::Color, self.inspector.hsv));
            let is_newest = self.inspector.newest.as_ref() == Some(&slot.address);
            if is_newest { picker.id(super::NEWEST_PICKER_ID) } else { picker }
        });
        column![slot.line(row![control, widths].spacing(3)), picker].spacing(SPACING).into()
    }

    fn path(self, slot: &Slot<'a>, kind: PathKind) -> Element<'a, Message> {
        let browse = widget::tool(Icon::Folder, "Choose a file", Event::Browsed(slot.address.clone(), kind).into());
        let written = slot.value.and_then(Value::as_text);
        let file = written.map(|path| paths::tidy(&self.context.document.folder().join(path)));
        let picture = file.and_then(|file| Some((self.context.images.get(&file)?, file))).map(|(swatch, file)| {
            let (width, height) = swatch.texture.size();
            let name = shortened(&file.file_name().unwrap_or_default().to_string_lossy(), 20);
            let view = button(image(&swatch.small).width(44).height(44)).padding(2).style(theme::plain);
            row![
                space().width(LABEL_WIDTH - 3.0),
                widget::hint(view.on_press(Event::Viewed(file).into()), "View the image"),
                column![widget::caption(name), widget::caption(format!("{width} × {height}"))].width(Fill).clip(true),
                widget::tool(Icon::Reload, "Reload images", Event::Reloaded.into()),
            ]
            .spacing(6)
            .align_y(Center)
        });
        // The box has room only for the start of a path.
        let name = written.and_then(|path| path.rsplit_once('/')).filter(|_| picture.is_none());
        let name = name.map(|(_, name)| row![space().width(LABEL_WIDTH + 3.0), widget::caption(name)]);
        column![slot.line(row![slot.text_entry(), browse].spacing(3)), picture, name].spacing(SPACING).into()
    }
}

fn free_numbers<'a>(slot: &Slot<'a>) -> Element<'a, Message> {
    let parts = slot
        .value
        .and_then(Value::as_vector)
        .map(|vector| vector.parts().iter().map(|&part| number::show(part)).collect::<Vec<_>>());
    let address = slot.address.clone();
    let entry = Entry::new(parts.unwrap_or_default().join(", "), move |text| match number::parse_vector(&text) {
        None if !text.trim().is_empty() => Event::Refused(format!("“{text}” is not one to four numbers.")).into(),
        vector => Message::set(&address, vector.map(Value::from)),
    });
    entry.placeholder("not set").into()
}

/// What a field with no number of its own reads.
fn fallback(kind: Kind) -> &'static str {
    match kind {
        Kind::Port(_, Fallback::Unset(text)) => text,
        Kind::Port(_, Fallback::Input(Input::Time | Input::EntityTime)) => "time",
        Kind::Port(_, Fallback::Input(Input::Uv(_))) => "the mesh's UVs",
        Kind::Port(_, Fallback::Input(Input::VertexColor)) => "the vertex colour",
        Kind::Port(_, Fallback::Input(_)) => "from the mesh",
        _ => "not set",
    }
}
