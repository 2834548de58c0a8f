//! The flags of `add` that become an `[[interceptor]]` table.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hookcell::oci::Reference;
use serde_json::Value as Json;
use toml_edit::{Array, InlineTable, Table, Value, value};

#[derive(clap::Args)]
pub struct Entry {
    /// Its name in the policy [default: the last part of the repository]
    #[arg(long)]
    name: Option<String>,
    /// Its settings
    #[arg(long, value_name = "JSON", value_parser = settings)]
    settings: Option<Json>,
    /// What it may do: state, files=DIR or http=ORIGIN. Repeat it for several
    #[arg(long, value_name = "GRANT", value_parser = grant)]
    grant: Vec<Grant>,
}

#[derive(Clone)]
enum Grant {
    State,
    Transform,
    Files(PathBuf),
    Http(String),
}

fn grant(text: &str) -> Result<Grant> {
    Ok(match text.split_once('=') {
        None if text == "state" => Grant::State,
        None if text == "transform" => Grant::Transform,
        Some(("files", path)) => {
            Grant::Files(hookcell::resolve_path(Path::new(path), Path::new(""))?)
        }
        Some(("http", origin)) => Grant::Http(origin.to_owned()),
        _ => bail!("the grants are state, transform, files=DIR and http=ORIGIN"),
    })
}

fn settings(text: &str) -> Result<Json> {
    let json = Some(serde_json::from_str(text)?).filter(Json::is_object);
    json.context("settings are a JSON object")
}

/// The flags that give the grants of these names.
pub fn flags_for(grants: &[&str]) -> String {
    let flag = |name: &&str| match *name {
        "files" => "--grant files=DIR".to_owned(),
        name => format!("--grant {name}"),
    };
    Vec::from_iter(grants.iter().map(flag)).join(" ")
}

impl Entry {
    pub fn name<'a>(&'a self, reference: &'a Reference) -> &'a str {
        self.name.as_deref().unwrap_or(reference.name())
    }

    /// A plugin that does not rewrite loses that default grant, so that no update gains it unseen.
    pub fn table(&self, reference: &Reference, policy: &Path, transforms: bool) -> Result<Table> {
        let mut table = Table::new();
        table["name"] = value(self.name(reference));
        table["source"] = value(reference.to_string());
        if let Some(settings) = &self.settings {
            table["settings"] = value(to_toml(settings).context("--settings")?);
        }
        let (mut grants, mut origins) = (Table::new(), Array::new());
        grants.set_dotted(true);
        if !transforms {
            grants["transform"] = value(false);
        }
        for grant in &self.grant {
            match grant {
                Grant::State => grants["state"] = value(true),
                Grant::Transform => grants["transform"] = value(true),
                Grant::Files(path) => grants["files"] = value(from_policy(path, policy)?),
                Grant::Http(origin) => origins.push(origin.as_str()),
            }
        }
        if !origins.is_empty() {
            grants["http"] = value(origins);
        }
        if !grants.is_empty() {
            table["grant"] = grants.into();
        }
        Ok(table)
    }
}

/// A path from the command line as the policy must write it: relative, if it lies beside that.
pub fn from_policy(path: &Path, policy: &Path) -> Result<String> {
    let path = std::path::absolute(path)?;
    let within = policy
        .parent()
        .and_then(|base| path.strip_prefix(base).ok());
    match within.unwrap_or(&path).to_str() {
        Some("") => Ok(".".to_owned()),
        Some(text) => Ok(text.to_owned()),
        None => bail!(
            "{} is not UTF-8, so a policy cannot name it",
            path.display()
        ),
    }
}

fn to_toml(json: &Json) -> Result<Value> {
    Ok(match json {
        Json::Null => bail!("TOML has no null: leave that member out"),
        Json::Bool(flag) => (*flag).into(),
        Json::String(text) => text.as_str().into(),
        Json::Number(number) => match (number.as_i64(), number.as_f64()) {
            (Some(whole), _) => whole.into(),
            (_, Some(fraction)) if number.is_f64() => fraction.into(),
            _ => bail!("{number} is too large for TOML"),
        },
        Json::Array(items) => items.iter().map(to_toml).collect::<Result<Array>>()?.into(),
        Json::Object(members) => {
            let mut table = InlineTable::new();
            for (key, member) in members {
                table.insert(key, to_toml(member)?);
            }
            table.into()
        }
    })
}
