//! What a file exports, and what an imported name stands for.

use super::link;
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::hir::{Decl, DeclKind, Name, declarations};
use crate::template::template;

#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Export<'db> {
    pub name: Name,
    /// `Type`, `Var` or `Func`.
    pub kind: DeclKind,
    pub file: File,
    /// `None` where the file is an ARM template.
    pub decl: Option<Decl<'db>>,
}

#[salsa::tracked(returns(deref))]
pub fn exports<'db>(db: &'db dyn Db, file: File) -> Vec<Export<'db>> {
    if file.kind(db) == FileKind::Json {
        let names = template(db, file)
            .iter()
            .flat_map(|template| template.exports());
        return names
            .map(|(name, kind)| Export {
                name,
                kind,
                file,
                decl: None,
            })
            .collect();
    }
    let is_exported = |decl: &&Decl<'db>| {
        matches!(
            decl.kind(db),
            DeclKind::Type | DeclKind::Var | DeclKind::Func
        ) && decl.header(db).is_exported
    };
    let export = |&decl: &Decl<'db>| Export {
        name: decl.name(db).clone(),
        kind: decl.kind(db),
        file,
        decl: Some(decl),
    };
    declarations(db, file)
        .iter()
        .filter(is_exported)
        .map(export)
        .collect()
}

/// What an `ImportedName` stands for.
#[salsa::tracked(returns(as_ref))]
pub fn imported<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Export<'db>> {
    exported_through(db, decl, decl.header(db).target.as_ref()?).cloned()
}

/// The export called `name` of the file that `import`, or the statement around it, leads to.
pub fn exported_through<'db>(
    db: &'db dyn Db,
    import: Decl<'db>,
    name: &str,
) -> Option<&'db Export<'db>> {
    exports(db, link(db, import).file()?)
        .iter()
        .find(|export| export.name == name)
}
