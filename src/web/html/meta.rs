//! What a page says about itself.

use url::{Position, Url};

use super::dom::{Dom, Node};

#[rustfmt::skip]
const MANUAL_AND_FORUM_GENERATORS: [&str; 22] = [
    "sphinx", "docutils", "mkdocs", "zensical", "docusaurus", "rustdoc", "javadoc", "doxygen", "vitepress", "vuepress",
    "mintlify", "docbook", "asciidoc", "antora", "starlight", "gitbook", "gtk-doc", "texinfo", "makeinfo", "exdoc",
    "mediawiki", "discourse",
];
const THREAD_TYPES: [&str; 3] = ["QAPage", "DiscussionForumPosting", "TechArticle"];
const ARTICLE_TYPES: [&str; 3] = ["NewsArticle", "BlogPosting", "Article\""];
/// A slower refresh reloads a page that is meant to be read.
const MAX_REFRESH_SECONDS: f64 = 5.0;

#[derive(Default)]
pub struct Meta {
    pub title: String,
    pub description: String,
    pub base: Option<Url>,
    /// Where `<meta http-equiv="refresh">` sends the reader.
    pub refresh: Option<Url>,
    pub has_scripts: bool,
    /// A `<noscript>` mentions JavaScript.
    pub asks_for_scripts: bool,
    pub says_article: bool,
    pub says_news: bool,
    pub says_manual_or_thread: bool,
}

impl Meta {
    pub fn read(dom: &Dom, url: &Url) -> Self {
        let mut meta = Self::default();
        let mut next = dom.document().first_child();
        while let Some(node) = next {
            match node.tag() {
                "title" if meta.title.is_empty() => meta.title = node.text(),
                "base" if meta.base.is_none() => {
                    meta.base = node.attribute("href").and_then(|href| url.join(href).ok());
                }
                "meta" => meta.read_tag(node, url),
                // The outermost has all the text, so one that is never closed is not read again at each depth.
                "noscript" if node.ancestors().any(|outer| outer.tag() == "noscript") => {}
                "noscript" => meta.asks_for_scripts |= node.text().to_ascii_lowercase().contains("javascript"),
                "script" if node.value("type") == "application/ld+json" => {
                    meta.read_types(node.first_child().and_then(Node::as_text).unwrap_or_default());
                }
                "script" => meta.has_scripts = true,
                "" => {}
                _ if node.value("itemprop") == "articleBody" || node.has_class("hentry") => meta.says_article = true,
                _ => node.attribute("itemtype").into_iter().for_each(|types| meta.read_types(&format!("{types}\""))),
            }
            next = node.next_under(dom.document(), !matches!(node.tag(), "svg" | "pre"));
        }
        meta
    }

    fn read_tag(&mut self, tag: Node<'_>, url: &Url) {
        let name = ["property", "name", "http-equiv"].iter().find_map(|key| tag.attribute(key)).unwrap_or_default();
        let content = tag.value("content").trim();
        match name.to_ascii_lowercase().as_str() {
            "og:type" => self.says_article |= content.eq_ignore_ascii_case("article"),
            "article:published_time"
            | "article:author"
            | "article:section"
            | "pubdate"
            | "publishdate"
            | "news_keywords"
            | "parsely-pub-date"
            | "sailthru.date" => self.says_article = true,
            "description" => self.description = content.into(),
            "generator" => {
                let generator = content.to_ascii_lowercase();
                self.says_manual_or_thread |= MANUAL_AND_FORUM_GENERATORS.iter().any(|name| generator.contains(name));
            }
            "refresh" => {
                self.refresh = refresh_target(content)
                    .and_then(|to| url.join(to).ok())
                    .filter(|to| to[..Position::AfterQuery] != url[..Position::AfterQuery])
            }
            _ => {}
        }
    }

    /// Reads schema.org types.
    fn read_types(&mut self, text: &str) {
        self.says_manual_or_thread |= THREAD_TYPES.iter().any(|name| text.contains(name));
        self.says_news |= text.contains("NewsArticle");
        self.says_article |= ARTICLE_TYPES.iter().any(|name| text.contains(name));
    }
}

/// The address in `0; url='/new'`.
fn refresh_target(content: &str) -> Option<&str> {
    let (seconds, rest) = content.split_once([';', ','])?;
    let address = match rest.split_once('=') {
        Some((key, address)) if key.trim().eq_ignore_ascii_case("url") => address,
        _ => rest,
    };
    (seconds.trim().parse::<f64>().ok()? <= MAX_REFRESH_SECONDS).then(|| address.trim().trim_matches(['\'', '"']))
}
