//! The names of the properties that an object, or a parameter file, has yet to set.

use rustc_hash::FxHashSet;
use tricep_syntax::{SyntaxKind, SyntaxNode, is_identifier, quote};

use super::members::distinct_properties;
use super::{Completer, Item, ItemKind, Rank};
use tricep_analysis::hir::{DeclKind, Name, declarations_of};
use tricep_analysis::infer::infer;
use tricep_analysis::interface::{linked_interface, using};
use tricep_analysis::types::{Flags, Kind, Property};

impl<'db> Completer<'_, 'db> {
    pub(super) fn properties(&mut self, object: &SyntaxNode) -> Option<()> {
        let (db, (decl, expr)) = (self.db, self.expr_of(object)?);
        let (body, source) = (decl.body(db), decl.source(db));
        let has_colon = self.cursor.is_before(SyntaxKind::Colon);
        if decl.kind(db) == DeclKind::Resource && body.object() == Some(expr) && !has_colon {
            self.add(
                Item::new("resource", ItemKind::Keyword)
                    .ranked(Rank::Unlikely)
                    .detailed("nested resource"),
            );
        }
        let expected = self.offerable(infer(db, decl).expected(expr)?, object);
        let others = body
            .properties(expr)
            .filter(|(_, key, _)| !source.range(*key).contains_range(self.cursor.range));
        let taken: FxHashSet<&Name> = others.map(|(name, ..)| name).collect();
        let mut properties = match expected.kind(db) {
            // Until the tag is there, nobody knows what else belongs here.
            Kind::Tagged(tagged) if !taken.contains(&tagged.tag) => vec![tagged.tag_property(db)],
            _ => distinct_properties(db, expected),
        };
        properties.retain(|it| {
            !it.is_read_only() && !it.flags.contains(Flags::FALLBACK) && !taken.contains(&it.name)
        });
        if self.cursor.has_room() && !has_colon {
            self.missing_properties(&properties, decl);
        }
        for property in properties {
            let is_bare = is_identifier(&property.name) && !self.cursor.is_quoted();
            let key = if is_bare {
                property.name.to_string()
            } else {
                quote(&property.name)
            };
            let item = self.settable(property);
            let item = if has_colon {
                item
            } else {
                item.assigning(format!("{key}: "))
            };
            if is_bare {
                self.add(item)
            } else {
                self.add_string(item, &key)
            }
        }
        Some(())
    }

    pub(super) fn unassigned_parameters(&mut self) -> Option<()> {
        let has_sign = self.cursor.is_before(SyntaxKind::Assign);
        for parameter in self.unassigned()? {
            let (text, item) = (format!("{} = ", parameter.name), self.settable(parameter));
            self.add(Item {
                kind: ItemKind::Parameter,
                ..if has_sign { item } else { item.assigning(text) }
            });
        }
        Some(())
    }

    /// The parameters of the template that this parameter file gives no value to, apart from at the cursor.
    pub(super) fn unassigned(&self) -> Option<Vec<Property<'db>>> {
        let db = self.db;
        let parameters = linked_interface(db, using(db, self.file)?)?
            .params
            .as_object(db)?
            .properties();
        let assignments = declarations_of(db, self.file, DeclKind::ParamValue);
        let taken: FxHashSet<&Name> = assignments
            .filter(|it| it.source(db).name != self.cursor.range)
            .map(|it| it.name(db))
            .collect();
        Some(
            parameters
                .iter()
                .filter(|it| is_identifier(&it.name) && !taken.contains(&it.name))
                .cloned()
                .collect(),
        )
    }

    fn settable(&self, property: Property<'db>) -> Item<'db> {
        let is_required = property.is_required(self.db);
        let rank = match property.name.as_str() {
            _ if is_required => Rank::Asked,
            "asserts" | "dependsOn" => Rank::Unlikely,
            _ => Rank::Usual,
        };
        let mut item = self.property(property).ranked(rank);
        item.detail
            .iter_mut()
            .filter(|_| is_required)
            .for_each(|detail| detail.push_str(" (required)"));
        item
    }
}
