//! The names in scope: local variables, declarations, and the built-in functions that this kind of declaration may call.

use tricep_syntax::{SyntaxKind, SyntaxNode, ast};

use super::{Completer, Item, ItemKind, Rank, Snippet};
use crate::symbol::Symbol;
use tricep_analysis::builtins::{Arity, Function, FunctionFlags};
use tricep_analysis::db::Db;
use tricep_analysis::edit::{is_in_loop, nested_name};
use tricep_analysis::hir::{Decl, DeclKind, Expr, LocalId, Name, declarations, declarations_of};
use tricep_analysis::infer::{Callee, builtin_functions, infer, type_of};
use tricep_analysis::resolve::{imported, symbols};
use tricep_analysis::types::{Handle, Kind, Ty, extensions, resource_of};

impl<'db> Completer<'_, 'db> {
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

    /// The variables of the loops, lambdas and function around the cursor, innermost first. Returns their names.
    pub(super) fn locals(&mut self, decl: Decl<'db>, holder: &SyntaxNode) -> Vec<&'db Name> {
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

    pub(super) fn declared_values(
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
