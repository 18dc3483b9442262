//! Every expression that a value may come from.
//!
//! Where `resolve_value` stops because it is not certain, this goes on along each possibility: both branches of a
//! choice, every spread that may hold a property, every item of an array, and through the lambdas and the built-in
//! functions that only move values around. It may list a source that no deployment ever picks, but never misses one.
//!
//! What it cannot look into, such as a parameter, a resource or any other call, is a source. That comes with the path
//! that is still to be taken from it: in `[for zone in config.zones: zone.name]`, an item comes from `config`, with the
//! path `zones`, any item, `name`.

use rustc_hash::FxHashSet;

use super::ExprRef;
use super::transfers::{LambdaSource, Transfer, call_transfers, lambda_input};
use super::values::{Part, item_at};
use crate::db::Db;
use crate::hir::{BinaryOp, Entry, Expr, ExprId, LocalId};

/// After this many steps, whatever is still pending counts as a source.
const MAX_STEPS: usize = 4096;

/// A longer path comes from a `reduce` that feeds on itself.
const MAX_PATH: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueSource<'db> {
    pub value: ExprRef<'db>,
    /// What is picked from `value`, first step first.
    pub path: Vec<Part>,
}

impl<'db> ExprRef<'db> {
    /// Every expression that this may get its value from.
    pub fn sources(self, db: &'db dyn Db) -> Vec<ValueSource<'db>> {
        self.sources_of_part(db, &[])
    }

    /// Every expression that the part at `path` of this value may come from.
    pub fn sources_of_part(self, db: &'db dyn Db, path: &[Part]) -> Vec<ValueSource<'db>> {
        let mut search = Search::new(db);
        search.visit(self, &[], path);
        let mut sources = Vec::new();
        while let Some(next) = search.pending.pop() {
            let is_within_limits = search.seen.len() < MAX_STEPS && next.path.len() < MAX_PATH;
            if !is_within_limits || search.follow(next.value, &next.path).is_none() {
                sources.push(next);
            }
        }
        sources
    }

    /// Whether this calls a built-in function such as `first` or `union`, whose result is made of its arguments.
    pub(crate) fn moves_values(self, db: &'db dyn Db) -> bool {
        !self.transfers(db).is_empty()
    }

    fn transfers(self, db: &'db dyn Db) -> Vec<Transfer<ExprId>> {
        let Some(call) = self.builtin_call(db) else {
            return Vec::new();
        };
        call_transfers(&call.name.text, &call.args, |argument| {
            match self.decl.body(db)[argument] {
                Expr::Lambda { body, .. } => Some(body),
                _ => None,
            }
        })
    }
}

struct Search<'db> {
    db: &'db dyn Db,
    pending: Vec<ValueSource<'db>>,
    seen: FxHashSet<ValueSource<'db>>,
}

impl<'db> Search<'db> {
    fn new(db: &'db dyn Db) -> Search<'db> {
        Search {
            db,
            pending: Vec::new(),
            seen: FxHashSet::default(),
        }
    }

    /// Goes on at `value`, with the path `first` and then `rest`.
    fn visit(&mut self, value: ExprRef<'db>, first: &[Part], rest: &[Part]) {
        let source = ValueSource {
            value,
            path: [first, rest].concat(),
        };
        if self.seen.insert(source.clone()) {
            self.pending.push(source);
        }
    }

    /// Visits what `at` is made from. `None` if it is a source.
    fn follow(&mut self, at: ExprRef<'db>, path: &[Part]) -> Option<()> {
        let db = self.db;
        let resolved = at.resolve_value(db);
        if resolved != at {
            self.visit(resolved, &[], path);
            return Some(());
        }
        match at.node(db) {
            Expr::Member { base, name, .. } => {
                let part = Part::Property(name.text.clone());
                self.visit(at.with_expr(*base), &[part], path);
            }
            Expr::Index {
                base,
                index,
                from_end,
                ..
            } => {
                let part = if *from_end {
                    Part::Any
                } else {
                    at.with_expr(*index).as_key(db)
                };
                self.visit(at.with_expr(*base), &[part], path);
            }
            Expr::Ternary {
                then: first,
                otherwise: second,
                ..
            }
            | Expr::Binary {
                op: BinaryOp::Coalesce,
                left: first,
                right: second,
            } => {
                self.visit(at.with_expr(*first), &[], path);
                self.visit(at.with_expr(*second), &[], path);
            }
            Expr::Object(entries) => self.object(at, entries, path)?,
            Expr::Array(items) => self.array(at, items, path)?,
            Expr::For { body, .. } => self.visit(at.with_expr(*body), &[], path.get(1..)?),
            Expr::Local(local) => self.local(at, *local, path)?,
            Expr::Call(_) => self.call(at, path)?,
            _ => return None,
        }
        Some(())
    }

    fn object(&mut self, at: ExprRef<'db>, entries: &[Entry], path: &[Part]) -> Option<()> {
        let (wanted, rest) = path.split_first()?;
        let body = at.decl.body(self.db);
        for entry in entries.iter().rev() {
            match *entry {
                Entry::Spread(operand) => self.visit(at.with_expr(operand), &[], path),
                Entry::Property { key, value, .. } => match (wanted, body.string(key)) {
                    (Part::Property(name), Some(key)) if key.eq_ignore_ascii_case(name) => {
                        self.visit(at.with_expr(value), &[], rest);
                        // It replaces whatever stands before it.
                        break;
                    }
                    (Part::Property(_), Some(_)) => {}
                    _ => self.visit(at.with_expr(value), &[], rest),
                },
            }
        }
        Some(())
    }

    fn array(&mut self, at: ExprRef<'db>, items: &[ExprId], path: &[Part]) -> Option<()> {
        let (wanted, rest) = path.split_first()?;
        if let Part::Position(position) = wanted
            && let Some(item) = item_at(self.db, at, items, *position)
        {
            self.visit(item, &[], rest);
            return Some(());
        }
        for &item in items {
            match *at.with_expr(item).node(self.db) {
                Expr::Spread(operand) => self.visit(at.with_expr(operand), &[Part::Any], rest),
                _ => self.visit(at.with_expr(item), &[], rest),
            }
        }
        Some(())
    }

    /// The item of a loop, or the parameter of a lambda.
    fn local(&mut self, at: ExprRef<'db>, local: LocalId, path: &[Part]) -> Option<()> {
        let body = at.decl.body(self.db);
        let binder = body[local].binder?;
        let params = match &body[binder] {
            Expr::For { item, iterable, .. } if *item == local => {
                self.visit(at.with_expr(*iterable), &[Part::Any], path);
                return Some(());
            }
            Expr::Lambda { params, .. } => params,
            _ => return None,
        };
        let caller = at.with_expr(body.parent(binder)?);
        let call = caller.builtin_call(self.db)?;
        let collection = at.with_expr(*call.args.first()?);
        let position = params.iter().position(|&it| it == local)?;
        match lambda_input(&call.name.text, position)? {
            LambdaSource::Accumulator => self.visit(caller, &[], path),
            LambdaSource::Item => self.visit(collection, &[Part::Any], path),
        }
        Some(())
    }

    fn call(&mut self, at: ExprRef<'db>, path: &[Part]) -> Option<()> {
        let mut is_followed = false;
        for transfer in at.transfers(self.db) {
            if let Some(path) = transfer.backward(path) {
                self.visit(at.with_expr(transfer.operand), &[], &path);
                is_followed = true;
            }
        }
        is_followed.then_some(())
    }
}
