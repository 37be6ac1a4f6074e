//! The command string of a DTX header.

use std::fmt;

pub const ALPHA_REF: &str = "AlphaRef";
pub const DETAIL: &str = "DetailTex";
pub const ENVIRONMENT: &str = "EnvMap";
pub const MASKED_ENVIRONMENT: &str = "EnvMapAlpha";
pub const MIP_BIAS: &str = "MipMapBias";

/// The commands that exclude one another, the strongest first, and the first of their arguments that is a texture.
const SHADERS: [(&str, usize); 8] = [
    (DETAIL, 0),
    (ENVIRONMENT, 0),
    (MASKED_ENVIRONMENT, 0),
    ("EnvBumpMap", 0),
    ("EnvBumpMapNoFallback", 0),
    ("DOT3BumpMap", 0),
    ("DOT3EnvBumpMap", 0),
    ("Effect", 1),
];

/// Each command is its name and then its arguments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commands(Vec<Vec<String>>);

impl Commands {
    /// `;` parts commands, and a blank their words. `"..."` and `(...)` quote a word, and `%` escapes a letter.
    pub fn parse(text: &str) -> Self {
        let mut commands = vec![Vec::new()];
        let (mut word, mut closer) = (String::new(), None);
        let mut letters = text.chars().chain(['\n']);
        while let Some(letter) = letters.next() {
            let ends_command = letter.is_control() || (letter == ';' && closer.is_none());
            match (letter, closer) {
                ('%', _) if letters.clone().nth(1).is_some() => word.extend(letters.next()),
                ('"', None) => closer = Some('"'),
                ('(', None) if word.is_empty() => closer = Some(')'),
                _ if ends_command || letter == closer.unwrap_or(' ') => {
                    closer = None;
                    if let Some(command) = commands.last_mut().filter(|_| !word.is_empty()) {
                        command.push(std::mem::take(&mut word));
                    }
                }
                _ => word.push(letter),
            }
            if ends_command {
                commands.push(Vec::new());
            }
        }
        commands.retain(|command| !command.is_empty());
        Self(commands)
    }

    fn arguments(&self, name: &str) -> Option<&[String]> {
        self.0.iter().find(|command| command[0].eq_ignore_ascii_case(name)).map(|command| &command[1..])
    }

    /// The first argument of the first command of this name.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments(name)?.first().map(String::as_str)
    }

    /// The least alpha that is drawn, if there is a test.
    pub fn alpha_ref(&self) -> Option<u8> {
        let least = self.argument(ALPHA_REF)?.parse::<f64>().ok()?.min(255.0) as u8;
        (least > 0).then_some(least)
    }

    /// The one that the engine obeys, of the commands that exclude one another.
    pub fn shader(&self) -> Option<&'static str> {
        SHADERS.into_iter().map(|(name, _)| name).find(|name| self.argument(name).is_some())
    }

    /// The textures that they name.
    pub fn textures(&self) -> impl Iterator<Item = &str> {
        let named = SHADERS.into_iter().filter_map(|(name, first)| self.arguments(name)?.get(first..));
        named.flatten().map(String::as_str)
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|command| !command[0].eq_ignore_ascii_case(name));
    }

    pub fn set(&mut self, name: &str, argument: &str) {
        self.remove(name);
        self.0.push(vec![name.to_owned(), argument.replace('/', "\\")]);
    }

    /// Whether both ask the same of the engine, whatever their order and case.
    pub fn mean_the_same(&self, other: &Self) -> bool {
        let plain = |commands: &Self| {
            let mut all: Vec<_> =
                commands.0.iter().map(|words| words.join("\n").replace('/', "\\").to_lowercase()).collect();
            all.sort();
            all
        };
        plain(self) == plain(other)
    }
}

impl fmt::Display for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |word: &String| {
            let escaped = word.replace('%', "%%").replace('"', "%\"");
            if word.contains([' ', ';', '(']) { format!("\"{escaped}\"") } else { escaped }
        };
        let lines: Vec<_> = self.0.iter().map(|words| words.iter().map(quoted).collect::<Vec<_>>().join(" ")).collect();
        f.write_str(&lines.join("; "))
    }
}
