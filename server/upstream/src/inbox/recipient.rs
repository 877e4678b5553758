//! Who gets a request or a notification from a server. One client's message must never reach
//! another.

use protocol::{Incoming, Json, Method, Object, meta};

#[derive(Debug, PartialEq)]
pub enum Recipient {
    Call(u64),
    /// The message belongs to no call, so whoever owns the connection takes it.
    Owner,
    Nobody,
}

/// What is known of the call that caused a message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Call(u64),
    /// Calls are running, and any of them may be the cause.
    Uncertain,
    NoCall,
}

/// `cause` is only asked when the message itself does not say where it belongs.
pub fn recipient(message: &Incoming, cause: impl FnOnce() -> Cause) -> Recipient {
    let by_cause = |cause| match cause {
        Cause::Call(id) => Recipient::Call(id),
        Cause::Uncertain | Cause::NoCall => Recipient::Owner,
    };
    match message {
        // These concern the connection: a server keeps its roots for all of its callers.
        Incoming::Request {
            method: Method::Ping | Method::ListRoots,
            ..
        } => Recipient::Owner,
        Incoming::Request { .. } => by_cause(cause()),
        Incoming::Reply { id, .. } => by_id(Some(id)),
        Incoming::Notification { method, params } => match method {
            Method::Progress => by_id(params.get("progressToken")),
            Method::ListenAcknowledged => by_id(subscription(params).as_ref()),
            Method::ResourceUpdated => Recipient::Owner,
            Method::Cancelled => Recipient::Nobody,
            _ if is_list_change(method) => Recipient::Nobody,
            _ => match cause() {
                // The owner would announce it to every client of the key.
                Cause::Uncertain => Recipient::Nobody,
                known => by_cause(known),
            },
        },
    }
}

fn is_list_change(method: &Method) -> bool {
    method.as_str().ends_with("/list_changed")
}

/// Some servers send our numeric ids back as strings.
pub fn number(id: &Json) -> Option<u64> {
    let text = std::str::from_utf8(id.as_bytes()).ok()?;
    text.trim_matches('"').parse().ok()
}

fn by_id(id: Option<&Json>) -> Recipient {
    id.and_then(number)
        .map_or(Recipient::Nobody, Recipient::Call)
}

fn subscription(params: &Object) -> Option<Json> {
    params.object("_meta")?.get(meta::SUBSCRIPTION).cloned()
}

#[cfg(test)]
mod tests {
    use super::Recipient::{Call, Nobody, Owner};
    use super::*;

    /// `expected` is for a certain cause, an uncertain one, and no call at all.
    #[track_caller]
    fn check(members: &str, expected: [Recipient; 3]) {
        let message = Incoming::parse(&format!("{{{members}}}").into()).unwrap();
        let causes = [Cause::Call(7), Cause::Uncertain, Cause::NoCall];
        assert_eq!(causes.map(|cause| recipient(&message, || cause)), expected);
    }

    #[test]
    fn a_request_goes_to_a_call_only_if_that_call_surely_caused_it() {
        check(
            r#""id":1,"method":"elicitation/create""#,
            [Call(7), Owner, Owner],
        );
        check(
            r#""id":1,"method":"sampling/createMessage""#,
            [Call(7), Owner, Owner],
        );
        check(r#""id":1,"method":"roots/list""#, [Owner, Owner, Owner]);
        check(r#""id":1,"method":"ping""#, [Owner, Owner, Owner]);
    }

    #[test]
    fn a_notification_goes_by_its_own_token_or_else_by_its_cause() {
        let progress = r#""method":"notifications/progress""#;
        check(
            &format!(r#"{progress},"params":{{"progressToken":"9"}}"#),
            [Call(9), Call(9), Call(9)],
        );
        check(progress, [Nobody, Nobody, Nobody]);
        check(
            r#""method":"notifications/message""#,
            [Call(7), Nobody, Owner],
        );
        check(
            r#""method":"notifications/resources/updated""#,
            [Owner, Owner, Owner],
        );
        check(
            r#""method":"notifications/tools/list_changed""#,
            [Nobody, Nobody, Nobody],
        );
        check(
            r#""method":"notifications/unknown""#,
            [Call(7), Nobody, Owner],
        );
    }
}
