//! What a client has stopped sending, because its service turned that down. A session would
//! otherwise be refused for good, since each request repeats all that came before.

use std::collections::HashSet;

use crate::{Fault, Input, Message, Part, Prompt};

#[derive(Debug, Default)]
pub(crate) struct Concessions {
    pub(crate) omits_effort: bool,
    pub(crate) omits_images: bool,
    /// Whether built-in tools that need a beta go as functions.
    pub(crate) omits_beta: bool,
    /// Whether the limit of a response goes by its newer name.
    pub(crate) renames_limit: bool,
    /// The responses whose reasoning no longer holds, as when it was signed under another system prompt.
    pub(crate) disowned: HashSet<String>,
}

fn has_image(input: &Input) -> bool {
    matches!(input, Input::Image(_))
        || matches!(input, Input::Result(result) if !result.images.is_empty())
}

impl Concessions {
    /// Gives up one more thing that `fault` may be about, and says whether there was any.
    pub(crate) fn make(&mut self, fault: &Fault, prompt: Prompt<'_>) -> bool {
        let first = |is_made: &mut bool| !std::mem::replace(is_made, true);
        let is_about_request = matches!(fault.status, Some(400 | 415 | 422));
        let is_about = |signs: &[&str]| {
            (is_about_request || matches!(fault.status, None | Some(404 | 500)))
                && fault.mentions(signs)
        };
        let has_images = prompt
            .messages
            .iter()
            .any(|it| matches!(it, Message::User(inputs) if inputs.iter().any(has_image)));
        let is_about_beta = prompt.native.is_some_and(|native| {
            let kind = native.declaration.as_ref().and_then(|it| it["type"].as_str());
            let signs: Vec<_> = native
                .beta
                .into_iter()
                .chain(kind)
                .chain(["beta", "browser tool", "browser use"])
                .collect();
            native.beta.is_some()
                && matches!(fault.status, Some(400 | 403 | 404))
                && fault.mentions(&signs)
        });
        !fault.is_context_full
            && ((is_about_beta && first(&mut self.omits_beta)) || (is_about(&["signature", "encrypted", "thinking block", "`thinking` block"]) && self.disown(prompt))
                || (is_about(&["max_completion_tokens"]) && first(&mut self.renames_limit))
                || (is_about(&["effort", "encrypted", "reasoning", "thinking"]) && first(&mut self.omits_effort))
                // Refusals of an image have every wording.
                || (has_images && (is_about_request || is_about(&["image", "multimodal", "vision"])) && first(&mut self.omits_images)))
    }

    /// Says whether there was any reasoning left to disown.
    fn disown(&mut self, prompt: Prompt<'_>) -> bool {
        let known = self.disowned.len();
        for message in prompt.messages {
            if let Message::Assistant(response) = message
                && response
                    .output
                    .iter()
                    .any(|it| matches!(it.part, Part::Reasoning { .. }) || !it.signature.is_null())
            {
                self.disowned.insert(response.id.clone());
            }
        }
        self.disowned.len() > known
    }
}
