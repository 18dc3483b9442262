//! Downloads the modules that open files need in the background, and on the command `tricep.restore`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde_json::Value;
use tower_lsp::lsp_types::{MessageType, Url};
use tricep_analysis::files::File;
use tricep_analysis::resolve::artifact::{dependencies, mentions_public_registry};

use crate::lsp::{Host, Result, Router, Snapshot};
use crate::registry::{self, Job, Outcome, Policy, public_index};
use crate::threads::locked;

/// A reference must stay unchanged for this long, so that half-typed ones are not asked for.
const SETTLE: Duration = Duration::from_millis(300);
/// After this long, the next change tries a failed download again.
const RETRY_AFTER: Duration = Duration::from_secs(60);

static QUEUE: LazyLock<Mutex<Queue>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Queue {
    /// What each open file lacked when it was last checked.
    wanted: FxHashMap<File, Vec<Job>>,
    /// Whether `wanted` has changed since the worker last looked.
    is_changing: bool,
    tried: FxHashMap<Job, Instant>,
    has_worker: bool,
}

pub(super) fn register(router: &mut Router) {
    router.after_check(restore_missing);
    router.after_check(refresh_public_index);
    router.command("tricep.restore", restore_again);
}

/// Trust comes only from the options that the editor started the server with. Its later configuration may include
/// settings that a repository holds, so that can only turn the network off.
pub(in crate::lsp) fn policy(snapshot: &Snapshot) -> Policy {
    let (at_start, mut policy) = (
        &snapshot.session.router.settings,
        Policy::from_environment(),
    );
    policy.is_offline |= [at_start, &snapshot.settings]
        .iter()
        .any(|settings| settings.get("offline") == Some(true));
    policy.trusted_hosts.extend(
        at_start
            .get::<Vec<String>>("trustedRegistries")
            .unwrap_or_default(),
    );
    policy
}

fn restore_missing(snapshot: &Snapshot, file: File) {
    let policy = policy(snapshot);
    if policy.is_offline {
        return;
    }
    let mut jobs = Job::for_missing(&snapshot.db, file);
    let mut queue = locked(&QUEUE);
    queue.tried.retain(|_, when| when.elapsed() < RETRY_AFTER);
    jobs.retain(|job| !queue.tried.contains_key(job));
    if jobs.is_empty() {
        queue.wanted.remove(&file);
        return;
    }
    if queue.wanted.get(&file) != Some(&jobs) {
        queue.wanted.insert(file, jobs);
        queue.is_changing = true;
    }
    if !std::mem::replace(&mut queue.has_worker, true) {
        snapshot.host().spawn(move |host| {
            while let Some(jobs) = next_jobs() {
                run(host, &policy, &jobs);
            }
        });
    }
}

/// Waits for the wanted jobs to settle. `None` ends the worker.
fn next_jobs() -> Option<Vec<Job>> {
    while std::mem::take(&mut locked(&QUEUE).is_changing) {
        thread::sleep(SETTLE);
    }
    let Queue {
        wanted,
        tried,
        has_worker,
        ..
    } = &mut *locked(&QUEUE);
    let jobs: IndexSet<Job> = wanted
        .drain()
        .flat_map(|(_, jobs)| jobs)
        .filter(|job| !tried.contains_key(job))
        .collect();
    *has_worker = !jobs.is_empty();
    has_worker.then(|| jobs.into_iter().collect())
}

/// Returns a sentence about the outcome.
fn run(host: &Host, policy: &Policy, jobs: &[Job]) -> (MessageType, String) {
    let progress = host.client.progress("Restoring Bicep modules");
    let report = |done| {
        progress.report(
            format!("{done} of {}", jobs.len()),
            Some((100 * done / jobs.len()) as u32),
        )
    };
    let result = registry::restore(policy, jobs, &report);
    locked(&QUEUE)
        .tried
        .extend(jobs.iter().map(|job| (job.clone(), Instant::now())));
    let outcomes = match result {
        Ok(outcomes) => outcomes,
        Err(error) => return (MessageType::ERROR, format!("Cannot restore: {error:#}.")),
    };
    let failures: Vec<_> = outcomes
        .iter()
        .filter_map(|Outcome { job, failure }| Some((job, failure.as_ref()?)))
        .collect();
    let restored = format!(
        "Restored {} of {}.",
        jobs.len() - failures.len(),
        jobs.len()
    );
    let summary = match failures.first() {
        Some((job, (_, reason))) => (
            MessageType::WARNING,
            format!("{restored} {} failed: {reason}.", job.artifact),
        ),
        None => (MessageType::INFO, restored),
    };
    host.restored(outcomes);
    summary
}

/// Downloads all that a file needs, cached or not. The argument is the file's URI; without one, every open file.
fn restore_again(snapshot: &Snapshot, arguments: Vec<Value>) -> Result<Value> {
    let policy = policy(snapshot);
    policy.ensure_online()?;
    let uri: Option<Url> =
        serde_json::from_value(arguments.into_iter().next().unwrap_or_default())?;
    let files = uri.map_or_else(|| snapshot.open_files(), |uri| vec![snapshot.file(&uri)]);
    let jobs: Vec<Job> = dependencies(&snapshot.db, &files)
        .into_iter()
        .map(|it| Job::new(&snapshot.db, it))
        .collect();
    snapshot.host().spawn(move |host| {
        let nothing = || {
            (
                MessageType::INFO,
                "Nothing here comes from a registry.".to_owned(),
            )
        };
        let (level, message) = if jobs.is_empty() {
            nothing()
        } else {
            run(host, &policy, &jobs)
        };
        host.client.show_message(level, message);
    });
    Ok(Value::Null)
}

/// Once a session, and only for a user who has shown an interest in public modules.
fn refresh_public_index(snapshot: &Snapshot, file: File) {
    static IS_DONE: AtomicBool = AtomicBool::new(false);

    if IS_DONE.load(Ordering::Relaxed) || !mentions_public_registry(&snapshot.db, file) {
        return;
    }
    let policy = policy(snapshot);
    if !policy.is_offline && !IS_DONE.swap(true, Ordering::Relaxed) {
        snapshot
            .host()
            .spawn(move |host| match public_index::refresh(&policy) {
                Ok(written) => written.into_iter().for_each(|path| host.reload(vec![path])),
                Err(error) => host.client.log(
                    MessageType::WARNING,
                    format!("Cannot list the public modules: {error:#}."),
                ),
            });
    }
}
