//! A routine as `check`, `bench` and `tune` all take it: `gemm`, `sgemm` or `sgemm:256:tn`.

use super::{Subject, Workload};
use anyhow::{Context, Error, Result, bail, ensure};
use oxblast_verify::Precision;
use std::str::FromStr;

#[derive(Clone)]
pub struct Request {
    /// The name as it was written, in lower case.
    name: String,
    /// What `Subject::routine` gives.
    pub routine: String,
    /// That of the name's letter, if it has one.
    precision: Option<Precision>,
    /// The sizes and options.
    pub details: Vec<String>,
}

impl Request {
    /// The name's own precision, or else those of `--precision`.
    pub fn precisions<'a>(&'a self, option: &'a [Precision]) -> &'a [Precision] {
        if self.precision.is_some() { self.precision.as_slice() } else { option }
    }

    /// The routine in those of its precisions that are asked for, or in all if none is.
    pub fn subjects(&self, option: &[Precision]) -> Vec<Subject> {
        let precisions = self.precisions(option);
        let is_meant = |subject: &Subject| {
            let (routine, precision) = (subject.routine(), subject.function.precision);
            // BLAS has no cdot or zdot. They stand for the form that does not conjugate.
            let is_complex_dot = self.routine == "dot" && routine == "dotu";
            if precisions.is_empty() {
                routine == self.routine
            } else {
                precisions.contains(&precision) && (routine == self.routine || is_complex_dot)
            }
        };
        Subject::all().filter(is_meant).collect()
    }

    /// One in each precision that is asked for, or else in the routine's first.
    pub fn workloads(&self, option: &[Precision]) -> Result<Vec<Workload>> {
        let mut subjects = self.subjects(option);
        ensure!(!subjects.is_empty(), self.lacks_the_precision());
        if self.precisions(option).is_empty() {
            subjects.truncate(1);
        }
        let workload = |subject: Subject| {
            let name = match self.precision {
                Some(_) => self.name.clone(),
                None => format!("{}{}", subject.function.precision, self.name),
            };
            let text = self.details.iter().fold(name.clone(), |text, detail| text + ":" + detail);
            Workload::new(subject, &name, &self.details).context(text)
        };
        subjects.into_iter().map(workload).collect()
    }

    /// A `--precision` that would have no effect is a mistake.
    pub fn ensure_use_of(option: &[Precision], requests: &[Self]) -> Result<()> {
        let is_used = |precision| requests.iter().any(|x| x.precisions(option).contains(precision));
        ensure!(
            requests.is_empty() || option.iter().all(is_used),
            "--precision is for names without a letter, such as gemm; dgemm has its own"
        );
        Ok(())
    }

    fn lacks_the_precision(&self) -> String {
        let all = Subject::all().filter(|subject| subject.routine() == self.routine);
        let letters: Vec<_> = all.map(|subject| subject.function.precision.to_string()).collect();
        format!("the precisions of {} are {}", self.routine, letters.join(", "))
    }
}

impl FromStr for Request {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut details: Vec<_> = text.to_lowercase().split(':').map(str::to_owned).collect();
        let name = details.remove(0);
        let (routine, precision) = routine_and_precision(&name)?;
        let request = Self { name, routine, precision, details };
        ensure!(!request.subjects(&[]).is_empty(), request.lacks_the_precision());
        Ok(request)
    }
}

fn routine_and_precision(name: &str) -> Result<(String, Option<Precision>)> {
    let is_same = |a: &str, b: &str| a.replace('_', "").eq_ignore_ascii_case(&b.replace('_', ""));
    let mut routines: Vec<_> = Subject::all().map(|subject| subject.routine()).collect();
    routines.dedup();
    let find = |name: &str| routines.iter().find(|routine| is_same(routine, name)).cloned();

    if let Some(routine) = find(name) {
        return Ok((routine, None));
    }
    if let Some((letter, rest)) = name.split_at_checked(1)
        && let (Ok(precision), Some(routine)) = (letter.parse(), find(rest))
    {
        return Ok((routine, Some(precision)));
    }
    // BLAS spells a few otherwise, such as isamax and dznrm2.
    let has_the_name = |x: &Subject| is_same(x.function.short_name(), name);
    if let Some(subject) = Subject::all().find(has_the_name) {
        return Ok((subject.routine(), Some(subject.function.precision)));
    }
    bail!(
        "`{name}` is no routine. Write one as in gemm, sgemm or sgemm:256; the routines are {}",
        routines.join(", ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use Precision::*;

    fn functions(text: &str, option: &[Precision]) -> Vec<&'static str> {
        let subjects = text.parse::<Request>().unwrap().subjects(option);
        subjects.iter().map(|subject| subject.function.short_name()).collect()
    }

    /// Many routines begin with a precision's letter, such as swap, dot, copy and hemm.
    #[test]
    fn each_function_answers_to_all_of_its_names() {
        for subject in Subject::all() {
            let (routine, precision) = (subject.routine(), subject.function.precision);
            let mut names =
                vec![(format!("{precision}{routine}"), vec![]), (routine, vec![precision])];
            if subject.cases == crate::workload::Cases::Own {
                names.push((subject.function.short_name().into(), vec![]));
            }
            for (name, option) in names {
                assert!(name.parse::<Request>().unwrap().subjects(&option) == [subject], "{name}");
            }
        }
    }

    #[test]
    fn a_letter_comes_before_the_option() {
        assert_eq!(functions("trsm", &[]), ["Strsm", "Dtrsm", "Ctrsm", "Ztrsm"]);
        assert_eq!(functions("trsm:8", &[Double, Half]), ["Dtrsm"]);
        assert_eq!(functions("ctrsm", &[Double]), ["Ctrsm"]);
        assert_eq!(functions("zdot", &[]), ["Zdotu"]);
    }
}
