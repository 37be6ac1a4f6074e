//! One to four numbers.

use std::fmt;
use std::hash::{Hash, Hasher};

/// One to four numbers. They are `f64` so that a speed times an hour keeps its fraction.
#[derive(Clone, Copy, Debug)]
pub struct Vector {
    parts: [f64; 4],
    width: u8,
}

impl Vector {
    /// # Panics
    /// Unless `parts` has one to four numbers.
    pub const fn new(parts: &[f64]) -> Self {
        assert!(!parts.is_empty() && parts.len() <= 4);
        let mut padded = [0.0; 4];
        let mut i = 0;
        while i < parts.len() {
            // Adding zero turns -0 into 0, so that equal vectors hash alike.
            padded[i] = parts[i] + 0.0;
            i += 1;
        }
        Self { parts: padded, width: parts.len() as u8 }
    }

    pub fn from_fn(width: usize, mut part: impl FnMut(usize) -> f64) -> Self {
        let parts: [f64; 4] = std::array::from_fn(|i| if i < width { part(i) } else { 0.0 });
        Self::new(&parts[..width])
    }

    pub fn width(&self) -> usize {
        self.width.into()
    }

    pub fn parts(&self) -> &[f64] {
        &self.parts[..self.width()]
    }

    /// Component `i`. A single number stands for every component.
    pub fn at(&self, i: usize) -> f64 {
        self.parts[if self.width == 1 { 0 } else { i }]
    }

    pub fn is_all(&self, number: f64) -> bool {
        self.parts().iter().all(|&part| part == number)
    }
}

impl PartialEq for Vector {
    fn eq(&self, other: &Self) -> bool {
        self.width == other.width && self.parts.map(f64::to_bits) == other.parts.map(f64::to_bits)
    }
}

impl Eq for Vector {}

impl Hash for Vector {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().iter().for_each(|part| state.write_u64(part.to_bits()));
    }
}

impl From<f64> for Vector {
    fn from(number: f64) -> Self {
        Self::new(&[number])
    }
}

impl<const N: usize> From<[f64; N]> for Vector {
    fn from(parts: [f64; N]) -> Self {
        Self::new(&parts)
    }
}

/// As in a material file: `0.5` or `(1, 0.5)`.
impl fmt::Display for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Plain notation would spell out every digit of a very large or small number.
        let number = |part: &f64| match part.abs() {
            0.0 | 1e-9..1e15 => format!("{part}"),
            _ => format!("{part:e}"),
        };
        match self.parts() {
            [only] => f.write_str(&number(only)),
            parts => write!(f, "({})", parts.iter().map(number).collect::<Vec<_>>().join(", ")),
        }
    }
}
