//! Which declarations can hold a secret. A literal type spells its value out, so messages must not show theirs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use crate::builtins::loads_file;
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::hir::{Decl, DeclKind, Expr, declarations};
use crate::interface::assigned_parameter;
use crate::resolve::{bindings, link, reachable};
use crate::types::{Detail, Ty, declared_type};

/// Whether what is computed in `decl` may come from the environment, or be part of the value of a secure parameter.
/// Only a parameter file knows such values.
pub fn may_know_secrets<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    decl.file(db).kind(db) == FileKind::Parameters
        && secret_declarations(db, decl.file(db)).contains(&decl)
}

/// The variables that call a `load*` function, the imports of such variables, and all that use them.
#[salsa::tracked]
pub fn reached_by_loads<'db>(db: &'db dyn Db, file: File) -> FxHashSet<Decl<'db>> {
    let is_load = |expr: &Expr| matches!(expr, Expr::Call(call) if loads_file(&call.name.text));
    let is_root = |decl: &Decl<'db>| match decl.kind(db) {
        DeclKind::Var => decl.body(db).exprs.values().any(is_load),
        DeclKind::ImportedName | DeclKind::ImportedAll => {
            let source = link(db, *decl)
                .file()
                .filter(|it| it.kind(db) != FileKind::Json);
            let is_named = |it: &Decl<'db>| {
                decl.header(db)
                    .target
                    .as_ref()
                    .is_none_or(|name| name == it.name(db))
            };
            source.is_some_and(|it| {
                reached_by_loads(db, it)
                    .iter()
                    .any(|it| it.header(db).is_exported && is_named(it))
            })
        }
        _ => false,
    };
    with_users(
        db,
        file,
        declarations(db, file)
            .iter()
            .copied()
            .filter(is_root)
            .collect(),
    )
}

/// Whether a use of `decl` gives a value that is written or loaded in the source.
pub fn carries_value<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    matches!(
        decl.kind(db),
        DeclKind::Var | DeclKind::ImportedName | DeclKind::ImportedAll
    )
}

/// `roots`, and the declarations that use their values, directly or through variables and a parameter file's values.
pub fn with_users<'db>(
    db: &'db dyn Db,
    file: File,
    roots: FxHashSet<Decl<'db>>,
) -> FxHashSet<Decl<'db>> {
    if roots.is_empty() {
        return roots;
    }
    let mut users: FxHashMap<Decl<'db>, Vec<Decl<'db>>> = FxHashMap::default();
    let passes_on =
        |decl: &Decl<'db>| file.kind(db) == FileKind::Parameters || carries_value(db, *decl);
    for &decl in declarations(db, file) {
        let used = bindings(db, decl).values().map(|(_, target)| target);
        used.filter(passes_on)
            .for_each(|target| users.entry(target).or_default().push(decl));
    }
    reachable(roots.into_iter(), |decl| {
        users.get(&decl).into_iter().flatten().copied()
    })
}

impl<'db> Checker<'db> {
    /// The type of a value in this declaration, for a message. Whether loaded content becomes a secure value elsewhere
    /// is not known during inference, so none of it is shown.
    pub(super) fn shown(&self, ty: Ty<'db>) -> String {
        let is_loaded = reached_by_loads(self.db, self.decl.file(self.db)).contains(&self.decl);
        if is_loaded {
            ty.display_with(self.db, Detail::SECRET)
        } else {
            self.shown_as_plain(ty)
        }
    }

    /// Like `shown`, for a value that is being passed as one that is not secure.
    pub(super) fn shown_as_plain(&self, ty: Ty<'db>) -> String {
        let (db, decl) = (self.db, self.decl);
        let is_default =
            decl.kind(db) == DeclKind::Param && declared_type(db, decl).holds_secrets(db);
        ty.display_with(
            db,
            if is_default || may_know_secrets(db, decl) {
                Detail::SECRET
            } else {
                Detail::BRIEF
            },
        )
    }
}

/// The secure values with the variables that they are made of, what reads the environment, and all that use any of those.
#[salsa::tracked]
fn secret_declarations<'db>(db: &'db dyn Db, file: File) -> FxHashSet<Decl<'db>> {
    let all = declarations(db, file).iter().copied();
    let used = |decl: Decl<'db>| bindings(db, decl).values().map(|(_, target)| target);
    // Without its template, any value may be a secure one.
    let is_secure = |decl: &Decl<'db>| {
        decl.kind(db) == DeclKind::ParamValue
            && assigned_parameter(db, *decl).is_none_or(|it| it.holds_secrets(db))
    };
    let reads_outside = |decl: &Decl<'db>| {
        decl.body(db).exprs.values().any(|expr| match expr {
            Expr::Call(call) => matches!(
                &*call.name.text,
                "readEnvironmentVariable" | "readEnvVar" | "readCliArg"
            ),
            Expr::Name(name) => name == "base",
            _ => false,
        })
    };
    let secure = reachable(all.clone().filter(is_secure), |decl| {
        used(decl).filter(|it| it.kind(db) == DeclKind::Var)
    });
    with_users(
        db,
        file,
        secure
            .into_iter()
            .chain(all.filter(reads_outside))
            .collect(),
    )
}
