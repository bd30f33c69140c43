use model::{Run, Timestamp};

use crate::sketch::{self, Detail, Escaped, Figure, Point};

/// The Run as the page draws it, in the light theme and with the font inside.
#[cfg(feature = "ssr")]
pub fn svg(run: &Run) -> String {
    svg_of(run, &Figure::new(run, sketch::LayoutJob::of(run).solve()), &style())
}

/// A browser asks for it when it exports, rather than carry the font twice.
#[cfg(feature = "ssr")]
pub(crate) fn style() -> String {
    use base64::{Engine, engine::general_purpose::STANDARD};

    super::with_colours(&format!(
        "@font-face{{font-family:'Patrick Hand';src:url(data:font/woff2;base64,{})}}\n\
         .backdrop{{fill:var(--paper)}}\n{}",
        STANDARD.encode(include_bytes!("../../../style/fonts/patrick-hand.woff2")),
        include_str!("../../../style/drawing.css"),
    ))
}

pub(crate) fn svg_of(run: &Run, figure: &Figure, style: &str) -> String {
    let bounds = figure.bounds().grown(Point::new(16.0, 16.0));
    let ((x, y), (width, height)) = (bounds.low.into(), bounds.size().into());
    // A file has no clock, so a running task shows no duration.
    let graph = sketch::graph(run, figure, |_| Detail::Full, 1.0, Timestamp::default());
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" class="graph" viewBox="{x} {y} {width} {height}" width="{width}" height="{height}">
<title>{}</title>
<style>{}</style>
<rect class="backdrop" x="{x}" y="{y}" width="{width}" height="{height}"/>
{graph}
</svg>
"#,
        Escaped(&run.info.objective),
        Escaped(style),
    )
}
