//! `lookout init`.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result, bail};

use crate::config::{self, Defaults, Loader, Locations};
use crate::private_files;

pub fn run(locations: &Locations) -> Result<()> {
    let path = locations.config_path().context("this user has no home folder; pass --config")?;
    let loader = Loader::new(locations, Defaults::default())?;
    let has_database_url = loader.has_variable("DATABASE_URL")?;
    if let Some(folder) = path.parent() {
        private_files::create_dir(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let mut file = match private_files::owner_only().create_new(true).open(&path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} already exists, and was left as it is", path.display())
        }
        opened => opened.with_context(|| format!("cannot write {}", path.display()))?,
    };
    file.write_all(config::template(&loader.data_dir, has_database_url).as_bytes())?;
    let mut out = std::io::stdout();
    writeln!(out, "Wrote {}", path.display())?;
    writeln!(out, "If `lookout serve` is running, restart it once. After that, edits apply by themselves.")?;
    if has_database_url {
        let env_file = locations.env_file.clone().unwrap_or_else(|| path.with_file_name(".env"));
        writeln!(out, "Every command now needs DATABASE_URL, in its environment or in {}", env_file.display())?;
    }
    Ok(())
}
