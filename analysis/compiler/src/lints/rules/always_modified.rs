//! `@onlyIfModified` where it can have no effect.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::deployment::{WritePolicy, watched, write_policy};
use tricep_analysis::hir::DeclKind;
use tricep_analysis::types::azure_resource;

pub(super) static LINT: Lint = Lint {
    code: "always-modified",
    is_official: false,
    documentation: "
A resource that `@onlyIfModified` can never skip.

It is deployed as if undecorated when its type is unknown, or when its body sets a write-only property or holds a secret.
The warning points at the reason. See [the dialect](dialect.md).",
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
param owner string

@onlyIfModified()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
  tags: { owner: owner }
}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let (db, decl) = (context.db, context.decl);
    let is_deployed = !decl.header(db).is_existing && azure_resource(db, decl).is_some();
    if is_deployed
        && let WritePolicy::IfModified { .. } = write_policy(db, decl)
        && let Err(obstacle) = watched(db, decl)
    {
        let message = format!(
            "`@onlyIfModified` will deploy `{}` every time, because {}.",
            decl.name(db),
            obstacle.reason
        );
        context.report_at(obstacle.place, message);
    }
}
