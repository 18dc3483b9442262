//! Why a decorated resource is deployed every time. The source shows most reasons. That its secrets
//! cannot be taken out of its body shows only once it is lowered.

use super::super::{DeclContext, Lowering};
use super::UNMASKABLE;
use crate::arm::Template;
use crate::db::Db;
use crate::deployment::{Obstacle, modified_options, watched};
use crate::files::File;
use crate::hir::{Anchor, Decl, DeclKind, declarations, declarations_of};
use crate::resolve::target_scope;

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

impl Lowering<'_> {
    /// The template as a build makes it, but without the modules and outputs.
    pub(super) fn values_and_resources(&mut self) -> Template {
        let (db, file) = (self.db, self.file);
        let mut template = Template {
            scope: target_scope(db, file),
            ..Template::default()
        };
        self.add_loaded(&mut template.variables);
        for &decl in declarations(db, file) {
            let context = DeclContext::of(db, decl);
            match decl.kind(db) {
                DeclKind::Param | DeclKind::Var | DeclKind::Type => {
                    self.add_declaration(&context, &mut template, &mut Vec::new());
                }
                DeclKind::Resource => template.resources.extend(self.lower_deployed(&context)),
                _ => {}
            }
        }
        self.add_imports(&mut template);
        template
    }
}

#[salsa::tracked(returns(deref))]
fn unmaskable<'db>(db: &'db dyn Db, file: File) -> Vec<Decl<'db>> {
    let mut lowering = Lowering::new(db, file);
    let template = lowering.values_and_resources();
    if lowering.build_error.is_some() {
        return Vec::new();
    }
    let requests = lowering.if_modified.iter();
    let mut refused = Vec::from_iter(requests.map(|it| it.symbol.clone()));
    for prepared in lowering.prepare_requests(&template) {
        refused.retain(|it| *it != prepared.request.symbol);
    }
    declarations_of(db, file, DeclKind::Resource)
        .filter(|&it| refused.contains(&lowering.symbol_name(it)))
        .collect()
}
