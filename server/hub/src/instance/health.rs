//! Notices that a remote service is gone. A process's death is seen at once, without asking.

use std::sync::Arc;
use std::time::Duration;

use model::{Code, Message, Transport};
use net::Fault;
use protocol::{Era, Method, Object};
use tokio::time::sleep;
use upstream::{Link, RequestError};

use super::setup::Setup;

const PING_EVERY: Duration = Duration::from_secs(10);

/// Returns why the service counts as gone.
pub async fn until_unreachable(setup: &Setup, link: &Arc<Link>) -> Message {
    if link.transport == Transport::Stdio {
        return std::future::pending().await;
    }
    loop {
        sleep(PING_EVERY).await;
        let limit = setup.tuning.load().startup_timeout.min(3 * PING_EVERY);
        // A busy service may be slow to answer.
        if link.calls_in_flight() > 0 {
            continue;
        }
        // A pooled connection may just have been closed, so one failure proves nothing.
        if ping(link, limit).await.is_ok() {
            continue;
        }
        if let Err(fault) = ping(link, limit).await
            && (fault.may_have_run || fault.reason.code != Code::HttpStatus)
        {
            return fault.reason;
        }
    }
}

/// An error from the service shows that it is alive as well as a result does.
async fn ping(link: &Arc<Link>, limit: Duration) -> Result<(), Fault> {
    let method = match link.era {
        Era::Modern => Method::Discover,
        Era::Legacy => Method::Ping,
    };
    match link.ask(&method, &Object::default(), limit).await {
        Ok(_) | Err(RequestError::Refused(_)) => Ok(()),
        Err(RequestError::Failed(fault)) => Err(fault),
    }
}
