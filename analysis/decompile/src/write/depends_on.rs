//! The entries of `dependsOn` that the symbols in a resource do not imply.

use rustc_hash::FxHashSet;

use super::Writer;
use super::expressions::block;
use crate::identity::{Node, Target};

impl Writer<'_> {
    /// The property, unless nothing is left for it. The rest of the resource must have been written.
    pub(super) fn depends_on(&mut self, waiting: usize) -> Option<String> {
        let mut listed = self.graph.listed.get(&waiting)?.clone();
        let mut implied = self.named_by(waiting);
        self.add_indirect(&listed, &mut implied);
        let whole = listed.iter().filter(|it| it.index.is_none());
        let whole: FxHashSet<usize> = whole.map(|it| it.resource).collect();
        listed.retain(|entry| entry.index.is_none() || !whole.contains(&entry.resource));
        let mut lines = Vec::new();
        for entry in listed {
            if !implied.contains(&entry) && !implied.contains(&Target::whole(entry.resource)) {
                lines.push(format!("\n{}", self.target_text(&entry)));
                implied.push(entry);
            }
        }
        (!lines.is_empty()).then(|| format!("\ndependsOn: {}", block("[", lines.into_iter(), "]")))
    }

    /// The resources whose symbols stand in this one, also by way of variables and added resources.
    fn named_by(&self, user: usize) -> Vec<Target> {
        let (mut named, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![Node::Resource(user)];
        while let Some(node) = pending.pop() {
            for (used, index) in self.uses.get(&node).into_iter().flatten() {
                match *used {
                    Node::Resource(resource) if !self.outlines[resource].is_added => {
                        let index = index.clone();
                        named.push(Target { resource, index });
                    }
                    _ => pending.extend(seen.insert(*used).then_some(*used)),
                }
            }
        }
        named
    }

    /// Adds what is waited for through others. A resource whose condition is false gives way to its own dependencies,
    /// but a loop without items passes nothing on.
    fn add_indirect(&self, listed: &[Target], implied: &mut Vec<Target>) {
        let resources = &self.template.resources;
        let mut pending: Vec<Target> = implied.iter().chain(listed).cloned().collect();
        let mut seen = FxHashSet::default();
        while let Some(Target { resource, index }) = pending.pop() {
            let between = &resources[resource];
            let passes_on = !between.is_existing && (between.repeat.is_none() || index.is_some());
            if !passes_on || !seen.insert(resource) {
                continue;
            }
            let own = self.graph.listed.get(&resource).into_iter().flatten();
            for next in own
                .chain(&self.outlines[resource].parent)
                .filter(|it| it.index.is_none())
            {
                implied.push(next.clone());
                pending.push(next.clone());
            }
        }
    }
}
