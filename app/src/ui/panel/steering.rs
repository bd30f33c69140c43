//! What a person can do to a live conversation.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use leptos::{
    ev::{KeyboardEvent, SubmitEvent},
    html::Input,
    prelude::*,
    task::spawn_local,
};
use model::{Conversation, Image, McpServer, Steer};
use web_sys::HtmlInputElement;

use super::Subject;
use crate::api::{self, Failure};

pub fn controls(subject: Subject) -> AnyView {
    let conversation = subject.watch(|run, at| run.task(at).live_attempt()?.conversation.clone());
    let is_live = Memo::new(move |_| conversation.read().is_some());
    // A lane that has ended takes a message as its next turn.
    let is_lane = subject.board.run.read_untracked().lane.is_some();
    let listens = Memo::new(move |_| is_lane || is_live.get());
    let settings = move || conversation.get().map(|now| settings(subject, *now));
    (move || listens.get().then(|| view! { {follow_up(subject, is_live)} {settings} })).into_any()
}

async fn deliver(subject: Subject, steer: Result<Steer, Failure>) -> bool {
    let (board, Some(task)) = (subject.board, subject.id.try_get_value()) else { return false };
    let sent = async { api::steer_agent(board.id(), task, steer?).await };
    sent.await.map_err(|failure| board.session.report(failure)).is_ok()
}

fn send(subject: Subject, steer: Steer) {
    spawn_local(async move { _ = deliver(subject, Ok(steer)).await });
}

async fn read_images(picker: &HtmlInputElement) -> Result<Vec<Image>, Failure> {
    let mut images = Vec::new();
    for file in
        picker.files().into_iter().flat_map(|files| (0..).map_while(move |place| files.get(place)))
    {
        let unreadable = |_| Failure::new(format!("{} cannot be read", file.name()));
        let buffer =
            wasm_bindgen_futures::JsFuture::from(file.array_buffer()).await.map_err(unreadable)?;
        let data = BASE64_STANDARD.encode(js_sys::Uint8Array::new(&buffer).to_vec());
        images.push(Image { mime_type: file.type_(), data });
    }
    Ok(images)
}

fn follow_up(subject: Subject, is_live: Memo<bool>) -> AnyView {
    let (typed, picker) = (RwSignal::new(String::new()), NodeRef::<Input>::new());
    let submit = move |event: &web_sys::Event| {
        event.prevent_default();
        let (text, Some(picker)) = (typed.get_untracked(), picker.get_untracked()) else { return };
        spawn_local(async move {
            let steer = read_images(&picker).await.map(|images| Steer::FollowUp { text, images });
            if deliver(subject, steer).await {
                typed.try_set(String::new());
                picker.set_value("");
            }
        });
    };
    let pressed = move |key: KeyboardEvent| {
        if key.key() == "Enter" && !key.shift_key() && !key.is_composing() {
            submit(&key);
        }
    };
    view! {
        <form class="steering" aria-label="Follow-up" on:submit=move |event| submit(&event)>
            <textarea aria-label="Message" placeholder="Tell the agent something" prop:value=typed on:input=move |event| typed.set(event_target_value(&event)) on:keydown=pressed></textarea>
            <input type="file" hidden=move || !is_live.get() aria-label="Images" accept="image/png,image/jpeg,image/gif,image/webp" multiple node_ref=picker />
            <div class="row">
                <button type="submit" class="button go">"Send"</button>
                <button type="button" class="button halt" hidden=move || !is_live.get() on:click=move |_| send(subject, Steer::Interrupt)>"Interrupt"</button>
                <button type="button" class="button" hidden=move || !is_live.get() on:click=move |_| send(subject, Steer::Afresh)>"Start afresh"</button>
            </div>
        </form>
    }
    .into_any()
}

fn settings(
    subject: Subject,
    Conversation { model, models, servers, .. }: Conversation,
) -> AnyView {
    let option = |name: String| {
        let is_current = model.as_ref() == Some(&name);
        view! { <option value=name.clone() selected=is_current>{name.clone()}</option> }
    };
    let models = (!models.is_empty()).then(|| {
        view! {
            <label class="row">
                "Model now"
                <select on:change=move |event| send(subject, Steer::Model(event_target_value(&event)))>
                    {models.into_iter().map(option).collect_view()}
                </select>
            </label>
        }
    });
    let connected = move |name: String| {
        let label = format!("Disconnect {name}");
        view! { <button type="button" class="button" on:click=move |_| send(subject, Steer::Disconnect(name.clone()))>{label}</button> }
    };
    let (name, command) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let connect = move |event: SubmitEvent| {
        event.prevent_default();
        let server = McpServer {
            name: name.get_untracked().trim().to_owned(),
            command: "/bin/sh".to_owned(),
            args: vec!["-c".to_owned(), command.get_untracked()],
            env: Default::default(),
        };
        send(subject, Steer::Connect(server));
    };
    view! {
        {models}
        <details open=!servers.is_empty()>
            <summary>"MCP servers"</summary>
            <form class="steering" aria-label="MCP servers" on:submit=connect>
                <input aria-label="Name" placeholder="Name" required prop:value=name on:input=move |event| name.set(event_target_value(&event)) />
                <input aria-label="Command" placeholder="The shell command that starts it" required prop:value=command on:input=move |event| command.set(event_target_value(&event)) />
                <div class="row">
                    <button type="submit" class="button">"Connect"</button>
                    {servers.iter().cloned().map(connected).collect_view()}
                </div>
            </form>
        </details>
    }
    .into_any()
}
