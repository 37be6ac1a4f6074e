//! Enums that are spelt as words in a material file.

/// An enum whose variants are the words of a setting. Declare one with [`choices!`](crate::choices).
pub trait Choice: Copy + PartialEq + 'static {
    const ALL: &'static [Self];
    const WORDS: &'static [&'static str];

    fn word(self) -> &'static str;

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|choice| choice.word() == word)
    }
}

/// Declares a [`Choice`]. The first variant is its default.
#[macro_export]
macro_rules! choices {
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $(#[$first_meta:meta])* $first:ident $(, $(#[$rest_meta:meta])* $rest:ident)* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $vis enum $name {
            $(#[$first_meta])* #[default] $first,
            $($(#[$rest_meta])* $rest,)*
        }

        impl $crate::Choice for $name {
            const ALL: &'static [Self] = &[Self::$first $(, Self::$rest)*];
            const WORDS: &'static [&'static str] = &[stringify!($first) $(, stringify!($rest))*];

            fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl From<$name> for $crate::Value {
            fn from(choice: $name) -> Self {
                Self::Word($crate::Choice::word(choice).to_owned())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str($crate::Choice::word(*self))
            }
        }
    };
}
