//! Evaluates a parameter file for a plan.
//!
//! `assignments` computes the same file for its JSON, where a value that cannot be known yet must
//! stay an expression. A plan only needs values, so here it becomes an `Unknown`.

use tricep_codes as codes;

use super::eval::{
    Budget, Causes, Error, Evaluated, Evaluator, Facts, Host, Kind, Members, Schema, Settings,
    Unknown, Value, id_function,
};
use super::lower::{DeclContext, Lowering};
use super::{BuildError, Template};
use crate::db::Db;
use crate::files::File;
use crate::finding::Finding;
use crate::hir::{Anchor, Decl, DeclKind, Name, declarations_of};
use crate::interface::extended;
use crate::resolve::dependency_order;
use crate::secrets::is_secret_name;

/// How a tool's external inputs reach a plan: `System::variable` gives a JSON list of `{kind, config, value}` for this
/// name, which no real variable can have.
pub const EXTERNAL_INPUTS_VARIABLE: &str = "external inputs=";

#[derive(Default)]
pub struct ParameterValues {
    /// Each parameter that the file assigns or inherits.
    pub values: Vec<(Name, Value)>,
    /// By alias, with each setting as `{ value }`. The file's own follow those that it inherits.
    pub extension_configs: Vec<(Name, Value)>,
    /// Whether an environment variable was read that is set, so that some value stands in no file.
    pub uses_environment: bool,
}

/// The parameters that `secure` declares as secure are secrets.
pub fn parameter_values<'db>(
    db: &'db dyn Db,
    file: File,
    secure: Option<&Template>,
    budget: &Budget<'_>,
) -> Result<ParameterValues, BuildError<'db>> {
    let inherited = match extended(db, file) {
        Some(base) => parameter_values(db, base, secure, budget)?,
        None => ParameterValues::default(),
    };
    let mut values = Members::from_iter(inherited.values);
    let mut host = Surroundings {
        db,
        base: values.clone().into(),
        has_read_variable: inherited.uses_environment,
        conceals_secrets: secure.is_some(),
    };
    let mut lowering = Lowering::new(db, file);
    let mut imported = Template::default();
    lowering.add_imports(&mut imported);
    let settings = Settings {
        is_lenient: true,
        conceals_secrets: true,
        ..Settings::default()
    };
    let mut evaluator = Evaluator::new(&imported, budget, settings);
    // An inherited value can be read by its name, until this file sets its own.
    for (name, value) in &values {
        evaluator.set_parameter(name, value.clone(), Causes::default());
    }
    for &decl in dependency_order(db, file) {
        let (kind, name) = (decl.kind(db), decl.name(db));
        if !matches!(kind, DeclKind::Var | DeclKind::ParamValue) {
            continue;
        }
        let failure = |error: Box<Error>| Box::new(uncomputable(db, decl, &error));
        let lowered = lowering.value(&DeclContext::of(db, decl));
        let lowered = lowering.finish(lowered)?;
        let mut value = evaluator.evaluate(&mut host, &lowered).map_err(failure)?;
        if kind == DeclKind::Var {
            evaluator.set_variable(name, value);
            continue;
        }
        // At once, so that a parameter that is computed from this one is a secret too.
        if let Some(template) = secure
            && let Some(schema) = template.parameters.field(name)
        {
            let spelling = || Unknown::call("parameters", &[name.as_str().into()]);
            let concealed = evaluator.conceal(&value, Schema::new(template, schema), &spelling);
            value = concealed.map_err(failure)?;
        }
        evaluator.set_parameter(name, value.clone(), Causes::default());
        values.insert(name.clone(), value);
    }
    let mut extension_configs: Vec<(Name, Value)> = inherited.extension_configs;
    for decl in declarations_of(db, file, DeclKind::ExtensionConfig) {
        let lowered = lowering.value(&DeclContext::of(db, decl));
        let lowered = lowering.finish(lowered)?;
        let config = evaluator.evaluate(&mut host, &lowered);
        let mut config: Value = config.map_err(|error| Box::new(uncomputable(db, decl, &error)))?;
        if let Some(settings) = config.as_object() {
            let entry = |value: &Value| Value::object([("value", value.clone())]);
            config = Value::object(settings.iter().map(|(name, it)| (name.as_str(), entry(it))));
        }
        extension_configs.push((decl.name(db).clone(), config));
    }
    Ok(ParameterValues {
        values: values.into_iter().collect(),
        extension_configs,
        uses_environment: host.has_read_variable,
    })
}

pub(super) fn uncomputable<'db>(db: &'db dyn Db, decl: Decl<'db>, error: &Error) -> Finding<'db> {
    let place = decl.at(decl.body(db).value.map_or(Anchor::Name, Anchor::Expr));
    let message = format!("This value cannot be computed. {}", error.message);
    Finding::new(codes::PARAMETER_NOT_COMPUTABLE, place, message)
}

/// What a parameter file can see outside itself.
pub(super) struct Surroundings<'db> {
    pub(super) db: &'db dyn Db,
    /// An object with the parameters of the file that it extends.
    pub(super) base: Value,
    pub(super) has_read_variable: bool,
    /// An environment variable that is named like a secret is one, even in a plain parameter.
    pub(super) conceals_secrets: bool,
}

impl Surroundings<'_> {
    fn external_input(&self, function: &str, args: &[Value]) -> Option<Value> {
        let (kind, config) = match function {
            "readCliArg" => ("sys.cliArg", args.first()),
            "readEnvVar" => ("sys.envVar", args.first()),
            _ => (args.first()?.as_str()?, args.get(1)),
        };
        let config = config.map(Value::to_json).unwrap_or_default();
        let supplied = self.db.system().variable(EXTERNAL_INPUTS_VARIABLE)?;
        let supplied: Vec<serde_json::Value> = serde_json::from_str(&supplied).ok()?;
        let is_meant =
            |input: &&serde_json::Value| input["kind"] == kind && input["config"] == config;
        Some(Value::from(&supplied.iter().find(is_meant)?["value"]))
    }
}

impl Host for Surroundings<'_> {
    fn call(&mut self, _: &mut Evaluator<'_>, name: &str, args: &[Value]) -> Evaluated {
        let unknown = || Unknown::call(name, args);
        let text = Facts::of(Kind::String);
        match (name, args) {
            ("base", []) => Ok(self.base.clone()),
            ("base", [Value::String(name)]) => {
                let inherited = self.base.member(name).cloned();
                inherited.ok_or_else(|| Error::new(format!("`{name}` is not inherited.")))
            }
            ("readEnvironmentVariable", [Value::String(variable), default @ ..]) => {
                let set = self
                    .db
                    .system()
                    .variable(variable)
                    .map(|it| it.as_str().into());
                self.has_read_variable |= set.is_some();
                let set = match set {
                    Some(value) if self.conceals_secrets && is_secret_name(variable) => {
                        Some(Unknown::call(name, &args[..1]).concealing(&value))
                    }
                    other => other,
                };
                let value = set.or(default.first().cloned());
                Ok(value.unwrap_or_else(|| unknown().with(text).into()))
            }
            ("readCliArg" | "readEnvVar" | "externalInput", _) => {
                let supplied = self.external_input(name, args);
                self.has_read_variable |= supplied.is_some();
                Ok(supplied.unwrap_or_else(|| unknown().into()))
            }
            ("readEnvironmentVariable", _) => Ok(unknown().into()),
            ("getSecret", _) => Ok(unknown().with(text).secret().into()),
            _ => id_function(name, args, None).unwrap_or_else(|| {
                let message = format!("`{name}` has no result here, before the deployment.");
                Err(Error::new(message))
            }),
        }
    }
}
