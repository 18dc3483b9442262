//! Finds every mention of what one mention stands for.
//!
//! A mention can stand for several things at once: the key in `params: { size: 1 }` is a property of that literal and
//! a parameter of the module. Each such *tie* joins identities, and a search collects all that are joined to its start.

mod flows;
mod identity;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::identity::Identity;
use self::identity::{Identities, identities};
use super::index::{Failure, Workspace, dependants};
use super::symbol::{Mention, MentionSite, mentions_named};
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{Expr, declarations};

#[derive(Clone, Copy)]
pub(super) enum Extent<'a> {
    File,
    Workspace(&'a dyn Workspace),
    /// Also joins the properties of values that are passed whole from one type to another, as a rename must.
    Flows(&'a dyn Workspace),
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
        ties: Vec::new(),
        by_identity: FxHashMap::default(),
    };
    search.add(Tie {
        identities: identities(db, &start),
        place: start.place(db),
        mention: None,
    });
    let mut handled = FxHashSet::default();
    loop {
        let found = search.joined();
        let new: Vec<_> = found
            .identities
            .iter()
            .filter(|(identity, _)| handled.insert(identity.clone()))
            .collect();
        if new.is_empty() {
            return Ok(found);
        }
        for (identity, _) in new {
            search.look_for(identity)?;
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
    ties: Vec<Tie<'db>>,
    by_identity: FxHashMap<Identity<'db>, Vec<usize>>,
}

impl<'db> Search<'_, 'db> {
    fn look_for(&mut self, identity: &Identity<'db>) -> Result<(), Failure> {
        let (db, here) = (self.db, self.start.decl.file(self.db));
        let home = identity.file(db).unwrap_or(here);
        let is_property = |file: File| identity.is_property_in(db, file);
        let (Extent::Workspace(workspace) | Extent::Flows(workspace)) = self.extent else {
            self.scan(here, is_property(here));
            return Ok(());
        };
        self.scan(here, is_property(here));
        self.scan(home, is_property(home));
        let (steps, with_properties) = (identity.reach(db), identity.is_property_elsewhere(db));
        if steps > 0 && self.widened.insert((home, steps, with_properties)) {
            let files = self.files.take().map_or_else(|| workspace.files(), Ok)?;
            dependants(db, &files, home, steps)
                .into_iter()
                .for_each(|file| self.scan(file, with_properties));
            self.files = Some(files);
        }
        Ok(())
    }

    fn scan(&mut self, file: File, with_properties: bool) {
        if file.kind(self.db) == FileKind::Json {
            return;
        }
        for layer in [Layer::Names, Layer::Properties]
            .into_iter()
            .take(1 + usize::from(with_properties))
        {
            if self.scanned.insert((file, layer)) {
                self.scan_layer(file, layer);
            }
        }
    }

    fn scan_layer(&mut self, file: File, layer: Layer) {
        let (db, name) = (self.db, self.start.name);
        match (layer, self.extent) {
            (Layer::Names, _) => flows::inherited(db, file, name)
                .into_iter()
                .for_each(|tie| self.add(tie)),
            (_, Extent::Flows(_)) => flows::passed(db, file, name)
                .into_iter()
                .for_each(|tie| self.add(tie)),
            _ => {}
        }
        // A name with other characters may be written with escapes.
        if tricep_syntax::is_identifier(name) && !file.text(db).contains(name) {
            return;
        }
        for mention in declarations(db, file)
            .iter()
            .flat_map(|&decl| mentions_named(db, decl, name))
        {
            if layer_of(db, &mention) == layer {
                self.add(Tie {
                    identities: identities(db, &mention),
                    place: mention.place(db),
                    mention: Some(mention),
                });
            }
        }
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
        let (mut seen, mut reached) = (FxHashSet::default(), indexmap::IndexSet::from([0]));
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

fn layer_of<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Layer {
    let body = mention.decl.body(db);
    let is_property = match mention.site {
        MentionSite::Key { .. } | MentionSite::Argument(_) | MentionSite::TypeMember(..) => true,
        MentionSite::Expr(expr) => matches!(body[expr], Expr::Member { .. } | Expr::Index { .. }),
        MentionSite::Type(ty) => body[ty].accessed().is_some(),
        _ => false,
    };
    if is_property && mention.namespace(db).is_none() {
        Layer::Properties
    } else {
        Layer::Names
    }
}
