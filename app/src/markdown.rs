//! Markdown from plans and agents, which nobody vouches for.

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html};

use crate::sketch::Escaped;

/// HTML in which raw HTML is shown as text, an image is only a link to it, and links lead only to
/// the web or to mail.
pub fn render(source: &str) -> String {
    let mut open_links = Vec::new();
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let events = Parser::new_ext(source, options).map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        // Results are often a program's output, where a new line means a new line.
        Event::SoftBreak => Event::HardBreak,
        Event::TaskListMarker(done) => Event::Text(if done { "☑ " } else { "☐ " }.into()),
        Event::Start(Tag::Heading { .. }) => Event::Html("<h4>".into()),
        Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H4)),
        // Alignment is written as an inline style, which the page's policy forbids.
        Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
        Event::Start(
            Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
        ) => {
            let scheme = if link_type == LinkType::Email { "mailto:" } else { "" };
            let (open, close) = link(&format!("{scheme}{dest_url}"));
            open_links.push(close);
            Event::InlineHtml(open.into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            Event::InlineHtml(open_links.pop().unwrap_or_default().into())
        }
        other => other,
    });
    let mut out = String::new();
    html::push_html(&mut out, events);
    out
}

/// What goes before and after the text of a link to `address`.
fn link(address: &str) -> (String, &'static str) {
    if !["https://", "http://", "mailto:"].iter().any(|scheme| address.starts_with(scheme)) {
        return (String::new(), "");
    }
    (format!(r#"<a href="{}" target="_blank" rel="noreferrer">"#, Escaped(address)), "</a>")
}

#[cfg(test)]
mod tests {
    use super::render;

    #[test]
    fn nothing_runs_or_loads() {
        let cases = [
            ("**bold** <b onclick=x>", "<p><strong>bold</strong> &lt;b onclick=x&gt;</p>"),
            ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
            ("[a](javascript:x) [b](JAVASCRIPT:x) [c](/api/x) [d](data:x)", "<p>a b c d</p>"),
            (
                "![chart](https://example.com/\"x.png)",
                r#"<p><a href="https://example.com/&quot;x.png" target="_blank" rel="noreferrer">chart</a></p>"#,
            ),
        ];
        for (source, expected) in cases {
            assert_eq!(render(source).trim(), expected);
        }
    }
}
