//! Where an expression belongs: listed values, the names in scope, and functions.
//!
//! The starting point is the type that the checker expected at the cursor, or at the gap where an
//! expression is missing. It gives the literals of an enum and the snippets for objects, arrays and
//! loops, and tells which declarations fit. Built-in functions are offered only where this kind of
//! declaration may call them.

use rowan::TextRange;
use tricep_syntax::{SyntaxKind, SyntaxNode, ast, quote};

use super::{Completer, Item, ItemKind, Rank, Snippet, Subject};
use crate::signature_help::argument_position;
use crate::symbol::Symbol;
use tricep_analysis::builtins::{self, Arity, Function, FunctionFlags, Spec};
use tricep_analysis::db::Db;
use tricep_analysis::edit::{is_in_loop, nested_name};
use tricep_analysis::hir::{
    Decl, DeclKind, Expr, ExprId, LocalId, Name, declarations, declarations_of,
};
use tricep_analysis::infer::{Callee, builtin_functions, infer, signatures, type_of};
use tricep_analysis::resolve::{Purpose, imported, symbols};
use tricep_analysis::types::{Handle, Kind, Ty, extensions, resource_of};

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

    /// The built-in functions that `accept` takes and that may be called in this kind of declaration.
    pub(super) fn functions(
        &mut self,
        within: Option<DeclKind>,
        accept: impl Fn(&Function) -> bool,
    ) {
        let (db, symbols) = (self.db, symbols(self.db, self.file));
        let is_qualified = self
            .cursor
            .previous
            .as_ref()
            .is_some_and(|it| it.kind() == SyntaxKind::Dot);
        for function in builtin_functions(db, self.file).filter(|it| accept(it)) {
            let is_misplaced = function.flags.contains(FunctionFlags::PARAM_DEFAULTS_ONLY)
                && within.is_some_and(|kind| kind != DeclKind::Param);
            if is_misplaced && !is_qualified {
                continue;
            }
            let item = match symbols.global(function.name).filter(|_| !is_qualified) {
                Some(_) => Item::new(
                    format!("{}.{}", function.namespace.name(), function.name),
                    ItemKind::Function,
                ),
                None => Item::new(function.name, ItemKind::Function),
            };
            // `resourceGroup()` is far commoner than `resourceGroup(name)`.
            let takes_arguments = function.overloads.iter().all(|overload| {
                let first = overload.params.first();
                first.is_some_and(|it| it.arity != Arity::Optional)
            });
            self.add(
                self.called(item, takes_arguments)
                    .ranked(Rank::Unlikely)
                    .naming(Symbol::Function(Callee::Builtin {
                        name: function.name,
                        overload: 0,
                    })),
            );
        }
    }

    /// `item` with parentheses, unless they are there.
    pub(super) fn called(&self, item: Item<'db>, takes_arguments: bool) -> Item<'db> {
        let opening = format!("{}(", item.label);
        match takes_arguments {
            _ if self.cursor.is_before(SyntaxKind::LeftParen) => item,
            true => item.expanding(Snippet::around(&opening, ")")),
            false => item.inserting(opening + ")"),
        }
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

    /// The variables of the loops, lambdas and function around the cursor, innermost first. Returns their names.
    fn locals(&mut self, decl: Decl<'db>, holder: &SyntaxNode) -> Vec<&'db Name> {
        let (db, body) = (self.db, decl.body(self.db));
        let offset = self.cursor.offset;
        let is_behind = |node: &SyntaxNode, sign| {
            ast::token(node, sign).is_some_and(|it| it.text_range().end() <= offset)
        };
        let mut locals: Vec<LocalId> = Vec::new();
        for node in holder
            .ancestors()
            .take_while(|it| !it.kind().is_declaration())
        {
            let is_in_scope = match node.kind() {
                SyntaxKind::ForExpr => is_behind(&node, SyntaxKind::Colon),
                kind => kind == SyntaxKind::LambdaExpr,
            };
            match is_in_scope
                .then(|| self.expr_of(&node))
                .flatten()
                .map(|(_, expr)| &body[expr])
            {
                Some(Expr::For { item, index, .. }) => {
                    locals.extend(std::iter::once(item).chain(index))
                }
                Some(Expr::Lambda { params, .. }) => locals.extend(params),
                _ => {}
            }
        }
        let mut names = Vec::new();
        for local in locals.into_iter().chain(body.params.iter().copied()) {
            let name = &body[local].name.text;
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
                let ty = self.shown(infer(db, decl).local(local));
                self.add(
                    Item::new(name.clone(), ItemKind::Variable)
                        .ranked(Rank::Fitting)
                        .detailed(ty),
                );
            }
        }
        names
    }

    fn declared_values(
        &mut self,
        from: Option<Decl<'db>>,
        locals: &[&Name],
        expected: Option<Ty<'db>>,
    ) {
        let (db, symbols) = (self.db, symbols(self.db, self.file));
        let within = from.map(|decl| decl.kind(db));
        for &decl in declarations(db, self.file) {
            let name = decl.name(db);
            let meant = from.map_or_else(
                || symbols.global(name),
                |from| symbols.lookup(db, from, name),
            );
            let path = if meant == Some(decl) {
                Some(name.clone())
            } else {
                nested_path(db, decl)
            };
            let Some(path) = path.filter(|path| Some(decl) != from && !locals.contains(&path))
            else {
                continue;
            };
            let kind = self.kind_of(decl);
            let is_usable = match kind {
                DeclKind::Type | DeclKind::Extension => false,
                DeclKind::Param | DeclKind::Resource | DeclKind::Module => {
                    within != Some(DeclKind::Func)
                }
                _ => true,
            };
            if is_usable {
                let rank = if expected.is_some_and(|it| is_fitting(db, decl, it)) {
                    Rank::Fitting
                } else {
                    Rank::Usual
                };
                self.add(Item {
                    label: path,
                    rank,
                    ..self.declared(decl)
                });
            }
        }
        let has_base = declarations_of(db, self.file, DeclKind::Extends)
            .next()
            .is_some();
        let implicit = [
            ("this", within == Some(DeclKind::Resource)),
            ("base", has_base),
        ];
        let namespaces = extensions(db, self.file).iter().map(|it| it.name.as_str());
        for name in namespaces.chain(
            implicit
                .into_iter()
                .filter_map(|(name, exists)| exists.then_some(name)),
        ) {
            if !name.is_empty()
                && symbols
                    .global(name)
                    .is_none_or(|it| it.kind(db) == DeclKind::Extension)
            {
                self.add(Item::new(name, ItemKind::Namespace).ranked(Rank::Unlikely));
            }
        }
    }

    /// For an imported name, the kind of what it stands for.
    pub(super) fn kind_of(&self, decl: Decl<'db>) -> DeclKind {
        match decl.kind(self.db) {
            DeclKind::ImportedName => {
                imported(self.db, decl).map_or(DeclKind::Var, |export| export.kind)
            }
            kind => kind,
        }
    }

    /// The detail is what the declaration's first line says, which needs no inference.
    pub(super) fn declared(&self, decl: Decl<'db>) -> Item<'db> {
        let (db, kind) = (self.db, self.kind_of(decl));
        let detail = match kind {
            DeclKind::Resource | DeclKind::Module => {
                decl.header(db).target.as_ref().map(ToString::to_string)
            }
            DeclKind::Param => Some(type_of(db, decl).display(db)),
            _ => None,
        };
        let item = Item {
            detail,
            ..Item::new(decl.name(db).clone(), ItemKind::of(kind))
        }
        .naming(Symbol::Declaration(decl));
        let takes_none = decl.kind(db) == DeclKind::Func && decl.body(db).params.is_empty();
        if kind == DeclKind::Func {
            self.called(item, !takes_none)
        } else {
            item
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

/// `parent::child`, unless a loop on the way needs an index.
fn nested_path<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Name> {
    decl.parent(db)
        .filter(|_| decl.kind(db) == DeclKind::Resource)?;
    let path = nested_name(db, decl);
    (!is_in_loop(db, decl) && !path.split("::").any(str::is_empty)).then(|| path.into())
}

/// Whether the name of `decl` alone is a value for this place.
pub(super) fn is_fitting<'db>(db: &'db dyn Db, decl: Decl<'db>, expected: Ty<'db>) -> bool {
    match (expected.kind(db), decl.kind(db)) {
        (Kind::Handle(Handle::Parent(name)), DeclKind::Resource) => resource_of(db, decl)
            .as_ref()
            .is_ok_and(|it| it.name.eq_ignore_ascii_case(name)),
        (Kind::Handle(Handle::Dependency), DeclKind::Module)
        | (Kind::Handle(_), DeclKind::Resource) => true,
        (Kind::Handle(_) | Kind::Any | Kind::Error, _) => false,
        (_, DeclKind::Param | DeclKind::Var) => {
            let ty = type_of(db, decl);
            ty != Ty::Error && ty.non_null(db).fits(db, expected)
        }
        _ => false,
    }
}
