//! Lowering union type expressions.
//!
//! Bicep allows a union of literals, which is an enum, and a union of objects under
//! `@discriminator`. The dialect adds open enums, such as `'a' | 'b' | string`.

use tricep_codes as codes;

use super::annotation::Lowering;
use super::{Kind, Tagged, Ty};
use crate::hir::{Decl, ExprId, Name, TypeExpr, TypeId};
use crate::resolve::{bindings, reachable};

impl<'db> Lowering<'db> {
    pub(super) fn lower_union(
        &mut self,
        id: TypeId,
        members: &[TypeId],
        decorators: &[ExprId],
        may_mix: bool,
    ) -> Ty<'db> {
        let db = self.db;
        let members: Vec<(TypeId, Ty<'db>)> = members
            .iter()
            .map(|&it| (it, self.lower(it, decorators)))
            .collect();
        if let Some((_, call)) = self.body.find_decorator(decorators, "discriminator") {
            let tag = call.args.first().and_then(|&tag| self.body.string(tag));
            return tag.map_or(Ty::Error, |tag| self.lower_tagged(tag, &members));
        }
        let union = Ty::union(db, members.iter().map(|&(_, ty)| ty));
        if !self.budget.try_spend(union.node_count(db)) {
            return Ty::Error;
        }
        // The dialect: beside string or integer literals, their base type makes the enum open.
        let open_base = union
            .choices(db)
            .filter(|choices| choices.is_open)
            .and_then(|_| union.base(db));
        let is_accepted = |ty: &Ty<'db>| {
            *ty == Ty::Error
                || ty.is_literal(db)
                || (open_base.is_some() && ty.base(db) == open_base)
        };
        let mut is_valid = true;
        for &(member, ty) in &members {
            if ty.members(db).iter().all(is_accepted) && self.cyclic_name(member).is_none() {
                continue;
            }
            let message = "A union may list only literals. For objects add \
                           `@discriminator('property')`; to suggest values without forbidding \
                           others, put `string` or `int` beside literals of that type.";
            self.error(codes::UNION_MEMBER_NOT_LITERAL, member, message);
            is_valid = false;
        }
        let has_one_base = union.base(db).is_some();
        if !is_valid {
            // The members have their errors. Keeping a usable type spares its uses further ones.
            let is_usable = has_one_base || union == Ty::Any;
            return if is_usable { union } else { Ty::Error };
        }
        if union == Ty::Error || may_mix || has_one_base {
            return union;
        }
        let message =
            "The members of a union must share one type, such as all strings or all integers.";
        self.error(codes::MIXED_UNION, id, message)
    }

    /// Whether the member `id` leads back to this declaration through unions alone.
    fn is_own_member(&self, id: TypeId) -> bool {
        let db = self.db;
        let named_members = |decl: Decl<'db>| {
            let body = decl.body(db);
            let members: &[TypeId] = match body.annotation.map(|root| &body[root]) {
                Some(TypeExpr::Union(members)) => members,
                _ => &[],
            };
            members
                .iter()
                .filter_map(move |&it| bindings(db, decl).ty(it))
        };
        self.bindings.ty(id).is_some_and(|target| {
            reachable(named_members(target), named_members).contains(&self.decl)
        })
    }

    fn lower_tagged(&mut self, tag: &Name, members: &[(TypeId, Ty<'db>)]) -> Ty<'db> {
        let db = self.db;
        let mut variants: indexmap::IndexMap<String, (Box<str>, Ty<'db>)> =
            indexmap::IndexMap::new();
        let mut is_valid = true;
        for &(id, member) in members {
            let objects: Vec<Ty<'db>> = match member.kind(db) {
                Kind::Object(_) => vec![member.resolved(db)],
                Kind::Tagged(tagged) => tagged.complete_variants(db).collect(),
                Kind::Error => {
                    if let Some(name) = self.cyclic_name(id).filter(|_| self.is_own_member(id)) {
                        let message =
                            format!("`{name}` leads back to this union, so it cannot be a member.");
                        self.error(codes::UNION_MEMBER_NOT_OBJECT, id, message);
                    }
                    return Ty::Error;
                }
                _ => {
                    self.error(
                        codes::UNION_MEMBER_NOT_OBJECT,
                        id,
                        format!(
                            "A tagged union holds only objects, not `{}`.",
                            member.display(db)
                        ),
                    );
                    is_valid = false;
                    continue;
                }
            };
            for object in objects {
                let Some(value) = object
                    .property(db, tag)
                    .and_then(|property| property.ty.as_str(db))
                else {
                    self.error(
                        codes::MEMBER_WITHOUT_DISCRIMINATOR,
                        id,
                        format!("This member needs a property `{tag}` whose type is one string."),
                    );
                    is_valid = false;
                    break;
                };
                // Tags that differ only in case clash. The same object may be listed twice.
                let entry = variants.entry(value.to_lowercase());
                let (_, first_with_tag) = entry.or_insert((value.as_str().into(), object));
                if *first_with_tag != object {
                    self.error(
                        codes::DUPLICATE_DISCRIMINATOR_VALUE,
                        id,
                        format!(
                            "An earlier member already has `{tag}: '{value}'`. Each needs its \
                                 own value."
                        ),
                    );
                    is_valid = false;
                }
            }
        }
        let variants = variants.into_values().collect();
        let tagged = Tagged {
            name: None,
            tag: tag.clone(),
            common: Vec::new(),
            variants,
            secure: false,
        };
        if is_valid {
            Ty::new(db, Kind::Tagged(tagged))
        } else {
            Ty::Error
        }
    }
}
