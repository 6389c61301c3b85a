//! What Lookout serves when there is no config file.

use std::path::Path;

use anyhow::{Context, Result};

use super::environment::{Environment, real_variable};
use super::parse::absolute_glob;
use super::{Config, DataDir, DatabaseConfig, Secret, TenantConfig, WebConfig, Writes};

pub const DEFAULT_TENANT: &str = "default";
const SAMPLE_DESCRIPTION: &str = "A sample shop with made-up data. Set DATABASE_URL to use your own database.";
const SYSTEM_LOGS: &str = "/var/log/**";

/// The options that shape the defaults.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "With no config file")]
pub struct Defaults {
    /// More log files to make readable
    #[arg(long, value_name = "GLOB")]
    pub logs: Vec<String>,
    /// Allow INSERT, UPDATE and DELETE on the database
    #[arg(long)]
    pub allow_writes: bool,
    /// The caller is the person at this machine, who can already read what the extras expose.
    #[arg(skip)]
    pub local_user: bool,
}

impl Defaults {
    pub(super) fn config(&self, working_dir: &Path, data_dir: &DataDir, environment: &Environment) -> Result<Config> {
        let mut tenant = TenantConfig { web: Some(WebConfig::default()), ..TenantConfig::default() };
        let (name, mut database) = match environment.filled("DATABASE_URL") {
            Some(url) => ("main", DatabaseConfig::new(Secret::new(url), working_dir.into())),
            None => ("sample", DatabaseConfig::sample(data_dir)),
        };
        if self.allow_writes {
            database.writes = Writes::Rows;
        }
        tenant.databases.insert(name.into(), database);
        if let Some(max_rows) = environment.filled("MAX_ROWS") {
            tenant.limits.max_rows = max_rows.trim().parse().context("MAX_ROWS must be a whole number")?;
        }
        tenant.admin_token = real_variable("LOOKOUT_TOKEN").map(Secret::new);
        tenant.ops.system = true;
        tenant.logs.files.extend(cfg!(unix).then(|| SYSTEM_LOGS.to_owned()));
        tenant.logs.files.extend(self.logs.iter().map(|glob| absolute_glob(working_dir, glob)));
        if self.local_user {
            add_local_extras(&mut tenant, working_dir);
        }
        Ok(Config { tenants: [(DEFAULT_TENANT.to_owned(), tenant)].into(), ..Config::default() })
    }
}

impl DatabaseConfig {
    pub fn sample(data_dir: &DataDir) -> Self {
        let url = Secret::new(format!("sqlite:{}", data_dir.sample().display()));
        Self { description: Some(SAMPLE_DESCRIPTION.into()), ..Self::new(url, data_dir.0.clone()) }
    }
}

fn add_local_extras(tenant: &mut TenantConfig, working_dir: &Path) {
    tenant.adhoc.urls = true;
    tenant.adhoc.allow_private = vec!["127.0.0.0/8".into(), "::1/128".into()];
    tenant.adhoc.base_dir = working_dir.into();
    if Path::new("/run/systemd/system").exists() {
        tenant.ops.units = vec!["*".into()];
    }
    tenant.ops.docker_host = real_variable("DOCKER_HOST");
    if tenant.ops.docker_host.is_some() || Path::new("/var/run/docker.sock").exists() {
        tenant.ops.containers = vec!["*".into()];
    }
    // Desktop clients start servers in the root or the home folder, which hold far more than one project.
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let holds_home = home.zip(working_dir.canonicalize().ok()).is_some_and(|(home, here)| home.starts_with(here));
    if working_dir.parent().is_some() && !holds_home {
        tenant.logs.files.push(absolute_glob(working_dir, "**/*.log"));
        tenant.adhoc.sqlite_files.push(absolute_glob(working_dir, "**/*.{db,db3,sqlite,sqlite3}"));
    }
}

/// The defaults as a commented file. `has_database_url` says which database they would serve.
pub fn template(data_dir: &DataDir, has_database_url: bool) -> String {
    let quoted = |text: &str| toml::Value::from(text.replace("${", "$${")).to_string();
    let database = match has_database_url {
        true => "[tenants.default.databases.main]\nurl = \"${DATABASE_URL}\"".to_owned(),
        false => format!(
            "[tenants.default.databases.sample]\nurl = {}\ndescription = \"A sample shop with made-up data\"",
            quoted(DatabaseConfig::sample(data_dir).url.expose())
        ),
    };
    include_str!("template.toml").replace("@DATABASE@", &database).replace("@LOGS@", &quoted(SYSTEM_LOGS))
}
