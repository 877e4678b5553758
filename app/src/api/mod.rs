//! The routes of `/api/v1` that the pages use, each with the type of its body and of its answer.

mod request;

use gloo_net::http::Method;
use model::api::{
    Activity, Answer, Approval, Attach, CallAnswer, CallArguments, CallProgress, CatalogPage,
    ClientChange, ClientRow, Confirmation, ConnectRequest, ConsentRequest, Costs, DirectService,
    Export, ExportRequest, FileDiff, FileText, History, Invitation, Joined, KeyRow, NewKey,
    NewSecret, Person, PersonRow, Position, Preview, Progress, Role, RoleChange, RoutingRequest,
    RoutingStatus, Saved, SecretMove, SecretMoved, SecretRow, ServiceLog, ServiceStatus,
    SettingsForm, SignIn, SignInPage, SignInRow, Source, Sparklines, State, TestResult, ToolChange,
    ToolPage, ToolSwitch, Verdict,
};
use model::draft::MergePatch;
use model::forms::{ClientForm, ServiceForm};
use model::{Address, Alerts, ExactJson, File};
pub use request::{Outgoing, Request, Tagged, unreachable};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::links::{encode, href, with_query};

pub fn state() -> Request<State> {
    Request::new(Method::GET, "/state")
}

pub fn sign_in(token: String) -> Request<()> {
    Request::new(Method::POST, "/session").body(&SignIn { token })
}

pub fn sign_out() -> Request<()> {
    Request::new(Method::DELETE, "/session")
}

pub fn own_person() -> Request<Person> {
    Request::new(Method::GET, "/session")
}

pub fn join(token: String) -> Request<Joined> {
    Request::new(Method::POST, "/invitation").body(&SignIn { token })
}

// The team

pub fn people() -> Request<Vec<PersonRow>> {
    Request::new(Method::GET, "/people")
}

pub fn invite(person: &Person) -> Request<Invitation> {
    Request::new(Method::POST, "/people").body(person)
}

pub fn invite_again(name: &str) -> Request<Invitation> {
    Request::new(Method::POST, format!("/people/{}/invitation", encode(name)))
}

pub fn set_role(name: &str, role: Role) -> Request<()> {
    Request::new(Method::PATCH, format!("/people/{}", encode(name))).body(&RoleChange { role })
}

pub fn remove_person(name: &str) -> Request<()> {
    Request::new(Method::DELETE, format!("/people/{}", encode(name)))
}

pub fn sign_ins() -> Request<Vec<SignInRow>> {
    Request::new(Method::GET, "/sign-ins")
}

pub fn end_sign_in(id: &str) -> Request<()> {
    Request::new(Method::DELETE, format!("/sign-ins/{id}"))
}

// Services

pub fn service(address: &Address) -> Request<ServiceForm> {
    of_service(Method::GET, address, "")
}

pub fn reveal_service(address: &Address) -> Request<ServiceForm> {
    of_service(Method::POST, address, "/reveal")
}

pub fn example_service() -> Request<ServiceForm> {
    Request::new(Method::GET, "/example-service")
}

pub fn add_service(form: &ServiceForm) -> Request<Saved> {
    Request::new(Method::POST, "/services").body(form)
}

pub fn patch_service(address: &Address, patch: &MergePatch) -> Request<Saved> {
    of_service(Method::PATCH, address, "").body(patch)
}

pub fn delete_service(address: &Address, keep_heading: bool) -> Request<Saved> {
    of_service(Method::DELETE, address, "").query("keep_heading", keep_heading)
}

pub fn move_service(address: &Address, to: usize) -> Request<Saved> {
    of_service(Method::POST, address, "/move").body(&Position { to })
}

pub fn test_service(form: &ServiceForm) -> Request<TestResult> {
    Request::new(Method::POST, "/connection-test").body(form)
}

pub fn restart_service(address: &Address) -> Request<()> {
    of_service(Method::POST, address, "/restart")
}

pub fn service_status(address: &Address) -> Request<ServiceStatus> {
    of_service(Method::GET, address, "/status")
}

pub fn service_log(address: &Address, after: u64) -> Request<ServiceLog> {
    of_service(Method::GET, address, "/log").query("after", after)
}

pub fn start_service_sign_in(address: &Address, return_to: &str) -> Request<SignInPage> {
    of_service(Method::POST, address, "/sign-in").query("return_to", return_to)
}

pub fn remove_service_sign_in(address: &Address) -> Request<()> {
    of_service(Method::DELETE, address, "/sign-in")
}

pub fn attach_settings(address: &Address, settings: String) -> Request<Saved> {
    of_service(Method::POST, address, "/attach").body(&Attach { settings })
}

pub fn discard_settings(name: &str) -> Request<Saved> {
    Request::new(
        Method::DELETE,
        format!("/orphaned-settings/{}", encode(name)),
    )
}

/// The name goes in the query, because browsers and proxies rewrite a path that holds `/` or `..`.
fn of_service<T: DeserializeOwned + 'static>(
    method: Method,
    address: &Address,
    action: &str,
) -> Request<T> {
    let request = Request::new(method, format!("/services/-{action}"));
    request
        .query("service", &address.name)
        .query_if("entry", address.entry.as_ref())
}

// Tools

/// Narrowed by the query parameters `service`, `search`, `name`, `key`, `offset` and `limit`.
pub fn tools() -> Request<ToolPage> {
    Request::new(Method::GET, "/tools")
}

pub fn switch_tools(address: &Address, switch: &ToolSwitch) -> Request<Saved> {
    of_service(Method::POST, address, "/tools").body(switch)
}

pub fn tool_changes(address: &Address) -> Request<Vec<ToolChange>> {
    of_service(Method::GET, address, "/changes")
}

pub fn approve_tool_changes(address: &Address, fingerprints: Vec<String>) -> Request<()> {
    of_service(Method::POST, address, "/changes").body(&Approval { fingerprints })
}

/// Prompts, resources and templates, in whatever shape their services gave them.
pub fn offers() -> Request<ExactJson> {
    Request::new(Method::GET, "/offers")
}

#[derive(Clone, Serialize)]
#[serde(tag = "method", content = "params")]
pub enum Call {
    #[serde(rename = "tools/call")]
    Tool { name: String, arguments: ExactJson },
    #[serde(rename = "prompts/get")]
    Prompt { name: String, arguments: ExactJson },
    #[serde(rename = "resources/read")]
    Resource { uri: String },
}

pub fn call(id: &str, call: &Call) -> Request<ExactJson> {
    Request::new(Method::POST, format!("/calls/{id}")).body(call)
}

pub fn call_progress(id: &str) -> Request<Option<CallProgress>> {
    Request::new(Method::GET, format!("/calls/{id}"))
}

pub fn answer_question(id: &str, answer: &Answer) -> Request<()> {
    Request::new(Method::POST, format!("/questions/{id}")).body(answer)
}

pub fn waiting_call(id: &str) -> Request<CallArguments> {
    Request::new(Method::GET, format!("/waiting-calls/{id}"))
}

pub fn answer_waiting_call(id: &str, verdict: Verdict) -> Request<()> {
    Request::new(Method::POST, format!("/waiting-calls/{id}")).body(&CallAnswer { verdict })
}

// Secrets

pub fn secrets() -> Request<Vec<SecretRow>> {
    Request::new(Method::GET, "/secrets")
}

pub fn set_secret(name: &str, secret: &NewSecret) -> Request<()> {
    Request::new(Method::PUT, format!("/secrets/{}", encode(name))).body(secret)
}

pub fn remove_secret(secret: &SecretRow) -> Request<()> {
    Request::new(Method::DELETE, format!("/secrets/{}", secret.name))
        .query_if("key", secret.key.as_ref())
}

pub fn move_to_secret(address: &Address, wanted: &SecretMove) -> Request<SecretMoved> {
    of_service(Method::POST, address, "/secrets").body(wanted)
}

// Settings and keys

pub fn client() -> Request<ClientForm> {
    Request::new(Method::GET, "/mcp")
}

pub fn patch_client(patch: &MergePatch) -> Request<Saved> {
    Request::new(Method::PATCH, "/mcp").body(patch)
}

pub fn settings() -> Request<SettingsForm> {
    Request::new(Method::GET, "/settings")
}

pub fn patch_settings(patch: &MergePatch) -> Request<Saved> {
    Request::new(Method::PATCH, "/settings").body(patch)
}

pub fn keys() -> Request<Vec<KeyRow>> {
    Request::new(Method::GET, "/keys")
}

pub fn create_key(key: &KeyRow) -> Request<NewKey> {
    Request::new(Method::POST, "/keys").body(key)
}

pub fn patch_key(name: &str, patch: &MergePatch) -> Request<Saved> {
    Request::new(Method::PATCH, format!("/keys/{}", encode(name))).body(patch)
}

pub fn revoke_key(name: &str) -> Request<Saved> {
    Request::new(Method::DELETE, format!("/keys/{}", encode(name)))
}

/// `request` is the query with which a client sent the browser here.
pub fn consent_request(request: &str) -> Request<ConsentRequest> {
    Request::new(Method::GET, "/consent").query("request", request)
}

pub fn allow_client(request: &str, key: &KeyRow) -> Request<SignInPage> {
    Request::new(Method::POST, "/consent")
        .query("request", request)
        .body(key)
}

pub fn deny_client(request: &str) -> Request<SignInPage> {
    Request::new(Method::DELETE, "/consent").query("request", request)
}

pub fn test_alerts(alerts: &Alerts) -> Request<()> {
    Request::new(Method::POST, "/alerts/test").body(alerts)
}

// Clients on the console's machine

pub fn clients() -> Request<Vec<ClientRow>> {
    Request::new(Method::GET, "/clients")
}

pub fn connect_client(id: &str, wanted: &ConnectRequest) -> Request<ClientChange> {
    Request::new(Method::POST, format!("/clients/{id}/connection")).body(wanted)
}

pub fn disconnect_client(id: &str) -> Request<ClientChange> {
    Request::new(Method::DELETE, format!("/clients/{id}/connection"))
}

// Records

pub fn activity(filter: &[(&str, String)]) -> Request<Activity> {
    Request::new(Method::GET, filtered("/activity", filter))
}

/// Returns an address for a link, since the browser should save the file as it arrives.
pub fn activity_csv(filter: &[(&str, String)], is_chinese: bool) -> String {
    let path = filtered("/api/v1/activity.csv", filter);
    href(&with_query(&path, "chinese", &is_chinese.to_string()))
}

fn filtered(path: &str, filter: &[(&str, String)]) -> String {
    let add = |path: String, (name, value): &(&str, String)| with_query(&path, name, value);
    filter.iter().fold(path.to_owned(), add)
}

pub fn costs() -> Request<Costs> {
    Request::new(Method::GET, "/costs")
}

pub fn sparklines() -> Request<Sparklines> {
    Request::new(Method::GET, "/activity/sparklines")
}

pub fn history() -> Request<History> {
    Request::new(Method::GET, "/history")
}

pub fn version_diff(id: u64) -> Request<Vec<FileDiff>> {
    Request::new(Method::GET, format!("/history/{id}"))
}

pub fn restore(id: u64) -> Request<Saved> {
    Request::new(Method::POST, format!("/history/{id}/restore"))
}

pub fn text(file: File) -> Request<FileText> {
    of_file(Method::GET, "/toml", file)
}

pub fn reveal_text(file: File) -> Request<FileText> {
    of_file(Method::POST, "/toml/reveal", file)
}

pub fn put_text(file: File, text: &FileText) -> Request<Saved> {
    of_file(Method::PUT, "/toml", file).body(text)
}

fn of_file<T: DeserializeOwned + 'static>(method: Method, path: &str, file: File) -> Request<T> {
    let name = match file {
        File::Config => "config",
        File::Settings => "settings",
        File::Services => "services",
    };
    Request::new(method, path).query("file", name)
}

// MaiBot

pub fn routing() -> Request<RoutingStatus> {
    Request::new(Method::GET, "/maibot")
}

pub fn route_maibot(address: Option<String>) -> Request<Saved> {
    Request::new(Method::POST, "/maibot").body(&RoutingRequest { address })
}

pub fn unroute_maibot() -> Request<Saved> {
    Request::new(Method::DELETE, "/maibot")
}

pub fn adopt(service: &DirectService) -> Request<Saved> {
    Request::new(Method::POST, "/maibot/adopt").body(service)
}

// Import and export

pub fn preview_import(source: &Source) -> Request<Preview> {
    Request::new(Method::POST, "/imports").body(source)
}

pub fn confirm_import(id: &str, chosen: &Confirmation) -> Request<Saved> {
    Request::new(Method::POST, format!("/imports/{id}")).body(chosen)
}

pub fn download_progress() -> Request<Progress> {
    Request::new(Method::GET, "/download")
}

pub fn catalog(search: &str, cursor: Option<&str>) -> Request<CatalogPage> {
    Request::new(Method::GET, "/catalog")
        .query("search", search)
        .query_if("cursor", cursor)
}

pub fn export(wanted: &ExportRequest) -> Request<Export> {
    Request::new(Method::POST, "/export").body(wanted)
}
