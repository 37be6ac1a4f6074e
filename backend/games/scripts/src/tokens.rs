//! Words, numbers and lines, as both languages have them.

use std::fmt::Display;
use std::ops::Range;

use fourpass_graph::{Diagnostic, nearest};

#[derive(Clone, Debug)]
pub struct Token<'a> {
    /// Without its quotes.
    pub text: &'a str,
    /// With them.
    pub span: Range<usize>,
    pub line: usize,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_brace(&self) -> bool {
        matches!(self.text, "{" | "}")
    }

    pub fn error(&self, message: impl Display) -> Diagnostic {
        Diagnostic::error(message).at_line(self.line)
    }

    pub fn warning(&self, message: impl Display) -> Diagnostic {
        Diagnostic::warning(message).at_line(self.line)
    }
}

/// What ends a word, besides a blank or a comment.
#[derive(Clone, Copy, PartialEq)]
pub enum WordEnd {
    /// Whatever is not ASCII, which counts as a blank.
    NonAscii,
    Brace,
}

pub fn split(text: &str, word_end: WordEnd) -> Vec<Token<'_>> {
    let bytes = text.as_bytes();
    // Text from a web page often has no-break spaces.
    let is_no_break =
        |at: usize| bytes[at..].starts_with("\u{a0}".as_bytes()) || bytes[..=at].ends_with("\u{a0}".as_bytes());
    let is_blank =
        |at: usize| bytes[at] <= b' ' || (!bytes[at].is_ascii() && (word_end == WordEnd::NonAscii || is_no_break(at)));
    let is_lone_brace = |at: usize| word_end == WordEnd::Brace && matches!(bytes[at], b'{' | b'}');
    let is_comment = |at: usize| matches!(bytes[at..], [b'/', b'/' | b'*', ..]);
    let ends_line = |at: usize| matches!(bytes[at], b'\n' | b'\r');
    let next = |from: usize, stops: &dyn Fn(usize) -> bool| (from..bytes.len()).find(|&at| stops(at));

    let mut tokens: Vec<Token> = Vec::new();
    let (mut at, mut line) = (0, 1);
    while at < bytes.len() {
        let (end, word) = match bytes[at..] {
            [b'/', b'/', ..] => (next(at, &ends_line), None),
            [b'/', b'*', ..] => (text[at + 2..].find("*/").map(|length| at + length + 4), None),
            _ if is_blank(at) => (Some(at + 1), None),
            [b'"', ..] => {
                let close = next(at + 1, &|at| bytes[at] == b'"' || ends_line(at)).unwrap_or(bytes.len());
                (Some(close + usize::from(bytes.get(close) == Some(&b'"'))), Some(&text[at + 1..close]))
            }
            _ if is_lone_brace(at) => (Some(at + 1), Some(&text[at..=at])),
            _ => {
                let end = next(at, &|at| is_blank(at) || is_comment(at) || is_lone_brace(at));
                (end, Some(&text[at..end.unwrap_or(bytes.len())]))
            }
        };
        let span = at..end.unwrap_or(bytes.len());
        at = span.end;
        match word {
            Some(text) => {
                let starts_line = tokens.last().is_none_or(|last| last.line != line);
                tokens.push(Token { text, span, line, starts_line });
            }
            None => line += span.filter(|&at| ends_line(at) && !bytes[at..].starts_with(b"\r\n")).count(),
        }
    }
    tokens
}

/// A keyword, and what follows it on its line, up to a brace.
pub struct Statement<'a, 't> {
    pub keyword: &'t Token<'a>,
    rest: &'t [Token<'a>],
    taken: usize,
    /// What is wrong with arguments that were read all the same.
    pub doubts: Vec<String>,
    is_foreign: bool,
}

/// Where a statement or a brace stands in its text.
#[derive(Clone, Debug)]
pub struct Placed {
    pub span: Range<usize>,
    pub is_understood: bool,
}

/// What is wrong with a statement is an error if the script is lost, and a warning if only the statement is.
pub type Parsed<T> = Result<T, Diagnostic>;

/// Gives each statement and each brace to `read`, up to the first error. Warnings go to `diagnostics`.
pub fn read_statements(
    mut tokens: &[Token],
    diagnostics: &mut Vec<Diagnostic>,
    mut read: impl FnMut(&mut Statement) -> Parsed<()>,
) -> Parsed<Vec<Placed>> {
    let mut placed = Vec::new();
    while let [keyword, rest @ ..] = tokens {
        let mut statement = Statement { keyword, rest, taken: 0, doubts: Vec::new(), is_foreign: false };
        let result = read(&mut statement);
        tokens = &rest[statement.taken..];
        let span = keyword.span.start..rest[..statement.taken].last().unwrap_or(keyword).span.end;
        placed.push(Placed { span, is_understood: result.is_ok() && !statement.is_foreign });
        let doubts = statement.doubts.iter();
        diagnostics.extend(doubts.map(|doubt| keyword.warning(format_args!("`{}`: {doubt}", keyword.text))));
        match result {
            Err(error) if error.is_error() => return Err(error),
            result => diagnostics.extend(result.err()),
        }
    }
    Ok(placed)
}

impl<'a> Statement<'a, '_> {
    pub fn peek(&self) -> Option<&'a str> {
        self.rest.get(self.taken).filter(|token| !token.starts_line && !token.is_brace()).map(|token| token.text)
    }

    pub fn word(&mut self) -> Option<&'a str> {
        self.peek().inspect(|_| self.taken += 1)
    }

    /// The next word, in lower case, for matching.
    pub fn choice(&mut self) -> Option<String> {
        self.word().map(str::to_ascii_lowercase)
    }

    /// As C reads it: whatever follows the digits is ignored, and a word without any is 0.
    pub fn number(&mut self) -> Option<f64> {
        let word = self.word()?;
        let digits = word.bytes().take(64).take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
        let longest = (1..=digits).rev().find_map(|length| Some((word[..length].parse::<f64>().ok()?, length)));
        let (value, length) = longest.filter(|(value, _)| (*value as f32).is_finite()).unwrap_or_default();
        if length == 0 || !matches!(&word[length..], "" | "f") {
            self.doubts.push(format!("`{word}` is not a number, and counts as {value}"));
        }
        Some(value)
    }

    /// A number, or a word that `table` has a number for.
    pub fn number_or(&mut self, table: &[(&str, f64)]) -> Option<f64> {
        match look_up(table, self.peek()?) {
            Some(number) => self.word().map(|_| number),
            None => self.number(),
        }
    }

    /// How many arguments have been read.
    pub fn taken(&self) -> usize {
        self.taken
    }

    pub fn numbers<const N: usize>(&mut self) -> Option<[f64; N]> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = self.number()?;
        }
        Some(numbers)
    }

    pub fn remaining_words(&mut self) -> Vec<String> {
        std::iter::from_fn(|| self.word()).map(str::to_owned).collect()
    }

    /// A brace that follows what has been read, on the same line.
    pub fn trailing_brace(&self) -> bool {
        self.rest.get(self.taken).is_some_and(|token| token.is_brace() && !token.starts_line)
    }

    /// The whole line of a keyword that is not among `known`. `None` if it is not even a word. `outcome` ends the
    /// warning.
    pub fn foreign<'k>(&mut self, known: impl IntoIterator<Item = &'k str>, outcome: &str) -> Option<String> {
        let word = Some(self.keyword.text)
            .filter(|word| word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_'))?;
        let slip = nearest(word, known).map(|known| format!(" (did you mean `{known}`?)")).unwrap_or_default();
        self.doubts.push(format!("this keyword is unknown here{slip}; it is kept{outcome}"));
        self.is_foreign = true;
        self.remaining_words();
        Some(self.text())
    }

    /// What has been read, to keep as it is.
    pub fn text(&self) -> String {
        let words = std::iter::once(self.keyword).chain(&self.rest[..self.taken]).map(|token| quoted(token.text));
        words.collect::<Vec<_>>().join(" ")
    }
}

/// The value of `word` in a table of keywords, whatever its case.
pub fn look_up<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(known, _)| known.eq_ignore_ascii_case(word)).map(|&(_, value)| value)
}

/// The first keyword of a table that has this value.
pub fn spell<T: PartialEq>(table: &[(&'static str, T)], value: T) -> Option<&'static str> {
    table.iter().find(|(_, known)| *known == value).map(|&(word, _)| word)
}

/// One token.
pub fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && !word.contains(' ') && !word.contains("//") && !word.contains("/*");
    if is_plain { word.to_owned() } else { format!("\"{word}\"") }
}

/// Refuses text that would be more than one token, even in quotes.
pub fn check_word(word: &str, what: &str) -> Result<(), Diagnostic> {
    let is_safe = |letter: char| matches!(letter, ' '..='~') && !"\"{}".contains(letter);
    match word.chars().find(|&letter| !is_safe(letter)) {
        Some(letter) => Err(Diagnostic::error(format_args!("{what} {word:?} holds {letter:?}, which a script cannot"))
            .with_help("use only ASCII letters, digits, `_`, `-` and `/`")),
        None if word.trim().is_empty() => Err(Diagnostic::error(format_args!("{what} is empty"))),
        None => Ok(()),
    }
}

/// A verbatim line, as one statement that opens no block or comment.
pub(crate) fn checked_line(line: &str) -> Result<String, Diagnostic> {
    let tokens = split(line, WordEnd::Brace);
    if tokens.iter().any(|token| token.line > 1) {
        return Err(Diagnostic::error(format_args!("the keyword {line:?} runs over several lines")));
    }
    tokens.iter().filter(|token| !token.text.is_empty()).try_for_each(|token| check_word(token.text, "the keyword"))?;
    Ok(tokens.iter().map(|token| quoted(token.text)).collect::<Vec<_>>().join(" "))
}

/// Numbers as the games store them, with blanks between.
pub fn numbers(values: &[f64]) -> String {
    let stored = |&value: &f64| if value.abs() < 1e-14 { 0.0 } else { value as f32 }.to_string();
    values.iter().map(stored).collect::<Vec<_>>().join(" ")
}

/// A block of statements, a line each.
pub fn block(lines: &[String], indent: &str) -> String {
    let lines: String = lines.iter().map(|line| format!("{indent}\t{line}\n")).collect();
    format!("{indent}{{\n{lines}{indent}}}\n")
}
