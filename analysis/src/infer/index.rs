//! Indexing: `array[0]`, `array[^1]` and `object['name']`.

use tricep_codes::{self as codes, Code};

use super::Checker;
use super::access::Step;
use crate::db::Db;
use crate::hir::ExprId;
use crate::types::{Kind, Ty};

impl<'db> Checker<'db> {
    /// The type of `base[index]`, or of `base[^index]` if `from_end`.
    pub(super) fn infer_index(
        &mut self,
        base: Ty<'db>,
        index: ExprId,
        from_end: bool,
        step: Step,
    ) -> Ty<'db> {
        let db = self.db;
        let mut key = self.infer_expr(index, Ty::Any);
        if base == Ty::Error || key == Ty::Error {
            return Ty::Error;
        }
        if key.is_nullable(db) && matches!(key.base(db), Some(Ty::Int | Ty::String)) {
            self.warn_if_nullable(index, key, key.non_null(db));
            key = key.non_null(db);
        }
        if let Some(item) = self.tuple_item(base, key, from_end, step) {
            return item;
        }

        // `any` passes every test below: it may be an array or an object, a number or a name.
        let is_number = key.fits(db, Ty::Int);
        let is_name = key.fits(db, Ty::String);
        let item = base.item(db);
        let is_array = item.is_some();
        let is_object = base.fits(db, Ty::Object) || matches!(base.kind(db), Kind::Namespace(_));

        if from_end && !is_array {
            let shown = self.display_redacted(base);
            let message = format!("`^` counts from the end of an array, not of `{shown}`.");
            return self.error(codes::FROM_END_OF_NON_ARRAY, step.at, message);
        }
        if from_end && !is_number {
            return self.wrong_index(codes::FROM_END_NOT_INTEGER, "an integer", key, step);
        }
        if let Some(item) = item {
            match key.kind(db) {
                Kind::IntLiteral(..0) => {
                    let message = "An index cannot be negative. For the last item, write `[^1]`.";
                    return self.error(codes::NEGATIVE_INDEX, step.at, message);
                }
                Kind::IntLiteral(_) => return item,
                Kind::Any if !is_object => return item.non_null(db),
                _ if is_number && (!is_name || !is_object) => return item,
                _ => {}
            }
        }
        if is_object && let Kind::StringLiteral(name) = key.kind(db) {
            return self.read_member(base, name, step);
        }
        if is_object && is_name {
            return self.property_with_unknown_name(base);
        }

        let (code, wanted) = match (is_array, is_object) {
            (true, true) => (codes::INVALID_INDEX_TYPE, "a string or an integer"),
            (true, false) => (codes::ARRAY_INDEX_NOT_INTEGER, "an integer"),
            (false, true) => (codes::OBJECT_INDEX_NOT_STRING, "a string"),
            (false, false) => return self.index_other(base, step),
        };
        self.wrong_index(code, wanted, key, step)
    }

    fn wrong_index(&mut self, code: Code, wanted: &str, key: Ty<'db>, step: Step) -> Ty<'db> {
        let shown = self.display_redacted(key);
        let message = format!("This needs {wanted} as its index, not `{shown}`.");
        self.error(code, step.at, message)
    }

    /// `object[name]`, where the name is only known at deployment.
    fn property_with_unknown_name(&self, base: Ty<'db>) -> Ty<'db> {
        let db = self.db;
        if let Some(object) = base.as_object(db)
            && object.properties().is_empty()
        {
            return object.rest.ty().unwrap_or(Ty::Any);
        }
        let objects = base.hint_or_self(db).objects(db);
        let properties = objects.into_iter().flat_map(|it| it.properties());
        self.hint_from(properties.map(|it| it.ty))
    }

    /// Indexes what is neither an array nor an object. Only a union of the two allows that.
    fn index_other(&mut self, base: Ty<'db>, step: Step) -> Ty<'db> {
        let db = self.db;
        let is_indexable = |it: &Ty<'db>| it.fits(db, Ty::Object) || it.fits(db, Ty::Array);
        if base.members(db).iter().all(is_indexable) {
            return Ty::Any;
        }
        let shown = self.display_redacted(base);
        let message = format!("Only arrays and objects can be indexed, but this is `{shown}`.");
        self.error(codes::NOT_INDEXABLE, step.at, message)
    }

    /// The item of a tuple, or of a union with tuples in it, at an index with few possible values.
    /// `None` leaves the access to the general rules.
    fn tuple_item(
        &mut self,
        base: Ty<'db>,
        key: Ty<'db>,
        from_end: bool,
        step: Step,
    ) -> Option<Ty<'db>> {
        let db = self.db;
        let arrays = base.members(db);
        if !arrays
            .iter()
            .any(|it| matches!(it.kind(db), Kind::Tuple(_)))
        {
            return None;
        }
        let positions = known_positions(db, key)?;
        if !self.budget.try_spend(arrays.len() * positions.len()) {
            return Some(Ty::Error);
        }

        let is_literal = matches!(key.kind(db), Kind::IntLiteral(_));
        let mut found = Vec::new();
        for array in &arrays {
            match array.kind(db) {
                // Official quirk: a guard or `[?]` does not help.
                Kind::Tuple(items) if items.is_empty() && arrays.len() > 1 && is_literal => {
                    let message = "This array may be `[]`, which has no items. Use `first` or \
                                   `last`, or index before choosing.";
                    return Some(self.error(codes::NOT_INDEXABLE, step.at, message));
                }
                Kind::Tuple(items) => {
                    found.extend(
                        positions
                            .iter()
                            .filter_map(|&it| item_at(items, it, from_end)),
                    );
                }
                Kind::Array { item, .. } => found.push(*item),
                _ => return None,
            }
        }
        if !found.is_empty() {
            return Some(Ty::union(db, found));
        }
        if !is_literal {
            // A condition may keep the index from ever being used.
            return None;
        }
        if step.safe {
            return Some(Ty::Null);
        }
        let code = if arrays.len() == 1 {
            codes::INDEX_OUT_OF_BOUNDS
        } else {
            codes::NOT_INDEXABLE
        };
        let most = if arrays.len() == 1 { "" } else { "at most " };
        let message = format!(
            "This index is outside the array, whose length is {most}{}.",
            base.length(db).max?
        );
        Some(self.error(code, step.at, message))
    }
}

/// The values that an index can have, unless there are too many to tell apart.
fn known_positions<'db>(db: &'db dyn Db, key: Ty<'db>) -> Option<Vec<i64>> {
    const MAX_RANGE: u64 = 64;
    let mut positions = Vec::new();
    for member in key.members(db) {
        let range = member.range(db);
        let (min, max) = range.min.zip(range.max)?;
        if min.abs_diff(max) > MAX_RANGE {
            return None;
        }
        positions.extend(min..=max);
    }
    (!positions.is_empty()).then_some(positions)
}

fn item_at<'db>(items: &[Ty<'db>], position: i64, from_end: bool) -> Option<Ty<'db>> {
    let from_start = if from_end {
        (items.len() as i64).saturating_sub(position)
    } else {
        position
    };
    items.get(usize::try_from(from_start).ok()?).copied()
}
