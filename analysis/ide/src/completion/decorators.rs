//! What follows `@`.

use tricep_syntax::{SyntaxKind, SyntaxNode, ast};

use super::{Completer, Item, ItemKind, Rank, Snippet};
use crate::symbol::Symbol;
use tricep_analysis::arm::deployed_types;
use tricep_analysis::builtins::{self, Arity, Decorator, Spec, Targets};
use tricep_analysis::config::config;
use tricep_analysis::deployment::ONLY_IF_MODIFIED;
use tricep_analysis::edit::EnumSite;
use tricep_analysis::hir::{Decl, DeclKind, Expr};
use tricep_analysis::infer::Callee;
use tricep_analysis::resolve::symbols;
use tricep_analysis::types::{Ty, annotations};

impl<'db> Completer<'_, 'db> {
    pub(super) fn decorators(&mut self, node: &SyntaxNode, is_qualified: bool) {
        let (db, Some(subject)) = (self.db, node.parent()) else {
            return;
        };
        let (targets, ty) = (targets(&subject), self.decorated_type(&subject));
        let header = self
            .decl_of(&subject)
            .filter(|_| subject.kind().is_declaration())
            .map(|decl| decl.header(db));
        let others = subject
            .children()
            .filter(|it| it != node)
            .filter_map(ast::Decorator::cast);
        let taken: Vec<_> = others.filter_map(|it| it.call()?.name()).collect();
        for decorator in builtins::decorators()
            .iter()
            .filter(|it| it.offered && it.targets.intersects(targets))
        {
            if !decorator
                .feature
                .is_none_or(|feature| config(db, self.file).feature(feature))
                || !ty.is_none_or(|ty| ty.fits(db, Ty::from_spec(db, &decorator.applies_to)))
            {
                continue;
            }
            let is_portable = config(db, self.file).is_portable;
            if is_portable && matches!(decorator.name, "openEnum" | "onlyIfModified") {
                continue;
            }
            let is_hidden =
                !is_qualified && symbols(db, self.file).global(decorator.name).is_some();
            let label = format!("{}{}", if is_hidden { "sys." } else { "" }, decorator.name);
            let is_idle = match decorator.name {
                "batchSize" => header.is_some_and(|it| !it.is_loop),
                "nullIfNotFound" => header.is_some_and(|it| !it.is_existing),
                "onlyIfNotExists" | "onlyIfModified" => header.is_some_and(|it| it.is_existing),
                "recommended" | "openEnum" => ty.is_some_and(|ty| {
                    !matches!(
                        ty.item(db).unwrap_or(ty).base(db),
                        None | Some(Ty::String | Ty::Int)
                    )
                }),
                _ => false,
            };
            let is_taken = taken.iter().any(|it| it.text() == decorator.name);
            let rank = if is_idle || is_taken {
                Rank::Unlikely
            } else {
                Rank::Usual
            };
            let item = Item::new(label, ItemKind::Function)
                .ranked(rank)
                .naming(Symbol::Function(Callee::Decorator(decorator.name)));
            if !is_portable || decorator.name != "recommended" {
                self.add(self.applied(item, decorator));
            } else if !is_idle && taken.iter().all(|it| it.text() != "metadata") {
                self.portable_suggestions(is_qualified);
            }
        }
        if !is_qualified && !targets.is_empty() {
            self.add(Item::new("sys", ItemKind::Namespace).ranked(Rank::Unlikely));
        }
    }

    /// The standard spelling of `@recommended`.
    fn portable_suggestions(&mut self, is_qualified: bool) {
        if self.cursor.is_before(SyntaxKind::LeftParen) {
            return;
        }
        let is_hidden = !is_qualified && symbols(self.db, self.file).global("metadata").is_some();
        let prefix = if is_hidden { "sys." } else { "" };
        let snippet = Snippet::around(
            &format!("{prefix}metadata({{ {}: [", EnumSite::METADATA_KEY),
            "] })",
        );
        let item = Item::snippet("recommended values", snippet);
        self.add(item.detailed("in `@metadata`, which Microsoft's tools accept"));
    }

    /// For `@discriminator`: the properties that are a string literal in every member of the union.
    pub(super) fn possible_tags(&mut self, arguments: &SyntaxNode) -> Option<()> {
        let (db, subject) = (
            self.db,
            arguments
                .ancestors()
                .find(|it| it.kind() == SyntaxKind::Decorator)?
                .parent()?,
        );
        let decl = self.decl_of(&subject)?;
        let members = subject
            .children()
            .find(|it| it.kind() == SyntaxKind::UnionType)?
            .children();
        let types = members
            .filter_map(|member| Some(annotations(db, decl).ty(self.type_id(decl, &member)?)));
        let objects: Vec<_> = types.flat_map(|ty| ty.objects(db)).collect();
        for name in objects.first()?.properties().iter().map(|it| &it.name) {
            if objects.iter().all(|it| {
                it.property(name)
                    .is_some_and(|it| it.ty.as_str(db).is_some())
            }) {
                let text = tricep_syntax::quote(name);
                self.add_string(
                    Item::new(&text, ItemKind::Property).ranked(Rank::Asked),
                    &text,
                );
            }
        }
        Some(())
    }

    /// For the `types` of `@onlyIfModified`: those that the module deploys, and the list lacks.
    pub(super) fn types_of_module(&mut self, module: Decl<'db>, list: &SyntaxNode) -> Option<()> {
        let (db, body) = (self.db, module.body(self.db));
        let (_, call) = body.decorator(ONLY_IF_MODIFIED)?;
        let types = body.property(*call.args.first()?, "types")?;
        let Expr::Array(items) = &body[types] else {
            return None;
        };
        if module.kind(db) != DeclKind::Module || self.expr_of(list)?.1 != types {
            return None;
        }
        let source = module.source(db);
        let others = items
            .iter()
            .filter(|&&it| !source.range(it).contains_inclusive(self.cursor.offset));
        let listed = Vec::from_iter(others.filter_map(|&it| body.string(it)));
        for name in deployed_types(db, module)? {
            if !listed.iter().any(|it| it.eq_ignore_ascii_case(name)) {
                let text = tricep_syntax::quote(name);
                self.add_string(Item::new(&text, ItemKind::Value).ranked(Rank::Asked), &text);
            }
        }
        Some(())
    }

    fn applied(&self, item: Item<'db>, decorator: &Decorator) -> Item<'db> {
        let first = decorator
            .params
            .first()
            .filter(|it| it.arity == Arity::Required)
            .map(|it| it.spec);
        let (opening, closing) = match first {
            Some(Spec::String) => ("('", "')"),
            Some(Spec::Array | Spec::ArrayOf(_)) => ("([", "])"),
            Some(Spec::Object) => ("({", "})"),
            _ => return self.called(item, first.is_some()),
        };
        let snippet = Snippet::around(&format!("{}{opening}", item.label), closing);
        if self.cursor.is_before(SyntaxKind::LeftParen) {
            item
        } else {
            item.expanding(snippet)
        }
    }

    fn decorated_type(&self, subject: &SyntaxNode) -> Option<Ty<'db>> {
        let decl = self.decl_of(subject)?;
        let annotation = self.type_id(decl, &subject.children().find(|it| it.kind().is_type())?)?;
        Some(annotations(self.db, decl).ty(annotation).non_null(self.db))
    }
}

fn targets(subject: &SyntaxNode) -> Targets {
    match subject.kind() {
        SyntaxKind::ParamDecl => Targets::PARAM,
        SyntaxKind::VarDecl => Targets::VAR,
        SyntaxKind::TypeDecl => Targets::TYPE,
        SyntaxKind::FuncDecl => Targets::FUNC,
        SyntaxKind::ResourceDecl => Targets::RESOURCE,
        SyntaxKind::ModuleDecl | SyntaxKind::TestDecl => Targets::MODULE,
        SyntaxKind::OutputDecl => Targets::OUTPUT,
        SyntaxKind::TypeProperty | SyntaxKind::TupleItem => Targets::TYPE_MEMBER,
        // The declaration is yet to be written.
        SyntaxKind::StrayDecorators => match subject.parent().map(|it| it.kind()) {
            Some(SyntaxKind::File) => Targets::all(),
            _ => Targets::RESOURCE,
        },
        _ => Targets::METADATA,
    }
}
