//! Resources and modules that would deploy to one and the same id.

use super::clashes;
use crate::db::Db;
use crate::deployment::{Identity, identity};
use crate::files::File;
use crate::finding::Finding;
use crate::hir::{Decl, DeclKind, ExprId, declarations};
use crate::infer::infer;

pub(super) fn find<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let deployed = declarations(db, file)
        .iter()
        .filter(|it| matches!(it.kind(db), DeclKind::Resource | DeclKind::Module));
    let named =
        deployed.filter_map(|&decl| deployed_identity(db, decl).map(|identity| (identity, decl)));
    let report = |(decl, other): (Decl<'db>, Decl<'db>)| {
        let (code, what) = match decl.kind(db) {
            DeclKind::Module => ("BCP122", "name and scope"),
            _ => ("BCP121", "type, name and scope"),
        };
        let message = format!(
            "`{}` has the same {what}, and one deployment cannot hold both.",
            other.name(db)
        );
        let mut finding = Finding::error(code, decl.at(name(db, decl)?), message);
        finding.point_to(other.at(name(db, other)?), "The other one.");
        Some(finding)
    };
    clashes(named).into_iter().filter_map(report).collect()
}

/// `None` unless all of it is known at compile time, and the declaration is certain to be deployed.
#[salsa::tracked(returns(as_ref))]
fn deployed_identity<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Identity<'db>> {
    // Conditions may exclude each other.
    let is_conditional = decl
        .body(db)
        .condition()
        .is_some_and(|condition| infer(db, decl).ty(condition).as_bool(db) != Some(true));
    if is_conditional || decl.header(db).is_existing {
        return None;
    }
    identity(db, decl).filter(Identity::is_constant)
}

fn name(db: &dyn Db, decl: Decl<'_>) -> Option<ExprId> {
    decl.body(db).field("name")
}
