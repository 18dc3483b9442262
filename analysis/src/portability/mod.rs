//! The uses of the dialect that the official compiler rejects, and the standard Bicep closest to each.
//!
//! Under `tricep.dialect: "portable"` each [`Addition`] is an error. Its [`Rewrite`] is that error's fix, and
//! is what `tricep eject` applies. An overridden `@allowed` is not among them: the setting simply leaves
//! its error standing.

mod twins;

use self::twins::as_twins;
use crate::db::Db;
use crate::deployment::{ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS};
use crate::edit::{EnumSite, Fix, OPEN_ENUM_DECORATORS, decorator_name, replace_decorator};
use crate::finding::Place;
use crate::hir::{Call, Decl, Expr, ExprId, TypeExpr, TypeId};
use crate::infer::certain_literal;
use crate::types::annotations;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addition<'db> {
    /// `@recommended` or `@openEnum`.
    Suggestions(ExprId, &'db Call),
    /// `'a' | string`.
    OpenUnion(TypeId),
    OnlyIfModified(ExprId),
    /// `@onlyIfNotExists` with its condition.
    ConditionalSkip(ExprId, ExprId),
}

pub struct Rewrite {
    pub fix: Fix,
    /// A sentence on what behaves differently afterwards, if anything does.
    pub difference: Option<String>,
}

pub fn additions<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Addition<'db>> {
    let body = decl.body(db);
    let of_members = body.type_members().flat_map(|it| &it.decorators);
    let mut found = Vec::new();
    for &decorator in body.decorators.iter().chain(of_members) {
        let Expr::Call(call) = &body[decorator] else {
            continue;
        };
        found.push(match (call.name.text.as_str(), call.args.first()) {
            (ONLY_IF_MODIFIED, _) => Addition::OnlyIfModified(decorator),
            (ONLY_IF_NOT_EXISTS, Some(&condition)) => {
                Addition::ConditionalSkip(decorator, condition)
            }
            (name, _) if OPEN_ENUM_DECORATORS.contains(&name) => {
                Addition::Suggestions(decorator, call)
            }
            _ => continue,
        });
    }
    // The members of a union come before it, and are rewritten along with it.
    for (id, written) in body.types.iter() {
        if let TypeExpr::Union(members) = written
            && annotations(db, decl)
                .ty(id)
                .choices(db)
                .is_some_and(|it| it.is_open)
        {
            found.retain(|it| !matches!(it, Addition::OpenUnion(inner) if members.contains(inner)));
            found.push(Addition::OpenUnion(id));
        }
    }
    found
}

impl<'db> Addition<'db> {
    /// The title of the fix, and of the refactoring, that writes an open enum portably.
    pub const MOVE_TO_METADATA: &'static str = "Move the suggestions to `@metadata`";

    /// Two additions on one type have the same rewrite.
    pub fn rewrite(self, db: &'db dyn Db, decl: Decl<'db>) -> Option<Rewrite> {
        let name = decl.name(db);
        let site = match self {
            Addition::Suggestions(decorator, _) => EnumSite::of_decorator(db, decl, decorator)?,
            Addition::OpenUnion(union) => EnumSite::of_type(db, decl, union),
            Addition::OnlyIfModified(decorator) => {
                let edit = replace_decorator(db, decl, decorator, None, None)?;
                return Some(Rewrite {
                    fix: Fix::manual("Remove `@onlyIfModified`", [edit]),
                    difference: Some(format!(
                        "`{name}` is deployed every time, also when nothing has changed."
                    )),
                });
            }
            Addition::ConditionalSkip(decorator, condition) => {
                return without_condition(db, decl, decorator, condition);
            }
        };
        let edits = site.to_metadata(db)?;
        Some(if site.takes_decorators() {
            Rewrite {
                fix: Fix::manual(Self::MOVE_TO_METADATA, edits),
                difference: None,
            }
        } else {
            Rewrite {
                fix: Fix::manual("Keep the suggestions as a comment", edits),
                difference: Some(format!(
                    "`{name}` has suggestions where no decorator can stand. They are a comment now, so completion does not offer them."
                )),
            }
        })
    }

    pub(crate) fn place(self, decl: Decl<'db>) -> Place<'db> {
        match self {
            Addition::Suggestions(_, call) => decl.at(call.name.span),
            Addition::OpenUnion(union) => decl.at(union),
            Addition::OnlyIfModified(expr) | Addition::ConditionalSkip(_, expr) => decl.at(expr),
        }
    }
}

/// Where twins will not do, this keeps the decorator unless the condition is always false: to overwrite a resource is
/// worse than to skip it.
fn without_condition<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    decorator: ExprId,
    condition: ExprId,
) -> Option<Rewrite> {
    let constant = certain_literal(db, decl.expr_ref(condition)).and_then(|it| it.as_bool(db));
    if constant.is_none()
        && let Some(twins) = as_twins(db, decl, decorator, condition)
    {
        return Some(twins);
    }
    let standard = format!("@{}()", decorator_name(db, decl, ONLY_IF_NOT_EXISTS));
    let (title, replacement) = match constant {
        Some(false) => ("Remove `@onlyIfNotExists`", None),
        _ => ("Drop the condition", Some(standard)),
    };
    let words: Vec<&str> = decl.at(condition).text(db).split_whitespace().collect();
    let difference = format!(
        "`{}` is never updated once it exists. It was when `{}` was false; now remove `@onlyIfNotExists()` for that.",
        decl.name(db),
        words.join(" ")
    );
    Some(Rewrite {
        fix: Fix::manual(
            title,
            [replace_decorator(db, decl, decorator, None, replacement)?],
        ),
        difference: constant.is_none().then_some(difference),
    })
}
