//! Which parameters a call gets: those of `OverrideParameters`, of the user's tuning files, or of
//! the built-in profiles, in that order.

mod costs;
mod edit;
mod file;
pub mod folder;
mod parameters;
mod rule;
mod scope;
#[cfg(test)]
mod tests;
mod text;

use std::cmp::Reverse;
use std::fmt::{self, Debug, Formatter};
use std::path::Path;
use std::sync::Arc;

pub use costs::{Cost, Costs};
pub use edit::Edit;
pub use file::{Identity, Problem, TuningFile};
use once_cell::sync::Lazy;
pub use parameters::{Choice, Move, Parameter, ParameterSet};
pub use rule::{Rule, Subject, Work};
pub use scope::{Class, Scope, Sizes};

use crate::log::trace;

static BUILT_IN: Lazy<Vec<TuningFile>> = Lazy::new(|| {
    let files = include!(concat!(env!("OUT_DIR"), "/profiles.rs"));
    let parse = |(name, bytes)| TuningFile::parse(name, bytes).unwrap_or_else(|x| panic!("{x}"));
    files.map(parse).into()
});

#[derive(Clone, PartialEq)]
pub struct Tuning {
    overrides: Option<Arc<[Rule]>>,
    pub files: Arc<Files>,
}

/// Those that are for one device, the most specific first.
#[derive(PartialEq)]
pub struct Files {
    pub users: Vec<TuningFile>,
    pub built_in: Vec<TuningFile>,
    pub costs: Costs,
    /// Whether any of their rules does.
    names_sizes: bool,
}

impl Tuning {
    /// A wrong file in `folder` is ignored, whole.
    pub fn load(device: Identity, folder: Option<&Path>) -> Self {
        let users = folder.map(folder::read_all).unwrap_or_default().into_iter();
        let users = users.flat_map(|file| file.inspect_err(|x| trace!("ignoring {x}")));
        Self::new(device, users.collect())
    }

    fn new(device: Identity, users: Vec<TuningFile>) -> Self {
        let for_device = |mut files: Vec<TuningFile>| {
            files.retain(|file| file.is_for(device));
            files.sort_by_key(|file| Reverse(file.specificity()));
            files
        };
        Self::of_files(for_device(users), for_device(BUILT_IN.clone()))
    }

    fn of_files(users: Vec<TuningFile>, built_in: Vec<TuningFile>) -> Self {
        let costs = Costs::new(users.iter().chain(&built_in).flat_map(|file| &file.costs));
        let names_sizes =
            users.iter().chain(&built_in).flat_map(|x| &x.rules).any(Rule::names_sizes);
        Self { overrides: None, files: Arc::new(Files { users, built_in, costs, names_sizes }) }
    }

    /// As if a file of the user's had these rules and costs, and came first.
    pub fn with_file(&self, rules: &[Rule], costs: &[Cost]) -> Self {
        let mut first = TuningFile::default();
        (first.rules, first.costs) = (rules.into(), costs.into());
        Self::of_files([&[first], &*self.files.users].concat(), self.files.built_in.clone())
    }

    /// Without overrides, and without the user's rules for a class or for sizes.
    pub fn without_shapes(&self) -> Self {
        let mut users = self.files.users.clone();
        users.iter_mut().for_each(|file| file.rules.retain(|rule| rule.scope == Scope::Any));
        Self::of_files(users, self.files.built_in.clone())
    }

    pub fn with_overrides(&self, overrides: Option<Arc<[Rule]>>) -> Self {
        Self { overrides, files: self.files.clone() }
    }

    pub fn has_overrides(&self) -> bool {
        self.overrides.is_some()
    }

    /// With `rule` as the only override.
    pub fn trying(&self, rule: Option<Rule>) -> Self {
        self.with_overrides(rule.map(|rule| [rule].into()))
    }

    /// Whether any rule names sizes. That is quicker to tell than which rules a call gets.
    pub fn names_sizes(&self) -> bool {
        self.files.names_sizes || self.overrides.iter().any(|x| x.iter().any(Rule::names_sizes))
    }

    /// The rules of the narrowest scope, in the first source that has any for this call.
    pub fn rules(
        &self,
        subject: Subject,
        sizes: Sizes,
        fits: impl Fn(&Choice) -> bool,
    ) -> Vec<&Rule> {
        let users = self.files.users.iter().map(|file| &*file.rules);
        let mut own = self.overrides.as_deref().into_iter().chain(users);
        own.find_map(|rules| narrowest(rules, subject, sizes, &fits))
            .filter(|rules| have_choices(rules))
            .unwrap_or_else(|| self.built_in_rules(subject, sizes, fits))
    }

    /// As `rules`, without overrides and the user's files.
    pub fn built_in_rules(
        &self,
        subject: Subject,
        sizes: Sizes,
        fits: impl Fn(&Choice) -> bool,
    ) -> Vec<&Rule> {
        let files = self.files.built_in.iter();
        let mut found = files.filter_map(|file| narrowest(&file.rules, subject, sizes, &fits));
        found.find(|rules| have_choices(rules)).unwrap_or_default()
    }
}

fn narrowest<'a>(
    rules: &'a [Rule],
    subject: Subject,
    sizes: Sizes,
    fits: &impl Fn(&Choice) -> bool,
) -> Option<Vec<&'a Rule>> {
    let is_usable = |x: &&Rule| x.subject == subject && x.choice.as_ref().is_none_or(fits);
    let mut usable: Vec<&Rule> = rules.iter().filter(is_usable).collect();
    let near = usable.iter().filter_map(|x| Some((x.scope, x.scope.distance(sizes)?)));
    let (scope, _) = near.min_by(|(_, x), (_, y)| x.total_cmp(y))?;
    usable.retain(|rule| rule.scope == scope);
    Some(usable)
}

/// False for `default`, which hands the calls on to the built-in profiles.
fn have_choices(rules: &[&Rule]) -> bool {
    rules.iter().all(|rule| rule.choice.is_some())
}

impl Debug for Tuning {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let files = self.files.users.iter().chain(&self.files.built_in);
        formatter.debug_list().entries(files.map(|file| &file.name)).finish()
    }
}
