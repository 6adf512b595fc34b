//! The numbers that tune a kernel. Every set that passes the checks here gives right results.

use std::fmt::{self, Display, Formatter};

use crate::profile::LARGEST_GROUP;
use crate::settings::Family;
use crate::types::Precision;

const MOST_PARAMETERS: usize = 8;
/// More sums than this fit no GPU's registers, and take long to compile.
const MOST_SUM_BYTES: usize = 512;

/// What a set of parameters is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// GEMM on a GPU.
    Tiles,
    /// GEMM on a CPU.
    Blocks,
    /// The routines that are bound by memory, on a GPU.
    Groups,
    /// The same on a CPU.
    Spans,
}

pub struct Parameter {
    pub name: &'static str,
    /// In rising order. Empty for an estimate, which may be any number up to `LARGEST_ESTIMATE`.
    pub values: &'static [usize],
    default: Option<usize>,
}

/// A parameter's name, and how many places it goes along its values.
pub type Move = (&'static str, isize);

const LARGEST_ESTIMATE: usize = 1_000_000;

const fn required(name: &'static str, values: &'static [usize]) -> Parameter {
    Parameter { name, values, default: None }
}

const fn optional(name: &'static str, values: &'static [usize], default: usize) -> Parameter {
    Parameter { name, values, default: Some(default) }
}

// A search tries the earlier parameters first. docs/tuning.md says what each one means.
const TILES: &[Parameter] = &[
    required("tile_m", &[4, 8, 16, 32, 64, 128, 256]),
    required("tile_n", &[4, 8, 16, 32, 64, 128, 256]),
    required("tile_k", &[4, 8, 16, 32, 64]),
    required("item_m", &[2, 4, 8, 16]),
    required("item_n", &[2, 4, 8, 16]),
    optional("resident", &[1, 2, 3, 4, 5, 6, 8, 10, 12, 16], 2),
    optional("speed", &[], 100),
    optional("lone", &[], 150),
];

const BLOCKS: &[Parameter] = &[
    required("lanes", &[4, 8, 16]),
    required("panel_vectors", &[1, 2, 3, 4, 6]),
    required("panel_cols", &[4, 8, 12, 16]),
    required("depths", &[16, 32, 64, 128, 256, 384, 512]),
    required("packed_panels", &[1, 2, 4, 8, 16, 32]),
    required("block", &[48, 96, 192, 384, 576, 1152]),
];

/// Once a CPU's registers are full of sums, a panel can grow one way only by shrinking another.
const PANEL_TRADES: &[[Move; 2]] = &[
    [("panel_vectors", 1), ("panel_cols", -1)],
    [("panel_vectors", 2), ("panel_cols", -2)],
    [("panel_vectors", 2), ("lanes", -1)],
];

const GROUPS: &[Parameter] = &[required("group", &[16, 32, 64, 128, LARGEST_GROUP])];
const SPANS: &[Parameter] = &[required("span", &[1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18])];

impl Kind {
    pub fn parameters(self) -> &'static [Parameter] {
        match self {
            Self::Tiles => TILES,
            Self::Blocks => BLOCKS,
            Self::Groups => GROUPS,
            Self::Spans => SPANS,
        }
    }

    /// Pairs of moves that may gain where each alone is a loss.
    pub fn trades(self) -> &'static [[Move; 2]] {
        if self == Self::Blocks { PANEL_TRADES } else { &[] }
    }

    pub fn family(self) -> Family {
        match self {
            Self::Tiles | Self::Groups => Family::Gpu,
            Self::Blocks | Self::Spans => Family::Cpu,
        }
    }

    pub fn position(self, name: &str) -> Option<usize> {
        self.parameters().iter().position(|parameter| parameter.name == name)
    }

    fn names(self) -> String {
        self.parameters().iter().map(|parameter| parameter.name).collect::<Vec<_>>().join(", ")
    }
}

impl Parameter {
    fn check(&self, value: usize) -> Result<usize, String> {
        let name = self.name;
        match self.values {
            [] if (1..=LARGEST_ESTIMATE).contains(&value) => Ok(value),
            [] => Err(format!("{name} is {value}, and must be from 1 to {LARGEST_ESTIMATE}")),
            values if values.contains(&value) => Ok(value),
            values => Err(format!("{name} is {value}, and must be one of {values:?}")),
        }
    }
}

/// A checked value for each parameter of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    kind: Kind,
    values: [usize; MOST_PARAMETERS],
}

impl Choice {
    /// The first name that is given tells which of `kinds` it is.
    pub fn new(
        kinds: [Kind; 2],
        precision: Precision,
        given: &[(&str, usize)],
    ) -> Result<Self, String> {
        let &(first, _) = given.first().ok_or("there are no parameters")?;
        let kind =
            kinds.into_iter().find(|kind| kind.position(first).is_some()).ok_or_else(|| {
                let [gpu, cpu] = kinds.map(Kind::names);
                format!("{first:?} is none of its parameters: {gpu} for a GPU; {cpu} for a CPU")
            })?;
        let mut found = [None; MOST_PARAMETERS];
        for &(name, value) in given {
            let position = kind.position(name).ok_or_else(|| {
                format!("{name:?} does not go with {first}; these do: {}", kind.names())
            })?;
            if found[position].replace(value).is_some() {
                return Err(format!("{name} is given twice"));
            }
        }
        let mut values = [0; MOST_PARAMETERS];
        for (position, parameter) in kind.parameters().iter().enumerate() {
            let value = found[position].or(parameter.default);
            let value = value.ok_or_else(|| format!("{} is missing", parameter.name))?;
            values[position] = parameter.check(value)?;
        }
        Self { kind, values }.consistent(precision)
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The first `N`, in the order of the kind's parameters.
    pub fn values<const N: usize>(&self) -> [usize; N] {
        std::array::from_fn(|position| self.values[position])
    }

    pub fn named_values(&self) -> impl Iterator<Item = (&'static str, usize)> + use<> {
        self.kind.parameters().iter().map(|parameter| parameter.name).zip(self.values)
    }

    pub fn moved(mut self, moves: &[Move], precision: Precision) -> Option<Self> {
        for &(name, places) in moves {
            let position = self.kind.position(name)?;
            let values = self.kind.parameters()[position].values;
            let place = values.iter().position(|&value| value == self.values[position])?;
            self.values[position] = *values.get(place.checked_add_signed(places)?)?;
        }
        self.consistent(precision).ok()
    }

    fn consistent(self, precision: Precision) -> Result<Self, String> {
        if self.kind != Kind::Tiles {
            return Ok(self);
        }
        let [tile_m, tile_n, _, item_m, item_n] = self.values();
        let (items, sums) = (tile_m / item_m * (tile_n / item_n), item_m * item_n);
        let most_sums = MOST_SUM_BYTES / precision.value_bytes();
        if items == 0 {
            Err("item_m and item_n must not exceed tile_m and tile_n".into())
        } else if items > LARGEST_GROUP {
            Err(format!("a tile takes {items} work-items, and may take {LARGEST_GROUP}"))
        } else if sums > most_sums {
            Err(format!("item_m times item_n is {sums}, and may be {most_sums} in this precision"))
        } else {
            Ok(self)
        }
    }
}

impl Display for Choice {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let pairs = self.named_values().map(|(name, value)| format!("{name}={value}"));
        formatter.write_str(&pairs.collect::<Vec<_>>().join(" "))
    }
}
