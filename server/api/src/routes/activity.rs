//! Routes for the record of calls and events.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::response::IntoResponse;
use futures::{StreamExt, stream};
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use model::api::{
    Activity, CallRecord, Costs, EntryKind, Failure, Outcome, Role, Span, Sparklines,
};
use model::{Choice, Code, File, Language, Message, now_ms};
use record::{Filter, Period, Record};
use serde::Deserialize;
use utoipa::IntoParams;

use super::extract::Params;
use super::{App, csv};
use crate::Console;
use crate::Visitor;
use crate::error::{Reply, invalid_field};

const SPARKLINE_MINUTES: usize = 20;
const MOST_ROWS: usize = 5000;

/// An empty value narrows nothing.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct FilterParams {
    /// `hour`, `day`, `month` or `all`. Without it the figures are the last hour's, and the rows go on further back.
    span: String,
    /// Sign-ins, approvals, changes of state and alerts, instead of calls.
    events: bool,
    /// An `EntryKind`.
    kind: String,
    service: String,
    /// A client key's name, or for events a person's.
    key: String,
    /// An `Outcome`.
    outcome: String,
    /// A part of its name.
    tool: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PageParams {
    /// The `next` of the page before.
    #[param(format = "uint64")]
    before: Option<u64>,
    /// Absent means 100. At most 5,000 are given.
    limit: Option<usize>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportParams {
    /// Word the reasons in Chinese.
    #[serde(default)]
    chinese: bool,
}

/// A page of calls or events, and the sums of all that pass the filter.
#[utoipa::path(get, path = "/api/v1/activity", params(FilterParams, PageParams), responses((status = 200, body = Activity)))]
pub async fn get_activity(
    State(app): State<App>,
    visitor: Visitor,
    Params(filter): Params<FilterParams>,
    Params(page): Params<PageParams>,
) -> Reply<Json<Activity>> {
    let (filter, period) = filter.read(&app)?;
    let before = page.before.unwrap_or(u64::MAX);
    let most = page.limit.unwrap_or(100).min(MOST_ROWS);
    let read = move |record: &Record| record.activity(&filter, period, before, most);
    let mut activity = from_record(&app, read).await?;
    keep_to_role(&mut activity.calls, visitor.person.role);
    Ok(Json(activity))
}

/// Every call or event that passes the filter, newest first, without arguments or results.
#[utoipa::path(get, path = "/api/v1/activity.csv", params(FilterParams, ExportParams), responses((status = 200, content_type = "text/csv", body = String)))]
pub async fn export_activity(
    State(app): State<App>,
    visitor: Visitor,
    Params(filter): Params<FilterParams>,
    Params(params): Params<ExportParams>,
) -> Reply<impl IntoResponse> {
    let (filter, _) = filter.read(&app)?;
    let language = if params.chinese {
        Language::Chinese
    } else {
        Language::English
    };
    let role = visitor.person.role;
    let pages = stream::try_unfold(u64::MAX, move |before| {
        let (app, filter) = (app.clone(), filter.clone());
        let page = move |record: &Record| {
            let mut rows = record.rows(&filter, before, MOST_ROWS)?;
            keep_to_role(&mut rows, role);
            Ok(rows
                .last()
                .map(|last| (csv::lines(&rows, language), last.id)))
        };
        async move { from_record(&app, page).await }
    });
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8"),
        (CONTENT_DISPOSITION, "attachment; filename=\"activity.csv\""),
    ];
    let heading = stream::iter([Ok(csv::HEADING.into())]);
    Ok((headers, Body::from_stream(heading.chain(pages))))
}

/// Apart from the state, so that calls do not change its ETag.
#[utoipa::path(get, path = "/api/v1/activity/sparklines", responses((status = 200, body = Sparklines)))]
pub async fn get_sparklines(State(app): State<App>) -> Reply<Json<Sparklines>> {
    let period = Period::minutes(SPARKLINE_MINUTES, now_ms());
    let services = from_record(&app, move |record| record.calls_by_service(period)).await?;
    Ok(Json(Sparklines { services }))
}

/// Each service's memory and share of an agent's list, and when its tools were last used.
#[utoipa::path(get, path = "/api/v1/costs", responses((status = 200, body = Costs)))]
pub async fn get_costs(State(app): State<App>) -> Reply<Json<Costs>> {
    let costs = app.console.blocking(Console::costs).await?;
    Ok(Json(costs.map_err(unavailable)?))
}

impl FilterParams {
    fn read(self, app: &App) -> Result<(Filter, Period), Failure> {
        let span: Option<Span> = choice("span", &self.span)?;
        let kind: Option<EntryKind> = choice("kind", &self.kind)?;
        let keep_days = app.console.hub.record().keep_days();
        let period = Period::of(span.unwrap_or_default(), keep_days, now_ms());
        let filter = Filter {
            events: self.events || kind.is_some_and(EntryKind::is_event),
            kind,
            key: self.key,
            service: self.service,
            outcome: choice::<Outcome>("outcome", &self.outcome)?,
            name: self.tool,
            since: span.map_or(0, |_| period.start),
        };
        Ok((filter, period))
    }
}

/// A viewer sees no arguments or results, and a tool's error is a result.
fn keep_to_role(calls: &mut [CallRecord], role: Role) {
    for call in calls.iter_mut().filter(|_| role == Role::Viewer) {
        call.arguments = None;
        call.result = None;
        if call.outcome == Outcome::ToolError {
            call.reason = Some(Code::ToolSaidHidden.into());
        }
    }
}

fn choice<T: Choice>(name: &str, word: &str) -> Result<Option<T>, Failure> {
    let choice = T::from_word(word);
    if choice.is_none() && !word.is_empty() {
        let words: Vec<_> = T::ALL.iter().map(|choice| choice.word()).collect();
        let reason = Code::ExpectedChoice.with("choices", words.join(", "));
        return Err(invalid_field(File::Config, format!("?{name}"), reason));
    }
    Ok(choice)
}

async fn from_record<T: Send + 'static>(
    app: &App,
    read: impl FnOnce(&Record) -> Result<T, Message> + Send + 'static,
) -> Result<T, Failure> {
    let reading = app.console.blocking(|console| read(console.hub.record()));
    reading.await?.map_err(unavailable)
}

fn unavailable(reason: Message) -> Failure {
    Failure::new(503, reason)
}
