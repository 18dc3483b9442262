//! What follows `.`, `::` and `[`.

use indexmap::IndexMap;
use rowan::TextRange;
use tricep_syntax::{SyntaxKind, SyntaxNode, ast, is_identifier, quote};

use super::{Completer, Item, ItemKind, Rank, Subject};
use crate::secrets::showable_at;
use crate::symbol::Symbol;
use tricep_analysis::builtins;
use tricep_analysis::db::Db;
use tricep_analysis::hir::{Decl, DeclKind};
use tricep_analysis::infer::{Callee, infer, methods};
use tricep_analysis::resolve::{Export, bindings, exports, link, symbols};
use tricep_analysis::types::{Flags, Kind, Namespace, Property, Ty};

impl<'db> Completer<'_, 'db> {
    pub(super) fn members(&mut self, base: &SyntaxNode) -> Option<()> {
        let (db, ty) = (self.db, self.type_of_base(base)?);
        match ty.kind(db) {
            Kind::Namespace(Namespace::Sys) => {
                self.functions(None, |it| it.namespace == builtins::Namespace::Sys)
            }
            Kind::Namespace(Namespace::Az) => {
                self.functions(None, |it| it.namespace == builtins::Namespace::Az)
            }
            Kind::Namespace(Namespace::Imports(import)) => {
                self.exports(*import, |kind| kind != DeclKind::Type)
            }
            Kind::Namespace(Namespace::Extension(Some(_))) => {
                self.add(Item::new("config", ItemKind::Property))
            }
            _ => {}
        }
        let mut properties = self.readable_from(base)?;
        if let Kind::Module(_) = ty.kind(db) {
            properties.sort_by_key(|property| property.name != "outputs");
        }
        properties
            .into_iter()
            .for_each(|property| self.accessed(base, property));
        for name in methods(db, ty) {
            let method = Symbol::Function(Callee::Method {
                receiver: ty,
                name: name.into(),
            });
            let item = Item::new(name, ItemKind::Method)
                .ranked(Rank::Unlikely)
                .naming(method);
            self.add(self.called(item, name == "getSecret"));
        }
        Some(())
    }

    pub(super) fn children(&mut self, base: &SyntaxNode) -> Option<()> {
        let (db, (decl, expr)) = (self.db, self.expr_of(base)?);
        let (parent, _) = bindings(db, decl).indexed(decl.body(db), expr)?;
        let named = symbols(db, self.file)
            .children(parent)
            .iter()
            .filter(|child| !child.name(db).is_empty());
        named.for_each(|&child| self.add(self.declared(child)));
        Some(())
    }

    /// The names of properties, as strings between the brackets of `access`.
    pub(super) fn indexes(&mut self, access: &SyntaxNode) -> Option<()> {
        for property in self.readable_from(&access.first_child()?)? {
            let text = quote(&property.name);
            let item = Item {
                label: text.as_str().into(),
                ..self.property(property)
            };
            self.add_string(item.ranked(Rank::Asked), &text);
        }
        Some(())
    }

    pub(super) fn exports(&mut self, import: Decl<'db>, accept: impl Fn(DeclKind) -> bool) {
        let all = link(self.db, import)
            .file()
            .map_or(&[][..], |file| exports(self.db, file));
        let usable = all
            .iter()
            .filter(|export| accept(export.kind) && is_identifier(&export.name));
        usable.for_each(|export| self.add(self.exported(export)));
    }

    pub(super) fn exported(&self, export: &Export<'db>) -> Item<'db> {
        let item = Item::new(export.name.clone(), ItemKind::of(export.kind))
            .naming(Symbol::Export(export.clone()));
        let takes_none = export
            .decl
            .is_some_and(|decl| decl.body(self.db).params.is_empty());
        if export.kind == DeclKind::Func {
            self.called(item, !takes_none)
        } else {
            item
        }
    }

    pub(super) fn property(&self, property: Property<'db>) -> Item<'db> {
        let detail = self.shown(property.ty);
        Item::new(property.name.clone(), ItemKind::Property)
            .detailed(detail)
            .about(Subject::Property(property))
    }

    /// Adds `property` after the dot that follows `base`. A name that needs quotes turns the dot into brackets.
    pub(super) fn accessed(&mut self, base: &SyntaxNode, property: Property<'db>) {
        let item = self.property(property);
        if is_identifier(&item.label) {
            return self.add(item);
        }
        let Some(dot) = base
            .parent()
            .and_then(|access| ast::token(&access, SyntaxKind::Dot))
        else {
            return;
        };
        let sign =
            &self.cursor.text[TextRange::new(dot.text_range().start(), self.cursor.range.start())];
        let text = format!(
            "[{}{}]",
            if sign.contains('?') { "?" } else { "" },
            quote(&item.label)
        );
        let (range, filter) = (
            Some(dot.text_range().cover(self.cursor.range)),
            Some(format!("{sign}{}", item.label)),
        );
        self.add(
            Item {
                range,
                filter,
                ..item
            }
            .inserting(text),
        );
    }

    /// Without the values that a hover on the same read would hide.
    fn readable_from(&self, base: &SyntaxNode) -> Option<Vec<Property<'db>>> {
        let (db, (decl, expr)) = (self.db, self.expr_of(base)?);
        let access = decl.body(db).parent(expr);
        let hide = |it: Property<'db>| Property {
            ty: showable_at(db, decl, access, it.ty),
            ..it
        };
        Some(
            readable(db, self.type_of_base(base)?)
                .into_iter()
                .map(hide)
                .collect(),
        )
    }

    fn type_of_base(&self, base: &SyntaxNode) -> Option<Ty<'db>> {
        let (db, (decl, expr)) = (self.db, self.expr_of(base)?);
        Some(infer(db, decl).ty(expr).hint_or_self(db).non_null(db))
    }
}

/// The properties of all the objects that `ty` may be, each name once.
pub(super) fn distinct_properties<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Vec<Property<'db>> {
    let mut by_name: IndexMap<&str, &Property<'db>> = IndexMap::new();
    for property in ty
        .objects(db)
        .into_iter()
        .flat_map(|object| object.properties())
    {
        by_name.entry(&property.name).or_insert(property);
    }
    let mut properties: Vec<Property<'db>> = by_name.into_values().cloned().collect();
    if let Kind::Tagged(tagged) = ty.body(db).kind(db) {
        properties
            .iter_mut()
            .filter(|it| it.name == tagged.tag)
            .for_each(|it| *it = tagged.tag_property(db));
    }
    properties
}

fn readable<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Vec<Property<'db>> {
    // Azure's unions can have a hundred variants, whose properties together would be no help.
    if let Kind::Tagged(tagged) = ty.body(db).kind(db)
        && tagged
            .variants
            .first()
            .is_some_and(|(_, variant)| variant.is_lenient(db))
    {
        return vec![tagged.tag_property(db)];
    }
    let mut properties = distinct_properties(db, ty);
    properties.retain(|it| !it.flags.intersects(Flags::WRITE_ONLY | Flags::FALLBACK));
    properties
}
