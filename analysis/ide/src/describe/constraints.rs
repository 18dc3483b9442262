//! What a type asks of its values, in words.

use tricep_analysis::db::Db;
use tricep_analysis::types::{Bounds, Kind, Ty};

use super::LISTED;
use crate::markdown::{code, paragraphs};

/// Markdown on what a value of `ty` must be: its enum's values and whether that is open, its limits, and secrecy.
pub fn facts<'db>(db: &'db dyn Db, ty: Ty<'db>) -> String {
    let mut limits: Vec<String> = Vec::new();
    let mut choices = choices(db, ty, "values");
    for member in ty.members(db) {
        match member.kind(db) {
            Kind::Int { range, .. } => limits.extend(bounds("Value", *range)),
            Kind::String(text) => {
                limits.extend(bounds("Length", text.length));
                limits.extend(
                    text.pattern
                        .as_ref()
                        .map(|pattern| format!("Pattern: {}.", code(pattern))),
                );
            }
            Kind::Array { item, length, .. } => {
                limits.extend(bounds("Items", *length));
                choices = choices.or_else(|| self::choices(db, *item, "items"));
            }
            _ => {}
        }
    }
    limits.extend(
        ty.is_secure(db)
            .then(|| "Secure: kept out of logs and the deployment history.".to_owned()),
    );
    paragraphs([choices.unwrap_or_default(), limits.join(" ")])
}

fn choices<'db>(db: &'db dyn Db, ty: Ty<'db>, what: &str) -> Option<String> {
    let choices = ty
        .choices(db)
        .filter(|choices| choices.is_open || choices.values.len() > 1)?;
    let values = listed(
        choices
            .values
            .iter()
            .map(|value| code(&value.display(db)))
            .collect(),
    );
    Some(match choices.is_open {
        true => format!("**Open enum.** Suggested {what}: {values}. Others are accepted too."),
        false => format!("**Closed enum.** The only {what} allowed: {values}."),
    })
}

pub(super) fn listed(mut items: Vec<String>) -> String {
    let hidden = items.len().saturating_sub(LISTED);
    items.truncate(LISTED);
    items.join(", ")
        + &if hidden > 0 {
            format!(" and {hidden} more")
        } else {
            String::new()
        }
}

fn bounds(what: &str, bounds: Bounds) -> Option<String> {
    Some(format!("{what}: {}.", bounds_text(bounds)?))
}

/// Such as `3 to 24`. `None` if there is no bound.
pub(crate) fn bounds_text(bounds: Bounds) -> Option<String> {
    Some(match (bounds.min, bounds.max) {
        (Some(min), Some(max)) if min == max => format!("exactly {min}"),
        (Some(min), Some(max)) => format!("{min} to {max}"),
        (Some(min), None) => format!("at least {min}"),
        (None, Some(max)) => format!("at most {max}"),
        (None, None) => return None,
    })
}
