//! Which resources of a template wait for which. Resources are given by their positions.

use super::classic::{self, Target, for_each_part};
use super::stand_ins::{read_call, type_of};
use crate::arm::{Expression, Template};

pub(super) struct Order<'a> {
    template: &'a Template,
    /// What each resource names in its `dependsOn`.
    certain: Vec<Vec<usize>>,
    /// Those, what it reads, and all that an entry which cannot be followed might mean.
    possible: Vec<Vec<usize>>,
}

impl<'a> Order<'a> {
    pub(super) fn of(template: &'a Template) -> Order<'a> {
        let (mut certain, mut possible): (Vec<Vec<usize>>, Vec<Vec<usize>>) =
            (Vec::new(), Vec::new());
        for (position, resource) in template.resources.iter().enumerate() {
            let (mut named, mut others): (Vec<usize>, Vec<usize>) = (Vec::new(), Vec::new());
            for entry in &resource.depends_on {
                match classic::target(template, entry, Some(position)) {
                    Target::Unknown => others.extend(0..template.resources.len()),
                    vague @ Target::Id(_, None) => others.extend(candidates(template, vague)),
                    target => named.extend(candidates(template, target)),
                }
            }
            for_each_part(&resource.body, &mut |part| {
                if let Some((_, address)) = read_call(part) {
                    let target: Target = classic::target(template, address, Some(position));
                    others.extend(candidates(template, target));
                }
            });
            others.extend(&named);
            certain.push(named);
            possible.push(others);
        }
        Order {
            template,
            certain,
            possible,
        }
    }

    /// Whether one of the two is certain to wait for the other.
    pub(super) fn separates(&self, one: usize, other: usize) -> bool {
        reaches(&self.certain, one, other) || reaches(&self.certain, other, one)
    }

    /// Makes `later` wait for `earlier`, unless that might close a cycle.
    pub(super) fn try_add(&mut self, later: usize, earlier: usize) -> bool {
        if reaches(&self.possible, earlier, later) {
            return false;
        }
        self.certain[later].push(earlier);
        self.possible[later].push(earlier);
        true
    }

    /// The resources that can stand for `entry` in the `dependsOn` of `user`. An id that may be of
    /// several stands for all of them, unless that might close a cycle.
    pub(super) fn meant(&self, user: usize, entry: &Expression) -> Option<Vec<usize>> {
        let target: Target = classic::target(self.template, entry, Some(user));
        let is_vague: bool = matches!(target, Target::Id(_, None));
        let mut found: Vec<usize> = candidates(self.template, target);
        if is_vague {
            found.retain(|&it| !reaches(&self.certain, it, user));
            if found.iter().any(|&it| reaches(&self.possible, it, user)) {
                return None;
            }
        }
        Some(found).filter(|it| !it.is_empty())
    }
}

fn candidates(template: &Template, target: Target) -> Vec<usize> {
    match target {
        Target::Symbol(position) => vec![position],
        Target::Named(positions) | Target::Id(_, Some(positions)) => positions,
        Target::Id(type_name, None) => {
            let all: std::ops::Range<usize> = 0..template.resources.len();
            all.filter(|&it| type_of(&template.resources[it]) == type_name)
                .collect()
        }
        Target::Unknown => Vec::new(),
    }
}

fn reaches(edges: &[Vec<usize>], from: usize, to: usize) -> bool {
    let (mut pending, mut seen): (Vec<usize>, Vec<bool>) = (vec![from], vec![false; edges.len()]);
    while let Some(next) = pending.pop() {
        if next == to {
            return true;
        }
        if !std::mem::replace(&mut seen[next], true) {
            pending.extend(&edges[next]);
        }
    }
    false
}
