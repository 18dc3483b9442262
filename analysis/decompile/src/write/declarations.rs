//! The file as a whole: its symbols, and its declarations in the usual order.

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::arm::{Expression, call};
use tricep_analysis::resolve::TargetScope;
use tricep_analysis::template::EXPORTED_VARIABLES_KEY;

use super::expressions::constant;
use super::types::Owner;
use super::{Form, Place, Writer};
use crate::identity::Node;
use crate::names::{Names, identifier};
use crate::read::values::{FOR, arguments_of, distinct_members, literal, name_in, unescaped};
use crate::read::{Json, Line};
use crate::{Output, Problem};

/// The members of a template whose own members or items become declarations.
const SECTIONS: [&str; 4] = ["parameters", "variables", "resources", "outputs"];

pub(crate) struct Written {
    pub(crate) declarations: Vec<Declaration>,
    /// The comments at the top of the file.
    header: Vec<String>,
    pub(crate) interface: Interface,
    pub(crate) json_modules: Vec<Output>,
    pub(crate) warnings: Vec<Problem>,
}

pub(crate) struct Declaration {
    /// With its comments and decorators.
    pub(super) text: String,
    pub(crate) line: Line,
    /// Among the template's resources.
    pub(crate) resource: Option<usize>,
}

/// The names of a template's parameters and outputs, each with its symbol.
#[derive(Default)]
pub(crate) struct Interface {
    pub(crate) parameters: Vec<(String, String)>,
    pub(crate) outputs: Vec<(String, String)>,
    pub(super) has_secure_output: bool,
}

impl Interface {
    pub(crate) fn parameter(&self, name: &str) -> Option<&str> {
        find(&self.parameters, name)
    }

    pub(crate) fn output(&self, name: &str) -> Option<&str> {
        find(&self.outputs, name)
    }
}

fn find<'a>(symbols: &'a [(String, String)], name: &str) -> Option<&'a str> {
    Some(&symbols.iter().find(|it| it.0.eq_ignore_ascii_case(name))?.1)
}

impl Declaration {
    pub(super) fn new(line: &Line, comments: &[String], text: String) -> Declaration {
        let comments: String = comments.iter().map(|it| format!("{it}\n")).collect();
        Declaration {
            text: comments + &text,
            line: line.clone(),
            resource: None,
        }
    }

    /// The keyword, if it is on one line.
    fn short_kind(&self) -> Option<&str> {
        self.text
            .split(' ')
            .next()
            .filter(|_| !self.text.contains('\n'))
    }
}

impl Written {
    pub(crate) fn text(&self) -> String {
        let mut text: String = self.header.iter().map(|it| format!("{it}\n")).collect();
        let mut previous = None;
        for declaration in &self.declarations {
            let kind = declaration.short_kind();
            if !text.is_empty() && (kind.is_none() || kind != previous) {
                text.push('\n');
            }
            text.extend([&declaration.text, "\n"]);
            previous = kind;
        }
        text
    }
}

impl Writer<'_> {
    /// Whether Bicep will compile the result to a symbolic template.
    pub(super) fn needs_symbols(&self, forms: &[Form<'_>]) -> bool {
        let template = &self.template;
        template.is_symbolic
            || !template.functions.is_empty()
            || template
                .outputs
                .iter()
                .any(|it| it.condition.is_some() || it.json.is_secure())
            || forms
                .iter()
                .any(|it| matches!(it, Form::Module(_, interface) if interface.has_secure_output))
    }

    /// Those that Bicep can spell go first, so that no other takes their names.
    pub(super) fn name_declarations(&mut self) {
        let template = &self.template;
        let mut all: Vec<(&'static str, &str, &str)> = Vec::new();
        all.extend(
            template
                .parameters
                .iter()
                .map(|it| ("parameters", it.name, "Parameter")),
        );
        all.extend(
            template
                .variables
                .iter()
                .map(|it| ("variables", it.name, "Value")),
        );
        let extensions = template.extensions.iter().filter(|it| !it.is_implicit());
        all.extend(extensions.map(|it| ("extensions", it.alias, "Extension")));
        all.sort_by_key(|it| !tricep_syntax::is_identifier(it.1));
        for (section, name, suffix) in all {
            let symbol = self.names.claim(name, suffix);
            self.symbols.insert((section, name.to_owned()), symbol);
        }
        let types = template.json.section("definitions").iter();
        let types = types.map(|it| ("definitions", &it.0, "Type"));
        let functions = template
            .functions
            .iter()
            .map(|it| ("functions", &it.name, "Function"));
        let mut all: Vec<_> = types.chain(functions).collect();
        all.sort_by_key(|it| it.1.starts_with('_') && !it.1.starts_with("__bicep."));
        for (section, name, suffix) in all {
            let symbol = self
                .names
                .invent(name.rsplit('.').next().unwrap_or(name), suffix);
            self.symbols.insert((section, name.clone()), symbol);
        }
    }

    pub(super) fn file(mut self) -> Result<Written, Problem> {
        let mut interface = Interface::default();
        let mut declarations = self.preamble();
        declarations.extend(self.extensions());
        let parameters = self.parameters(&mut interface);
        let count = self.template.resources.len();
        let resources: Vec<_> = (0..count)
            .flat_map(|it| self.resource_declarations(it))
            .collect();
        let outputs = self.outputs(&mut interface);
        let assertions = self.assertions();
        let (types, functions) = (self.definitions(), self.functions());
        let (variables, existing) = self.written_on_demand();
        let added_types = std::mem::take(&mut self.added_types);
        for group in [
            types,
            added_types,
            parameters,
            variables,
            functions,
            existing,
            resources,
            outputs,
            // Last, since an error is traced by counting declarations, and these may be comments.
            assertions,
        ] {
            declarations.extend(group);
        }
        let written = Written {
            declarations,
            header: self.header(),
            interface,
            json_modules: self.json_modules.map(|it| it.added).unwrap_or_default(),
            warnings: self.warnings,
        };
        self.problem.map_or(Ok(written), Err)
    }

    /// The comments that belong to no declaration.
    fn header(&self) -> Vec<String> {
        let json = self.template.json;
        let is_section = |key: &str| SECTIONS.iter().any(|it| it.eq_ignore_ascii_case(key));
        let mut comments = json.comments_except(&|key, _| is_section(key));
        for section in SECTIONS.iter().filter_map(|key| json.get(key)) {
            comments.extend(section.outer_comments());
            comments.extend_from_slice(&section.comments.closing);
        }
        comments
    }

    fn preamble(&mut self) -> Vec<Declaration> {
        let json = self.template.json;
        let mut declarations = Vec::new();
        if self.template.scope != TargetScope::ResourceGroup {
            let text = format!("targetScope = '{}'", self.template.scope.name());
            declarations.push(Declaration::new(&json.line, &[], text));
        }
        let mut names = Names::default();
        let metadata = json.get("metadata").map_or(Vec::new(), distinct_members);
        for (name, value) in metadata.into_iter().filter(|it| !it.0.starts_with('_')) {
            // Metadata cannot start with `_`, which `identifier` puts before a digit.
            let wanted = identifier(identifier(name).trim_start_matches('_'));
            let symbol = names.claim(
                &wanted.replacen('_', "n", usize::from(wanted.starts_with('_'))),
                "",
            );
            let plain = literal(&value.derived_from(value.to_value()), unescaped);
            let text = format!("metadata {symbol} = {}", constant(&plain));
            declarations.push(Declaration::new(&value.line, &[], text));
        }
        declarations
    }

    fn note_rename(&mut self, kind: &str, name: &str, symbol: &str) {
        if name != symbol {
            self.warn(format!(
                "Bicep cannot have the {kind} `{name}`, so it is now called `{symbol}`."
            ));
        }
    }

    fn parameters(&mut self, interface: &mut Interface) -> Vec<Declaration> {
        let mut declarations = Vec::new();
        for position in 0..self.template.parameters.len() {
            let it = &self.template.parameters[position];
            let (name, json, default, comments) =
                (it.name, it.json, it.value.clone(), it.comments.clone());
            self.place = Place::new(&json.line, None, false);
            let symbol = self.symbol("parameters", name);
            self.note_rename("parameter", name, &symbol);
            let ty = self.schema(json, &symbol, Owner::Parameter);
            let default = default.filter(|it| *it != Expression::Null || !ty.text.ends_with('?'));
            let default = default
                .map(|it| format!(" = {}", self.text(&it)))
                .unwrap_or_default();
            let text = format!("{}param {symbol} {}{default}", ty.decorators, ty.text);
            declarations.push(Declaration::new(&json.line, &comments, text));
            interface.parameters.push((name.to_owned(), symbol));
        }
        declarations
    }

    fn outputs(&mut self, interface: &mut Interface) -> Vec<Declaration> {
        let (mut declarations, mut names) = (Vec::new(), Names::default());
        let spelt = self
            .template
            .outputs
            .iter()
            .filter(|it| tricep_syntax::is_identifier(it.name));
        spelt.for_each(|it| names.insert(it.name));
        for position in 0..self.template.outputs.len() {
            let it = &self.template.outputs[position];
            let (name, json, comments) = (it.name, it.json, it.comments.clone());
            let (mut value, condition) =
                (it.value.clone().unwrap_or_default(), it.condition.clone());
            self.place = Place::new(&json.line, None, true);
            let symbol = if names.contains(name) {
                name.to_owned()
            } else {
                names.claim(name, "Output")
            };
            self.note_rename("output", name, &symbol);
            let mut ty = self.schema(json, &symbol, Owner::Other);
            if let Some(condition) = condition.filter(|it| *it != true.into()) {
                value = call("if", [condition, value, Expression::Null]);
                ty.make_nullable();
                self.warn(format!(
                    "Bicep has no conditional output, so `{name}` is now `null` where it was absent."
                ));
            }
            let text = format!(
                "{}output {symbol} {} = {}",
                ty.decorators,
                ty.text,
                self.whole_value(&value)
            );
            declarations.push(Declaration::new(&json.line, &comments, text));
            interface.outputs.push((name.to_owned(), symbol));
            interface.has_secure_output |= json.is_secure();
        }
        declarations
    }

    fn assertions(&mut self) -> Vec<Declaration> {
        let mut declarations = Vec::new();
        for position in 0..self.template.asserts.len() {
            let it = &self.template.asserts[position];
            let (name, json, value) = (it.name, it.json, it.value.clone().unwrap_or_default());
            self.place = Place::new(&json.line, None, false);
            let symbol = self.invent(name, "Assertion");
            let mut text = format!("assert {symbol} = {}", self.text(&value));
            if !self.settings.has_assertions {
                self.warn(format!(
                    "The assertion `{name}` is now a comment. To keep it, turn on `assertions` under \
                     `experimentalFeaturesEnabled` in bicepconfig.json."
                ));
                text = format!("// {}", text.replace('\n', "\n// "));
            }
            declarations.push(Declaration::new(&json.line, &[], text));
        }
        declarations
    }

    /// The value of a variable or an output, which may be a loop.
    fn whole_value(&mut self, value: &Expression) -> String {
        match arguments_of(value, FOR) {
            Some(args) => self.for_expression(args),
            None => self.text(value),
        }
    }

    fn definitions(&mut self) -> Vec<Declaration> {
        let mut declarations = Vec::new();
        for (name, json) in self.template.json.section("definitions") {
            self.place = Place::new(&json.line, None, false);
            let symbol = self.symbol("definitions", name);
            let ty = self.schema(json, &symbol, Owner::Other);
            let text = format!("{}type {symbol} = {}", ty.decorators, ty.text);
            declarations.push(Declaration::new(&json.line, &[], text));
        }
        declarations
    }

    fn functions(&mut self) -> Vec<Declaration> {
        let mut declarations = Vec::new();
        for position in 0..self.template.functions.len() {
            let function = &self.template.functions[position];
            let (json, body) = (function.json, function.body.clone());
            let symbol = self.symbol("functions", &function.name);
            self.place = Place::new(&json.line, None, false);
            let decorators = self.metadata_decorators(json);
            self.place.function_parameters = Some(FxHashMap::default());
            let mut parameters = Vec::new();
            for parameter in json.list("parameters") {
                let name = parameter.text("name").unwrap_or_default();
                let own = identifier(name);
                let own = self.local_name(&[&own, &format!("{own}Value")], "");
                parameters.push(format!("{own} {}", self.bare_type(parameter, &own)));
                self.place
                    .function_parameters
                    .get_or_insert_default()
                    .insert(name.to_owned(), own);
            }
            let result = json
                .get("output")
                .map_or("any".to_owned(), |it| self.bare_type(it, &symbol));
            let text = format!(
                "{decorators}func {symbol}({}) {result} => {}",
                parameters.join(", "),
                self.text(&body)
            );
            declarations.push(Declaration::new(&json.line, &[], text));
        }
        declarations
    }

    /// The entry of the template's metadata that exports this variable.
    fn export_of(&self, name: &str) -> Option<&Json> {
        let exports = self
            .template
            .json
            .get("metadata")?
            .list(EXPORTED_VARIABLES_KEY);
        exports.iter().find(|it| it.text("name") == Some(name))
    }

    pub(super) fn variable_declaration(&mut self, position: usize) -> Declaration {
        let it = &self.template.variables[position];
        let (name, json, comments) = (it.name, it.json, it.comments.clone());
        let value = self.whole_value(&it.value.clone().unwrap_or_default());
        let mut decorators = String::new();
        if let Some(export) = self.export_of(name) {
            decorators += &self.decorator("export", "");
            decorators.extend(
                export
                    .text("description")
                    .map(|it| self.decorator("description", &constant(&it.into()))),
            );
        }
        let text = format!(
            "{decorators}var {} = {value}",
            self.symbol("variables", name)
        );
        Declaration::new(&json.line, &comments, text)
    }

    /// The variables and the added resources. A variable is left out only if the template used it and the result does
    /// not.
    fn written_on_demand(&mut self) -> (Vec<Declaration>, Vec<Declaration>) {
        let template = &self.template;
        let declared = template.variables.iter().chain(&template.outputs);
        let mut values: Vec<&Expression> = declared
            .flat_map(|it| it.value.iter().chain(&it.condition))
            .collect();
        for resource in &template.resources {
            let entries = resource.depends_on.iter().map(|it| &it.0);
            values.extend(
                resource
                    .expressions()
                    .chain(entries)
                    .chain(&resource.api_version),
            );
        }
        let mut used = FxHashSet::default();
        for value in values {
            value.walk(&mut |part| used.extend(name_in(part, "variables").map(str::to_owned)));
        }
        for (position, variable) in template.variables.iter().enumerate() {
            let has_comments = !variable.json.all_comments().is_empty();
            if !used.contains(variable.name)
                || has_comments
                || self.export_of(variable.name).is_some()
            {
                self.on_demand.entry(Node::Variable(position)).or_default();
            }
        }
        loop {
            let unwritten = self.on_demand.iter().filter(|it| it.1.is_none());
            let mut unwritten: Vec<Node> = unwritten.map(|it| *it.0).collect();
            if unwritten.is_empty() {
                break;
            }
            unwritten.sort();
            unwritten
                .into_iter()
                .for_each(|node| self.write_on_demand(node));
        }
        let mut take = |node| self.on_demand.remove(&node).flatten();
        let variables = (0..self.template.variables.len())
            .filter_map(|it| take(Node::Variable(it)))
            .collect();
        let existing = (0..self.outlines.len())
            .filter_map(|it| take(Node::Resource(it)))
            .collect();
        (variables, existing)
    }
}
