//! Writes the published JSON as records, one file at a time, keeping only what the index can reach.
//!
//! The index says which entry of which file each resource type and function is. For each file, a `Converter` starts at those
//! entries and follows their references. Objects and unions become records, which may refer to each other in a cycle, and
//! smaller types are copied to where they are used. At the end, the versions of each type are gathered into one family.
//!
//! An extension's types are anyone's input, so each step is bounded, and a bad reference is an error and no panic.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Profile;
use super::source::{self, Elements, Entry, Index, Member, Ordered, Reference, Tag};
use super::writer::{Draft, RecordId, Writer};
use crate::catalog::format::{self, tag};
use crate::catalog::{PropertyFlags, Scopes, is_stable};

/// Small types are copied to where they are used, so a crafted file could grow without end. Real ones shrink.
const GROWTH_LIMIT: usize = 16;
/// All the JSON of one catalog. Azure's is about a fifth of this.
const SOURCE_BYTES: usize = 2 << 30;

/// `read` gives the file at a path. `version` replaces the one in the index, which for Azure never changes.
pub(super) fn catalog(
    read: &dyn Fn(&str) -> Result<Vec<u8>, String>,
    version: Option<&str>,
    profile: Profile,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Vec<u8>, String> {
    let index: Index = source::parse("index.json", &read("index.json")?)?;
    let mut writer = Writer::default();
    let mut parts = Parts::default();
    let files = wanted_by_file(&index);
    let mut source_bytes = 0;
    for (done, (path, wanted)) in files.iter().enumerate() {
        progress(done, files.len());
        let bytes = read(path)?;
        source_bytes += bytes.len();
        if source_bytes > SOURCE_BYTES {
            return Err("its types are too large when unpacked".to_owned());
        }
        let entries: Vec<Entry> = source::parse(path, &bytes)?;
        let mut file = Converter {
            entries: &entries,
            writer: &mut writer,
            profile,
            records: FxHashMap::default(),
            pending: Vec::new(),
            provider: "",
            owner: "",
            allowance: bytes.len() * GROWTH_LIMIT,
        };
        file.convert(wanted, &mut parts)
            .map_err(|Problem(problem)| format!("{path} is not usable: {problem}"))?;
    }

    let settings = index.settings.as_ref();
    let mut root = Draft::default();
    root.data.text(settings.map_or("", |it| &it.name));
    root.data.text(
        version
            .or(settings.map(|it| &*it.version))
            .unwrap_or_default(),
    );
    root.data
        .byte(settings.is_some_and(|it| it.is_singleton).into());
    root.data.byte((profile == Profile::Described).into());
    root.data.byte(parts.configuration.is_some().into());
    root.append(&parts.configuration.take().unwrap_or_default());
    root.data.byte(parts.fallback.is_some().into());
    if let Some(fallback) = parts.fallback.take() {
        root.links
            .push(write_family(&mut writer, &[fallback], &parts.functions));
    }
    let (names, families) = write_families(&mut writer, parts);
    root.links.push(names);
    writer.finish(root, &families, profile)
}

/// Something in a file that the index points to.
enum Wanted<'a> {
    Resource(&'a str),
    /// With the type and version of its resource.
    Function(&'a str, &'a str),
    Configuration,
    Fallback,
}

/// What the files gave for the index's entries. A resource's functions can come from another file than its body.
#[derive(Default)]
struct Parts {
    resources: Vec<Resource>,
    /// By lower-case type and version.
    functions: FxHashMap<(String, String), Vec<Draft>>,
    configuration: Option<Draft>,
    fallback: Option<Resource>,
}

struct Resource {
    name: String,
    api_version: String,
    scopes: [u8; 2],
    body: Draft,
    methods: Vec<Draft>,
}

struct Problem(&'static str);

fn wanted_by_file<'a>(index: &'a Index) -> BTreeMap<&'a str, Vec<(Wanted<'a>, &'a Reference)>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    let mut want =
        |wanted, at: &'a Reference| files.entry(&*at.file).or_default().push((wanted, at));
    index
        .resources
        .iter()
        .for_each(|(name, at)| want(Wanted::Resource(name), at));
    for (name, versions) in index.resource_functions.iter().flat_map(Ordered::iter) {
        for (version, functions) in versions.iter() {
            functions
                .iter()
                .for_each(|at| want(Wanted::Function(name, version), at));
        }
    }
    index
        .settings
        .iter()
        .flat_map(|it| &it.configuration_type)
        .for_each(|at| want(Wanted::Configuration, at));
    index
        .fallback_resource_type
        .iter()
        .for_each(|at| want(Wanted::Fallback, at));
    files
}

/// Returns the record of all names, and each name's hash and family.
fn write_families(writer: &mut Writer, mut parts: Parts) -> (RecordId, Vec<(u32, RecordId)>) {
    parts.resources.sort_by_cached_key(|it| {
        (
            it.name.to_ascii_lowercase(),
            Reverse(recency(&it.api_version)),
        )
    });
    let families: Vec<_> = parts
        .resources
        .chunk_by(|a, b| a.name.eq_ignore_ascii_case(&b.name))
        .collect();
    let mut names = Draft::default();
    names.data.count(families.len());
    let mut records = Vec::new();
    for family in families {
        names.data.text(&family[0].name);
        records.push((
            format::name_hash(&family[0].name),
            write_family(writer, family, &parts.functions),
        ));
    }
    (writer.add("\u{7f}names", names), records)
}

fn write_family(
    writer: &mut Writer,
    versions: &[Resource],
    functions: &FxHashMap<(String, String), Vec<Draft>>,
) -> RecordId {
    let name = versions[0].name.to_ascii_lowercase();
    let place = format!("{} {name}", provider_of(&name));
    let mut family = Draft::default();
    family.data.count(versions.len());
    for resource in versions {
        let listed = functions.get(&(name.clone(), resource.api_version.to_ascii_lowercase()));
        let functions = listed.into_iter().flatten().chain(&resource.methods);
        let mut contents = resource.body.clone();
        contents.data.count(functions.clone().count());
        functions.for_each(|function| contents.append(function));

        family.data.text(&resource.name);
        family.data.text(&resource.api_version);
        family.data.0.extend(resource.scopes);
        family.links.push(writer.add(&place, contents));
    }
    writer.add(&place, family)
}

/// Orders versions by their numbers, and `2024-01-01-preview` before `2024-01-01`.
fn recency(api_version: &str) -> (Vec<u64>, bool, String) {
    let numbers = api_version
        .split(|it: char| !it.is_ascii_digit())
        .filter_map(|it| it.parse().ok());
    (
        numbers.take(3).collect(),
        is_stable(api_version),
        api_version.to_owned(),
    )
}

fn provider_of(type_name: &str) -> &str {
    type_name.split('/').next().unwrap_or_default()
}

/// Converts the types of one file.
struct Converter<'a> {
    entries: &'a [Entry],
    writer: &'a mut Writer,
    profile: Profile,
    /// By position in `entries`.
    records: FxHashMap<usize, RecordId>,
    /// Records that have been linked to and not yet written, each with the name that it is stored under.
    pending: Vec<(RecordId, &'a Entry, &'a str)>,
    provider: &'a str,
    /// The object being written. Unions have no name, so they are stored beside their first user.
    owner: &'a str,
    allowance: usize,
}

impl<'a> Converter<'a> {
    fn convert(
        &mut self,
        wanted: &[(Wanted<'a>, &Reference)],
        parts: &mut Parts,
    ) -> Result<(), Problem> {
        for (wanted, at) in wanted {
            let entry = self.entry(at)?;
            match *wanted {
                Wanted::Resource(full_name) => {
                    self.provider = provider_of(full_name);
                    parts.resources.push(self.resource(full_name, entry)?);
                }
                Wanted::Function(name, version) => {
                    self.provider = provider_of(name);
                    let key = (name.to_ascii_lowercase(), version.to_ascii_lowercase());
                    parts
                        .functions
                        .entry(key)
                        .or_default()
                        .push(self.function(&entry.name, entry)?);
                }
                Wanted::Configuration => {
                    self.ty(parts.configuration.insert(Draft::default()), at)?
                }
                Wanted::Fallback => parts.fallback = Some(self.resource(&entry.name, entry)?),
            }
            while let Some((record, entry, owner)) = self.pending.pop() {
                self.owner = owner;
                let draft = self.stored(entry)?;
                self.writer.fill(record, draft);
            }
        }
        Ok(())
    }

    fn resource(&mut self, full_name: &str, entry: &'a Entry) -> Result<Resource, Problem> {
        let (name, api_version) = full_name.split_once('@').unwrap_or((full_name, ""));
        let mut body = Draft::default();
        self.ty(
            &mut body,
            entry
                .body
                .as_ref()
                .ok_or(Problem("a resource has no body"))?,
        )?;
        let mut methods = Vec::new();
        for (name, method) in entry.functions.iter().flat_map(Ordered::iter) {
            methods.push(self.function(name, self.entry(&method.ty)?)?);
        }
        let anywhere = entry
            .scope_type
            .filter(|&scopes| scopes != 0)
            .unwrap_or(Scopes::ALL.bits());
        let is_read_only = entry.flags.is_some_and(|flags| flags & 1 != 0);
        let writable = if is_read_only {
            0
        } else {
            anywhere & !entry.read_only_scopes.unwrap_or(0)
        };
        let scopes = [
            entry.readable_scopes.unwrap_or(anywhere),
            entry.writable_scopes.unwrap_or(writable),
        ];
        Ok(Resource {
            name: name.to_owned(),
            api_version: api_version.to_owned(),
            scopes,
            body,
            methods,
        })
    }

    fn function(&mut self, name: &str, entry: &'a Entry) -> Result<Draft, Problem> {
        let mut draft = Draft::default();
        self.text(&mut draft, name)?;
        self.optional(&mut draft, entry.input.as_ref())?;
        match &entry.output {
            Some(output) => self.ty(&mut draft, output)?,
            None => draft.data.byte(tag::ANY),
        }
        draft.data.byte(entry.parameters.is_some().into());
        if let Some(parameters) = &entry.parameters {
            self.members(
                &mut draft,
                parameters.iter().map(|it| (&it.name, it)),
                PropertyFlags::REQUIRED,
            )?;
        }
        Ok(draft)
    }

    /// The record of an object, a discriminated object or a union.
    fn stored(&mut self, entry: &'a Entry) -> Result<Draft, Problem> {
        let mut draft = Draft::default();
        match (entry.tag, &entry.elements) {
            (Tag::Union, _) => {
                let members = self.union_members(entry)?;
                draft.data.byte(tag::UNION);
                draft.data.count(members.len());
                members
                    .into_iter()
                    .try_for_each(|member| self.ty(&mut draft, member))?;
            }
            (Tag::Discriminated, Some(Elements::Variants(variants))) => {
                draft.data.byte(tag::DISCRIMINATED);
                draft.data.text(&entry.name);
                draft.data.text(&entry.discriminator);
                self.members(&mut draft, entry.properties.iter(), PropertyFlags::empty())?;
                draft.data.count(variants.iter().len());
                for (value, variant) in variants.iter() {
                    if self.entry(variant)?.tag != Tag::Object {
                        return Err(Problem(
                            "a variant of a discriminated object is not an object",
                        ));
                    }
                    draft.data.text(value);
                    self.ty(&mut draft, variant)?;
                }
            }
            _ => {
                draft.data.byte(tag::OBJECT);
                draft.data.text(&entry.name);
                self.members(&mut draft, entry.properties.iter(), PropertyFlags::empty())?;
                if entry.tag == Tag::BuiltIn {
                    draft.data.0.extend([1, tag::ANY]);
                } else {
                    self.optional(&mut draft, entry.additional_properties.as_ref())?;
                }
                draft.data.byte(entry.sensitive.unwrap_or(false).into());
            }
        }
        Ok(draft)
    }

    /// With nested unions spread out, so that nobody who reads the catalog meets a union that contains itself.
    fn union_members(&mut self, union: &'a Entry) -> Result<Vec<&'a Reference>, Problem> {
        let last_first = |entry: &'a Entry| match &entry.elements {
            Some(Elements::Members(members)) => members.iter().rev(),
            _ => [].iter().rev(),
        };
        let mut stack: Vec<&Reference> = last_first(union).collect();
        let mut seen = FxHashSet::default();
        let mut members = Vec::new();
        while let Some(member) = stack.pop() {
            self.spend(1)?;
            match self.entry(member)? {
                _ if !seen.insert(member.position) => {}
                nested if nested.tag == Tag::Union => stack.extend(last_first(nested)),
                _ => members.push(member),
            }
        }
        Ok(members)
    }

    fn members(
        &mut self,
        draft: &mut Draft,
        members: impl ExactSizeIterator<Item = (&'a String, &'a Member)>,
        always: PropertyFlags,
    ) -> Result<(), Problem> {
        draft.data.count(members.len());
        for (name, member) in members {
            self.text(draft, name)?;
            self.ty(draft, &member.ty)?;
            let flags = member.flags as u8 & !format::DESCRIBED | always.bits();
            match member
                .description
                .as_deref()
                .filter(|it| self.profile == Profile::Described && !it.is_empty())
            {
                Some(description) => {
                    draft.data.byte(flags | format::DESCRIBED);
                    self.text(draft, description)?;
                }
                None => draft.data.byte(flags),
            }
        }
        Ok(())
    }

    fn optional(&mut self, draft: &mut Draft, at: Option<&Reference>) -> Result<(), Problem> {
        draft.data.byte(at.is_some().into());
        at.map_or(Ok(()), |at| self.ty(draft, at))
    }

    fn ty(&mut self, draft: &mut Draft, at: &Reference) -> Result<(), Problem> {
        self.ty_within(draft, at, format::ARRAY_DEPTH)
    }

    fn ty_within(
        &mut self,
        draft: &mut Draft,
        at: &Reference,
        depth: usize,
    ) -> Result<(), Problem> {
        self.spend(1)?;
        let entry = self.entry(at)?;
        let is_plain = entry.min.or(entry.max).is_none()
            && entry.pattern.is_none()
            && entry.sensitive != Some(true);
        // Older packages number their primitive types.
        match (entry.tag, entry.kind) {
            (Tag::Null, _) | (Tag::BuiltIn, Some(2)) => draft.data.byte(tag::NULL),
            (Tag::Boolean, _) | (Tag::BuiltIn, Some(3)) => draft.data.byte(tag::BOOL),
            (Tag::Integer, _) | (Tag::BuiltIn, Some(4)) => {
                draft.data.byte(tag::INT);
                draft.data.bounds(entry.min, entry.max);
            }
            (Tag::String, _) | (Tag::BuiltIn, Some(5)) if is_plain => {
                draft.data.byte(tag::PLAIN_STRING)
            }
            (Tag::String, _) => {
                draft.data.byte(tag::STRING);
                draft.data.bounds(entry.min, entry.max);
                self.text(draft, entry.pattern.as_deref().unwrap_or_default())?;
                draft.data.byte(entry.sensitive.unwrap_or(false).into());
            }
            (Tag::StringLiteral, _) => {
                draft.data.byte(tag::LITERAL);
                self.text(draft, &entry.value)?;
            }
            (Tag::Array, _) | (Tag::BuiltIn, Some(7)) if depth > 0 => {
                draft.data.byte(tag::ARRAY);
                draft.data.bounds(entry.min, entry.max);
                match &entry.item_type {
                    Some(item) => self.ty_within(draft, item, depth - 1)?,
                    None => draft.data.byte(tag::ANY),
                }
            }
            (Tag::Object | Tag::Discriminated | Tag::Union, _) | (Tag::BuiltIn, Some(6)) => {
                draft.data.byte(tag::LINK);
                draft.links.push(self.record(at.position, entry));
            }
            _ => draft.data.byte(tag::ANY),
        }
        Ok(())
    }

    fn record(&mut self, position: usize, entry: &'a Entry) -> RecordId {
        *self.records.entry(position).or_insert_with(|| {
            let name = if entry.name.is_empty() {
                self.owner
            } else {
                &entry.name
            };
            let record = self
                .writer
                .reserve(&format!("{:.100} {name:.200}", self.provider).to_ascii_lowercase());
            self.pending.push((record, entry, name));
            record
        })
    }

    fn text(&mut self, draft: &mut Draft, text: &str) -> Result<(), Problem> {
        draft.data.text(text);
        self.spend(text.len())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Problem> {
        self.allowance = self
            .allowance
            .checked_sub(bytes)
            .ok_or(Problem("its types repeat one another too often"))?;
        Ok(())
    }

    fn entry(&self, at: &Reference) -> Result<&'a Entry, Problem> {
        self.entries
            .get(at.position)
            .ok_or(Problem("a reference points past its last type"))
    }
}
