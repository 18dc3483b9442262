//! What parsing and lowering an editor's buffer leave behind, so that an edit repeats neither for the whole file.

use std::panic::AssertUnwindSafe;

use dashmap::DashMap;
use rowan::{GreenNode, GreenNodeData};
use rustc_hash::{FxBuildHasher, FxHashMap};
use tricep_syntax::ParseCache;
use tricep_syntax::ast::Element;

use super::{Draft, drafts};
use crate::db::Db;
use crate::files::File;

/// Kept outside salsa, since no result depends on them.
#[derive(Default)]
pub struct BufferCaches(AssertUnwindSafe<DashMap<File, BufferCache, FxBuildHasher>>);

#[derive(Default)]
pub(super) struct BufferCache {
    pub(super) parser: ParseCache,
    /// By the address of the statement's node, which the parser keeps while the statement is unchanged.
    statements: FxHashMap<usize, Statement>,
}

struct Statement {
    /// Keeps the address from being given to another node.
    _node: GreenNode,
    drafts: Vec<Draft>,
}

impl BufferCaches {
    /// `work` gets `None` for a file that is no buffer.
    pub(super) fn lend<T>(
        &self,
        db: &dyn Db,
        file: File,
        work: impl FnOnce(Option<&mut BufferCache>) -> T,
    ) -> T {
        let mut cache: Option<BufferCache> = file
            .is_buffer(db)
            .then(|| self.0.remove(&file).map(|it| it.1).unwrap_or_default());
        let result: T = work(cache.as_mut());
        if let Some(cache) = cache {
            self.0.insert(file, cache);
        }
        result
    }

    pub(crate) fn forget(&self, file: File) {
        self.0.remove(&file);
    }
}

impl BufferCache {
    /// Hands the drafts of each statement to `take`.
    pub(super) fn lower<'a>(
        &mut self,
        nodes: impl Iterator<Item = Element<'a>>,
        mut take: impl FnMut(&[Draft]),
    ) {
        let mut kept = FxHashMap::default();
        kept.reserve(self.statements.len());
        for (node, green) in nodes.filter_map(|node| Some((node, node.green()?))) {
            let address = std::ptr::from_ref::<GreenNodeData>(green).addr();
            let mut statement = self
                .statements
                .remove(&address)
                .unwrap_or_else(|| Statement {
                    _node: green.to_owned(),
                    drafts: drafts(node),
                });
            let start = node.range().start();
            let old_start = statement.drafts.first().map(|it| it.source.full.start());
            if let Some(old_start) = old_start.filter(|it| *it != start) {
                for draft in &mut statement.drafts {
                    draft.source.move_text(old_start, start);
                }
            }
            take(&statement.drafts);
            kept.insert(address, statement);
        }
        self.statements = kept;
    }
}
