//! New declarations: their names, their types and their place in the file.

use rustc_hash::FxHashSet;
use tricep_syntax::is_identifier;

use super::TextEdit;
use super::layout::{line_ending, past_comment, start_with_comments};
use crate::builtins::{self, is_list_function};
use crate::db::Db;
use crate::files::File;
use crate::hir::{Decl, DeclKind, Expr, declarations};
use crate::resolve::{BUILT_IN_TYPES, symbols};
use crate::types::Ty;

/// Hands out names that hide nothing and that nothing hides. Templates ignore letter case, so this does too.
pub struct Names {
    taken: FxHashSet<String>,
}

impl Names {
    pub fn of(db: &dyn Db, file: File) -> Names {
        let mut taken: FxHashSet<String> =
            ["az", "sys", "this", "base", "for", "if", "resource", "copy"]
                .into_iter()
                .map(Into::into)
                .collect();
        for &decl in declarations(db, file)
            .iter()
            .filter(|decl| decl.is_symbol(db))
        {
            taken.insert(decl.name(db).to_lowercase());
        }
        for decl in declarations(db, file) {
            taken.extend(
                decl.body(db)
                    .locals
                    .values()
                    .map(|local| local.name.text.to_lowercase()),
            );
            // A function such as `listKeys` is hidden only where it is called.
            for (_, expr) in decl.body(db).exprs.iter() {
                if let Expr::Call(call) = expr
                    && call.receiver.is_none()
                {
                    taken.insert(call.name.text.to_lowercase());
                }
            }
        }
        Names { taken }
    }

    /// The first of `wishes` that is free, or else the last with a number.
    pub fn fresh(&mut self, wishes: &[String]) -> String {
        let valid = wishes
            .iter()
            .map(String::as_str)
            .filter(|wish| is_identifier(wish));
        let last = valid.clone().next_back().unwrap_or("value");
        let mut candidates = valid
            .map(str::to_owned)
            .chain((2..).map(|number| format!("{last}{number}")));
        let is_built_in = |name: &str| {
            builtins::function(name).is_some()
                || builtins::decorator(name).is_some()
                || BUILT_IN_TYPES.contains(&name)
        };
        // All that starts with `list` is a function too, and no number would change that.
        let is_free = |name: &String| {
            (is_list_function(name) || !is_built_in(name)) && self.taken.insert(name.to_lowercase())
        };
        candidates.find(is_free).unwrap_or_default()
    }
}

/// `addresses` gives `address`, and `status` stays.
pub fn singular(word: &str) -> String {
    if let Some(stem) = word.strip_suffix("ies") {
        return format!("{stem}y");
    }
    let is_long_ending = ["sses", "xes", "tches", "shes"]
        .iter()
        .any(|it| word.ends_with(it));
    let is_plural = word.ends_with('s') && !["ss", "us", "is"].iter().any(|it| word.ends_with(it));
    word[..word.len() - usize::from(is_long_ending) - usize::from(is_plural)].to_owned()
}

/// `storage` and `access-tier` give `storageAccessTier`.
pub fn camel_case(parts: &[&str]) -> String {
    let words = parts
        .iter()
        .flat_map(|part| part.split(|it: char| !it.is_ascii_alphanumeric()));
    let mut name = String::new();
    for (first, rest) in words.filter_map(|word| word.split_at_checked(1)) {
        name += &if name.is_empty() {
            first.to_lowercase()
        } else {
            first.to_uppercase()
        };
        name += rest;
    }
    name
}

/// A built-in type that holds every value of `ty`.
pub fn plain_type<'db>(db: &'db dyn Db, ty: Ty<'db>) -> String {
    let Some(base) = ty.non_null(db).base(db) else {
        return "any".into();
    };
    base.display(db) + if ty.is_nullable(db) { "?" } else { "" }
}

/// `declaration` with `@secure()` above it if it needs that, for the file of `near`.
pub fn secured<'db>(
    db: &'db dyn Db,
    near: Decl<'db>,
    is_secure: bool,
    declaration: String,
) -> String {
    match is_secure {
        true => format!(
            "@{}(){}{declaration}",
            decorator_name(db, near, "secure"),
            line_ending(db, near.file(db))
        ),
        false => declaration,
    }
}

/// Puts `declaration` above the top-level declaration that holds `user`, and above the comments on that.
pub fn declare_above<'db>(db: &'db dyn Db, user: Decl<'db>, declaration: &str) -> TextEdit {
    let (file, ending) = (user.file(db), line_ending(db, user.file(db)));
    let start = start_with_comments(db, file, outermost(db, user).source(db).full.start());
    TextEdit::insert(file, start, [declaration, ending, ending].concat())
}

/// Puts `declaration` below the last one of its `kind` that precedes `user`, or else above `user`.
pub fn declare_with_its_kind<'db>(
    db: &'db dyn Db,
    user: Decl<'db>,
    kind: DeclKind,
    declaration: &str,
) -> TextEdit {
    let earlier = declarations(db, user.file(db))
        .iter()
        .take_while(|&&decl| decl != outermost(db, user));
    match earlier.filter(|decl| decl.kind(db) == kind).last() {
        Some(&last) => declare_below(db, last, declaration),
        None => declare_above(db, user, declaration),
    }
}

/// Leaves a blank line, unless both declarations are plain lines of a list.
pub fn declare_below<'db>(db: &'db dyn Db, last: Decl<'db>, declaration: &str) -> TextEdit {
    let (file, range) = (last.file(db), last.source(db).full);
    let is_listed = matches!(
        last.kind(db),
        DeclKind::Param | DeclKind::ParamValue | DeclKind::Var
    ) && !file.text(db)[range].contains(['\n', '\r'])
        && !declaration.starts_with('@');
    let gap = line_ending(db, file).repeat(if is_listed { 1 } else { 2 });
    TextEdit::insert(file, past_comment(db, file, range.end()), gap + declaration)
}

pub fn outermost<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Decl<'db> {
    decl.outwards(db).last().unwrap_or(decl)
}

/// How to write the decorator `name` on `decl`: through `sys` if a declaration hides it.
pub fn decorator_name<'db>(db: &'db dyn Db, decl: Decl<'db>, name: &str) -> String {
    let is_hidden = symbols(db, decl.file(db)).lookup(db, decl, name).is_some();
    if is_hidden {
        format!("sys.{name}")
    } else {
        name.to_owned()
    }
}
