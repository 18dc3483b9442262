//! Which resource a string of the template names, for any values of the parameters.
//!
//! Templates name a resource by computing its id or its name once more, often in another way: with `concat` here and
//! `resourceId` there, or through variables. So each string is flattened to [`Text`], a row of literal pieces and of
//! holes for what only a deployment knows. Two strings with equal pieces are equal in every deployment. An item of a
//! loop is found by trying each index that occurs in the string.

mod addresses;
mod dependencies;
mod kinds;
mod matching;
mod text;

pub(crate) use self::addresses::Address;
pub(crate) use self::dependencies::{Graph, Node};
pub(crate) use self::matching::{Directory, Target};
pub(crate) use self::text::{Depth, Piece, Text, format_parts};
