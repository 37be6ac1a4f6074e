//! The pass meter.

use fourpass_graph::ir::Input;
use fourpass_kit::Game;
use iced::widget::{mouse_area, row, tooltip::Position::Top};
use iced::{Center, Element, Rectangle};

use super::Message;
use crate::tab::Tab;
use crate::theme;
use crate::widget;
use crate::widget::control::{Control, Drawing};
use crate::widget::paint::{Painter, TextStyle};

/// More passes than this are told in words alone.
const MOST_PIPS: usize = 10;

/// "3 of 4 passes", with as much of texture memory and error as fits in `spare` pixels.
pub fn meter<'a>(tab: &'a Tab, game: &dyn Game, spare: f32) -> Element<'a, Message> {
    let Some(reading) = tab.reading.as_deref() else { return widget::caption("Measuring…").into() };
    let most = reading.fit.as_ref().map_or(game.target().max_passes, |fit| fit.max_passes);
    let verdict = match reading.passes {
        Some(passes) if reading.fits || passes > most => {
            format!("{passes} of {}", widget::count(most, "pass", "passes"))
        }
        _ if reading.fits => "As imported".to_owned(),
        _ if !reading.offers.is_empty() => "No exact fit".to_owned(),
        _ if reading.diagnostics.is_empty() => "Has errors".to_owned(),
        _ => "Does not fit".to_owned(),
    };
    let color = match (tab.is_measured(), reading.fits) {
        (false, _) => theme::DIM,
        (true, true) if reading.offers.is_empty() => theme::TEXT,
        (true, _) => theme::WARNING,
    };
    let used = reading.passes.unwrap_or_default();
    // The pass that applies the scene's light is not counted, but it does take a place.
    let is_lit = reading.fit.as_ref().is_some_and(|fit| fit.has_light_pass());
    let count = used.max(most).min(MOST_PIPS);
    let pips = move |painter: &mut Painter, bounds: Rectangle| {
        for pip in 0..count {
            let color = if pip == used && is_lit {
                theme::DIM
            } else if pip >= used {
                theme::HOVER
            } else if pip < most {
                theme::pass(pip)
            } else {
                theme::ERROR
            };
            painter.fill(Rectangle { x: bounds.x + pip as f32 * 8.0, width: 6.0, ..bounds }, color, 2);
        }
    };
    let trial = reading.trial.as_ref();
    let is_from_import = reading.fit.is_none() && reading.fits && used > 0;
    // The game's own record has its lightmap as a pass like any other.
    let counts_light = is_from_import && reading.drawn.as_ref().is_some_and(|it| it.program.reads(Input::Lightmap));
    let figures = [
        counts_light.then(|| "one is the light".to_owned()),
        is_lit.then(|| "+ light".to_owned()),
        reading.fit.as_ref().map(|fit| widget::bytes(fit.texture_bytes)),
        is_from_import.then(|| "from the import".to_owned()),
        tab.accepted_offer().map(|offer| format!("{}% alike", offer.approximation.likeness.percent())),
        reading.error.map(|error| format!("{:.1}/255 off", error.mean)),
        trial.and_then(|trial| trial.shadow_error).map(|error| format!("in shadow {:.1}", error.mean)),
    ];
    let figures: Vec<_> = figures.into_iter().flatten().collect();
    let fits = |text: &String| TextStyle::new(theme::SMALL, theme::DIM).width(text) <= spare;
    let figures = (0..figures.len()).map(|left_out| figures[left_out..].join(" · ")).find(fits);
    let help = match (trial, reading.error.filter(|_| reading.fits)) {
        (Some(trial), _) => widget::prose(&trial.verdict) + ".",
        (None, Some(error)) => format!(
            "The game's picture differs from the graph's by a mean of {:.2} and at most {:.0}, in steps of 1/255.",
            error.mean, error.max
        ),
        (None, None) if !reading.offers.is_empty() => "Click for the nearest fits.".to_owned(),
        (None, None) => "Click for what stands in the way.".to_owned(),
    };
    let line = row![Drawing(pips).sized(count as f32 * 8.0, 14), widget::line(verdict).color(color)]
        .push(figures.map(|text| widget::caption(text).wrapping(iced::widget::text::Wrapping::None)));
    widget::hint_at(Top, mouse_area(line.spacing(8).align_y(Center)).on_press(Message::ClickedMeter), help)
}
