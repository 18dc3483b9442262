//! The `load*` functions, which put the content of another file into the template.
//!
//! Resource Manager limits the length of an expression. So most results are *hoisted*: they go into
//! a generated variable, `$fxv#N`, and the call becomes a read of that variable.

use super::{DeclContext, Lowering};
use crate::arm::{Expression, Object, call};
use crate::builtins::{self, Loader};
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Expr, ExprId, declarations};
use crate::infer::infer;

/// A call of a `load*` function.
pub(super) type Load<'db> = (Decl<'db>, ExprId);

impl<'db> Lowering<'db> {
    pub(super) fn load(&mut self, context: &DeclContext<'db>, expr: ExprId) -> Expression {
        if self.dry_run.is_some() {
            // The checker has loaded it, and has reported if that fails.
            self.count_load();
            return Expression::Null;
        }
        match self.loaded.get(&(context.decl, expr)) {
            Some(variable) => call("variables", [variable.into()]),
            None => self.content(context, expr),
        }
    }

    pub(super) fn name_loads(&mut self) {
        let db = self.db;
        if self.is_parameter_file() {
            return;
        }
        let mut own: Vec<_> = declarations(db, self.file)
            .iter()
            .flat_map(|&decl| hoisted(db, decl))
            .collect();
        own.sort_by_key(|&(decl, expr)| decl.source(db).range(expr).start());
        self.loaded.extend(
            own.into_iter()
                .enumerate()
                .map(|(number, load)| (load, format!("$fxv#{number}").into())),
        );
        self.loaded.extend(self.imports.loads());
    }

    pub(super) fn add_loaded(&mut self, variables: &mut Object) {
        let mut all: Vec<_> = self
            .loaded
            .iter()
            .map(|(&load, name)| (name.clone(), load))
            .collect();
        all.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (name, (decl, expr)) in all {
            variables.push(&name, self.content(&DeclContext::of(self.db, decl), expr));
        }
    }

    fn content(&mut self, context: &DeclContext<'db>, expr: ExprId) -> Expression {
        let (db, Expr::Call(written)) = (self.db, &context.body[expr]) else {
            return Expression::Null;
        };
        let args: Option<Vec<_>> = written
            .args
            .iter()
            .map(|&arg| context.inference.ty(arg).constant(db))
            .collect();
        match args.and_then(|args| {
            builtins::load(db, context.decl.file(db), &written.name.text, &args).ok()
        }) {
            Some(value) => {
                let content = Expression::from(&value);
                self.size += content.size();
                self.within_limits(context.decl.at(expr), |_| content)
            }
            None => self.unsupported(
                context.decl.at(expr),
                "this, because the file cannot be loaded",
            ),
        }
    }
}

/// The calls in `decl` that get a variable. Functions and metadata cannot read one.
pub(super) fn hoisted<'db>(db: &'db dyn Db, decl: Decl<'db>) -> impl Iterator<Item = Load<'db>> {
    let (body, kind) = (decl.body(db), decl.kind(db));
    let may_read = !matches!(kind, DeclKind::Func | DeclKind::Metadata | DeclKind::Type);
    let is_hoisted = move |&(id, expr): &(ExprId, &Expr)| match expr {
        Expr::Call(call)
            if may_read
                && builtins::loads_file(&call.name.text)
                && infer(db, decl).builtin(id).is_some() =>
        {
            let is_text = matches!(
                builtins::loader(&call.name.text),
                Some(Loader::Text | Loader::Base64)
            );
            !(is_text && kind == DeclKind::Var && body.value == Some(id))
        }
        _ => false,
    };
    body.exprs
        .iter()
        .filter(is_hoisted)
        .map(move |(id, _)| (decl, id))
}
