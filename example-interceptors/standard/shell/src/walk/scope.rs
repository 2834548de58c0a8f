//! Variables and the working directory, with a trail of changes so that none is ever copied whole.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Walked;
use crate::arg::ANY_NUMBER;
use crate::budget::Budget;
use crate::{Arg, Path, Place};

/// The positional parameters from `$1`, and the stack of `pushd`, under names that no variable has.
pub(super) const PARAMETERS: &str = "@";
pub(super) const DIRECTORIES: &str = " ";

#[derive(Clone)]
pub(super) struct Variable {
    values: Rc<[Arg]>,
    exported: bool,
    shell: usize,
}

type Environment = Rc<[(Rc<str>, Arg)]>;

pub(super) struct Scope {
    pub(super) place: Place,
    /// How many `sh -c` deep the walk is. Only exported variables reach a child.
    pub(super) shell: usize,
    /// Every value that an exported variable has had.
    pub(super) exports: Vec<(String, Arg)>,
    /// The project's root, or where the command starts if that is outside the project.
    root: Path,
    variables: BTreeMap<Rc<str>, Variable>,
    trail: Vec<(Rc<str>, Option<Variable>)>,
    /// The exported variables, until one of them changes.
    environment: Option<Environment>,
}

pub(super) struct Mark {
    place: Place,
    shell: usize,
    trail: usize,
}

impl Scope {
    pub(super) fn new(place: Place) -> Self {
        let root = match place.cwd().below(place.project().as_str()) {
            Some(_) => place.project(),
            None => place.cwd(),
        };
        Self {
            root: root.clone(),
            place,
            shell: 0,
            exports: Vec::new(),
            variables: BTreeMap::new(),
            trail: Vec::new(),
            environment: None,
        }
    }

    /// The variables that a program gets from this call.
    pub(super) fn environment(&mut self, budget: &mut Budget) -> Walked<Environment> {
        if self.environment.is_none() {
            budget.spend(self.variables.len() * size_of::<Arg>())?;
        }
        let environment = self.environment.get_or_insert_with(|| {
            // `cd` sets `OLDPWD`, which changes no program.
            let exported =
                (self.variables.iter()).filter(|(name, it)| it.exported && &***name != "OLDPWD");
            (exported.filter_map(|(name, it)| Some((name.clone(), it.values.first()?.clone()))))
                .collect()
        });
        Ok(environment.clone())
    }

    /// Returns what the variable was.
    fn replace(&mut self, name: Rc<str>, variable: Option<Variable>) -> Option<Variable> {
        let is_exported = |it: &Option<Variable>| it.as_ref().is_some_and(|it| it.exported);
        let exports = is_exported(&variable);
        let old = match variable {
            Some(variable) => self.variables.insert(name, variable),
            None => self.variables.remove(&name),
        };
        if exports || is_exported(&old) {
            self.environment = None;
        }
        old
    }

    /// The elements of a variable, of which a plain one has one.
    pub(super) fn get(&self, name: &str) -> Option<Rc<[Arg]>> {
        let variable = self.variables.get(name);
        if let Some(variable) = variable.filter(|it| it.exported || it.shell == self.shell) {
            return Some(variable.values.clone());
        }
        let value = match name {
            "HOME" => Arg::new(self.place.home().as_str()),
            "PWD" => Arg::new(self.place.cwd().as_str()),
            "IFS" => Arg::new(" \t\n"),
            "$" | "!" | "?" | "#" | "RANDOM" | "PPID" | "BASHPID" => any_number(),
            _ => return None,
        };
        Some([value].into())
    }

    pub(super) fn set(&mut self, name: &str, values: Vec<Arg>, export: bool) {
        let variable = Variable {
            values: values.into(),
            exported: export || self.variables.get(name).is_some_and(|it| it.exported),
            shell: self.shell,
        };
        if let (true, Some(value)) = (variable.exported, variable.values.first()) {
            self.exports.push((name.into(), value.clone()));
        }
        self.put(name, Some(variable));
    }

    pub(super) fn save(&self, name: &str) -> Option<Variable> {
        self.variables.get(name).cloned()
    }

    pub(super) fn put(&mut self, name: &str, variable: Option<Variable>) {
        let name = Rc::<str>::from(name);
        let old = self.replace(name.clone(), variable);
        self.trail.push((name, old));
    }

    pub(super) fn enter(&mut self, directory: &Arg) {
        self.place = self.place.at(self.place.locate(directory));
    }

    pub(super) fn mark(&self) -> Mark {
        Mark {
            place: self.place.clone(),
            shell: self.shell,
            trail: self.trail.len(),
        }
    }

    pub(super) fn restore(&mut self, mark: Mark) {
        for (name, old) in self.trail.split_off(mark.trail).into_iter().rev() {
            self.replace(name, old);
        }
        (self.place, self.shell) = (mark.place, mark.shell);
    }

    /// Forgets what has changed since `mark`, because the change may not have happened.
    pub(super) fn doubt(&mut self, mark: &Mark, budget: &mut Budget) -> Walked<()> {
        let (before, now) = (mark.place.cwd(), self.place.cwd());
        budget.spend(now.as_str().len())?;
        if before != now {
            // Of two directories in the project, the upper is the one from which `..` leaves first.
            let depth = |place: &Place| {
                let rest = place.cwd().below(self.root.as_str())?;
                place
                    .cwd()
                    .is_known()
                    .then(|| rest.split_terminator('/').count())
            };
            match (depth(&mark.place), depth(&self.place)) {
                (Some(before), Some(now)) if now < before => {}
                (Some(_), Some(_)) => self.place = mark.place.clone(),
                _ => self.enter(&Arg::unknown(false)),
            }
        }
        self.forget(mark, true, budget)
    }

    /// Forgets the variables that had another value at `mark`.
    pub(super) fn doubt_reassigned(&mut self, mark: &Mark, budget: &mut Budget) -> Walked<()> {
        self.forget(mark, false, budget)
    }

    fn forget(&mut self, mark: &Mark, new_too: bool, budget: &mut Budget) -> Walked<()> {
        let mut earliest = BTreeMap::new();
        for (name, old) in &self.trail[mark.trail..] {
            budget.spend(name.len())?;
            earliest.entry(name).or_insert(old);
        }
        for (name, old) in earliest {
            let Some(now) = self.variables.get_mut(name) else {
                continue;
            };
            let changed = |old: &Variable| !Rc::ptr_eq(&old.values, &now.values);
            if old.as_ref().map_or(new_too, changed) {
                let downloaded = now.values.iter().any(|value| value.downloaded);
                now.values = [Arg::unknown(downloaded)].into();
                self.environment.take_if(|_| now.exported);
            }
        }
        Ok(())
    }
}

/// A number is not known, but as a part of a path it cannot lead elsewhere.
pub(super) fn any_number() -> Arg {
    Arg {
        glob: true,
        ..Arg::new(ANY_NUMBER)
    }
}
