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
    #[arg(long, value_enum, default_value = "plan")]
    format: Format,
}

#[derive(Clone, Copy, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Format {
    /// YAML that `apply` takes
    Plan,
    Mermaid,
    Svg,
}

pub fn export(context: &Context, options: &Options) -> Result<()> {
    let run = context.client()?.run(&options.run)?;
    let text = match options.format {
        Format::Plan => {
            for gate in plan::extra_gates(&run) {
                context
                    .out
                    .warn(format!("a task in a plan has one gate, so this is left out: {gate}"));
            }
            if context.out.json {
                context.out.print_json(&plan::document(&plan::export(&run)));
                return Ok(());
            }
            plan::export_file(&run)
        }
        Format::Mermaid => app::export::mermaid(&run),
        Format::Svg => app::export::svg(&run),
    };
    let json = json!({ "runId": run.id(), "format": options.format, "text": text });
    context.out.result(&json, || text.trim_end().to_owned());
    Ok(())
}
