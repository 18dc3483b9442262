//! What waits for what.
//!
//! In Bicep, naming a resource means waiting for it, while in a template an id is only a string. So the graph starts
//! with what the template itself waits for, and an id becomes a symbol only if that closes no circle.

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::arm::Expression;

use super::{Depth, Directory, Target};
use crate::Problem;
use crate::read::values::{FOR, INDEX, arguments_of, index_of, is_comment, name_in};
use crate::read::{Line, Template};

/// How deeply the arrays and choices of one `dependsOn` are followed.
const MAX_DEPTH: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Node {
    Variable(usize),
    Resource(usize),
}

#[derive(Default)]
pub(crate) struct Graph {
    edges: FxHashMap<Node, FxHashSet<Node>>,
    /// What each resource's `dependsOn` names.
    pub(crate) listed: FxHashMap<usize, Vec<Target>>,
    /// Loops whose items wait for each other.
    pub(crate) serial: FxHashSet<usize>,
}

impl Graph {
    /// Makes `from` wait for `to`, unless `to` waits for `from`.
    pub(crate) fn link(&mut self, from: Node, to: Node) -> bool {
        let is_known = self.edges.get(&from).is_some_and(|it| it.contains(&to));
        if !is_known && self.reaches(to, from) {
            return false;
        }
        self.edges.entry(from).or_default().insert(to);
        true
    }

    pub(crate) fn reaches(&self, from: Node, to: Node) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![from]);
        while let Some(node) = pending.pop() {
            if node == to {
                return true;
            }
            let next = self.edges.get(&node).into_iter().flatten();
            pending.extend(next.filter(|&&it| seen.insert(it)));
        }
        false
    }

    pub(crate) fn add_variables_in(
        &mut self,
        template: &Template<'_>,
        user: Node,
        value: &Expression,
    ) {
        value.walk(&mut |part| {
            let used =
                name_in(part, "variables").and_then(|it| template.variable_positions.get(it));
            let edges = self.edges.entry(user).or_default();
            edges.extend(used.map(|&it| Node::Variable(it)));
        });
    }

    pub(crate) fn add_variables(&mut self, template: &Template<'_>) {
        for (position, variable) in template.variables.iter().enumerate() {
            if let Some(value) = &variable.value {
                self.add_variables_in(template, Node::Variable(position), value);
            }
        }
        for (position, resource) in template.resources.iter().enumerate() {
            for value in resource.expressions() {
                self.add_variables_in(template, Node::Resource(position), value);
            }
        }
    }

    /// Adds what resources read and what they list. Entries that are not certain come last, so that they close no
    /// circle for those that are.
    pub(crate) fn add_waits(
        &mut self,
        template: &Template<'_>,
        directory: &Directory,
        warnings: &mut Vec<Problem>,
    ) {
        let mut uncertain = Vec::new();
        for (position, resource) in template.resources.iter().enumerate() {
            for value in resource.expressions() {
                self.add_reads(template, directory, position, value);
            }
            for (written, line) in &resource.depends_on {
                for entry in entries(template, written, 0) {
                    let found = directory.find_leniently(template, &entry);
                    if found.is_empty() {
                        uncertain.push((position, entry, line));
                    } else if !self.list(template, position, found) {
                        warnings.push(left_out(line, "it closes a circle of dependencies"));
                    }
                }
            }
        }
        for (position, entry, line) in uncertain {
            let mut found = directory.candidates(template, &entry);
            found.retain(|it| !self.reaches(Node::Resource(it.resource), Node::Resource(position)));
            if found.is_empty() {
                warnings.push(left_out(line, "it names nothing in this template"));
            }
            self.list(template, position, found);
        }
    }

    fn add_reads(
        &mut self,
        template: &Template<'_>,
        directory: &Directory,
        reader: usize,
        value: &Expression,
    ) {
        value.walk(&mut |part| {
            if let Expression::Call(_, args) = part
                && let Some(address) = args.first().filter(|_| part.is_read())
            {
                for target in directory.find(template, address) {
                    self.link(Node::Resource(reader), Node::Resource(target.resource));
                }
            }
        });
    }

    /// Whether `waiting` can wait for any of what one entry has `found`.
    fn list(&mut self, template: &Template<'_>, waiting: usize, found: Vec<Target>) -> bool {
        let own_index = template.resources[waiting]
            .repeat
            .as_ref()
            .map(|it| index_of(it.id));
        let is_foreign =
            |it: &Expression| arguments_of(it, INDEX).is_some() && Some(it) != own_index.as_ref();
        let mut is_listed = false;
        for mut target in found {
            if target.resource == waiting && target.index.is_some() && target.index != own_index {
                self.serial.insert(waiting);
                is_listed = true;
            } else if self.link(Node::Resource(waiting), Node::Resource(target.resource)) {
                target.index.take_if(|index| index.any(&is_foreign));
                self.listed.entry(waiting).or_default().push(target);
                is_listed = true;
            }
        }
        is_listed
    }
}

fn left_out(line: &Line, reason: &str) -> Problem {
    line.problem(format!(
        "This entry of `dependsOn` is left out, because {reason}."
    ))
}

/// The names that an entry of `dependsOn` may come to. Waiting for a resource that is not deployed does no harm, so
/// both sides of a choice count.
fn entries(template: &Template<'_>, written: &Expression, depth: usize) -> Vec<Expression> {
    let resolved = template.resolve(written, Depth::Variables);
    let parts = match &*resolved {
        Expression::Null => &[],
        value if is_comment(value) || value.as_str() == Some("") => &[],
        Expression::Array(items) if depth < MAX_DEPTH => items.as_slice(),
        Expression::Call(name, args) if depth < MAX_DEPTH && args.len() == 3 && name == "if" => {
            &args[1..]
        }
        Expression::Call(name, args) if depth < MAX_DEPTH && name == FOR => &args[2..],
        _ => return vec![written.clone()],
    };
    parts
        .iter()
        .flat_map(|it| entries(template, it, depth + 1))
        .collect()
}
