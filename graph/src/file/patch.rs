//! Edits old text as little as possible to make it say something new.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Source;
use super::print::{Branch, Origin, Tree, key_text};
use super::syntax::{Entry, Form, Shape, Syntax};
use crate::Value;

pub fn apply(source: &Source, new: &Tree) -> String {
    let text = source.text.as_str();
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut patch = Patch { source, text, splices: Vec::new() };
    patch.value(&source.root, new);
    patch.splices.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in patch.splices {
        result += &text[copied..range.start.max(copied)];
        result += &replacement.replace("\r\n", "\n").replace('\n', newline);
        copied = copied.max(range.end);
    }
    result + &text[copied..]
}

struct Patch<'a> {
    source: &'a Source,
    text: &'a str,
    splices: Vec<(Range<usize>, String)>,
}

impl<'a> Patch<'a> {
    fn value(&mut self, old: &Syntax, new: &Tree) {
        match (&old.shape, new) {
            (_, Tree::Leaf(value)) if old.to_value(self.text) == *value => {}
            // A node without fields may be written without brackets.
            (Shape::Leaf(Value::Word(word)), Tree::Group { form: Form::Record(name), entries, .. })
                if word == name && entries.is_empty() => {}
            (Shape::Group { form, entries }, Tree::Group { form: new_form, entries: branches, one_per_line })
                if form == new_form =>
            {
                self.group(old, form, entries, branches, *one_per_line);
            }
            _ => self.splices.push((old.span.clone(), new.print(self.indent(old.span.start)))),
        }
    }

    fn group(&mut self, group: &Syntax, form: &Form, old: &[Entry], new: &[Branch], one_per_line: bool) {
        let mut by_key = FxHashMap::<&str, VecDeque<usize>>::default();
        for (place, entry) in old.iter().enumerate() {
            by_key.entry(&entry.key).or_default().push_back(place);
        }
        let mut kept = vec![false; old.len()];
        let mut added = Vec::new();
        for branch in new {
            let place = match branch.origin {
                Origin::SameKey => by_key.get_mut(branch.key.as_str()).and_then(VecDeque::pop_front),
                Origin::Entry(place) => Some(place),
                Origin::New => None,
            };
            let Some(place) = place else {
                added.push(branch);
                continue;
            };
            let entry = &old[place];
            kept[place] = true;
            if entry.key != branch.key {
                self.splices.push((entry.start..entry.key_end, key_text(&branch.key, form)));
            }
            self.value(&entry.value, &branch.tree);
        }
        let last_kept = kept.iter().rposition(|&kept| kept);
        for (place, entry) in old.iter().enumerate().filter(|&(place, _)| !kept[place]) {
            self.remove(entry, last_kept.is_some_and(|last| last < place));
        }
        let last_kept = last_kept.map(|place| &old[place]);
        let close = group.span.end - 1;
        if self.starts_line(close) || one_per_line && old.is_empty() {
            self.append_lines(close, form, last_kept, &added);
        } else {
            self.append_inline(close, form, last_kept, kept.last() == Some(&false), &added);
        }
    }

    fn remove(&mut self, entry: &Entry, is_trailing: bool) {
        let end = self.comma_after(entry).map_or(entry.end, |comma| comma + 1);
        let rest = self.text[end..].trim_start_matches([' ', '\t']);
        let after_blanks = self.text.len() - rest.len();
        let range = match rest.strip_prefix("\r\n").or(rest.strip_prefix('\n')) {
            Some(next) if self.starts_line(entry.start) => self.line_start(entry.start)..self.text.len() - next.len(),
            None if !is_trailing => entry.start..after_blanks,
            _ => self.text[..entry.start].trim_end_matches([' ', '\t']).len()..end,
        };
        self.splices.push((range, String::new()));
    }

    fn append_lines(&mut self, close: usize, form: &Form, last: Option<&Entry>, added: &[&Branch]) {
        if added.is_empty() {
            return;
        }
        if let Some(last) = last.filter(|last| self.comma_after(last).is_none()) {
            self.insert(last.end, ",".to_owned());
        }
        let outer = self.indent(close);
        let indent = match last {
            Some(last) if self.starts_line(last.start) => self.indent(last.start).to_owned(),
            _ => format!("{outer}    "),
        };
        let lines: String = added.iter().map(|branch| format!("{indent}{},\n", branch.print(form, &indent))).collect();
        if self.starts_line(close) {
            self.insert(self.line_start(close), lines);
        } else {
            self.insert(close, format!("\n{lines}{outer}"));
        }
    }

    fn append_inline(&mut self, close: usize, form: &Form, last: Option<&Entry>, lost_tail: bool, added: &[&Branch]) {
        let added: Vec<_> = added.iter().map(|branch| branch.print(form, self.indent(close))).collect();
        let Some(last) = last else { return self.insert(close, added.join(", ")) };
        self.insert(last.end, added.iter().map(|entry| format!(", {entry}")).collect());
        if let Some(comma) = self.comma_after(last).filter(|_| lost_tail) {
            self.splices.push((comma..comma + 1, String::new()));
        }
    }

    fn insert(&mut self, at: usize, text: String) {
        if !text.is_empty() {
            self.splices.push((at..at, text));
        }
    }

    /// The comma that ends an entry, past any blanks and comments.
    fn comma_after(&self, entry: &Entry) -> Option<usize> {
        let mut rest = &self.text[entry.end..];
        loop {
            rest = rest.trim_start();
            rest = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.split_once('\n')?.1,
                [b'/', b'*', ..] => after_block_comment(rest)?,
                _ => return rest.starts_with(',').then(|| self.text.len() - rest.len()),
            };
        }
    }

    fn line_start(&self, offset: usize) -> usize {
        self.source.line_starts[self.source.line(offset) - 1]
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.text[..offset].trim_end_matches([' ', '\t']).ends_with('\n')
    }

    fn indent(&self, offset: usize) -> &'a str {
        let line = &self.text[self.line_start(offset)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
}

/// What follows the comment that `text` starts with. Block comments nest.
fn after_block_comment(mut text: &str) -> Option<&str> {
    let mut depth = 0;
    loop {
        let at = text.as_bytes().windows(2).position(|pair| pair == b"/*" || pair == b"*/")?;
        depth += if text.as_bytes()[at] == b'/' { 1 } else { -1 };
        text = &text[at + 2..];
        if depth == 0 {
            return Some(text);
        }
    }
}
