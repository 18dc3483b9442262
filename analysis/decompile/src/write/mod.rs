//! From a [`Template`] to the text of one Bicep file, not yet checked or formatted.
//!
//! A [`Writer`] first settles what each resource becomes (its [`Form`]), its symbol, its parent and what it waits for.
//! Then it writes the declarations. Variables and `existing` resources are written when they are first used, so that a
//! variable which only held an id disappears with that id.

mod accesses;
mod declarations;
mod depends_on;
mod existing;
mod expressions;
mod extensions;
mod loops;
mod modules;
mod references;
mod resources;
mod types;
mod wrappers;

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::arm::Expression;
use tricep_analysis::catalog::{Catalog, ResourceType};

pub(crate) use self::declarations::{Declaration, Interface, Written};
pub(crate) use self::expressions::constant;
use self::loops::Local;
pub(crate) use self::modules::module_scope;
pub(crate) use self::wrappers::JsonModules;
use crate::Problem;
use crate::identity::{Directory, Graph, Node, Target};
use crate::names::{Names, resource_name};
use crate::read::{Line, Template};

/// What a resource of the template becomes.
#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Resource,
    /// With the path of its file, as the `module` statement spells it.
    Module(&'a str, &'a Interface),
    /// A nested deployment of that one resource, since Bicep cannot declare it.
    Wrapped,
    /// A resource of the extension with this alias. It has no id, and no `properties` around its members.
    Extension(&'a str),
}

/// What was settled for a resource.
struct Outline<'a> {
    form: Form<'a>,
    symbol: String,
    /// `None` if only a deployment knows it.
    api_version: Option<String>,
    known_type: Option<ResourceType>,
    parent: Option<Target>,
    /// The decompiler has added it as an `existing` resource.
    is_added: bool,
}

pub(crate) struct Settings {
    pub(crate) catalog: &'static Catalog,
    /// Ids and reads stay as the template wrote them.
    pub(crate) is_literal: bool,
    /// The configuration of the result allows `assert`.
    pub(crate) has_assertions: bool,
}

pub(crate) struct Writer<'a> {
    template: Template<'a>,
    settings: &'a Settings,
    /// `None` in a fragment.
    json_modules: Option<JsonModules<'a>>,
    outlines: Vec<Outline<'a>>,
    directory: Directory,
    graph: Graph,
    names: Names,
    /// The symbols of parameters, variables, functions and types, by section and by the template's name.
    symbols: FxHashMap<(&'static str, String), String>,
    /// Names of loop and lambda variables, which a later symbol must not share.
    local_names: FxHashSet<String>,
    /// The result is a symbolic template, in which an `existing` resource is more than a way to spell an id.
    is_symbolic: bool,

    place: Place,
    /// What each declaration names, and so waits for.
    uses: FxHashMap<Node, Vec<(Node, Option<Expression>)>>,
    /// Variables and added resources that are used. Each is `None` until it is written.
    on_demand: FxHashMap<Node, Option<Declaration>>,
    /// Types that a template writes in place, and Bicep only with a name.
    added_types: Vec<Declaration>,
    warnings: Vec<Problem>,
    /// The first thing that could not be written.
    problem: Option<Problem>,
}

/// Where the current expression stands.
struct Place {
    line: Line,
    /// `None` for what nothing can wait for.
    node: Option<Node>,
    /// False in a parameter's default and in a function.
    sees_resources: bool,
    locals: Vec<Local>,
    /// Those of the function that is being written, by the template's name.
    function_parameters: Option<FxHashMap<String, String>>,
    /// How many arrays, objects and multi-line strings were written, none of which can stand in `${...}`.
    blocks: usize,
    /// How many declarations were interrupted to write this one.
    depth: usize,
}

impl Place {
    fn new(line: &Line, node: Option<Node>, sees_resources: bool) -> Place {
        Place {
            line: line.clone(),
            node,
            sees_resources,
            locals: Vec::new(),
            function_parameters: None,
            blocks: 0,
            depth: 0,
        }
    }
}

impl<'a> Writer<'a> {
    pub(crate) fn write(
        template: Template<'a>,
        forms: &[Form<'a>],
        settings: &'a Settings,
        json_modules: Option<JsonModules<'a>>,
    ) -> Result<Written, Problem> {
        let mut writer = Writer::new(template, settings);
        writer.json_modules = json_modules;
        writer.is_symbolic = writer.needs_symbols(forms);
        writer.name_declarations();
        for (position, &form) in forms.iter().enumerate() {
            let outline = writer.outline(position, form)?;
            writer.outlines.push(outline);
        }
        writer.directory.update(&writer.template);
        writer.graph.add_variables(&writer.template);
        for position in 0..forms.len() {
            writer.outlines[position].parent = writer.declared_parent(position);
        }
        writer
            .graph
            .add_waits(&writer.template, &writer.directory, &mut writer.warnings);
        writer.file()
    }

    fn new(template: Template<'a>, settings: &'a Settings) -> Writer<'a> {
        Writer {
            place: Place::new(&template.json.line, None, false),
            template,
            settings,
            json_modules: None,
            outlines: Vec::new(),
            directory: Directory::default(),
            graph: Graph::default(),
            names: Names::default(),
            symbols: FxHashMap::default(),
            local_names: FxHashSet::default(),
            is_symbolic: false,
            uses: FxHashMap::default(),
            on_demand: FxHashMap::default(),
            added_types: Vec::new(),
            warnings: Vec::new(),
            problem: None,
        }
    }

    fn outline(&mut self, position: usize, mut form: Form<'a>) -> Result<Outline<'a>, Problem> {
        let api_version = match form {
            Form::Module(..) => None,
            _ => self.api_version(position)?,
        };
        let resource = &self.template.resources[position];
        if matches!(form, Form::Resource)
            && (api_version.is_none() || self.has_opaque_scope(resource))
        {
            form = Form::Wrapped;
        }
        let catalog = self.settings.catalog;
        let known_type = api_version
            .as_ref()
            .and_then(|it| catalog.resource(&resource.type_name, it));
        if let Some(known) = known_type {
            // As Bicep will spell it in an id.
            self.template.resources[position].type_name = known.name().to_owned();
        }
        let (name, mut suffix) = resource_name(&self.template.resources[position], &self.template);
        // Only a number tells one resource from another.
        if self.outlines.iter().any(|it| it.symbol == name) {
            suffix.clear();
        }
        Ok(Outline {
            form,
            symbol: self.invent(&name, &suffix),
            api_version,
            known_type,
            parent: None,
            is_added: false,
        })
    }

    /// A new symbol of the file.
    fn invent(&mut self, wanted: &str, suffix: &str) -> String {
        loop {
            let name = self.names.invent(wanted, suffix);
            if !self.local_names.contains(&name) {
                return name;
            }
        }
    }

    fn symbol(&self, section: &'static str, name: &str) -> String {
        let symbol = self.symbols.get(&(section, name.to_owned()));
        symbol
            .cloned()
            .unwrap_or_else(|| crate::names::identifier(name))
    }

    /// Writes something at another place, and returns to this one.
    fn at<T>(&mut self, mut place: Place, write: impl FnOnce(&mut Self) -> T) -> T {
        place.depth = self.place.depth + 1;
        let outer = std::mem::replace(&mut self.place, place);
        let result = write(self);
        self.place = outer;
        result
    }

    fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(self.place.line.problem(message));
    }

    fn refuse(&mut self, message: impl Into<String>) {
        let problem = self.place.line.problem(message);
        self.problem.get_or_insert(problem);
    }
}
