//! The configuration of a deployment's extensions, which says where their resources go.

use tricep_analysis::arm::Expression;
use tricep_analysis::arm::eval::{ErrorKind, Evaluated, Evaluator, Members, Unknown, Value};
use tricep_analysis::files::FileKind;
use tricep_analysis::types::{Ty, extensions};

use crate::Subject;
use crate::nested::argument_value;
use crate::planner::{Frame, Start};
use crate::redact::{concealed_members, redacted};

impl<'f> Frame<'f, '_> {
    /// Fills `Deployment::extensions` with what the template declares, and over that what its caller passes.
    pub(crate) fn configure_extensions(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        start: &Start<'_>,
    ) -> Evaluated<()> {
        for (alias, declaration) in self.template.extensions.named() {
            let mut settings: Members = self.declared_settings(evaluator, alias, declaration)?;
            let passed: Value = self.passed_settings(start, alias).unwrap_or_default();
            let open: Option<&Members> = passed.as_unknown().and_then(Unknown::known_members);
            let entries: Option<&Members> = passed.as_object().or(open);
            for (name, entry) in entries.into_iter().flatten() {
                settings.insert(name.clone(), argument_value(evaluator, entry)?);
            }
            let is_opaque: bool = entries.is_none() && !passed.is_null();
            let mut config: Value = if is_opaque { passed } else { settings.into() };
            if evaluator.settings.conceals_secrets {
                config = self.without_secrets(alias, &config);
            }
            self.planner.budget.spend(config.size())?;
            self.planner.plan[self.id]
                .extensions
                .push((alias.into(), config));
        }
        Ok(())
    }

    fn declared_settings(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        alias: &str,
        declaration: &Expression,
    ) -> Evaluated<Members> {
        let Expression::Object(declaration) = declaration else {
            return Ok(Members::default());
        };
        let Some(config) = declaration.field("config") else {
            return Ok(Members::default());
        };
        let mut settings: Members = match evaluator.evaluate(self, config) {
            Ok(Value::Object(settings)) => Members::clone(&settings),
            Err(error) if error.kind == ErrorKind::Exhausted => return Err(error),
            _ => {
                let message: String =
                    format!("The configuration of the extension `{alias}` is not known offline.");
                self.note_gap(Subject::Template, message);
                Members::default()
            }
        };
        // The older form has the values themselves, and the newer one a definition of each.
        if declaration.field("provider").is_none() {
            for setting in settings.values_mut() {
                *setting = setting.member("defaultValue").cloned().unwrap_or_default();
            }
        }
        Ok(settings)
    }

    fn passed_settings(&self, start: &Start<'_>, alias: &str) -> Option<Value> {
        let Some(call) = start.call else {
            let mut given = start.extension_configs.iter().rev();
            return given
                .find(|(it, _)| it.eq_ignore_ascii_case(alias))
                .map(|it| it.1.clone());
        };
        let properties: &Value = self.planner.plan[call].body.member("properties")?;
        properties
            .member("extensionConfigs")?
            .member(alias)
            .cloned()
    }

    /// A JSON template does not say which settings are secure, so there each text is taken for a secret.
    fn without_secrets(&self, alias: &str, config: &Value) -> Value {
        let by_type = || {
            let db = self.planner.db?;
            let file = self.deployment().file;
            let file = file.filter(|it| it.kind(db) == FileKind::Bicep)?;
            let extension = extensions(db, file).iter().find(|it| it.name == alias)?;
            let ty: Ty<'_> = extension.provider.as_ref().ok()?.configuration(db)?;
            Some(redacted(db, config, ty))
        };
        by_type().unwrap_or_else(|| concealed_members(config))
    }

    /// What `extensions(alias)` gives, if the names of its settings are known.
    pub(crate) fn extension_function(&self, args: &[Value]) -> Option<Value> {
        let settings: &Members = self
            .deployment()
            .extension(args.first()?.as_str()?)?
            .as_object()?;
        let entry = |value: &Value| Value::object([("value", value.clone())]);
        let entries = settings.iter().map(|(name, it)| (name.clone(), entry(it)));
        // Both are open, since a setting may be given only when the template is deployed.
        let whole: Unknown = Unknown::call("extensions", args);
        let config: Unknown = Unknown::access(&whole.clone().into(), &"config".into())
            .with_members(entries.collect());
        Some(
            whole
                .with_members(Members::from_iter([("config".into(), config.into())]))
                .into(),
        )
    }
}
