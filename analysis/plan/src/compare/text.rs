//! A comparison in words. Every format is made from these lines, which hold users' text as it is.

use std::fmt;

use tricep_analysis::arm::DEPLOYMENT_TYPE;
use tricep_analysis::arm::eval::Unknown;

use super::inventory::is_complete_mode;
use super::{Change, ChangeKind, Comparison, Difference, Entry};
use crate::{Value, are_equal};

/// How many characters of a value are shown.
const MAX_SHOWN: usize = 160;

/// The types that keep users' data, and what to call one. A new id for one of these loses the most.
const DATA_STORES: [(&str, &str); 26] = [
    ("Microsoft.AppConfiguration/configurationStores", "store"),
    ("Microsoft.Cache/redis", "cache"),
    ("Microsoft.Cache/redisEnterprise", "cache"),
    ("Microsoft.Compute/disks", "disk"),
    ("Microsoft.ContainerRegistry/registries", "registry"),
    ("Microsoft.DataProtection/backupVaults", "vault"),
    ("Microsoft.DBforMariaDB/servers", "server"),
    ("Microsoft.DBforMySQL/flexibleServers", "server"),
    ("Microsoft.DBforMySQL/servers", "server"),
    ("Microsoft.DBforPostgreSQL/flexibleServers", "server"),
    ("Microsoft.DBforPostgreSQL/serverGroupsv2", "cluster"),
    ("Microsoft.DBforPostgreSQL/servers", "server"),
    ("Microsoft.DocumentDB/databaseAccounts", "account"),
    ("Microsoft.DocumentDB/mongoClusters", "cluster"),
    ("Microsoft.EventHub/namespaces", "namespace"),
    ("Microsoft.KeyVault/vaults", "vault"),
    ("Microsoft.Kusto/clusters", "cluster"),
    ("Microsoft.OperationalInsights/workspaces", "workspace"),
    ("Microsoft.RecoveryServices/vaults", "vault"),
    ("Microsoft.Search/searchServices", "service"),
    ("Microsoft.ServiceBus/namespaces", "namespace"),
    ("Microsoft.Sql/managedInstances", "server"),
    ("Microsoft.Sql/servers", "server"),
    ("Microsoft.Storage/storageAccounts", "account"),
    (
        "Microsoft.Storage/storageAccounts/blobServices/containers",
        "container",
    ),
    (
        "Microsoft.Storage/storageAccounts/fileServices/shares",
        "share",
    ),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// `None` for a heading, and for a note on the line before it.
    pub kind: Option<ChangeKind>,
    /// 0 for a resource or a heading, and 1 for what belongs to it.
    pub depth: usize,
    pub text: String,
}

impl ChangeKind {
    pub fn as_str(self) -> &'static str {
        match self {
            ChangeKind::Replaced => "replaced",
            ChangeKind::Removed => "removed",
            ChangeKind::Added => "added",
            ChangeKind::Changed => "changed",
        }
    }

    pub fn sign(self) -> char {
        match self {
            ChangeKind::Replaced => '!',
            ChangeKind::Removed => '-',
            ChangeKind::Added => '+',
            ChangeKind::Changed => '~',
        }
    }
}

impl Comparison {
    pub fn lines(&self) -> Vec<Line> {
        let mut lines: Vec<Line> = self.resources.iter().flat_map(Change::lines).collect();
        lines.extend(self.closing_lines());
        lines
    }

    /// Those after the resources: the outputs, and what was not compared.
    pub fn closing_lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        if !self.outputs.is_empty() {
            lines.push(Line::plain(0, "Outputs"));
            lines.extend(self.outputs.iter().map(Difference::line));
        }
        if !self.omissions.is_empty() {
            lines.push(Line::plain(0, "Not compared"));
            lines.extend(self.omissions.iter().map(|it| Line::plain(1, it)));
        }
        lines
    }
}

impl Change {
    /// The resource, its note, and its differences.
    pub fn lines(&self) -> Vec<Line> {
        let mut lines = vec![Line {
            kind: Some(self.kind),
            depth: 0,
            text: self.title(),
        }];
        lines.extend(self.note().map(|note| Line::plain(1, &note)));
        lines.extend(self.differences.iter().map(Difference::line));
        lines
    }

    /// Such as `Microsoft.Sql/servers 'old' => 'new'  (data > server)`.
    pub fn title(&self) -> String {
        let entry = self.entry();
        let mut title = entry.type_name.to_string();
        if let (ChangeKind::Replaced, Some(old)) = (self.kind, &self.old) {
            // With the same name, it is the scope that has changed.
            let (old, new) = if old.name.id_fingerprint() == entry.name.id_fingerprint() {
                (&old.id, &entry.id)
            } else {
                (&old.name, &entry.name)
            };
            title += &format!(" {}", transition(old, new));
        } else if entry.extension.is_none() {
            title += &format!(" {}", entry.name);
        }
        if !entry.path.is_empty() {
            title += &format!("  ({})", entry.path.join(" > "));
        }
        title
    }

    /// What a deployment does about this change, where one might expect something else. It holds no text of the user's.
    pub fn note(&self) -> Option<String> {
        let entry = self.entry();
        let is_complete =
            entry.type_name.eq_ignore_ascii_case(DEPLOYMENT_TYPE) && is_complete_mode(&entry.body);
        let note = match (self.kind, &self.old) {
            _ if self.is_between_environments => return None,
            (ChangeKind::Replaced, Some(old)) => return Some(replacement_note(old, self.entry())),
            (ChangeKind::Removed, _) if is_complete => "It no longer runs in the complete mode.",
            (ChangeKind::Added, _) if is_complete => {
                "It now runs in the complete mode, which deletes each resource of its group that its template lacks."
            }
            _ if self.is_swallowed => {
                "`@onlyIfNotExists` keeps this change from the resource wherever it exists already."
            }
            _ if self.is_written_elsewhere => "Another declaration writes the same resource.",
            (ChangeKind::Removed, _) => {
                "It is no longer declared. It stays in Azure, unless a stack or the complete mode deletes it."
            }
            _ => return None,
        };
        Some(note.to_owned())
    }
}

fn replacement_note(old: &Entry, new: &Entry) -> String {
    let mut note = match data_store(&new.type_name) {
        Some(noun) => format!(
            "This is a new, empty {noun}. The old one is left behind with its data, or a stack deletes it."
        ),
        None => "This is a new resource. The old one is left behind, or a stack deletes it.".into(),
    };
    let [old_id, new_id] = [old, new].map(|it| it.id.with_case(false));
    let (old_pieces, new_pieces) = (old_id.pieces(), new_id.pieces());
    let mut pairs = old_pieces.iter().zip(new_pieces);
    let is_respelt = old_pieces.len() == new_pieces.len()
        && pairs.any(|(old, new)| old.is_known() && new.is_known() && old != new);
    if !is_respelt && are_equal(&old_id, &new_id).is_none() {
        note += " That is so unless the unknown parts make both ids the same.";
    }
    note
}

pub(super) fn data_store(type_name: &str) -> Option<&'static str> {
    let mut stores = DATA_STORES.iter();
    let listed = stores.find(|(name, _)| name.eq_ignore_ascii_case(type_name));
    let is_database = type_name.to_ascii_lowercase().ends_with("databases");
    listed.map(|it| it.1).or(is_database.then_some("database"))
}

impl Difference {
    pub fn kind(&self) -> ChangeKind {
        match (&self.old, &self.new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        }
    }

    pub fn line(&self) -> Line {
        Line {
            kind: Some(self.kind()),
            depth: 1,
            text: self.to_string(),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = match (&self.old, &self.new) {
            (Some(old), Some(new)) => transition(old, new),
            (Some(only), None) | (None, Some(only)) => excerpt(&spelt(only), 0),
            (None, None) => String::new(),
        };
        write!(out, "{}: {values}", self.path)
    }
}

/// `old => new`, in the shortest spelling that tells them apart.
fn transition(old: &Value, new: &Value) -> String {
    let (mut before, mut after) = (spelt(old), spelt(new));
    if before == after {
        (before, after) = (expression(old), expression(new));
    }
    if before == after && new.has_secret() {
        return "<secret> => <another secret>".to_owned();
    }
    if before == after {
        // An expression that is too long to keep is written as `unknown()`.
        let other = if before.contains("unknown()") {
            "perhaps another value"
        } else {
            "the same in another scope"
        };
        return format!("{} => {other}", excerpt(&before, 0));
    }
    let pairs = before.chars().zip(after.chars());
    let shared = pairs.take_while(|(left, right)| left == right).count();
    let [before, after] = [before, after].map(|text| excerpt(&text, shared));
    format!("{before} => {after}")
}

/// As Bicep, but with its expression where nothing else is known of it.
fn spelt(value: &Value) -> String {
    match value.pieces() {
        [Value::Unknown(_)] if !value.has_secret() => expression(value),
        _ => value.to_string(),
    }
}

fn expression(value: &Value) -> String {
    match value.as_unknown().and_then(Unknown::as_call) {
        Some(("secret", [])) => value.to_string(),
        _ => format!("[{}]", value.to_expression()),
    }
}

/// A part of a long text that holds the character at `position`.
fn excerpt(text: &str, position: usize) -> String {
    let is_in_reach = position < MAX_SHOWN * 3 / 4 || text.chars().count() <= MAX_SHOWN;
    let skipped = if is_in_reach {
        0
    } else {
        position - MAX_SHOWN / 4
    };
    let mut rest = text.chars().skip(skipped);
    let mut excerpt = String::from(if skipped > 0 { "…" } else { "" });
    excerpt.extend(rest.by_ref().take(MAX_SHOWN));
    excerpt.extend(rest.next().map(|_| '…'));
    excerpt
}

impl Line {
    fn plain(depth: usize, text: &str) -> Line {
        Line {
            kind: None,
            depth,
            text: text.to_owned(),
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&"    ".repeat(self.depth))?;
        if let Some(kind) = self.kind {
            write!(out, "{} ", kind.sign())?;
        }
        out.write_str(&self.text)
    }
}

/// Nothing if nothing differs and nothing was left out.
impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines()
            .iter()
            .try_for_each(|line| writeln!(out, "{line}"))
    }
}
