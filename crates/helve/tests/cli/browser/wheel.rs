//! A scripted model at the wheel of real Chromium.

mod conversations;
mod described;
mod providers;
mod services;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Desk;
use crate::agent::model::{Answer, Heard, KEY, Model, Say, text};
use crate::user::User;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// `user`, with the address and the key of a provider's stand-in.
fn served(user: User, provider: &str, model: &Model) -> User {
    let path = if ["anthropic", "google", "tzafon"].contains(&provider) { "" } else { "/v1" };
    let key = match provider {
        "moonshotai" => "MOONSHOT_API_KEY".to_owned(),
        "chat" => "UAH_LLM_API_KEY".to_owned(),
        _ => format!("{}_API_KEY", provider.to_uppercase()),
    };
    user.env(
        &format!("{}_BASE_URL", provider.to_uppercase()),
        &format!("{}{path}", model.server.url),
    )
    .env(&key, KEY)
}

fn service(
    provider: &'static str,
    script: impl Fn(usize, &Heard) -> Answer + Send + Sync + 'static,
) -> Model {
    Model::speaking(provider, services::protocol(provider), script)
}

/// A desk with no page yet, whose user has this model.
fn driven(
    provider: &'static str,
    script: impl Fn(usize, &Heard) -> Vec<Say> + Send + Sync + 'static,
) -> (Desk, Model) {
    let model = service(provider, move |number, heard| script(number, heard).into());
    (Desk::of(served(User::new(), provider, &model)), model)
}

fn saying(provider: &'static str, turns: Vec<Vec<Say>>) -> (Desk, Model) {
    driven(provider, move |number, _| turns.get(number).cloned().unwrap_or(vec![text("Done")]))
}

impl Heard {
    /// The ref of the last line that the model has been shown which starts with `label`.
    #[track_caller]
    fn reference(&self, label: &str) -> String {
        let all = [self.texts.join("\n"), self.results.join("\n")].join("\n");
        let after = all
            .rsplit_once(&format!("{label} ["))
            .unwrap_or_else(|| panic!("no {label} in {all}"))
            .1;
        after.split(']').next().unwrap().to_owned()
    }

    /// The middle of a colour in the last screenshot: in its pixels, and in thousandths of it.
    #[track_caller]
    fn seen(&self, colour: [u8; 3]) -> ([u32; 2], [u32; 2]) {
        let picture =
            image::load_from_memory(&BASE64_STANDARD.decode(self.images.last().unwrap()).unwrap())
                .unwrap()
                .to_rgb8();
        let all: Vec<_> = picture
            .enumerate_pixels()
            .filter(|it| it.2.0 == colour)
            .map(|it| [it.0, it.1])
            .collect();
        let pixel =
            [0, 1].map(|axis| all.iter().map(|it| it[axis]).sum::<u32>() / all.len() as u32);
        (pixel, [pixel[0] * 1000 / picture.width(), pixel[1] * 1000 / picture.height()])
    }

    fn grid(&self, colour: [u8; 3]) -> [u32; 2] {
        self.seen(colour).1
    }
}
