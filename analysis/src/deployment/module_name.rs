//! The deployment name of a module that has no `name`: a prefix, the index if it is a loop, and a hash.

use crate::db::Db;
use crate::hir::Decl;

/// As much of the module's symbol as fits into the 64 characters of a deployment's name.
pub fn generated_name_prefix<'db>(db: &'db dyn Db, module: Decl<'db>) -> &'db str {
    let room = if module.header(db).is_loop { 46 } else { 50 };
    let symbol = module.name(db);
    symbol.get(..room).unwrap_or(symbol)
}
