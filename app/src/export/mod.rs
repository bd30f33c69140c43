//! A Run as a file that stands alone, for the page and `orca-dag export`.

mod mermaid;
mod svg;

pub use mermaid::mermaid;
#[cfg(feature = "ssr")]
pub(crate) use svg::style;
#[cfg(feature = "ssr")]
pub use svg::svg;
pub(crate) use svg::svg_of;

/// The light value of each colour in the theme, which writes them as `--name: light-dark(a, b);`.
fn palette() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("../../../style/theme.css").lines().filter_map(|line| {
        let (name, values) = line.trim().split_once(": light-dark(")?;
        Some((name, values.split_once(',')?.0))
    })
}

/// `css` with the theme's colours written out, since few programs besides browsers know `var()`.
fn with_colours(css: &str) -> String {
    palette().fold(css.to_owned(), |css, (name, value)| css.replace(&format!("var({name})"), value))
}
