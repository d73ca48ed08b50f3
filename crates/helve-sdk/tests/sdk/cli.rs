//! The command line in local mode.

use helve_sdk::access::{Attempt, Inquiry, Surface};
use helve_sdk::cli::{Cli, Profile, Streams};
use helve_sdk::{App, Caller, Reason};
use proptest::prelude::*;
use serde_json::json;

use crate::shop::{Shop, TOKEN, owner, registry, run, run_with};

fn anonymous() -> Cli {
    Shop::new()
        .cli(Caller::anonymous())
        .profile("prod", Profile::new("https://shop.example", TOKEN))
}

#[tokio::test]
async fn a_call_prints_one_line_and_its_target() {
    let cli = Shop::new().cli(owner());
    let said = run(&cli, "--mode local whom").await;
    assert_eq!(
        said.stdout,
        r#"{"schemaVersion":"uan.cli-result/v1","target":{"mode":"local","capabilityId":"shop:whom@1"},"result":{"kind":"success","capabilityId":"shop:whom@1","value":"owner"}}"#.to_owned() + "\n"
    );
    assert_eq!(said.stderr, "target=local capability=shop:whom@1\n");
    assert_eq!(run(&cli, "shop:whom@1 --mode local").await, said);

    let refused = run(&cli, "search --mode local").await;
    assert_eq!(
        refused.stdout,
        r#"{"schemaVersion":"uan.cli-result/v1","target":{"mode":"local"},"result":{"kind":"failure","reason":"invalid-input"}}"#.to_owned() + "\n"
    );
    assert_eq!(
        refused.stderr,
        "target=local capability=shop:find@1\nexecution=invalid-input\ndetail=`text` is required\n"
    );
}

#[tokio::test]
async fn flags_are_typed_and_take_any_spelling() {
    let cli = anonymous();
    let wanted = json!({ "text": "007", "maxItems": 3, "min_price": -1.5, "in_stock": true, "size": "small", "mode": "--x=y", "tags": [] });
    for flags in [
        "--max-items 3 --min-price -1.5",
        "--maxItems 3.0 --min_price=-1.5",
        "--MAX_ITEMS=3 --minprice -15e-1",
    ] {
        let line = format!(
            "find --mode remote --mode local --text 007 {flags} --in-stock true --size small --arg-mode=--x=y"
        );
        assert_eq!(run(&cli, &line).await.value(), wanted);
    }
}

#[tokio::test]
async fn a_bad_line_exits_2_and_names_what_is_wrong() {
    let cli = anonymous();
    for (flags, said) in [
        ("--text a --max-items=", "`--max-items` must be a whole number"),
        ("--text a --max-items 1.5", "`--max-items` must be a whole number"),
        ("--text a --max-items 4294967296", "`maxItems` is greater than the maximum of 4294967295"),
        ("--text a --min-price NaN", "`--min-price` must be a finite number"),
        ("--text a --in-stock yes", "`--in-stock` must be true or false"),
        ("--text a --in-stock", "`--in-stock` needs a value"),
        ("--text a --size huge", "`--size` must be one of large, small"),
        ("--text=", "`text` is shorter than 1 character"),
        ("--text a --TEXT b", "`--text` is given twice"),
        ("--txet a", "unknown flag `--txet`; did you mean `--text`?"),
        ("--text a --tags b", "`tags` has no flag: give the input with --input-json"),
        ("--text a b", "only the command stands alone"),
        ("-t a", "only -h is short"),
        ("--text a --input-json {}", "goes with no field's flag"),
        ("--input-json {", "--input-json is not JSON: EOF while parsing an object at line 1"),
        ("--input-json []", "the input is not of type \"object\""),
        (r#"--input-json {"text":"a","tags":["b",1]}"#, "`tags[1]` is not of type \"string\""),
        (r#"--input-json {"text":"a","size":"huge"}"#, "`size` must be one of large, small"),
        (
            r#"--input-json {"text":"a","maxitems":1}"#,
            "`maxitems` is not a field; did you mean `maxItems`?",
        ),
        ("--text a --timeout-ms 0", "`--timeout-ms` must be a whole number from 1 to 300000"),
        ("--text a --timeout-ms 300001", "`--timeout-ms` must be"),
        ("--text a --mode both", "`--mode` must be local or remote"),
        ("--text a --profile prod", "`--profile` goes with --mode remote"),
        ("--text a --mode remote --binding-id live", "`--binding-id` goes with --mode local"),
        (&format!("--{TOKEN} a"), "unknown flag `--[redacted]`"),
    ] {
        run(&cli, &format!("find --mode local {flags}")).await.fails(2, "invalid-input", said);
    }
    let nested = r#"shop:tree@2 --mode local --input-json {"value":1,"children":[{"value":2,"parent":{"zip":70000}}]}"#;
    run(&cli, nested).await.fails(2, "invalid-input", "`children[0].parent.zip` is greater than");
    run(&cli, "--mode local").await.fails(
        2,
        "capability-identity-required",
        "error=capability-identity-required\n",
    );
    run(&cli, "find").await.fails(2, "execution-mode-required", "--mode local");
    for name in ["shop:find", "shop:find@0", "shop:find@01", "Find"] {
        run(&cli, &format!("{name} --mode local")).await.fails(
            2,
            "invalid-capability-identity",
            "namespace:name@major",
        );
    }
}

#[tokio::test]
async fn standard_input_is_read_as_people_save_it_up_to_a_limit() {
    let (cli, args) = (anonymous(), ["shop:text.size@1", "--mode", "local", "--input-json", "-"]);
    let utf16 = Vec::from_iter("\u{feff}\"é\"\r\n".encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in ["\"é\"".as_bytes(), "\u{feff}\"é\"\r\n".as_bytes(), &utf16] {
        assert_eq!(run_with(&cli, &args, bytes).await.value(), 2);
    }
    run_with(&cli, &args, b"").await.fails(2, "invalid-input", "is not JSON");
    run_with(&cli, &args, &[b'['; 500]).await.fails(2, "invalid-input", "depth limit of 127");

    let mut stderr = Vec::new();
    let endless =
        Streams { stdin: std::io::repeat(b' '), stdout: std::io::sink(), stderr: &mut stderr };
    assert_eq!(cli.run(args, endless).await, 2);
    assert!(String::from_utf8(stderr).unwrap().contains("over the limit of 16 MiB"));
}

#[tokio::test]
async fn a_result_that_cannot_be_written_is_no_success() {
    let full =
        Streams { stdin: std::io::empty(), stdout: &mut [0u8; 8][..], stderr: std::io::sink() };
    assert_eq!(anonymous().run(["whom", "--mode", "local"], full).await, 1);
}

#[tokio::test]
async fn help_lists_public_reads_with_flags_that_work() {
    let cli = Shop::new().cli(owner());
    let help = run(&cli, "--help").await.stdout;
    let find = "  find (aliases: search, shop:find@1)  Find goods
    --text <string>  What to look for. [required]
    --max-items <integer>
    --min-price <number>
    --in-stock <boolean>  [default: false]
    --size <enum(large|small)>
    --arg-mode <string>  [sets `mode`]
    tags <array>  [default: []] [in --input-json]
";
    assert!(help.contains(&format!("{find}  shop:tree@2  Echo a tree\n")), "{help}");
    assert!(help.contains("price") && !help.contains("buy") && !help.contains("close"), "{help}");
    assert!(!run(&cli, "-h --mode remote").await.stdout.contains("  price"));
    let one = run(&cli, "search --text --help").await.stdout;
    assert!(one.contains(find) && !one.contains("tree"), "{one}");
    assert_eq!(run(&cli, "--help --version").await.stdout, "2.1.0\n");
}

#[tokio::test]
async fn hidden_and_unknown_names_look_the_same() {
    let hiding =
        Shop::new().app.discovery(async |it: Inquiry| match it.definition.identity().name() {
            "buy" => Err("the directory is down".into()),
            "close" => Ok(true),
            _ => panic!("in the callback"),
        });
    for cli in [anonymous(), Cli::new(hiding, Caller::anonymous())] {
        for flags in [
            "--help",
            "--mode local",
            "--mode local --sku a",
            "--mode local --other a",
            "--mode local --input-json {",
            "--mode local --binding-id none",
            "--mode remote",
            "--mode remote --profile prod --sku a",
        ] {
            let unknown = run(&cli, &format!("nothing {flags}")).await;
            for name in ["buy", "close", "shop:buy@1", "shop:find@2"] {
                assert_eq!(run(&cli, &format!("{name} {flags}")).await, unknown, "{name} {flags}");
            }
        }
        let help = run(&cli, "buy --help").await;
        assert_eq!(
            (help.status, &*help.stdout),
            (0, "Capability is unavailable or not visible.\n")
        );
        run(&cli, "buy --mode local").await.fails(
            1,
            "capability-unavailable",
            "error=capability-unavailable",
        );
    }
}

#[tokio::test]
async fn running_needs_the_port_and_for_a_destructive_one_exposure() {
    let cli = Shop::new().cli(owner());
    assert_eq!(run(&cli, "buy --mode local --sku a").await.value()["value"], 50);
    run(&cli, "buy --mode local").await.fails(2, "invalid-input", "`sku` is required");
    run(&cli, "close --mode local").await.fails(1, "capability-unavailable", "");
    run(&Shop::open(Surface::Mcp).cli(owner()), "close --mode local").await.fails(
        1,
        "capability-unavailable",
        "",
    );

    let shop = Shop::open(Surface::Cli);
    assert_eq!(run(&shop.cli(owner()), "close --mode local").await.value(), "closed");
    let buyer = shop.cli(Caller::authenticated("buyer", ["buy"]));
    run(&buyer, "close --mode local").await.fails(3, "unauthorized", "execution=unauthorized");
}

#[tokio::test]
async fn the_port_sees_public_reads_with_their_defaults_and_fails_closed() {
    let port = async |Attempt { input, .. }| match input["text"].as_str().unwrap() {
        "error" => Err("no directory".into()),
        "panic" => panic!("in the port"),
        "hang" => std::future::pending().await,
        "block" => {
            std::thread::sleep(std::time::Duration::from_secs(5));
            Ok(true)
        }
        text => Ok(text == "yes" && input["in_stock"] == false),
    };
    let app =
        App::new("shop", "1", registry(), port).deadline(std::time::Duration::from_millis(300));
    let cli = Cli::new(app, owner());
    let find = async |text| run(&cli, &format!("find --mode local --text {text}")).await;
    assert_eq!(find("yes").await.status, 0);
    find("no").await.fails(3, "unauthorized", "");
    find("error").await.fails(1, "authorization-error", "");
    find("panic").await.fails(1, "authorization-error", "");
    assert_eq!([find("hang").await.status, find("block").await.status], [1, 1]);
}

#[tokio::test]
async fn one_of_several_bindings_must_be_chosen() {
    let cli = anonymous();
    run(&cli, "price --mode local").await.fails(
        1,
        "binding-ambiguous",
        "its local bindings are cached, live",
    );
    run(&cli, "price --mode local --binding-id old").await.fails(
        1,
        "binding-unavailable",
        "cached, live",
    );
    assert_eq!(run(&cli, "price --mode local --binding-id live").await.value(), 2);
}

#[tokio::test]
async fn a_bad_handler_fails_cleanly_and_only_the_application_learns_why() {
    let shop = Shop::new();
    let cli = shop.cli(owner()).profile("prod", Profile::new("https://shop.example", TOKEN));
    for (sku, reason, cause) in [
        ("panic", "handler-failed", "with [redacted]"),
        ("error", "handler-failed", "hunter2, and the token [redacted]"),
        ("over", "invalid-output", "`value` is greater than the maximum of 100"),
        ("nan", "invalid-output", "`ratio` is not of type \"number\""),
        ("hang", "deadline-exceeded", ""),
        ("block", "deadline-exceeded", ""),
    ] {
        let read = run(&cli, &format!("stock --mode local --sku {sku}")).await;
        read.fails(1, reason, &format!("execution={reason}\n"));
        assert!(!read.stderr.contains("hunter2") && !read.stderr.contains("warning"), "{read:?}");
        let failure = shop.last_failure();
        assert!(failure.cause.clone().unwrap_or_default().contains(cause), "{failure:?}");
        run(&cli, &format!("buy --mode local --sku {sku}")).await.fails(
            1,
            reason,
            "warning=The change may have happened",
        );
    }
    run(&cli, "stock --mode local --sku public").await.fails(
        1,
        "handler-failed",
        "detail=sold out for [redacted]\n",
    );
    run(&cli, "buy --mode local --sku refuse").await.fails(
        2,
        "invalid-input",
        "`sku` is discontinued",
    );
    let refusal = shop.last_failure();
    assert_eq!((refusal.reason, refusal.may_have_happened), (Reason::InvalidInput, false));
    assert_eq!(
        run(&cli, &format!("find --mode local --text {TOKEN}")).await.value()["text"],
        "[redacted]"
    );
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn any_line_gives_one_line_of_json(
        words in prop::collection::vec("find|buy|--mode|local|remote|--text|--size|--input-json|-|--|--[a-z=]{0,6}|\\PC{0,6}", 0..7),
        text in "(?s).{1,12}",
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (cli, flag) = (anonymous(), format!("--text={text}"));
        let words = Vec::from_iter(words.iter().map(String::as_str).filter(|word| !["-h", "--help"].contains(word)));
        let said = runtime.block_on(run_with(&cli, &words, b"{}"));
        let line: serde_json::Value = serde_json::from_str(&said.stdout).unwrap();
        prop_assert_eq!(said.stdout.matches('\n').count(), 1);
        prop_assert_eq!(line["result"]["kind"] == "success", said.status == 0);
        let echoed = runtime.block_on(run_with(&cli, &["find", "--mode", "local", &flag], b""));
        prop_assert_eq!(&echoed.value()["text"], &text);
    }
}
