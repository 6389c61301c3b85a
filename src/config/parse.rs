//! From the text of a config to checked values. No message repeats a value, since it may be a secret.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::environment::{Environment, line_at};
use super::{Config, Secret, TenantConfig};
use crate::error::nearest;

pub(super) fn parse(text: &str, origin: &str, base_dir: &Path, environment: &Environment) -> Result<Config> {
    let config = parse_part(text, origin, base_dir, environment, |_| {})?;
    ensure!(!config.tenants.is_empty(), "{origin} has no tenant; add a table such as [tenants.default]");
    Ok(config)
}

/// Reads nothing but `[server]`, and not its `store`.
pub(super) fn parse_server(text: &str, origin: &str, base_dir: &Path, environment: &Environment) -> Result<Config> {
    parse_part(text, origin, base_dir, environment, |table| {
        *table = table.remove_entry("server").into_iter().collect();
        if let Some(DeValue::Table(server)) = table.get_mut("server").map(Spanned::get_mut) {
            server.remove("store");
        }
    })
}

fn parse_part(
    text: &str,
    origin: &str,
    base_dir: &Path,
    environment: &Environment,
    narrow: fn(&mut DeTable<'_>),
) -> Result<Config> {
    let at = |span: Option<Range<usize>>, message: String| match span {
        Some(span) => anyhow!("{origin}, line {}: {message}", line_at(text, span.start)),
        None => anyhow!("{origin}: {message}"),
    };
    let mut table = DeTable::parse(text).map_err(|error| at(error.span(), explain(error.message())))?;
    narrow(table.get_mut());
    for (_, value) in table.get_mut().iter_mut() {
        expand(value, environment).map_err(|(span, error)| at(Some(span), error.to_string()))?;
    }
    let mut config = Config::deserialize(toml::de::Deserializer::from(table))
        .map_err(|error| at(error.span(), explain(error.message())))?;
    anchor_paths(&mut config, base_dir);
    Ok(config)
}

fn expand(value: &mut Spanned<DeValue<'_>>, environment: &Environment) -> Result<(), (Range<usize>, anyhow::Error)> {
    let span = value.span();
    match value.get_mut() {
        DeValue::String(text) if text.contains("${") => {
            *text = environment.expand(text).map_err(|error| (span, error))?.into();
            Ok(())
        }
        DeValue::Array(items) => items.iter_mut().try_for_each(|item| expand(item, environment)),
        DeValue::Table(table) => table.iter_mut().try_for_each(|(_, item)| expand(item, environment)),
        _ => Ok(()),
    }
}

fn explain(message: &str) -> String {
    if let Some(rest) = message.strip_prefix("unknown field ") {
        let mut names = rest.split('`').skip(1).step_by(2);
        let key = names.next().unwrap_or_default();
        let known: Vec<&str> = names.collect();
        return match nearest(key, &known).first() {
            Some(near) => format!("unknown key `{key}`; did you mean `{near}`?"),
            None => format!("unknown key `{key}`; the keys here are {}", known.join(", ")),
        };
    }
    if message.rsplit_once(", expected ").is_some_and(|(_, kind)| matches!(kind, "usize" | "u64" | "u32")) {
        return "expected a whole number that is not negative, with no quotes".to_owned();
    }
    match (message.find('"'), message.rfind('"')) {
        (Some(start), Some(end)) if start < end && !message.starts_with("expected") => {
            format!("{}{}", message[..start].trim_end_matches([' ', ':']), &message[end + 1..])
        }
        _ => message.to_owned(),
    }
}

fn anchor_paths(config: &mut Config, base_dir: &Path) {
    let anchor = |path: &mut PathBuf| *path = base_dir.join(&*path);
    if let Some(tls) = &mut config.server.tls {
        anchor(&mut tls.cert);
        anchor(&mut tls.key);
    }
    for tenant in config.tenants.values_mut() {
        for database in tenant.databases.values_mut() {
            database.base_dir = base_dir.into();
            database.ca_file.iter_mut().for_each(anchor);
        }
        tenant.adhoc.base_dir = base_dir.into();
        for glob in tenant.logs.files.iter_mut().chain(&mut tenant.adhoc.sqlite_files) {
            *glob = absolute_glob(base_dir, glob);
        }
        tenant.ops.journal_dir.iter_mut().for_each(anchor);
        tenant.ops.kubernetes.iter_mut().flat_map(|kubernetes| &mut kubernetes.kubeconfig).for_each(anchor);
        tenant.hosts.values_mut().flat_map(|host| &mut host.ca_file).for_each(anchor);
    }
}

/// The folder's own name is escaped: a `[` or `*` in it is no pattern.
pub(super) fn absolute_glob(base_dir: &Path, glob: &str) -> String {
    let base = PathBuf::from(globset::escape(&base_dir.to_string_lossy()));
    base.join(glob.strip_prefix("./").unwrap_or(glob)).to_string_lossy().into_owned()
}

/// The rules that span several values.
pub(super) fn validate(config: &mut Config) -> Result<()> {
    // `"${VAR:-}"` is how a file makes one of these optional.
    let drop_blank = |secret: &mut Option<Secret>| _ = secret.take_if(|secret| secret.expose().trim().is_empty());
    drop_blank(&mut config.server.store);
    drop_blank(&mut config.server.outbound_proxy);
    ensure!(config.server.max_db_connections > 0, "server.max_db_connections must be at least 1");
    if let Some(url) = &config.server.public_url {
        let plain = url.username().is_empty() && url.password().is_none() && url.query().is_none();
        let at_root = matches!(url.path(), "/" | "/mcp" | "/mcp/") && url.fragment().is_none();
        ensure!(
            matches!(url.scheme(), "http" | "https") && plain && at_root,
            "server.public_url must be a scheme and a host with no path, such as https://mcp.example.com"
        );
    }
    for grant in config.auth.jwt.iter().flat_map(|jwt| &jwt.grants) {
        ensure!(
            config.tenants.contains_key(&grant.tenant),
            "auth.jwt.grants names `{}`, which is no tenant",
            grant.tenant
        );
    }
    let mut admin_tokens = HashMap::new();
    for (name, tenant) in &mut config.tenants {
        drop_blank(&mut tenant.admin_token);
        validate_tenant(name, tenant).map_err(|error| anyhow!("tenants.{name}: {error}"))?;
        if let Some(token) = &tenant.admin_token
            && let Some(other) = admin_tokens.insert(token.expose().trim().to_owned(), name)
        {
            bail!("the tenants {other} and {name} have the same admin_token; give each its own");
        }
    }
    Ok(())
}

fn validate_tenant(name: &String, tenant: &TenantConfig) -> Result<()> {
    for name in std::iter::once(name).chain(tenant.databases.keys()).chain(tenant.hosts.keys()) {
        let plain = name.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter));
        ensure!(
            plain && (1..=64).contains(&name.len()),
            "the name `{name}` must be 1 to 64 letters, digits, `_`, `-` or `.`"
        );
    }
    if let Some(token) = &tenant.admin_token {
        ensure!(token.expose().trim().len() >= 32, "admin_token (or LOOKOUT_TOKEN) must have at least 32 characters");
    }
    for (name, database) in &tenant.databases {
        ensure!((1..=1000).contains(&database.pool_size), "databases.{name}.pool_size must be from 1 to 1000");
    }
    let limits = &tenant.limits;
    for (key, value, least) in [
        ("rows", limits.rows, 1),
        ("max_rows", limits.max_rows, 1),
        ("answer_chars", limits.answer_chars, 200),
        ("cell_chars", limits.cell_chars, 1),
        ("calls_per_minute", limits.calls_per_minute as usize, 1),
        ("concurrent_calls", limits.concurrent_calls, 1),
        ("audit_days", limits.audit_days as usize, 1),
        ("audit_rows", limits.audit_rows as usize, 1),
    ] {
        ensure!((least..=1_000_000_000).contains(&value), "limits.{key} must be from {least} to 1000000000");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        let parsed = parse(text, "f", Path::new("/etc"), &Environment::default());
        parsed.and_then(|mut config| validate(&mut config)).unwrap_err().to_string()
    }

    #[test]
    fn errors_name_the_line_and_the_cause_but_no_value() {
        let database = "[tenants.a.databases.b]\nurl = 'postgres://u:hunter2@h/d'\n";
        assert_eq!(
            error(&format!("{database}shemas = []")),
            "f, line 3: unknown key `shemas`; did you mean `schemas`?"
        );
        assert_eq!(
            error(&format!("{database}password = '${{LK_UNSET}}'")),
            "f, line 3: the variable LK_UNSET is not set, in the environment or in .env"
        );
        assert!(error(&format!("{database}pool_size = '5'")).starts_with("f, line 3: expected a whole number"));
        assert_eq!(error("# nothing"), "f has no tenant; add a table such as [tenants.default]");
        for text in [
            "[tenants.a.databases]\nb = 'postgres://u:hunter2@h/d'",
            "[tenants.a.databases.b]\nurl = postgres://u:hunter2@h/d",
            "[server]\npublic_url = 'hunter2'",
            "[tenants.a]\nadmin_token = 'hunter2'",
        ] {
            let message = error(text);
            assert!(
                !message.contains("hunter2") && (message.contains("line 2") || message.contains("32")),
                "{message}"
            );
        }
    }
}
