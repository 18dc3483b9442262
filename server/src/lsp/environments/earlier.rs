//! What a file deployed at a git revision, for the changes in the plan view.
//!
//! That takes a cold check of the whole deployment, in a database that edits cannot cancel. So it runs on a thread of its
//! own, once for each commit, and the editor is told to ask again when it is done. That thread also restores the
//! modules that only the revision uses.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use git2::Oid;
use tricep_analysis::db::Database;
use tricep_analysis::files::File;
use tricep_plan::Context;
use tricep_plan::compare::Inventory;

use crate::lsp::handlers::restore_policy;
use crate::lsp::{Host, Snapshot};
use crate::registry::{self, Job, Policy};
use crate::revision::{Revision, context_at, inventory_at};
use crate::threads::{guard, locked};

/// How many are kept, for a user who goes back and forth between environments.
const KEPT: usize = 4;

#[derive(Clone)]
pub(in crate::lsp) enum Earlier {
    Pending,
    /// Empty if the file was not there.
    Planned(Arc<Inventory>),
    /// With the reason, as a clause.
    Failed(String),
}

/// The latest comes last.
#[derive(Default)]
pub(in crate::lsp) struct EarlierPlans(Mutex<Vec<(Key, Arc<OnceLock<Earlier>>)>>);

#[derive(Clone, PartialEq)]
struct Key {
    tree: Oid,
    path: PathBuf,
    context: Context,
}

impl EarlierPlans {
    pub(in crate::lsp) fn get(&self, snapshot: &Snapshot, root: File, revision: &str) -> Earlier {
        let path = root.path(&snapshot.db);
        let revision = match Revision::find(&snapshot.db, path, revision) {
            Ok(revision) => revision,
            Err(error) => return Earlier::Failed(format!("{error:#}")),
        };
        let key = Key {
            tree: revision.id(),
            path: path.to_owned(),
            context: Context::of(&snapshot.db, root),
        };
        let mut all = locked(&self.0);
        if let Some((_, result)) = all.iter().find(|(other, _)| *other == key) {
            return result.get().cloned().unwrap_or(Earlier::Pending);
        }
        let mut db = revision.database(&snapshot.db);
        let result = Arc::new(OnceLock::new());
        if all.len() == KEPT {
            all.remove(0);
        }
        all.push((key.clone(), result.clone()));
        let session = snapshot.session.clone();
        let policy = restore_policy(snapshot);
        snapshot.host().spawn(move |host| {
            let inventory = guard(|| {
                restore(&mut db, &key.path, &policy, host);
                let context = context_at(&db, &key.path, key.context.clone());
                inventory_at(&db, &key.path, &context, &[])
            });
            _ = result.set(match inventory {
                Ok(Ok(inventory)) => Earlier::Planned(Arc::new(inventory.unwrap_or_default())),
                Ok(Err(error)) => Earlier::Failed(format!("it had an error then. {error:#}")),
                Err(_) => Earlier::Failed("a bug in Tricep stopped its plan".to_owned()),
            });
            session.announce_plan();
        });
        Earlier::Pending
    }
}

/// A module that cannot be restored is an error in the revision, which says why.
fn restore(db: &mut Database, path: &Path, policy: &Policy, host: &Host) {
    let jobs = Job::for_missing(db, File::at(db, path));
    if jobs.is_empty() || policy.is_offline {
        return;
    }
    let _progress = host.client.progress("Restoring the revision's modules");
    if let Ok(outcomes) = registry::restore(policy, &jobs, &|_| {}) {
        registry::record_outcomes(db, &outcomes);
    }
}
