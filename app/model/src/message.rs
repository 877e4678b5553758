//! Everything the server says to a person, as a code with parameters, and its wording in both languages.

mod system;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    #[default]
    English,
    Chinese,
}

// The maps are boxed because this is the error of most results, which should stay small.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Message {
    pub code: Code,
    /// In English.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: Box<BTreeMap<String, String>>,
    /// The parameters that are messages themselves, so that they can be worded in another language.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "openapi", schema(no_recursion))]
    pub nested: Box<BTreeMap<String, Message>>,
}

impl Message {
    /// Sets a parameter that reads the same in every language. For a message, use `with_message`.
    #[must_use]
    pub fn with(self, name: &str, value: impl ToString) -> Self {
        self.with_meaning(name, value, None)
    }

    #[must_use]
    pub fn with_message(self, name: &str, message: impl Into<Self>) -> Self {
        let message = message.into();
        self.with_meaning(name, message.to_string(), Some(message))
    }

    /// Sets a parameter to someone else's English. Other languages show `meaning` instead, if there is one.
    #[must_use]
    pub fn with_meaning(
        mut self,
        name: &str,
        english: impl ToString,
        meaning: Option<Self>,
    ) -> Self {
        self.params.insert(name.to_owned(), english.to_string());
        match meaning {
            Some(meaning) => self.nested.insert(name.to_owned(), meaning),
            None => self.nested.remove(name),
        };
        self
    }

    /// Fills the template in one pass, so that braces inside a parameter stay text.
    pub fn text(&self, language: Language) -> String {
        let mut pieces = self.code.template(language).split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (name, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            match self.nested.get(name) {
                Some(nested) if language != Language::English => text += &nested.text(language),
                _ => text += self.params.get(name).map_or("", String::as_str),
            }
            text += rest;
        }
        text.truncate(text.trim_end().len());
        text
    }
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text(Language::English))
    }
}

impl std::error::Error for Message {}

impl From<Code> for Message {
    fn from(code: Code) -> Self {
        Self {
            code,
            params: Box::default(),
            nested: Box::default(),
        }
    }
}

impl Code {
    pub fn with(self, name: &str, value: impl ToString) -> Message {
        Message::from(self).with(name, value)
    }

    pub fn with_message(self, name: &str, message: impl Into<Message>) -> Message {
        Message::from(self).with_message(name, message)
    }
}

/// Someone else's text, made harmless for one line of a terminal or log.
pub fn printable(text: &str) -> String {
    let is_bidi = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown = |c: char| match c {
        '\n' => " | ".to_owned(),
        '\t' => " ".to_owned(),
        _ if c.is_control() || is_bidi(c) => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    text.chars().map(shown).collect()
}

/// A parser's complaint about a line, with the likely reason when that is a character that cannot be seen.
pub fn syntax_cause(complaint: &str, text: &str, line: usize) -> String {
    let mut nearby = text
        .lines()
        .take(line)
        .skip(line.saturating_sub(2))
        .flat_map(str::chars);
    match nearby.find(|c| matches!(c, '\u{a0}' | '\u{3000}' | '\u{200b}')) {
        Some(odd) => format!(
            "{complaint} (there is an invisible U+{:04X} where a space may be meant)",
            odd as u32
        ),
        None => complaint.to_owned(),
    }
}

macro_rules! codes {
    ($($code:ident: $english:literal, $chinese:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        #[serde(rename_all = "snake_case")]
        pub enum Code {
            $($code,)*
        }

        impl Code {
            fn template(self, language: Language) -> &'static str {
                match (self, language) {
                    $((Self::$code, Language::English) => $english, (Self::$code, Language::Chinese) => $chinese,)*
                }
            }
        }

        #[cfg(test)]
        const ALL: &[Code] = &[$(Code::$code),*];
    };
}

codes! {
    // Values
    ExpectedText: "must be text, in quotes", "必须是文本（需加引号）";
    ExpectedSwitch: "must be true or false", "必须是 true 或 false";
    ExpectedSeconds: "must be a number of seconds above 0", "必须是大于 0 的秒数";
    ExpectedCount: "must be a whole number from 1 to {most}", "必须是 1 到 {most} 之间的整数";
    ExpectedTextList: "must be a list of texts, each in quotes", "必须是文本列表（每项需加引号）";
    ExpectedTable: "must be a table", "必须是表";
    ExpectedTableList: "must be a list of tables", "必须是表的列表";
    ExpectedChoice: "must be one of: {choices}", "必须是以下之一：{choices}";
    UnknownKey: "is not a known key. {advice}", "不是已知的键。{advice}";
    DeleteWithBody: "A DELETE request has no body. Put options such as dry_run in the query.", "DELETE 请求没有请求体。请把 dry_run 等选项放在查询参数中。";
    DidYouMean: "Did you mean “{name}”?", "是否想写“{name}”？";
    KnownKeys: "The keys here are: {names}.", "此处可用的键有：{names}。";
    FilterWithoutService: "has a filter, but no service has this name. Rename it, or delete it.", "设置了过滤，但没有同名的服务。请改名或删除。";
    NameRequired: "An enabled service needs a name.", "启用的服务必须有名称。";
    NameTaken: "Another enabled service is named “{name}”.", "已有启用的服务名为“{name}”。";
    SettingsNeedName: "These settings are stored by name, so the service needs a name of its own.", "这些设置按名称保存，因此服务需要一个不重复的名称。";
    CommandRequired: "A stdio service needs a command.", "stdio 服务必须填写启动命令。";
    UrlRequired: "A remote service needs a URL.", "远程服务必须填写服务 URL。";
    UrlInvalid: "The URL must start with http:// or https:// and name a host.", "URL 必须以 http:// 或 https:// 开头并包含主机名。";
    UrlIsConsole: "This URL is the console's own endpoint; connecting to it would loop.", "该 URL 是控制台自身的端点，连接它会形成循环。";
    TokenRequired: "Bearer mode needs a token.", "Bearer 模式必须填写令牌。";
    HeaderInvalid: "“{name}” cannot be sent as an HTTP header: check its name, and remove line breaks from its value.", "“{name}”无法作为 HTTP 请求头发送：请检查名称，并去掉值中的换行。";
    VariableNameInvalid: "“{name}” cannot be the name of an environment variable.", "“{name}”不能作为环境变量名。";
    RootUriRequired: "An enabled root needs a path or URI.", "启用的 Root 必须填写路径或 URI。";
    RootNotLocal: "A root must be a path or a file:/// URI, and “{uri}” is neither.", "Root 必须是路径或 file:/// URI，而“{uri}”都不是。";
    ElicitationModeRequired: "Allow forms or URLs, or switch elicitation off.", "请至少允许表单或 URL 之一，或关闭 Elicitation。";
    MaskUnknown: "This hidden value is no longer stored. Type it again.", "该隐藏值已不存在，请重新输入。";
    MaibotWouldIgnore: "MaiBot connects to this service by itself, and would ignore {what}. To use it, route MaiBot through the console: on the panel, or with “mcp-console connect maibot”.", "麦麦会自行连接此服务，并忽略 {what}。如需使用，请让麦麦经由控制台连接：在面板上操作，或运行“mcp-console connect maibot”。";
    TooMany: "At most {most} are allowed.", "最多允许 {most} 个。";
    OnlyControlCharacters: "This has only control characters, which count as empty. Type it again.", "此处只有控制字符，会被视为空值。请重新输入。";
    NameTakenButForControls: "Another enabled service is named “{name}” once control characters at the ends are dropped, as MaiBot does.", "麦麦会去掉名称首尾的控制字符，去掉后已有启用的服务名为“{name}”。";
    ClientSectionNotImported: "Only services are imported. Set its client name, roots, sampling and elicitation again if you need them.", "只会导入服务。如有需要，请重新设置其中的客户端名称、Roots、Sampling 和 Elicitation。";

    // Files
    Syntax: "The file is not valid TOML: {cause}", "文件不是有效的 TOML：{cause}";
    McpNotTable: "mcp must be a table: [mcp]", "mcp 必须是表：[mcp]";
    NotUtf8: "The file is not UTF-8. Save it again with that encoding.", "文件不是 UTF-8 编码，请用 UTF-8 重新保存。";
    FileUnreadable: "Cannot read {path}: {cause}", "无法读取 {path}：{cause}";
    FileUnwritable: "Cannot write {path}: {cause}", "无法写入 {path}：{cause}";
    FileTooLarge: "{path} is larger than the limit of {most} MiB.", "{path} 超过了 {most} MiB 的上限。";
    FileVanished: "The file is gone or empty. The services keep running as they were until it is back.", "文件已消失或为空。在它恢复之前，服务保持原状运行。";
    WaitsForSettings: "It starts once the settings file is mended, because its filter may be in there.", "它的过滤设置可能就在损坏的设置文件中，因此修复该文件后才会启动。";
    FileReadOnly: "the file is read-only", "文件为只读";
    FileBroken: "A configuration file cannot be read. Mend it first.", "配置文件无法读取，请先修复它。";
    EditRefused: "Nothing was saved: this edit cannot be made without disturbing the file's layout. Make it in the text.", "未保存：此修改无法在不破坏文件结构的前提下完成，请直接编辑文本。";
    DataFolderNewer: "The data folder {path} has format {format}, which a newer release wrote. Upgrade mcp-console.", "数据目录 {path} 的格式为 {format}，由更新的版本写入。请升级 mcp-console。";

    // Requests
    Invalid: "Nothing was saved, because some values are not valid.", "部分值无效，因此未保存。";
    BadRequest: "The request is not valid: {cause}", "请求无效：{cause}";
    BodyTooLarge: "The request is larger than the limit of {most} KiB.", "请求超过了 {most} KiB 的上限。";
    TooManyValues: "It has more than {most} values.", "其中的值超过了 {most} 个。";
    ConflictsOpen: "Nothing was saved. First choose which change to keep.", "尚未保存。请先选择要保留哪一方的修改。";
    Stale: "The configuration changed since it was loaded.", "配置在加载之后已被修改。";
    NoSuchService: "No service is named “{name}”.", "没有名为“{name}”的服务。";
    AmbiguousService: "The name “{name}” is blank or shared. Choose the entry again; a script picks it with ?entry=FINGERPRINT.", "名称“{name}”为空或不唯一。请重新选择条目；脚本可用 ?entry=FINGERPRINT 指定。";
    NotFound: "Nothing is at this address.", "该地址不存在。";
    SignInRequired: "Sign in, or send the admin token as a bearer token.", "请登录，或以 Bearer 令牌发送管理员令牌。";
    WrongToken: "That token is wrong, or the link has been used.", "令牌不正确，或链接已被使用。";
    ViewerRefused: "You are signed in as a viewer, who changes, runs and reveals nothing. An admin can do this.", "你以查看者身份登录，不能修改、运行或查看机密。请联系管理员。";
    PersonNameInvalid: "Use up to 64 letters, digits, spaces, “.”, “_” or “-”, and start with a letter or digit.", "请使用不超过 64 个文字、数字、空格、“.”、“_”或“-”，并以文字或数字开头。";
    NoSuchPerson: "Nobody is named “{name}”.", "没有名为“{name}”的成员。";
    InvitationUnknown: "This invitation has been used or withdrawn, or has expired. Ask an admin for a new one.", "该邀请已被使用、撤回或已过期。请向管理员索取新的邀请。";
    OidcNeedsClient: "Give the client ID that the provider has for this console.", "请填写身份提供方为此控制台分配的客户端 ID。";
    OidcEntryInvalid: "“{name}” names nobody. Write one email address, *@ and a domain, or sub: and an id.", "“{name}”无效。请填写一个邮箱地址、“*@域名”或“sub:ID”。";
    OidcOff: "Signing in through a provider is not set up.", "尚未设置通过身份提供方登录。";
    OidcNotSecure: "The provider's address must start with https://.", "身份提供方的地址必须以 https:// 开头。";
    OidcFailed: "Signing in through the provider failed: {cause}", "通过身份提供方登录失败：{cause}";
    OidcLate: "This sign-in was not begun in this browser, or took too long. Please try again.", "此次登录不是在本浏览器中发起的，或已超时。请重试。";
    OidcNotAllowed: "“{name}” is not on this console's list. Ask an admin to add it.", "“{name}”不在此控制台的名单中。请联系管理员添加。";
    OidcUnverified: "The provider gave no verified email address. Ask an admin to add “{name}” to the list.", "身份提供方没有提供已验证的邮箱地址。请联系管理员把“{name}”加入名单。";
    OauthOff: "OAuth needs the console to be reached by https, or on its own machine.", "OAuth 要求通过 https 或在本机访问控制台。";
    OauthRequestInvalid: "The client's request has no usable “{name}”. Start again from the client.", "客户端的请求缺少可用的“{name}”。请从客户端重新开始。";
    OauthNeedsPkce: "The client's request is not protected by PKCE with S256, so it cannot be allowed.", "客户端的请求没有使用 S256 的 PKCE 保护，因此不能批准。";
    OauthClientUnknown: "The client is not registered here. Clear its saved sign-in, and connect again.", "该客户端没有在此注册。请清除它保存的登录信息后重新连接。";
    OauthRedirectUnsafe: "A client must return to an https address, to its own machine, or to its own app.", "客户端的回调地址必须是 https 地址、本机地址或它自己的应用。";
    OauthRedirectForeign: "The request would return to an address that the client has not registered.", "该请求的回调地址不是客户端注册过的地址。";
    OauthResourceForeign: "The client asks for {url}, which is not this console's endpoint. Give it the address that the Connect page shows.", "客户端请求的是 {url}，这不是此控制台的端点。请给它“接入”页面显示的地址。";
    OauthDocumentFailed: "The client's description cannot be used. {cause}", "无法使用客户端的描述文件。{cause}";
    OauthDocumentPlace: "The client names a description of itself that is not at a public https address.", "客户端给出的描述文件不在公开的 https 地址上。";
    OauthDocumentForeign: "It is no client metadata document, or it describes another client.", "它不是客户端元数据文件，或者描述的是另一个客户端。";
    EventConsented: "Let a client connect by OAuth, with the key “{name}”. It returns to {url}", "允许客户端通过 OAuth 连接，密钥为“{name}”。回调地址：{url}";
    EventConsentDenied: "Refused a client that returns to {url}", "拒绝了一个客户端，回调地址：{url}";
    EventTokenStolen: "A token of the key “{name}” was used twice, as if it had been copied. Its client must ask again.", "密钥“{name}”的令牌被重复使用，可能已被复制。其客户端需要重新授权。";
    AlertDown: "The service “{service}” is down. {cause}", "服务“{service}”不可用。{cause}";
    AlertUp: "The service “{service}” works again.", "服务“{service}”已恢复。";
    AlertSignIn: "The service “{service}” needs someone to sign in.", "服务“{service}”需要登录。";
    AlertTools: "The service “{service}” has new or changed tools to review.", "服务“{service}”有新增或变更的工具待审核。";
    AlertCall: "“{name}” waits for approval to call a tool of “{service}”.", "“{name}”正在等待批准，以调用“{service}”的工具。";
    AlertTest: "This is a test. Alerts reach you here.", "这是一条测试消息，告警会发送到这里。";
    AlertMore: "And {number} more.", "另有 {number} 条。";
    AlertFailed: "The alert could not be sent. {cause}", "告警发送失败。{cause}";
    WebhookRefused: "The webhook refused it ({status}). {body}", "Webhook 拒绝了该消息（{status}）。{body}";
    EventSignedIn: "Signed in from {address}.", "从 {address} 登录。";
    EventSignedOut: "Signed out.", "已退出登录。";
    EventWrongToken: "Someone at {address} tried a wrong token or a used link.", "{address} 尝试了错误的令牌或已使用的链接。";
    EventSignInEnded: "Ended a sign-in of “{name}”.", "结束了“{name}”的一个登录。";
    EventInvited: "Invited “{name}”.", "邀请了“{name}”。";
    EventMadeAdmin: "Made “{name}” an admin.", "把“{name}”设为管理员。";
    EventMadeViewer: "Made “{name}” a viewer.", "把“{name}”设为查看者。";
    EventPersonRemoved: "Removed “{name}”.", "移除了“{name}”。";
    EventRevealed: "Revealed secrets.", "查看了密钥明文。";
    EventSecretSet: "Set the secret {name}.", "设置了机密 {name}。";
    EventSecretRemoved: "Deleted the secret {name}.", "删除了机密 {name}。";
    EventRestarted: "Restarted the service.", "重启了服务。";
    EventTested: "Tested a connection.", "测试了连接。";
    ToolSaidHidden: "The service reported an error. Only an admin sees its text.", "服务报告了错误，其内容仅管理员可见。";
    EventServiceSignIn: "Began a sign-in to the service.", "发起了对该服务的登录。";
    EventServiceSignOut: "Signed out of the service.", "退出了该服务的登录。";
    EventAnswered: "Answered a service's question.", "答复了服务的提问。";
    TokenTooShort: "The admin token in {source} must have at least {least} characters, so that it cannot be guessed. Set a long random one, or remove it to have one generated.", "{source} 中的管理员令牌至少要有 {least} 个字符，以免被猜中。请设置一个较长的随机令牌，或将其删除以自动生成。";
    TokenNotAscii: "The admin token in {source} may have only English letters, digits and punctuation.", "{source} 中的管理员令牌只能包含英文字母、数字和英文标点。";
    HostRefused: "The host “{host}” is not trusted. Start the console with --trusted-host to allow it.", "主机“{host}”不受信任。请用 --trusted-host 启动控制台以允许它。";
    OriginRefused: "Requests from another site are refused.", "已拒绝来自其他站点的请求。";
    ConsoleUnreachable: "The console does not answer.", "控制台没有响应。";
    Internal: "The console failed: {cause}", "控制台出错：{cause}";
    TaskRestarted: "A part of the console, “{name}”, has ended and is being started again: {cause}", "控制台的组件“{name}”意外结束，正在重新启动：{cause}";
    RecordFailed: "Cannot use the record in {path}: {cause}. Calls go on, and are recorded once that is mended.", "无法使用 {path} 中的记录：{cause}。调用不受影响，问题解决后会补记。";
    RecordDropped: "{number} entries could not be written in time, and are missing.", "有 {number} 条记录未能及时写入，已经丢失。";
    RecordPaused: "Recording is paused, so new calls are not listed.", "记录已暂停，新的调用不会列出。";
    RecordSetAside: "The record was damaged, and a new one was begun. The old file is {path}.", "记录文件已损坏，已开始新的记录。旧文件在 {path}。";
    ToolSaid: "The service said: {answer}", "服务返回：{answer}";
    NameUnknown: "No connected service has this name.", "没有任何已连接的服务提供该名称。";
    ToolSaidNothing: "The service reported an error, without any text.", "服务报告了错误，但没有给出文字说明。";
    EventConnected: "Connected.", "已连接。";
    EventStopped: "Stopped.", "已停止。";
    EventCallOnce: "Allowed one call of {tool} by “{name}”.", "允许“{name}”调用 {tool} 一次。";
    EventCallHour: "Allowed “{name}” to call {tool} for an hour.", "允许“{name}”在一小时内调用 {tool}。";
    EventCallRefused: "Refused a call of {tool} by “{name}”.", "拒绝了“{name}”对 {tool} 的调用。";
    EventToolsApproved: "Approved new or changed tools: {tools}", "批准了新增或变更的工具：{tools}";

    // Connections
    SwitchedOff: "MCP is switched off. The switch is in “Manage services”.", "MCP 总开关已关闭，可在“管理服务”中打开。";
    Connecting: "Connecting…", "正在连接…";
    Downloading: "Its first start downloads it, which can take minutes. {seconds} s so far. {printed}", "首次启动需要下载，可能需要几分钟。已用时 {seconds} 秒。{printed}";
    DownloadFailed: "It could not be downloaded. Check the network, the mirror and the package's name. {stderr}", "下载失败。请检查网络、镜像源和软件包名称。{stderr}";
    CommandNotFound: "{summary} PATH searched: {path}", "{summary}已搜索的 PATH：{path}";
    CommandHasSpaces: "{summary} PATH searched: {path}", "{summary}已搜索的 PATH：{path}";
    CommandMissing: "The command “{command}” was not found. {advice}", "找不到命令“{command}”。{advice}";
    SplitCommand: "Put only the program in the command, and the rest in the arguments.", "启动命令中只填程序，其余请填入命令参数。";
    InstallRunner: "It comes with {name}. Install that from {site}, or with “{line}”, and then close the console and start it again.", "它随 {name} 一起安装。请从 {site} 下载安装，或运行“{line}”，然后关闭控制台（Windows 上是那个黑色窗口）再重新启动。";
    SpawnFailed: "Cannot start “{command}”: {cause}", "无法启动“{command}”：{cause}";
    FolderMissing: "The working folder {path} does not exist.", "工作目录 {path} 不存在。";
    EnvFileLine: "{path}, line {line}: expected NAME=value", "{path} 第 {line} 行：应为 NAME=value";
    VariableUnset: "The variable {name} is not set, in the env file or the console's environment.", "变量 {name} 未在环境文件或控制台的环境中设置。";
    Exited: "The process ended ({status}). {stderr}", "进程已结束（{status}）。{stderr}";
    StartupTimeout: "No answer within {seconds} s of starting. {stderr}", "启动后 {seconds} 秒内没有响应。{stderr}";
    HandshakeFailed: "The MCP handshake failed: {cause}", "MCP 握手失败：{cause}";
    ServiceRefused: "The service answered {method} with an error: {cause}", "服务对 {method} 返回了错误：{cause}";
    Unreachable: "Cannot reach {host}: {cause}", "无法连接 {host}：{cause}";
    TlsFailed: "TLS with {host} failed: {cause}", "与 {host} 的 TLS 握手失败：{cause}";
    CaFileUnusable: "Cannot use the CA file {path}: {cause}", "无法使用 CA 文件 {path}：{cause}";
    NoCertificate: "it holds no certificate, or a damaged one", "其中没有证书，或证书已损坏";
    HttpStatus: "The service answered HTTP {status}. {body}", "服务返回 HTTP {status}。{body}";
    HttpDenied: "The service answered HTTP {status}; check its token or headers. {body}", "服务返回 HTTP {status}，请检查令牌或请求头。{body}";
    NotMcp: "The URL answered with {found}, which is not MCP.", "该 URL 返回的是 {found}，不是 MCP。";
    ForeignEndpoint: "The service asked for messages to go to another origin, which is refused.", "服务要求把消息发往其他源，已拒绝。";
    ConnectionLost: "The connection was lost. {cause}", "连接已断开。{cause}";
    SessionLost: "The service no longer knows this session.", "服务已不再识别此会话。";
    MessageTooLarge: "A message was larger than the limit of {most} MiB.", "消息超过了 {most} MiB 的上限。";
    CallTimeout: "No answer within {seconds} s.", "{seconds} 秒内没有响应。";
    Busy: "Too many calls are waiting; the limit is {most}.", "等待中的调用过多，上限为 {most}。";
    OverShare: "The limit on {what} is reached: {most} for each key or service. {advice}", "{what}已达到上限：每个密钥或服务 {most}。{advice}";
    OverTotal: "The limit on {what} is reached: {most} in all, of which the last part is kept for those who use little. {advice}", "{what}已达到上限：总计 {most}，其中最后一部分留给用量较小者。{advice}";
    RaiseOpenFiles: "It follows from the {limit} open files that the console may have; see ulimit -Hn.", "该上限取决于控制台可打开的文件数（{limit} 个），参见 ulimit -Hn。";
    WhatMessages: "messages in flight", "传输中的消息";
    WhatUnsent: "requests that a service has not read", "服务尚未读取的请求";
    WhatLists: "listed definitions", "列出的定义";
    WhatNotifications: "unread notifications", "未读取的通知";
    WhatSessions: "sessions", "会话";
    WhatSubscriptions: "subscriptions", "订阅";
    WhatCalls: "calls in flight", "进行中的调用";
    WhatSockets: "connections", "连接数";
    WhatPipes: "open files for local services", "本地服务占用的文件数";
    ListTooLarge: "Its answer to {method} is larger than the limit of {most} MiB.", "它对 {method} 的回复超过了 {most} MiB 的上限。";
    ResultDropped: "The call has run, but its result was dropped. {cause}", "调用已执行，但其结果已被丢弃。{cause}";
    Stopped: "The service was stopped.", "服务已停止。";
    NotExecutable: "“{command}” is not an executable file.", "“{command}”不是可执行文件。";
    ClosedOutput: "The process closed its output. {stderr}", "进程关闭了它的输出。{stderr}";
    ReplyUnreadable: "Its reply could not be read. {cause}", "无法解析它的回复。{cause}";
    StoppedAnswering: "It was still running, but had stopped answering.", "它仍在运行，但已不再响应。";
    InstanceFailed: "It already runs for another client, and a second instance could not start for “{owner}”. If it can run only once, as when it needs a fixed port, set instances = \"shared\"; agents then see each other's state. {cause}", "它已在为另一个客户端运行，无法为“{owner}”启动第二个实例。如果它只能运行一份（例如需要固定端口），请设置 instances = \"shared\"，此后各智能体会看到彼此的状态。{cause}";
    TooManyInstances: "It already runs for {most} other clients, which is the limit. Try again when one has gone, or set instances = \"shared\".", "它已在为另外 {most} 个客户端运行，达到上限。请稍后重试，或设置 instances = \"shared\"。";
    StateLost: "The service “{service}” was stopped while idle and has started afresh, so its earlier state is lost.", "服务“{service}”因空闲而停止，现已重新启动，之前的状态已丢失。";
    ProjectUnknown: "It runs once for each project, but this client gave no folder. Use a client that offers roots, or connect through “mcp-console stdio”.", "它按项目分别运行，但此客户端没有提供目录。请使用支持 Roots 的客户端，或通过“mcp-console stdio”连接。";
    ProjectRefused: "The project {folder} is not a folder inside the console's project_folders, or was not given as a file:// URI.", "项目 {folder} 不是控制台 project_folders 之内的目录，或未写成 file:// 地址。";
    ProjectFoldersMissing: "It runs once for each project, so project_folders must name a folder. Add one on the Connect page.", "它按项目分别运行，因此 project_folders 中必须至少有一个目录。请在“接入”页面添加。";
    StreamEnded: "The service closed the connection.", "服务关闭了连接。";

    // Causes, as parts of other messages
    ConnectionRefused: "Connection refused", "连接被拒绝";
    ConnectionReset: "Connection reset by peer", "连接被对方重置";
    ConnectionClosed: "connection closed before message completed", "连接在消息传完之前关闭";
    TimedOut: "Connection timed out", "连接超时";
    NoRoute: "No route to host", "网络不可达";
    HostNotFound: "Name or service not known", "无法解析主机名";
    CertificateInvalid: "invalid peer certificate", "对方的证书无效或不受信任";
    RequestFailed: "the request failed", "请求失败";
    NoContentType: "no content type", "没有类型的内容";
    FileInUse: "Another program has it open", "另一个程序正在使用此文件";
    FileSilent: "It does not answer. If it is a named pipe, start the program that writes to it", "它没有响应。如果它是命名管道，请启动向它写入的程序";
    PermissionDenied: "Permission denied", "没有权限";
    NoSuchFile: "No such file or directory", "文件或目录不存在";
    IsFolder: "Is a directory", "这是一个目录";
    NotFolder: "Not a directory", "这不是目录";
    DiskFull: "No space left on device", "磁盘空间不足";
    DiskReadOnly: "Read-only file system", "文件系统是只读的";
    ExitCode: "exit status: {code}", "退出码 {code}";
    ExitSignal: "signal: {signal}", "信号 {signal}";
    QuoteUnclosed: "a quote is not closed", "引号没有闭合";
    NotTable: "it is not a table", "它不是表";
    NotText: "it holds something other than text", "它含有文本以外的内容";
    SignInNotApplicable: "this is not an enabled remote service without a token of its own", "只有已启用且未配置令牌的远程服务才能登录";
    NoTokenIssued: "no token was issued", "没有签发令牌";
    UrlChanged: "the service's URL has changed meanwhile", "服务的 URL 已在此期间改变";

    // The console's own lines in a service's log
    LogConnected: "connected (Tools {tools} / Prompts {prompts} / Resources {resources} / Templates {templates})", "已连接（工具 {tools} / 提示词 {prompts} / 资源 {resources} / 模板 {templates}）";
    LogFailed: "connection failed: {cause}", "连接失败：{cause}";
    LogConflict: "name conflict, skipped: {cause}", "名称冲突，已跳过：{cause}";
    LogPrefixed: "name conflict, offered as “{name}”: {cause}", "名称冲突，改以“{name}”提供：{cause}";
    LogRepaired: "repaired a message that had NaN, Infinity or bytes that are not UTF-8", "已修复一条含有 NaN、Infinity 或非 UTF-8 字节的消息";
    LogDropped: "dropped a message: {cause}", "已丢弃一条消息：{cause}";
    LogOwnerGone: "stopping, because its client has gone", "其客户端已离开，正在停止";
    LogRequestFailed: "{request}: {cause}", "{request} 失败：{cause}";
    LogMalformed: "{method}: left out a malformed definition: {definition}", "{method}：已略过格式有误的定义：{definition}";
    LogListCut: "{method}: stopped at the limit of {items} items or {pages} pages", "{method}：已达到 {items} 项或 {pages} 页的上限";
    LogRootsGone: "restarting, because a root was taken away", "有 Root 被移除，正在重启";
    LogSampled: "sampling: {model} used {prompt} + {answer} tokens", "Sampling：{model} 使用了 {prompt} + {answer} 个 token";
    LogSamplingFailed: "sampling: {model} failed: {cause}", "Sampling：{model} 失败：{cause}";
    NoAnswerIn: "Its reply has no answer in it: {body}", "它的回复中没有答案：{body}";
    LogSamplingRefused: "sampling: {cause}", "Sampling：{cause}";

    // Why a tool is not offered
    ToolOutsideGroups: "Its service is in none of this key's groups.", "它的服务不在此密钥的任何分组中。";
    ToolDenied: "It is denied by “{pattern}” in deny_tools.", "它被 deny_tools 中的“{pattern}”禁止。";
    ToolNotAllowed: "It is not in allow_tools.", "它不在 allow_tools 中。";
    RuleOfKey: "A rule of the key: {cause}", "密钥的规则：{cause}";
    RuleOfGroup: "A rule of the group “{name}”: {cause}", "分组“{name}”的规则：{cause}";
    ToolMayWrite: "Only reading is allowed, and no approved hint says that this tool only reads.", "只允许读取，而没有已批准的标注表明此工具是只读的。";
    ToolAsks: "“{pattern}” in ask_tools makes each call wait for an admin.", "ask_tools 中的“{pattern}”要求每次调用都经管理员批准。";
    ToolMayDestroy: "It may destroy something, so each call waits for an admin.", "它可能具有破坏性，因此每次调用都需经管理员批准。";
    PatternNeedsService: "“{pattern}” must name a service and a tool. Write “*/{pattern}” for a tool of any service, or “{pattern}/*” for all of a service.", "“{pattern}”必须同时写明服务和工具。指任意服务的工具请写“*/{pattern}”，指某个服务的全部工具请写“{pattern}/*”。";
    PatternForNobody: "“{pattern}” names no service. While it is in the file, it holds for such tools of every service.", "“{pattern}”中的服务不存在。只要它还在文件中，就会对所有服务的同类工具生效。";
    ExpiryInvalid: "Give a date, such as 2030-01-31, or a time with its zone, such as 2030-01-31T18:00:00+08:00.", "请填写日期（如 2030-01-31）或带时区的时间（如 2030-01-31T18:00:00+08:00）。";
    KeyExpired: "This key has expired.", "此密钥已过期。";
    PresetUnnamed: "Name both the tool and the argument, as in create_issue/repo.", "请同时写明工具和参数，例如 create_issue/repo。";
    PathEmpty: "A path is empty.", "有一个路径是空的。";
    TooManyCalls: "This key may make {most} calls a minute. Nothing was run. Try again in {seconds} s.", "此密钥每分钟最多调用 {most} 次。本次未执行，请在 {seconds} 秒后重试。";
    CallWaits: "Waiting for an admin to allow this call.", "正在等待管理员批准此调用。";
    CallRefused: "An admin refused this call. Nothing was run.", "管理员拒绝了此调用，未执行。";
    CallKeyGone: "The key was revoked, or expired, while this call waited. Nothing was run.", "此调用等待期间，密钥已被撤销或已过期，未执行。";
    CallUnanswered: "This call needs an admin's approval, and none answered within {seconds} s. Nothing was run.", "此调用需要管理员批准，但 {seconds} 秒内无人答复，未执行。";
    TooManyWaiting: "{most} calls of this key already wait for an admin. Nothing was run.", "此密钥已有 {most} 个调用在等待管理员批准。本次未执行。";
    CallNotShowable: "This call needs an admin's approval, so its arguments must be a JSON object of at most {most} KiB. Nothing was run.", "此调用需要管理员批准，因此参数必须是不超过 {most} KiB 的 JSON 对象。本次未执行。";
    CallGone: "This call no longer waits: it was answered, cancelled or timed out.", "此调用已不再等待：它已被答复、取消或已超时。";
    ResultCut: "[Page {page} of {pages}. For another, call {tool} with {arguments}, or give it “search” instead of “page”.]", "[第 {page} 页，共 {pages} 页。要看其他页，请用 {arguments} 调用 {tool}；也可以用“search”代替“page”。]";
    ResultNotKept: "[The result was cut here, and there was no room to keep the rest.]", "[结果在此截断，其余部分因空间不足未能保留。]";
    ResultGone: "No result has this id any more. Results are kept for an hour at most; call the tool again.", "此 ID 的结果已不存在。结果最多保留一小时，请重新调用工具。";
    NoSuchPage: "“page” must be a whole number from 1 to {pages}.", "“page”必须是 1 到 {pages} 之间的整数。";
    WhatResults: "results that were cut", "被截断的结果";
    SecretUnset: "The secret “{name}” has no value for all keys. The service starts with that one, even where keys have their own.", "机密“{name}”还没有供所有密钥使用的值。即使各密钥有自己的值，服务启动时也需要这个值。";
    SecretNameInvalid: "Use 1 to 64 English letters, digits or “_”.", "请使用 1 到 64 个英文字母、数字或“_”。";
    SecretValueInvalid: "The value must not be empty, have a NUL character, or be over {most} KiB.", "值不能为空、含有 NUL 字符或超过 {most} KiB。";
    NothingToMove: "This field is empty, or already refers to a variable or a secret.", "此字段为空，或已经引用了变量或机密。";
    SandboxUnavailable: "Its sandbox cannot be enforced here, so it is not started. That needs Linux 6.12 or later, with Landlock on. ({cause})", "此系统无法完整实施它的沙箱，因此未启动。沙箱需要 Linux 6.12 或更高版本并启用 Landlock。（{cause}）";
    WaitsForSandbox: "It is not started, because a sandbox under another name may be meant for it.", "另一个名称下的沙箱可能属于它，因此未启动。";
    SandboxPathMissing: "Its sandbox names {path}, which cannot be opened: {cause}", "它的沙箱中列出了 {path}，但无法打开：{cause}";
    SandboxNotForDocker: "A sandbox cannot hold a container, since Docker starts it. Switch the sandbox off, and limit the container with Docker's own options.", "容器由 Docker 启动，沙箱无法约束它。请关闭沙箱，改用 Docker 自己的选项来限制容器。";
    ToolUnapproved: "It is new or changed, and waits for approval.", "它是新增或已变更的工具，正在等待批准。";
    ToolWithheld: "Its service is withheld, because the filter that is meant for it is not known.", "无法确定适用于其服务的过滤规则，因此暂不提供。";
    ToolServiceDown: "Its service is not connected. {cause}", "它的服务未连接。{cause}";

    // Agents
    NoSuchKey: "No key is named “{name}”.", "没有名为“{name}”的密钥。";
    NothingToSwitch: "Give enabled or always_listed, and either name some tools or leave tools out.", "请提供 enabled 或 always_listed；tools 要么列出工具，要么省略。";
    NoToolsListed: "The service has listed no tools yet, so nothing was saved.", "该服务尚未列出任何工具，因此未保存。";
    FilterBroken: "A pattern in allow_tools or deny_tools is not valid. Mend it in the service's settings first.", "allow_tools 或 deny_tools 中有无效的模式，请先在服务设置中修复。";
    NameNotPlain: "Use 1 to 64 letters, digits, “_” or “-”.", "请使用 1 到 64 个英文字母、数字、“_”或“-”。";
    NameInUse: "“{name}” is already in use.", "“{name}”已被使用。";
    NoSuchGroup: "No group is named “{name}”.", "没有名为“{name}”的分组。";
    PatternInvalid: "A pattern is not valid: {cause}", "匹配模式无效：{cause}";
    PatternTooLong: "A pattern is longer than {most} bytes.", "匹配模式超过了 {most} 字节。";
    HashInvalid: "must be the key's SHA-256, as 64 hex digits", "必须是密钥的 SHA-256（64 位十六进制）";
    DeniedByPattern: "“{name}” is denied by the pattern “{pattern}”. Change that pattern in the service's settings.", "“{name}”被模式“{pattern}”禁止。请在服务设置中修改该模式。";
    KeyRequired: "Send a client key or the admin token as a bearer token.", "请以 Bearer 令牌发送客户端密钥或管理员令牌。";
    KeyRevoked: "The key was revoked, or expired, during the call. The call may have run; its outcome is unknown.", "密钥在调用过程中被吊销。该调用可能已经执行，结果未知。";
    KeyOutOfScope: "This key does not open the group “{name}”.", "此密钥无权访问分组“{name}”。";
    NameBuiltIn: "“{name}” is the name of one of MaiBot's built-in tools.", "“{name}”与内置工具冲突：麦麦自带同名工具。";
    NameReserved: "“{name}” is reserved for one of the agent's plugins.", "“{name}”已保留给智能体的插件工具。";
    NameOwned: "“{name}” belongs to the service “{owner}”, which comes first.", "“{name}”与排在前面的服务“{owner}”冲突。";
    NameMoved: "Nothing ran. “{name}” was a tool of the service “{before}”, and is now one of “{now}”. List the tools again, or repeat the call to run the new one.", "未执行任何操作。“{name}”原属于服务“{before}”，现属于“{now}”。请重新获取工具列表，或再次调用以运行新的工具。";
    NotOffered: "Nothing named “{name}” is offered here.", "这里没有提供“{name}”。";
    ServiceFailed: "The service “{service}” could not take the call: {cause}", "服务“{service}”无法处理此调用：{cause}";
    OutcomeUnknown: "The service “{service}” failed during the call: {cause} The call may have run, and was not repeated; its outcome is unknown.", "服务“{service}”在调用过程中出错：{cause} 该调用可能已经执行且未重试，结果未知。";
    InputRefused: "It asked for {method}, which is switched off or which nobody here can answer.", "它请求了 {method}，但该能力已关闭或无人可以应答。";
    InputFailed: "Its request for {method} failed: {cause}", "它的 {method} 请求失败：{cause}";
    InputEndless: "It kept asking for input.", "它不断地请求输入。";

    // Import and export
    PlaceholderLeft: "A value that it needs, such as a key, has not been filled in. Edit the service, and fill it in first.", "还有必填的值（例如密钥）没有填写。请先编辑该服务并填写。";
    SourceBroken: "{path}, line {line}: not valid {syntax}: {cause}", "{path} 第 {line} 行：不是有效的 {syntax}：{cause}";
    SourceEncoding: "{path} is not UTF-8, or UTF-16 with a byte order mark.", "{path} 不是 UTF-8，也不是带 BOM 的 UTF-16。";
    NoServices: "No MCP service was found in {path}.", "在 {path} 中没有找到 MCP 服务。";
    NothingToRun: "It has no command or URL.", "它没有启动命令或 URL。";
    TransportUnsupported: "Its transport “{name}” is not supported.", "不支持它的传输方式“{name}”。";
    PackageUnsupported: "The console cannot start a package of the kind “{name}”.", "控制台无法启动“{name}”类型的软件包。";
    PackageListens: "“{name}” listens on a port of its own. Start it yourself, and add its URL.", "“{name}”会自行监听端口。请自己启动它，再添加它的 URL。";
    FieldUnusable: "Its field “{name}” cannot be used: {cause}", "它的字段“{name}”无法使用：{cause}";
    TooManyFiles: "{path} holds more than {most} files. Choose a folder inside it.", "{path} 中的文件超过 {most} 个，请选择其中的子目录。";
    RateLimited: "GitHub's rate limit for this address is used up. Try again in {minutes} min.", "此地址的 GitHub 访问额度已用完，请在 {minutes} 分钟后重试。";
    DownloadRefused: "{path} answered HTTP {status}.", "{path} 返回 HTTP {status}。";
    AddressRefused: "{path} is refused: a catalog or a redirect may only lead to a public http(s) address.", "已拒绝 {path}：目录或重定向只能指向公网的 http(s) 地址。";
    NotCatalog: "{path} is neither a registry nor a PyGPT catalog.", "{path} 既不是 MCP Registry，也不是 PyGPT 目录。";
    AlreadyPresent: "It is already there, as “{name}”.", "已存在，名称为“{name}”。";
    OtherVariant: "This is another way to run it, which --variant {number} adds: {target}", "这是另一种运行方式，可用 --variant {number} 添加：{target}";
    GithubNotFound: "GitHub has nothing at {path}. Check the address. A private repository cannot be read: download it as a zip, and import that.", "GitHub 上找不到 {path}。请检查地址。私有仓库无法读取：请将其下载为 zip 后再导入。";
    LinkDamaged: "This install link is cut off or damaged. Copy it again.", "此安装链接不完整或已损坏，请重新复制。";
    MaskInSource: "It has a hidden value (••••) in place of a secret. Reveal the secrets before copying it.", "其中的密钥是被遮盖的值（••••）。请先显示密钥，再复制。";
    ValueRequired: "“{name}” needs a value.", "“{name}”必须填写。";
    PreviewExpired: "This preview has expired. Read the source again.", "此预览已过期，请重新读取来源。";
    ClientIgnores: "{client} has no setting for the {what} of “{name}”, and will ignore it.", "{client} 不支持“{name}”的 {what}，会忽略它。";
    ExportByHand: "{client} does not fill in the ${…} in “{name}”. Put those values in by hand.", "{client} 不会替换“{name}”中的 ${…}，请手动填入这些值。";
    ExportLeftOut: "“{name}” is disabled, and is left out: {client} would run it. Choose it by name to export it.", "“{name}”已禁用，因 {client} 会直接运行它而未导出。如需导出，请明确选择它。";
    ExportEnabled: "“{name}” is disabled here, but {client} will run it.", "“{name}”在此处已禁用，但 {client} 会运行它。";
    ExportRenamed: "A disabled service named “{name}” is exported as “{new}”, since it needs a name of its own.", "名为“{name}”的已禁用服务需要独立的名称，因此导出为“{new}”。";
    ExportNoDefault: "{client} has no defaults for variables, so “{name}” needs {variable} to be set.", "{client} 不支持变量的默认值，因此必须为“{name}”设置 {variable}。";
    ExportSet: "Set {variable} to all the text that it stands in for, in {field} of “{name}”.", "请把 {variable} 设为它在“{name}”的 {field} 中所替代的全部内容。";
    NoSuchClient: "“{name}” is not a client that the console can connect.", "控制台无法接入名为“{name}”的客户端。";
    ClientHomeUnknown: "The user has no home folder, so the client's file cannot be found.", "当前用户没有主目录，无法找到客户端的配置文件。";
    ClientFileShape: "{path} has something other than a table of servers at “{name}”.", "{path} 中“{name}”的位置不是服务表。";
    ClientEditRefused: "{path} cannot be edited without changing something else in it. Look for a key that is there twice.", "无法在不影响其他内容的前提下修改 {path}。请检查是否有重复的键。";
    ClientNotConnected: "This console has not connected {client}, so there is nothing to take back.", "此控制台没有接入过 {client}，没有可撤回的内容。";
    ClientEntryGone: "The console is no longer in its file.", "它的配置文件中已没有控制台。";
    ClientKeyGone: "The key in its file no longer works.", "它的配置文件中的密钥已失效。";
    ClientAddressOld: "Its file has another address than the console's, which is {url}", "它的配置文件中的地址与控制台不符，当前地址为 {url}";
    ClientEntryOff: "The client's settings switch “{name}” off. Allow it there.", "客户端的设置停用了“{name}”，请在客户端中启用。";
    StaysSwitchedOff: "It is switched off there.", "它在客户端中已停用。";
    StaysPlaceholder: "Only the client can fill in {name}.", "只有客户端能填入 {name}。";
    StaysRelative: "It has a path that starts at the client's working folder.", "它使用了相对于客户端工作目录的路径。";
    StaysVariable: "It needs the variable {name}, which the console may not have.", "它需要变量 {name}，而控制台可能没有此变量。";
    StaysConsole: "It leads to a console at another address. Delete it from the client if that one is gone.", "它指向另一个地址上的控制台。如果那个控制台已不存在，请在客户端中删除它。";
    StaysMcpOff: "The console's master switch is off, so it would not run there.", "控制台的总开关已关闭，迁入后不会运行。";
    StaysDifferent: "The console has it as “{name}”, but disabled, or with other secrets or settings.", "控制台中已有“{name}”，但已禁用，或其密钥、设置不同。";
    KeptForOthers: "Another connected client had it too.", "另一个已接入的客户端也在使用它。";
    KeptDifferent: "The client's one differs: it has none of the changes made in the console since.", "客户端中的那一份与之不同：它不包含此后在控制台中所做的修改。";
    MovedReachMaibot: "MaiBot reads the console's file, so it gets the moved services too.", "麦麦会读取控制台的配置文件，因此也会获得迁入的服务。";

    // MaiBot
    NotMaibotsFile: "{path} is not MaiBot's own file: it has no [inner] section. Run this in MaiBot's folder, or give --config.", "{path} 不是麦麦自己的配置文件（没有 [inner]）。请在麦麦的目录中运行，或指定 --config。";
    NotRouted: "MaiBot is not routed through the console.", "麦麦当前没有经由控制台连接。";
    ServicesFileEmpty: "This file cannot be empty. To move the services back, disconnect MaiBot.", "此文件不能为空。如需把服务移回去，请断开麦麦。";
    BelongsToMaibot: "has no effect here; it belongs in MaiBot's own file", "在此处无效，应写在麦麦自己的配置文件中";
    AddressInvalid: "Give the console's address as MaiBot reaches it, such as http://mcp-console:8741.", "请填写麦麦访问控制台的地址，例如 http://mcp-console:8741。";
    EntryMissing: "MaiBot's file no longer has the console's entry, so MaiBot gets none of these services.", "麦麦的配置文件中已没有控制台的条目，因此麦麦无法使用这些服务。";
    EntryDisabled: "The console's entry is disabled in MaiBot's file.", "控制台的条目在麦麦的配置文件中已被禁用。";
    EntryKeyRevoked: "The key in MaiBot's file has been revoked or changed, so MaiBot is refused.", "麦麦配置文件中的密钥已被撤销或修改，因此麦麦会被拒绝。";
    EntryChanged: "The console's entry in MaiBot's file has been changed, so MaiBot will miss new tools.", "麦麦配置文件中控制台的条目已被改动，麦麦将无法得知新工具。";
    EntryElsewhere: "MaiBot looks for the console at {address}, but it listens on port {port}.", "麦麦在 {address} 寻找控制台，但控制台监听的是 {port} 端口。";
    EntryOutOfReach: "MaiBot looks for the console at {address}, but it listens on this machine only. Start it with --listen 0.0.0.0:{port}.", "麦麦在 {address} 寻找控制台，但控制台只监听本机。请用 --listen 0.0.0.0:{port} 启动。";
    EntryImpatient: "MaiBot gives up on a call after {seconds} s, but a service may now take longer.", "麦麦会在 {seconds} 秒后放弃调用，但现在有服务可能需要更长时间。";
    NameInBothFiles: "“{name}” is in both bot_config.toml and mcp-services.toml, and the two differ. Rename or delete one: on its page, or under History → Edit [mcp].", "“{name}”同时存在于 bot_config.toml 和 mcp-services.toml 中，且内容不同。请在它的页面或“历史 → 编辑 [mcp]”中重命名或删除其中一个。";
    OnlyServices: "has no effect; this file takes only [[mcp.servers]]", "无效；此文件只能包含 [[mcp.servers]]";
    MaibotGetsAll: "MaiBot's key is limited to groups, but it will get every service.", "麦麦的密钥限定了分组，但之后它将获得全部服务。";
    MaibotIgnores: "MaiBot ignores {what}.", "麦麦会忽略 {what}。";
    MaibotCallsDenied: "MaiBot ignores {what}, and can call every tool.", "麦麦会忽略 {what}，可以调用所有工具。";
    MaibotNoRedirect: "MaiBot will fail: the URL redirects, and MaiBot follows no redirect.", "麦麦会连接失败：该 URL 会重定向，而麦麦不跟随重定向。";
    MaibotNoModern: "MaiBot will fail: the service speaks only protocol 2026-07-28.", "麦麦会连接失败：该服务只支持 2026-07-28 协议。";
    MaibotNoSignIn: "MaiBot will fail: the service needs a sign-in, which MaiBot cannot do.", "麦麦会连接失败：该服务需要登录，而麦麦不支持。";
    MaibotNoQuestions: "Some calls will fail in MaiBot: the service asks questions, which MaiBot cannot answer.", "部分调用在麦麦中会失败：该服务会提问，而麦麦无法回答。";
    AboutService: "{name}: {cause}", "{name}：{cause}";

    // Search
    EngineRequired: "Discovery needs keyword search, pattern search or both.", "工具发现至少需要启用关键词搜索或正则搜索之一。";
    ArgumentRequired: "The argument “{name}” is required, as text.", "必须提供文本参数“{name}”。";

    // What services ask for
    SignInNeeded: "The service asks you to sign in.", "该服务需要登录。";
    SignInFailed: "Signing in failed: {cause}", "登录失败：{cause}";
    SignInOtherIssuer: "The sign-in server at {expected} calls itself {url}, which the OAuth rules forbid. A server that poses as another could take your sign-in.", "位于 {expected} 的登录服务器自称 {url}，这违反了 OAuth 规范。冒充他人的服务器可能窃取你的登录凭据。";
    SignInNoIssuer: "The sign-in server at {url} does not say who it is, which the OAuth rules require.", "位于 {url} 的登录服务器没有表明身份，而 OAuth 规范要求它这样做。";
    SignInInTheClear: "The sign-in server {url} uses no encryption, so others on the network could read your sign-in.", "登录服务器 {url} 未使用加密，网络上的其他人可能读到你的登录凭据。";
    SignInInwards: "The service leads the sign-in to {url}, which is inside your own network or computer.", "该服务把登录引向 {url}，而该地址位于你自己的网络或电脑内。";
    RegistrationRefused: "The service does not let the console register for a sign-in. Give it a token instead, or an OAuth client ID of your own. ({cause})", "该服务不允许控制台自动注册以登录。请改为填写令牌，或你自己的 OAuth 客户端 ID。（{cause}）";
    SignInUnknown: "This sign-in is unknown or has expired. Start it again from the console.", "此次登录不存在或已过期，请在控制台重新发起。";
    UrlNotSecure: "The service named a URL that is neither https nor on this machine, which is refused.", "服务给出的 URL 既不是 https 也不在本机，已拒绝。";
    NoModels: "There is no model_config.toml beside the configuration. Set an endpoint and a model instead.", "配置文件旁没有 model_config.toml。请改为填写端点和模型。";
    ModelRequired: "Name the model to ask for at this endpoint.", "请填写该端点使用的模型名称。";
    NoSuchTask: "model_config.toml has no task “{name}” with a model.", "model_config.toml 中没有带模型的任务“{name}”。";
    NoSuchModel: "model_config.toml does not define the model “{name}”, or its provider.", "model_config.toml 没有定义模型“{name}”或其提供商。";
    ClientTypeUnsupported: "The model “{name}” uses client_type “{kind}”; only “openai” is supported.", "模型“{name}”的 client_type 为“{kind}”，目前仅支持“openai”。";
    SamplingCapped: "This service has used up its {what} for sampling.", "该服务的 Sampling 额度（{what}）已用完。";

    QuestionGone: "The service is no longer waiting for this answer.", "服务已不再等待此回答。";
    QuestionCancelled: "The service cancelled this question.", "服务已取消此问题。";
    QuestionTimedOut: "Nobody answered within {seconds} s, so the question was cancelled.", "{seconds} 秒内无人回答，问题已取消。";
    QuestionCallEnded: "The call that asked this question has ended.", "提出此问题的调用已结束。";
    QuestionDisconnected: "The connection to the service ended. {cause}", "与服务的连接已结束。{cause}";
    ClientSilent: "The client did not answer.", "客户端没有回答。";
    NoModelAnswered: "No model answered; the console's log says why.", "没有模型给出回答，原因见控制台日志。";
    AnswerInvalid: "Nothing was sent, because some answers are not valid.", "部分回答无效，因此未发送。";
    AnswerRequired: "This is required.", "此项必填。";
    AnswerNotAsked: "The service did not ask for this.", "服务没有询问此项。";
    AnswerNotText: "Enter text.", "请输入文本。";
    AnswerNotNumber: "Enter a number.", "请输入数字。";
    AnswerNotInteger: "Enter a whole number.", "请输入整数。";
    AnswerNotBoolean: "Choose yes or no.", "请选择是或否。";
    AnswerNotList: "Give a list.", "请提供列表。";
    AnswerWrongType: "This is not the kind of value that was asked for.", "值的类型与要求不符。";
    AnswerNotChoice: "Choose one of: {choices}", "请从以下选项中选择：{choices}";
    AnswerTooSmall: "Enter {limit} or more.", "不能小于 {limit}。";
    AnswerTooLarge: "Enter {limit} or less.", "不能大于 {limit}。";
    AnswerNotAbove: "Enter more than {limit}.", "必须大于 {limit}。";
    AnswerNotBelow: "Enter less than {limit}.", "必须小于 {limit}。";
    AnswerTooShort: "Enter at least {limit} characters.", "至少需要 {limit} 个字符。";
    AnswerTooLong: "Enter at most {limit} characters.", "最多允许 {limit} 个字符。";
    AnswerTooFew: "Choose at least {limit}.", "请至少选择 {limit} 项。";
    AnswerTooMany: "Choose at most {limit}.", "最多只能选择 {limit} 项。";
    AnswerNotEmail: "Enter an email address.", "请输入电子邮件地址。";
    AnswerNotUri: "Enter a whole URI, such as https://example.com.", "请输入完整的 URI，例如 https://example.com。";
    AnswerNotDate: "Enter a date, such as 2030-01-31.", "请输入日期，例如 2030-01-31。";
    AnswerNotDateTime: "Enter a date and time with its zone, such as 2030-01-31T09:00:00Z.", "请输入带时区的日期和时间，例如 2030-01-31T09:00:00Z。";
    AnswerNotMatching: "This must match the pattern {pattern}", "必须匹配模式 {pattern}";
    QuestionsTooMany: "A service may have {most} questions waiting, of {size} KiB each.", "每个服务最多同时提出 {most} 个问题，每个不超过 {size} KiB。";


    // History. Stored versions hold these codes, so they keep their names.
    VersionFirst: "The files as first seen", "首次读取时的文件";
    VersionAdded: "Added {names}", "添加了 {names}";
    VersionRemoved: "Removed {names}", "删除了 {names}";
    VersionEnabled: "Enabled {names}", "启用了 {names}";
    VersionDisabled: "Disabled {names}", "禁用了 {names}";
    VersionChanged: "Changed {names}", "修改了 {names}";
    VersionClient: "Changed the master switch or client", "修改了总开关或客户端";
    VersionRouted: "Routed MaiBot through the console", "让麦麦经由控制台连接";
    VersionUnrouted: "Moved the services back to MaiBot's file", "把服务移回了麦麦的配置文件";
    VersionDirect: "Changed the entries in MaiBot's file", "修改了麦麦配置文件中的条目";
    // Stored histories have these two.
    VersionKeys: "Changed keys", "修改了密钥";
    VersionSettings: "Changed settings", "修改了设置";
    VersionSettingsOf: "Changed settings: {names}", "修改了设置：{names}";
    VersionKeyAdded: "Created the key {names}", "创建了密钥 {names}";
    VersionKeyRevoked: "Revoked the key {names}", "撤销了密钥 {names}";
    VersionKeyChanged: "Changed the key {names}", "修改了密钥 {names}";
    VersionLayout: "Changed order, comments or layout", "修改了顺序、注释或排版";
    VersionOutside: "Changed only outside [mcp]", "仅修改了 [mcp] 以外的内容";
    VersionBroken: "A file could not be understood", "文件无法解析";
    VersionGone: "A file was deleted or emptied", "文件被删除或清空";
    VersionMended: "Mended the files", "修复了文件";

    VersionNotRestorable: "That version could not be understood, so it cannot be restored.", "该版本无法解析，因此不能恢复。";
    NoSuchVersion: "The history has no version {id}.", "历史记录中没有版本 {id}。";
    OnlyMcp: "Only [mcp] is edited here, and “{name}” is outside it.", "这里只能编辑 [mcp]，而“{name}”不属于它。";
    SyntaxTooNew: "Line {line} needs TOML 1.1, which MaiBot may not read. Keep an inline table on one line without a last comma, and write \\e or \\x as \\u.", "第 {line} 行的写法需要 TOML 1.1，MaiBot 可能无法读取。请把内联表写在一行且不加末尾逗号，并用 \\u 代替 \\e 或 \\x。";
    Idle: "Starts at its next call.", "将在下次调用时启动。";
    ToolChangedAgain: "A tool has changed again since it was shown. Review it once more.", "工具在显示之后又发生了变化，请重新审核。";

    NoConsole: "No console is running.", "控制台未运行。";

    WholeTextNeeded: "The file cannot be understood, so it is edited as a whole. Load its text again.", "文件无法解析，因此需要整体编辑。请重新加载文本。";
    RivalWriter: "Another program kept writing {path}, so nothing was saved. Try again.", "另一个程序一直在写入 {path}，因此未保存。请重试。";
    VersionWhole: "Restored the whole file", "恢复了整个文件";
    ServiceGone: "“{name}” has changed or is gone since it was shown. Nothing was saved.", "“{name}”在显示之后已被修改或删除，因此未保存。";
    TypedSyntax: "Line {line} of this text is not valid TOML: {cause}", "此文本第 {line} 行不是有效的 TOML：{cause}";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_languages_use_the_same_parameters() {
        let names = |template: &'static str| {
            let names = template
                .split('{')
                .skip(1)
                .map(|piece| piece.split_once('}').unwrap().0);
            names.collect::<std::collections::BTreeSet<_>>()
        };
        for code in ALL {
            assert_eq!(
                names(code.template(Language::English)),
                names(code.template(Language::Chinese)),
                "{code:?}"
            );
        }
    }

    #[test]
    fn a_nested_message_follows_the_language_and_old_json_still_reads() {
        let message = Code::LogFailed.with_message("cause", Code::Stopped);
        let mut json = serde_json::to_value(&message).unwrap();
        assert_eq!(json["params"]["cause"], "The service was stopped.");
        let read: Message = serde_json::from_value(json.clone()).unwrap();
        assert_eq!(read.text(Language::Chinese), "连接失败：服务已停止。");

        json.as_object_mut().unwrap().remove("nested");
        let old: Message = serde_json::from_value(json).unwrap();
        assert_eq!(
            old.text(Language::Chinese),
            "连接失败：The service was stopped."
        );
        assert_eq!(
            message.with("cause", "other").text(Language::Chinese),
            "连接失败：other"
        );
    }

    #[test]
    fn braces_in_a_parameter_stay_text() {
        let message = Code::SpawnFailed
            .with("command", "{cause}")
            .with("cause", "no");
        assert_eq!(message.to_string(), "Cannot start “{cause}”: no");
    }
}
