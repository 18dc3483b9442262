//! Where an expression belongs: what to offer there, and the values that can be written out.
//!
//! The starting point is the type that the checker expected at the cursor, or at the gap where an
//! expression is missing. It gives the literals of an enum and the snippets for objects, arrays and
//! loops, and tells `names` which declarations fit.

use rowan::TextRange;
use tricep_syntax::{SyntaxKind, SyntaxNode, quote};

use super::{Completer, Item, ItemKind, Rank, Snippet, Subject};
use crate::signature_help::argument_position;
use tricep_analysis::builtins::{self, Spec};
use tricep_analysis::db::Db;
use tricep_analysis::hir::{Decl, DeclKind, ExprId};
use tricep_analysis::infer::{Callee, infer, signatures};
use tricep_analysis::resolve::Purpose;
use tricep_analysis::types::{Kind, Ty};

impl<'db> Completer<'_, 'db> {
    pub(super) fn values(&mut self, holder: &SyntaxNode) -> Option<()> {
        let db = self.db;
        // A second value cannot follow, and a list here would take the Enter that was meant for a new line.
        if self.cursor.is_after_string() {
            return None;
        }
        let decl = self.decl_of(holder);
        let argument = self.argument(holder);
        if let Some((Callee::Builtin { name, .. }, 0)) = argument
            && builtins::loads_file(name)
        {
            self.paths(Purpose::Load);
        }
        let expected = decl
            .and_then(|decl| self.expected(decl, holder))
            .map(|ty| self.offerable(ty, holder));
        expected.into_iter().for_each(|ty| self.listed_values(ty));
        self.azure_values(holder, expected);
        match holder.kind() {
            SyntaxKind::IndexExpr => _ = self.indexes(holder),
            SyntaxKind::ArgList => _ = self.special_arguments(holder),
            _ if let Some(decl) = decl => _ = self.types_of_module(decl, holder),
            _ => {}
        }
        // After a space, the list opens only where it has something particular to say.
        let is_quiet = self.request.trigger == Some(' ');
        let is_number = self
            .cursor
            .token
            .as_ref()
            .is_some_and(|it| it.kind() == SyntaxKind::Int);
        if is_quiet
            || is_number
            || self.cursor.is_quoted()
            || holder.kind() == SyntaxKind::TargetScopeDecl
        {
            return None;
        }
        if self.cursor.has_room() {
            self.literals(holder, expected);
        }
        self.keywords(expected);
        let locals = decl
            .map(|decl| self.locals(decl, holder))
            .unwrap_or_default();
        self.declared_values(decl, &locals, expected);
        self.functions(decl.map(|decl| decl.kind(db)), |_| true);
        self.importable(&[DeclKind::Var, DeclKind::Func]);
        Some(())
    }

    /// What the checker recorded for the expression at the cursor, or for the gap where one is missing.
    fn expected(&self, decl: Decl<'db>, holder: &SyntaxNode) -> Option<Ty<'db>> {
        let (db, inference) = (self.db, infer(self.db, decl));
        if let Some(expr) = self.expr_at_cursor(decl) {
            return inference.expected(expr);
        }
        // Nothing is missing from an array or an empty call, so the gap has no expression.
        match holder.kind() {
            SyntaxKind::ArrayExpr => {
                let array = inference.expected(self.expr_of(holder)?.1)?.non_null(db);
                let before = holder
                    .children()
                    .filter(|it| it.text_range().end() <= self.cursor.offset)
                    .count();
                match array.kind(db) {
                    Kind::Tuple(items) => items.get(before).copied(),
                    _ => array.item(db),
                }
            }
            _ => {
                let (callee, position) = self.argument(holder)?;
                let all = signatures(db, self.file, callee);
                Some(Ty::union(
                    db,
                    all.iter()
                        .filter_map(|it| Some(it.params.get(position)?.ty)),
                ))
            }
        }
    }

    pub(super) fn expr_at_cursor(&self, decl: Decl<'db>) -> Option<ExprId> {
        let gap = TextRange::empty(self.cursor.previous.as_ref()?.text_range().end());
        let start = self
            .cursor
            .token
            .clone()
            .or_else(|| self.cursor.next())
            .map(|it| it.text_range().start());
        let exprs = || decl.source(self.db).exprs.iter();
        let missing = exprs()
            .find(|(_, range)| **range == gap)
            .filter(|_| self.cursor.token.is_none());
        // Of the expressions that start here, the innermost that is not just the base of an access.
        let body = decl.body(self.db);
        let is_base = |expr: ExprId| {
            body.parent(expr)
                .and_then(|it| body.access(it))
                .is_some_and(|it| it.0 == expr)
        };
        let written =
            || exprs().find(|(expr, range)| Some(range.start()) == start && !is_base(*expr));
        Some(missing.or_else(written)?.0)
    }

    /// What is called, and the position of the argument at the cursor.
    fn argument(&self, list: &SyntaxNode) -> Option<(&'db Callee<'db>, usize)> {
        let (decl, call) = self.expr_of(
            &list
                .parent()
                .filter(|_| list.kind() == SyntaxKind::ArgList)?,
        )?;
        Some((
            infer(self.db, decl).callee(call)?,
            argument_position(list, self.cursor.offset),
        ))
    }

    fn listed_values(&mut self, expected: Ty<'db>) {
        let Some(choices) = expected.choices(self.db) else {
            return;
        };
        let (kind, detail, note) = match choices.is_open {
            true => (
                ItemKind::Value,
                "suggested value",
                "A suggestion. Other values are accepted too.",
            ),
            false => (
                ItemKind::Allowed,
                "allowed value",
                "One of the only values that are allowed here.",
            ),
        };
        for value in choices.values {
            let text = literal_text(self.db, value);
            let item = Item::new(&text, kind)
                .ranked(Rank::Asked)
                .detailed(detail)
                .about(Subject::Note(note));
            if value.as_str(self.db).is_some() {
                self.add_string(item, &text)
            } else {
                self.add(item)
            }
        }
    }

    /// Lambdas, and strings that name something.
    fn special_arguments(&mut self, list: &SyntaxNode) -> Option<()> {
        let (callee, position) = self.argument(list)?;
        match *callee {
            Callee::Decorator("discriminator") => self.possible_tags(list)?,
            Callee::Builtin { name, .. } if self.cursor.is_quoted() => {
                self.types_in_id(name, list, position)?
            }
            Callee::Builtin { name, .. } if self.cursor.has_room() => {
                let mut params = builtins::function(name)?
                    .overloads
                    .iter()
                    .filter_map(|it| it.params.get(position));
                let Spec::Lambda { required, .. } = params
                    .find(|it| matches!(it.spec, Spec::Lambda { .. }))?
                    .spec
                else {
                    return None;
                };
                let (label, template) = match (name, required) {
                    ("reduce", _) => ("(total, item) =>", "(«total», «item») => «=total»"),
                    ("mapValues", _) => ("value =>", "«value» => «=value»"),
                    (_, 2) => (
                        "(left, right) =>",
                        "(«left», «right») => «=left» < «=right»",
                    ),
                    _ => ("item =>", "«item» => «=item»"),
                };
                self.add(
                    Item::snippet(label, Snippet::of(template))
                        .ranked(Rank::Asked)
                        .detailed("lambda"),
                );
            }
            _ => {}
        }
        Some(())
    }

    /// Objects, arrays and loops.
    fn literals(&mut self, holder: &SyntaxNode, expected: Option<Ty<'db>>) {
        let (db, within) = (self.db, self.decl_of(holder));
        // Neither can stand in a string's hole.
        if holder
            .ancestors()
            .any(|it| it.kind() == SyntaxKind::StringExpr)
        {
            return;
        }
        let members = expected.map(|ty| ty.members(db)).unwrap_or_default();
        if let Some(&object) = members.iter().find(|it| it.base(db) == Some(Ty::Object)) {
            self.objects(object, within);
        }
        let array = members.iter().find(|it| it.base(db) == Some(Ty::Array));
        if array.is_some() {
            self.add(
                Item::new("[]", ItemKind::Value)
                    .expanding(Snippet::around("[", "]"))
                    .ranked(Rank::Fitting),
            );
        }
        if (array.is_some() || expected.is_none()) && takes_loop(holder) {
            self.loops(array.and_then(|it| it.item(db)).unwrap_or(Ty::Any), within);
        }
        let is_first = self
            .cursor
            .previous
            .as_ref()
            .is_some_and(|it| it.kind() == SyntaxKind::LeftBracket);
        let is_empty = holder
            .children()
            .all(|it| it.text_range() == self.cursor.range);
        if holder.kind() == SyntaxKind::ArrayExpr
            && is_first
            && is_empty
            && holder.parent().is_some_and(|it| takes_loop(&it))
        {
            self.filled(
                "for",
                "loop",
                "for «item» in «items»: ",
                expected.unwrap_or(Ty::Any),
                "",
                within,
            );
        }
    }

    fn keywords(&mut self, expected: Option<Ty<'db>>) {
        let db = self.db;
        for (word, ty) in [("true", Ty::Bool), ("false", Ty::Bool), ("null", Ty::Null)] {
            let is_asked = expected.is_some_and(|it| {
                it.members(db)
                    .iter()
                    .any(|it| it.base(db).unwrap_or(*it) == ty)
            });
            let rank = match ty {
                _ if !is_asked => Rank::Unlikely,
                Ty::Null => Rank::Usual,
                _ => Rank::Asked,
            };
            self.add(Item::new(word, ItemKind::Keyword).ranked(rank));
        }
    }
}

/// A string, integer or boolean literal as it is written.
pub(super) fn literal_text<'db>(db: &'db dyn Db, literal: Ty<'db>) -> String {
    literal
        .as_str(db)
        .map_or_else(|| literal.display(db), |text| quote(text))
}

/// A loop can be the whole value of a variable or an output, or a property inside a resource or a module.
fn takes_loop(holder: &SyntaxNode) -> bool {
    use SyntaxKind::*;
    let is_layer = |it: &SyntaxNode| {
        matches!(
            it.kind(),
            Property | ObjectExpr | ArrayExpr | IfExpr | ForExpr
        )
    };
    match holder.kind() {
        Property => holder
            .ancestors()
            .find(|it| !is_layer(it))
            .is_some_and(|it| matches!(it.kind(), ResourceDecl | ModuleDecl)),
        kind => matches!(kind, VarDecl | OutputDecl),
    }
}
