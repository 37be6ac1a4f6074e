//! Colours for shader text. The four languages are alike enough for one set of rules.

use std::ops::Range;

use iced::advanced::text::highlighter::{Format, Highlighter};
use iced::{Color, Font, Theme};

use crate::theme;

const KEYWORDS: &str = "break const constant continue else fn for if in inline layout let loop out return static \
    struct switch uniform using var void while";

pub struct Syntax {
    line: usize,
}

pub fn format(color: &Color, _: &Theme) -> Format<Font> {
    Format { color: Some(*color), font: None }
}

fn spans(line: &str) -> Vec<(Range<usize>, Color)> {
    let code = line.split("//").next().unwrap_or(line);
    let (mut spans, mut start) = (Vec::new(), 0);
    for piece in code.split_inclusive(|letter: char| !letter.is_alphanumeric() && !"_@#".contains(letter)) {
        let word = piece.trim_end_matches(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let color = match word.chars().next() {
            Some('0'..='9') => Some(theme::pass(2)),
            Some('@' | '#') => Some(theme::GOOD),
            Some(_) if KEYWORDS.split(' ').any(|keyword| keyword == word) => Some(theme::pass(3)),
            Some(_) if piece.ends_with('(') => Some(theme::ACCENT),
            _ => None,
        };
        spans.extend(color.map(|color| (start..start + word.len(), color)));
        start += piece.len();
    }
    spans.extend((code.len() < line.len()).then_some((code.len()..line.len(), theme::FAINT)));
    spans
}

impl Highlighter for Syntax {
    type Settings = ();
    type Highlight = Color;
    type Iterator<'a> = std::vec::IntoIter<(Range<usize>, Color)>;

    fn new((): &()) -> Self {
        Self { line: 0 }
    }

    fn update(&mut self, (): &()) {}

    fn change_line(&mut self, line: usize) {
        self.line = self.line.min(line);
    }

    fn highlight_line(&mut self, line: &str) -> Self::Iterator<'_> {
        self.line += 1;
        spans(line).into_iter()
    }

    fn current_line(&self) -> usize {
        self.line
    }
}
