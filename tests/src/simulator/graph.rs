//! Who waits for whom, which `existing` resources are dropped, and which ids may be shared.
//!
//! Resource Manager builds its graph on ids and not on symbols, so naming one resource names all with that id.

use std::collections::{BTreeMap, BTreeSet};

use super::reads::Read;
use super::run::{Instance, Run};

impl Run<'_> {
    pub(super) fn link(&mut self, output_reads: &[Read]) -> Result<(), String> {
        for position in 0..self.instances.len() {
            self.instances[position].awaited = self.dependencies(position)?;
        }
        self.drop_unused(output_reads);
        self.check_ids()
    }

    fn dependencies(&mut self, position: usize) -> Result<Vec<usize>, String> {
        let Instance {
            definition,
            index,
            is_active,
            ..
        } = self.instances[position];
        let entries = match self.value(&definition["dependsOn"], index) {
            Ok(entries) => entries,
            Err(_) if !is_active => return Ok(Vec::new()),
            Err(error) => return Err(error),
        };
        let mut ids = BTreeSet::new();
        for entry in entries.as_array().into_iter().flatten() {
            let name = entry.as_str().unwrap_or_default();
            let mut named = self
                .instances
                .iter()
                .filter(|it| it.answers_to(name))
                .peekable();
            let is_empty_loop = self.template["resources"].get(name).is_some();
            if named.peek().is_none() && !is_empty_loop {
                return Err(format!(
                    "`dependsOn` names `{name}`, which is not in the template"
                ));
            }
            ids.extend(named.map(|it| &it.id));
        }
        let mut awaited: Vec<usize> = (0..self.instances.len())
            .filter(|&other| ids.contains(&self.instances[other].id))
            .collect();
        if let Some((size, index)) = definition["copy"]["batchSize"].as_i64().zip(index) {
            let first = position - index as usize;
            awaited.extend(first..first + (index - index % size) as usize);
        }
        Ok(awaited)
    }

    /// An `existing` resource stays only if something that stays reads it or depends on it.
    fn drop_unused(&mut self, output_reads: &[Read]) {
        let resource_reads = self.instances.iter().flat_map(|it| &it.reads);
        let reads: Vec<&Read> = resource_reads.chain(output_reads).collect();
        let stays = |it: &Instance<'_>| {
            !it.is_existing() || reads.iter().any(|read| it.answers_to(read.target()))
        };
        let mut pending: Vec<usize> = (0..self.instances.len())
            .filter(|&position| stays(&self.instances[position]))
            .collect();
        let mut used = BTreeSet::new();
        while let Some(position) = pending.pop() {
            if used.insert(position) {
                pending.extend(&self.instances[position].awaited);
            }
        }
        for (position, instance) in self.instances.iter_mut().enumerate() {
            instance.is_dropped = !used.contains(&position);
        }
    }

    fn check_ids(&self) -> Result<(), String> {
        let mut by_id: BTreeMap<&str, Vec<&Instance<'_>>> = BTreeMap::new();
        let mut touched = BTreeSet::new();
        for instance in &self.instances {
            by_id.entry(&instance.id).or_default().push(instance);
            for &other in &instance.awaited {
                touched.extend([instance.id.as_str(), self.instances[other].id.as_str()]);
            }
        }
        for (id, namesakes) in by_id {
            let present = namesakes.iter().filter(|it| it.is_present()).count();
            if present > 1 {
                return Err(format!("`{id}` is in the template twice"));
            }
            let has_false = namesakes.iter().any(|it| !it.is_active);
            if present == 0 && namesakes.len() > 1 && has_false && touched.contains(id) {
                return Err(format!(
                    "`{id}` is left out twice, and a dependency touches it"
                ));
            }
        }
        Ok(())
    }
}

impl Instance<'_> {
    /// Whether `name` is its symbol, its id or the name of its loop.
    fn answers_to(&self, name: &str) -> bool {
        self.symbol == name
            || self.id.eq_ignore_ascii_case(name)
            || self.definition["copy"]["name"] == name
    }
}
