//! Lists of names, matched in every spelling that an engine would accept.

use std::sync::OnceLock;

use foldhash::HashSet;

use crate::sql::Engine;
use crate::sql::statement::Statement;

pub struct Names {
    /// In lower case, separated by spaces. One that ends in `*` is a prefix.
    list: &'static str,
    index: OnceLock<(HashSet<&'static str>, Vec<&'static str>)>,
}

impl Names {
    pub const fn new(list: &'static str) -> Self {
        Self { list, index: OnceLock::new() }
    }

    pub fn has(&self, name: &str) -> bool {
        if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return self.has(&name.to_ascii_lowercase());
        }
        let (whole, prefixes) = self.index.get_or_init(|| {
            let entries = self.list.split_whitespace();
            (entries.clone().collect(), entries.filter_map(|entry| entry.strip_suffix('*')).collect())
        });
        whole.contains(name) || prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// Whether the token at `index` is one of the names.
    pub fn at(&self, statement: &Statement<'_>, index: usize) -> bool {
        statement.name(index).is_some_and(|name| self.has_on(statement.engine, &name))
    }

    pub fn has_on(&self, engine: Engine, name: &str) -> bool {
        self.has(name) || (engine == Engine::Mysql && !name.is_ascii() && self.has_with_accents(name))
    }

    /// MySQL compares some names by a collation in which `ó` is `o`, so an accented letter may stand for any.
    fn has_with_accents(&self, name: &str) -> bool {
        let is_latin =
            |letter: char| matches!(letter, '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}' | '\u{212a}'..='\u{212b}');
        let length = name.chars().count();
        self.list.split_whitespace().any(|entry| {
            let stem = entry.trim_end_matches('*');
            (length == stem.len() || (length > stem.len() && stem != entry))
                && name.chars().zip(stem.chars()).all(|(got, want)| got.eq_ignore_ascii_case(&want) || is_latin(got))
        })
    }
}
