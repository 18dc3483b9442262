//! Inlay hints from a plan: the final name of each resource, and the count of each loop.
//!
//! A label is tied to a declaration by its name, and not to an offset. So the hints of the last plan keep their places
//! while the user types, until the next one is ready.

use indexmap::IndexSet;
use rowan::TextRange;
use rustc_hash::FxHashMap;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, DeclKind, Expr, ExprId, Name, declarations};
use tricep_plan::Value;

use super::calls::{Call, calls};
use super::{Sample, Secrets};
use crate::inlay_hints::{Hint, HintKind};
use crate::markdown::shortened;

const NAME_LENGTH: usize = 70;
const LISTED_NAMES: usize = 2;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Hints(FxHashMap<Slot, String>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Slot {
    kind: DeclKind,
    /// The declaration's name, and those of the resources around it.
    names: Vec<Name>,
    /// Which of its loops. `None` for a resource's name.
    loop_number: Option<usize>,
}

impl Hints {
    pub fn of(db: &dyn Db, sample: &Sample, file: File) -> Hints {
        let calls = calls(db, &sample.planned.plan, file, None);
        let mut hints = Hints::default();
        for &decl in declarations(db, file) {
            for (slot, expr) in slots(db, decl) {
                let label = match slot.loop_number {
                    None => name_label(db, &calls, &sample.secrets, decl, expr),
                    Some(_) => count_label(db, &calls, decl, expr),
                };
                hints.0.extend(label.map(|label| (slot, label)));
            }
        }
        hints
    }

    /// Adds those that lie in `within` of the present text. Each replaces the compiler's value at its place.
    pub fn add_to(&self, db: &dyn Db, file: File, within: TextRange, hints: &mut Vec<Hint>) {
        for &decl in declarations(db, file) {
            let source = decl.source(db);
            if source.full.intersect(within).is_none() {
                continue;
            }
            for (slot, expr) in slots(db, decl) {
                let offset = source.range(expr).end();
                if let Some(label) = self.0.get(&slot)
                    && within.contains_inclusive(offset)
                {
                    let (label, kind) = (label.clone(), HintKind::Value);
                    hints.retain(|it| (it.offset, it.kind) != (offset, kind));
                    hints.push(Hint {
                        offset,
                        label,
                        kind,
                    });
                }
            }
        }
        hints.sort_by_key(|it| it.offset);
    }
}

/// Each place for a label, with the expression that it follows.
fn slots<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<(Slot, ExprId)> {
    let (body, kind) = (decl.body(db), decl.kind(db));
    let slot = |loop_number| Slot {
        kind,
        names: decl.outwards(db).map(|it| it.name(db).clone()).collect(),
        loop_number,
    };
    let mut slots = Vec::new();
    for expr in body.exprs.values() {
        if let Expr::For { iterable, .. } = *expr {
            slots.push((slot(Some(slots.len())), iterable));
        }
    }
    if kind == DeclKind::Resource {
        slots.extend(body.field("name").map(|name| (slot(None), name)));
    }
    slots
}

fn name_label<'db>(
    db: &'db dyn Db,
    calls: &[Call<'_, 'db>],
    secrets: &Secrets,
    decl: Decl<'db>,
    written: ExprId,
) -> Option<String> {
    let names = calls.iter().flat_map(|call| call.names(decl));
    let names: Vec<Value> = names.map(|it| secrets.showable("", &it)).collect();
    let literal = decl.body(db).string(written).map(Name::as_str);
    let adds_nothing = |name: &Value| match name.as_str() {
        Some(text) => Some(text) == literal,
        None => name.to_string() == "<unknown>",
    };
    if names.iter().all(adds_nothing) {
        return None;
    }
    let distinct: IndexSet<String> = names.iter().map(Value::to_string).collect();
    let listed = distinct.iter().take(LISTED_NAMES);
    let listed: Vec<String> = listed.map(|it| shortened(it, NAME_LENGTH)).collect();
    let mut label = format!("= {}", listed.join(", "));
    if distinct.len() > LISTED_NAMES {
        label += &format!(" and {} more", distinct.len() - LISTED_NAMES);
    }
    Some(label)
}

fn count_label<'db>(
    db: &'db dyn Db,
    calls: &[Call<'_, 'db>],
    decl: Decl<'db>,
    iterable: ExprId,
) -> Option<String> {
    let body = decl.body(db);
    let is_own_loop = matches!(decl.kind(db), DeclKind::Resource | DeclKind::Module)
        && !decl.header(db).is_existing
        && body.parent(iterable) == body.value;
    let (mut counts, mut deployed) = (Vec::new(), Vec::new());
    for call in calls {
        if is_own_loop {
            let instances = call.instances(decl);
            if instances.iter().any(|it| it.has_unknown_count()) || call.is_cut_short() {
                return None;
            }
            counts.push(instances.len());
            deployed.push(instances.iter().filter(|it| it.is_active()).count());
        } else {
            for value in call.values(decl, iterable) {
                counts.push(value.as_array()?.len());
            }
        }
    }
    let total = span(&counts)?;
    let noun = if total == "1" { "item" } else { "items" };
    Some(match span(&deployed) {
        Some(part) if deployed != counts => format!("{total} {noun}, {part} deployed"),
        _ => format!("{total} {noun}"),
    })
}

/// Such as `3`, or `1 to 4` where calls differ.
fn span(counts: &[usize]) -> Option<String> {
    let (least, most) = (counts.iter().min()?, counts.iter().max()?);
    Some(if least == most {
        least.to_string()
    } else {
        format!("{least} to {most}")
    })
}
