//! Why a decorated resource is deployed every time. The source shows most reasons. That its secrets
//! cannot be taken out of its body shows only once it is lowered.

use super::super::{DeclContext, Lowering};
use super::UNMASKABLE;
use crate::arm::Template;
use crate::db::Db;
use crate::deployment::{Obstacle, modified_options, watched};
use crate::files::File;
use crate::hir::{Anchor, Decl, DeclKind, declarations};

/// `None` if `@onlyIfModified` can skip `resource`.
pub fn resource_obstacle<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Option<Obstacle<'db>> {
    if let Err(obstacle) = watched(db, resource) {
        return Some(obstacle.clone());
    }
    let version = modified_options(db, resource)?.secrets_version?;
    unmaskable(db, resource.file(db))
        .contains(&resource)
        .then(|| Obstacle {
            place: resource.at(Anchor::Expr(version)),
            reason: UNMASKABLE.into(),
            needs_version: false,
        })
}

/// Lowers the file as a build does, but without the modules and outputs, which have no say in it.
#[salsa::tracked(returns(deref))]
fn unmaskable<'db>(db: &'db dyn Db, file: File) -> Vec<Decl<'db>> {
    let (mut lowering, mut template) = (Lowering::new(db, file), Template::default());
    lowering.add_loaded(&mut template.variables);
    let mut resources = Vec::new();
    for &decl in declarations(db, file) {
        let context = DeclContext::of(db, decl);
        match decl.kind(db) {
            DeclKind::Param | DeclKind::Var | DeclKind::Type => {
                lowering.add_declaration(&context, &mut template, &mut Vec::new());
            }
            DeclKind::Resource => {
                template.resources.extend(lowering.lower_deployed(&context));
                resources.push(decl);
            }
            _ => {}
        }
    }
    lowering.add_imports(&mut template);
    if lowering.build_error.is_some() {
        return Vec::new();
    }
    let requests = lowering.if_modified.iter();
    let mut refused = Vec::from_iter(requests.map(|it| it.symbol.clone()));
    for prepared in lowering.prepare_requests(&template) {
        refused.retain(|it| *it != prepared.request.symbol);
    }
    resources.retain(|&it| refused.contains(&lowering.symbol_name(it)));
    resources
}
