//! Finds every mention of what one mention stands for.
//!
//! A mention can stand for several things at once: the key in `params: { size: 1 }` is a property of that literal and
//! a parameter of the module. Each such *tie* joins identities, and a search collects all that are joined to its start.

mod flows;
mod identity;
mod parameter_files;
mod sites;
mod spellings;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use self::identity::{Identities, identities};
pub(super) use self::identity::{Identity, Pin};
use self::parameter_files::parameter_files;
use self::sites::{
    has_computed_arguments, inherited, is_module_argument, layer_of, read_of_deployment,
    uses_all_outputs,
};
pub(super) use self::spellings::Spellings;
use super::index::{Failure, Workspace, dependants};
use super::symbol::{Mention, MentionSite, mentions_named};
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{Anchor, Decl, DeclKind, declarations};
use tricep_analysis::limits::MODULE_DEPTH;
use tricep_analysis::resolve::linked_files;

#[derive(Clone, Copy)]
pub(super) enum Extent<'a> {
    File,
    Workspace(&'a dyn Workspace),
    /// Also follows values to all keys and reads that must change with a property, and into JSON parameter files.
    Rename {
        workspace: &'a dyn Workspace,
        new: &'a str,
    },
}

pub(super) struct Found<'db> {
    /// Sorted by path and position.
    pub(super) mentions: Vec<Mention<'db>>,
    /// Each with the place that joined it to the others, in the order found.
    pub(super) identities: Vec<(Identity<'db>, Place<'db>)>,
}

pub(super) fn search<'db>(
    db: &'db dyn Db,
    start: Mention<'db>,
    extent: Extent<'_>,
) -> Result<Found<'db>, Failure> {
    let mut search = Search {
        db,
        start,
        extent,
        files: None,
        scanned: FxHashSet::default(),
        widened: FxHashSet::default(),
        traced: IndexSet::new(),
        spellings: Spellings::default(),
        ties: Vec::new(),
        by_identity: FxHashMap::default(),
    };
    search.spellings.main(db, start.decl.file(db));
    search.add(Tie {
        identities: identities(db, &start),
        place: start.place(db),
        mention: None,
    });
    let mut handled = FxHashSet::default();
    loop {
        let mut found = search.joined();
        let new: Vec<_> = found
            .identities
            .iter()
            .filter(|(identity, _)| handled.insert(identity.clone()))
            .collect();
        for (identity, _) in &new {
            search.look_for(identity)?;
        }
        if new.is_empty() && !search.follow_values(&found)? {
            found.identities.retain(|(identity, _)| {
                let file = identity.file(db);
                file.is_none_or(|file| search.spellings.main(db, file) == file)
            });
            return Ok(found);
        }
    }
}

struct Tie<'db> {
    identities: Identities<'db>,
    place: Place<'db>,
    mention: Option<Mention<'db>>,
}

/// Properties are scanned apart from other names, because only they need inference.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Layer {
    Names,
    Properties,
}

struct Search<'a, 'db> {
    db: &'db dyn Db,
    start: Mention<'db>,
    extent: Extent<'a>,
    files: Option<Vec<File>>,
    scanned: FxHashSet<(File, Layer)>,
    /// The files whose dependants were scanned, how many steps away, and whether for properties.
    widened: FxHashSet<(File, usize, bool)>,
    /// The files whose values have been followed.
    traced: IndexSet<File>,
    spellings: Spellings<'db>,
    ties: Vec<Tie<'db>>,
    by_identity: FxHashMap<Identity<'db>, Vec<usize>>,
}

impl<'db> Search<'_, 'db> {
    fn look_for(&mut self, identity: &Identity<'db>) -> Result<(), Failure> {
        let (db, here) = (self.db, self.start.decl.file(self.db));
        let home = identity.file(db).unwrap_or(here);
        if let Extent::File = self.extent {
            self.scan(here, identity.is_property_in(db, here));
            return Ok(());
        }
        let (steps, with_properties) = (identity.reach(db), identity.is_property_elsewhere(db));
        if steps > 0 && self.widened.insert((home, steps, with_properties)) {
            for file in dependants(db, self.workspace_files()?, home, steps) {
                self.scan(file, with_properties);
            }
        }
        self.scan(here, identity.is_property_in(db, here));
        self.scan(home, identity.is_property_in(db, home));
        if let (Identity::Declaration(decl), Extent::Rename { .. }) = (identity, self.extent)
            && decl.kind(db) == DeclKind::Param
            && self.spellings.main(db, home) == home
        {
            self.tie_json_parameters(*decl);
        }
        if let (Identity::Declaration(decl), Extent::Rename { .. }) = (identity, self.extent) {
            self.pin_reads_of_deployments(*decl)?;
        }
        Ok(())
    }

    /// Such a read has no type, so nothing else ties it to `decl`.
    fn pin_reads_of_deployments(&mut self, decl: Decl<'db>) -> Result<(), Failure> {
        let (db, home) = (self.db, decl.file(self.db));
        let section = match decl.kind(db) {
            DeclKind::Param => "parameters",
            DeclKind::Output => "outputs",
            _ => return Ok(()),
        };
        let mut files = dependants(db, self.workspace_files()?, home, 1);
        files.push(home);
        for file in files {
            if let Some(place) = read_of_deployment(db, file, section, decl.name(db)) {
                let pin = Identity::Pinned(Pin::ReadFromDeployment, place);
                self.add(Tie {
                    identities: [Identity::Declaration(decl), pin].into(),
                    place,
                    mention: None,
                });
            }
        }
        Ok(())
    }

    fn workspace_files(&mut self) -> Result<&[File], Failure> {
        if self.files.is_none()
            && let Extent::Workspace(workspace) | Extent::Rename { workspace, .. } = self.extent
        {
            let files = workspace.files()?;
            self.spellings.prefer(self.db, &files);
            self.files = Some(files);
        }
        Ok(self.files.as_deref().unwrap_or_default())
    }

    fn tie_json_parameters(&mut self, parameter: Decl<'db>) {
        for source in parameter_files(self.db, parameter.file(self.db)) {
            for entry in source.entries(self.db) {
                if entry.name.as_str().eq_ignore_ascii_case(self.start.name) {
                    self.add(Tie {
                        identities: [Identity::Declaration(parameter), source.key(&entry)].into(),
                        place: parameter.at(Anchor::Name),
                        mention: None,
                    });
                }
            }
        }
    }

    /// Adds the ties that come from where values go. Returns whether that took in more files than before.
    fn follow_values(&mut self, found: &Found<'db>) -> Result<bool, Failure> {
        let db = self.db;
        let Extent::Rename { new, .. } = self.extent else {
            return Ok(false);
        };
        let is_pinned =
            |(identity, _): &(Identity<'db>, _)| matches!(identity, Identity::Pinned(..));
        if found.identities.iter().any(is_pinned) || !self.depends_on_values(found) {
            return Ok(false);
        }
        // Values pass between a file and its callers, and between any of those and the files that they link to.
        let before = self.traced.len();
        let homes: IndexSet<File> = found.mentions.iter().map(|it| it.decl.file(db)).collect();
        for home in homes {
            let callers = dependants(db, self.workspace_files()?, home, MODULE_DEPTH);
            self.traced.insert(home);
            self.traced.extend(callers);
        }
        let mut next = before;
        while let Some(&file) = self.traced.get_index(next) {
            let linked = linked_files(db, file).iter();
            self.traced
                .extend(linked.filter(|it| it.kind(db) != FileKind::Json));
            self.scan(file, true);
            next += 1;
        }
        if self.traced.len() == before {
            return Ok(false);
        }
        let files: Vec<File> = self.traced.iter().copied().collect();
        for tie in flows::ties(db, &files, self.start.name, new)? {
            self.add(tie);
        }
        Ok(true)
    }

    /// Whether the name can be a key of some value. Most parameters and outputs never are, so their renames are quick.
    fn depends_on_values(&self, found: &Found<'db>) -> bool {
        let db = self.db;
        let any_declaration = |holds: fn(&'db dyn Db, Decl<'db>) -> bool| {
            let files = self.scanned.iter().filter(|it| it.1 == Layer::Properties);
            let mut all = files.flat_map(|(file, _)| declarations(db, *file));
            all.any(|&decl| holds(db, decl))
        };
        found
            .identities
            .iter()
            .any(|(identity, _)| match *identity {
                Identity::Member(place) => !is_module_argument(db, place),
                Identity::Declaration(decl) => match decl.kind(db) {
                    DeclKind::Param => any_declaration(has_computed_arguments),
                    DeclKind::Output => any_declaration(uses_all_outputs),
                    _ => false,
                },
                _ => false,
            })
    }

    fn scan(&mut self, file: File, with_properties: bool) {
        let db = self.db;
        if file.kind(db) == FileKind::Json {
            return;
        }
        let layers = [Layer::Names, Layer::Properties];
        let mut is_new = false;
        for &layer in &layers[..=usize::from(with_properties)] {
            if self.scanned.insert((file, layer)) {
                self.scan_layer(file, layer);
                is_new = true;
            }
        }
        if !is_new || self.files.is_none() {
            return;
        }
        let main = self.spellings.main(db, file);
        self.scan(main, with_properties);
        for &linked in linked_files(db, file) {
            if self.spellings.main(db, linked) != linked {
                self.scan(linked, with_properties);
            }
        }
    }

    fn scan_layer(&mut self, file: File, layer: Layer) {
        let (db, name) = (self.db, self.start.name);
        if layer == Layer::Names
            && let Some(tie) = inherited(db, file, name)
        {
            self.add(tie);
        }
        // A name with other characters may be written with escapes.
        let (text, is_plain) = (file.text(db), tricep_syntax::is_identifier(name));
        let may_hold_name = |text: &str| !is_plain || text.contains(name);
        if !may_hold_name(text) {
            return;
        }
        let main = self.spellings.main(db, file);
        for &decl in declarations(db, file) {
            if !may_hold_name(&text[decl.source(db).full]) {
                continue;
            }
            for mention in mentions_named(db, decl, name) {
                if layer_of(db, &mention) == layer {
                    self.add_mention(mention, layer, main);
                }
            }
        }
    }

    /// `main` is the main one among the paths to the mention's file.
    fn add_mention(&mut self, mention: Mention<'db>, layer: Layer, main: File) {
        let (db, place) = (self.db, mention.place(self.db));
        let is_read = layer == Layer::Properties
            && matches!(
                mention.site,
                MentionSite::Expr(_) | MentionSite::Argument(_)
            );
        let identities_of = |mention: &Mention<'db>| {
            let mut all = identities(db, mention);
            all.extend(is_read.then(|| Identity::Read(mention.place(db))));
            all
        };
        let mut identities = identities_of(&mention);
        let is_in_main = mention.decl.file(db) == main;
        if !is_in_main {
            if let Some(twin) = spellings::twin(db, &mention, main) {
                identities.extend(identities_of(&twin));
            } else if layer == Layer::Properties || mention.site == MentionSite::Name {
                identities.push(Identity::Pinned(Pin::UnsavedFile, place));
            }
        }
        self.add(Tie {
            identities,
            place,
            mention: is_in_main.then_some(mention),
        });
    }

    fn add(&mut self, tie: Tie<'db>) {
        for identity in &tie.identities {
            self.by_identity
                .entry(identity.clone())
                .or_default()
                .push(self.ties.len());
        }
        self.ties.push(tie);
    }

    /// All that the ties known so far join to the first.
    fn joined(&self) -> Found<'db> {
        let mut found = Found {
            mentions: Vec::new(),
            identities: Vec::new(),
        };
        let (mut seen, mut reached) = (FxHashSet::default(), IndexSet::from([0]));
        let mut next = 0;
        while let Some(tie) = reached
            .get_index(next)
            .map(|&position| &self.ties[position])
        {
            found.mentions.extend(tie.mention);
            for identity in tie
                .identities
                .iter()
                .filter(|identity| seen.insert(*identity))
            {
                found.identities.push((identity.clone(), tie.place));
                reached.extend(&self.by_identity[identity]);
            }
            next += 1;
        }
        found.mentions.sort_by_cached_key(|it| {
            (
                it.decl.file(self.db).path(self.db).as_os_str(),
                it.range.start(),
            )
        });
        found
    }
}
