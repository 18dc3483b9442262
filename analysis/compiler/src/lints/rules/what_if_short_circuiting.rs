//! A module that what-if cannot look into.

use rustc_hash::FxHashSet;

use crate::lints::{Check, Context, Lint};
use tricep_analysis::arm::{Expression, Template, source_template};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::runtime_reads;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Decl, DeclKind, ExprId, Name, declarations};
use tricep_analysis::resolve::{bindings, link, reachable};

pub(super) static LINT: Lint = Lint {
    code: "what-if-short-circuiting",
    documentation: "
A value known only during the deployment, passed to a module that names a resource with it or decides whether to deploy one.

What-if cannot tell which resources the module has, and leaves them out of its preview. Pass a value that is known at
the start. The rule follows the parameter into further modules, and into ARM templates.",
    bad: "
resource logs 'Microsoft.Storage/storageAccounts@2024-01-01' existing = {
  name: 'logs'
}

module zone 'zone.bicep' = {
  params: { name: logs.properties.customDomain.name }
}

//- zone.bicep
param name string

resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: name
  location: 'global'
}",
    good: "
param domain string

module zone 'zone.bicep' = {
  params: { name: domain }
}",
    check: Check::Declaration(&[DeclKind::Module], check),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>) {
    let (db, body) = (context.db, context.body);
    let (Some(params), Some(module)) = (body.field("params"), link(db, context.decl).file()) else {
        return;
    };
    let reads = runtime_reads(db, context.decl);
    for (name, _, value) in body.properties(params) {
        let is_read = |part: ExprId| reads.iter().any(|read| read.expr == part);
        if !reads.is_empty()
            && deciding_params(db, module).contains(name)
            && body.descendants(value).any(is_read)
        {
            let message = format!(
                "`{name}` decides which resources the module has, and what-if cannot know this value."
            );
            context.report(value, message);
        }
    }
}

/// The parameters that the name, API version or condition of some resource depends on.
#[salsa::tracked]
fn deciding_params(db: &dyn Db, file: File) -> FxHashSet<Name> {
    if file.kind(db) == FileKind::Json {
        let template = source_template(db, file).as_deref();
        return template.map(deciding_in_json).unwrap_or_default();
    }
    let mut pending: Vec<Decl<'_>> = Vec::new();
    for &decl in declarations(db, file) {
        let (body, bindings) = (decl.body(db), bindings(db, decl));
        let mut roots = Vec::from_iter(body.condition());
        match (decl.kind(db), link(db, decl).file()) {
            (DeclKind::Resource, _) => roots.extend(body.field("name")),
            (DeclKind::Module, Some(module)) => {
                let given = body
                    .field("params")
                    .into_iter()
                    .flat_map(|params| body.properties(params));
                roots.extend(
                    given
                        .filter(|it| deciding_params(db, module).contains(it.0))
                        .map(|(.., value)| value),
                );
            }
            (DeclKind::Module, None) => {}
            _ => continue,
        }
        pending.extend(
            roots
                .into_iter()
                .flat_map(|root| body.descendants(root))
                .filter_map(|it| bindings.value(it)),
        );
    }
    let is_value = |decl: &Decl<'_>| matches!(decl.kind(db), DeclKind::Param | DeclKind::Var);
    let values = |decl| {
        bindings(db, decl)
            .values()
            .map(|(_, target)| target)
            .filter(is_value)
    };
    reachable(pending.into_iter().filter(is_value), values)
        .into_iter()
        .filter(|decl| decl.kind(db) == DeclKind::Param)
        .map(|decl| decl.name(db).clone())
        .collect()
}

fn deciding_in_json(template: &Template) -> FxHashSet<Name> {
    let mut pending: Vec<&Expression> = Vec::new();
    for resource in &template.resources {
        pending.extend(&resource.condition);
        if let Some(inner) = resource.nested_template() {
            let given = resource.arguments().and_then(Expression::as_object);
            pending.extend(
                deciding_in_json(inner)
                    .iter()
                    .filter_map(|it| given?.field(it)),
            );
        } else {
            pending.extend(
                ["name", "apiVersion"]
                    .iter()
                    .filter_map(|it| resource.identity.get(it)),
            );
        }
    }
    let (mut read, mut seen) = (FxHashSet::default(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        value.for_each_child(&mut |child| pending.push(child));
        let Some((function, name)) = value.as_lookup() else {
            continue;
        };
        if function.eq_ignore_ascii_case("parameters") {
            read.insert(name.to_ascii_lowercase());
        } else if function.eq_ignore_ascii_case("variables") && seen.insert(name) {
            pending.extend(template.variables.field(name));
        }
    }
    let declared = template.parameters.named().map(|(name, _)| name);
    declared
        .filter(|it| read.contains(&it.to_ascii_lowercase()))
        .map(Name::new)
        .collect()
}
