//! Finding where the values of an enum are listed.

use tricep_syntax::SyntaxKind;

use super::context::{Context, Problem};
use crate::symbol::{MentionSite, Symbol, mentions};
use tricep_analysis::db::Db;
use tricep_analysis::edit::{
    EnumSite, TextEdit, append, indentation_at, line_ending, past_comment, starts_line,
};
use tricep_analysis::files::File;
use tricep_analysis::finding::{Finding, FixHint, Origin, Place};
use tricep_analysis::hir::{Anchor, Call, Decl, DeclKind, Expr, ExprId, TypeExpr, TypeId};
use tricep_analysis::infer::{Callee, infer};
use tricep_analysis::resolve::imported;
use tricep_analysis::types::{self, Ty, annotations, constrained};

/// Recursive types lead on for ever.
const MAX_STEPS: usize = 200;

/// A type expression with the decorators that stand on it.
#[derive(Clone, Copy)]
pub(super) struct Annotated<'db> {
    pub(super) decl: Decl<'db>,
    pub(super) ty: TypeId,
    pub(super) decorators: &'db [ExprId],
}

/// A closed list of strings or integers.
#[derive(Clone, Copy)]
pub(super) enum ClosedList<'db> {
    /// A call of `@allowed`.
    Allowed(Annotated<'db>, &'db Call),
    Union(Annotated<'db>),
}

impl<'db> Annotated<'db> {
    pub(super) fn of(db: &'db dyn Db, decl: Decl<'db>) -> Option<Annotated<'db>> {
        let body = decl.body(db);
        Some(Annotated {
            decl,
            ty: body.annotation?,
            decorators: &body.decorators,
        })
    }

    /// The innermost member of a type, or else the declaration, whose decorators, name or type the cursor is on.
    pub(super) fn at_cursor(cx: &Context<'_, 'db>) -> Option<Annotated<'db>> {
        let (db, decl) = (cx.db, cx.decl?);
        let source = decl.source(db);
        let member = decl.body(db).type_members().find(|member| {
            let first = member
                .decorators
                .first()
                .map(|&it| Anchor::from(it))
                .or(member.name.as_ref().map(|it| it.span.into()));
            source
                .range(member.ty)
                .cover(source.range(first.unwrap_or(member.ty.into())))
                .contains_inclusive(cx.range.start())
        });
        let Some(member) = member else {
            return Annotated::of(db, decl)
                .filter(|it| cx.range.start() <= source.range(it.ty).end());
        };
        Some(Annotated {
            decl,
            ty: member.ty,
            decorators: &member.decorators,
        })
    }

    /// Without the `?` and `[]` around what it lists.
    pub(super) fn core(self, db: &'db dyn Db) -> TypeId {
        let mut ty = self.ty;
        while let TypeExpr::Nullable(inner) | TypeExpr::Array(inner) = self.decl.body(db)[ty] {
            ty = inner;
        }
        ty
    }

    pub(super) fn site(self, db: &'db dyn Db) -> EnumSite<'db> {
        EnumSite::of_type(db, self.decl, self.core(db))
    }

    pub(super) fn decorator(self, db: &'db dyn Db, name: &str) -> Option<(ExprId, &'db Call)> {
        self.decl.body(db).find_decorator(self.decorators, name)
    }

    /// The values of the type or of its items, with the decorators applied.
    pub(super) fn choices(self, db: &'db dyn Db) -> Option<types::Choices<'db>> {
        let ty = constrained(
            db,
            self.decl.body(db),
            self.decorators,
            annotations(db, self.decl).ty(self.ty),
        )
        .non_null(db);
        let listed = ty.item(db).unwrap_or(ty).hint_or_self(db).non_null(db);
        listed
            .choices(db)
            .filter(|_| matches!(listed.base(db), Some(Ty::String | Ty::Int)))
    }

    fn declared_at(db: &'db dyn Db, Place { decl, anchor }: Place<'db>) -> Option<Annotated<'db>> {
        let Anchor::Span(span) = anchor else {
            return Annotated::of(db, decl);
        };
        let member = decl
            .body(db)
            .type_members()
            .find(|it| it.name.as_ref().is_some_and(|name| name.span == span))?;
        Some(Annotated {
            decl,
            ty: member.ty,
            decorators: &member.decorators,
        })
    }

    /// What the alias, the import or the property that this type expression names is declared as.
    fn definition(self, db: &'db dyn Db) -> Option<Annotated<'db>> {
        match mentions(db, self.decl)
            .iter()
            .find(|it| it.site == MentionSite::Type(self.ty))?
            .symbol(db)?
        {
            Symbol::Declaration(it) if it.kind(db) == DeclKind::ImportedName => {
                Annotated::of(db, imported(db, it)?.decl?)
            }
            Symbol::Declaration(it) => Annotated::of(db, it),
            Symbol::Export(export) => Annotated::of(db, export.decl?),
            Symbol::Property { property, .. } => match property.origin? {
                Origin::Bicep(place) => Annotated::declared_at(db, place),
                Origin::Json(_) => None,
            },
            _ => None,
        }
    }
}

impl<'db> ClosedList<'db> {
    /// The list that is written right here.
    pub(super) fn of(db: &'db dyn Db, annotated: Annotated<'db>) -> Option<ClosedList<'db>> {
        let list = match (annotated.decorator(db, "allowed"), annotated.core(db)) {
            (Some((_, call)), _) => ClosedList::Allowed(annotated, call),
            (None, core) if matches!(annotated.decl.body(db)[core], TypeExpr::Union(_)) => {
                ClosedList::Union(annotated)
            }
            _ => return None,
        };
        annotated
            .choices(db)
            .filter(|choices| !choices.is_open)
            .map(|_| list)
    }

    /// The list that rejects a value, through aliases and imports, if the user can edit it.
    pub(super) fn rejecting(
        cx: &Context<'_, 'db>,
        problem: Problem<'db>,
    ) -> Option<ClosedList<'db>> {
        let list = ClosedList::behind(cx.db, problem.finding?)?;
        cx.is_editable(list.annotated().decl.file(cx.db))
            .then_some(list)
    }

    /// The list that `rejection` is about, wherever it is.
    pub(super) fn behind(db: &'db dyn Db, rejection: &Finding<'db>) -> Option<ClosedList<'db>> {
        let (place, Some(FixHint::NotAllowed { allowed, .. })) =
            (rejection.place, &rejection.fix_hint)
        else {
            return None;
        };
        let first = match rejection.related {
            Some((Origin::Bicep(origin), _)) => Annotated::declared_at(db, origin)?,
            Some((Origin::Json(_), _)) => return None,
            None => function_parameter(db, place).or_else(|| Annotated::of(db, place.decl))?,
        };
        // The origin is a named property. Its items, or the values of its `*` entry, may hold the list.
        let mut pending = vec![first];
        for _ in 0..MAX_STEPS {
            let at = pending.pop()?;
            let is_quoted = |it: types::Choices<'db>| {
                types::list(it.values.iter().map(|it| it.display(db))) == *allowed
            };
            if let Some(list) =
                ClosedList::of(db, at).filter(|_| at.choices(db).is_some_and(is_quoted))
            {
                return Some(list);
            }
            match &at.decl.body(db)[at.ty] {
                TypeExpr::Object(members) | TypeExpr::Tuple(members) => {
                    let unnamed = members.iter().filter(|member| member.name.is_none());
                    pending.extend(unnamed.map(|it| Annotated {
                        ty: it.ty,
                        decorators: &it.decorators,
                        ..at
                    }));
                }
                &(TypeExpr::Nullable(ty)
                | TypeExpr::NonNull(ty)
                | TypeExpr::Array(ty)
                | TypeExpr::Items(ty)
                | TypeExpr::Rest(ty)) => {
                    pending.push(Annotated {
                        ty,
                        decorators: &[],
                        ..at
                    });
                }
                _ => pending.extend(at.definition(db)),
            }
        }
        None
    }

    /// Adds `value`, which is source text, at its end.
    pub(super) fn adding(self, db: &'db dyn Db, value: &str) -> Option<TextEdit> {
        match self {
            ClosedList::Allowed(Annotated { decl, .. }, call) => {
                let values = *call.args.first()?;
                let is_literal = matches!(decl.body(db)[values], Expr::Array(_));
                let items = |_: &str| vec![value.to_owned()];
                is_literal.then(|| append(db, decl.file(db), &decl.at(values).node(db), items))
            }
            ClosedList::Union(union) => Some(extend_union(db, union, value)),
        }
    }

    pub(super) fn annotated(self) -> Annotated<'db> {
        match self {
            ClosedList::Allowed(annotated, _) | ClosedList::Union(annotated) => annotated,
        }
    }

    /// What a title calls it, with its file unless that is `current`.
    pub(super) fn label(self, db: &'db dyn Db, current: File) -> String {
        let Annotated { decl, ty, .. } = self.annotated();
        let within = |outer: TypeId| {
            decl.source(db)
                .range(outer)
                .contains_range(decl.source(db).range(ty))
        };
        let member = decl
            .body(db)
            .type_members()
            .filter(|it| within(it.ty))
            .find_map(|it| it.name.as_ref());
        let (name, file) = (member.map_or(decl.name(db), |it| &it.text), decl.file(db));
        match file.path(db).file_name().filter(|_| file != current) {
            Some(file) => format!("`{name}` in {}", file.display()),
            None => format!("`{name}`"),
        }
    }
}

/// The parameter of a `func` that the argument at `place` goes to.
fn function_parameter<'db>(db: &'db dyn Db, place: Place<'db>) -> Option<Annotated<'db>> {
    let (body, Anchor::Expr(value)) = (place.decl.body(db), place.anchor) else {
        return None;
    };
    body.ancestors(value)
        .zip(body.ancestors(value).skip(1))
        .find_map(|(inner, outer)| {
            let (Expr::Call(call), Some(Callee::User(export))) =
                (&body[outer], infer(db, place.decl).callee(outer))
            else {
                return None;
            };
            let (decl, position) = (export.decl?, call.args.iter().position(|&it| it == inner)?);
            Some(Annotated {
                decl,
                ty: decl.body(db)[*decl.body(db).params.get(position)?].annotation?,
                decorators: &[],
            })
        })
}

/// Adds `member` at the end of the union, on a line of its own if the others have one.
pub(super) fn extend_union<'db>(db: &'db dyn Db, union: Annotated<'db>, member: &str) -> TextEdit {
    let (file, node) = (union.decl.file(db), union.decl.at(union.core(db)).node(db));
    let end = node.text_range().end();
    let pipe = node
        .children_with_tokens()
        .filter(|it| it.kind() == SyntaxKind::Pipe)
        .last();
    match pipe
        .map(|it| it.text_range().start())
        .filter(|&pipe| starts_line(db, file, pipe))
    {
        Some(pipe) => {
            let line = format!(
                "{}{}| {member}",
                line_ending(db, file),
                indentation_at(db, file, pipe)
            );
            TextEdit::insert(file, past_comment(db, file, end), line)
        }
        None => TextEdit::insert(file, end, format!(" | {member}")),
    }
}
