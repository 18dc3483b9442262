//! Computed values that are one slip away from a value that the resource's own type suggests.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use tricep_analysis::arm::eval::Value;
use tricep_analysis::azure::{self, Spelling, near_miss};
use tricep_analysis::db::Db;
use tricep_analysis::resolve::Part;
use tricep_analysis::suggestions::variant_of;
use tricep_analysis::types::Ty;

pub(super) struct Slip<'a> {
    pub(super) path: Vec<Part>,
    pub(super) written: &'a str,
    pub(super) meant: &'a str,
}

/// Walks the bodies of one plan beside their types.
pub(super) struct Search<'db> {
    db: &'db dyn Db,
    /// The items of a loop share most of their parts, which are known by their addresses.
    seen: FxHashSet<(Ty<'db>, usize)>,
    path: Vec<Part>,
}

impl<'db> Search<'db> {
    pub(super) fn new(db: &'db dyn Db) -> Search<'db> {
        Search {
            db,
            seen: FxHashSet::default(),
            path: Vec::new(),
        }
    }

    pub(super) fn walk<'a>(&mut self, value: &'a Value, ty: Ty<'db>, slips: &mut Vec<Slip<'a>>)
    where
        'db: 'a,
    {
        let db = self.db;
        let mut enter = |search: &mut Self, part, value, ty| {
            search.path.push(part);
            search.walk(value, ty, slips);
            search.path.pop();
        };
        match value {
            Value::String(written) => slips.extend(self.slip(written, ty)),
            Value::Array(it) if !self.seen.insert((ty, Arc::as_ptr(it).addr())) => {}
            Value::Object(it) if !self.seen.insert((ty, Arc::as_ptr(it).addr())) => {}
            Value::Array(_) => {
                let item = ty.non_null(db).item(db);
                let items = value.as_array().unwrap_or_default().iter();
                for (value, ty) in items.filter_map(|it| Some((it, item?))) {
                    enter(self, Part::Any, value, ty);
                }
            }
            Value::Object(_) => {
                let ty = variant_of(db, ty.non_null(db), |name| value.member(name)?.as_str());
                for (name, value) in value.as_object().into_iter().flatten() {
                    if let Some(property) = ty.as_object(db).and_then(|it| it.property(name)) {
                        enter(self, Part::Property(name.clone()), value, property.ty);
                    }
                }
            }
            _ => {}
        }
    }

    fn slip<'a>(&self, written: &'a str, ty: Ty<'db>) -> Option<Slip<'a>>
    where
        'db: 'a,
    {
        let choices = ty.choices(self.db).filter(|it| it.is_open)?.values;
        let values = choices.iter();
        let values = values.filter_map(|it| Some(it.as_str(self.db)?.as_str()));
        let meant = near_miss(written, values, Spelling::Codes)?;
        // Azure's own lists may be newer than the type.
        let is_listed = azure::lists().iter().any(|it| it.find(written).is_some());
        (!is_listed).then(|| Slip {
            path: self.path.clone(),
            written,
            meant,
        })
    }
}
