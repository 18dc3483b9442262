//! `@onlyIfModified` where it can have no effect.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::arm::{deployed_types, module_obstacles, resource_obstacle};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{
    ONLY_IF_MODIFIED, WritePolicy, modified_options, watched, write_policy,
};
use tricep_analysis::edit::{Fix, TextEdit, append};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Anchor, DeclKind, Expr};
use tricep_analysis::types::azure_resource;

const VERSION_ADVICE: &str = " With a `secretsVersion` it can be skipped, but a new secret then arrives only with a new \
    version, and drift in such values is not mended.";

pub(super) static LINT: Lint = Lint {
    code: "always-modified",
    is_official: false,
    documentation: "
A resource that `@onlyIfModified` can never skip.

It is deployed as if undecorated when its type is unknown, when its body holds a secret or sets a property that a GET does
not return, or when such a property is read. The warning points at the reason. On a module call, it points at the type
in `types`, also if the module has no such resource.

The fix adds a `secretsVersion`, with which secrets and unreadable properties are no longer compared. Change it whenever a
secret changes. See [`@onlyIfModified`](only-if-modified.md#secrets).",
    bad: "
@secure()
param owner string

@onlyIfModified()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
  tags: { owner: owner }
}",
    good: "
@secure()
param owner string

@onlyIfModified({ secretsVersion: 1 })
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
  tags: { owner: owner }
}",
    check: Check::Declaration(&[DeclKind::Resource, DeclKind::Module], check),
    fix: Some(add_version),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let (db, decl) = (context.db, context.decl);
    if decl.kind(db) == DeclKind::Module {
        return check_module(context);
    }
    let is_deployed = !decl.header(db).is_existing && azure_resource(db, decl).is_some();
    if is_deployed
        && let WritePolicy::IfModified { .. } = write_policy(db, decl)
        && let Some(obstacle) = resource_obstacle(db, decl)
    {
        let message = message(decl.name(db), &obstacle.reason, obstacle.needs_version);
        context.report_at(obstacle.place, message);
    }
}

fn check_module(context: &mut Context<'_>) {
    let (db, decl) = (context.db, context.decl);
    let Some(options) = modified_options(db, decl) else {
        return;
    };
    let Some(deployed) = deployed_types(db, decl) else {
        return;
    };
    for (item, name) in options.types {
        let obstacles = module_obstacles(db, decl).iter();
        let obstacles = Vec::from_iter(obstacles.filter(|it| it.item == item));
        let is_deployed = deployed.iter().any(|it| it.eq_ignore_ascii_case(name));
        // An API version is an error already.
        if !is_deployed && obstacles.is_empty() && !name.contains('@') {
            let message = format!("This module declares no `{name}`, so listing it has no effect.");
            context.report(item, message);
        }
        for obstacle in obstacles {
            context.report(
                item,
                message(name, &obstacle.reason, obstacle.needs_version),
            );
        }
    }
}

fn message(name: &str, reason: &str, needs_version: bool) -> String {
    let advice = if needs_version { VERSION_ADVICE } else { "" };
    format!("`@onlyIfModified` will deploy `{name}` every time, because {reason}.{advice}")
}

fn add_version<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    const MEMBER: &str = "secretsVersion: 1";
    let decl = finding.place.decl;
    let (body, file) = (decl.body(db), decl.file(db));
    let would_help = if decl.kind(db) == DeclKind::Module {
        let mut obstacles = module_obstacles(db, decl).iter();
        obstacles.any(|it| it.needs_version && finding.place.anchor == Anchor::Expr(it.item))
    } else {
        watched(db, decl).as_ref().is_err_and(|it| it.needs_version)
    };
    let (decorator, call) = body.decorator(ONLY_IF_MODIFIED).filter(|_| would_help)?;
    let edit = match call.args.first() {
        None => {
            let closing = decl.source(db).range(decorator).end() - rowan::TextSize::of(')');
            TextEdit::insert(file, closing, format!("{{ {MEMBER} }}"))
        }
        Some(&options) if matches!(body[options], Expr::Object(_)) => {
            if body.property(options, "secretsVersion").is_some() {
                return None;
            }
            append(db, file, &decl.at(options).node(db), |_| {
                vec![MEMBER.into()]
            })
        }
        Some(&condition) => {
            let place = decl.at(condition);
            let range = place.outer_range(db);
            let text = format!("{{ when: {}, {MEMBER} }}", &file.text(db)[range]);
            TextEdit::replace(file, range, text)
        }
    };
    Some(Fix::manual(
        "Add a `secretsVersion`, to change whenever a secret does",
        [edit],
    ))
}
