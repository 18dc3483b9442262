//! Complete declarations of the commonest resource types, from `data/starting-points.txt`.
//!
//! A type alone says what is required, and not what is wise, so these are not generated. Each
//! brings the parameters and `existing` resources that it needs and that the file lacks, so that it
//! checks as it is inserted. The top of the data file gives its format.

use std::sync::LazyLock;

use tricep_analysis::catalog;
use tricep_analysis::checks::is_deployable_at;
use tricep_analysis::db::Db;
use tricep_analysis::edit::{declare_above, indent_unit, line_ending};
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, DeclKind, declarations};
use tricep_analysis::resolve::{TargetScope, symbols, target_scope};
use tricep_analysis::types::{Resource, resource_of};
use tricep_syntax::quote;

use super::azure_values::role_id_function;
use super::{Completer, Item, Rank, Snippet};

pub(super) struct StartingPoint {
    pub(super) label: &'static str,
    pub(super) type_name: &'static str,
    version: Option<&'static str>,
    /// The declarations above the resource.
    preamble: &'static str,
    body: &'static str,
}

/// The commonest first.
pub(super) static STARTING_POINTS: LazyLock<Vec<StartingPoint>> = LazyLock::new(|| {
    let entries = include_str!("../../data/starting-points.txt").split("\n## ");
    entries.skip(1).filter_map(StartingPoint::parse).collect()
});

impl StartingPoint {
    fn parse(entry: &'static str) -> Option<StartingPoint> {
        let (heading, text) = entry.split_at(entry.find('\n')?);
        let (label, ty) = heading.split_once(' ')?;
        let (preamble, body) = text.split_at(text.find("\n{\n")?);
        let mut parts = ty.split('@');
        Some(StartingPoint {
            label,
            type_name: parts.next()?,
            version: parts.next(),
            preamble: preamble.trim(),
            body: body.trim(),
        })
    }

    fn version(&self, db: &dyn Db) -> &'static str {
        let preferred = || {
            Some(
                catalog::azure(db)
                    .preferred_version(self.type_name)?
                    .api_version(),
            )
        };
        self.version.or_else(preferred).unwrap_or_default()
    }

    /// A file without a `targetScope` gets them all, since some bring their own.
    fn suits(&self, db: &dyn Db, scope: TargetScope) -> bool {
        let resource = || catalog::azure(db).resource(self.type_name, self.version(db));
        let mut needed = STARTING_POINTS
            .iter()
            .filter(|it| references(self.body).any(|label| label == it.label));
        scope == TargetScope::ResourceGroup
            || resource().is_some_and(|it| is_deployable_at(it, scope))
                && needed.all(|it| it.suits(db, scope))
    }

    fn quoted_type(&self, db: &dyn Db) -> String {
        quote(&format!("{}@{}", self.type_name, self.version(db)))
    }
}

impl<'db> Completer<'_, 'db> {
    /// At the start of a declaration.
    pub(super) fn starting_points(&mut self) {
        // Those that the first letter rules out are not built.
        let typed = self.cursor.typed();
        let initial = typed.get(..1).unwrap_or_default().to_ascii_lowercase();
        let (db, scope) = (self.db, target_scope(self.db, self.file));
        for point in STARTING_POINTS
            .iter()
            .filter(|it| it.label.starts_with(&initial) && it.suits(db, scope))
        {
            let mut writer = Writer::new(self.db, self.file, None);
            writer.declare_needs(point);
            let mut snippet = std::mem::take(&mut writer.needs);
            snippet.text("resource ");
            snippet.stop(&writer.free_name(point.label));
            snippet.text(&format!(" {} = ", point.quoted_type(self.db)));
            writer.write(&mut snippet, point.body);
            let item = Item::snippet(point.label, snippet).ranked(Rank::Unlikely);
            self.add(item.detailed(point.type_name));
        }
    }

    /// As the body of `decl`, if that has the API version for which one was written.
    pub(super) fn starting_body(&mut self, decl: Decl<'db>, resource: &Resource<'db>) {
        let db = self.db;
        let found = STARTING_POINTS.iter().find(|it| {
            it.type_name.eq_ignore_ascii_case(&resource.name) && it.version(db) == resource.version
        });
        let is_plain = decl.parent(db).is_none() && !decl.header(db).is_existing;
        let Some(point) = found.filter(|_| is_plain) else {
            return;
        };
        let mut writer = Writer::new(db, self.file, Some(decl));
        writer.declare_needs(point);
        let mut snippet = Snippet::default();
        writer.write(&mut snippet, point.body);
        let needs = writer
            .needs
            .plain("", indent_unit(db, self.file), line_ending(db, self.file));
        let mut item = Item::snippet("starting-point", snippet).ranked(Rank::Asked);
        item.extra_edit = (!needs.is_empty()).then(|| declare_above(db, decl, needs.trim_end()));
        self.add(item.detailed("complete, and secure by default"));
    }
}

/// Fits one starting point into one file.
struct Writer<'db> {
    db: &'db dyn Db,
    file: File,
    /// The resource being written, if it is already declared.
    within: Option<Decl<'db>>,
    /// The declarations to add, each with a blank line after it.
    needs: Snippet,
    /// The symbol that stands for each label that is referred to.
    symbols: Vec<(&'static str, String)>,
}

impl<'db> Writer<'db> {
    fn new(db: &'db dyn Db, file: File, within: Option<Decl<'db>>) -> Writer<'db> {
        let scope = target_scope(db, file);
        let scope_id = match scope {
            TargetScope::Tenant => "tenant().tenantId",
            TargetScope::ManagementGroup => "managementGroup().id",
            TargetScope::Subscription => "subscription().id",
            _ => "resourceGroup().id",
        };
        Writer {
            db,
            file,
            within,
            needs: Snippet::default(),
            symbols: vec![
                ("scopeId", scope_id.into()),
                ("roleIdFunction", role_id_function(scope).into()),
            ],
        }
    }

    fn declare_needs(&mut self, point: &StartingPoint) {
        let mut is_in_group = target_scope(self.db, self.file) == TargetScope::ResourceGroup;
        let mut decorator = "";
        for line in point.preamble.lines() {
            if line.starts_with('@') {
                decorator = line;
            } else if line.starts_with("targetScope") {
                if self.may_change_scope() {
                    self.needs.text(line).text("\n\n");
                    is_in_group = false;
                }
            } else {
                self.declare_parameter(std::mem::take(&mut decorator), line);
            }
        }
        if point.body.contains("location: location") {
            let location = match is_in_group {
                true => "param location string = resourceGroup().location",
                false => "param location string = deployment().location",
            };
            self.declare_parameter("", location);
        }
        references(point.body).for_each(|label| self.declare_resource(label));
    }

    fn may_change_scope(&self) -> bool {
        !declarations(self.db, self.file).iter().any(|&decl| {
            let has_scope = matches!(
                decl.kind(self.db),
                DeclKind::TargetScope | DeclKind::Resource | DeclKind::Module
            );
            has_scope && Some(decl) != self.within
        })
    }

    fn declare_parameter(&mut self, decorator: &str, line: &'static str) {
        let name = line.split(' ').nth(1).unwrap_or_default();
        if symbols(self.db, self.file).global(name).is_some() {
            return;
        }
        if !decorator.is_empty() {
            self.needs.text(decorator).text("\n");
        }
        self.needs.template(line).text("\n\n");
    }

    fn declare_resource(&mut self, label: &'static str) {
        let is_known = self.symbols.iter().any(|(known, _)| *known == label);
        let found = STARTING_POINTS.iter().find(|it| it.label == label);
        let Some(point) = found.filter(|_| !is_known) else {
            return;
        };
        if let Some(decl) = self.resource_of_type(point.type_name) {
            self.symbols.push((label, decl.name(self.db).to_string()));
            return;
        }
        let identifying = || {
            let lines = point.body.lines();
            lines.filter(|it| it.starts_with("\tparent: ") || it.starts_with("\tname: "))
        };
        for parent in identifying().flat_map(references) {
            self.declare_resource(parent);
        }
        let (symbol, ty) = (self.free_name(label), point.quoted_type(self.db));
        let mut needs = std::mem::take(&mut self.needs);
        needs.text(&format!("resource {symbol} {ty} existing = {{\n"));
        for line in identifying() {
            self.write(&mut needs, line);
            needs.text("\n");
        }
        needs.text("}\n\n");
        self.needs = needs;
        self.symbols.push((label, symbol));
    }

    /// One that can be named without an index.
    fn resource_of_type(&self, type_name: &str) -> Option<Decl<'db>> {
        let db = self.db;
        declarations(db, self.file).iter().copied().find(|&decl| {
            let is_plain = decl.kind(db) == DeclKind::Resource
                && decl.parent(db).is_none()
                && !decl.header(db).is_loop
                && Some(decl) != self.within;
            let has_type = |it: &Resource<'db>| it.name.eq_ignore_ascii_case(type_name);
            is_plain && resource_of(db, decl).as_ref().is_ok_and(has_type)
        })
    }

    fn free_name(&self, label: &str) -> String {
        let numbered = (2..).map(|number| format!("{label}{number}"));
        let mut names = std::iter::once(label.to_owned()).chain(numbered);
        let is_free = |name: &String| symbols(self.db, self.file).global(name).is_none();
        names.find(is_free).unwrap_or_default()
    }

    fn write(&self, snippet: &mut Snippet, template: &'static str) {
        for (position, part) in template.split(['‹', '›']).enumerate() {
            let symbol = self.symbols.iter().find(|(label, _)| *label == part);
            match symbol.filter(|_| position % 2 == 1) {
                Some((_, symbol)) => snippet.text(symbol),
                None => snippet.template(part),
            };
        }
    }
}

/// The labels between `‹` and `›`.
fn references(template: &'static str) -> impl Iterator<Item = &'static str> {
    template.split(['‹', '›']).skip(1).step_by(2)
}
