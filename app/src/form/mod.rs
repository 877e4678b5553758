//! A form edits a typed value that follows the file. `model::draft` merges; this part loads, shows and saves.

mod field;
mod inputs;
mod limit;
mod rows;
mod save_bar;
mod status;

use std::sync::Arc;

pub(crate) use field::field;
pub use field::{Field, FieldNotes};
use futures::future::LocalBoxFuture;
pub use inputs::*;
pub use limit::AllowedTools;
use model::Code;
use model::api::Saved;
use model::draft::{Draft, FormValue};
pub use rows::{ListField, TableField};
pub use save_bar::{FormOutcome, SaveBar};
pub use status::FormStatus;

use crate::api::{Request, Tagged};
use crate::prelude::*;
use crate::saving::{self, Review};

type Source<T> = Arc<dyn Fn() -> Result<Request<T>, Failure> + Send + Sync>;

pub struct Form<T: FormValue> {
    pub draft: RwSignal<Draft<T>>,
    pub status: FormStatus,
    /// Where its value is stored. Something new has no such place.
    source: StoredValue<Option<Source<T>>>,
    /// The revision of the files that the draft last followed.
    revision: StoredValue<String>,
    /// Loads are numbered, so that an old answer never replaces a newer one.
    last_asked: StoredValue<u32>,
    last_taken: StoredValue<u32>,
}

impl<T: FormValue> Clone for Form<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: FormValue> Copy for Form<T> {}

impl<T: FormValue + Default> Form<T> {
    /// For something that is not stored yet.
    pub fn new(blank: T) -> Self {
        let draft = RwSignal::new(Draft::new(blank));
        let status = FormStatus::new(
            Memo::new(move |_| draft.read().is_changed()),
            Memo::new(move |_| draft.read().conflicts().to_vec()),
            Callback::new(move |(path, side): (String, _)| draft.write().settle(&path, side)),
        );
        Self {
            draft,
            status,
            source: StoredValue::new(None),
            revision: StoredValue::default(),
            last_asked: StoredValue::new(0),
            last_taken: StoredValue::new(0),
        }
    }

    pub fn stored(source: fn() -> Request<T>) -> Self {
        Self::stored_at(move || Ok(source()))
    }

    /// It loads once the page is in a browser, and again whenever the files change.
    pub fn stored_at(
        source: impl Fn() -> Result<Request<T>, Failure> + Send + Sync + 'static,
    ) -> Self {
        let form = Self::new(T::default());
        form.source.set_value(Some(Arc::new(source)));
        form.status.is_loaded.set(false);
        let following = Job::new();
        let is_saving = form.status.job.running();
        Effect::new(move || {
            depend_on(ui().revision);
            ui().lost.track();
            // A save does its own loading. An answer that crossed with its write could not be placed.
            if !is_saving.get() {
                following.restart(form.follow_file());
            }
        });
        form
    }

    /// What a save would store.
    pub fn shown(self) -> T {
        self.draft.read().shown()
    }

    /// Loads the stored value again, and merges it with what was typed.
    pub async fn reload(self) -> Result<(), Failure> {
        let Some(source) = self.source.get_value() else {
            return Ok(());
        };
        let number = self.last_asked.get_value() + 1;
        self.last_asked.set_value(number);
        let loaded = untrack(|| source())?.send_tagged().await?;
        if number > self.last_taken.get_value() {
            self.last_taken.set_value(number);
            self.take(loaded);
        }
        Ok(())
    }

    /// Shows the diff, then saves. `request` makes the write from what is stored and what is shown.
    pub fn review(
        self,
        request: impl Fn(&T, &T) -> Request<Saved> + 'static,
        then: impl FnOnce() + 'static,
    ) {
        let request = move |stored: &T, shown: &T| Ok(request(stored, shown));
        self.submit(
            Some(Review::of_changes()),
            Box::new(request),
            Box::new(then),
        );
    }

    /// Like `review`, for a dialog that itself shows all that will change.
    pub fn save(
        self,
        request: impl Fn(&T, &T) -> Result<Request<Saved>, Failure> + 'static,
        then: impl FnOnce() + 'static,
    ) {
        self.submit(None, Box::new(request), Box::new(then));
    }

    fn submit(self, review: Option<Review>, request: Box<MakeRequest<T>>, then: Box<dyn FnOnce()>) {
        self.status.submit(async move {
            let sent = std::cell::RefCell::new(T::default());
            let prepare = || -> LocalBoxFuture<'_, _> { Box::pin(self.prepare(&*request, &sent)) };
            let saved = match review {
                Some(review) => review.save(&prepare).await?,
                None => Some(saving::save(&prepare).await?),
            };
            if let Some(saved) = saved {
                self.draft.write().saved(sent.take());
                self.revision.set_value(saved.revision);
                then();
            }
            Ok(())
        });
    }

    async fn prepare(
        self,
        request: &MakeRequest<T>,
        sent: &std::cell::RefCell<T>,
    ) -> Result<Request<Saved>, Failure> {
        self.reload().await?;
        let draft = self.draft.get_untracked();
        if !draft.conflicts().is_empty() {
            return Err(Failure::new(409, Code::ConflictsOpen));
        }
        sent.replace(draft.shown());
        let request = request(draft.current(), &sent.borrow())?;
        let is_stored = self.source.read_value().is_some();
        Ok(if is_stored {
            request.at(&self.revision.read_value())
        } else {
            request
        })
    }

    /// Once there is something to show, a failed load is left for the next poll or save to repeat.
    async fn follow_file(self) {
        let outcome = self.reload().await;
        self.status.load_failure.set(
            outcome
                .err()
                .filter(|_| !self.status.is_loaded.get_untracked()),
        );
    }

    fn take(self, Tagged { value, tag }: Tagged<T>) {
        let mut draft = self.draft.write();
        if !self.status.is_loaded.get_untracked() {
            *draft = Draft::new(value);
            self.status.is_loaded.set(true);
        } else if tag == *self.revision.read_value() {
            // The same files, with masks for what was just saved, or with their secrets revealed.
            draft.respell(value);
        } else {
            draft.follow(value);
        }
        self.revision.set_value(tag);
    }
}

type MakeRequest<T> = dyn Fn(&T, &T) -> Result<Request<Saved>, Failure>;

/// The form's fields, or its loading or error state.
#[component]
pub fn FormFields(status: FormStatus, children: ChildrenFn) -> impl IntoView {
    let children: ChildrenFn = if ui().is_viewer {
        Arc::new(move || {
            view! { <fieldset class="contents" disabled>{children()}</fieldset> }.into_any()
        })
    } else {
        children
    };
    view! {
        <WhenLoaded is_loaded=status.is_loaded.into() failure=status.load_failure.into() children />
    }
}

/// Switches a form to showing its secrets, and back. The form's source must follow `revealed`.
#[component]
pub fn RevealButton<T: FormValue + Default>(
    form: Form<T>,
    revealed: RwSignal<bool>,
) -> impl IntoView {
    let job = Job::new();
    let toggle = move || {
        job.start(async move {
            // Up to date first, so that nothing but the spelling differs.
            let switched = async {
                form.reload().await?;
                revealed.update(|revealed| *revealed = !*revealed);
                form.reload().await
            };
            let _ = switched.await.inspect_err(saving::report);
        });
    };
    move || {
        let (icon, label) = if revealed.get() {
            (icons::LuEyeOff, t("Hide secrets", "隐藏密钥"))
        } else {
            (icons::LuEye, t("Reveal secrets", "显示密钥"))
        };
        view! { <Button look=Look::Quiet icon label on_click=toggle /> }
    }
}
