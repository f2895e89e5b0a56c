//! What the registry says of itself: the list of effects, their reference page, and the JSON Schema of chain files.

use std::fmt::Write;

use serde_json::{Map, Value, json};

use crate::chain::{EncodeKeys, InputKeys, OutputKeys, PassKeys, TopKeys};
use crate::effects::{self, Effect, REGISTRY};
use crate::params::Param;
use crate::{Error, Result, text};

/// Every effect, with the first sentence about it.
pub fn effect_list() -> String {
    let width = REGISTRY.iter().map(|effect| effect.name.len()).max().unwrap_or(0);
    let first_sentence = |summary: &'static str| summary.split_inclusive(". ").next().unwrap_or(summary).trim_end();
    REGISTRY.iter().map(|effect| format!("{:width$}  {}\n", effect.name, first_sentence(effect.summary))).collect()
}

/// One effect and its parameters.
pub fn effect_help(name: &str) -> Result<String> {
    let names = REGISTRY.iter().map(|effect| effect.name);
    let effect = effects::find(name)
        .ok_or_else(|| Error::new(format!("unknown effect `{name}`")).hint(text::suggest(name, names)))?;
    let mut help = format!("{name}: {}\n", effect.summary);
    for param in effect.params {
        let default = default_of(param).map_or(String::new(), |default| format!(" ({default})"));
        let _ = write!(help, "\n  {}{default}\n      {}\n      Takes {}.\n", param.name, param.help, param.kind);
    }
    Ok(help)
}

fn default_of(param: &Param) -> Option<&str> {
    param.default.or(param.is_required.then_some("required"))
}

fn table(params: &[Param]) -> String {
    let row = |param: &Param| {
        format!("| `{}` | {} | {} | {} |\n", param.name, default_of(param).unwrap_or_default(), param.kind, param.help)
    };
    let rows: String = params.iter().map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n| Key | Default | Takes | Meaning |\n| --- | --- | --- | --- |\n{rows}")
    }
}

/// The reference page of all keys and effects, in Markdown, with each effect's picture at `effects/NAME.jpg`.
pub fn reference() -> String {
    let mut page = String::from(
        "# Keys and effects\n\n`postfx effects --markdown` writes this page. \
         [Chains](chains.md) explains how the pieces fit together.\n",
    );
    for (title, params) in [
        ("The top of a chain", TopKeys::PARAMS),
        ("Every `[[pass]]`", PassKeys::PARAMS),
        ("Each of `[inputs]`", InputKeys::PARAMS),
        ("Each of `[outputs]`", OutputKeys::PARAMS),
        ("`[encode]`", EncodeKeys::PARAMS),
    ] {
        let _ = write!(page, "\n## {title}\n{}", table(params));
    }
    page += "\n## Effects\n\nEach picture shows the sample before the effect on the left, and after it on the \
     right. `docs/pictures.sh` has the settings.\n";
    for Effect { name, summary, params, .. } in REGISTRY {
        let _ = write!(page, "\n### {name}\n\n{summary}\n\n![{name}](effects/{name}.jpg)\n{}", table(params));
    }
    page
}

fn object<'a>(params: impl IntoIterator<Item = &'a Param>) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for param in params {
        let mut schema = param.kind.schema();
        schema["description"] = param.help.into();
        if let Some(default) = param.default {
            schema["default"] = serde_json::from_str(default).unwrap_or_else(|_| default.into());
        }
        properties.insert(param.name.into(), schema);
        required.extend(param.is_required.then_some(param.name));
    }
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// A JSON Schema (draft 7) of chain files, for editors.
pub fn schema() -> String {
    let for_effect = |effect: &Effect| {
        let mut keys = object(PassKeys::PARAMS.iter().chain(effect.params));
        keys["description"] = effect.summary.into();
        json!({ "if": { "properties": { "effect": { "const": effect.name } }, "required": ["effect"] }, "then": keys })
    };
    let mut pass = object(PassKeys::PARAMS);
    pass["additionalProperties"] = true.into();
    pass["allOf"] = REGISTRY.iter().map(for_effect).collect();

    let mut schema = object(TopKeys::PARAMS);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "A postfx chain".into();
    schema["required"] = json!(["pass"]);
    let properties = &mut schema["properties"];
    (properties["pass"]["items"], properties["pass"]["minItems"]) = (pass, 1.into());
    properties["inputs"]["additionalProperties"] = object(InputKeys::PARAMS);
    properties["outputs"]["additionalProperties"] = object(OutputKeys::PARAMS);
    properties["outputs"]["additionalProperties"]["properties"]["encode"] = object(EncodeKeys::PARAMS);
    properties["encode"] = object(EncodeKeys::PARAMS);
    format!("{schema:#}\n")
}
