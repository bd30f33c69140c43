//! Small things that only a browser can do. Call them from effects and event handlers, which never
//! run on the server.

use leptos::prelude::{document, request_animation_frame, window};
use model::{RunId, TaskId};
use wasm_bindgen::{JsCast, closure::Closure, convert::FromWasmAbi};
use web_sys::{AddEventListenerOptions, Element, EventTarget, HtmlElement, Storage};

use crate::sketch::{Point, Rect};

fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

pub fn stored(slot: &str) -> Option<String> {
    storage()?.get_item(slot).ok()?
}

pub fn store(slot: &str, value: &str) {
    if let Some(storage) = storage() {
        let _ = storage.set_item(slot, value);
    }
}

pub fn matches_media(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|list| list.matches())
}

pub fn prefers_stillness() -> bool {
    matches_media("(prefers-reduced-motion: reduce)")
}

/// Milliseconds since the page began to load.
pub fn elapsed() -> f64 {
    window().performance().map_or(0.0, |clock| clock.now())
}

/// Listens for as long as the page lives. The handler may prevent the default.
pub fn listen<E: FromWasmAbi + 'static>(
    target: &EventTarget,
    event: &str,
    handler: impl Fn(E) + 'static,
) {
    let options = AddEventListenerOptions::new();
    options.set_passive(false);
    let handler = Closure::<dyn Fn(E)>::new(handler).into_js_value();
    let _ = target.add_event_listener_with_callback_and_add_event_listener_options(
        event,
        handler.unchecked_ref(),
        &options,
    );
}

/// The element that an event happened in, or its nearest ancestor, that matches `selector`.
pub fn target_within(event: &web_sys::Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

/// A descendant that our own markup is known to have.
pub fn part(parent: &Element, selector: &str) -> Element {
    parent.query_selector(selector).ok().flatten().expect("the markup has this part")
}

pub fn children(parent: &Element) -> impl Iterator<Item = Element> + use<> {
    std::iter::successors(parent.first_element_child(), Element::next_element_sibling)
}

/// The descendants that match `selector` now.
pub fn all(parent: &Element, selector: &str) -> impl Iterator<Item = Element> + use<> {
    let found = parent.query_selector_all(selector).ok();
    (0..).map_while(move |place| Some(found.as_ref()?.get(place)?.unchecked_into()))
}

/// The key goes into a field, and so is no shortcut.
pub fn is_typing(event: &web_sys::Event) -> bool {
    target_within(event, "input:not([type=checkbox], [type=range]), textarea, select").is_some()
}

pub fn set_attribute(element: &Element, name: &str, value: &str) {
    let _ = element.set_attribute(name, value);
}

pub fn set_flag(element: &Element, name: &str, on: bool) {
    let _ = element.toggle_attribute_with_force(name, on);
}

/// Goes through the style object, as the page's policy forbids `style` attributes.
pub fn set_style(element: &Element, property: &str, value: &str) {
    let _ = element.unchecked_ref::<HtmlElement>().style().set_property(property, value);
}

/// Puts an absolutely placed element over `area` of its parent.
pub fn cover(element: &Element, area: Rect) {
    let (width, height) = area.size().into();
    set_style(element, "width", &format!("{width}px"));
    set_style(element, "height", &format!("{height}px"));
    shift(element, area.low);
}

pub fn shift(element: &Element, to: Point) {
    let (x, y) = to.into();
    set_style(element, "transform", &format!("translate({x}px,{y}px)"));
}

pub fn screen_box(element: &Element) -> Rect {
    let at = element.get_bounding_client_rect();
    Rect::new(Point::new(at.x(), at.y()), Point::new(at.width(), at.height()))
}

pub fn focus(element: &Element) {
    let options = web_sys::FocusOptions::new();
    options.set_prevent_scroll(true);
    let _ = element.unchecked_ref::<HtmlElement>().focus_with_options(&options);
}

/// Waits a frame, for an element that a change of state is about to bring.
pub fn focus_soon(selector: &'static str) {
    request_animation_frame(|| {
        document().query_selector(selector).ok().flatten().inspect(focus);
    });
}

pub fn download(name: &str, media_type: &str, text: &str) {
    if let Ok(link) = document().create_element("a") {
        set_attribute(&link, "href", &format!("data:{media_type};charset=utf-8,{}", encoded(text)));
        set_attribute(&link, "download", name);
        link.unchecked_ref::<HtmlElement>().click();
    }
}

pub fn copy(text: &str) {
    let _ = window().navigator().clipboard().write_text(text);
}

pub fn go_to(path: &str) {
    let _ = window().location().set_href(path);
}

/// Changes the address shown, without loading anything or adding to the history.
pub fn show_address(path: &str) {
    if let Ok(history) = window().history() {
        let _ = history.replace_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(path));
    }
}

pub fn encoded(text: &str) -> String {
    js_sys::encode_uri_component(text).into()
}

/// The path of a Run's page, or of one of its tasks.
pub fn path_of(run: &RunId, task: Option<&TaskId>) -> String {
    let query = task.map(|task| format!("?task={}", encoded(task.as_str())));
    format!("/runs/{}{}", encoded(run.as_str()), query.unwrap_or_default())
}

pub fn on_resize(element: &Element, handler: impl Fn() + 'static) {
    let handler = Closure::<dyn Fn()>::new(handler).into_js_value();
    if let Ok(observer) = web_sys::ResizeObserver::new(handler.unchecked_ref()) {
        observer.observe(element);
    }
}

/// The focus got where it is by keyboard.
pub fn is_focus_visible() -> bool {
    document().query_selector(":focus-visible").is_ok_and(|found| found.is_some())
}
