//! Well-known applications that are built on Chromium, with the ports that Uni-CLI gave them.

pub(crate) struct Known {
    pub(crate) key: &'static str,
    pub(crate) port: u16,
    /// The name of its process first.
    pub(crate) names: &'static [&'static str],
}

#[rustfmt::skip]
const ALL: &[Known] = &[
    Known { key: "antigravity", port: 9234, names: &["Antigravity", "dev.antigravity.app"] },
    Known { key: "bitwarden", port: 9248, names: &["Bitwarden", "com.bitwarden.desktop"] },
    Known { key: "chatgpt", port: 9236, names: &["ChatGPT", "com.openai.chat"] },
    Known { key: "chatwise", port: 9228, names: &["ChatWise", "com.chatwise.app"] },
    Known { key: "claude", port: 9258, names: &["Claude", "com.anthropic.claudefordesktop", "claude desktop", "anthropic claude"] },
    Known { key: "codex", port: 9222, names: &["Codex", "com.openai.codex"] },
    Known { key: "cursor", port: 9226, names: &["Cursor", "com.todesktop.runtime.Cursor"] },
    Known { key: "dingtalk", port: 9261, names: &["DingTalk", "com.alibaba.DingTalkMac", "钉钉", "dingtalk desktop"] },
    Known { key: "discord-app", port: 9232, names: &["Discord", "com.hnc.Discord"] },
    Known { key: "docker-desktop", port: 9256, names: &["Docker", "com.docker.docker", "docker desktop"] },
    Known { key: "doubao-app", port: 9225, names: &["Doubao", "com.volcengine.doubao", "豆包", "豆包 app", "doubao desktop"] },
    Known { key: "evernote-app", port: 9265, names: &["Evernote", "com.evernote.Evernote", "evernote desktop", "印象笔记"] },
    Known { key: "figma", port: 9242, names: &["Figma", "com.figma.Desktop"] },
    Known { key: "github-desktop", port: 9254, names: &["GitHub Desktop", "com.github.GitHubClient"] },
    Known { key: "gitkraken", port: 9255, names: &["GitKraken", "com.axosoft.gitkraken"] },
    Known { key: "insomnia", port: 9247, names: &["Insomnia", "com.insomnia.app"] },
    Known { key: "lark", port: 9262, names: &["Lark", "com.electron.lark", "飞书", "feishu", "lark desktop"] },
    Known { key: "linear", port: 9252, names: &["Linear", "com.linear"] },
    Known { key: "lm-studio", port: 9257, names: &["LM Studio", "ai.elementlabs.lmstudio", "lmstudio"] },
    Known { key: "logseq", port: 9244, names: &["Logseq", "com.electron.logseq"] },
    Known { key: "netease-music", port: 9238, names: &["NeteaseMusic", "com.netease.163music", "netease music", "netease music app", "netease cloud music", "net ease music", "网易云", "网易云音乐", "网易云音乐 app"] },
    Known { key: "notion", port: 9230, names: &["Notion", "notion.id"] },
    Known { key: "obsidian", port: 9243, names: &["Obsidian", "md.obsidian"] },
    Known { key: "perplexity", port: 9259, names: &["Perplexity", "ai.perplexity.mac"] },
    Known { key: "postman", port: 9246, names: &["Postman", "com.postmanlabs.mac"] },
    Known { key: "signal", port: 9249, names: &["Signal", "org.whispersystems.signal-desktop"] },
    Known { key: "slack", port: 9241, names: &["Slack", "com.tinyspeck.slackmacgap"] },
    Known { key: "spotify", port: 9260, names: &["Spotify", "com.spotify.client"] },
    Known { key: "teams", port: 9251, names: &["Microsoft Teams", "com.microsoft.teams2", "ms teams"] },
    Known { key: "todoist", port: 9253, names: &["Todoist", "com.todoist.mac.Todoist"] },
    Known { key: "typora", port: 9245, names: &["Typora", "abnerworks.Typora"] },
    Known { key: "vscode", port: 9240, names: &["Visual Studio Code", "com.microsoft.VSCode", "vs code", "code"] },
    Known { key: "wechat-work", port: 9263, names: &["WeCom", "com.tencent.WeWorkMac", "企业微信", "wechat work"] },
    Known { key: "whatsapp", port: 9250, names: &["WhatsApp", "net.whatsapp.WhatsApp", "whatsapp desktop"] },
    Known { key: "zoom-app", port: 9264, names: &["zoom.us", "us.zoom.xos", "zoom desktop", "zoom app"] },
];

pub(crate) fn known(word: &str) -> Option<&'static Known> {
    let is_it = |name: &&str| name.eq_ignore_ascii_case(word);
    ALL.iter().find(|known| is_it(&known.key) || known.names.iter().any(is_it))
}

/// Any Chromium may be at 9222, so that port names nothing.
pub(crate) fn at_port(port: u16) -> Option<&'static Known> {
    ALL.iter().find(|known| known.port == port && port != 9222)
}
