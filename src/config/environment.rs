//! The variables that a config may name: the real ones, then those of a `.env` file.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

/// A `.env` file is never copied into the process, so it cannot set `PORT`, a proxy or Lookout's own variables.
#[derive(Debug, Default)]
pub(super) struct Environment {
    from_file: HashMap<String, String>,
}

impl Environment {
    pub fn with_file(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        let mut from_file = HashMap::new();
        for entry in dotenvy::from_read_iter(text.as_bytes()) {
            // The parser's own message repeats the line, which may hold a secret.
            let (name, value) = entry.map_err(|error| {
                let line = match error {
                    dotenvy::Error::LineParse(rest, _) => text.rfind(rest.trim_end()).map(|at| line_at(&text, at)),
                    _ => None,
                };
                let place = line.map(|line| format!(", line {line}")).unwrap_or_default();
                anyhow!(
                    "{}{place}: expected NAME=value; put a value with spaces or quotes in 'single quotes'",
                    path.display()
                )
            })?;
            from_file.insert(name, value);
        }
        Ok(Self { from_file })
    }

    pub fn get(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().or_else(|| self.from_file.get(name).cloned())
    }

    /// As [`Environment::get`], with a blank value counted as unset.
    pub fn filled(&self, name: &str) -> Option<String> {
        self.get(name).filter(|value| !value.trim().is_empty())
    }

    /// Fills in `${VAR}` and `${VAR:-default}`. `$${` stands for a literal `${`.
    pub fn expand(&self, text: &str) -> Result<String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            expanded.push_str(before);
            if before.ends_with('$') {
                expanded.push('{');
                rest = after;
                continue;
            }
            let (inside, after) =
                after.split_once('}').context("`${` has no closing `}`; write `$${` for a literal one")?;
            let (name, default) =
                inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                bail!("expected ${{NAME}} or ${{NAME:-default}}; write `$${{` for a literal `${{`");
            }
            match (self.get(name), default) {
                (Some(value), None) => expanded.push_str(&value),
                (Some(value), Some(_)) if !value.is_empty() => expanded.push_str(&value),
                (_, Some(default)) => expanded.push_str(default),
                (None, None) => bail!("the variable {name} is not set, in the environment or in .env"),
            }
            rest = after;
        }
        Ok(expanded + rest)
    }
}

/// A variable of the process itself. An empty one counts as unset, as container tools often pass those.
pub(super) fn real_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        bail!("{}, line {line}: this is not UTF-8; save the file as UTF-8", path.display());
    }
    Ok(text.into_owned())
}

pub(super) fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_filled_in_once() {
        let pairs = [("LK_A", "${LK_B}"), ("LK_EMPTY", "")];
        let environment = Environment { from_file: pairs.map(|(name, value)| (name.into(), value.into())).into() };
        let expand = |text| environment.expand(text).map_err(|error| error.to_string());
        assert_eq!(expand("x${LK_A}y $1 $${LK_A}").unwrap(), "x${LK_B}y $1 ${LK_A}");
        assert_eq!(expand("${LK_EMPTY:-a}${LK_UNSET:-b}${LK_EMPTY}").unwrap(), "ab");
        assert_eq!(
            expand("${LK_UNSET}").unwrap_err(),
            "the variable LK_UNSET is not set, in the environment or in .env"
        );
    }
}
