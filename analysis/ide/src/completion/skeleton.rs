//! Snippets that are generated from a type: objects with their required properties, loops and conditions.
//!
//! `Skeleton` walks a type and writes a value of it, with a tab stop wherever the user has
//! something to decide. Types can contain themselves, so it limits both depth and the number of
//! properties.
//!
//! Quick fixes use the same writer through `required_properties` and `placeholder`. They cannot
//! leave tab stops, so for them it writes values that check as they are.

use tricep_syntax::{SyntaxKind, SyntaxNode, property_key, quote};

use super::names::is_fitting;
use super::values::literal_text;
use super::{Completer, Item, Rank, Snippet};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, DeclKind, Name, declarations};
use tricep_analysis::infer::module_body;
use tricep_analysis::interface::linked_interface;
use tricep_analysis::resolve::{TargetScope, symbols};
use tricep_analysis::types::{Flags, Handle, Kind, Property, Ty, resource_of};

/// Below this many levels, and after this many properties, an object is left empty. So every snippet is finite and small.
const DEPTH: usize = 6;
const PROPERTIES: usize = 100;
/// A tagged union with more variants gets one snippet that lists the tags, and not one for each.
const VARIANTS: usize = 12;

/// Writes a value of a type, with a stop wherever the user has something to decide.
pub(super) struct Skeleton<'db> {
    db: &'db dyn Db,
    file: File,
    /// The declaration being written, which must not refer to itself.
    within: Option<Decl<'db>>,
    /// The objects that are being written, outermost first.
    open: Vec<Ty<'db>>,
    written: usize,
    /// Whether the text must check as it is, because a fix cannot leave stops for the user to fill in.
    is_final: bool,
}

/// The required properties of `ty` that are `wanted`, each with a value that checks inside `within`.
pub(crate) fn required_properties<'db>(
    db: &'db dyn Db,
    within: Decl<'db>,
    ty: Ty<'db>,
    wanted: impl Fn(&Name) -> bool,
) -> Vec<Snippet> {
    let mut skeleton = Skeleton::for_fix(db, within);
    let mut properties = required(db, ty);
    properties.retain(|it| {
        wanted(&it.name)
            && (!matches!(it.ty.kind(db), Kind::Handle(_)) || skeleton.handle(it).is_some())
    });
    let written = |property: &Property<'db>| {
        let mut snippet = Snippet::default();
        skeleton.property(&mut snippet, property);
        snippet
    };
    properties.iter().map(written).collect()
}

/// A value for `property` that checks inside `within`.
pub(crate) fn placeholder<'db>(
    db: &'db dyn Db,
    within: Decl<'db>,
    property: &Property<'db>,
) -> Snippet {
    let mut snippet = Snippet::default();
    Skeleton::for_fix(db, within).value(&mut snippet, property);
    snippet
}

impl<'db> Completer<'_, 'db> {
    pub(super) fn bodies(
        &mut self,
        declaration: &SyntaxNode,
        may_loop: bool,
        may_branch: bool,
    ) -> Option<()> {
        if !self.cursor.has_room() {
            let takes_condition = may_branch && self.cursor.is_before(SyntaxKind::LeftBrace);
            return takes_condition
                .then(|| self.add(Item::snippet("if", Snippet::of("if («condition») "))));
        }
        let (db, decl) = (self.db, self.decl_of(declaration)?);
        let ty = match decl.kind(db) {
            DeclKind::Resource => resource_of(db, decl).as_ref().ok().map(|resource| {
                self.starting_body(decl, resource);
                resource.body
            }),
            _ => module_body(db, decl),
        };
        let ty = ty.unwrap_or(Ty::Object);
        self.objects(ty, Some(decl));
        if may_branch {
            self.filled("if", "condition", "if («condition») ", ty, "", Some(decl));
        }
        if may_loop {
            self.loops(ty, Some(decl));
            self.filled(
                "for-filtered",
                "loop with a condition",
                "[for «item» in «items»: if («condition») ",
                ty,
                "]",
                Some(decl),
            );
        }
        Some(())
    }

    /// An object of this type with what it requires, and an empty one.
    pub(super) fn objects(&mut self, ty: Ty<'db>, within: Option<Decl<'db>>) {
        let db = self.db;
        let variants: Vec<(String, Ty<'db>)> = match ty.kind(db) {
            Kind::Tagged(tagged) if tagged.variants.len() <= VARIANTS => {
                let labels = tagged
                    .variants
                    .iter()
                    .map(|(tag, _)| format!("required-properties-{tag}"));
                labels.zip(tagged.complete_variants(db)).collect()
            }
            _ if required(db, ty).is_empty() => Vec::new(),
            _ => vec![("required-properties".into(), ty)],
        };
        for (label, variant) in variants {
            let mut snippet = Snippet::default();
            self.skeleton(within).object(&mut snippet, variant);
            self.add(Item::snippet(label, snippet).ranked(Rank::Asked));
        }
        self.add(Item::snippet("{}", Snippet::around("{\n\t", "\n}")).ranked(Rank::Fitting));
    }

    pub(super) fn loops(&mut self, item: Ty<'db>, within: Option<Decl<'db>>) {
        self.filled("for", "loop", "[for «item» in «items»: ", item, "]", within);
        self.filled(
            "for-indexed",
            "loop with an index",
            "[for («item», «index») in «items»: ",
            item,
            "]",
            within,
        );
    }

    /// All of the `properties` that are required, inside an object that is already there.
    pub(super) fn missing_properties(&mut self, properties: &[Property<'db>], within: Decl<'db>) {
        let missing: Vec<&Property<'db>> = properties
            .iter()
            .filter(|it| it.is_required(self.db))
            .collect();
        if let [first, rest @ ..] = &*missing
            && !rest.is_empty()
            && self.cursor.starts_line
        {
            let (mut snippet, mut skeleton) = (Snippet::default(), self.skeleton(Some(within)));
            skeleton.property(&mut snippet, first);
            rest.iter()
                .for_each(|property| skeleton.property(snippet.line(), property));
            self.add(Item::snippet("required-properties", snippet).ranked(Rank::Fitting));
        }
    }

    pub(super) fn skeleton(&self, within: Option<Decl<'db>>) -> Skeleton<'db> {
        Skeleton {
            db: self.db,
            file: self.file,
            within,
            open: Vec::new(),
            written: 0,
            is_final: false,
        }
    }

    /// A value of this type between two templates.
    pub(super) fn filled(
        &mut self,
        label: &'static str,
        detail: &'static str,
        before: &'static str,
        ty: Ty<'db>,
        after: &'static str,
        within: Option<Decl<'db>>,
    ) {
        let mut snippet = Snippet::of(before);
        match ty.non_null(self.db).base(self.db) {
            Some(Ty::Object) => self
                .skeleton(within)
                .object(&mut snippet, ty.non_null(self.db)),
            _ => _ = snippet.template("«=item»"),
        }
        snippet.text(after);
        self.add(Item::snippet(label, snippet).detailed(detail));
    }
}

impl<'db> Skeleton<'db> {
    fn for_fix(db: &'db dyn Db, within: Decl<'db>) -> Skeleton<'db> {
        // An object counts as open, so that an empty one stays on its line.
        let open = vec![Ty::Never];
        Skeleton {
            db,
            file: within.file(db),
            within: Some(within),
            open,
            written: 0,
            is_final: true,
        }
    }

    pub(super) fn object(&mut self, snippet: &mut Snippet, ty: Ty<'db>) {
        let ty = match ty.kind(self.db) {
            Kind::Tagged(tagged) if self.is_final => {
                tagged.complete_variants(self.db).next().unwrap_or(ty)
            }
            _ => ty,
        };
        let is_cut =
            self.open.contains(&ty) || self.open.len() >= DEPTH || self.written >= PROPERTIES;
        let properties = if is_cut {
            Vec::new()
        } else {
            required(self.db, ty)
        };
        if properties.is_empty() && !self.open.is_empty() {
            snippet.template("{«»}");
            return;
        }
        self.open.push(ty);
        snippet.block(|snippet| {
            properties
                .iter()
                .for_each(|property| self.property(snippet.line(), property));
            if properties.is_empty() {
                snippet.line().stop("");
            }
        });
        self.open.pop();
    }

    /// What follows the colon or the `=` after the name of `property`.
    pub(super) fn value(&mut self, snippet: &mut Snippet, property: &Property<'db>) {
        let (db, ty) = (self.db, property.ty.non_null(self.db));
        self.written += 1;
        if matches!(
            ty.kind(db),
            Kind::StringLiteral(_) | Kind::IntLiteral(_) | Kind::BoolLiteral(_)
        ) {
            snippet.text(&literal_text(db, ty));
        } else if let Some(decl) = self.namesake(property) {
            snippet.stop(decl.name(db));
        } else if let Some(choices) = ty.choices(db) {
            let options: Vec<String> = choices
                .values
                .iter()
                .map(|&it| literal_text(db, it))
                .collect();
            if choices.is_open {
                snippet.stop(&options[0])
            } else {
                snippet.choice(&options)
            };
        } else if ty.base(db) == Some(Ty::Int) {
            let range = ty.range(db);
            snippet.stop(
                &range
                    .min
                    .unwrap_or(0)
                    .max(0)
                    .min(range.max.unwrap_or(i64::MAX))
                    .to_string(),
            );
        } else if self.is_final && self.fill(snippet, property, ty).is_some() {
        } else if ty.base(db) == Some(Ty::Object) {
            self.object(snippet, ty);
        } else {
            snippet.template(match (ty.base(db), ty.kind(db)) {
                (Some(Ty::Bool), _) => "«false»",
                (Some(Ty::Array), _) => "[«»]",
                (_, Kind::Handle(Handle::Scope)) => "«scope»",
                // The stop takes in the quotes, so that typing a name or a call replaces them.
                _ if self.is_deployed() => "«''»",
                _ => "'«»'",
            });
        }
    }

    fn property(&mut self, snippet: &mut Snippet, property: &Property<'db>) {
        self.value(
            snippet.text(&property_key(&property.name)).text(": "),
            property,
        );
    }

    /// Writes a value where an empty one would be an error.
    fn fill(&mut self, snippet: &mut Snippet, property: &Property<'db>, ty: Ty<'db>) -> Option<()> {
        let db = self.db;
        let least = usize::try_from(ty.length(db).min.unwrap_or(0))
            .unwrap_or(0)
            .min(PROPERTIES);
        let items = match ty.kind(db) {
            Kind::Handle(_) => return self.handle(property).map(|text| _ = snippet.text(text)),
            Kind::String(_) if least > 0 => {
                snippet.text(&quote(&"x".repeat(least)));
                return Some(());
            }
            Kind::Array { item, .. } => vec![*item; least],
            Kind::Tuple(items) => items.to_vec(),
            _ => return None,
        };
        (self.written < PROPERTIES).then(|| snippet.text("["))?;
        for (position, item) in items.into_iter().enumerate() {
            self.value(
                snippet.text(if position == 0 { "" } else { ", " }),
                &Property::new("", item, Flags::empty()),
            );
        }
        snippet.text("]");
        Some(())
    }

    /// The parent that fits, or a scope of the kind that the module deploys to.
    fn handle(&self, property: &Property<'db>) -> Option<&'db str> {
        let db = self.db;
        if *property.ty.kind(db) != Kind::Handle(Handle::Scope) {
            return Some(self.namesake(property)?.name(db));
        }
        Some(match linked_interface(db, self.within?)?.scope {
            TargetScope::ResourceGroup => "resourceGroup('')",
            TargetScope::Subscription => "subscription('')",
            TargetScope::ManagementGroup => "managementGroup('')",
            TargetScope::Tenant => "tenant()",
            TargetScope::Local => return None,
        })
    }

    /// The parameter or variable that is called like `property` and fits it, as `location` often does.
    fn namesake(&self, property: &Property<'db>) -> Option<Decl<'db>> {
        let db = self.db;
        let decl = match property.ty.kind(db) {
            Kind::Handle(Handle::Parent(_)) => declarations(db, self.file)
                .iter()
                .copied()
                .find(|&it| it.parent(db).is_none() && is_fitting(db, it, property.ty)),
            _ => symbols(db, self.file).global(&property.name),
        };
        // Elsewhere, not every declaration may be referred to.
        let may_refer = self.within.is_none() || self.is_deployed();
        decl.filter(|&decl| {
            may_refer && Some(decl) != self.within && is_fitting(db, decl, property.ty)
        })
    }

    /// Whether this is the body of a resource or a module call, where expressions are commoner than literals.
    fn is_deployed(&self) -> bool {
        self.within
            .is_some_and(|it| matches!(it.kind(self.db), DeclKind::Resource | DeclKind::Module))
    }
}

/// In the order in which people write them.
fn required<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Vec<Property<'db>> {
    let mut properties: Vec<Property<'db>> = match ty.kind(db) {
        Kind::Tagged(tagged) => vec![tagged.tag_property(db)],
        Kind::Object(object) => object
            .properties()
            .iter()
            .filter(|it| it.is_required(db))
            .cloned()
            .collect(),
        _ => Vec::new(),
    };
    properties.sort_by_key(|it| match it.name.as_str() {
        "scope" => 0,
        "name" => 1,
        "location" => 2,
        "properties" | "params" => 4,
        _ => 3,
    });
    properties
}
