//! The generated shader, to read and copy.

use std::sync::Arc;

use fourpass_shader::Language;
use fourpass_workshop::Loaded;
use iced::widget::text::Wrapping;
use iced::widget::{column, row, space, text_editor};
use iced::{Element, Fill, Font};

use super::syntax::{self, Syntax};
use super::{Event, Message};
use crate::{theme, widget};

const LANGUAGES: [(Language, &str); 4] =
    [(Language::Wgsl, "WGSL"), (Language::Glsl, "GLSL"), (Language::Hlsl, "HLSL"), (Language::Msl, "MSL")];
/// Laying out more would hold up the window. Copy still takes it all.
const MOST_LINES: usize = 1500;

#[derive(Default)]
pub struct Listing {
    pub language: Language,
    pub text: Arc<str>,
    content: text_editor::Content,
}

/// The shader, or why there is none. For a worker.
pub fn generate(loaded: &Loaded, language: Language) -> Arc<str> {
    let Some(material) = loaded.material() else { return "// There is no shader until the errors are mended.".into() };
    fourpass_shader::text(&material.program, &material.surface, language)
        .unwrap_or_else(|error| format!("// {error}"))
        .into()
}

impl Listing {
    pub fn show(&mut self, text: Arc<str>) {
        if text != self.text {
            let rest = text.lines().nth(MOST_LINES).map(|_| "// Copy gives the rest too.");
            let shown: Vec<_> = text.lines().take(MOST_LINES).chain(rest).collect();
            (self.content, self.text) = (text_editor::Content::with_text(&shown.join("\n")), text.clone());
        }
    }

    pub fn perform(&mut self, action: text_editor::Action) {
        if !action.is_edit() {
            self.content.perform(action);
        }
    }

    pub fn view(&self) -> Element<'_, Message> {
        let language =
            |(language, name)| widget::segment(name, language == self.language, Message::Language(language)).into();
        let copy = widget::action("Copy", Event::Copied(self.text.clone()).into());
        let choices = row(LANGUAGES.map(language)).push(space().width(Fill)).push(copy).spacing(2);
        // Only copying is bound, so that every other key stays a command.
        let keys = |press| {
            text_editor::Binding::from_key_press(press).filter(|binding| matches!(binding, text_editor::Binding::Copy))
        };
        let code = text_editor(&self.content).on_action(Message::Read).key_binding(keys).font(Font::MONOSPACE);
        let code = code.size(theme::SMALL).wrapping(Wrapping::None).height(Fill).padding(0).style(theme::code);
        column![choices, code.highlight_with::<Syntax>((), syntax::format)].spacing(8).padding(8).into()
    }
}
