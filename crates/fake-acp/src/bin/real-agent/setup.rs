//! How each agent is pointed at another model server.

use std::{fs, io, path::PathBuf};

use serde_json::json;

/// Writes the agent's settings under `$HOME`, and returns the variables that it needs.
pub fn point_at(agent: &str, url: &str) -> io::Result<Vec<(&'static str, String)>> {
    let owned = |pairs: &[(&'static str, &str)]| {
        pairs.iter().map(|&(name, value)| (name, value.to_owned())).collect()
    };
    Ok(match agent {
        "claude" => owned(&[
            ("ANTHROPIC_BASE_URL", url),
            ("ANTHROPIC_API_KEY", "dummy"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_MAX_RETRIES", "0"),
            ("ENABLE_TOOL_SEARCH", "false"),
        ]),
        "codex" => {
            // With a model of its catalogue it offers other tools.
            let config = format!(
                r#"model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.mock = {{ name = "mock", base_url = "{url}/v1", wire_api = "responses", env_key = "MOCK_API_KEY", request_max_retries = 0, stream_max_retries = 0 }}
"#
            );
            write(".codex/config.toml", &config)?;
            owned(&[("MOCK_API_KEY", "dummy"), ("NO_BROWSER", "1")])
        }
        "opencode" => {
            let provider = json!({
                "npm": "@ai-sdk/openai-compatible",
                "options": { "baseURL": format!("{url}/v1"), "apiKey": "dummy" },
                "models": { "m1": { "limit": { "context": 100_000, "output": 4000 } } },
            });
            let config = json!({ "model": "mock/m1", "enabled_providers": ["mock"], "provider": { "mock": provider } });
            owned(&[
                ("OPENCODE_CONFIG_CONTENT", &config.to_string()),
                ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
                ("npm_config_offline", "true"),
            ])
        }
        "gemini" => {
            let settings = json!({
                "security": { "auth": { "selectedType": "gemini-api-key" } },
                "privacy": { "usageStatisticsEnabled": false },
                "general": { "enableAutoUpdate": false },
            });
            write(".gemini/settings.json", &settings.to_string())?;
            owned(&[
                ("GOOGLE_GEMINI_BASE_URL", url),
                ("GEMINI_API_KEY", "dummy"),
                ("GEMINI_MODEL", "gemini-2.5-pro"),
                ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
            ])
        }
        "kimi" => {
            let config = format!(
                r#"default_model = "m1"
providers.mock = {{ type = "openai", base_url = "{url}/v1", api_key = "dummy" }}
models.m1 = {{ provider = "mock", model = "m1", max_context_size = 100000, capabilities = ["image_in", "tool_use"] }}
"#
            );
            write(".kimi-code/config.toml", &config)?;
            owned(&[
                ("KIMI_DISABLE_TELEMETRY", "1"),
                ("KIMI_CODE_NO_AUTO_UPDATE", "1"),
                ("KIMI_LOOP_MAX_ATTEMPTS_PER_STEP", "1"),
            ])
        }
        _ => return Err(io::Error::other(format!("no agent `{agent}`"))),
    })
}

/// Only ever in a test's scratch home, which has the file `scratch-home`.
fn write(name: &str, text: &str) -> io::Result<()> {
    let home = PathBuf::from(std::env::var_os("HOME").unwrap_or_default());
    if !home.join("scratch-home").exists() {
        return Err(io::Error::other("HOME is not a test's scratch home"));
    }
    let path = home.join(name);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}
