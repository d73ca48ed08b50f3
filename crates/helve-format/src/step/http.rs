//! The options of steps that use the network.

use helve_core::Result;

use super::Options;
use crate::fields::{Fields, Reader};
use crate::node::Node;
use crate::template::{Condition, Template, Tree};

/// The most requests that one step has in flight.
const MAX_CONCURRENCY: u64 = 64;

fn concurrency(fields: &Fields<'_>, default: u64) -> Result<usize> {
    let width = fields.optional("concurrency", Node::count)?.unwrap_or(default);
    Ok(width.clamp(1, MAX_CONCURRENCY) as usize)
}

/// `fetch` and `fetch_text`.
#[derive(Clone, Debug)]
pub struct Fetch {
    /// The URLs to try.
    pub urls: Rotation,
    /// The HTTP method.
    pub method: Template,
    /// Added to the query.
    pub params: Vec<(String, Tree)>,
    /// Set over the default headers.
    pub headers: Vec<(String, Tree)>,
    /// Sent as JSON.
    pub body: Option<Tree>,
    /// The width of a fan-out.
    pub concurrency: usize,
    /// Whether the reply's cookies go into the jar.
    pub capture_cookies: bool,
    /// How to reach further pages.
    pub paginate: Option<Paginate>,
}

/// One URL, or several to try in turn.
#[derive(Clone, Debug)]
pub struct Rotation {
    /// Never empty.
    pub candidates: Vec<Template>,
    /// A reply that has this key moves on to the next candidate.
    pub on_field: Option<String>,
}

impl Fetch {
    pub(super) fn read(options: &Options<'_, '_>, is_json: bool) -> Result<Self> {
        let reader = options.reader;
        options.map(|fields| {
            fields.allow(&["cache"]);
            let mut candidates = fields.or_default("rotate_urls", |node| reader.templates(node))?;
            if candidates.is_empty() {
                candidates.push(fields.required("url", |node| reader.template(node))?);
            }
            fields.allow(&["url"]);
            let json_only = |key| is_json.then(|| fields.get(key)).flatten();
            let paginate = json_only("paginate").filter(|node| reader.is_native(node, "paginate"));
            Ok(Self {
                urls: Rotation {
                    candidates,
                    on_field: fields.optional("rotate_on_field", Node::text)?,
                },
                method: fields
                    .optional("method", |node| reader.template(node))?
                    .unwrap_or_else(|| Template::text("GET")),
                params: fields.or_default("params", |node| reader.trees(node))?,
                headers: fields.or_default("headers", |node| reader.trees(node))?,
                body: json_only("body")
                    .or(json_only("json"))
                    .map(|n| reader.tree(n))
                    .transpose()?,
                concurrency: concurrency(fields, 5)?,
                capture_cookies: fields.or_default("capture_cookies", Node::flag)?,
                paginate: paginate.map(|node| Paginate::read(node, reader)).transpose()?,
            })
        })
    }

    /// The method in capitals, unless a template decides it.
    pub(crate) fn fixed_method(&self) -> Option<String> {
        self.method.as_literal().map(str::to_ascii_uppercase)
    }

    /// Whether it is certain to use a method that changes nothing.
    pub(super) fn is_safe(&self) -> bool {
        matches!(self.fixed_method().as_deref(), Some("GET" | "HEAD" | "OPTIONS"))
    }
}

helve_core::words! {
    /// How a service names its next page.
    pub enum PageBy {
        /// A token in the reply, sent back as a parameter.
        Cursor = "cursor",
        /// A page number.
        Page = "page",
        /// The number of rows to skip.
        Offset = "offset",
        /// A URL: the `Link` header's `next`, or one in the reply.
        Link = "link",
    }
}

helve_core::words! {
    /// Where the paging parameter goes.
    #[derive(Default)]
    enum Placement {
        #[default]
        Query = "query",
        Body = "body",
    }
}

/// The `paginate` option of `fetch`.
#[derive(Clone, Debug)]
pub struct Paginate {
    /// The scheme.
    pub by: PageBy,
    /// The path of a reply's rows. Empty when the reply is the list.
    pub rows: String,
    /// The path of the names of the columns, where each row is a list of values.
    pub columns: Option<String>,
    /// The query parameter, or the dotted path in the body, that picks a page.
    pub param: String,
    /// Whether `param` is in the body.
    pub in_body: bool,
    /// The path of the next cursor or URL in a reply.
    pub next: Option<String>,
    /// The path of a value that is false on the last page.
    pub has_more: Option<String>,
    /// The first page number or offset.
    pub start: u64,
    /// A page with fewer rows than this is the last.
    pub size: Option<u64>,
    /// Rows that fail this are dropped before they count towards the limit.
    pub keep: Option<Condition>,
    /// The most pages to request.
    pub max_pages: u64,
}

impl Paginate {
    fn read(node: &Node, reader: &Reader) -> Result<Self> {
        reader.map(node, |fields| {
            let by: PageBy = fields.required("by", Node::word)?;
            Ok(Self {
                by,
                rows: fields.or_default("rows", Node::text)?,
                columns: fields.optional("columns", Node::text)?,
                param: fields.optional("param", Node::text)?.unwrap_or_else(|| by.to_string()),
                in_body: fields.or_default("in", Node::word::<Placement>)? == Placement::Body,
                next: match by {
                    PageBy::Cursor => Some(fields.required("next", Node::text)?),
                    PageBy::Link => fields.optional("next", Node::text)?,
                    PageBy::Page | PageBy::Offset => None,
                },
                has_more: fields.optional("has_more", Node::text)?,
                start: fields
                    .optional("start", Node::count)?
                    .unwrap_or((by == PageBy::Page).into()),
                size: fields.optional("size", Node::count)?,
                keep: fields.optional("where", |node| reader.condition(node))?,
                max_pages: fields.optional("max_pages", Node::count)?.unwrap_or(100),
            })
        })
    }
}

/// `download`.
#[derive(Clone, Debug)]
pub struct Download {
    /// What to save.
    pub url: Template,
    /// Where.
    pub dir: Template,
    /// Under what name. Empty to take it from the URL.
    pub filename: Template,
    /// Sent with each request.
    pub headers: Vec<(String, Tree)>,
    /// Text to save instead of requesting anything.
    pub content: Option<Template>,
    /// How many files at a time.
    pub concurrency: usize,
    /// Whether a file that exists is left alone.
    pub skip_existing: bool,
    /// Whether `yt-dlp` fetches every URL.
    pub use_ytdlp: bool,
    /// Whether `yt-dlp` fetches the URLs of video sites.
    pub is_video: bool,
    /// The largest file accepted.
    pub max_bytes: u64,
}

impl Download {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        let template = |node| options.reader.template(node);
        options.map(|fields| {
            let kind =
                options.choice(fields, "type", &["auto", "image", "audio", "video", "document"])?;
            let content =
                fields.optional("content", template)?.filter(|_| kind == Some("document"));
            Ok(Self {
                url: match content {
                    Some(_) => fields.or_default("url", template)?,
                    None => fields.required("url", template)?,
                },
                dir: fields
                    .optional("dir", template)?
                    .unwrap_or_else(|| Template::text("./downloads")),
                filename: fields.or_default("filename", template)?,
                headers: fields.or_default("headers", |node| options.reader.trees(node))?,
                content,
                concurrency: concurrency(fields, 3)?,
                skip_existing: fields.optional("skip_existing", Node::flag)?.unwrap_or(true),
                use_ytdlp: fields.or_default("use_ytdlp", Node::flag)?,
                is_video: kind == Some("video"),
                max_bytes: fields.optional("max_bytes", Node::count)?.unwrap_or(2 << 30),
            })
        })
    }
}

/// `oauth2-token`.
#[derive(Clone, Debug)]
pub struct OAuth2 {
    /// Whose stored credentials to use, if not the adapter's own site.
    pub site: Option<String>,
    /// The token endpoint.
    pub token_url: Template,
    /// The variable that holds the client id.
    pub client_id_env: Option<String>,
    /// The variable that holds the client secret.
    pub client_secret_env: Option<String>,
    /// The scope to ask for.
    pub scope: Option<String>,
    /// The dotted path in `vars` that gets the token.
    pub destination: String,
}

impl OAuth2 {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        options.map(|fields| {
            Ok(Self {
                site: fields.optional("site", Node::text)?,
                token_url: fields.required("token_url", |node| options.reader.template(node))?,
                client_id_env: fields.optional("client_id_env", Node::text)?,
                client_secret_env: fields.optional("client_secret_env", Node::text)?,
                scope: fields.optional("scope", Node::text)?,
                destination: fields
                    .optional("destination", Node::text)?
                    .unwrap_or_else(|| "auth.bearer".to_owned()),
            })
        })
    }
}

/// `websocket`.
#[derive(Clone, Debug)]
pub struct WebSocket {
    /// Where to connect.
    pub url: Template,
    /// The message to send.
    pub send: Option<Template>,
    /// Whether the answer stays text even if it is JSON.
    pub as_text: bool,
    /// The time allowed for the whole exchange.
    pub timeout_ms: u64,
    /// The password for an OBS handshake.
    pub auth: Option<WebSocketAuth>,
}

/// Where an OBS password comes from. The variable wins.
#[derive(Clone, Debug)]
pub struct WebSocketAuth {
    /// The variable that holds it.
    pub password_env: Option<String>,
    /// The password itself.
    pub password: Template,
}

impl WebSocket {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        let template = |node| options.reader.template(node);
        let auth = |fields: &Fields<'_>| {
            fields.allow(&["type"]);
            Ok(WebSocketAuth {
                password_env: fields.optional("password_env", Node::text)?,
                password: fields.or_default("password", |node| options.reader.template(node))?,
            })
        };
        options.map(|fields| {
            Ok(Self {
                url: fields.required("url", template)?,
                send: fields.optional("send", template)?,
                as_text: options.choice(fields, "parse", &["json", "text"])? == Some("text"),
                timeout_ms: fields.optional("timeout", Node::count)?.unwrap_or(5000),
                auth: fields.optional("auth", |node| options.reader.map(node, auth))?,
            })
        })
    }
}
