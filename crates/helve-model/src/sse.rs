//! Server-sent events, by the HTML standard: a line that is not understood is passed over,
//! where `sse-stream` would end the stream. Only `data` is kept, since every protocol here
//! repeats an event's name in that.

/// Takes bytes in pieces of any size.
#[derive(Debug, Default)]
pub struct Parser {
    line: Vec<u8>,
    data: Option<String>,
    is_after_return: bool,
}

impl Parser {
    /// The data of each event that `bytes` complete.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut events = Vec::new();
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let was_after_return =
                std::mem::replace(&mut self.is_after_return, piece.ends_with(b"\r"));
            match piece {
                b"\n" if was_after_return => {}
                [rest @ .., b'\n' | b'\r'] => {
                    self.line.extend_from_slice(rest);
                    events.extend(self.end_line());
                }
                _ => self.line.extend_from_slice(piece),
            }
        }
        events
    }

    /// The data of a last event that no blank line has followed.
    pub fn finish(&mut self) -> Option<String> {
        self.end_line().or_else(|| self.data.take())
    }

    fn end_line(&mut self) -> Option<String> {
        if self.line.is_empty() {
            return self.data.take();
        }
        let line = String::from_utf8_lossy(&self.line);
        if let Some(value) = line.trim_start_matches('\u{feff}').strip_prefix("data:") {
            self.data.iter_mut().for_each(|data| data.push('\n'));
            *self.data.get_or_insert_default() += value.strip_prefix(' ').unwrap_or(value);
        }
        self.line.clear();
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Parser;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

        #[test]
        fn events_do_not_depend_on_how_they_are_spelled_or_cut(
            events in prop::collection::vec("[a-z:é斧]{0,6}(\n[a-z{]{0,3}){0,2}", 0..5),
            end in "\n|\r\n|\r",
            space in " ?",
            noise in "(: ping|id: 1|event: x|retry: soon|odd)",
            size in 1..9_usize,
        ) {
            let spelled = |event: &String| {
                let lines = event.split('\n').map(|line| format!("data:{space}{line}{end}{noise}{end}"));
                lines.collect::<String>() + &end
            };
            let (stream, mut parser) = ("\u{feff}".to_owned() + &events.iter().map(spelled).collect::<String>(), Parser::default());
            let read: Vec<_> = stream.as_bytes().chunks(size).flat_map(|piece| parser.feed(piece)).collect();
            prop_assert_eq!((read, parser.finish()), (events, None));
        }
    }
}
