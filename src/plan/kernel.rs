//! Which kernel a launch runs: a source, and the options that it is compiled with.

use std::fmt::{self, Display, Formatter};
use std::hash::{Hash, Hasher};

use super::Source;
use crate::profile::Handover;
use crate::view::ElementType;

/// One compiled variant of a source. Each costs a compile, so sizes are arguments, not defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub source: &'static Source,
    pub input: ElementType,
    pub output: ElementType,
    pub accumulator: ElementType,
    pub group_size: usize,
    /// The number of work-groups, if every launch has the same.
    pub groups: Option<usize>,
    pub defines: Vec<(&'static str, usize)>,
    /// Further options for the compiler, such as a vendor's switch for a larger register file.
    pub compiler_options: &'static [&'static str],
    /// How its work-groups hand results over to each other, if they do.
    pub handover: Option<Handover>,
    /// The device's option for buffers above 4 GiB, if it gets such a buffer.
    pub large_buffer_option: Option<&'static str>,
}

impl Kernel {
    pub fn with_output(self, output: ElementType) -> Self {
        Self { output, ..self }
    }

    pub fn with_group_size(self, group_size: usize) -> Self {
        Self { group_size, ..self }
    }

    pub fn define(mut self, name: &'static str, value: impl Into<usize>) -> Self {
        self.defines.push((name, value.into()));
        self
    }

    pub fn needs_later_opencl_c(&self) -> bool {
        self.handover.is_some_and(|handover| !handover.options().is_empty())
    }

    pub fn build_options(&self) -> String {
        let Self { input, output, accumulator, group_size, .. } = self;
        let types = format!("-DINPUT={input:?} -DOUTPUT={output:?} -DACCUMULATOR={accumulator:?}");
        let mut options = vec![types.to_uppercase(), format!("-DGROUP_SIZE={group_size}")];
        options.extend(self.groups.map(|groups| format!("-DGROUPS={groups}")));
        options.extend(self.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        options.extend(self.handover.map(|handover| format!("-DHANDOVER={}", handover.name())));
        let for_handover = self.handover.iter().flat_map(|handover| handover.options());
        options.extend(self.compiler_options.iter().chain(for_handover).map(|&x| x.into()));
        options.extend(self.large_buffer_option.map(String::from));
        options.join(" ")
    }
}

/// Every launch looks its kernel up, so this leaves out the names that the source implies.
impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.source.name, self.input, self.group_size).hash(state);
        self.defines.iter().for_each(|&(_, value)| state.write_u16(value as u16));
    }
}

impl Display for Kernel {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.source.name, self.build_options())
    }
}
