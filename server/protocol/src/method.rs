//! The methods that the console acts on.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, Visitor};

/// Defines the enum and both of its conversions from one table.
macro_rules! methods {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum Method {
            $($variant,)*
            /// The console does not know this method, and can only pass it on or refuse it.
            Other(Box<str>),
        }

        impl Method {
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Other(name) => name,
                }
            }
        }

        impl From<&str> for Method {
            fn from(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    other => Self::Other(other.into()),
                }
            }
        }
    };
}

methods! {
    Initialize = "initialize",
    Discover = "server/discover",
    Ping = "ping",
    SetLogLevel = "logging/setLevel",
    ListTools = "tools/list",
    ListPrompts = "prompts/list",
    ListResources = "resources/list",
    ListTemplates = "resources/templates/list",
    CallTool = "tools/call",
    GetPrompt = "prompts/get",
    ReadResource = "resources/read",
    Complete = "completion/complete",
    Subscribe = "resources/subscribe",
    Unsubscribe = "resources/unsubscribe",
    Listen = "subscriptions/listen",
    GetTask = "tasks/get",
    TaskResult = "tasks/result",
    UpdateTask = "tasks/update",
    CancelTask = "tasks/cancel",
    ListTasks = "tasks/list",
    ListRoots = "roots/list",
    Sample = "sampling/createMessage",
    Elicit = "elicitation/create",
    Initialized = "notifications/initialized",
    Cancelled = "notifications/cancelled",
    Progress = "notifications/progress",
    LogMessage = "notifications/message",
    ToolsChanged = "notifications/tools/list_changed",
    PromptsChanged = "notifications/prompts/list_changed",
    ResourcesChanged = "notifications/resources/list_changed",
    RootsChanged = "notifications/roots/list_changed",
    ResourceUpdated = "notifications/resources/updated",
    ListenAcknowledged = "notifications/subscriptions/acknowledged",
}

impl Method {
    /// Whether a client's request with this method goes on to a service.
    pub fn is_relayed(&self) -> bool {
        matches!(
            self,
            Self::CallTool | Self::GetPrompt | Self::ReadResource | Self::Complete
        ) || self.is_about_task()
    }

    /// Whether a request with this method names one task.
    pub fn is_about_task(&self) -> bool {
        matches!(
            self,
            Self::GetTask | Self::TaskResult | Self::UpdateTask | Self::CancelTask
        )
    }
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Method {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(MethodVisitor)
    }
}

/// Reads a known method without allocating.
struct MethodVisitor;

impl Visitor<'_> for MethodVisitor {
    type Value = Method;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Method, E> {
        Ok(name.into())
    }
}
