//! Which environment is active for each file, and what its latest plan adds to that file.
//!
//! The user's choices are one list for the whole session, the latest first. A file's environment is the first of them
//! that reaches it. So one choice holds in every file of a deployment, and several deployments each keep their own.
//!
//! Nothing that the user waits for makes a plan. [`refresh`] makes them when the user pauses, and leaves what hover,
//! hints and diagnostics need in [`Environments`]. An edit cancels it. Until it has run again, hovers have no values,
//! since those could be wrong, while hints and diagnostics stay where they were so that they do not blink.

mod earlier;
mod refresh;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::notification::Notification;
use tricep_analysis::files::{File, FileKind};
use tricep_ide::environment::{self, Hints, Sample, is_environment};

pub(super) use self::earlier::Earlier;
use self::earlier::EarlierPlans;
pub(super) use self::refresh::{compare_environments, refresh};
use super::handlers::Builds;
use super::planned::Planned;
use super::snapshot::Session;
use super::{Error, Result, Snapshot, UserSettings};
use crate::threads::locked;

#[derive(Default)]
pub(super) struct Environments {
    choices: Mutex<Vec<Choice>>,
    /// The workspace's parameter files as last found. `None` before the first scan.
    listed: Mutex<Option<Vec<PathBuf>>>,
    /// For each open file, of the present state only.
    samples: Mutex<FxHashMap<File, Vec<Sample>>>,
    hints: Mutex<FxHashMap<File, Arc<Hints>>>,
    /// The findings at their expressions, and what is dimmed.
    pub(super) diagnostics: Planned,
    pub(super) earlier: EarlierPlans,
    pub(super) builds: Builds,
}

/// An editor may store these, and pass them back when the server starts again.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Choice {
    path: PathBuf,
    /// Otherwise the user wants none for the files that this environment reaches.
    is_on: bool,
}

/// The environments of one file.
pub(super) struct Selection {
    pub(super) all: Vec<File>,
    pub(super) active: Option<File>,
    /// The user chose `active`, or chose none.
    pub(super) is_chosen: bool,
}

enum PlanChanged {}

impl Notification for PlanChanged {
    type Params = ();
    const METHOD: &'static str = "tricep/planChanged";
}

impl Environments {
    pub(super) fn new(settings: &UserSettings) -> Environments {
        Environments {
            choices: Mutex::new(settings.get("environmentChoices").unwrap_or_default()),
            ..Environments::default()
        }
    }

    /// Takes the parameter files from a list of the workspace. Returns whether they differ from the last.
    pub(super) fn set_workspace(&self, files: &[PathBuf]) -> bool {
        let is_parameter_file = |path: &&PathBuf| FileKind::of(path) == Some(FileKind::Parameters);
        let found: Vec<PathBuf> = files.iter().filter(is_parameter_file).cloned().collect();
        let mut listed = locked(&self.listed);
        let has_changed = listed.as_ref() != Some(&found);
        *listed = Some(found);
        has_changed
    }

    pub(super) fn choose(&self, path: PathBuf, is_on: bool) {
        let mut choices = locked(&self.choices);
        choices.retain(|it| it.path != path);
        choices.insert(0, Choice { path, is_on });
    }

    pub(super) fn choices(&self) -> Vec<Choice> {
        locked(&self.choices).clone()
    }

    /// The active environment comes first. Empty while the plans are not ready.
    pub(super) fn samples(&self, file: File) -> Vec<Sample> {
        let samples = locked(&self.samples);
        samples.get(&file).cloned().unwrap_or_default()
    }

    pub(super) fn hints(&self, file: File) -> Option<Arc<Hints>> {
        locked(&self.hints).get(&file).cloned()
    }

    /// For when anything changes, since a plan refers to the source as it was.
    pub(super) fn forget_samples(&self) {
        locked(&self.samples).clear();
    }

    pub(super) fn forget(&self, file: File) {
        locked(&self.hints).remove(&file);
        self.diagnostics.forget(file);
    }
}

impl Snapshot {
    /// Pass the error on with `?`, and the request runs again when the workspace has been listed.
    pub(super) fn selection(&self, file: File) -> Result<Selection> {
        let (db, state) = (&self.db, &self.session.environments);
        let listed = locked(&state.listed).clone();
        let listed = listed.ok_or(Error::AwaitsWorkspace)?;
        let mut candidates: Vec<File> = listed.iter().map(|it| File::at(db, it)).collect();
        let open = self.open_files().into_iter();
        candidates.extend(open.filter(|&it| is_environment(db, it)));
        let choices = state.choices();
        candidates.extend(choices.iter().map(|it| File::at(db, &it.path)));
        let all = environment::reaching(db, &candidates, file);

        let own = [file];
        let eligible = if all.contains(&file) { &own } else { &all[..] };
        let chosen = choices.into_iter().find_map(|choice| {
            let found = eligible.iter().find(|it| *it.path(db) == choice.path)?;
            Some(choice.is_on.then_some(*found))
        });
        // A JSON parameter file is often a sample or a build's output, so only the user makes it active.
        let mut obvious = eligible.to_vec();
        obvious.retain(|&it| it == file || it.kind(db) == FileKind::Parameters);
        let only = (obvious.len() == 1).then(|| obvious[0]);
        Ok(Selection {
            active: chosen.unwrap_or(only),
            is_chosen: chosen.is_some(),
            all,
        })
    }
}

impl Session {
    fn announce_plan(&self) {
        if self.supports(|it| it.experimental.as_ref()?["tricepPlan"].as_bool()) {
            self.host.client.notify::<PlanChanged>(());
        }
    }
}
