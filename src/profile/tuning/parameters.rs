//! The numbers that tune a kernel. Every set that passes the checks here gives right results.

use std::fmt::{self, Debug, Display, Formatter};
use std::hash::{Hash, Hasher};
use std::ptr;

use super::Subject;
use crate::profile::Profile;
use crate::settings::Family;
use crate::types::Precision;
use crate::view::ElementType;

/// For a set's shape and estimates together. A larger set needs only a larger number here.
const MOST_PARAMETERS: usize = 18;
const LARGEST_ESTIMATE: usize = 1_000_000;

/// The parameters of one kernel. Each set is a `static`, and equals only itself.
pub struct ParameterSet {
    /// The name that its rules give as `kernel=`. The portable kernels' rules name none.
    pub kernel: Option<&'static str>,
    pub family: Family,
    /// Those that change the kernel. A search tries the earlier ones first.
    pub shape: &'static [Parameter],
    /// Those that tell the cost model how fast it is.
    pub estimates: &'static [Parameter],
    /// Pairs of moves that may gain where each alone is a loss.
    pub trades: &'static [[Move; 2]],
    /// Refuses values that do not go together, for inputs of this type.
    pub check: fn(&Choice, ElementType) -> Result<(), String>,
    /// Whether a device of its family can run them.
    pub fits: fn(&Choice, &Profile, ElementType) -> bool,
}

pub struct Parameter {
    pub name: &'static str,
    /// In rising order. Empty for an estimate that may be any number up to `LARGEST_ESTIMATE`.
    pub values: &'static [usize],
    default: Option<usize>,
    /// Whether it is left out of a rule's text while it has its default.
    is_rare: bool,
}

/// A parameter's name, and how many places it goes along its values.
pub type Move = (&'static str, isize);

impl ParameterSet {
    /// One without parameters, to start from.
    pub const fn of_family(family: Family) -> Self {
        Self {
            kernel: None,
            family,
            shape: &[],
            estimates: &[],
            trades: &[],
            check: |_, _| Ok(()),
            fits: |_, _, _| true,
        }
    }

    pub fn parameters(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
        self.shape.iter().chain(self.estimates)
    }

    /// Such a set starts with `tile_m`, `tile_n` and `tile_k`, and several of its rules can
    /// compete.
    pub fn has_tiles(&self) -> bool {
        !self.estimates.is_empty()
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.parameters().position(|parameter| parameter.name == name)
    }

    pub(super) fn names(&self) -> String {
        self.parameters().map(|parameter| parameter.name).collect::<Vec<_>>().join(", ")
    }
}

impl PartialEq for ParameterSet {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for ParameterSet {}

impl Hash for ParameterSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self, state);
    }
}

impl Parameter {
    pub const fn required(name: &'static str, values: &'static [usize]) -> Self {
        Self { name, values, default: None, is_rare: false }
    }

    pub const fn optional(name: &'static str, values: &'static [usize], default: usize) -> Self {
        Self { name, values, default: Some(default), is_rare: false }
    }

    /// An estimate that few rules give.
    pub const fn rare(name: &'static str, default: usize) -> Self {
        Self { name, values: &[], default: Some(default), is_rare: true }
    }

    pub fn check(&self, value: usize) -> Result<usize, String> {
        let name = self.name;
        match self.values {
            [] if (1..=LARGEST_ESTIMATE).contains(&value) => Ok(value),
            [] => Err(format!("{name} is {value}, and must be from 1 to {LARGEST_ESTIMATE}")),
            values if values.contains(&value) => Ok(value),
            values => Err(format!("{name} is {value}, and must be one of {values:?}")),
        }
    }
}

/// A checked value for each parameter of one set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Choice {
    set: &'static ParameterSet,
    values: [u32; MOST_PARAMETERS],
}

impl Choice {
    /// Without the name of a `kernel`, the first parameter tells which portable one it is for.
    pub fn new(
        subject: Subject,
        kernel: Option<&str>,
        given: &[(&str, usize)],
    ) -> Result<Self, String> {
        let &(first, _) = given.first().ok_or("there are no parameters")?;
        let set = subject.work.parameter_set(kernel, first)?;
        assert!(set.parameters().count() <= MOST_PARAMETERS, "raise MOST_PARAMETERS");
        let mut found = [None; MOST_PARAMETERS];
        for &(name, value) in given {
            let position = set.position(name).ok_or_else(|| {
                format!(
                    "{name:?} does not go with {}; these do: {}",
                    kernel.unwrap_or(first),
                    set.names()
                )
            })?;
            if found[position].replace(value).is_some() {
                return Err(format!("{name} is given twice"));
            }
        }
        let checked = |(parameter, found): (&Parameter, Option<usize>)| {
            let value = found.or(parameter.default);
            parameter.check(value.ok_or_else(|| format!("{} is missing", parameter.name))?)
        };
        let values: Vec<_> = set.parameters().zip(found).map(checked).collect::<Result<_, _>>()?;
        Self::unchecked(set, &values).consistent(subject.precision)
    }

    /// The first parameters get `given`, and the others their defaults.
    pub fn unchecked(set: &'static ParameterSet, given: &[usize]) -> Self {
        let mut values = [0; MOST_PARAMETERS];
        for (position, parameter) in set.parameters().enumerate() {
            let value = given.get(position).copied().or(parameter.default);
            values[position] = value.expect("a required parameter is given") as u32;
        }
        Self { set, values }
    }

    pub fn with(mut self, name: &str, value: usize) -> Self {
        self.values[self.set.position(name).expect("the set has it")] = value as u32;
        self
    }

    pub fn get(&self, name: &str) -> usize {
        self.values[self.set.position(name).expect("the set has it")] as usize
    }

    pub fn set(&self) -> &'static ParameterSet {
        self.set
    }

    /// The first `N` of its shape.
    pub fn values<const N: usize>(&self) -> [usize; N] {
        std::array::from_fn(|position| self.values[position] as usize)
    }

    pub fn estimates<const N: usize>(&self) -> [usize; N] {
        std::array::from_fn(|position| self.values[self.set.shape.len() + position] as usize)
    }

    pub fn named_values(&self) -> impl Iterator<Item = (&'static str, usize)> + use<> {
        let all = self.set.parameters().zip(self.values.map(|value| value as usize));
        all.filter(|(x, value)| !x.is_rare || x.default != Some(*value))
            .map(|(x, value)| (x.name, value))
    }

    pub fn moved(mut self, moves: &[Move], precision: Precision) -> Option<Self> {
        for &(name, places) in moves {
            let (position, parameter) =
                self.set.parameters().enumerate().find(|(_, x)| x.name == name)?;
            let place =
                parameter.values.iter().position(|&x| x == self.values[position] as usize)?;
            self.values[position] =
                *parameter.values.get(place.checked_add_signed(places)?)? as u32;
        }
        self.consistent(precision).ok()
    }

    fn consistent(self, precision: Precision) -> Result<Self, String> {
        (self.set.check)(&self, precision.element()).map(|()| self)
    }
}

impl Display for Choice {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let kernel = self.set.kernel.map(|name| format!("kernel={name}"));
        let pairs = self.named_values().map(|(name, value)| format!("{name}={value}"));
        formatter.write_str(&kernel.into_iter().chain(pairs).collect::<Vec<_>>().join(" "))
    }
}

impl Debug for Choice {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}
