//! Where the config, its `.env` and the data folder are, and loading from there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use directories::ProjectDirs;

use super::environment::{Environment, read_text, real_variable};
use super::parse::{parse, parse_server, validate};
use super::{Config, Defaults, Secret, ServerConfig};

/// The options that every command takes.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Files")]
pub struct Locations {
    /// The config file [default: LOOKOUT_CONFIG, the text in LOOKOUT_CONFIG_TOML, or lookout.toml in the config folder]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The folder for the store and the sample [default: LOOKOUT_DATA_DIR, or the platform's data folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Variables for the config [default: .env beside the config file; with no file, the working directory's]
    #[arg(long, global = true, value_name = "FILE")]
    pub env_file: Option<PathBuf>,
}

impl Locations {
    fn named_config(&self) -> Option<PathBuf> {
        self.config.clone().or_else(|| real_variable("LOOKOUT_CONFIG").map(Into::into))
    }

    /// The file that is named, or else the one in the platform's config folder. It may not exist.
    pub fn config_path(&self) -> Option<PathBuf> {
        self.named_config().or_else(|| Some(platform_dirs()?.config_dir().join("lookout.toml")))
    }
}

/// A config folder that this user cannot enter is an error: the defaults may allow more than the file in it does.
fn may_exist(file: &Path) -> bool {
    file.try_exists().unwrap_or_else(|_| file.parent().is_some_and(Path::exists))
}

fn platform_dirs() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "lookout")
}

#[derive(Clone, Debug)]
pub struct DataDir(pub PathBuf);

impl DataDir {
    pub fn store(&self) -> PathBuf {
        self.0.join("lookout.db")
    }

    pub fn first_token(&self) -> PathBuf {
        self.0.join("first-token")
    }

    pub fn sample(&self) -> PathBuf {
        self.0.join("sample.db")
    }

    pub fn private_files(&self) -> impl Iterator<Item = PathBuf> {
        let companions = ["-wal", "-shm", "-journal"].map(|suffix| self.0.join(format!("lookout.db{suffix}")));
        [self.store(), self.first_token()].into_iter().chain(companions)
    }
}

#[derive(Clone, Debug)]
enum Source {
    File(PathBuf),
    Text(Secret),
    NoFile(Defaults),
}

/// Loads the config, at start and again whenever it changes.
#[derive(Clone, Debug)]
pub struct Loader {
    source: Source,
    named_env_file: Option<PathBuf>,
    /// The config file's folder, or else the working directory.
    base_dir: PathBuf,
    pub data_dir: DataDir,
}

impl Loader {
    pub fn new(locations: &Locations, defaults: Defaults) -> Result<Self> {
        let source = match (locations.named_config(), real_variable("LOOKOUT_CONFIG_TOML")) {
            (Some(path), _) => Source::File(std::path::absolute(path)?),
            (None, Some(text)) => Source::Text(Secret::new(text)),
            (None, None) => {
                locations.config_path().filter(|path| may_exist(path)).map_or(Source::NoFile(defaults), Source::File)
            }
        };
        let base_dir = match &source {
            Source::File(path) => path.parent().unwrap_or(path).to_owned(),
            _ => std::env::current_dir().context("cannot read the working directory")?,
        };
        let data_dir = (locations.data_dir.clone())
            .or_else(|| real_variable("LOOKOUT_DATA_DIR").map(Into::into))
            .or_else(|| Some(platform_dirs()?.data_dir().to_owned()))
            .context("this user has no home folder; pass --data-dir")?;
        let data_dir = DataDir(std::path::absolute(data_dir)?);
        Ok(Self { source, named_env_file: locations.env_file.clone(), base_dir, data_dir })
    }

    pub fn file(&self) -> Option<&Path> {
        match &self.source {
            Source::File(path) => Some(path),
            _ => None,
        }
    }

    pub fn uses_defaults(&self) -> bool {
        matches!(self.source, Source::NoFile(_))
    }

    /// The files whose change may change the config. They need not exist.
    pub fn files(&self) -> Vec<PathBuf> {
        self.file().map(Path::to_owned).into_iter().chain([self.env_file()]).collect()
    }

    fn env_file(&self) -> PathBuf {
        self.named_env_file.clone().unwrap_or_else(|| self.base_dir.join(".env"))
    }

    fn environment(&self) -> Result<Environment> {
        let env_file = self.env_file();
        match self.named_env_file.is_some() || env_file.is_file() {
            true => Environment::with_file(&env_file),
            false => Ok(Environment::default()),
        }
    }

    pub fn has_variable(&self, name: &str) -> Result<bool> {
        Ok(self.environment()?.filled(name).is_some())
    }

    pub fn load(&self) -> Result<Config> {
        let environment = self.environment()?;
        let config = match &self.source {
            Source::File(path) => parse(&read_text(path)?, &path.display().to_string(), &self.base_dir, &environment)?,
            Source::Text(text) => parse(text.expose(), "LOOKOUT_CONFIG_TOML", &self.base_dir, &environment)?,
            Source::NoFile(defaults) => defaults.config(&self.base_dir, &self.data_dir, &environment)?,
        };
        self.complete(config)
    }

    /// How the server is reached, and nothing that it could reach: no tenant, store or `.env` is read.
    pub fn load_server(&self) -> Result<ServerConfig> {
        let parse = |text: &str, origin: &str| parse_server(text, origin, &self.base_dir, &Environment::default());
        let config = match &self.source {
            Source::File(path) => parse(&read_text(path)?, &path.display().to_string())?,
            Source::Text(text) => parse(text.expose(), "LOOKOUT_CONFIG_TOML")?,
            Source::NoFile(_) => Config::default(),
        };
        Ok(ServerConfig { store: None, ..self.complete(config)?.server })
    }

    fn complete(&self, mut config: Config) -> Result<Config> {
        if let Some(url) = real_variable("LOOKOUT_PUBLIC_URL") {
            config.server.public_url =
                Some(url.parse().context("LOOKOUT_PUBLIC_URL is not a URL such as https://mcp.example.com")?);
        }
        if let Some(url) = real_variable("LOOKOUT_STORE") {
            config.server.store = Some(Secret::new(url));
        }
        validate(&mut config)?;
        config.read_from = self.files();
        Ok(config)
    }
}
