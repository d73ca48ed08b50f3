//! A plan for `act`.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Code, Result};
use helve_ui::plan::{self, Action, Observation, Outcome, Plan, Surface};
use helve_ui::{Builder, Handle, Node, Refs, Toggle, Tree};
use tokio::time::{Instant, sleep};

/// A plan's own time, and that of the first and the last look.
const LONGEST: Duration = Duration::from_secs(30 + 2 * 20);

/// A plan that is read ends in time, and sends each step's input at most once. On a form that
/// ignores its input it never says `worked`.
pub fn check(input: &[u8]) {
    let plan = match Plan::parse(&String::from_utf8_lossy(input)) {
        Ok(plan) => plan,
        Err(error) => return assert_eq!(error.code, Code::InvalidInput),
    };
    for is_deaf in [true, false] {
        let form = Form { is_deaf, ..Form::default() };
        let tree = tree(false);
        form.with_refs(|refs| {
            let mut minter = refs.minter(&tree);
            (0..tree.nodes().len()).filter_map(|at| minter.mint(at)).count()
        });
        crate::finish(async {
            let start = Instant::now();
            let report = plan::run(&form, &plan).await.expect("the form can be seen");
            assert!(start.elapsed() <= LONGEST);
            assert!(form.inputs.load(Relaxed) <= plan.outline().len() as u64);
            assert!(!is_deaf || report.outcome != Outcome::Worked, "{}", report.text);
        });
    }
}

/// Is saved by one input and cleared by the next. The third loads another page.
#[derive(Default)]
struct Form {
    is_deaf: bool,
    inputs: AtomicU64,
    looks: AtomicU64,
    refs: Mutex<Refs>,
}

fn tree(is_saved: bool) -> Tree {
    let mut builder = Builder::default();
    for (node, role) in (1..).zip(["button", "checkbox", "textbox"]) {
        let mut node = Node::new(role, "Save", Some(Handle { scope: 0, node }));
        node.states.checked = Some(Toggle::from(is_saved));
        builder.open(node);
        builder.close();
    }
    builder.text(if is_saved { "Saved" } else { "Idle" }, None);
    builder.finish(true)
}

#[async_trait]
impl Surface for Form {
    const LABEL: &str = "act";

    async fn observe(&self, _: bool) -> Result<Observation> {
        // Ever slower, so that a wait for what never comes takes few looks.
        let looks = self.looks.fetch_add(1, Relaxed);
        sleep(Duration::from_millis(looks.pow(3).min(5000))).await;
        let heard = if self.is_deaf { 0 } else { self.inputs.load(Relaxed) };
        let (tree, document) = (tree(heard % 2 == 1), heard / 3);
        Ok(Observation { tree, document, url: format!("/{document}"), ..Observation::default() })
    }

    async fn perform(&self, _: &Action) -> Result<()> {
        self.inputs.fetch_add(1, Relaxed);
        Ok(())
    }

    fn with_refs<T>(&self, work: impl FnOnce(&mut Refs) -> T) -> Option<T> {
        self.refs.lock().ok().map(|mut refs| work(&mut refs))
    }
}
