//! Writes: at once, or after the admin has seen the diff.

use std::cell::RefCell;

use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use model::Code;
use model::api::{FileDiff, Saved};

use crate::api::{Outgoing, Request};
use crate::prelude::*;
use crate::words::{failure_text, service_label};
use crate::{poll, routing};

const STALE: u16 = 412;

/// How often a write is worked out anew because the files changed under it, before the admin is told.
const MOST_RETRIES: usize = 4;

thread_local! {
    static UNDER_WAY: RefCell<Vec<Outgoing>> = const { RefCell::new(Vec::new()) };
}

/// Works out a write against the files as they are now.
pub type Prepare<'a> = &'a dyn Fn() -> LocalBoxFuture<'a, Result<Request<Saved>, Failure>>;

/// For a change that one click makes and another takes back. It names what it changes, and so needs no revision.
pub fn save_now(request: Request<Saved>) {
    once(request.message().clone(), async {
        write(request).await.map(drop)
    });
}

/// For a request that changes no file.
pub fn act(request: Request<()>) {
    once(request.message().clone(), async {
        let outcome = request.send().await;
        poll::after_change().await;
        outcome
    });
}

/// Moves a service to where `other` is, wherever the two are by now.
pub fn move_to_place_of(service: Address, other: Address) {
    let focus_again = crate::dom::remember_focus();
    once(
        api::move_service(&service, 0).message().clone(),
        async move {
            let prepare = || -> LocalBoxFuture<'_, _> {
                Box::pin(async {
                    let to = ui()
                        .services
                        .read_untracked()
                        .get_index_of(&other)
                        .ok_or_else(|| gone(&other))?;
                    Ok(api::move_service(&service, to).at(&ui().revision.get_untracked()))
                })
            };
            save(&prepare).await?;
            // The browser drops the focus of a row that is moved.
            focus_again();
            Ok(())
        },
    );
}

/// Makes the write, and works it out anew if the files have changed meanwhile.
pub async fn save(prepare: Prepare<'_>) -> Result<Saved, Failure> {
    for _ in 0..MOST_RETRIES {
        match write(prepare().await?).await {
            Err(Failure { status: STALE, .. }) => {}
            outcome => return outcome,
        }
    }
    write(prepare().await?).await
}

/// A write that is shown as a diff, and made once the admin confirms it.
pub struct Review {
    title: String,
    confirm: &'static str,
    look: Look,
    /// These are shown above the diff.
    notes: Vec<(Tone, String)>,
    option: Option<(&'static str, Request<Saved>)>,
}

/// A write with its dry run.
#[derive(Clone)]
struct Proposal {
    request: Request<Saved>,
    diff: Vec<FileDiff>,
}

impl Review {
    pub fn new(title: impl Into<String>, confirm: &'static str, look: Look) -> Self {
        Self {
            title: title.into(),
            confirm,
            look,
            notes: Vec::new(),
            option: None,
        }
    }

    pub fn of_changes() -> Self {
        Self::new(
            t("Review the changes", "确认修改"),
            t("Save", "保存"),
            Look::Primary,
        )
    }

    pub fn note(mut self, tone: Tone, text: impl Into<String>) -> Self {
        self.notes.push((tone, text.into()));
        self
    }

    /// A box to tick for another write instead. It is offered only where that makes a difference.
    pub fn or(self, label: &'static str, request: Request<Saved>) -> Self {
        Self {
            option: Some((label, request)),
            ..self
        }
    }

    /// For a write that needs no form. A failure is shown as a toast. Returns whether it was saved.
    pub async fn run(self, request: Request<Saved>) -> bool {
        let prepare = || -> LocalBoxFuture<'_, _> { Box::pin(async { Ok(request.clone()) }) };
        self.save(&prepare)
            .await
            .inspect_err(report)
            .is_ok_and(|saved| saved.is_some())
    }

    /// `None` if the admin cancels. If the files change meanwhile, and with them the diff, the admin is asked again.
    pub async fn save(self, prepare: Prepare<'_>) -> Result<Option<Saved>, Failure> {
        let is_ticked = ArcRwSignal::new(false);
        let mut agreed: Option<Vec<FileDiff>> = None;
        let mut retries = 0;
        loop {
            let attempt = async {
                let plain = Proposal::of(prepare().await?).await?;
                let other = match &self.option {
                    Some((_, request)) => Some(Proposal::of(request.clone()).await?)
                        .filter(|other| other.diff != plain.diff),
                    None => None,
                };
                let chosen = || {
                    other
                        .as_ref()
                        .filter(|_| is_ticked.get_untracked())
                        .unwrap_or(&plain)
                };
                if agreed
                    .as_ref()
                    .is_none_or(|agreed| !is_same_change(agreed, &chosen().diff))
                {
                    if !self
                        .ask(&plain, other.as_ref(), &is_ticked, agreed.is_some())
                        .await
                    {
                        return Ok(None);
                    }
                    agreed = Some(chosen().diff.clone());
                    retries = 0;
                }
                write(chosen().request.clone()).await.map(Some)
            };
            match attempt.await {
                Err(Failure { status: STALE, .. }) if retries < MOST_RETRIES => retries += 1,
                outcome => return outcome,
            }
        }
    }

    async fn ask(
        &self,
        plain: &Proposal,
        other: Option<&Proposal>,
        ticked: &ArcRwSignal<bool>,
        again: bool,
    ) -> bool {
        let plain = plain.diff.clone();
        let other = self
            .option
            .as_ref()
            .zip(other)
            .map(|((label, _), other)| (*label, other.diff.clone()));
        let ticked = ticked.clone();
        let notes = self.notes.clone();
        let body = move || {
            view! {
                <ReviewBody
                    notes=notes.clone()
                    diff=plain.clone()
                    option=other.clone()
                    ticked=ticked.clone().into()
                    again
                />
            }
        };
        Prompt::new(self.title.clone(), body)
            .confirm(self.confirm, self.look)
            .ask()
            .await
    }
}

#[component]
fn ReviewBody(
    notes: Vec<(Tone, String)>,
    diff: Vec<FileDiff>,
    option: Option<(&'static str, Vec<FileDiff>)>,
    ticked: RwSignal<bool>,
    again: bool,
) -> impl IntoView {
    let changed = t(
        "The file changed while you were reviewing, and nothing was saved. This is what a save does now.",
        "文件在你确认期间已被修改，因此尚未保存。以下是现在保存会带来的修改。",
    );
    let label = option.as_ref().map(|(label, _)| *label);
    let shown = move || {
        option
            .as_ref()
            .filter(|_| ticked.get())
            .map_or(&diff, |(_, other)| other)
            .clone()
    };
    view! {
        <div class="stack">
            {again.then(|| view! { <Notice tone=Tone::Warning text=changed /> })}
            {notes.into_iter().map(|(tone, text)| view! { <Notice tone text /> }).collect_view()}
            {label.map(|label| view! { <Checkbox label value=ticked shows_label=true /> })}
            {move || view! { <FileDiffs diffs=shown() /> }}
        </div>
    }
    .into_any()
}

impl Proposal {
    /// The write holds only at the revision whose diff this is.
    async fn of(request: Request<Saved>) -> Result<Self, Failure> {
        match request.clone().query("dry_run", true).send().await {
            Ok(dry) => Ok(Self {
                request: request.at(&dry.revision),
                diff: dry.diff,
            }),
            Err(failure) => {
                poll::refresh().await;
                Err(failure)
            }
        }
    }
}

/// The same lines in the same surroundings, even if they now have other numbers.
fn is_same_change(first: &[FileDiff], second: &[FileDiff]) -> bool {
    fn lines(diffs: &[FileDiff]) -> impl Iterator<Item = &str> {
        diffs
            .iter()
            .flat_map(|diff| diff.text.lines())
            .filter(|line| !line.starts_with("@@"))
    }
    lines(first).eq(lines(second))
}

/// Once sent, a write is seen through and announced even if its page is left.
async fn write(request: Request<Saved>) -> Result<Saved, Failure> {
    let (sender, receiver) = oneshot::channel();
    spawn_local(async {
        let outcome = request.send().await;
        poll::after_change().await;
        if let Ok(saved) = &outcome {
            announce(saved);
        }
        if let Err(Err(unheard)) = sender.send(outcome) {
            report(&unheard);
        }
    });
    receiver.await.map_err(api::unreachable)?
}

/// Starts the work, unless the same request is still under way.
fn once(request: Outgoing, work: impl Future<Output = Result<(), Failure>> + 'static) {
    if UNDER_WAY.with_borrow(|under_way| under_way.contains(&request)) {
        return;
    }
    UNDER_WAY.with_borrow_mut(|under_way| under_way.push(request.clone()));
    spawn_local(async move {
        let _ = work.await.inspect_err(report);
        UNDER_WAY.with_borrow_mut(|under_way| under_way.retain(|other| *other != request));
    });
}

pub fn gone(service: &Address) -> Failure {
    Failure::new(404, Code::ServiceGone.with("name", service_label(service)))
}

pub fn report(failure: &Failure) {
    let toast = Toast::new(Tone::Bad, failure_text(failure));
    if routing::would_help(&failure.problems) {
        let route = || spawn_local(routing::route());
        return toast.action(routing::offer_label(), route).show();
    }
    toast.show();
}

fn announce(saved: &Saved) {
    if saved.diff.is_empty() && saved.undo.is_none() {
        return Toast::new(
            Tone::Info,
            t("The files already said so.", "文件已是这样，无需修改。"),
        )
        .show();
    }
    let toast = Toast::new(Tone::Good, t("Saved and applied.", "已保存并应用。"));
    match saved.undo {
        // At this save's own revision, so that it never takes a later change back too.
        Some(version) => {
            let request = api::restore(version).at(&saved.revision);
            toast
                .action(t("Undo", "撤销修改"), move || undo(request.clone()))
                .show();
        }
        None => toast.show(),
    }
}

fn undo(request: Request<Saved>) {
    once(request.message().clone(), async {
        let outcome = request.send().await;
        poll::after_change().await;
        let too_late = t(
            "Nothing was undone, because the files have changed since. The History page can restore any version.",
            "文件在此之后又被修改过，因此没有撤销。可以在“历史”页面恢复任意版本。",
        );
        match outcome {
            Ok(_) => Toast::new(Tone::Good, t("Undone.", "已撤销。")).show(),
            Err(Failure { status: STALE, .. }) => Toast::new(Tone::Bad, too_late).show(),
            Err(failure) => return Err(failure),
        }
        Ok(())
    });
}
