//! `export`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use model::RunId;
use serde::Serialize;
use serde_json::json;

use super::Context;

#[derive(Args)]
pub struct Options {
    run: RunId,
    #[arg(long, value_enum, default_value = "mermaid")]
    format: Format,
}

#[derive(Clone, Copy, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Format {
    Mermaid,
    Svg,
}

pub fn export(context: &Context, options: &Options) -> Result<()> {
    let run = context.client()?.run(&options.run)?;
    let text = match options.format {
        Format::Mermaid => app::export::mermaid(&run),
        Format::Svg => app::export::svg(&run),
    };
    let json = json!({ "runId": run.id(), "format": options.format, "text": text });
    context.out.result(&json, || text.trim_end().to_owned());
    Ok(())
}
