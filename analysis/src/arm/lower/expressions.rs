//! Ordinary expressions: literals, operators, names, loops and calls.
//!
//! An operator becomes a call of its ARM function, an interpolation a `format`, and a spread a
//! `flatten` or `shallowMerge`. A `for` becomes a `copy` loop where a template allows one, and a
//! call of `map` elsewhere. A `copy` loop has no item variable, so the item is written as
//! `array[copyIndex()]`.

use super::dry_run::Form;
use super::imports::symbol;
use super::{DeclContext, Lowering, function_name};
use crate::arm::expression::escape_copy_key;
use crate::arm::{Expression, Loop, Object, call};
use crate::builtins::loads_file;
use crate::deployment::{can_become_map, is_inlined, maps_identities};
use crate::hir::{
    BinaryOp, Call, Decl, DeclKind, Entry, Expr, ExprId, LocalId, Name, UnaryOp, declarations,
};
use crate::infer::Callee;
use crate::resolve::{Export, exports, link};

/// How the parts of an expression are lowered: as values, or in their identity form.
pub(super) type Lower<'db> = fn(&mut Lowering<'db>, &DeclContext<'db>, ExprId) -> Expression;

impl<'db> Lowering<'db> {
    pub(in crate::arm) fn expression(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
    ) -> Expression {
        if let Some(stand_in) = self.dry_run_placeholder(context, expr, Form::Value) {
            return stand_in;
        }
        let was_completing = self.is_completing;
        let mut completed = context.completed.iter();
        self.is_completing =
            was_completing || completed.any(|&outer| context.body.is_within(expr, outer));
        let lowered = self.within_limits(context.decl.at(expr), |lowering| {
            lowering.expression_by_kind(context, expr)
        });
        self.is_completing = was_completing;
        self.located(context.decl, expr, lowered)
    }

    pub(super) fn expressions(
        &mut self,
        context: &DeclContext<'db>,
        exprs: &[ExprId],
    ) -> Vec<Expression> {
        exprs
            .iter()
            .map(|&expr| self.expression(context, expr))
            .collect()
    }

    pub(super) fn count(&mut self, context: &DeclContext<'db>, iterable: ExprId) -> Expression {
        call("length", [self.expression(context, iterable)])
    }

    pub(super) fn variable(&self, variable: &Export<'db>) -> Expression {
        call("variables", [(&self.template_name(variable)).into()])
    }

    /// The current index of the `for` expression `binder`. A loop in a variable or a property is
    /// named after it, as in `copyIndex('disks')`. The loop of a resource, module or output has no
    /// name.
    pub(super) fn loop_index(&mut self, context: &DeclContext<'db>, binder: ExprId) -> Expression {
        let (body, db) = (context.body, self.db);
        let mut placed = binder;
        while let Some(outer) = body
            .parent(placed)
            .filter(|&outer| skip_casts(context, outer) == binder)
        {
            placed = outer;
        }
        let name = match (body.parent(placed), context.decl.kind(db)) {
            (None, _) if let Some(index) = &context.index => return self.copy(index),
            (None, DeclKind::Var) => Some(self.own_name(context.decl)),
            (None, _) => return call("copyIndex", []),
            (Some(owner), DeclKind::Module) if body.field("params") == Some(owner) => {
                Some("value".into())
            }
            (Some(owner), _) => body
                .properties(owner)
                .find(|it| it.2 == placed)
                .map(|(name, ..)| name.clone()),
        };
        match name {
            Some(name) => call("copyIndex", [(&name).into()]),
            None => self.unsupported(context.decl.at(binder), "a loop in this place"),
        }
    }

    fn expression_by_kind(&mut self, context: &DeclContext<'db>, expr: ExprId) -> Expression {
        match &context.body[expr] {
            Expr::Null => Expression::Null,
            Expr::Bool(value) => (*value).into(),
            Expr::Int(value) => (*value).into(),
            Expr::Str(text) => {
                self.size += text.len();
                text.into()
            }
            Expr::Interpolation { segments, holes } => self.interpolation(context, segments, holes),
            Expr::Array(items) => self.array(context, items, Self::expression),
            Expr::Object(entries) => self.object(context, entries, Self::expression),
            Expr::Name(_) | Expr::Child { .. } => self.name(context, expr),
            Expr::Local(local) => self.local(context, *local, Self::expression),
            Expr::Member { .. } | Expr::Index { .. } => self.access(context, expr),
            Expr::Call(written) => self.call(context, expr, written),
            Expr::NonNull(operand) => self.expression(context, *operand),
            Expr::Unary {
                op: UnaryOp::Not,
                operand,
            } => call("not", [self.expression(context, *operand)]),
            Expr::Unary {
                op: UnaryOp::Minus,
                operand,
            } => call("sub", [0.into(), self.expression(context, *operand)]),
            Expr::Binary { op, left, right } => {
                binary(*op, self.expressions(context, &[*left, *right]))
            }
            Expr::Ternary {
                condition,
                then,
                otherwise,
            } => call(
                "if",
                self.expressions(context, &[*condition, *then, *otherwise]),
            ),
            Expr::Lambda { params, body } => self.lambda(context, params, *body, Self::expression),
            Expr::For { .. } => self.for_loop(context, expr),
            Expr::Missing | Expr::Spread(_) | Expr::If { .. } => {
                self.unsupported(context.decl.at(expr), "this")
            }
        }
    }

    fn interpolation(
        &mut self,
        context: &DeclContext<'db>,
        segments: &[Name],
        holes: &[ExprId],
    ) -> Expression {
        let mut pattern = String::new();
        for (position, segment) in segments.iter().enumerate() {
            pattern += &segment.replace('{', "{{").replace('}', "}}");
            if position < holes.len() {
                pattern += &format!("{{{position}}}");
            }
        }
        self.size += pattern.len();
        call(
            "format",
            std::iter::once(pattern.as_str().into()).chain(self.expressions(context, holes)),
        )
    }

    pub(super) fn array(
        &mut self,
        context: &DeclContext<'db>,
        items: &[ExprId],
        lower: Lower<'db>,
    ) -> Expression {
        let is_listed = |item: &ExprId| !matches!(context.body[*item], Expr::Spread(_));
        let mut part = |run: &[ExprId]| match run.first().map(|&first| &context.body[first]) {
            Some(&Expr::Spread(operand)) => lower(self, context, operand),
            _ => Expression::Array(run.iter().map(|&it| lower(self, context, it)).collect()),
        };
        if items.iter().all(is_listed) {
            return part(items);
        }
        let parts: Vec<Expression> = items
            .chunk_by(|a, b| is_listed(a) && is_listed(b))
            .map(part)
            .collect();
        call("flatten", [parts.into()])
    }

    pub(super) fn object(
        &mut self,
        context: &DeclContext<'db>,
        entries: &[Entry],
        lower: Lower<'db>,
    ) -> Expression {
        let is_listed = |entry: &Entry| matches!(entry, Entry::Property { .. });
        let mut part = |run: &[Entry]| match run.first() {
            Some(&Entry::Spread(operand)) => lower(self, context, operand),
            _ => self.members_with(context, run, &[], lower).into(),
        };
        if entries.iter().all(is_listed) {
            return part(entries);
        }
        let parts: Vec<Expression> = entries
            .chunk_by(|a, b| is_listed(a) && is_listed(b))
            .map(part)
            .collect();
        call("shallowMerge", [parts.into()])
    }

    /// The properties among `entries`, without those that are `omitted`.
    pub(super) fn members(
        &mut self,
        context: &DeclContext<'db>,
        entries: &[Entry],
        omitted: &[&str],
    ) -> Object {
        self.members_with(context, entries, omitted, Self::expression)
    }

    fn members_with(
        &mut self,
        context: &DeclContext<'db>,
        entries: &[Entry],
        omitted: &[&str],
        lower: Lower<'db>,
    ) -> Object {
        let mut members = Object(Vec::with_capacity(entries.len()));
        for entry in entries {
            let (key, value) = match *entry {
                Entry::Property { key, value, .. } => (key, value),
                Entry::Spread(operand) => {
                    self.unsupported(context.decl.at(operand), "`...` in this place");
                    continue;
                }
            };
            if let Some(name) = context.body.string(key)
                && omitted.contains(&name.as_str())
            {
                continue;
            }
            let key = self.expression(context, key);
            let value = lower(self, context, value);
            // A loop's key is written as its `name`, where `copy` has no special meaning.
            if matches!(value, Expression::Loop(_)) {
                members.push(key, value);
            } else {
                members.push(escape_copy_key(key), value);
            }
        }
        members
    }

    fn name(&mut self, context: &DeclContext<'db>, expr: ExprId) -> Expression {
        let db = self.db;
        if let Some(imported) = symbol(db, context, expr) {
            return match imported.decl.filter(|&decl| is_inlined(db, decl)) {
                Some(decl) => self.value(&DeclContext::of(db, decl)),
                None => self.variable(&imported),
            };
        }
        let declared = context.bindings.value(expr);
        match declared.map(|decl| (decl, decl.kind(db))) {
            Some((decl, DeclKind::Param | DeclKind::ParamValue)) => {
                call("parameters", [decl.name(db).into()])
            }
            Some((decl, DeclKind::Resource | DeclKind::Module)) => {
                self.whole(&DeclContext::of(db, decl))
            }
            Some((decl, DeclKind::ImportedAll)) => self.namespace_object(decl).into(),
            // `base`, which holds the inherited values, has no declaration.
            None if self.is_parameter_file() => call("base", []),
            _ => self.unsupported(context.decl.at(expr), "this name as a value"),
        }
    }

    /// The value of an `import * as namespace`: an object of the exported variables.
    fn namespace_object(&self, namespace: Decl<'db>) -> Object {
        let mut members = Object::default();
        let Some(file) = link(self.db, namespace).file() else {
            return members;
        };
        for export in exports(self.db, file) {
            if export.kind == DeclKind::Var {
                members.push(&export.name, self.variable(export));
            }
        }
        members
    }

    /// A use of a function's parameter, of a loop's item or index, or of a lambda's parameter.
    pub(super) fn local(
        &mut self,
        context: &DeclContext<'db>,
        local: LocalId,
        lower: Lower<'db>,
    ) -> Expression {
        let name = Expression::from(&context.body[local].name.text);
        // Only a function's parameter has no expression that binds it.
        let Some(binder) = context.body[local].binder else {
            return call("parameters", [name]);
        };
        if let Expr::For { item, iterable, .. } = context.body[binder]
            && !self.is_mapped(context, binder)
        {
            let index = self.loop_index(context, binder);
            if local == item {
                return lower(self, context, iterable).get(index);
            }
            return index;
        }
        call("lambdaVariables", [self.lambda_variable(context, local)])
    }

    /// The variable of a mapped loop may pick an item of a loop of resources, and is then copied into the expressions
    /// of that resource. It gets another name if a lambda there would capture it.
    fn lambda_variable(&self, context: &DeclContext<'db>, local: LocalId) -> Expression {
        let (db, own) = (self.db, &context.body[local]);
        let name = &own.name.text;
        let has_namesake = |other: Decl<'db>| {
            let body = other.body(db);
            let mut inner = body.locals.values().filter(|it| it.binder != body.value);
            inner.any(|it| it.name.text.eq_ignore_ascii_case(name))
        };
        let is_copied_from = |other: &Decl<'db>| {
            *other != context.decl
                && matches!(other.kind(db), DeclKind::Resource | DeclKind::Module)
                && other.outwards(db).any(|it| it.header(db).is_loop)
        };
        let is_of_loop = own
            .binder
            .is_some_and(|it| matches!(context.body[it], Expr::For { .. }));
        let picks_item = || context.bindings.values().any(|it| is_copied_from(&it.1));
        let is_captured = is_of_loop && picks_item() && {
            let all = declarations(db, context.decl.file(db)).iter().copied();
            all.filter(is_copied_from).any(has_namesake)
        };
        if is_captured {
            return format!("__{name}").as_str().into();
        }
        name.into()
    }

    pub(super) fn lambda(
        &mut self,
        context: &DeclContext<'db>,
        params: &[LocalId],
        body: ExprId,
        lower: Lower<'db>,
    ) -> Expression {
        let mut args = Vec::from_iter(params.iter().map(|&it| self.lambda_variable(context, it)));
        args.push(lower(self, context, body));
        call("lambda", args)
    }

    /// Whether the loop `binder` becomes a call of `map`, because a template has no `copy` for its
    /// place.
    fn is_mapped(&self, context: &DeclContext<'db>, binder: ExprId) -> bool {
        let body = context.body;
        if self.is_parameter_file() {
            return true;
        }
        let Some(owner) = body.parent(binder) else {
            return false;
        };
        // At this level, Resource Manager takes a `copy` for a loop of resources.
        if body.object() == Some(owner) && self.is_azure(context) {
            return context.decl.kind(self.db) == DeclKind::Resource;
        }
        // An array with a spread is an expression, and so is everything in it.
        let is_spread = |&item: &ExprId| matches!(body[item], Expr::Spread(_));
        body.ancestors(owner)
            .any(|outer| matches!(&body[outer], Expr::Array(items) if items.iter().any(is_spread)))
    }

    fn for_loop(&mut self, context: &DeclContext<'db>, expr: ExprId) -> Expression {
        let Expr::For {
            item,
            index,
            iterable,
            body,
        } = context.body[expr]
        else {
            return Expression::Null;
        };
        if self.is_mapped(context, expr) {
            if !can_become_map(self.db, context.decl.expr_ref(expr)) {
                let what = "a `for` here whose items pick the resource that they read. Move it to a module";
                return self.unsupported(context.decl.at(expr), what);
            }
            let params: Vec<LocalId> = std::iter::once(item).chain(index).collect();
            return call(
                "map",
                [
                    self.expression(context, iterable),
                    self.lambda(context, &params, body, Self::expression),
                ],
            );
        }
        Expression::Loop(Box::new(Loop {
            count: self.count(context, iterable),
            input: self.expression(context, body),
        }))
    }

    fn call(&mut self, context: &DeclContext<'db>, expr: ExprId, written: &Call) -> Expression {
        match context.inference.callee(expr) {
            Some(Callee::Builtin { name, .. }) => self.builtin(context, expr, name, written),
            Some(Callee::User(function)) => {
                let (namespace, name) = function_name(&self.template_name(function));
                call(
                    format!("{namespace}.{name}"),
                    self.expressions(context, &written.args),
                )
            }
            Some(Callee::Method { .. }) => self.method(context, expr, written),
            Some(Callee::Decorator(_)) | None => {
                self.unsupported(context.decl.at(expr), "this call")
            }
        }
    }

    fn builtin(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
        name: &str,
        written: &Call,
    ) -> Expression {
        match (name, &*written.args) {
            ("any", &[only]) => self.expression(context, only),
            ("nameof", _) => match context.inference.ty(expr).as_str(self.db) {
                Some(name) => name.into(),
                None => self.unsupported(context.decl.at(expr), "the name of this"),
            },
            // With arguments these only name a scope, and have no value.
            ("resourceGroup" | "subscription" | "managementGroup", [_, ..]) => {
                Object::default().into()
            }
            ("map", &[array, lambda]) if maps_identities(self.db, context.decl.expr_ref(expr)) => {
                let identities = self.identity_form(context, array);
                call("map", [identities, self.expression(context, lambda)])
            }
            _ if loads_file(name) => self.load(context, expr),
            _ if let Some(read) = self.readdress_call(context, expr, written) => read,
            _ => call(
                written.name.text.clone(),
                self.expressions(context, &written.args),
            ),
        }
    }
}

/// `expr` without `!` and `any(...)`, which leave no trace.
pub(super) fn skip_casts(context: &DeclContext<'_>, mut expr: ExprId) -> ExprId {
    loop {
        expr = match &context.body[expr] {
            Expr::NonNull(operand) => *operand,
            Expr::Call(call)
                if call.args.len() == 1 && context.inference.builtin(expr) == Some("any") =>
            {
                call.args[0]
            }
            _ => return expr,
        };
    }
}

fn binary(op: BinaryOp, operands: Vec<Expression>) -> Expression {
    let ignores_case = matches!(
        op,
        BinaryOp::EqualIgnoringCase | BinaryOp::NotEqualIgnoringCase
    );
    let operands = operands.into_iter().map(|it| {
        if ignores_case {
            call("toLower", [it])
        } else {
            it
        }
    });
    let result = call(op.arm_function(), operands);
    if matches!(op, BinaryOp::NotEqual | BinaryOp::NotEqualIgnoringCase) {
        call("not", [result])
    } else {
        result
    }
}
