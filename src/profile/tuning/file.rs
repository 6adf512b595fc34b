//! The format of tuning files and built-in profiles, which docs/tuning.md describes.

use std::fmt::Display;

use super::costs::{self, Cost};
use super::rule::whole_number;
use super::{Rule, text};
use crate::vendor::VENDORS;

const FORMAT: usize = 1;
pub const MAX_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {cause}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct Problem {
    pub file: String,
    /// `None` if the file could not be read or written at all.
    pub line: Option<usize>,
    pub cause: String,
}

/// What decides whether a file is for a device.
#[derive(Clone, Copy, Default)]
pub struct Identity<'a> {
    pub name: &'a str,
    pub vendor: Option<&'a str>,
    pub vector_bits: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TuningFile {
    pub name: String,
    /// The names of the devices that it is for, in which `*` stands for any text.
    pub device: Option<String>,
    /// The vendor of the GPUs that it is for.
    vendor: Option<String>,
    /// The narrowest vectors of the CPUs that it is for.
    vector_bits: Option<usize>,
    pub rules: Vec<Rule>,
    /// The line of each rule.
    pub lines: Vec<usize>,
    pub costs: Vec<Cost>,
    format: Option<usize>,
}

impl TuningFile {
    pub fn parse(name: impl Display, bytes: &[u8]) -> Result<Self, Problem> {
        let problem = |line, cause| Problem { file: name.to_string(), line: Some(line), cause };
        let (text, ..) = text::decode(&bytes[..bytes.len().min(MAX_BYTES)]);
        if bytes.len() > MAX_BYTES {
            let cause = format!("the file goes on past its limit of {} KiB", MAX_BYTES >> 10);
            return Err(problem(text::lines(&text).count(), cause));
        }
        let mut file = Self { name: name.to_string(), ..Self::default() };
        for (number, line) in (1..).zip(text::lines(&text)) {
            file.take(number, text::content(line)).map_err(|cause| problem(number, cause))?;
        }
        file.require_format().map_err(|cause| problem(1, cause))?;
        Ok(file)
    }

    /// The text of a file without rules, for one device.
    pub fn blank(device_name: &str) -> String {
        format!(
            "# `oxblast tune` found these. You may edit them, and `oxblast info` checks them.\n\
             format = {FORMAT}\ndevice = {}\n\n",
            pattern_of(device_name)
        )
    }

    pub fn is_for(&self, device: Identity) -> bool {
        self.vector_bits.is_none_or(|least| least <= device.vector_bits)
            && self.vendor.as_deref().is_none_or(|vendor| device.vendor == Some(vendor))
            && self.device.as_ref().is_none_or(|names| matches(names, &text::plain(device.name)))
    }

    pub fn is_only_for(&self, device_name: &str) -> bool {
        self.device == Some(text::plain(&pattern_of(device_name)))
    }

    /// Of two files for one device, that with the greater wins.
    pub fn specificity(&self) -> impl Ord + use<> {
        let device = self.device.as_ref();
        (
            device.map(|device| (device.replace('*', "").len(), !device.contains('*'))),
            self.vendor.is_some(),
            self.vector_bits,
        )
    }

    fn take(&mut self, number: usize, line: &str) -> Result<(), String> {
        if line.is_empty() {
            return Ok(());
        }
        let setting = line.split_once('=').filter(|(name, _)| !name.contains(':'));
        let setting = setting.map(|(name, value)| {
            (text::plain(name), text::plain(value.trim().trim_matches(['"', '\'', '“', '”'])))
        });
        // What a line means depends on the format, so that comes first.
        if setting.as_ref().is_none_or(|(name, _)| name != "format") {
            self.require_format()?;
        }
        match (setting, costs::in_line(line)) {
            (Some((name, value)), _) => self.set(&name, value),
            (_, Some(costs)) => costs::parse_into(&mut self.costs, costs),
            _ => self.add(number, line.parse()?),
        }
    }

    fn set(&mut self, name: &str, value: String) -> Result<(), String> {
        let was_set = match name {
            "format" if whole_number(name, &value)? != FORMAT => {
                return Err(format!("format is {value}, and this oxblast reads only {FORMAT}"));
            }
            "format" => self.format.replace(FORMAT).is_some(),
            "device" if value.is_empty() => return Err("device is empty".into()),
            "device" => self.device.replace(value).is_some(),
            "vendor" if VENDORS.iter().all(|vendor| vendor.name != value) => {
                let names: Vec<_> = VENDORS.iter().map(|vendor| vendor.name).collect();
                return Err(format!("{value:?} is none of the vendors: {}", names.join(", ")));
            }
            "vendor" => self.vendor.replace(value).is_some(),
            "vector_bits" => self.vector_bits.replace(whole_number(name, &value)?).is_some(),
            _ => {
                return Err(format!(
                    "{name:?} is not format, device, vendor or vector_bits, and a rule has a colon \
                     after its routine and class"
                ));
            }
        };
        let limits = [self.device.is_some(), self.vendor.is_some(), self.vector_bits.is_some()];
        if was_set {
            Err(format!("{name} is given twice"))
        } else if limits.into_iter().filter(|&is_set| is_set).count() > 1 {
            Err("a file may have only one of device, vendor and vector_bits".into())
        } else {
            Ok(())
        }
    }

    fn add(&mut self, number: usize, rule: Rule) -> Result<(), String> {
        if let Some(earlier) = self.rules.iter().position(|earlier| earlier.clashes_with(&rule)) {
            return Err(format!("line {} is already for these calls", self.lines[earlier]));
        }
        self.rules.push(rule);
        self.lines.push(number);
        Ok(())
    }

    fn require_format(&self) -> Result<(), String> {
        self.format.map(drop).ok_or_else(|| format!("the file must start with `format = {FORMAT}`"))
    }
}

/// A name as it can stand in a file, whatever the driver has put into it.
fn pattern_of(device_name: &str) -> String {
    let name = device_name.split_whitespace().collect::<Vec<_>>().join(" ");
    // Mesa ends a name with the versions of its parts, which every update changes.
    let name = match name.rsplit_once('(') {
        Some((model, remark)) if remark.ends_with(')') && remark.contains('.') => {
            format!("{model}(*)")
        }
        _ => name,
    };
    let pattern = name.replace(|x: char| x.is_control() || "#\"'“”".contains(x), "*");
    if pattern.is_empty() { "*".into() } else { pattern }
}

fn matches(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = parts.next().and_then(|first| name.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    let rest = parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}
