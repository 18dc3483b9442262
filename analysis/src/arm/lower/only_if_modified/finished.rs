//! What lies in the finished template of a module: nested templates, types and probes.

use std::collections::BTreeSet;

use crate::arm::{Expression, Resource, Template, read_template, template_text};
use crate::db::Db;
use crate::deployment::ONLY_IF_MODIFIED;
use crate::files::File;
use crate::hir::Decl;
use crate::interface::linked_interface;
use crate::limits;
use crate::resolve::artifact::{dependencies, local_files};
use crate::resolve::link;

/// Nested deployments below this are left alone.
pub(super) const MAX_LEVELS: usize = 32;

/// How the name of each probe starts.
pub(super) const PROBE_PREFIX: &str = "tricep-probe-";

/// The module's file, unless it has errors that its callers are told of, such as a cycle.
pub(super) fn linked_file<'db>(db: &'db dyn Db, module: Decl<'db>) -> Option<File> {
    linked_interface(db, module)?;
    link(db, module).file()
}

#[salsa::tracked]
pub(super) fn finished_template(db: &dyn Db, file: File) -> Option<Template> {
    read_template(&template_text(db, file).as_ref().ok()?.compact()).ok()
}

/// Spares all other files the reading of their modules' templates.
#[salsa::tracked(returns(copy))]
pub(super) fn may_hold_probes(db: &dyn Db, file: File) -> bool {
    let restored = dependencies(db, &[file]).into_iter();
    let restored = restored.filter_map(|it| it.file.filter(|_| !it.is_extension));
    let mut all = local_files(db, &[file]).into_iter().chain(restored);
    all.any(|it| mentions_probes(db, it))
}

#[salsa::tracked(returns(copy))]
fn mentions_probes(db: &dyn Db, file: File) -> bool {
    let text: &str = file.text(db);
    text.contains(ONLY_IF_MODIFIED) || text.contains(PROBE_PREFIX)
}

/// The types that `template` deploys at any depth, as it spells them.
pub(super) fn declared_types(template: &Template) -> BTreeSet<&str> {
    let (mut pending, mut found): (Vec<(&Template, usize)>, BTreeSet<&str>) =
        (vec![(template, 0)], BTreeSet::new());
    while let Some((template, level)) = pending.pop() {
        for resource in template.resources.iter().filter(|it| !it.is_existing) {
            let type_name: Option<&str> =
                resource.identity.get("type").and_then(Expression::as_str);
            let nested: Option<&Template> = resource
                .nested_template()
                .filter(|_| level < limits::MODULE_DEPTH);
            pending.extend(nested.map(|it| (it, level + 1)));
            found.extend(type_name.filter(|_| !resource.is_deployment()));
        }
    }
    found
}

/// If `deployment` is a probe, the text that its name is derived from.
pub(super) fn probed_id(deployment: &Resource) -> Option<&Expression> {
    fn arguments<'a>(value: &'a Expression, function: &str) -> Option<&'a [Expression]> {
        match value {
            Expression::Call(name, args) if name == function => Some(args),
            _ => None,
        }
    }
    let name: &Expression = deployment.identity.get("name")?;
    let active: &Expression = arguments(name, "if").map_or(Some(name), |it| it.get(1))?;
    let [pattern, key] = arguments(active, "format")? else {
        return None;
    };
    pattern.as_str().filter(|it| it.starts_with(PROBE_PREFIX))?;
    arguments(arguments(key, "uniqueString")?.first()?, "toLower")?.first()
}
