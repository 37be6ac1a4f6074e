//! Changes statements in the text of a script, and leaves every other byte as it is.

use std::ops::Range;

use fourpass_graph::Diagnostic;

use crate::verbatim::keyword;
use crate::{Placed, WordEnd, quoted, split};

/// What a line is about. Lines on one topic replace one another.
pub type Topic = fn(&str) -> String;

/// The lines that our writer gives for a part of a script, as it was and as it is to be.
#[derive(Default)]
pub struct Lines {
    pub old: Vec<String>,
    pub new: Vec<String>,
}

/// What is to become of a script.
pub struct Revision {
    pub globals: Lines,
    /// In their new order, each with the block that it has in the text, if it has one.
    pub stages: Vec<(Option<usize>, Lines)>,
    /// The blocks to take out. Those that are in neither list stay.
    pub dropped: Vec<usize>,
    pub global_topic: Topic,
    pub stage_topic: Topic,
}

/// A stage in the text.
struct Block {
    /// With its braces.
    span: Range<usize>,
    statements: Vec<Placed>,
}

type Edit = (Range<usize>, String);

/// The text of one material.
pub struct Source<'a> {
    text: &'a str,
    globals: Vec<Placed>,
    blocks: Vec<Block>,
    /// From its first statement to where a last one would go.
    inside: Range<usize>,
    /// What a global statement starts with, if the text has none to copy.
    indent: &'a str,
    line_end: &'static str,
}

impl<'a> Source<'a> {
    /// `end` is where its statements must stop.
    pub fn new(text: &'a str, statements: &[Placed], end: usize, usual_indent: &'a str) -> Self {
        let (mut globals, mut blocks, mut open) = (Vec::new(), Vec::new(), None);
        for statement in statements.iter().cloned() {
            match (text[statement.span.clone()].trim_matches('"'), &mut open) {
                ("{", _) => open = Some(Block { span: statement.span, statements: Vec::new() }),
                ("}", Some(block)) => {
                    block.span.end = statement.span.end;
                    blocks.extend(open.take());
                }
                (_, Some(block)) => block.statements.push(statement),
                (_, None) => globals.push(statement),
            }
        }
        let start = statements.first().map_or(end, |first| first.span.start);
        let indent = indent_at(text, start).filter(|_| start < end).unwrap_or(usual_indent);
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Self { text, globals, blocks, inside: start..end, indent, line_end }
    }

    /// The first statement of a block that the parser did not understand.
    pub fn unknown_in(&self, block: usize) -> Option<String> {
        let mut statements = self.blocks[block].statements.iter();
        statements.find(|statement| !statement.is_understood).map(|statement| self.line(statement))
    }

    pub fn revised(&self, revision: &Revision) -> Result<String, Diagnostic> {
        let (mut edits, added) = self.replacements(&self.globals, &revision.globals, revision.global_topic);
        edits.push(self.insertion(self.inside.start, &indented(&added, self.indent)));
        edits.extend(revision.dropped.iter().map(|&block| self.removal(self.blocks[block].span.clone())));

        // New stages, and those that move, wait for the next one that stays in its place.
        let (mut waiting, mut last_in_place) = (Vec::new(), None);
        for (place, lines) in &revision.stages {
            let Some(block) = place.map(|place| &self.blocks[place]) else {
                waiting.push(format!("{}{{", self.indent));
                waiting.extend(indented(&lines.new, &format!("{}\t", self.indent)));
                waiting.push(format!("{}}}", self.indent));
                continue;
            };
            let text = self.revised_block(block, lines, revision.stage_topic)?;
            if *place > last_in_place {
                last_in_place = *place;
                edits.push(self.insertion(block.span.start, &std::mem::take(&mut waiting)));
                edits.push((block.span.clone(), text));
            } else {
                edits.push(self.removal(block.span.clone()));
                waiting.push(format!("{}{text}", self.indent));
            }
        }
        edits.push(self.insertion(self.inside.end, &waiting));
        Ok(self.edited(0..self.text.len(), edits))
    }

    fn revised_block(&self, block: &Block, lines: &Lines, topic: Topic) -> Result<String, Diagnostic> {
        for statement in block.statements.iter().filter(|statement| !statement.is_understood) {
            let line = self.line(statement);
            if lines.differ_on(&topic(&line), topic) && !lines.old.contains(&line) {
                return Err(cannot_keep(&line, "the edit needs another line of that kind in its stage"));
            }
        }
        let (mut edits, added) = self.replacements(&block.statements, lines, topic);
        let usual = format!("{}\t", self.indent);
        let indent = block.statements.last().and_then(|last| indent_at(self.text, last.span.start)).unwrap_or(&usual);
        edits.push(self.insertion(block.span.end - 1, &indented(&added, indent)));
        Ok(self.edited(block.span.clone(), edits))
    }

    /// The edits of the statements whose topics have changed, and the new lines that take the place of none.
    fn replacements(&self, statements: &[Placed], lines: &Lines, topic: Topic) -> (Vec<Edit>, Vec<String>) {
        let is_changed = |line: &str| lines.differ_on(&topic(line), topic);
        let mut new: Vec<_> = lines.new.iter().filter(|line| is_changed(line)).cloned().collect();
        let mut old: Vec<_> = lines.old.iter().filter(|line| is_changed(line)).cloned().collect();
        let written: Vec<_> = statements.iter().map(|statement| self.line(statement)).collect();
        let mut edits = Vec::new();
        for (statement, line) in statements.iter().zip(&written).filter(|(_, line)| is_changed(line)) {
            let subject = topic(line);
            // The `map` before an `animMap` draws nothing, and stays.
            let is_frames = |other: &String| keyword(other) == "animmap";
            if keyword(line) == "map"
                && written.iter().skip_while(|&own| own != line).any(is_frames)
                && new.iter().any(is_frames)
            {
                continue;
            }
            let was = take(&mut old, |other| topic(other) == subject);
            let successor = take(&mut new, |other| topic(other) == subject).or_else(|| {
                let is_new_topic = |other: &str| on_topic(&written, &topic(other), topic).is_empty();
                take(&mut new, |other| keyword(other) == keyword(line) && is_new_topic(other))
            });
            // Of several lines on a topic, such as motions, those that stay the same keep their spelling.
            let is_paired = on_topic(&written, &subject, topic).len() == on_topic(&lines.old, &subject, topic).len();
            match successor {
                Some(_) if is_paired && successor == was => {}
                Some(successor) => edits.push(self.replacement(statement.span.clone(), successor)),
                None => edits.push(self.removal(statement.span.clone())),
            }
        }
        (edits, new)
    }

    /// With one blank between words.
    fn line(&self, statement: &Placed) -> String {
        let words = split(&self.text[statement.span.clone()], WordEnd::Brace);
        words.iter().map(|word| quoted(word.text)).collect::<Vec<_>>().join(" ")
    }

    /// Up to and with the line end.
    fn rest_of_line(&self, at: usize) -> &str {
        self.text[at..].split_inclusive('\n').next().unwrap_or_default()
    }

    /// Some keywords swallow the rest of their line, so another keyword than was there gets the line to itself.
    fn replacement(&self, span: Range<usize>, mut line: String) -> Edit {
        let is_followed = !split(self.rest_of_line(span.end), WordEnd::Brace).is_empty();
        let spelt = self.text[span.clone()].split_whitespace().next().unwrap_or_default();
        if spelt.eq_ignore_ascii_case(&keyword(&line)) {
            line.replace_range(..spelt.len(), spelt);
        } else if is_followed {
            line += self.line_end;
        }
        (span, line)
    }

    /// What has its lines to itself takes them along.
    fn removal(&self, span: Range<usize>) -> Edit {
        let rest = self.rest_of_line(span.end);
        match indent_at(self.text, span.start) {
            Some(indent) if rest.trim().is_empty() => (span.start - indent.len()..span.end + rest.len(), String::new()),
            _ => (span, String::new()),
        }
    }

    /// Puts whole lines before the word at `at`.
    fn insertion(&self, at: usize, lines: &[String]) -> Edit {
        let text: String = lines.iter().map(|line| format!("{line}{}", self.line_end)).collect();
        match indent_at(self.text, at) {
            Some(indent) => (at - indent.len()..at - indent.len(), text),
            None if lines.is_empty() => (at..at, text),
            None => (at..at, format!("{}{text}", self.line_end)),
        }
    }

    fn edited(&self, span: Range<usize>, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut copied) = (String::new(), span.start);
        for (range, new) in edits {
            text += &self.text[copied..range.start.max(copied)];
            text += &new;
            copied = range.end.max(copied);
        }
        text + &self.text[copied..span.end]
    }
}

impl Lines {
    fn differ_on(&self, subject: &str, topic: Topic) -> bool {
        on_topic(&self.old, subject, topic) != on_topic(&self.new, subject, topic)
    }
}

/// The refusal of an edit that would lose a line of the imported script.
pub fn cannot_keep(line: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(format_args!("the script's `{line}` would be lost: {cause}"))
        .with_help("make this change in the script and import it again, or remove `origin` to write it afresh")
}

fn on_topic<'l>(lines: &'l [String], subject: &str, topic: Topic) -> Vec<&'l String> {
    lines.iter().filter(|line| topic(line) == subject).collect()
}

fn take(lines: &mut Vec<String>, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let place = lines.iter().position(|line| is_wanted(line))?;
    Some(lines.remove(place))
}

/// The blanks before `at`, if its line has nothing else there.
fn indent_at(text: &str, at: usize) -> Option<&str> {
    let start = text[..at].rfind(['\n', '\r']).map_or(0, |line_end| line_end + 1);
    Some(&text[start..at]).filter(|before| before.trim().is_empty())
}

fn indented(lines: &[String], indent: &str) -> Vec<String> {
    lines.iter().map(|line| format!("{indent}{line}")).collect()
}
