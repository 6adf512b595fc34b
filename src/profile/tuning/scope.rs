//! Which sizes of GEMM a rule is for.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

/// The m, n and k of a column-major product, and how many such products there are.
pub type Sizes = [usize; 4];

/// A rule for named sizes serves those that are within this factor of each of them.
const NEAR: f64 = 1.5;
/// The longest side that counts as thin, and how much longer another must be to stand out.
const THIN_SIDE: usize = 32;
const OUTSTANDING: usize = 16;

/// Every product is in exactly one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Small,
    Medium,
    Large,
    Tall,
    Wide,
    Deep,
    Batch,
}

impl Class {
    pub const ALL: [Self; 7] =
        [Self::Small, Self::Medium, Self::Large, Self::Tall, Self::Wide, Self::Deep, Self::Batch];

    pub fn of([m, n, k, count]: Sizes) -> Self {
        let volume = m.saturating_mul(n).saturating_mul(k);
        let is_small = volume < 256usize.pow(3);
        match volume {
            _ if is_small && count > 1 => Self::Batch,
            _ if k / OUTSTANDING >= m.max(n) => Self::Deep,
            _ if n <= THIN_SIDE && m / OUTSTANDING >= n => Self::Tall,
            _ if m <= THIN_SIDE && n / OUTSTANDING >= m => Self::Wide,
            _ if is_small => Self::Small,
            _ if volume < 1024usize.pow(3) => Self::Medium,
            _ => Self::Large,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Any,
    Class(Class),
    Near(Sizes),
}

impl Scope {
    /// `None` for sizes outside it. Of several scopes, the one at the least distance wins.
    pub fn distance(self, sizes: Sizes) -> Option<f64> {
        match self {
            Self::Near(named) => {
                let factor = |(x, y): (usize, usize)| x.max(y) as f64 / x.min(y) as f64;
                let furthest = named.into_iter().zip(sizes).map(factor).fold(1.0, f64::max);
                (furthest <= NEAR).then_some(furthest)
            }
            Self::Class(class) => (class == Class::of(sizes)).then_some(NEAR + 1.0),
            Self::Any => Some(NEAR + 2.0),
        }
    }
}

impl Display for Scope {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match self {
            Self::Any => Ok(()),
            Self::Class(class) => formatter.write_str(&format!("{class:?}").to_lowercase()),
            Self::Near([m, n, k, 1]) => write!(formatter, "{m}x{n}x{k}"),
            Self::Near([m, n, k, count]) => write!(formatter, "{m}x{n}x{k}x{count}"),
        }
    }
}

/// From lower case without spaces.
impl FromStr for Scope {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let classes = Class::ALL.map(Self::Class);
        if let Some(&scope) = classes.iter().chain([&Self::Any]).find(|x| x.to_string() == text) {
            return Ok(scope);
        }
        let positive = |size: &str| size.parse().ok().filter(|&size| size > 0);
        match text.split(['x', '×']).map(positive).collect::<Option<Vec<usize>>>().as_deref() {
            Some(&[m, n, k]) => Ok(Self::Near([m, n, k, 1])),
            Some(&[m, n, k, count]) => Ok(Self::Near([m, n, k, count])),
            _ => Err(format!(
                "{text:?} is neither sizes such as 512x64x512 nor a class: {}",
                classes.map(|class| class.to_string()).join(", ")
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_fall_into_the_documented_classes() {
        for (sizes, class) in [
            ([1, 1, 1, 1], Class::Small),
            ([255, 256, 256, 1], Class::Small),
            ([256, 256, 256, 1], Class::Medium),
            ([1024, 1024, 1024, 1], Class::Large),
            ([usize::MAX, usize::MAX, usize::MAX, 1], Class::Large),
            ([11_008, 32, 4096, 1], Class::Tall),
            ([11_008, 33, 4096, 1], Class::Large),
            ([12, 11_008, 4096, 1], Class::Wide),
            ([96, 96, 131_072, 1], Class::Deep),
            ([64, 64, 64, 2048], Class::Batch),
            ([256, 256, 256, 2], Class::Medium),
        ] {
            assert_eq!(Class::of(sizes), class, "{sizes:?}");
        }
    }
}
