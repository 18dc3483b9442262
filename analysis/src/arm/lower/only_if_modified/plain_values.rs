//! Lists the values that a body sets, where all are plain and have a fixed place.
//!
//! The live resource must show each value of the body. In general that takes a walk over both at
//! run time. Many bodies, such as a role assignment's, are a few strings in objects that are
//! written out, and a list of their names is much shorter.

use super::sketch::Values;
use crate::arm::{Expression, Object};
use crate::catalog::{CatalogType, Shape};
use crate::deployment::Watched;
use crate::hir::Name;

/// Members of one object in the body. Each should be a string, a number or a Boolean.
pub(super) struct PlainValues {
    /// The way to that object.
    pub(super) path: Vec<Name>,
    pub(super) names: Vec<Name>,
}

/// `None` if `body`, which is of type `ty`, may set anything else that must be looked for.
pub(super) fn plain_values(
    values: &mut Values<'_>,
    body: &Object,
    ty: CatalogType,
    watched: &Watched,
    has_version: bool,
) -> Option<Vec<PlainValues>> {
    let (mut names, mut all): (Vec<Name>, Vec<PlainValues>) = (Vec::new(), Vec::new());
    for (key, value) in &body.0 {
        let name: &str = key.as_str()?;
        let watched: &Watched = watched.member(name);
        let is_excused: bool = has_version && *watched == Watched::Unreadable;
        if is_excused || !values.of(value).may_be_set() {
            continue;
        }
        let mut properties = ty.properties().iter();
        let ty: CatalogType = properties.find(|it| it.name.eq_ignore_ascii_case(name))?.ty;
        match value {
            Expression::Object(members) => {
                for mut inner in plain_values(values, members, ty, watched, has_version)? {
                    inner.path.insert(0, name.into());
                    all.push(inner);
                }
            }
            _ if *watched == Watched::Whole && is_plain(ty) => names.push(name.into()),
            _ => return None,
        }
    }
    if !names.is_empty() {
        let path: Vec<Name> = Vec::new();
        all.push(PlainValues { path, names });
    }
    Some(all)
}

fn is_plain(ty: CatalogType) -> bool {
    match ty.shape() {
        Shape::Union(members) => members.iter().all(|&it| is_plain(it)),
        Shape::Any | Shape::Array { .. } | Shape::Object { .. } | Shape::Discriminated { .. } => {
            false
        }
        _ => true,
    }
}
