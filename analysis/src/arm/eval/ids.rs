//! Scopes and resource ids: `resourceId` and its kin, and the id of a declared resource.

use smallvec::{SmallVec, smallvec};
use smol_str::StrExt;

use super::{Alphabet, Error, Evaluated, Facts, Kind, Unknown, Value};
use crate::template::RESOURCE_GROUP_TYPE;

const MANAGEMENT_GROUPS: &str = "/providers/Microsoft.Management/managementGroups/";

/// Where a deployment runs. Each value is a string, which may be unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Tenant,
    ManagementGroup { name: Value },
    Subscription { id: Value },
    ResourceGroup { subscription: Value, name: Value },
}

impl Scope {
    /// Empty for the tenant.
    pub fn id(&self) -> Value {
        let parts: &[Value] = match self {
            Scope::Tenant => &[],
            Scope::ManagementGroup { name } => &[MANAGEMENT_GROUPS.into(), as_segment(name)],
            Scope::Subscription { id } => &["/subscriptions/".into(), as_segment(id)],
            Scope::ResourceGroup { subscription, name } => &[
                "/subscriptions/".into(),
                as_segment(subscription),
                "/resourceGroups/".into(),
                as_segment(name),
            ],
        };
        Value::concatenated(parts)
    }

    pub fn may_be_subscription_id(id: &Value) -> bool {
        id.as_str()
            .is_none_or(|text| uuid::Uuid::try_parse(text.trim()).is_ok())
    }

    pub fn subscription(&self) -> Option<&Value> {
        match self {
            Scope::Subscription { id } => Some(id),
            Scope::ResourceGroup { subscription, .. } => Some(subscription),
            Scope::Tenant | Scope::ManagementGroup { .. } => None,
        }
    }
}

/// The id of a resource in the scope or resource `holder`. `names` has one for each level of the type.
pub fn resource_id(holder: &Value, type_name: &str, names: &[Value]) -> Value {
    let mut levels = type_name.split('/').filter(|level| !level.is_empty());
    let provider = levels.next().unwrap_or_default();
    let mut parts: SmallVec<[Value; 16]> = smallvec![holder.clone()];
    let is_group = type_name
        .trim_matches('/')
        .eq_ignore_ascii_case(RESOURCE_GROUP_TYPE);
    if !is_group || holder.segments().len() != 3 {
        parts.extend(["/providers/".into(), provider.into()]);
    }
    // Official quirk: a level whose name is empty is left out.
    let names = names.iter().filter(|name| name.as_str() != Some(""));
    let before_names = parts.len();
    for (level, name) in levels.zip(names) {
        parts.extend(["/".into(), level.into(), "/".into(), as_segment(name)]);
    }
    if parts.len() == before_names {
        parts.push("/".into());
    }
    Value::concatenated(&parts)
}

/// The result of `function` if it is one of the five that make an id. A parameter file has no `current` scope.
pub fn id_function(function: &str, args: &[Value], current: Option<&Scope>) -> Option<Evaluated> {
    let lower_name = function.to_ascii_lowercase_smolstr();
    let level = lower_name.strip_suffix("resourceid")?;
    if !["", "subscription", "managementgroup", "tenant", "extension"].contains(&level) {
        return None;
    }
    let unknown =
        || Unknown::call(function, args).with(Facts::string(1, usize::MAX, Alphabet::ALL));
    Some(match compute(level, args, current) {
        Ok(Some(id)) if id.is_known() => Ok(id),
        Ok(Some(id)) => Ok(unknown().spelling(id)),
        Ok(None) => Ok(unknown().into()),
        Err(problem) => Err(Error::new(format!("`{function}` {problem}."))),
    })
}

/// `None` if the type is unknown. An error is the rest of a sentence about the function.
fn compute(level: &str, args: &[Value], current: Option<&Scope>) -> Result<Option<Value>, String> {
    for (position, arg) in args.iter().enumerate() {
        if let Some(kind) = arg.kind().filter(|&kind| kind != Kind::String) {
            let (number, found) = (position + 1, kind.described());
            return Err(format!(
                "takes only strings, but argument {number} is {found}"
            ));
        }
    }
    // The holder of an extension resource is an id, which has slashes just as a type does.
    let skipped = usize::from(level == "extension");
    let mut with_slash = (skipped..args.len()).filter(|&position| has_slash(&args[position]));
    let Some(type_position) = with_slash.next() else {
        if args.iter().skip(skipped).all(Value::is_known) {
            return Err("needs a type with its namespace, such as 'Microsoft.Web/sites'".into());
        }
        return Ok(None);
    };
    if let Some(other) = with_slash.next() {
        return Err(format!(
            "allows a slash only in the type, but arguments {} and {} both have one",
            type_position + 1,
            other + 1
        ));
    }
    let Some(type_name) = args[type_position].as_str() else {
        return Ok(None);
    };
    // Templates that are deployed to management groups do this, so it is not known to fail.
    let lacks_subscription = current.is_some_and(|it| it.subscription().is_none());
    if level == "subscription" && type_position == 0 && lacks_subscription {
        return Ok(None);
    }
    let holder = holder(level, &args[..type_position], current)?;
    let names = &args[type_position + 1..];
    let levels = type_name
        .split('/')
        .filter(|it| !it.is_empty())
        .skip(1)
        .count();
    if names.len() != levels {
        return Err(format!(
            "needs one name for each level of its type, which has {levels}, but it is given {}",
            names.len()
        ));
    }
    Ok(Some(resource_id(&holder, type_name, names)))
}

/// The id of the scope that the arguments before the type name.
fn holder(level: &str, given: &[Value], current: Option<&Scope>) -> Result<Value, String> {
    let subscription = |id: &Value| {
        // A parameter file passes the id on, and it is the deployment that judges it.
        if current.is_none() || Scope::may_be_subscription_id(id) {
            Ok(id.clone())
        } else {
            Err("needs a GUID as the id of the subscription".to_owned())
        }
    };
    let scope = match (level, given, current) {
        ("extension", [holder], _) => return extended(holder),
        ("tenant", [], _) | ("", [], Some(Scope::ManagementGroup { .. })) => Scope::Tenant,
        ("", [], Some(current)) => current.clone(),
        ("managementgroup", [], Some(current @ Scope::ManagementGroup { .. })) => current.clone(),
        ("managementgroup", [name], _) => Scope::ManagementGroup { name: name.clone() },
        ("subscription", [], Some(current)) if let Some(id) = current.subscription() => {
            Scope::Subscription { id: id.clone() }
        }
        ("", [name], Some(Scope::ResourceGroup { subscription, .. })) => Scope::ResourceGroup {
            subscription: subscription.clone(),
            name: name.clone(),
        },
        ("subscription", [id], _) | ("", [id], Some(_)) => Scope::Subscription {
            id: subscription(id)?,
        },
        ("", [id, name], _) => Scope::ResourceGroup {
            subscription: subscription(id)?,
            name: name.clone(),
        },
        _ => return Err("needs the ids of its scope, and only those, before the type".into()),
    };
    Ok(scope.id())
}

fn extended(holder: &Value) -> Result<Value, String> {
    let Some(id) = holder.as_str() else {
        return Ok(holder.clone());
    };
    let segments: Vec<&str> = id.split('/').filter(|it| !it.is_empty()).collect();
    if !id.starts_with('/') || segments.is_empty() {
        return Err("needs the id of a scope or a resource as its first argument".into());
    }
    Ok(format!("/{}", segments.join("/")).as_str().into())
}

fn has_slash(value: &Value) -> bool {
    let mut known = value.pieces().iter().filter_map(Value::as_str);
    known.any(|piece| piece.contains('/'))
}

/// A part of an id. If an unknown piece of it held a slash, the deployment would fail.
fn as_segment(name: &Value) -> Value {
    const NO_SLASH: Facts = Facts::string(0, usize::MAX, Alphabet::ALL.without(Alphabet::of("/")));
    let is_segment =
        |piece: &Value| piece.is_known() || piece.facts().both(NO_SLASH) == piece.facts();
    if name.pieces().iter().all(is_segment) {
        return name.clone();
    }
    let narrowed = |piece: &Value| match piece.kind() {
        None | Some(Kind::String) => piece.assuming(NO_SLASH),
        Some(_) => piece.clone(),
    };
    let pieces: Vec<Value> = name.pieces().iter().map(narrowed).collect();
    Value::concatenated(&pieces)
}
