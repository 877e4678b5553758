//! Notices that a service is gone or hangs. A process's death is seen at once, without asking.

use std::sync::Arc;
use std::time::Duration;

use model::{Code, Message, Transport};
use net::Fault;
use protocol::{Era, Method, Object};
use tokio::time::sleep;
use upstream::{Link, RequestError};

use super::setup::Setup;

const PING_EVERY: Duration = Duration::from_secs(10);
const ANSWER_WITHIN: Duration = Duration::from_secs(10);

/// A server may block while it finishes a call that its client has given up.
const LONGEST_BLOCK: Duration = Duration::from_secs(60);

/// Returns why the service counts as gone.
pub async fn until_unreachable(link: &Arc<Link>, setup: &Setup) -> Message {
    loop {
        let patience = tokio::select! {
            () = link.given_up.notified() => {
                let tool_timeout = setup.service.tuning.load().tool_timeout;
                tool_timeout.clamp(ANSWER_WITHIN, LONGEST_BLOCK)
            }
            () = until_ping_fails(link) => ANSWER_WITHIN,
        };
        let heard = link.heard();
        let oldest_call = link.oldest_call();
        // A ping is optional, so only a request that every server knows can prove anything.
        let Err(fault) = ask(link, &Method::ListTools, patience).await else {
            continue;
        };
        match fault.reason.code {
            // It is at work on something, and only slow.
            Code::CallTimeout if link.heard() != heard => {}
            // An earlier call may be what blocks it, and that call's own timer has not run out.
            Code::CallTimeout if oldest_call.is_some() && link.oldest_call() == oldest_call => {}
            Code::CallTimeout => return Code::StoppedAnswering.into(),
            Code::HttpStatus if !fault.may_have_run => {}
            // That says nothing of the service. The next call that is given up brings another look.
            Code::OverShare | Code::OverTotal => {}
            _ => return fault.reason,
        }
    }
}

async fn until_ping_fails(link: &Arc<Link>) {
    if link.transport == Transport::Stdio {
        return std::future::pending().await;
    }
    let ping = match link.era {
        Era::Modern => Method::Discover,
        Era::Legacy => Method::Ping,
    };
    // A busy service may be slow to answer.
    let is_free = || link.calls_in_flight() == 0;
    loop {
        sleep(PING_EVERY).await;
        if is_free() && ask(link, &ping, ANSWER_WITHIN).await.is_err() && is_free() {
            return;
        }
    }
}

/// An error from the service shows that it is alive as well as a result does.
async fn ask(link: &Arc<Link>, method: &Method, patience: Duration) -> Result<(), Fault> {
    match link.ask(method, &Object::default(), patience).await {
        Ok(_) | Err(RequestError::Refused(_)) => Ok(()),
        Err(RequestError::Failed(fault)) => Err(fault),
    }
}
