//! The pass meter and the pass strip.

use fourpass_passes::{Game, Map, Pass};
use iced::widget::{button, column, container, image, row, scrollable};
use iced::{Center, Element, Fill, Rectangle, border};

use super::{Context, Event, Message};
use crate::command::Command;
use crate::theme;
use crate::widget::control::{Control, Drawing};
use crate::widget::paint::{Painter, shortened};
use crate::widget::{self};
use crate::worker::fitting::Reading;

/// More passes than this are told in words alone.
const MOST_PIPS: usize = 10;

fn bytes(count: usize) -> String {
    if count < 1 << 20 {
        format!("{} KiB", count.div_ceil(1024))
    } else {
        format!("{:.1} MiB", count as f64 / f64::from(1 << 20))
    }
}

/// "3 of 4 passes", texture memory and error.
pub fn meter<'a>(context: Context<'a>, game: &dyn Game) -> Element<'a, Message> {
    let Some(reading) = context.tab.reading.as_deref() else { return widget::caption("Measuring…").into() };
    let most = reading.fit.as_ref().map_or(game.target().max_passes, |fit| fit.max_passes);
    let verdict = match reading.passes {
        Some(passes) if reading.fits || passes > most => {
            format!("{passes} of {}", widget::count(most, "pass", "passes"))
        }
        _ if reading.fits => "As imported".to_owned(),
        _ if reading.diagnostics.is_empty() => "Has errors".to_owned(),
        _ => "Does not fit".to_owned(),
    };
    let color = match (reading.stamp == context.tab.stamp, reading.fits) {
        (false, _) => theme::DIM,
        (true, true) => theme::TEXT,
        (true, false) => theme::WARNING,
    };
    let used = reading.passes.unwrap_or_default();
    let count = used.max(most).min(MOST_PIPS);
    let pips = move |painter: &mut Painter, bounds: Rectangle| {
        for pip in 0..count {
            let color = if pip >= used {
                theme::HOVER
            } else if pip < most {
                theme::pass(pip)
            } else {
                theme::ERROR
            };
            painter.fill(Rectangle { x: bounds.x + pip as f32 * 8.0, width: 6.0, ..bounds }, color, 2);
        }
    };
    let memory = reading.fit.as_ref().map(|fit| bytes(fit.texture_bytes));
    let figures: Vec<_> = memory.into_iter().chain(reading.error.map(|it| format!("error {:.1}", it.mean))).collect();
    let help = match reading.error.filter(|_| reading.fits) {
        Some(error) => format!(
            "The game's picture differs from the graph's by a mean of {:.2} and at most {:.0}, in steps of 1/255.",
            error.mean, error.max
        ),
        None => "The Problems list says what stands in the way.".to_owned(),
    };
    let line = row![Drawing(pips).sized(count as f32 * 8.0, 14), widget::line(verdict).color(color)]
        .push(widget::caption(figures.join(" · ")).wrapping(iced::widget::text::Wrapping::None));
    widget::hint(line.spacing(8).align_y(Center), help)
}

pub fn strip<'a>(context: Context<'a>, is_cumulative: bool) -> Element<'a, Message> {
    let reading = context.tab.reading.as_deref();
    let Some((reading, fit)) = reading.and_then(|reading| Some((reading, reading.fit.as_ref()?))) else {
        return match (context.game, reading) {
            (None, _) => {
                let choose =
                    widget::action("Choose a game", Event::Command(Command::ChooseGame).into()).style(theme::primary);
                container(
                    column![widget::caption("See how a game will draw this material, pass by pass."), choose]
                        .spacing(10)
                        .align_x(Center),
                )
                .center(Fill)
                .into()
            }
            (_, None) => super::notice("Measuring…"),
            (_, Some(reading)) if reading.fits => {
                super::notice("Unedited, this material is written just as it was imported.")
            }
            _ => super::problems(context.tab),
        };
    };
    let modes = column![
        widget::segment("Alone", !is_cumulative, Message::Cumulative(false)).width(Fill),
        widget::segment("So far", is_cumulative, Message::Cumulative(true)).width(Fill),
    ];
    let cards =
        fit.stack.passes.iter().enumerate().map(|(index, pass)| card(context, reading, index, pass, is_cumulative));
    let cards = scrollable(row(cards).spacing(8).padding(iced::padding::bottom(10)))
        .direction(scrollable::Direction::Horizontal(widget::thin_scrollbar()))
        .style(theme::scroll);
    row![modes.spacing(2).width(62), cards.width(Fill)].spacing(10).padding(iced::padding::all(8).bottom(0)).into()
}

fn card<'a>(
    context: Context<'a>,
    reading: &'a Reading,
    index: usize,
    pass: &'a Pass,
    is_cumulative: bool,
) -> Element<'a, Message> {
    let is_shown = context.tab.stage.pass.is_some_and(|(shown, _)| shown == index);
    let (map, size) = match &pass.map {
        Map::White => ("Plain colour".to_owned(), String::new()),
        Map::Lightmap => ("The lightmap".to_owned(), String::new()),
        Map::Image(image) => {
            let ((width, height), frames) = (image.pixels.size(), image.pixels.layers());
            let note = if frames > 1 {
                format!(" × {frames}")
            } else if image.source.is_none() {
                " baked".to_owned()
            } else {
                String::new()
            };
            (shortened(&image.label, 15), format!("{width} × {height}{note}"))
        }
    };
    let facts = column![
        widget::line(format!("Pass {}", index + 1)).color(theme::pass(index)),
        widget::line(widget::prose(&pass.combine.to_string())),
        widget::caption(map),
        widget::caption(size),
    ];
    let picture = reading
        .pictures
        .get(index)
        .map(|both| image(&both[usize::from(is_cumulative)]).width(72).height(72).border_radius(3));
    let style = move |theme: &_, status| button::Style {
        background: Some(if status == button::Status::Active { theme::RAISED } else { theme::FIELD }.into()),
        border: border::rounded(6).color(theme::pass(index)).width(if is_shown { 2 } else { 0 }),
        ..theme::plain(theme, status)
    };
    let shown = Event::ShowedPass((!is_shown).then_some((index, is_cumulative)));
    let card = button(row![picture, facts.width(92).clip(true)].spacing(8).align_y(Center)).padding(6).style(style);
    widget::hint(
        card.on_press(shown.into()),
        format!("{}\nFrom {}", pass.summary().join("\n"), shortened(&pass.nodes.join(", "), 200)),
    )
}
