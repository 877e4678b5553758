//! Looks after an open connection: follows its lists, checks that it is alive, and takes what no call claims.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use model::{Code, Message};
use tokio::sync::mpsc;
use tokio::time::sleep;

use crate::Asker;
use crate::link::Link;
use crate::lists::Lists;
use crate::protocol::{Incoming, Json, Object, reply};
use crate::service::Service;
use crate::subscriptions::{Announcement, listen};
use crate::wire::Wire;

const PING_EVERY: Duration = Duration::from_secs(10);
const RELIST_PAUSE: Duration = Duration::from_millis(200);

/// Returns why the connection ended.
pub async fn attend(
    service: &Arc<Service>,
    link: &Arc<Link>,
    mut unclaimed: mpsc::Receiver<Incoming>,
    relisted: &(dyn Fn(Lists) + Sync),
) -> Message {
    let take_all = async {
        while let Some(message) = unclaimed.recv().await {
            take_unclaimed(service, link, message);
        }
        std::future::pending().await
    };
    tokio::select! {
        cause = link.inbox.closed() => cause,
        cause = check_alive(service, link) => cause,
        () = service.until_idle() => Code::Idle.into(),
        never = follow_lists(service, link, relisted) => match never {},
        never = listen(service, link) => match never {},
        never = take_all => never,
    }
}

pub fn take_unclaimed(service: &Arc<Service>, link: &Arc<Link>, message: Incoming) {
    match message {
        Incoming::Request { id, method, .. } if method == "ping" => {
            link.wire.post(reply(&id, &Ok(Json::EMPTY_OBJECT)))
        }
        Incoming::Request { id, method, params } => {
            let asker = Asker::new(service, link, id);
            tokio::spawn(async move { asker.reply_with(asker.ask_host(&method, params)).await });
        }
        Incoming::Notification { method, params } => {
            let _ = service.shared.announcements.send(Arc::new(Announcement {
                service: service.name.clone(),
                method,
                params,
            }));
        }
        Incoming::Reply { .. } => {}
    }
}

async fn follow_lists(
    service: &Service,
    link: &Arc<Link>,
    relisted: &(dyn Fn(Lists) + Sync),
) -> Infallible {
    loop {
        link.inbox.lists_changed.notified().await;
        let limit = service.policy.load().startup_timeout;
        match Box::pin(Lists::fetch(link, limit)).await {
            Ok(lists) if lists != *service.status().lists => relisted(lists),
            Ok(_) => {}
            Err(cause) => service
                .log
                .note(Code::LogRelistFailed.with_message("cause", cause)),
        }
        sleep(RELIST_PAUSE).await;
    }
}

/// A process's death is seen at once; a remote service has to be asked.
async fn check_alive(service: &Service, link: &Arc<Link>) -> Message {
    if let Wire::Stdio(_) = *link.wire {
        return std::future::pending().await;
    }
    let method = if link.modern {
        "server/discover"
    } else {
        "ping"
    };
    loop {
        sleep(PING_EVERY).await;
        let limit = service.policy.load().startup_timeout.min(3 * PING_EVERY);
        // A busy service may be slow to answer, and a pooled connection may just have been closed.
        if link.inbox.calls_in_flight() == 0
            && link.ask(method, &Object::default(), limit).await.is_err()
            && let Err(fault) = link.ask(method, &Object::default(), limit).await
            && (fault.may_have_run || fault.reason.code != Code::HttpStatus)
        {
            return fault.reason;
        }
    }
}
