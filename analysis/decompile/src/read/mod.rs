//! From JSON text to a [`Template`], with the lines and the comments that the planner's reader has no use for.

mod extensions;
pub(crate) mod json;
pub(crate) mod links;
mod outer_scope;
mod resources;
mod template;
pub(crate) mod values;

pub(crate) use self::extensions::Extension;
pub(crate) use self::json::{Json, Line};
pub(crate) use self::resources::{Nested, Repeat, Resource};
pub(crate) use self::template::{Reader, Template};
