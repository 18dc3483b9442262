//! Where a type belongs.

use tricep_syntax::{SyntaxKind, SyntaxNode};

use super::cursor::unparenthesised;
use super::members::distinct_properties;
use super::{Completer, Item, ItemKind, Rank, Snippet};
use crate::symbol::Symbol;
use tricep_analysis::hir::{Decl, DeclKind, TypeId, declarations};
use tricep_analysis::resolve::{BUILT_IN_TYPES, symbols};
use tricep_analysis::types::{Kind, Namespace, Ty, annotations};

impl<'db> Completer<'_, 'db> {
    pub(super) fn types(&mut self, holder: &SyntaxNode) {
        let db = self.db;
        self.built_in_types();
        // A type may contain itself, but not be itself.
        let itself = self
            .decl_of(holder)
            .filter(|_| holder.kind() == SyntaxKind::TypeDecl);
        for &decl in declarations(db, self.file) {
            let is_type = matches!(self.kind_of(decl), DeclKind::Type | DeclKind::ImportedAll);
            if is_type
                && Some(decl) != itself
                && symbols(db, self.file).global(decl.name(db)) == Some(decl)
            {
                self.add(self.declared(decl));
            }
        }
        if holder.kind() == SyntaxKind::UnionType {
            self.add(Item::new("null", ItemKind::Keyword).ranked(Rank::Unlikely));
        }
        if self.cursor.has_room() {
            let object = Snippet::of("{\n\t«property»: «string»\n}");
            self.add(
                Item::snippet("{}", object)
                    .ranked(Rank::Unlikely)
                    .detailed("object type"),
            );
        }
        self.importable(&[DeclKind::Type]);
    }

    pub(super) fn type_members(&mut self, base: &SyntaxNode) -> Option<()> {
        let (db, decl) = (self.db, self.decl_of(base)?);
        let ty = annotations(db, decl)
            .ty(self.type_id(decl, base)?)
            .non_null(db);
        match ty.kind(db) {
            Kind::Namespace(Namespace::Sys) => self.built_in_types(),
            Kind::Namespace(Namespace::Imports(import)) => {
                self.exports(*import, |kind| kind == DeclKind::Type)
            }
            _ => distinct_properties(db, ty)
                .into_iter()
                .for_each(|property| self.accessed(base, property)),
        }
        let rest = ty.as_object(db)?.rest.ty().filter(|_| ty != Ty::Object)?;
        self.add(Item::new("*", ItemKind::Property).detailed(rest.display(db)));
        Some(())
    }

    pub(super) fn type_id(&self, decl: Decl<'db>, node: &SyntaxNode) -> Option<TypeId> {
        let range = unparenthesised(node).text_range();
        Some(
            decl.source(self.db)
                .types
                .iter()
                .find(|(_, it)| **it == range)?
                .0,
        )
    }

    fn built_in_types(&mut self) {
        // The commonest first.
        let mut names = BUILT_IN_TYPES;
        names.sort_by_key(|name| {
            (
                name.starts_with("resource"),
                *name != "string",
                *name == "any",
            )
        });
        for name in names {
            let item = Item::new(name, ItemKind::Type).naming(Symbol::BuiltInType(name));
            self.add(
                match name.starts_with("resource") && !self.cursor.is_before(SyntaxKind::Less) {
                    true => item.expanding(Snippet::around(&format!("{name}<'"), "'>")),
                    false => item,
                },
            );
        }
    }
}
