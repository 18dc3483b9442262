//! Whether every bare name still means the same after a rename.

use super::{location, name_of, refusal, taken};
use crate::index::Failure;
use crate::search::Identity;
use crate::symbol::{Mention, MentionSite, Symbol, mentions_named};
use tricep_analysis::builtins;
use tricep_analysis::db::Db;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::File;
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{Decl, DeclKind, Expr, ExprId, declarations};
use tricep_analysis::infer::Callee;
use tricep_analysis::resolve::symbols;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope<'db> {
    /// A loop or a lambda, or the function itself.
    Binder(Decl<'db>, Option<ExprId>),
    /// The resources nested in this one.
    Resource(Decl<'db>),
    File(File),
}

/// Refuses a name that clashes or captures. The edits qualify the built-in functions that it would hide.
pub(super) fn keep_meanings<'db>(
    db: &'db dyn Db,
    renamed: &Identity<'db>,
    mentions: &[Mention<'db>],
    new: &str,
) -> Result<Vec<TextEdit>, Failure> {
    let (home, symbol, file) = match *renamed {
        Identity::Local(decl, local) => (
            Scope::Binder(decl, decl.body(db)[local].binder),
            Symbol::Local(decl, local),
            decl.file(db),
        ),
        Identity::Declaration(decl) if decl.is_symbol(db) => {
            let parent = decl
                .parent(db)
                .filter(|_| decl.kind(db) == DeclKind::Resource);
            (
                parent.map_or(Scope::File(decl.file(db)), Scope::Resource),
                Symbol::Declaration(decl),
                decl.file(db),
            )
        }
        _ => return Ok(Vec::new()),
    };
    if let Some(place) = home.declares(db, new) {
        return Err(taken(db, new, place));
    }
    // The declaration of `new` that a mention reaches before `home`, or `None` if it never reaches `home`.
    let nearer = |mention: &Mention<'db>| {
        let scopes = scopes_around(db, mention);
        Some(
            scopes[..scopes.iter().position(|scope| *scope == home)?]
                .iter()
                .find_map(|it| it.declares(db, new)),
        )
    };
    let is_use = |it: &&Mention<'db>| {
        it.decl.file(db) == file && it.is_bare(db) && it.symbol(db).as_ref() == Some(&symbol)
    };
    if let Some(place) = mentions
        .iter()
        .filter(is_use)
        .find_map(|mention| nearer(mention)?)
    {
        return Err(refusal(format!(
            "The `{new}` declared {} would hide this one from a use.",
            location(db, place)
        )));
    }
    let mut edits = Vec::new();
    let others = declarations(db, file)
        .iter()
        .flat_map(|&decl| mentions_named(db, decl, new));
    for other in others.filter(|other| other.is_bare(db) && nearer(other) == Some(None)) {
        let namespace = match other.symbol(db) {
            // The inherited values have a name, but no symbol.
            None if new != "base" => continue,
            Some(Symbol::BuiltInType(_)) => continue,
            Some(Symbol::Function(Callee::Decorator(_))) => "sys",
            Some(Symbol::Function(_)) if let Some(function) = builtins::function(new) => {
                function.namespace.name()
            }
            _ => {
                return Err(refusal(format!(
                    "This would hide the `{new}` used {}.",
                    location(db, other.place(db))
                )));
            }
        };
        edits.push(TextEdit::insert(
            file,
            other.range.start(),
            format!("{namespace}."),
        ));
    }
    Ok(edits)
}

/// Innermost first.
fn scopes_around<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Vec<Scope<'db>> {
    let (decl, body) = (mention.decl, mention.decl.body(db));
    let mut scopes = Vec::new();
    if let MentionSite::Expr(expr) = mention.site {
        for inner in body.ancestors(expr) {
            match body.parent(inner).map(|outer| (outer, &body[outer])) {
                Some((outer, Expr::For { body, .. } | Expr::Lambda { body, .. }))
                    if *body == inner =>
                {
                    scopes.push(Scope::Binder(decl, Some(outer)));
                }
                None if body.value == Some(inner) => scopes.push(Scope::Binder(decl, None)),
                _ => {}
            }
        }
        scopes.extend(decl.outwards(db).map(Scope::Resource));
    }
    scopes.push(Scope::File(decl.file(db)));
    scopes
}

impl<'db> Scope<'db> {
    fn declares(self, db: &'db dyn Db, name: &str) -> Option<Place<'db>> {
        match self {
            Scope::Binder(decl, binder) => {
                let local = decl
                    .body(db)
                    .locals
                    .values()
                    .find(|it| it.binder == binder && it.name.text == name)?;
                Some(decl.at(local.name.span))
            }
            Scope::Resource(decl) => symbols(db, decl.file(db))
                .children(decl)
                .iter()
                .copied()
                .find(|it| it.name(db) == name)
                .map(name_of),
            Scope::File(file) => symbols(db, file).global(name).map(name_of),
        }
    }
}
