//! What the user is asked on the way to an export.

use fourpass_graph::Diagnostic;

use super::{Cause, Context, Event, FOLDER, Message};
use crate::popup::Prompt;
use crate::popup::search::{Item, Search};
use crate::store::project::is_own_archive;
use crate::tab::Tab;
use crate::widget;

pub(super) fn ask_for_folder(id: u64, cause: Cause, context: &Context) -> Option<Event> {
    let start = context.tabs.get(id)?.project.likely_export_folder(context.settings);
    Some(Event::Ask(Prompt::path(FOLDER, start, move |folder| Message::Folder(id, folder, cause))))
}

/// An older reading may name an archive that no longer wins. The export then finds the right one.
pub(super) fn ask_ahead(tab: &Tab) -> Option<Event> {
    ask_to_override(tab).filter(|_| tab.is_measured())
}

/// `None` unless the game would draw another file's material instead.
pub(super) fn ask_to_override(tab: &Tab) -> Option<Event> {
    let (_, file) = tab.rival()?;
    let name = file.file_name().unwrap_or_default().display();
    let (whose, effect) = match is_own_archive(&file) {
        true => ("your earlier export", "Overriding changes the material in it."),
        false => (
            "the game's material",
            "Overriding writes a file of your own that wins over it, and changes none of the game's. \
             Delete yours to have the game as it was.",
        ),
    };
    let detail = format!(
        "{name} has a material of the same name, and the game would draw that one.\n\n{effect}\n\n\
         To have both, cancel, and give yours another Name in the inspector."
    );
    let answers = vec![("Override", Message::Into(tab.id(), file))];
    Some(Event::Ask(Prompt::Question { title: format!("Override {whose}?"), detail, answers }))
}

/// `None` unless the material has no exact fit, and none has been accepted.
pub fn offer_the_nearest<Action>(tab: &Tab, accept: impl FnOnce(String) -> Action) -> Option<Prompt<Action>> {
    let nearest = tab.offers().first().filter(|_| tab.awaits_a_choice_of_fit())?;
    let detail = format!(
        "{} cannot draw this graph exactly. The preview compares it with the nearest fit: {}.\n\n\
         The choice is saved with the material. To compare other fits, cancel, and point at their cards.",
        widget::game_title(tab.project.game()?),
        nearest.approximation.words(),
    );
    let answers = vec![("Accept and export", accept(nearest.method.clone()))];
    Some(Prompt::Question { title: "Export the nearest fit?".to_owned(), detail, answers })
}

pub(super) fn ask_to_replace(id: u64, clash: &Diagnostic) -> Event {
    Event::Ask(offer_to_replace(clash, Message::Export(id, Cause::AskedToReplace), Message::AskFolder(id)))
}

pub fn offer_to_replace<Action>(clash: &Diagnostic, replace: Action, elsewhere: Action) -> Prompt<Action> {
    Prompt::Question {
        title: "Replace the other material's export?".to_owned(),
        detail: format!(
            "{}.\n\nReplacing it changes only what was exported. The other material's own file stays as it is.",
            widget::prose(&clash.message)
        ),
        answers: vec![("Replace", replace), ("Export to…", elsewhere)],
    }
}

pub(super) fn ask_for_game(tab: Option<u64>, context: &Context, next: Option<Message>) -> Event {
    let current = match tab.and_then(|id| context.tabs.get(id)) {
        Some(tab) => tab.project.target.as_deref(),
        None => context.settings.target.as_deref(),
    };
    Event::Ask(game_list(current, |target| Message::Game { tab, target, next: next.clone().map(Box::new) }))
}

pub fn game_list<Action: Clone>(
    current: Option<&str>,
    choose: impl Fn(Option<&'static str>) -> Action,
) -> Prompt<Action> {
    let mut items = Vec::new();
    let mut chosen = 0;
    for target in fourpass_workshop::games().map(|game| game.target()) {
        if Some(target.name) == current {
            chosen = items.len();
        }
        let help = format!("Up to {}.", widget::count(target.max_passes, "pass", "passes"));
        items.push(Item { help, ..Item::new(target.title, target.name, choose(Some(target.name))) });
    }
    if current.is_some() {
        items.push(Item::new("No game", "", choose(None)));
    }
    Prompt::Search(Search::new("Choose a game", items).at(chosen), None)
}
