//! A tenant's live state. Tenants share nothing but the server-wide budgets.

mod caller;
mod databases;
mod lane;
mod queries;
mod quota;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use self::caller::{Caller, Identity};
use self::databases::Databases;
use self::lane::SlowLane;
use self::quota::Quota;
use crate::config::{Config, DataDir, Secret, TenantConfig};
use crate::error::{Error, Result};
use crate::private_files::PrivateFiles;
use crate::{logs, ops, web};

/// The server's settings that a tenant's sources depend on.
#[derive(Clone, Debug, PartialEq)]
pub struct Surroundings {
    pub private_files: PrivateFiles,
    pub outbound_proxy: Option<Secret>,
    pub sample: PathBuf,
}

impl Surroundings {
    pub fn new(config: &Config, data_dir: &DataDir) -> Self {
        let tls_key = config.server.tls.iter().map(|tls| tls.key.clone());
        let kubeconfigs =
            config.tenants.values().filter_map(|tenant| tenant.ops.kubernetes.as_ref()?.kubeconfig.clone());
        let files = data_dir.private_files().chain(config.read_from.iter().cloned()).chain(tls_key).chain(kubeconfigs);
        Self {
            private_files: PrivateFiles::new(files),
            outbound_proxy: config.server.outbound_proxy.clone(),
            sample: data_dir.sample(),
        }
    }
}

/// Sources are set up on first use, so an idle tenant costs little and a broken source disables only itself.
pub struct Tenant {
    pub name: String,
    pub config: TenantConfig,
    pub surroundings: Arc<Surroundings>,
    pub quota: Quota,
    pub slow_lane: SlowLane,
    pub databases: Databases,
    /// The saved queries that are off, and why.
    pub query_faults: BTreeMap<String, Error>,
    web: OnceLock<Result<web::Web>>,
    log_files: OnceLock<Result<logs::LogFiles>>,
    ops: OnceLock<ops::Ops>,
    hosts: OnceLock<ops::hosts::Hosts>,
}

impl Tenant {
    pub fn new(name: String, config: TenantConfig, surroundings: Arc<Surroundings>) -> Self {
        let databases = Databases::new(&config, &surroundings);
        Self {
            quota: Quota::new(&config.limits),
            slow_lane: SlowLane::default(),
            query_faults: queries::faults(&name, &config, &databases),
            databases,
            web: OnceLock::new(),
            log_files: OnceLock::new(),
            ops: OnceLock::new(),
            hosts: OnceLock::new(),
            name,
            config,
            surroundings,
        }
    }

    pub fn web(&self) -> Result<&web::Web> {
        let set_up = || match &self.config.web {
            Some(config) => web::Web::new(config, self.surroundings.outbound_proxy.as_ref()),
            None => Err(Error::forbidden("the web tools need a [web] table in the tenant's config")),
        };
        self.web.get_or_init(set_up).as_ref().map_err(Clone::clone)
    }

    /// The size of the web caches. Asking does not set them up.
    pub fn cached_bytes(&self) -> u64 {
        self.web.get().and_then(|web| web.as_ref().ok()).map_or(0, web::Web::cached_bytes)
    }

    pub fn log_files(&self) -> Result<&logs::LogFiles> {
        let set_up = || logs::LogFiles::new(&self.config.logs.files, self.surroundings.private_files.clone());
        self.log_files.get_or_init(set_up).as_ref().map_err(Clone::clone)
    }

    pub fn ops(&self) -> &ops::Ops {
        self.ops.get_or_init(|| ops::Ops::new(&self.config.ops, self.surroundings.outbound_proxy.as_ref()))
    }

    pub fn hosts(&self) -> &ops::hosts::Hosts {
        self.hosts.get_or_init(|| ops::hosts::Hosts::new(&self.config.hosts))
    }
}
