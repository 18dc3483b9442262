//! Downloads artifacts into the cache, several at a time. It holds no database, so edits go on meanwhile.

use std::path::PathBuf;

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use rustc_hash::FxHashMap;
use salsa::Setter;
use tricep_analysis::config::{SignIn, config};
use tricep_analysis::db::{Database, Db, Settings};
use tricep_analysis::files::File;
use tricep_analysis::resolve::artifact::{Artifact, Dependency, uncached};
use tricep_codes::{self as codes, Code};
use tricep_compiler::offline::template_of_json;

use super::oci::Registry;
use super::template_spec::TemplateSpecs;
use super::{Policy, azure, cache, http};

const AT_ONCE: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Job {
    pub artifact: Artifact,
    /// The file that the restore makes; `None` if there is no folder for a cache.
    pub path: Option<PathBuf>,
    is_extension: bool,
    cache_root: Option<PathBuf>,
    /// `None` if the cloud profile is not trusted.
    sign_in: Option<SignIn>,
}

pub(crate) struct Outcome {
    pub job: Job,
    /// A diagnostic's code, and the reason.
    pub failure: Option<(Code, String)>,
}

impl Job {
    /// One for each artifact that `file` needs and that is not in the cache. It may be a JSON parameter file.
    pub(crate) fn for_missing(db: &dyn Db, file: File) -> Vec<Job> {
        let missing = uncached(db, &[template_of_json(db, file).unwrap_or(file)]);
        missing.into_iter().map(|it| Job::new(db, it)).collect()
    }

    pub(crate) fn new(db: &dyn Db, dependency: Dependency) -> Job {
        let config = config(db, dependency.referrer);
        Job {
            artifact: dependency.artifact,
            path: dependency.file.map(|file| file.path(db).to_owned()),
            is_extension: dependency.is_extension,
            cache_root: config
                .cache_root
                .as_deref()
                .map(tricep_analysis::files::normalise),
            sign_in: config.cloud.sign_in(),
        }
    }
}

/// `progress` is told how many jobs are done. The outcomes are sorted by reference.
pub(crate) fn restore(
    policy: &Policy,
    jobs: &[Job],
    progress: &dyn Fn(usize),
) -> Result<Vec<Outcome>> {
    policy.ensure_online()?;
    let mut sources = Sources {
        policy,
        registries: FxHashMap::default(),
        template_specs: TemplateSpecs::default(),
    };
    for job in jobs {
        if let Artifact::Registry(reference) = &job.artifact {
            let sign_in = job.sign_in.as_ref();
            sources
                .registries
                .entry((&reference.registry, sign_in))
                .or_insert_with(|| Registry::new(policy, sign_in, &reference.registry));
        }
    }
    let finished = stream::iter(jobs)
        .map(|job| sources.run(job))
        .buffer_unordered(AT_ONCE)
        .enumerate();
    let counted = finished.map(|(before, outcome)| {
        progress(before + 1);
        outcome
    });
    let mut outcomes: Vec<Outcome> = http::block_on(counted.collect())?;
    outcomes.sort_by_cached_key(|outcome| outcome.job.artifact.to_string());
    Ok(outcomes)
}

/// Lets the diagnostics say why an artifact is still missing.
pub(crate) fn record_failures(db: &mut dyn Db, outcomes: &[Outcome]) {
    let settings = Settings::get(db);
    let mut failures = settings.restore_failures(db).clone();
    for Outcome { job, failure } in outcomes {
        match failure {
            Some(failure) => failures.insert(job.artifact.to_string(), failure.clone()),
            None => failures.remove(&job.artifact.to_string()),
        };
    }
    if failures != *settings.restore_failures(db) {
        settings.set_restore_failures(db).to(failures);
    }
}

/// Tells a database that nothing else keeps up to date what was downloaded, and what could not be.
pub(crate) fn record_outcomes(db: &mut Database, outcomes: &[Outcome]) {
    record_failures(db, outcomes);
    for path in outcomes.iter().flat_map(|it| &it.job.path) {
        File::at(db, path).reload(db);
    }
}

struct Sources<'a> {
    policy: &'a Policy,
    /// By host and login, since files under different configurations may sign in differently.
    registries: FxHashMap<(&'a str, Option<&'a SignIn>), Registry<'a>>,
    template_specs: TemplateSpecs,
}

impl<'a> Sources<'a> {
    async fn run(&self, job: &'a Job) -> Outcome {
        let trust = match &job.artifact {
            Artifact::Registry(reference) => self.policy.ensure_trusted(&reference.registry),
            Artifact::TemplateSpec(_) => Ok(()),
        };
        let failure = match trust {
            Ok(()) => self
                .download(job)
                .await
                .err()
                .map(|error| (codes::RESTORE_FAILED, format!("{error:#}"))),
            Err(error) => Some((codes::UNTRUSTED_REGISTRY, error.to_string())),
        };
        Outcome {
            job: job.clone(),
            failure,
        }
    }

    async fn download(&self, job: &'a Job) -> Result<()> {
        let place = job.cache_root.as_ref().zip(job.path.as_ref());
        let (root, path) = place
            .context("there is no home folder; set `cacheRootDirectory` in bicepconfig.json")?;
        let entry = match &job.artifact {
            Artifact::Registry(reference) => {
                self.registries[&(&*reference.registry, job.sign_in.as_ref())]
                    .pull(reference, job.is_extension)
                    .await
            }
            Artifact::TemplateSpec(spec) => {
                let sign_in = azure::trusted(job.sign_in.as_ref())?;
                self.template_specs.pull(self.policy, sign_in, spec).await
            }
        };
        cache::store(root, path, &entry?)
    }
}
