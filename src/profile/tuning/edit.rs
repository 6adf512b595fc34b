//! What the tuner and the fit change in a tuning file. What they replace stays as a comment.

use super::costs::{self, Cost};
use super::{Rule, text};

/// So many costs fit a line.
const COSTS_PER_LINE: usize = 3;

#[derive(Clone, Default)]
pub struct Edit {
    pub rules: Vec<Rule>,
    pub costs: Vec<Cost>,
}

impl From<Rule> for Edit {
    fn from(rule: Rule) -> Self {
        Self { rules: vec![rule], costs: Vec::new() }
    }
}

impl Edit {
    pub fn lines(&self) -> Vec<String> {
        cost_lines(&self.costs).chain(self.rules.iter().map(Rule::to_string)).collect()
    }

    /// The new lines come after the last one that they replace.
    pub(super) fn apply(&self, text: &str) -> String {
        let (mut lines, mut place) = (Vec::<String>::new(), None);
        for line in text::lines(text) {
            match self.remainder_of(text::content(line)) {
                Some(remainder) => {
                    lines.push(format!("# {line}"));
                    lines.extend(remainder);
                    place = Some(lines.len());
                }
                None => lines.push(line.into()),
            }
        }
        let place = place.unwrap_or(lines.len());
        lines.splice(place..place, self.lines());
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        lines.join(line_end) + line_end
    }

    /// What still holds of a line, if anything in it is replaced.
    fn remainder_of(&self, line: &str) -> Option<Vec<String>> {
        let Some(given) = costs::in_line(line) else {
            let old = line.parse().ok()?;
            return self.rules.iter().any(|rule| rule.replaces(&old)).then(Vec::new);
        };
        let mut old = Vec::new();
        costs::parse_into(&mut old, given).ok()?;
        let is_replaced = |old: &mut Cost| self.costs.iter().any(|new| new.0 == old.0);
        (old.extract_if(.., is_replaced).count() > 0).then(|| cost_lines(&old).collect())
    }
}

fn cost_lines(costs: &[Cost]) -> impl Iterator<Item = String> {
    costs.chunks(COSTS_PER_LINE).map(|costs| {
        costs.iter().fold("cost:".into(), |line, (name, value)| format!("{line} {name}={value}"))
    })
}
