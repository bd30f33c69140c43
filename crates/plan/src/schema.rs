use model::limits;
use serde_json::{Map, Value, json};

use crate::fields::{self, Field, Shape};

/// The JSON Schema of a plan file.
pub fn schema() -> Value {
    let mut schema = object(fields::PLAN, &["tasks"]);
    schema["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    schema["title"] = json!("orca-dag plan");
    schema
}

fn object(fields: &[Field], required: &[&str]) -> Value {
    let described = |field: &Field| {
        let mut schema = shape(&field.shape);
        schema["description"] = json!(field.about);
        (field.key.to_owned(), schema)
    };
    let properties: Map<_, _> = fields.iter().map(described).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn shape(kind: &Shape) -> Value {
    // `id: 1` and `run: true` are text to us, though not to a validator.
    let text = json!({ "type": ["string", "number", "boolean"] });
    match kind {
        Shape::Text => text,
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Count { min, max } => json!({ "type": "integer", "minimum": min, "maximum": max }),
        Shape::Duration => json!({ "type": "string", "pattern": "^ *([0-9.]+ *[A-Za-z]+ *)+$" }),
        Shape::OneOf(words) => json!({ "enum": words }),
        Shape::Ids => {
            json!({ "anyOf": [text, { "type": "array", "items": text }, { "type": "null" }] })
        }
        Shape::Object(fields) => object(fields, &[]),
        Shape::Gate => {
            json!({ "anyOf": [{ "type": "string" }, object(fields::GATE, &["question"])] })
        }
        Shape::Inputs => {
            let input = json!({ "anyOf": [text, { "type": "null" }, object(fields::INPUT, &[])] });
            json!({ "type": ["object", "array", "null"], "additionalProperties": input, "items": text })
        }
        Shape::Review => json!({ "anyOf": [{ "type": "string" }, object(fields::REVIEW, &[])] }),
        Shape::GateOptions => {
            json!({ "type": "array", "items": { "anyOf": [text, object(fields::GATE_OPTION, &["label"])] } })
        }
        Shape::Tasks => {
            let mut task = object(fields::TASK, &["id"]);
            task["anyOf"] = json!([{ "required": ["spec"] }, { "required": ["run"] }, { "required": ["gate"] }]);
            task["not"] = json!({ "required": ["spec", "run"] });
            json!({ "type": "array", "minItems": 1, "maxItems": limits::TASKS, "items": task })
        }
    }
}
